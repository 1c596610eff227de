//! What planlog learns from its surroundings: the repository, git, settings and who is writing.
//!
//! This is the only room that reads the environment or the clock, or starts a process.

pub(crate) mod clock;
pub(crate) mod git;
pub(crate) mod identity;
pub(crate) mod notices;
pub(crate) mod program;
pub(crate) mod progress;
pub(crate) mod repo;
pub(crate) mod roots;
pub(crate) mod settings;
pub(crate) mod ssh;
pub(crate) mod tree;
pub(crate) mod walk;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Duration;

use planlog_format::Timestamp;
use planlog_store::{real_path, with_slashes};
use planlog_workflow::Code;

use crate::env::clock::Clock;
use crate::env::notices::Notice;
use crate::env::progress::Progress;
use crate::env::repo::{Checkout, Repo};
use crate::error::{Error, Result};

/// How long a call waits for the lock, unless its caller sets another time.
const LOCK_WAIT: Duration = Duration::from_secs(10);

/// The surroundings of one [`Ledger`](crate::Ledger), and what it has to tell its caller.
pub(crate) struct Env {
    pub repo: Repo,
    /// The caller's directory, which is the checkout or lies within it.
    pub directory: PathBuf,
    /// How long to wait for another command to finish.
    pub lock_wait: Duration,
    pub clock: Clock,
    pub progress: Progress,
    /// Whether the caller passes notices on. If not, advice that is given only once is held back.
    pub shows_notices: bool,
    /// Whether reads leave the store alone, because another command has held its lock for too long.
    pub journals_only: Cell<bool>,
    notices: RefCell<Vec<Notice>>,
}

impl Env {
    pub fn new(repo: Repo) -> Self {
        Self {
            directory: repo.checkout.clone(),
            repo,
            lock_wait: LOCK_WAIT,
            clock: clock::system(),
            progress: Progress::default(),
            shows_notices: true,
            journals_only: Cell::new(false),
            notices: RefCell::default(),
        }
    }

    /// The surroundings of a caller who stands in `directory`.
    pub fn at(directory: &Path) -> Result<Self> {
        let directory = real_path(directory).map_err(Error::io(directory))?;
        let repo = Repo::discover(&directory)?;
        Ok(Self { directory, ..Self::new(repo) })
    }

    /// These surroundings, as seen from another of the repository's checkouts. Notices that are
    /// given there reach nobody.
    pub fn in_checkout(&self, repo: Repo) -> Self {
        Self {
            lock_wait: self.lock_wait,
            clock: self.clock.clone(),
            shows_notices: false,
            journals_only: self.journals_only.clone(),
            ..Self::new(repo)
        }
    }

    /// The time that a new event records.
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// The root of the working tree.
    pub fn checkout(&self) -> &Path {
        &self.repo.checkout
    }

    /// The folder of the store, which all of a repository's worktrees share.
    pub fn store_folder(&self) -> PathBuf {
        self.repo.store()
    }

    /// A path as the caller would type it: from the caller's directory, or in full if it lies
    /// outside the checkout.
    pub fn display(&self, path: &Path) -> String {
        if path == self.directory {
            return ".".into();
        }
        let mut way_up = PathBuf::new();
        for folder in self.directory.ancestors().take_while(|dir| dir.starts_with(self.checkout()))
        {
            if let Ok(way_down) = path.strip_prefix(folder) {
                return with_slashes(&way_up.join(way_down));
            }
            way_up.push("..");
        }
        with_slashes(path)
    }

    /// Where a plan may be: this checkout, and for a linked worktree the main one too.
    pub fn checkouts(&self) -> Vec<Checkout> {
        let mut checkouts = vec![self.repo.here()];
        checkouts.extend(self.repo.main_from_elsewhere());
        checkouts
    }

    /// Refuses a claim where other workers' claims cannot be seen.
    pub fn check_claims_are_shared(&self) -> Result<()> {
        if !self.repo.is_cut_off() {
            return Ok(());
        }
        let message = "this worktree's repository is out of reach, and with it the other claims";
        let hint = "Mount the main checkout at the path that `.git` names, or claim from there.";
        Err(Error::new(Code::NotAllowed, message, hint))
    }
}
