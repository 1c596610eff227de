//! One command's hold on the store, and the journals that it can reach.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeSet, HashSet};

use planlog_format::Actor;
use planlog_store::{Folder, Format1Plan, Memo, Place, Store};
use planlog_workflow::Position;

use crate::env::Env;
use crate::env::git::Indexes;
use crate::env::identity::Writer;
use crate::env::repo::Checkout;
use crate::env::roots::Root;
use crate::error::{Error, Result};
use crate::log::{self, Found, Journal, PlanLog, Trust};
use crate::name::PlanName;

pub(crate) struct Session<'a> {
    pub env: &'a Env,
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
    pub overrides_may_be_stale: Cell<bool>,
    /// One of those plans has overrides.
    pub has_seen_overrides: Cell<bool>,
}

impl<'a> Session<'a> {
    pub fn new(env: &'a Env, store: &'a Store) -> Self {
        Self {
            env,
            store,
            indexes: Indexes::default(),
            here: env.repo.here(),
            searches_history: Cell::new(false),
            changed_segments: OnceCell::new(),
            has_followed_moves: Cell::new(false),
            folders: OnceCell::new(),
            overrides_may_be_stale: Cell::new(false),
            has_seen_overrides: Cell::new(false),
        }
    }

    /// The actor of a write, and for an agent the git user behind it.
    pub fn identify(&self, writer: &Writer) -> Result<(Actor, Option<String>)> {
        self.env.identify(self.store, writer)
    }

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
    pub fn inherits(&self, checkout: &Checkout, place: &Place) -> Result<bool> {
        let repo = &self.env.repo;
        let is_main = checkout.id.is_empty() || repo.main_tree().is_none();
        if *place != Format1Plan::place(&place.plan) {
            return Ok(is_main && repo.has_removed(&place.checkout));
        }
        let home = self.store.memo::<Format1Plan>(place, Memo::Inherited)?.map(|it| it.home);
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
                        self.overrides_may_be_stale.set(true);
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
                self.env.notice(format!("Two plans are named {name}, and the one in {path} is hidden. Rename one of the folders."));
            }
        }
        for place in self.store.places()? {
            if place.checkout == self.here.id || self.inherits(&self.here, &place)? {
                names.push(place.plan);
            }
        }
        if let Some(main) = self.env.repo.main_from_elsewhere() {
            names.append(&mut main.folder_names()?);
        }
        Ok(names.iter().filter_map(|name| name.parse().ok()).collect())
    }

    /// Plans may be missing from what is found, if `planlog.toml` cannot be read.
    pub fn warn_of_unknown_roots(&self) {
        if let Err(error) = self.here.roots.check() {
            self.env.warn(&error);
        }
    }

    /// The journal of this name in this checkout.
    pub fn own_journal(&'a self, name: &PlanName, trust: Trust) -> Result<Found<'a>> {
        let found = Journal::open(self, name, &self.here, trust)?;
        if found.journal().repairs.is_some() {
            self.overrides_may_be_stale.set(true);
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
        if let Some(main) = self.env.repo.main_from_elsewhere()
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
        for name in self.env.progress.over(self.names()?) {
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
        self.env.notice(format!("{name} is left out: {error}"));
        Ok(())
    }

    /// Notes that a plan whose files were out of date has overrides.
    pub fn note_overrides(&self, position: &Position) {
        if !position.overrides.is_empty() {
            self.has_seen_overrides.set(true);
            self.overrides_may_be_stale.set(true);
        }
    }
}
