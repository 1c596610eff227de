//! One command's hold on the store, and how it finds the plans that it is about.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use planlog_store::{Access, Folder, JOURNAL, Record, Store};
use planlog_workflow::{Code, list_some};

use crate::git::Git;
use crate::open::{Open, Trust};
use crate::{Error, Ledger, PlanName, Result, inferred, repo};

pub(crate) struct Session<'a> {
    pub ledger: &'a Ledger,
    store: RefCell<&'a mut Store>,
}

impl Ledger {
    /// Runs `work` under the lock. Where there is neither a store nor a journal, it runs on an
    /// empty store in memory, so that a stray command leaves nothing behind.
    pub(crate) fn session<T>(
        &self,
        access: Access,
        work: impl FnMut(&Session) -> Result<T>,
    ) -> Result<T> {
        let in_use = !self.journals_only.get() && self.has_plans();
        self.session_creating(if in_use { access } else { Access::Memory }, work)
    }

    pub(crate) fn session_creating<T>(
        &self,
        access: Access,
        mut work: impl FnMut(&Session) -> Result<T>,
    ) -> Result<T> {
        let directory = self.repo.store();
        if self.repo.git.is_none() && directory.is_symlink() {
            return Err(planlog_store::Error::Symlink(directory).into());
        }
        Store::with(&directory, access, self.lock_wait, |store| {
            if let Some(kept) = &store.salvaged {
                let kept = self.display(kept);
                self.notice(format!("The store was damaged. It is kept as {kept}; a new one is filled from the journals."));
            }
            work(&Session { ledger: self, store: RefCell::new(store) })
        })
    }

    pub(crate) fn has_journals(&self) -> bool {
        self.checkouts()
            .flat_map(repo::folders)
            .flatten()
            .any(|(_, folder)| folder.join(JOURNAL).exists())
    }

    /// Where a plan that the store does not know may be: the main working tree, else this one.
    pub(crate) fn checkouts(&self) -> impl Iterator<Item = &Path> {
        let main = self.repo.main_tree().filter(|main| *main != self.repo.checkout);
        main.into_iter().chain([self.repo.checkout.as_path()])
    }

    /// Git in `directory`, if this is a repository at all.
    pub(crate) fn git<'p>(&self, directory: &'p Path) -> Git<'p> {
        Git(self.repo.git.as_ref().map(|_| directory))
    }
}

impl<'a> Session<'a> {
    pub fn store(&self) -> RefMut<'_, &'a mut Store> {
        self.store.borrow_mut()
    }

