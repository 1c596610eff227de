//! Changes to files, and how much of each outlasts a power cut.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::{Error, Result};

/// The name of the file in which a replacement is put together. Writers hold the store's lock, so
/// one name is enough, and a killed writer leaves at most one such file in a folder.
pub const TEMPORARY: &str = ".planlog.tmp";

/// What a replaced file may hold after a power cut. Each variant costs one sync more than the
/// variant before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AfterPowerCut {
    /// Any bytes at all. This suits a file that can be checked and generated again.
    Anything,
    /// The old bytes or the new. This suits a file in which a person has written.
    OldOrNew,
    /// The new bytes.
    New,
}

/// Which permissions a file has after it is replaced. A new file follows the umask.
#[derive(Clone, Copy)]
enum Mode {
    /// The old permissions if they can be set, and the owner can always read and write.
    OwnerWritable,
    /// Exactly the old permissions, or the replacement fails.
    Unchanged,
}

/// Replaces or creates a file in one step, so that no reader sees half of it.
///
/// The bytes are first written to one of `temporaries`: the first that is on the same file system
/// as `path`. Whatever is at a temporary path is deleted. A missing parent of `path` is created.
pub fn replace(
    path: &Path,
    temporaries: &[&Path],
    bytes: &[u8],
    survives: AfterPowerCut,
) -> Result<()> {
    let mut outcome = Err(ErrorKind::CrossesDevices.into());
    for temporary in temporaries {
        outcome = replace_through(temporary, path, bytes, survives, Mode::OwnerWritable);
        let Err(error) = &outcome else { break };
        let _ = fs::remove_file(temporary);
        if error.kind() != ErrorKind::CrossesDevices {
            break;
        }
    }
    outcome.map_err(Error::at(path))?;
    if survives == AfterPowerCut::New {
        sync_name(path)?;
    }
    Ok(())
}

/// As [`replace`] with [`AfterPowerCut::OldOrNew`], for a file that is not planlog's, such as another
/// program's settings. The caller need not hold the store's lock, and the file keeps exactly the
/// permissions that it had.
///
/// A link at `path` is replaced and not followed, so resolve a link first to keep it.
pub fn replace_without_lock(path: &Path, bytes: &[u8]) -> Result<()> {
    // Without the lock, each process needs a temporary name of its own.
    let temporary = path.with_file_name(format!("{TEMPORARY}.{}", std::process::id()));
    let outcome =
        replace_through(&temporary, path, bytes, AfterPowerCut::OldOrNew, Mode::Unchanged);
    if outcome.is_err() {
        let _ = fs::remove_file(&temporary);
    }
    outcome.map_err(Error::at(path))
}

/// Writes `bytes` to `temporary`, and moves that file to `path`.
fn replace_through(
    temporary: &Path,
    path: &Path,
    bytes: &[u8],
    survives: AfterPowerCut,
    mode: Mode,
) -> io::Result<()> {
    let mut file = create_temporary(temporary, path)?;
    let old = plain_file(path);
    if let Some(old) = &old {
        match mode {
            Mode::OwnerWritable => keep_mode(old, temporary),
            Mode::Unchanged => file.set_permissions(old.permissions())?,
        }
    }
    file.write_all(bytes)?;
    if survives >= AfterPowerCut::OldOrNew {
        file.sync_data()?;
    } else if old.is_some() && exchange(temporary, path) {
        // After the exchange, the temporary name holds the old bytes.
        return fs::remove_file(temporary);
    }
    if fs::rename(temporary, path).is_err() {
        create_parent(path)?;
        fs::rename(temporary, path)?;
    }
    Ok(())
}

/// Creates a new file, and so never writes through a link. The first attempt fails if a killed
/// writer left the file behind, or if the folder of `destination` is still to be made.
fn create_temporary(temporary: &Path, destination: &Path) -> io::Result<File> {
    if let Ok(file) = File::create_new(temporary) {
        return Ok(file);
    }
    let _ = fs::remove_file(temporary);
    create_parent(destination)?;
    File::create_new(temporary)
}

