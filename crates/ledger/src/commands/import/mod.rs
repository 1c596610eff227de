//! Brings hand-kept folders in, follows other tools' folders where they are, and later adopts what
//! was written to either.

mod copy;
mod guests;
mod job;
mod sources;
mod strangers;

use std::path::{Path, PathBuf};

use planlog_documents::legacy::Drift;
use planlog_format::Channel;
use planlog_store::{Access, Folder};
use planlog_workflow::Code;
use serde::Serialize;

use self::sources::Source;
use crate::commands::create::WritablePlan;
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::log::{Session, has_journal};
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus};
use crate::registry;
use crate::write::UnreadLine;

pub use self::job::ImportCounts;
pub(crate) use self::job::{ImportJob, by_documents};

/// The file in which a hand-kept folder says how far its plan has come.
pub(crate) const STATE: &str = "state.json";

/// Whether an import found anything new in a folder.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ImportOutcome {
    /// The folder had no ledger, and now has one.
    Imported,
    /// The folder had a ledger, and the edits made since were recorded.
    Adopted,
    /// The log already had all that the folder's files say.
    Unchanged,
}

/// What an import did to one folder, or in a dry run would do.
pub struct ImportReport {
    /// Whether the folder was new, edited or unchanged.
    pub outcome: ImportOutcome,
    /// Where the plan stands after the import.
    pub status: PlanStatus,
    /// Where the folder's files contradict each other or today's rules.
    pub drift: Vec<Drift>,
    /// Whether `state.json` was from before version 2, and got that version's defaults.
    pub migrated: bool,
    /// How much was recorded.
    pub counts: ImportCounts,
    /// The lines of the documents that look like work or like findings, and were not taken.
    pub unread: Vec<UnreadLine>,
    /// Present if the folder is another tool's, and is followed where it is.
    pub followed: Option<Followed>,
    /// Present if the import is stored, but a file could not be written afterwards. See
    /// [`Outcome::unwritten`](crate::Outcome::unwritten).
    pub unwritten: Option<Error>,
}

/// How another tool's plan stands.
#[derive(Clone, Debug, Serialize)]
pub struct Followed {
    /// The tool's name.
    pub tool: &'static str,
    /// How many tasks its list has. Absent if it has no list yet.
    pub tasks: Option<usize>,
    /// How many of them are done.
    pub done: usize,
    /// Why the tasks allow no order, if they do not.
    pub problem: Option<String>,
    /// The files that tasks have in common, though the list lets those tasks run at the same time.
    pub shared_files: Vec<SharedFile>,
}

/// A file that parallel tasks have in common.
#[derive(Clone, Debug, Serialize)]
pub struct SharedFile {
    /// The path, as the list has it.
    pub file: String,
    /// The tasks' ids.
    pub tasks: Vec<String>,
    /// Those of them that are still to be done.
    pub open: Vec<String>,
}

impl Ledger {
    /// Imports the plans at `paths`, or else the named plan, or else every plan's folder in the
    /// checkout. A path may be a plan's folder, a folder of plans, a checkout, or a state file for
    /// the named plan. A folder from elsewhere is copied in, and one of spec-kit, OpenSpec or Kiro is
    /// followed where it is. A dry run changes nothing.
    ///
    /// It returns each plan's name with its own result, in order of name. One that fails does not
    /// stop the others.
    pub fn import(
        &self,
        name: Option<&PlanName>,
        paths: &[PathBuf],
        writer: &Writer,
        dry_run: bool,
    ) -> Result<Vec<(String, Result<ImportReport>)>> {
        let writer = Writer { channel: Channel::Import, key: None, ..writer.clone() };
        let access = if dry_run { Access::Memory } else { Access::Write };
        let mut reports = Vec::new();
        for (label, source) in self.env.progress.over(sources::find(self, name, paths)?) {
            let report = source.and_then(|source| {
                let import = |session: &Session| session.import(&source, &writer, dry_run);
                self.session_creating_store(access, import)
                    .map_err(|error| error.about(&source.name))
            });
            reports.push((label, report));
        }
        Ok(reports)
    }
}

impl<'a> Session<'a> {
    fn import(&'a self, source: &Source, writer: &Writer, dry_run: bool) -> Result<ImportReport> {
        if !dry_run && let Some(outside) = &source.outside {
            self.copy_into_checkout(source, outside, writer)?;
        }
        let checkout = self.checkout_with(&source.root);
        let WritablePlan { mut transaction, plan, first_event } =
            self.find_or_begin(&source.name, &checkout, writer, || Ok(source.created.clone()))?;
        // A dry run has copied nothing, so it reads a new plan's files where they are.
        if dry_run
            && first_event.is_some()
            && let Some(outside) = &source.outside
        {
            transaction.folder_mut().files = Folder::new(outside.clone());
        }
        let state_file = source.state_file.as_deref();
        let job = ImportJob { transaction, plan, first_event, state_file, writer, dry_run };
        let report = registry::import(job)?;
        self.name_in_settings(&source.root, dry_run)?;
        Ok(report)
    }

    fn copy_into_checkout(&self, source: &Source, outside: &Path, writer: &Writer) -> Result<()> {
        let name = &source.name;
        let target = self.here.folder_in(&source.root, name)?;
        let namesake = self.here.folder(name)?;
        if namesake.path() != target.path() && has_journal(namesake.path()) {
            let hint = "Give the folder another name, then import it again.";
            return Err(Error::new(Code::Exists, format!("another plan is named {name}"), hint));
        }
        copy::copy_in(outside, &self.for_writing(target), name, writer)
    }
}
