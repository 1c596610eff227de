//! The one way into planlog. The command line and every other interface call [`Ledger`].
//!
//! It finds the repository, gathers the facts that the rules need, commits what they decide, and
//! keeps each plan's folder in line with its log. Every call opens the store, does one thing and
//! closes it again.

mod commands;
mod env;
mod error;
mod flows;
mod folder;
mod integrations;
mod log;
mod name;
mod progress;
mod queries;
mod reader;
mod registry;
mod session;
mod text;
mod walk;
mod write;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use commands::import::{ImportOutcome, ImportReport};
pub use commands::overrides::OverrideRow;
pub use commands::redact::Redacted;
pub use commands::repair::{Inspection, Remedies};
pub use commands::seal::{SealCheck, VerifyOptions};
pub use commands::steps::{Assignment, Delivery, Lease};
pub use env::identity::Writer;
pub use env::settings::{WorkerChoice, home_folder, variable};
pub use error::{Error, Result};
pub use flows::shipyard;
pub use folder::Fault;
pub use name::{PlanName, quote};
pub use planlog_documents::legacy::Drift;
pub use progress::Progress;
pub use queries::audit::{AuditItem, AuditReport, AuditScope, Calibration};
pub use queries::blame::BlameRow;
pub use queries::compare::{Comparison, Contrast};
pub use queries::graph::{CheckedGraph, Graph, InvalidGraph};
pub use queries::histories::Period;
pub use queries::query::{Moment, PlanStatus, Target};
pub use queries::reference::Reference;
pub use queries::report::Reported;
pub use queries::search::Filter;
pub use queries::why::{Explanation, Link};
pub use text::input::{read_input, text_of, within_limit};
pub use write::{NewPlan, Outcome, Request};

use crate::env::repo::Repo;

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
