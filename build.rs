//! Links the binary statically on Linux, since loading is half of what an everyday command costs.
//!
//! rustc's own switch for that is out of a package's reach. So the libraries that it asks for are
//! found first in a folder where each name leads to the static ones. A build with flags, a linker
//! or a target of its own is left as it is.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let target = variable("TARGET");
    let is_plain = target == variable("HOST")
        && variable("CARGO_ENCODED_RUSTFLAGS").is_empty()
        && variable("RUSTC_LINKER").is_empty();
    if !is_plain || !target.ends_with("-linux-gnu") {
        return;
    }
    // Some distributions have these in a package of their own.
    let archives: Option<Vec<_>> = ["c", "m", "gcc", "gcc_eh"].into_iter().map(archive).collect();
    let Some(archives) = archives else { return };
    let (folder, script) =
        (PathBuf::from(variable("OUT_DIR")), format!("GROUP({})", archives.join(" ")));
    for name in ["libc.so", "libm.so", "libgcc_s.so"] {
        fs::write(folder.join(name), &script).expect("the build folder is writable");
    }
    for argument in [&format!("-L{}", folder.display()), "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// The quoted path of a static library, if the C compiler has it.
fn archive(name: &str) -> Option<String> {
    let found = Command::new("cc").arg(format!("-print-file-name=lib{name}.a")).output().ok()?;
    let path = PathBuf::from(str::from_utf8(&found.stdout).ok()?.trim());
    path.is_absolute().then(|| format!("\"{}\"", path.display()))
}
