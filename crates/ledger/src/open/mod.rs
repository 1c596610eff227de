//! [`Ledger`], and what each of its calls does first: take the lock, and open the plan that is meant.

mod choose;
mod reader;
mod status;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use planlog_format::{Actor, Timestamp};
use planlog_store::{Access, Store};
use planlog_workflow::Code;

use crate::env::Env;
use crate::env::notices::Notice;
use crate::env::progress::Progress;
use crate::env::repo::Repo;
use crate::error::Result;
use crate::log::{LEDGER, Reference, Session};
use crate::name::PlanName;

pub(crate) use self::reader::PlanReader;
pub use self::status::PlanStatus;

/// The plans of one checkout.
pub struct Ledger {
    pub(crate) env: Env,
}

/// Which plan a read is about, and at which moment.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub plan: Option<PlanName>,
    pub at: Option<Reference>,
}

impl Target {
    pub fn now(plan: Option<PlanName>) -> Self {
        Self { plan, at: None }
    }
}

impl Ledger {
    /// The ledger that governs `directory`. Nothing is created until there is something to store.
    pub fn at(directory: &Path) -> Result<Self> {
        Ok(Self { env: Env::new(Repo::discover(directory)?) })
    }

    /// Has events take their time from `clock`, and not from the system. With a fixed clock and a
    /// stated actor, the same calls give the same event ids.
    pub fn with_clock(mut self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        self.env.clock = Arc::new(clock);
        self
    }

    /// Sets how long a call waits for another command to finish. The default is ten seconds.
    pub fn set_lock_wait(&mut self, wait: Duration) {
        self.env.lock_wait = wait;
    }

    /// For a caller that passes no notice on, so that advice which is given only once is not spent.
    pub fn keep_advice_for_later(&mut self) {
        self.env.shows_notices = false;
    }

    /// How far a call has come, for another thread to show.
    pub fn progress(&self) -> Progress {
        self.env.progress.clone()
    }

    /// The root of the working tree.
    pub fn checkout(&self) -> &Path {
        self.env.checkout()
    }

    /// The folder of the store, which all of a repository's worktrees share.
    pub fn store_folder(&self) -> PathBuf {
        self.env.store_folder()
    }

    /// What the calls so far had to say besides their results: repairs, warnings and advice.
    pub fn take_notices(&self) -> Vec<Notice> {
        self.env.take_notices()
    }

    /// A path as a person in this checkout would type it.
    pub fn display(&self, path: &Path) -> String {
        self.env.display(path)
    }

    /// The person at this machine, as git knows them.
    pub fn person(&self) -> Result<Actor> {
        self.session(Access::Write, |session| self.env.person(session.store))
    }

    pub fn has_plans(&self) -> bool {
        self.store_folder().exists() || self.has_journals()
    }

    /// Runs a read. If the lock is not to be had in time, it reads the journals alone, and so
    /// do later reads. A write always takes the lock.
    pub fn read_or_use_journals<T>(&self, read: impl Fn() -> Result<T>) -> Result<T> {
        read().or_else(|error| {
            if error.code() != Code::Locked {
                return Err(error);
            }
            self.env.journals_only.set(true);
            read()
        })
    }

    pub(crate) fn read<T>(
        &self,
        target: &Target,
        look: impl Fn(&mut PlanReader) -> Result<T>,
    ) -> Result<T> {
        self.session(Access::Read, |session| {
            let mut reader = session.select(target.plan.as_ref())?;
            reader.prepare()?;
            let rewound = target.at.iter().try_for_each(|at| reader.log.rewind(at));
            let seen = rewound.and_then(|()| look(&mut reader));
            session.store.check()?;
            seen.map_err(|error| error.about(reader.name()))
        })
    }

    /// Runs `work` under the lock. Where there is neither a store nor a journal, it runs on an
    /// empty store in memory, so that a stray command leaves nothing behind.
    pub(crate) fn session<T>(
        &self,
        access: Access,
        work: impl FnMut(&Session) -> Result<T>,
    ) -> Result<T> {
        let skips_store = access == Access::Read && self.env.journals_only.get();
        let in_use = !skips_store && self.has_plans();
        self.session_creating(if in_use { access } else { Access::Memory }, work)
    }

    pub(crate) fn session_creating<T>(
        &self,
        access: Access,
        mut work: impl FnMut(&Session) -> Result<T>,
    ) -> Result<T> {
        let directory = self.env.repo.store();
        if self.env.repo.common().is_none() && directory.is_symlink() {
            return Err(planlog_store::Error::Symlink(directory).into());
        }
        if self.env.repo.is_cut_off() && access != Access::Memory {
            self.env.notice(format!(
                "Warning: the repository that .git points to is out of reach, so {} stands in for its store.",
                self.display(&directory)
            ));
        }
        Store::with(&directory, access, self.env.lock_wait, |store| {
            if let Some(kept) = &store.salvaged {
                let kept = self.display(kept);
                self.env.notice(format!("The store was damaged. It is kept as {kept}; a new one is filled from the journals."));
            }
            let session = Session::new(&self.env, store);
            let result = work(&session).map_err(|error| self.env.instead_of_warning(error))?;
            session.follow_overrides();
            Ok(result)
        })
    }

    pub(crate) fn has_journals(&self) -> bool {
        let folders = self.env.checkouts().into_iter().flat_map(|it| it.folders());
        folders.flatten().any(|(_, folder)| folder.join(LEDGER).exists())
    }
}
