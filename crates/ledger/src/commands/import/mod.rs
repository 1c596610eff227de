//! Brings hand-kept folders in, and later adopts what other tools write to them.

mod job;
mod sources;

use std::path::PathBuf;

use planlog_documents::legacy::Drift;
use planlog_format::Channel;
use planlog_store::{Access, Folder};
use planlog_workflow::*;
use serde::Serialize;
use sources::{Source, copy_in};

use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::log::{Session, has_journal};
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus};
use crate::registry;

pub(crate) use self::job::{ImportJob, by_documents};

pub(crate) const STATE: &str = "state.json";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ImportOutcome {
    /// It had no ledger.
    Imported,
    /// It had one, and edits made since were adopted.
    Adopted,
    Unchanged,
}

/// What an import did to one folder, or in a dry run would do.
pub struct ImportReport {
    pub outcome: ImportOutcome,
    pub status: PlanStatus,
    /// Where the folder's files contradict each other or today's rules.
    pub drift: Vec<Drift>,
    /// It was from before version 2 of `state.json`, and got that version's defaults.
    pub migrated: bool,
    pub files: usize,
    pub findings: usize,
    pub decisions: usize,
    /// As [`Outcome::unwritten`](crate::Outcome::unwritten).
    pub unwritten: Option<Error>,
}

impl Ledger {
    /// Imports `paths`, or the named plan, or every hand-kept folder. One that fails is left as
    /// it was, and does not stop the others.
    pub fn import(
        &self,
        name: Option<&PlanName>,
        paths: &[PathBuf],
        writer: &Writer,
        dry_run: bool,
    ) -> Result<Vec<(String, Result<ImportReport>)>> {
        let writer = Writer { channel: Channel::Import, key: None, ..writer.clone() };
        let mut reports = Vec::new();
        for (label, source) in self.env.progress.over(self.sources(name, paths)?) {
            let report = source.and_then(|source| {
                let access = if dry_run { Access::Memory } else { Access::Write };
                let import = |session: &Session| session.import(&source, &writer, dry_run);
                self.session_creating(access, import).map_err(|error| error.about(&source.name))
            });
            reports.push((label, report));
        }
        Ok(reports)
    }
}

impl<'a> Session<'a> {
    fn import(&'a self, source: &Source, writer: &Writer, dry_run: bool) -> Result<ImportReport> {
        let name = &source.name;
        if let Some(outside) = source.outside.as_ref().filter(|_| !dry_run) {
            let target = self.here.folder_in(&source.root, name)?;
            let taken = self.here.folder(name)?;
            if taken.path() != target.path() && has_journal(taken.path()) {
                let hint = "Give the folder another name, then import it again.";
                return Err(Error::new(
                    Code::Exists,
                    format!("another plan is named {name}"),
                    hint,
                ));
            }
            copy_in(outside, &self.for_writing(target), name, writer)?;
        }
        let (mut transaction, plan, created) =
            self.find_or_begin(name, &self.here, writer, || Ok(source.workflow.clone()))?;
        if let Some(outside) = source.outside.clone().filter(|_| dry_run && created.is_some()) {
            transaction.folder_mut().files = Folder::new(outside);
        }
        let state_file = source.state.as_deref();
        registry::import(ImportJob { transaction, plan, created, state_file, writer, dry_run })
    }
}
