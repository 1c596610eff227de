//! Fingerprints this crate's source. Cached states carry the fingerprint, so a state that another
//! build computed is replayed afresh, and nobody has to remember to raise a version.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hash_tree(Path::new("src"), &mut hasher)?;
    println!("cargo::rustc-env=SOURCE_FINGERPRINT={:016x}", hasher.finish());
    println!("cargo::rerun-if-changed=src");
    Ok(())
}

/// Hashes the contents of every file under `path`, in an order that is the same on every system.
fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut children = Vec::new();
    for entry in fs::read_dir(path)? {
        children.push(entry?.path());
    }
    children.sort();
    for child in &children {
        hash_tree(child, hasher)?;
    }
    Ok(())
}
