//! One command's hold on the store, and how it finds the plans that it is about.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeSet, HashSet};

use planlog_store::{Access, Folder, Inherited, Memo, Place, Store};
use planlog_workflow::{Code, Position, list_some};

use crate::env::git::Indexes;
use crate::env::repo::Checkout;
use crate::env::roots::Root;
use crate::flows::inferred;
use crate::log::{self, Found, Journal, LEDGER, PlanLog, Trust};
use crate::reader::PlanReader;
use crate::{Error, Ledger, PlanName, Result};

pub(crate) struct Session<'a> {
    pub ledger: &'a Ledger,
    pub store: &'a Store,
    pub indexes: Indexes,
    /// The checkout in which the command was given.
    pub here: Checkout,
    /// Whether a reading also looks through git's history for segments that a commit has changed.
    pub searches_history: Cell<bool>,
    /// The names of those, once git has been asked.
    pub changed_segments: OnceCell<HashSet<String>>,
    /// Whether this command has looked for plans whose folders were renamed.
    has_followed_moves: Cell<bool>,
    /// The names of the folders here that could be plans, as first listed.
    folders: OnceCell<HashSet<String>>,
    /// A journal was read again, so `overrides.json` may be out of date.
    has_read_journal: Cell<bool>,
    has_seen_overrides: Cell<bool>,
}

impl Ledger {
    /// Runs `work` under the lock. Where there is neither a store nor a journal, it runs on an
    /// empty store in memory, so that a stray command leaves nothing behind.
    pub(crate) fn session<T>(
        &self,
        access: Access,
        work: impl FnMut(&Session) -> Result<T>,
    ) -> Result<T> {
        let skips_store = access == Access::Read && self.journals_only.get();
        let in_use = !skips_store && self.has_plans();
        self.session_creating(if in_use { access } else { Access::Memory }, work)
    }

    pub(crate) fn session_creating<T>(
        &self,
        access: Access,
        mut work: impl FnMut(&Session) -> Result<T>,
    ) -> Result<T> {
        let directory = self.repo.store();
        if self.repo.common().is_none() && directory.is_symlink() {
            return Err(planlog_store::Error::Symlink(directory).into());
        }
        if self.repo.is_cut_off() && access != Access::Memory {
            self.notice(format!(
                "Warning: the repository that .git points to is out of reach, so {} stands in for its store.",
                self.display(&directory)
            ));
        }
        Store::with(&directory, access, self.lock_wait, |store| {
            if let Some(kept) = &store.salvaged {
                let kept = self.display(kept);
                self.notice(format!("The store was damaged. It is kept as {kept}; a new one is filled from the journals."));
            }
            let session = Session {
                ledger: self,
                store,
                indexes: Indexes::default(),
                here: self.repo.here(),
                searches_history: Cell::new(false),
                changed_segments: OnceCell::new(),
                has_followed_moves: Cell::new(false),
                folders: OnceCell::new(),
                has_read_journal: Cell::new(false),
                has_seen_overrides: Cell::new(false),
            };
            let result = work(&session).map_err(|error| self.instead_of_warning(error))?;
            session.finish();
            Ok(result)
        })
    }

    pub(crate) fn has_journals(&self) -> bool {
        let folders = self.checkouts().into_iter().flat_map(|it| it.folders());
        folders.flatten().any(|(_, folder)| folder.join(LEDGER).exists())
    }

    /// Where a plan may be: this checkout, and for a linked worktree the main one too.
    pub(crate) fn checkouts(&self) -> Vec<Checkout> {
        [self.repo.here()].into_iter().chain(self.repo.main_from_elsewhere()).collect()
    }
}

impl<'a> Session<'a> {
    /// `folder`, set up to have its files replaced by way of the store's folder.
    pub fn for_writing(&self, folder: Folder) -> Folder {
        if self.store.is_on_disk() { folder.with_temporary(self.store.temporary()) } else { folder }
    }

    /// Whether a folder has just this name, letter case included.
    pub fn has_folder(&self, checkout: &Checkout, name: &PlanName) -> Result<bool> {
        if checkout.root_of(name.as_str()).is_none() {
            return Ok(false);
        }
        if *checkout == self.here && self.folders.get().is_some_and(|it| it.contains(name.as_str()))
        {
            return Ok(true);
        }
        let names: HashSet<_> = checkout.folder_names()?.into_iter().collect();
        let has_it = names.contains(name.as_str());
        if *checkout == self.here {
            let _ = self.folders.set(names);
        }
        Ok(has_it)
    }

    /// Whether `checkout` takes over what is remembered about `place`, which no checkout has now.
    /// That falls to the main checkout, or in a bare repository to any.
    pub fn heir_is(&self, checkout: &Checkout, place: &Place) -> Result<bool> {
        let repo = &self.ledger.repo;
        let is_main = checkout.id.is_empty() || repo.main_tree().is_none();
        if *place != Inherited::place(&place.plan) {
            return Ok(is_main && repo.has_removed(&place.checkout));
        }
        let home = self.store.memo::<Inherited>(place, Memo::Inherited)?.map(|it| it.home);
        Ok(home.is_some_and(|home| home == checkout.root || (is_main && !repo.owns(&home))))
    }

