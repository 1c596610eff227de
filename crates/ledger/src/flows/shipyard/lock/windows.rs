//! On Windows the scripts run in Git Bash, whose process ids are not those of Windows. So planlog
//! neither judges a script's id nor writes its own: to the scripts, a lock without an id is held.
//! It keeps a file open in the lock instead, which nobody can delete until planlog ends.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use planlog_store::with_slashes;

use crate::env::program;

const HELD_FILE: &str = "planlog";

/// This process, as the owner of a lock. Dropping this value removes the lock.
pub(super) struct Owner {
    lock: PathBuf,
    held: Option<File>,
}

impl Owner {
    /// Marks the new directory `lock` as this process's. A failure removes the directory.
    pub fn enter(lock: &Path) -> io::Result<Self> {
        match File::options().write(true).create_new(true).share_mode(0).open(lock.join(HELD_FILE))
        {
            Ok(file) => Ok(Self { lock: lock.into(), held: Some(file) }),
            Err(error) => {
                let _ = fs::remove_dir(lock);
                Err(error)
            }
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        drop(self.held.take());
        remove_if_abandoned(&self.lock);
    }
}

/// Removes a lock of planlog's that is no longer held. Only one process can delete the file, so
/// only one removes the directory.
pub(super) fn remove_if_abandoned(lock: &Path) {
    if fs::remove_file(lock.join(HELD_FILE)).is_ok() {
        let _ = fs::remove_dir(lock);
    }
}

/// Git Bash spells `C:\work` as `/c/work`.
pub(super) fn as_in_shell(path: &Path) -> String {
    let path = with_slashes(path);
    match path.split_once(":/") {
        Some((drive, rest)) => format!("/{}/{rest}", drive.to_lowercase()),
        None => path,
    }
}

/// Git Bash's `/tmp` is the user's temporary folder.
pub(super) fn shell_tmp() -> PathBuf {
    program::temporary_folder()
}
