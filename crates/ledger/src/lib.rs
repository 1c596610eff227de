//! The one way into planlog. The command line and every other interface call [`Ledger`].
//!
//! It finds the repository, gathers the facts that the rules need, commits what they decide, and
//! keeps each plan's folder in line with its log. Every call opens the store, does one thing and
//! closes it again.

mod audit;
mod blame;
mod compare;
mod coordinator;
mod create;
mod empirica;
mod error;
mod folder;
mod fork;
mod git;
mod graph;
mod growth;
mod guard;
mod histories;
mod identity;
mod import;
mod inferred;
mod input;
mod kiln;
mod log;
mod name;
mod needles;
mod outside;
mod overrides;
mod program;
mod progress;
mod query;
mod reader;
mod redact;
mod reference;
mod repair;
mod repo;
mod report;
mod seal;
mod search;
mod secrets;
mod session;
mod settings;
pub mod shipyard;
mod steps;
mod units;
mod vault;
mod walk;
mod why;
mod workflows;
mod write;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use audit::{AuditItem, AuditReport, AuditScope, Calibration};
pub use blame::BlameRow;
pub use compare::{Comparison, Contrast};
pub use create::NewPlan;
pub use error::{Error, Result};
pub use folder::Fault;
pub use graph::{Disorder, Graph, Ordered};
pub use histories::Period;
pub use identity::Writer;
pub use import::{ImportOutcome, ImportReport};
pub use input::{read_input, text_of, within_limit};
pub use name::{PlanName, quote};
pub use overrides::OverrideRow;
pub use planlog_documents::legacy::Drift;
pub use progress::Progress;
pub use query::{Moment, Standing, Target};
pub use redact::Redacted;
pub use reference::Reference;
pub use repair::{Inspection, Remedies};
pub use report::Reported;
pub use seal::{SealCheck, Standard};
pub use search::Filter;
pub use settings::{WorkerChoice, home_folder, variable};
pub use steps::{Assignment, Delivery, Lease};
pub use why::{Explanation, Link};
pub use write::{Outcome, Request};

use crate::repo::Repo;

const LOCK_WAIT: Duration = Duration::from_secs(10);

/// The plans of one checkout.
pub struct Ledger {
    repo: Repo,
    /// How long to wait for another command to finish.
    pub lock_wait: Duration,
    pub progress: Progress,
    /// False for a caller that passes no notice on, so that what is said only once is not spent.
    pub shows_notices: bool,
    /// Reads leave the store alone, because its lock is held.
    journals_only: Cell<bool>,
    notices: RefCell<Vec<String>>,
}

impl Ledger {
    /// The ledger that governs `directory`. Nothing is created until there is something to store.
    pub fn at(directory: &Path) -> Result<Self> {
        Ok(Self {
            repo: Repo::discover(directory)?,
            lock_wait: LOCK_WAIT,
            progress: Progress::default(),
            shows_notices: true,
            journals_only: Cell::new(false),
            notices: RefCell::default(),
        })
    }

    /// The root of the working tree.
    pub fn checkout(&self) -> &Path {
        &self.repo.checkout
    }

    /// The folder of the store, which all of a repository's worktrees share.
    pub fn store_folder(&self) -> PathBuf {
        self.repo.store()
    }

    /// What the calls so far had to say besides their results: repairs, warnings and advice.
    pub fn take_notices(&self) -> Vec<String> {
        self.notices.take()
    }

    /// A path as a person in this checkout would type it.
    pub fn display(&self, path: &Path) -> String {
        path.strip_prefix(&self.repo.checkout).unwrap_or(path).display().to_string()
    }

    /// Says of a failure that does not stop the command what it would have said as an error.
    fn warn(&self, error: &Error) {
        self.notice(warning(error));
    }

    /// Takes back the warning of a failure that now does stop the command.
    fn instead_of_warning(&self, error: Error) -> Error {
        self.notices.borrow_mut().retain(|notice| *notice != warning(&error));
        error
    }

    /// A call may be run twice by the store, so a notice is kept only once.
    fn notice(&self, text: String) {
        let mut notices = self.notices.borrow_mut();
        if !notices.contains(&text) {
            notices.push(text);
        }
    }
}

fn warning(Error(refusal): &Error) -> String {
    format!("Warning: {}. {}", refusal.message.trim_end_matches('.'), refusal.hint)
}