    /// Reads the places of `checkout` that have no journal now. One that was renamed hands over what
    /// it has lost, so this must come before the plan is read under its other name.
    pub fn follow_moves(&'a self, checkout: &Checkout) -> Result<()> {
        if self.has_followed_moves.replace(true) {
            return Ok(());
        }
        for place in self.store.places()? {
            if place.checkout == checkout.id
                && let Ok(name) = place.plan.parse::<PlanName>()
                && checkout.folder(&name).is_ok_and(|it| !log::has_journal(it.path()))
            {
                match Journal::open(self, &name, checkout, Trust::Caches) {
                    Ok(found) if found.journal().repairs.is_some() => {
                        self.has_read_journal.set(true);
                    }
                    Ok(_) => {}
                    Err(error) => self.leave_out(&name, &error)?,
                }
            }
        }
        Ok(())
    }

    /// Every name that may be a plan's in this checkout, in order.
    pub fn names(&'a self) -> Result<BTreeSet<PlanName>> {
        self.warn_of_unknown_roots();
        self.follow_moves(&self.here)?;
        let mut names = self.here.folder_names()?;
        names.sort();
        for name in names.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| &pair[0]) {
            let mut plans =
                self.here.candidates(name).filter(|(_, folder)| log::has_journal(folder));
            if let Some((Root { path, .. }, _)) = plans.nth(1) {
                self.ledger.notice(format!("Two plans are named {name}, and the one in {path} is hidden. Rename one of the folders."));
            }
        }
        for place in self.store.places()? {
            if place.checkout == self.here.id || self.heir_is(&self.here, &place)? {
                names.push(place.plan);
            }
        }
        if let Some(main) = self.ledger.repo.main_from_elsewhere() {
            names.append(&mut main.folder_names()?);
        }
        Ok(names.iter().filter_map(|name| name.parse().ok()).collect())
    }

    /// Plans may be missing from what is found, if `planlog.toml` cannot be read.
    fn warn_of_unknown_roots(&self) {
        if let Err(error) = self.here.roots.check() {
            self.ledger.warn(&error);
        }
    }

    /// The journal of this name in this checkout.
    pub fn own_journal(&'a self, name: &PlanName, trust: Trust) -> Result<Found<'a>> {
        let found = Journal::open(self, name, &self.here, trust)?;
        if found.journal().repairs.is_some() {
            self.has_read_journal.set(true);
            if let Found::Plan(log) = &found {
                self.note_overrides(&log.summary.position);
            }
        }
        Ok(found)
    }

    /// As [`Self::own_journal`]. A linked worktree that lacks the plan gets the main checkout's, if
    /// git tracks none of that: there is then no other way for it to come here.
    pub fn journal(&'a self, name: &PlanName, trust: Trust) -> Result<Found<'a>> {
        let found = self.own_journal(name, trust)?;
        let Found::Nothing(own) = &found else { return Ok(found) };
        if let Some(main) = self.ledger.repo.main_from_elsewhere()
            && own.trouble().is_empty()
            && let Found::Plan(borrowed) = Journal::open(self, name, &main, trust)?
            && !borrowed.journal.is_tracked()?
        {
            return Ok(Found::Plan(borrowed));
        }
        Ok(found)
    }

    /// Nothing if no event of that name counts here. What is lost or stray then is warned of.
    pub fn find(&'a self, name: &PlanName) -> Result<Option<PlanLog<'a>>> {
        match self.journal(name, Trust::Caches)? {
            Found::Plan(log) => Ok(Some(log)),
            Found::Nothing(journal) => {
                journal.warn();
                Ok(None)
            }
        }
    }

    /// Visits each plan in turn, so that only one is in memory. One that cannot be read is
    /// named in a notice.
    pub fn each_plan(&'a self, mut visit: impl FnMut(PlanLog<'a>) -> Result<()>) -> Result<()> {
        for name in self.ledger.progress.over(self.names()?) {
            match self.find(&name) {
                Ok(log) => log.into_iter().try_for_each(&mut visit)?,
                Err(error) => self.leave_out(&name, &error)?,
            }
        }
        Ok(())
    }

    /// Says that a plan cannot be read, and goes on. A failure of the store stops the command.
    fn leave_out(&self, name: &PlanName, error: &Error) -> Result<()> {
        self.store.check()?;
        self.ledger.notice(format!("{name} is left out: {error}"));
        Ok(())
    }

    /// The named plan; else the only open one; else the only one.
    pub fn choose(&'a self, name: Option<&PlanName>) -> Result<PlanLog<'a>> {
        match name {
            Some(name) => self.named(name),
            None => self.only_plan(),
        }
    }

    /// As [`Self::choose`], and says so if the plan's files are in the main checkout.
    pub fn select(&'a self, name: Option<&PlanName>) -> Result<PlanReader<'a>> {
        let log = self.choose(name)?;
        if log.journal.is_borrowed() {
            let (name, main) = (log.name(), log.journal.site.checkout.root.display());
            self.ledger.notice(format!(
                "Git does not track {name}, so this command acts on its files in {main}."
            ));
        }
        PlanReader::new(log)
    }

    pub fn named(&'a self, name: &PlanName) -> Result<PlanLog<'a>> {
        match self.journal(name, Trust::Caches)? {
            Found::Plan(log) => Ok(log),
            Found::Nothing(_) => Err(self.no_such_plan(name)?),
        }
    }

    fn only_plan(&'a self) -> Result<PlanLog<'a>> {
        let (mut open, mut closed) = (Vec::new(), Vec::new());
        let (mut first_open, mut unreadable) = (None, None);
        for name in self.names()? {
            match self.find(&name) {
                Ok(Some(log)) if log.summary.state.is_closed() => closed.push(name),
                Ok(Some(log)) => {
                    first_open.get_or_insert(log);
                    open.push(name);
                }
                Ok(None) => {}
                // It may be the open one, so no other can be assumed.
                Err(error) => {
                    self.store.check()?;
                    unreadable = Some(error);
                    open.push(name);
                }
            }
        }
        let candidates = if open.is_empty() { closed } else { open };
        match (&candidates[..], first_open, unreadable) {
            ([], ..) => Err(self.no_plans()?),
            ([_], _, Some(error)) => Err(error),
            ([_], Some(log), None) => Ok(log),
            ([name], None, None) => self.named(name),
            (several, ..) => {
                let names = list_some(several, 8);
                let hint =
                    "Name one with `-p NAME`, or set PLANLOG_PLAN. `planlog list` shows them.";
                Err(Error::new(Code::Ambiguous, format!("there are several plans: {names}"), hint))
            }
        }
    }

    fn no_plans(&'a self) -> Result<Error> {
        let (mut departed, mut is_any_hand_kept) = (None, false);
        for name in self.names()? {
            let journal = self.own_journal(&name, Trust::Caches)?.into_journal();
            if let Some(trouble) = journal.trouble().first() {
                return Ok(self.ledger.instead_of_warning(trouble.error(&journal)));
            }
            is_any_hand_kept |= self.is_hand_kept(&name);
            if departed.is_none() && journal.has_departed()? {
                departed = Some(name);
            }
        }
        let hint = match departed {
            _ if is_any_hand_kept => {
                "Run `planlog import --dry-run` to see the folders that can be brought in.".into()
            }
            Some(gone) => format!(
                "Run `planlog new NAME`, or switch to a branch that has {gone}. `{}` brings it back here.",
                gone.command("rebuild")
            ),
            None => "Run `planlog new NAME` to start one.".into(),
        };
        Ok(Error::new(Code::NotFound, "there is no plan here", hint))
    }

    /// Why no event of this name counts here.
    pub fn no_such_plan(&'a self, name: &PlanName) -> Result<Error> {
        let journal = self.own_journal(name, Trust::Nothing)?.into_journal();
        self.warn_of_unknown_roots();
        let mut message = format!("there is no plan named {name}");
        let hint = if let Some(trouble) = journal.trouble().first() {
            let Error(refusal) = trouble.error(&journal);
            if trouble.is_damage() {
                return Ok(Error(refusal));
            }
            message += &format!(" here: {}", refusal.message);
            refusal.hint
        } else if let Some(hint) = journal.outside_sparse_checkout()? {
            hint
        } else if self.is_hand_kept(name) {
            format!("Its folder has no ledger yet. Run `{}`.", name.command("import"))
        } else if journal.has_departed()? {
            let rebuild = name.command("rebuild");
            format!(
                "Its journal is gone. Switch to a branch that has it, or bring it back here with `{rebuild}`."
            )
        } else {
            "`planlog list --all` shows the plans.".into()
        };
        Ok(Error::new(Code::NotFound, message, hint))
    }

    /// Whether this checkout has a hand-kept folder of that name.
    pub fn is_hand_kept(&self, name: &PlanName) -> bool {
        self.here.folder(name).is_ok_and(|folder| inferred::workflow_of(folder.path()).is_some())
    }

    /// Notes that a plan whose files were out of date has overrides.
    pub fn note_overrides(&self, position: &Position) {
        if !position.overrides.is_empty() {
            self.has_seen_overrides.set(true);
            self.has_read_journal.set(true);
        }
    }

    /// What is left for the end of a command. None of it can fail the command.
    fn finish(&'a self) {
        if self.has_read_journal.get()
            && self.store.is_on_disk()
            && let Err(error) = self.refresh_overrides(self.has_seen_overrides.get())
            && self.store.check().is_ok()
        {
            self.ledger.warn(&error);
        }
    }
}
