//! Shipyard's own lock, so that a script and planlog can take turns in one team.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use planlog_documents::shipyard::sha256;
use planlog_workflow::Code;

use crate::env::settings::variable;
use crate::env::{clock, program};
use crate::error::{Error, Result};

const PID_FILE: &str = "pid";

/// The lock is a directory that holds its owner's process id. Dropping this value removes it.
pub(super) struct TeamLock(PathBuf);

impl TeamLock {
    /// Waits for the lock of the project in `root`. There is a lock only while teams are on.
    pub fn take(root: &Path) -> Result<Option<Self>> {
        if variable("SHIPYARD_TEAMS_ENABLED").as_deref() != Some("true") {
            return Ok(None);
        }
        let lock = lock_path(root);
        let mut wait = Duration::from_millis(50);
        for _ in 0..max_tries() {
            if is_abandoned(&lock) {
                remove(&lock);
            }
            if fs::create_dir(&lock).is_ok() {
                let pid_file = lock.join(PID_FILE);
                // From here on, a failure removes the directory again.
                let held = Self(lock);
                fs::write(&pid_file, format!("{}\n", program::own_id()))
                    .map_err(Error::io(&pid_file))?;
                return Ok(Some(held));
            }
            clock::pause(wait);
            wait = (wait * 2).min(Duration::from_secs(1));
        }
        let hint = "Run the command again when the other writer has finished.";
        Err(Error::new(Code::Locked, "Could not acquire state lock", hint))
    }
}

impl Drop for TeamLock {
    fn drop(&mut self) {
        remove(&self.0);
    }
}

/// The scripts name the lock after the project's folder as the shell has it, links and all.
fn lock_path(root: &Path) -> PathBuf {
    let shell_path = variable("PWD").map(PathBuf::from);
    let shell_path = shell_path.filter(|path| path.canonicalize().is_ok_and(|real| real == root));
    let folder = shell_path.as_deref().unwrap_or(root).join(".shipyard");
    let hash = sha256(format!("{}\n", folder.display()).as_bytes());
    let directory = variable("TMPDIR").unwrap_or("/tmp".into());
    Path::new(&directory).join(format!("shipyard-state-{}.lock", &hash[..12]))
}

fn max_tries() -> i32 {
    let tries = variable("SHIPYARD_LOCK_MAX_RETRIES").and_then(|text| text.parse().ok());
    tries.filter(|tries| (1..=600).contains(tries)).unwrap_or(120)
}

/// Whether the lock's owner has ended without removing it.
fn is_abandoned(lock: &Path) -> bool {
    let Some(pid) = owner(lock) else { return false };
    // The owner may have finished meanwhile, and another taken its place.
    program::has_ended(pid) && owner(lock) == Some(pid)
}

fn owner(lock: &Path) -> Option<u32> {
    fs::read_to_string(lock.join(PID_FILE)).ok()?.trim().parse().ok()
}

fn remove(lock: &Path) {
    let _ = fs::remove_file(lock.join(PID_FILE));
    let _ = fs::remove_dir(lock);
}
