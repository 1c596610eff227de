//! A work unit's verification command.

use std::path::Path;
use std::time::Duration;

use planlog_ledger::workflow::{Check, Code, Unit};
use planlog_ledger::{Error, Result};
use planlog_workers::{Job, Pool, Worker, WorkerError};

/// The time limit of a command for which the plan states none.
const LIMIT_SECONDS: u32 = 600;

/// How a verification command ended.
pub struct Checked {
    pub check: Check,
    /// The end of a failed command's error output. It is empty if the command passed.
    pub last_words: String,
}

/// Runs the unit's verification command in `checkout`.
pub fn check(unit: &Unit, checkout: &Path) -> Result<Checked> {
    let Some(verification) = &unit.verification else {
        let message = format!("{} has no verification command", unit.id);
        return Err(Error::new(Code::NotFound, message, "Run it again without `--check`."));
    };
    let unfinished = |why: String| {
        let message = format!("the check was not run to its end: {why}");
        Error::new(Code::Worker, message, "Nothing was recorded. Try again.")
    };
    let mut pool = Pool::new().map_err(|error| unfinished(error.to_string()))?;
    pool.start(Job {
        worker: Worker::Check(verification.command.clone()),
        model: None,
        role: String::new(),
        agent: None,
        prompt: String::new(),
        directory: Some(checkout.into()),
        limit: Duration::from_secs(verification.timeout_seconds.unwrap_or(LIMIT_SECONDS).into()),
    });
    let Ok(Some(finished)) = pool.wait() else {
        return Err(unfinished("it was interrupted".into()));
    };
    let fault = finished.result.as_ref().err();
    let check = Check {
        command: verification.command.clone(),
        failure: fault.map(WorkerError::to_string),
        millis: finished.millis(),
    };
    Ok(Checked { check, last_words: fault.map_or("", WorkerError::last_words).into() })
}
