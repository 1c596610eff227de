//! On Unix the lock holds its owner's process id, as it does for the scripts.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::env::program;

const PID_FILE: &str = "pid";

/// This process, as the owner of a lock. Dropping this value removes the lock.
pub(super) struct Owner(PathBuf);

impl Owner {
    /// Marks the new directory `lock` as this process's. A failure removes the directory.
    pub fn enter(lock: &Path) -> io::Result<Self> {
        let owner = Self(lock.into());
        fs::write(lock.join(PID_FILE), format!("{}\n", program::own_id()))?;
        Ok(owner)
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        remove(&self.0);
    }
}

/// Removes the lock if its owner has ended.
pub(super) fn remove_if_abandoned(lock: &Path) {
    let Some(pid) = owner(lock) else { return };
    // The owner may have finished meanwhile, and another taken its place.
    if program::has_ended(pid) && owner(lock) == Some(pid) {
        remove(lock);
    }
}

pub(super) fn as_in_shell(path: &Path) -> String {
    path.display().to_string()
}

pub(super) fn shell_tmp() -> PathBuf {
    "/tmp".into()
}

fn owner(lock: &Path) -> Option<u32> {
    fs::read_to_string(lock.join(PID_FILE)).ok()?.trim().parse().ok()
}

fn remove(lock: &Path) {
    let _ = fs::remove_file(lock.join(PID_FILE));
    let _ = fs::remove_dir(lock);
}