    /// Every name that may be a plan's, in order.
    pub fn names(&self) -> Result<BTreeSet<PlanName>> {
        let mut names = Vec::new();
        for checkout in self.ledger.checkouts() {
            let mut own = repo::folder_names(checkout)?;
            own.sort();
            for name in own.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| &pair[0]) {
                let mut plans = repo::candidates(checkout, name)
                    .filter(|(_, folder)| folder.join(JOURNAL).exists());
                if let Some((shelf, _)) = plans.nth(1) {
                    self.ledger.notice(format!("Two plans are named {name}, and the one in {shelf} is hidden. Rename one of the folders."));
                }
            }
            names.append(&mut own);
        }
        names.extend(self.store().records()?.into_iter().map(|record| record.name));
        Ok(names.iter().filter_map(|name| name.parse().ok()).collect())
    }

    /// The checkout whose copy of a plan counts: the one on record, while it has the folder.
    pub fn home(
        &self,
        name: &PlanName,
        record: Option<&Record>,
    ) -> Result<Option<(PathBuf, Folder)>> {
        let repo = &self.ledger.repo;
        let known = record.map(|record| [record.home.as_path(), &repo.checkout]);
        for home in known.into_iter().flatten().chain(self.ledger.checkouts()) {
            if !repo.owns(home) {
                continue;
            }
            let folder = repo::folder(home, name)?;
            // A folder with none of planlog's files is not the plan that once had its name.
            let marks = if record.is_some() { &repo::MARKS[..] } else { &repo::MARKS[..1] };
            for mark in marks {
                if folder.has(mark)? {
                    return Ok(Some((home.into(), folder)));
                }
            }
        }
        Ok(None)
    }

    /// Visits each plan in turn, so that only one is in memory. One that cannot be read is
    /// named in a notice.
    pub fn each_plan(&self, mut visit: impl FnMut(Open<'_, 'a>) -> Result<()>) -> Result<()> {
        for name in self.ledger.progress.over(self.names()?) {
            match Open::find(self, &name, Trust::Caches) {
                Ok(open) => open.into_iter().try_for_each(&mut visit)?,
                Err(error) => {
                    self.store().check()?;
                    self.ledger.notice(format!("{name} is left out: {error}"));
                }
            }
        }
        Ok(())
    }

    /// The named plan; else the only open one; else the only one.
    pub fn choose(&self, name: Option<&PlanName>) -> Result<Open<'_, 'a>> {
        name.map_or_else(|| self.only_plan(), |name| self.named(name, Trust::Caches))
    }

    /// As [`Self::choose`], and says so if the plan's files are in another worktree.
    pub fn select(&self, name: Option<&PlanName>) -> Result<Open<'_, 'a>> {
        let open = self.choose(name)?;
        if open.record.home != self.ledger.repo.checkout {
            let (name, home) = (&open.name, open.record.home.display());
            self.ledger
                .notice(format!("{name} lives in {home}; this command acts on the files there."));
        }
        Ok(open)
    }

    pub fn named(&self, name: &PlanName, trust: Trust) -> Result<Open<'_, 'a>> {
        Open::find(self, name, trust)?.ok_or_else(|| self.no_such_plan(name))
    }

    fn only_plan(&self) -> Result<Open<'_, 'a>> {
        let (mut open, mut closed, mut unreadable) = (Vec::new(), Vec::new(), None);
        for name in self.names()? {
            match Open::find(self, &name, Trust::Caches) {
                Ok(Some(plan)) if plan.cache.summary.state.is_closed() => closed.push((name, None)),
                Ok(Some(plan)) => open.push((name, Some(plan).filter(|_| open.is_empty()))),
                Ok(None) => {}
                // It may be the open one, so no other can be assumed.
                Err(error) => {
                    self.store().check()?;
                    unreadable = Some(error);
                    open.push((name, None));
                }
            }
        }
        let mut candidates = if open.is_empty() { closed } else { open };
        match (&mut candidates[..], unreadable) {
            ([_], Some(error)) => Err(error),
            ([(name, plan)], None) => {
                plan.take().map_or_else(|| self.named(name, Trust::Caches), Ok)
            }
            ([], _) => Err(self.no_plans()?),
            (several, _) => {
                let names = list_some(several.iter().map(|(name, _)| name), 8);
                let hint =
                    "Name one with `-p NAME`, or set PLANLOG_PLAN. `planlog list` shows them.";
                Err(Error::new(Code::Ambiguous, format!("there are several plans: {names}"), hint))
            }
        }
    }

    fn no_plans(&self) -> Result<Error> {
        let names = self.names()?;
        let hint =
            match self.store().records()?.first().and_then(|r| r.name.parse::<PlanName>().ok()) {
                _ if names.iter().any(|name| self.is_hand_kept(name)) => {
                    "Run `planlog import --dry-run` to see the folders that can be brought in."
                        .into()
                }
                Some(gone) => format!(
                    "Run `planlog new NAME`, or `{}` to bring back a plan whose folder is gone.",
                    gone.command("rebuild")
                ),
                None => "Run `planlog new NAME` to start one.".into(),
            };
        Ok(Error::new(Code::NotFound, "there is no plan here", hint))
    }

    pub fn no_such_plan(&self, name: &PlanName) -> Error {
        let hint = if self.is_hand_kept(name) {
            format!("Its folder has no ledger yet. Run `{}`.", name.command("import"))
        } else if self.store().record(name.as_str()).is_ok_and(|record| record.is_some()) {
            format!("Its folder is gone. `{}` brings it back.", name.command("rebuild"))
        } else {
            "`planlog list --all` shows the plans.".into()
        };
        Error::new(Code::NotFound, format!("there is no plan named {name}"), hint)
    }

    /// Whether this checkout has a hand-kept folder of that name.
    pub fn is_hand_kept(&self, name: &PlanName) -> bool {
        repo::folder(&self.ledger.repo.checkout, name)
            .is_ok_and(|folder| inferred::workflow_of(folder.path()).is_some())
    }
}
