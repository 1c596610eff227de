//! One spelling for each path, on every system.

use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

/// The absolute path of something that exists, with every link resolved.
///
/// Use this in place of `canonicalize`. On Windows that gives `\\?\C:\x`, which does not start with
/// `C:\` and which `cmd` refuses. The prefix is dropped from long paths too, so that a file always
/// starts with its folder; the standard library puts it back where Windows needs it.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let mut parts = real.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return Ok(real) };
    let mut plain = match prefix.kind() {
        Prefix::VerbatimDisk(drive) => PathBuf::from(format!("{}:", char::from(drive))),
        Prefix::VerbatimUNC(server, share) => {
            PathBuf::from(format!(r"\\{}\{}", server.display(), share.display()))
        }
        _ => return Ok(real),
    };
    plain.extend(parts);
    Ok(plain)
}

/// A path with `/` between its parts, which git and every shell take on every system. Bytes that
/// are not UTF-8 are replaced.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
