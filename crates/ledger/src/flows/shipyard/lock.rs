//! Shipyard's own lock, so that a script and planlog can take turns in one team.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use planlog_documents::shipyard::sha256;
use planlog_workflow::Code;

use crate::env::settings::variable;
use crate::env::{clock, program};
use crate::error::{Error, Result};

pub(super) struct TeamLock(PathBuf);

impl TeamLock {
    /// There is a lock only while teams are on.
    pub fn take(root: &Path) -> Result<Option<Self>> {
        if variable("SHIPYARD_TEAMS_ENABLED").as_deref() != Some("true") {
            return Ok(None);
        }
        // The scripts name it after the path as the shell has it, links and all.
        let logical = variable("PWD").map(PathBuf::from);
        let logical = logical.filter(|path| path.canonicalize().is_ok_and(|real| real == root));
        let folder = logical.as_deref().unwrap_or(root).join(".shipyard");
        let hash = sha256(format!("{}\n", folder.display()).as_bytes());
        let lock = Path::new(&variable("TMPDIR").unwrap_or("/tmp".into()))
            .join(format!("shipyard-state-{}.lock", &hash[..12]));
        let tries = variable("SHIPYARD_LOCK_MAX_RETRIES").and_then(|text| text.parse().ok());
        let mut wait = Duration::from_millis(50);
        for _ in 0..tries.filter(|tries| (1..=600).contains(tries)).unwrap_or(120) {
            if is_abandoned(&lock) {
                drop(Self(lock.clone()));
            }
            if fs::create_dir(&lock).is_ok() {
                let (pid, held) = (lock.join("pid"), Self(lock));
                fs::write(&pid, format!("{}\n", program::own_id())).map_err(Error::io(&pid))?;
                return Ok(Some(held));
            }
            clock::pause(wait);
            wait = (wait * 2).min(Duration::from_secs(1));
        }
        let hint = "Run the command again when the other writer has finished.";
        Err(Error::new(Code::Locked, "Could not acquire state lock", hint))
    }
}

fn is_abandoned(lock: &Path) -> bool {
    let holder = || fs::read_to_string(lock.join("pid")).ok()?.trim().parse::<u32>().ok();
    let Some(pid) = holder() else { return false };
    // The holder may have finished meanwhile, and another taken its place.
    program::has_ended(pid) && holder() == Some(pid)
}

impl Drop for TeamLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.0.join("pid"));
        let _ = fs::remove_dir(&self.0);
    }
}
