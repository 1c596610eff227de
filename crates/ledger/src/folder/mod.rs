//! A plan's folder: the table of its files, how they differ from the log, and writing them.
//!
//! This is the only room that writes a plan's files. A file that still has the stamp that it had
//! when it was last written or checked is not read again.

mod content;
mod diff;
pub(crate) mod hand_kept;
mod ignore;
mod listing;
pub(crate) mod overrides;
mod pending;
mod privacy;
mod salvage;
mod segments;
mod state;
mod sync;

use std::path::PathBuf;

use planlog_render::{FileTable, Owner};
use planlog_store::{Folder, Memo, Place, Stamp};

use self::state::FolderState;
use crate::error::Result;
use crate::log::{PlanLog, Session};
use crate::name::{PlanName, quote};

pub(crate) use self::content::{exact_text, is_torn, parts};
pub(crate) use self::ignore::{GITIGNORE, IgnoreFile};
pub(crate) use self::privacy::{check_shareable, ignored_plans, is_plan_ignored};
pub(crate) use self::segments::{
    close_old_journal, restore_from_index, rewrite_segment, write_attributes, write_owed,
};

/// One plan's folder in one checkout, with what the store remembers about its files.
pub(crate) struct PlanFolder<'a> {
    session: &'a Session<'a>,
    name: PlanName,
    /// The key under which the store keeps `state`.
    place: Place,
    /// The top of the checkout that the folder is in.
    pub checkout: PathBuf,
    /// Reads and writes files by their paths within the folder.
    pub files: Folder,
    /// Says who writes each file.
    pub table: FileTable,
    /// Changes to this reach the store only through [`Self::save`].
    pub state: FolderState,
}

impl<'a> PlanFolder<'a> {
    /// The folder that holds the journal of `log`.
    pub fn of(log: &PlanLog<'a>) -> Result<Self> {
        let session = log.session();
        let site = &log.journal.site;
        let place = &log.journal.place;
        let position = &log.summary.position;

        let mut state: FolderState = session.store.memo(place, Memo::Files)?.unwrap_or_default();
        // A renamed plan has the state of its earlier name, which its generated files still show.
        if state.plan != place.plan {
            state.written = None;
            state.plan.clone_from(&place.plan);
        }
        let table = FileTable::of(position);
        // After a pull or a switch a recorded document may have changed, even if its file has not.
        if !state.shows(position) {
            state.stamps.retain(|file, _| table.owner(file) != Owner::Author);
        }

        let mut files = site.files.clone();
        if let Some(outside) = table.layout.outside_folder
            && site.root.only_plan.is_some()
            && let Some(Some(path)) = session.store.local(outside.key)?
        {
            files.mount(outside.name, path);
        }
        Ok(Self {
            session,
            name: site.name.clone(),
            place: place.clone(),
            checkout: site.checkout.root.clone(),
            files,
            table,
            state,
        })
    }

    /// Forgets the state of an earlier plan with this name. The stamps of its generated files are
    /// kept, so that the new plan knows those files to be planlog's own.
    pub fn start_afresh(&mut self) {
        let mut stamps = std::mem::take(&mut self.state.stamps);
        stamps.retain(|file, _| self.table.owner(file).is_kept_out_of_git());
        self.state =
            FolderState { plan: self.place.plan.clone(), stamps, ..FolderState::default() };
    }

    /// Puts the folder's state in the store's open transaction.
    pub fn save(&self) -> Result<()> {
        Ok(self.session.store.set_memo(&self.place, Memo::Files, &self.state)?)
    }

    /// Whether the file is just as planlog last wrote or checked it.
    pub fn is_untouched(&self, file: &str) -> bool {
        self.state.stamps.get(file).is_some_and(|known| *known == self.files.stamp(file))
    }

    /// Notes the stamp of a file that matches the log, so that later commands need not read the
    /// file. With `None`, forgets the stamp.
    pub fn set_stamp(&mut self, file: &str, stamp: Option<Stamp>) {
        match stamp {
            Some(_) => self.state.stamps.insert(file.into(), stamp),
            None => self.state.stamps.remove(file),
        };
    }

    /// Makes the next sync compare every file in full. That is needed when earlier events have
    /// changed.
    pub fn forget_progress(&mut self) {
        self.state.written = None;
    }

    /// Warns if the plan takes no writes because one of its files could not be written.
    pub fn warn_if_held(&self) {
        let Some(failure) = &self.state.failure else { return };
        let name = &self.name;
        let rebuild = name.command("rebuild");
        self.session.env.notice(format!(
            "Warning: {name} is held until its files can be written ({failure}). Then run `{rebuild}`."
        ));
    }

    /// Says once how to untrack the generated files that git tracks.
    pub fn advise_untracking(&mut self) -> Result<()> {
        let env = self.session.env;
        if self.state.tracked.is_empty() || !env.shows_notices {
            return Ok(());
        }
        self.session.store.require_writer()?;
        let files = std::mem::take(&mut self.state.tracked);
        let files: Vec<_> = files.iter().map(|file| quote(file)).collect();
        env.notice(format!(
            "Git tracks generated files of {}, which conflict in merges. `git -C {} rm --cached {}` untracks them; `commit_generated = true` in planlog.toml keeps them.",
            self.name,
            quote(&env.display(self.files.path())),
            files.join(" "),
        ));
        self.state.has_advised_untracking = true;
        self.save()
    }
}
