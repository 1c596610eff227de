//! One command's hold on the store, and the journals that it can reach.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeSet, HashSet};

use planlog_format::Actor;
use planlog_store::{Folder, Format1Plan, Memo, Place, Store};
use planlog_workflow::{BUILT_IN, Code, Position, list_some};

use crate::env::Env;
use crate::env::git::{Git, Indexes};
use crate::env::identity::Writer;
use crate::env::repo::Checkout;
use crate::error::{Error, Result};
use crate::log::{self, Found, Journal, LEDGER, PlanLog, Trust};
use crate::name::PlanName;

/// One command's hold on the store, with what the command has learnt so far.
pub(crate) struct Session<'a> {
    pub env: &'a Env,
    pub store: &'a Store,
    /// What git's index has said about the folders of plans.
    pub indexes: Indexes,
    /// The checkout in which the command was given.
    pub here: Checkout,
    /// Whether a reading also looks through git's history for segments that a commit has changed.
    pub searches_history: Cell<bool>,
    /// The names of the segments that a commit has changed, once git has been asked.
    pub(super) changed_segments: OnceCell<HashSet<String>>,
    /// Whether this command has looked for plans whose folders were renamed.
    has_followed_moves: Cell<bool>,
    /// The names of the folders here that could be plans, as first listed.
    folders: OnceCell<HashSet<String>>,
    /// Whether a plan has changed outside planlog, so that `overrides.json` may be out of date.
    pub overrides_may_be_stale: Cell<bool>,
    /// Whether a plan that has changed outside planlog has overrides.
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

    /// Sets `folder` up to keep its temporary files in the store's folder, where git does not see
    /// them.
    pub fn for_writing(&self, folder: Folder) -> Folder {
        if self.store.is_on_disk() { folder.with_temporary(self.store.temporary()) } else { folder }
    }

    /// Whether `checkout` has a plan's folder with exactly this name, letter case included.
    pub fn has_folder(&self, checkout: &Checkout, name: &PlanName) -> Result<bool> {
        if checkout.root_of(name.as_str()).is_none() {
            return Ok(false);
        }
        let is_here = *checkout == self.here;
        if is_here && self.folders.get().is_some_and(|names| names.contains(name.as_str())) {
            return Ok(true);
        }
        let names: HashSet<_> = checkout.folder_names()?.into_iter().collect();
        let has_folder = names.contains(name.as_str());
        if is_here {
            self.folders.get_or_init(|| names);
        }
        Ok(has_folder)
    }

    /// Whether `checkout` is to take over what the store remembers about `place`. A place whose
    /// worktree is gone falls to the main checkout, or in a bare repository to any checkout.
    pub(super) fn inherits(&self, checkout: &Checkout, place: &Place) -> Result<bool> {
        let repo = &self.env.repo;
        let is_main = checkout.id.is_empty() || repo.main_tree().is_none();
        if *place != Format1Plan::place(&place.plan) {
            return Ok(is_main && repo.has_removed(&place.checkout));
        }
        // A store of format 1 knew a plan's checkout by its path.
        let Some(Format1Plan { home, .. }) = self.store.memo(place, Memo::Inherited)? else {
            return Ok(false);
        };
        Ok(home == checkout.root || (is_main && !repo.owns(&home)))
    }

    /// Opens each plan that `checkout` had and whose journal is gone. A plan that was renamed then
    /// hands its remembered segments to its new name, so this must run before the plan is read
    /// under that name. It runs once in a command.
    pub(super) fn follow_moves(&'a self, checkout: &Checkout) -> Result<()> {
        if self.has_followed_moves.replace(true) {
            return Ok(());
        }
        for place in self.store.places()? {
            if place.checkout == checkout.id
                && let Ok(name) = place.plan.parse::<PlanName>()
                && checkout.folder(&name).is_ok_and(|folder| !log::has_journal(folder.path()))
            {
                match Journal::open(self, &name, checkout, Trust::Caches) {
                    Ok(found) if found.journal().was_read_in_full() => {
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
        for pair in names.windows(2) {
            if pair[0] == pair[1] {
                self.warn_if_hidden(&pair[0]);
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

    /// Tells the user if two roots each have a plan called `name`, since only one is found.
    fn warn_if_hidden(&self, name: &str) {
        let plans = self.here.candidates(name).filter(|(_, folder)| log::has_journal(folder));
        if let [first, second, ..] = plans.map(|(root, _)| &root.path).collect::<Vec<_>>()[..] {
            self.env.notice(format!(
                "Two plans are named {name}, in {first} and in {second}, and one of them is hidden. Rename one of the folders."
            ));
        }
    }

    /// The folders, from the top of the checkout, in which git tracks a journal that is in no root.
    /// Those of a project below the top, which has its own store, are left out.
    pub fn folders_outside_roots(&self) -> Result<BTreeSet<String>> {
        if self.env.repo.common().is_none() {
            return Ok(BTreeSet::new());
        }
        let is_of_other_project =
            |path: &str| BUILT_IN.iter().any(|it| path.contains(&format!("/{}/", it.folder)));
        let mut folders = BTreeSet::new();
        for path in Git::at(&self.here.root).tracked_matching(&format!("*/{LEDGER}/*.jsonl"))? {
            if self.here.roots.plan_of(&path).is_none()
                && !is_of_other_project(&path)
                && let Some((folder, _)) = path.rsplit_once(&format!("/{LEDGER}/"))
            {
                folders.insert(folder.to_owned());
            }
        }
        Ok(folders)
    }

    /// For a command that is meant to cover every plan: names those that a fresh clone cannot find.
    pub fn warn_of_folders_outside_roots(&self) {
        match self.folders_outside_roots() {
            Ok(folders) if folders.is_empty() => {}
            Ok(folders) => {
                let message = format!(
                    "git tracks a journal in {}, outside the folders that planlog.toml names, so a fresh clone leaves it out",
                    list_some(folders, 8)
                );
                let hint = "Make the folder above it a workflow's `folder`, or move the plan to one that is.";
                self.env.warn(&Error::new(Code::NotFound, message, hint));
            }
            Err(error) => self.env.warn(&error),
        }
    }

    /// Warns if `planlog.toml` cannot be read, since the plans in folders that it names are then
    /// not found.
    pub fn warn_of_unknown_roots(&self) {
        if let Err(error) = self.here.roots.check() {
            self.env.warn(&error);
        }
    }

    /// The journal of this name in this checkout.
    pub fn own_journal(&'a self, name: &PlanName, trust: Trust) -> Result<Found<'a>> {
        let found = Journal::open(self, name, &self.here, trust)?;
        if found.journal().was_read_in_full() {
            self.overrides_may_be_stale.set(true);
            if let Found::Plan(log) = &found {
                self.note_overrides(&log.summary.position);
            }
        }
        Ok(found)
    }

    /// As [`Self::own_journal`], except that a linked worktree which lacks the plan borrows the
    /// main checkout's journal. It does so only if git tracks none of that journal, since the plan
    /// then has no other way to come here.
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

    /// The plan called `name`. If no event of that name counts here, it warns of any lost or stray
    /// events and returns `None`.
    pub fn find(&'a self, name: &PlanName) -> Result<Option<PlanLog<'a>>> {
        match self.journal(name, Trust::Caches)? {
            Found::Plan(log) => Ok(Some(log)),
            Found::Nothing(journal) => {
                journal.warn();
                Ok(None)
            }
        }
    }

    /// Visits the plans one at a time, so that only one is in memory. A plan that cannot be read is
    /// named in a notice and left out.
    pub fn each_plan(&'a self, mut visit: impl FnMut(PlanLog<'a>) -> Result<()>) -> Result<()> {
        for name in self.env.progress.over(self.names()?) {
            if let Some(log) = self.find_or_leave_out(&name)? {
                visit(log)?;
            }
        }
        Ok(())
    }

    /// As [`Self::find`], but a plan that cannot be read is named in a notice and left out.
    pub fn find_or_leave_out(&'a self, name: &PlanName) -> Result<Option<PlanLog<'a>>> {
        self.find(name).or_else(|error| self.leave_out(name, &error).map(|()| None))
    }

    /// Says that a plan cannot be read, and goes on. A failure of the store stops the command.
    fn leave_out(&self, name: &PlanName, error: &Error) -> Result<()> {
        self.store.check()?;
        self.env.notice(format!("{name} is left out: {error}"));
        Ok(())
    }

    /// For a plan that has changed outside planlog. If it has overrides, `overrides.json` is
    /// compared with the logs at the end of the command.
    pub fn note_overrides(&self, position: &Position) {
        if !position.overrides.is_empty() {
            self.has_seen_overrides.set(true);
            self.overrides_may_be_stale.set(true);
        }
    }
}
