//! Changes to files, and how much of each outlasts a power cut.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::{Error, Result};

/// Writers hold the lock, so one name is enough, and a killed writer leaves at most one file.
pub const TEMPORARY: &str = ".planlog.tmp";

/// What a replaced file may hold after a power cut. Each step costs one sync.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Survives {
    /// Any bytes at all. For a file that can be told to be wrong, and made again.
    Anything,
    /// The old bytes or the new. For a file of which a part is someone's own.
    OldOrNew,
    New,
}

/// Replaces a file in one step, so that no reader sees half of it. It goes by way of the first of
/// `temporaries` that is on the same file system.
pub fn replace(path: &Path, temporaries: &[&Path], bytes: &[u8], survives: Survives) -> Result<()> {
    let write = |temporary: &Path| {
        let create = || File::create_new(temporary);
        let mut file = create().or_else(|_| {
            let _ = fs::remove_file(temporary);
            create_parent(path).and_then(|()| create())
        })?;
        let old = plain_file(path);
        old.iter().for_each(|old| keep_mode(old, temporary));
        file.write_all(bytes)?;
        if survives >= Survives::OldOrNew {
            file.sync_data()?;
        } else if old.is_some() && exchange(temporary, path) {
            return fs::remove_file(temporary);
        }
        let rename = || fs::rename(temporary, path);
        rename().or_else(|_| create_parent(path).and_then(|()| rename()))
    };
    let mut written = Err(ErrorKind::CrossesDevices.into());
    for temporary in temporaries {
        written = write(temporary);
        let Err(error) = &written else { break };
        let _ = fs::remove_file(temporary);
        if error.kind() != ErrorKind::CrossesDevices {
            break;
        }
    }
    written.map_err(Error::at(path))?;
    if survives == Survives::New { sync_name(path) } else { Ok(()) }
}

/// Only a plain "no" from the system counts as one. A link exists, wherever it leads.
pub(crate) fn exists(path: &Path) -> Result<bool> {
    match fs::symlink_metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(false)
        }
        found => found.map(|_| true).map_err(Error::at(path)),
    }
}

/// Nothing for a link, a folder or a missing file.
pub(crate) fn plain_file(path: &Path) -> Option<Metadata> {
    fs::symlink_metadata(path).ok().filter(Metadata::is_file)
}

/// Gives a file's successor its permissions, where the file system has any. The owner can always
/// write to it.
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

/// Swaps two files. A rename onto a file would make ext4 write the new one out first, which costs
/// as much as a sync.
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
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Makes it durable that `path` names what it does now, or nothing.
pub(crate) fn sync_name(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), sync)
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

/// Windows, and some file systems elsewhere, cannot sync a folder.
fn sync(path: &Path) -> Result<()> {
    match File::open(path).and_then(|file| file.sync_all()) {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        synced if cfg!(unix) => synced.map_err(Error::at(path)),
        _ => Ok(()),
    }
}
