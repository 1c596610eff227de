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
use crate::error::{Error, Result};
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
    /// If absent, the checkout's only open plan is meant, or else its only plan.
    pub plan: Option<PlanName>,
    /// If absent, the plan is read as it is now.
    pub at: Option<Reference>,
}

impl Target {
    /// The plan as it is now.
    pub fn now(plan: Option<PlanName>) -> Self {
        Self { plan, at: None }
    }
}

impl Ledger {
    /// The ledger that governs `directory`. Nothing is created until there is something to store.
    pub fn at(directory: &Path) -> Result<Self> {
        Ok(Self { env: Env::at(directory)? })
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

    /// Holds back the advice that is given only once. This is for a caller that shows no notices,
    /// where that advice would be lost.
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

    /// Returns the repairs, warnings and advice that calls have noted since this was last called.
    pub fn take_notices(&self) -> Vec<Notice> {
        self.env.take_notices()
    }

    /// Adds a failure that does not stop the caller's command to the notices.
    pub fn warn(&self, error: &Error) {
        self.env.warn(error);
    }

    /// A path as a person in this checkout would type it.
    pub fn display(&self, path: &Path) -> String {
        self.env.display(path)
    }

    /// The person at this machine, as git knows them.
    pub fn person(&self) -> Result<Actor> {
        self.session(Access::Write, |session| self.env.person(session.store))
    }

    /// `name`, unless OpenSpec has archived that plan, and so has given it a longer one. It takes no
    /// lock.
    pub fn present_name(&self, name: PlanName) -> Result<PlanName> {
        Ok(self.env.repo.here().name_in_archive(&name)?.unwrap_or(name))
    }

    /// Whether planlog has been used here: there is a store, or some plan's folder has a journal.
    /// It takes no lock.
    pub fn has_plans(&self) -> bool {
        self.store_folder().exists() || self.has_journals()
    }

    /// Runs `read`. If another command holds the lock for too long, runs `read` again on the
    /// journals alone, without the store. Later reads then do the same, but a write always takes
    /// the lock.
    pub fn read_or_use_journals<T>(&self, read: impl Fn() -> Result<T>) -> Result<T> {
        match read() {
            Err(error) if error.code() == Code::Locked => {
                self.env.journals_only.set(true);
                read()
            }
            result => result,
        }
    }

    /// Opens the plan that `target` means, at the moment that it means, and gives the plan to
    /// `look`.
    pub(crate) fn read<T>(
        &self,
        target: &Target,
        look: impl Fn(&mut PlanReader) -> Result<T>,
    ) -> Result<T> {
        self.session(Access::Read, |session| {
            let mut reader = session.select(target.plan.as_ref())?;
            reader.prepare()?;
            let result = match &target.at {
                Some(moment) => reader.log.rewind(moment).and_then(|()| look(&mut reader)),
                None => look(&mut reader),
            };
            // A failure of the store may be the true cause of whatever `look` found.
            session.store.check()?;
            result.map_err(|error| error.about(reader.name()))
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
        let access = if skips_store || !self.has_plans() { Access::Memory } else { access };
        self.session_creating_store(access, work)
    }

    /// As [`Self::session`], but creates the store if there is none. The store may run `work` more
    /// than once.
    pub(crate) fn session_creating_store<T>(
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
                self.env.notice(format!(
                    "The store was damaged. It is kept as {kept}; a new one is filled from the journals."
                ));
            }
            let session = Session::new(&self.env, store);
            let result = work(&session).map_err(|error| self.env.instead_of_warning(error))?;
            session.follow_overrides();
            Ok(result)
        })
    }

    /// Whether any plan's folder has a journal folder, here or in the main checkout.
    pub(crate) fn has_journals(&self) -> bool {
        self.env.checkouts().iter().any(|checkout| {
            let folders = checkout.folders().unwrap_or_default();
            folders.iter().any(|(_, folder)| folder.join(LEDGER).exists())
        })
    }
}
