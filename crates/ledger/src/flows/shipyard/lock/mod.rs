//! Shipyard's own lock, so that a script and planlog can take turns in one team.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use planlog_documents::shipyard::sha256;
use planlog_store::real_path;
use planlog_workflow::Code;

#[cfg(unix)]
use self::unix as system;
#[cfg(windows)]
use self::windows as system;
use crate::env::clock;
use crate::env::settings::variable;
use crate::error::{Error, Result};

/// The lock is a directory that holds a sign of its owner. Dropping this value removes it.
pub(super) struct TeamLock {
    _owner: system::Owner,
}

impl TeamLock {
    /// Waits for the lock of the project in `root`. There is a lock only while teams are on.
    pub fn take(root: &Path) -> Result<Option<Self>> {
        if variable("SHIPYARD_TEAMS_ENABLED").as_deref() != Some("true") {
            return Ok(None);
        }
        let lock = lock_path(root);
        let mut wait = Duration::from_millis(50);
        for _ in 0..max_tries() {
            system::remove_if_abandoned(&lock);
            if fs::create_dir(&lock).is_ok() {
                let owner = system::Owner::enter(&lock).map_err(Error::io(&lock))?;
                return Ok(Some(Self { _owner: owner }));
            }
            clock::pause(wait);
            wait = (wait * 2).min(Duration::from_secs(1));
        }
        let hint = format!(
            "Run the command again when the other writer has finished. If there is none, delete {}.",
            lock.display()
        );
        Err(Error::new(Code::Locked, "Could not acquire state lock", hint))
    }
}

/// The scripts name the lock after the project's folder as the shell has it, links and all.
fn lock_path(root: &Path) -> PathBuf {
    let shell_path = variable("PWD").map(PathBuf::from);
    let shell_path = shell_path.filter(|path| real_path(path).is_ok_and(|real| real == root));
    let folder = shell_path.as_deref().unwrap_or(root).join(".shipyard");
    let hash = sha256(system::as_in_shell(&folder) + "\n");
    let directory = variable("TMPDIR").map_or_else(system::shell_tmp, PathBuf::from);
    directory.join(format!("shipyard-state-{}.lock", &hash[..12]))
}

fn max_tries() -> i32 {
    let tries = variable("SHIPYARD_LOCK_MAX_RETRIES").and_then(|text| text.parse().ok());
    tries.filter(|tries| (1..=600).contains(tries)).unwrap_or(120)
}
