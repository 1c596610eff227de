//! What the files that others wrote in a plan's folder add to its log.

use std::collections::BTreeMap;
use std::path::Path;

use planlog_documents::finished_units;
use planlog_format::BlobHash;
use planlog_render::Projection;
use planlog_workflow::{
    Action, Adoption, BuiltIn, Code, Command, DocName, Documents, Event, Plan, Resolution,
    Statuses, UnitStatus, Version,
};
use serde::Serialize;

use super::{ImportOutcome, ImportReport, STATE};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::folder::{self, hand_kept};
use crate::open::PlanStatus;
use crate::text::input;
use crate::write::{SpecTaken, Transaction, UnreadLine};

/// One folder that is being imported, or adopted again.
pub(crate) struct ImportJob<'a> {
    pub transaction: Transaction<'a>,
    pub plan: Plan,
    /// The first event of a plan that had no ledger. It is not stored yet.
    pub first_event: Option<Event>,
    /// A `state.json` from elsewhere, to be read instead of the folder's.
    pub state_file: Option<&'a Path>,
    pub writer: &'a Writer,
    pub dry_run: bool,
}

/// Imports a folder that has no state file to adopt: its documents say how far it has come.
pub(crate) fn by_documents(job: ImportJob) -> Result<ImportReport> {
    let replaced = job.replaced_files()?;
    if job.is_new() {
        let adoption = Adoption {
            state: Some(hand_kept::state_of(job.transaction.folder(), &job.plan.position)),
            originals: job.originals(&replaced)?,
            finished: job.finished_units(&replaced),
            ..Adoption::default()
        };
        return job.finish(Command::Import(Box::new(adoption)), replaced);
    }
    if replaced.contains_key(STATE) {
        let message = format!("only a {} plan can adopt an edit to {STATE}", BuiltIn::DEFAULT.name);
        let hint = "Run `planlog rebuild`, which keeps a copy of it.";
        return Err(Error::new(Code::NotAllowed, message, hint));
    }
    // Edits are saved as any others are, and only the next import then corrects the statuses.
    let mut finished = job.finished_units(&replaced);
    finished.retain(|id| job.plan.unit_status(id) == UnitStatus::Pending);
    if !finished.is_empty() && job.has_only_recorded_documents()? {
        let adoption = Adoption { finished, ..Adoption::default() };
        return job.finish(Command::Import(Box::new(adoption)), replaced);
    }
    job.finish(Command::SAVE, replaced)
}

