//! Start-up is most of what an everyday command costs, and loading is most of start-up.

fn main() {
    let is = |key: &str, value: &str| std::env::var(key).is_ok_and(|found| found == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        // At a fixed address, the loader has no table of pointers to patch.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, it has one library less to find and set up.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