/// Whether anything has this name. A link exists wherever it leads, and a path that cannot be
/// examined is an error.
pub(crate) fn exists(path: &Path) -> Result<bool> {
    match fs::symlink_metadata(path) {
        Ok(_) => Ok(true),
        Err(error) if is_missing(&error) => Ok(false),
        Err(error) => Err(Error::at(path)(error)),
    }
}

/// Whether an error says that nothing is at a path, rather than that the path is out of reach.
pub(crate) fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The metadata of a regular file. `None` for a link, a folder, or a file that cannot be examined.
pub(crate) fn plain_file(path: &Path) -> Option<Metadata> {
    fs::symlink_metadata(path).ok().filter(Metadata::is_file)
}

/// Gives `new` the permissions of the file that it will replace, if the file system has
/// permissions. The owner can always read and write `new`.
pub(crate) fn keep_mode(old: &Metadata, new: &Path) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = old.permissions().mode() & 0o777 | 0o600;
        let _ = fs::set_permissions(new, fs::Permissions::from_mode(mode));
    }
    #[cfg(not(unix))]
    let _ = (old, new);
}

/// Swaps two files, and says whether that worked. A rename onto a file would make ext4 write the
/// new file out first, which costs as much as a sync.
#[cfg(target_os = "linux")]
fn exchange(new: &Path, old: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}

fn create_parent(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent() else { return Ok(()) };
    fs::create_dir_all(parent)
}

/// Makes the creation, renaming or removal of `path` durable, by syncing its folder.
pub(crate) fn sync_name(path: &Path) -> Result<()> {
    let Some(parent) = path.parent() else { return Ok(()) };
    sync(parent)
}

/// As [`sync_name`], for `path` and every folder between it and `top`.
pub(crate) fn sync_names(path: &Path, top: &Path) -> Result<()> {
    path.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).try_for_each(sync)
}

/// Syncs a folder and all that is in it.
pub(crate) fn sync_tree(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder).map_err(Error::at(folder))?.flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => sync_tree(&entry.path())?,
            Ok(kind) if kind.is_file() => sync(&entry.path())?,
            _ => {}
        }
    }
    sync(folder)
}

/// Syncs a file or a folder. Some file systems cannot sync a folder, and that is not an error.
fn sync(path: &Path) -> Result<()> {
    match try_sync(path) {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        outcome => outcome.map_err(Error::at(path)),
    }
}

#[cfg(unix)]
fn try_sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Windows syncs only what is open for writing. So a read-only file, which planlog cannot have
/// written, is passed over.
#[cfg(windows)]
fn try_sync(path: &Path) -> io::Result<()> {
    const GENERIC_WRITE: u32 = 0x4000_0000;
    const ERROR_INVALID_FUNCTION: i32 = 1;
    const ERROR_NOT_SUPPORTED: i32 = 50;
    if plain_file(path).is_some_and(|file| file.permissions().readonly()) {
        return Ok(());
    }
    open_any(path, GENERIC_WRITE)?.sync_all().map_err(|error| match error.raw_os_error() {
        Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED) => ErrorKind::Unsupported.into(),
        _ => error,
    })
}

/// Opens a file or a folder, with the rights in `access`.
#[cfg(windows)]
pub(crate) fn open_any(path: &Path, access: u32) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    File::options().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(folder: &Path) -> Vec<std::ffi::OsString> {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect()
    }

    #[cfg(unix)]
    #[test]
    fn only_a_replacement_under_the_lock_makes_a_file_writable() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        let mode = || fs::metadata(&path).unwrap().permissions().mode() & 0o777;
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o440)).unwrap();

        replace_without_lock(&path, b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(mode(), 0o440);

        replace(&path, &[&folder.path().join(TEMPORARY)], b"newer", AfterPowerCut::OldOrNew)
            .unwrap();
        assert_eq!(mode(), 0o640);
    }

    #[test]
    fn a_replacement_without_the_lock_leaves_no_temporary_file() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("missing");
        replace_without_lock(&folder.join("settings.json"), b"new").unwrap();
        assert_eq!(names_in(&folder), ["settings.json"]);

        // A file cannot be renamed onto a folder.
        assert!(replace_without_lock(&folder, b"new").is_err());
        assert_eq!(names_in(root.path()), ["missing"]);
    }
}
