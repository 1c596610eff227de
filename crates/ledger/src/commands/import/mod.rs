//! Brings hand-kept folders in, and later adopts what other tools write to them.

mod adoption;
mod sources;

use std::path::PathBuf;

use planlog_documents::legacy::Drift;
use planlog_format::{BlobHash, Channel};
use planlog_store::{Access, Folder};
use planlog_workflow::*;
use serde::Serialize;

use crate::env::repo;
use crate::flows::{inferred, shipyard};
use crate::log::has_journal;
use crate::session::Session;
use crate::{Error, Ledger, PlanName, PlanStatus, Result, Writer, read_input};
use adoption::Adopter;
use sources::{Source, copy_in};

const STATE: &str = "state.json";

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
    pub standing: PlanStatus,
    /// Where the folder's files contradict each other or today's rules.
    pub drift: Vec<Drift>,
    /// It was from before Blueprint v2, and got that version's defaults.
    pub migrated: bool,
    pub files: usize,
    pub findings: usize,
    pub decisions: usize,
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
        for (label, source) in self.progress.over(self.sources(name, paths)?) {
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
        let (name, checkout) = (&source.name, &self.ledger.repo.checkout);
        if let Some(outside) = source.outside.as_ref().filter(|_| !dry_run) {
            let (target, taken) = (
                repo::folder_on(checkout, source.workflow.shelf, name)?,
                repo::folder(checkout, name)?,
            );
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
        if plan.phases.is_some() {
            return shipyard::import(&mut transaction, plan, created, writer, dry_run);
        }
        let is_new = created.is_some();
        let mut replaced = Adopter(&transaction).foreign_files(&plan, is_new)?;
        if let Some(path) = &source.state {
            crate::folder::check_shareable(
                self.ledger,
                transaction.folder().files.path(),
                path,
                writer,
            )?;
            replaced.insert(DocName::known(STATE), read_input(path)?);
        }
        let (mut command, mut drift, mut migrated) = (Command::SAVE, Vec::new(), false);
        if plan.position.is_blueprint() {
            let adoption;
            (adoption, drift) = Adopter(&transaction).adoption(&plan, &replaced, is_new, writer)?;
            migrated = adoption.state.as_ref().is_some_and(|state| state.pre_v2);
            command = Command::Import(Box::new(adoption));
        } else if is_new {
            let state = Some(inferred::state_of(transaction.folder(), &plan.position));
            command = Command::Import(Box::new(Adoption {
                state,
                originals: Adopter(&transaction).originals(&plan, &replaced, writer)?,
                ..Adoption::default()
            }));
        } else if replaced.contains_key(STATE) {
            let message = format!("only a Blueprint plan can adopt an edit to {STATE}");
            return Err(Error::new(
                Code::NotAllowed,
                message,
                "Run `planlog rebuild`, which keeps a copy of it.",
            ));
        }
        let mut gathered = transaction.gather(&plan, &command, writer)?;
        gathered.blobs.extend(replaced.into_values().map(|bytes| (BlobHash::of(&bytes), bytes)));
        let events = transaction.propose(&plan, writer, command, &gathered)?;

        let (outcome, files, findings, decisions) = match events.last().and_then(Event::action) {
            Some(Action::Imported(new)) => (
                if is_new { ImportOutcome::Imported } else { ImportOutcome::Adopted },
                new.documents.len() + new.originals.len(),
                new.review.findings.len(),
                new.decisions.len(),
            ),
            Some(Action::Saved(saved)) => {
                (ImportOutcome::Adopted, saved.documents.len(), 0, saved.decisions.len())
            }
            _ => (ImportOutcome::Unchanged, 0, 0, 0),
        };
        let standing = if dry_run {
            let mut plan = plan;
            events.iter().for_each(|event| plan.apply(event));
            transaction.reader().standing_with(plan.summary())
        } else {
            // Adopted files differ from the log anywhere, so none can be appended to.
            transaction.folder_mut().forget_progress();
            let standing = transaction
                .commit(plan, created.into_iter().chain(events).collect(), &gathered)?
                .standing;
            if is_new {
                transaction.folder().warn_if_ignored();
            }
            standing
        };
        Ok(ImportReport { outcome, standing, drift, migrated, files, findings, decisions })
    }
}