impl ImportJob<'_> {
    /// Whether the folder had no ledger.
    pub fn is_new(&self) -> bool {
        self.first_event.is_some()
    }

    /// The ids of the units that the hand-kept files call finished. Once an import has
    /// recorded them, the log alone says how far the work has come.
    pub fn finished_units(&self, replaced: &BTreeMap<DocName, Vec<u8>>) -> Vec<String> {
        if !self.is_new() && self.plan.extras.import_without_statuses.is_none() {
            return Vec::new();
        }
        let (folder, log) = (self.transaction.folder(), self.transaction.log());
        let graph_name = Projection::WorkGraph.file_name();
        let original = self.plan.originals.get(graph_name.as_str());
        let graph = replaced.get(graph_name.as_str()).cloned().or_else(|| log.blob(original?.blob));
        // A spec that cannot be read is reported when the import reads its documents.
        let specs = self.plan.position.spec_files().iter();
        let specs = specs.filter_map(|name| folder.files.read_document(name.as_str()).ok()?);
        let texts: Vec<_> = specs.chain(graph).map(|bytes| input::lossy_text(&bytes)).collect();
        finished_units(&texts)
    }

    /// Whether a save would find nothing to record.
    fn has_only_recorded_documents(&self) -> Result<bool> {
        let gathered = self.transaction.gather(&self.plan, &Command::SAVE, self.writer)?;
        Ok(self.transaction.propose(&self.plan, self.writer, Command::SAVE, &gathered)?.is_empty())
    }

    /// The files that generated ones will replace, and whose bytes the log does not have yet.
    pub fn replaced_files(&self) -> Result<BTreeMap<DocName, Vec<u8>>> {
        let mut replaced = self.foreign_files()?;
        if let Some(path) = self.state_file {
            let env = self.transaction.session().env;
            let plan_folder = self.transaction.folder().files.path();
            folder::check_shareable(env, plan_folder, path, self.writer)?;
            replaced.insert(DocName::known(STATE), input::read_input(path)?);
        }
        Ok(replaced)
    }

    /// Decides `command` and, unless this is a dry run, stores its event with the `replaced` files.
    pub fn finish(
        self,
        command: Command,
        replaced: BTreeMap<DocName, Vec<u8>>,
    ) -> Result<ImportReport> {
        let is_new = self.is_new();
        let Self { mut transaction, plan, first_event, writer, dry_run, .. } = self;
        let adopts_generated_file = !replaced.is_empty();
        let mut gathered = transaction.gather(&plan, &command, writer)?;
        gathered.blobs.extend(replaced.into_values().map(|bytes| (BlobHash::of(&bytes), bytes)));
        let events = transaction.propose(&plan, writer, command, &gathered)?;

        let last_action = events.last().and_then(Event::action);
        let counts = ImportCounts::of(last_action);
        let outcome = match last_action {
            Some(Action::Imported(_)) if is_new => ImportOutcome::Imported,
            Some(Action::Imported(_) | Action::Saved(_)) => ImportOutcome::Adopted,
            _ => ImportOutcome::Unchanged,
        };
        let mut after = plan.clone();
        for event in &events {
            after.apply(event);
        }
        let mut unread = Vec::new();
        if outcome != ImportOutcome::Unchanged {
            unread.extend(
                SpecTaken::by(&events, &after, &gathered).into_iter().flat_map(|it| it.unread),
            );
            unread.extend(UnreadLine::in_documents(&gathered.facts));
        }
        if dry_run {
            let status = transaction.reader().status_with(after.summary());
            return Ok(ImportReport { unread, ..counts.report(outcome, status, None) });
        }
        // Otherwise a file that matches the log until now could be taken for someone's edit.
        if outcome == ImportOutcome::Adopted && !adopts_generated_file {
            transaction.repair_before_write(&plan)?;
        }
        // An adopted file may differ from the log anywhere, so none can be appended to.
        transaction.folder_mut().forget_progress();
        let events = first_event.into_iter().chain(events).collect();
        let written = transaction.commit(plan, events, &gathered)?;
        if is_new {
            transaction.folder().warn_if_ignored();
        }
        Ok(ImportReport { unread, ..counts.report(outcome, written.status, written.unwritten) })
    }

    /// The versions under which the `replaced` files are kept in the log.
    pub fn originals(&self, replaced: &BTreeMap<DocName, Vec<u8>>) -> Result<Documents> {
        let names = replaced.keys().map(DocName::as_str);
        let private_names = self.transaction.folder().private_among(names, self.writer)?;
        let mut originals = Documents::new();
        for (name, bytes) in replaced {
            if !self.writer.not_a_secret {
                let earlier = self.plan.originals.get(name).copied();
                self.transaction.check_for_secrets(name, bytes, earlier, self.writer)?;
            }
            let version = Version {
                blob: BlobHash::of(bytes),
                text: input::text_hash(bytes),
                private: private_names.contains(name.as_str()),
            };
            originals.insert(name.clone(), version);
        }
        Ok(originals)
    }

    /// The files that have a generated file's name, and bytes that planlog has neither written nor
    /// recorded.
    fn foreign_files(&self) -> Result<BTreeMap<DocName, Vec<u8>>> {
        let folder = self.transaction.folder();
        let has_leftovers = hand_kept::has_leftovers(&folder.files);
        let mut foreign = BTreeMap::new();
        for name in folder.file_names()?.into_iter().chain([DocName::known(STATE)]) {
            let Some(projection) = folder.table.projection(name.as_str()) else { continue };
            if projection.is_region() || (!self.is_new() && folder.is_untouched(name.as_str())) {
                continue;
            }
            let Some(bytes) = folder.files.read_document(name.as_str())? else { continue };
            let is_planlogs = if self.is_new() {
                // An earlier plan of this name generated the file, and git has taken that plan
                // away.
                has_leftovers && Projection::is_stamped(&bytes)
            } else {
                self.plan.has_recorded(&bytes) || self.has_nothing_to_adopt(projection, &bytes)?
            };
            if !is_planlogs {
                foreign.insert(name, bytes);
            }
        }
        Ok(foreign)
    }

    /// Whether the bytes of a generated file are merely out of date, torn or cut short.
    fn has_nothing_to_adopt(&self, projection: Projection, bytes: &[u8]) -> Result<bool> {
        let is_derived = matches!(projection, Projection::History | Projection::WorkGraph);
        if (is_derived && Projection::is_stamped(bytes)) || folder::is_torn(bytes) {
            return Ok(true);
        }
        let transaction = &self.transaction;
        let current = transaction.folder().render(transaction.log(), &self.plan, projection)?;
        Ok(current.is_some_and(|current| current.starts_with(bytes)))
    }
}

/// How much an import records.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ImportCounts {
    /// The files.
    pub files: usize,
    /// The findings.
    pub findings: usize,
    /// The decisions.
    pub decisions: usize,
    /// The tasks that were finished already.
    pub finished: usize,
    /// The findings, new or corrected, for which the files give no status.
    pub unknown: usize,
    /// The findings that an earlier import had wrongly left open.
    pub corrected: usize,
}

impl ImportCounts {
    fn of(action: Option<&Action>) -> Self {
        match action {
            Some(Action::Imported(imported)) => {
                let Statuses { finished, closed } = imported.statuses.clone().unwrap_or_default();
                let raised = imported.review.findings.iter().filter_map(|one| one.finding.resolved);
                let resolutions = raised.chain(closed.iter().map(|one| one.resolution));
                Self {
                    files: imported.documents.len() + imported.originals.len(),
                    findings: imported.review.findings.len(),
                    decisions: imported.decisions.len(),
                    finished: finished.len(),
                    unknown: resolutions.filter(|how| *how == Resolution::Unknown).count(),
                    corrected: closed.len(),
                }
            }
            Some(Action::Saved(saved)) => Self {
                files: saved.documents.len(),
                decisions: saved.decisions.len(),
                ..Self::default()
            },
            _ => Self::default(),
        }
    }

    /// The report of an import that found no drift, migrated nothing and left nothing unread.
    pub(crate) fn report(
        self,
        outcome: ImportOutcome,
        status: PlanStatus,
        unwritten: Option<Error>,
    ) -> ImportReport {
        ImportReport {
            outcome,
            status,
            drift: Vec::new(),
            migrated: false,
            counts: self,
            unread: Vec::new(),
            followed: None,
            unwritten,
        }
    }
}
