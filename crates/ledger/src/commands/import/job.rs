//! What the files that others wrote in a plan's folder add to its log.

use std::collections::BTreeMap;
use std::path::Path;

use planlog_format::BlobHash;
use planlog_render::Projection;
use planlog_workflow::*;

use super::STATE;
use crate::commands::import::{ImportOutcome, ImportReport};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::folder::{self, hand_kept};
use crate::text::input;
use crate::write::Transaction;

/// One folder that is being imported, or adopted again.
pub(crate) struct ImportJob<'a> {
    pub transaction: Transaction<'a>,
    pub plan: Plan,
    /// The first event of a plan that had no ledger. It is not stored yet.
    pub created: Option<Event>,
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
            ..Adoption::default()
        };
        return job.finish(Command::Import(Box::new(adoption)), replaced);
    }
    if replaced.contains_key(STATE) {
        let message = format!("only a {} plan can adopt an edit to {STATE}", BuiltIn::DEFAULT.name);
        let hint = "Run `planlog rebuild`, which keeps a copy of it.";
        return Err(Error::new(Code::NotAllowed, message, hint));
    }
    job.finish(Command::SAVE, replaced)
}

impl ImportJob<'_> {
    /// Whether the folder had no ledger.
    pub fn is_new(&self) -> bool {
        self.created.is_some()
    }

    /// The files that generated ones will replace, and whose bytes the log does not have yet.
    pub fn replaced_files(&self) -> Result<BTreeMap<DocName, Vec<u8>>> {
        let mut replaced = self.foreign_files()?;
        if let Some(path) = self.state_file {
            let (env, folder) =
                (self.transaction.session().env, self.transaction.folder().files.path());
            folder::check_shareable(env, folder, path, self.writer)?;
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
        let Self { mut transaction, plan, created, writer, dry_run, .. } = self;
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
        let mut unwritten = None;
        let status = if dry_run {
            let mut plan = plan;
            events.iter().for_each(|event| plan.apply(event));
            transaction.reader().status_with(plan.summary())
        } else {
            // Adopted files differ from the log anywhere, so none can be appended to.
            transaction.folder_mut().forget_progress();
            let written =
                transaction.commit(plan, created.into_iter().chain(events).collect(), &gathered)?;
            unwritten = written.unwritten;
            if is_new {
                transaction.folder().warn_if_ignored();
            }
            written.status
        };
        Ok(ImportReport {
            outcome,
            status,
            drift: Vec::new(),
            migrated: false,
            files,
            findings,
            decisions,
            unwritten,
        })
    }

    /// The files with a generated one's name that planlog has neither written nor kept.
    fn foreign_files(&self) -> Result<BTreeMap<DocName, Vec<u8>>> {
        let (plan, is_new) = (&self.plan, self.is_new());
        let has_leftovers = hand_kept::has_leftovers(&self.transaction.folder().files);
        let mut foreign = BTreeMap::new();
        for name in
            self.transaction.folder().file_names()?.into_iter().chain([DocName::known(STATE)])
        {
            let Some(projection) = self.transaction.folder().table.projection(name.as_str()) else {
                continue;
            };
            if projection.is_region()
                || (!is_new && self.transaction.folder().is_untouched(name.as_str()))
            {
                continue;
            }
            let Some(bytes) = self.transaction.folder().files.read_document(name.as_str())? else {
                continue;
            };
            if is_new && has_leftovers && Projection::is_stamped(&bytes) {
                continue;
            }
            let is_known = plan.has_recorded(&bytes);
            if is_new || !(is_known || self.is_own_copy(plan, projection, &bytes)?) {
                foreign.insert(name, bytes);
            }
        }
        Ok(foreign)
    }

    /// Whether there is nothing in these bytes to adopt, as in a generated file that is out of date.
    fn is_own_copy(&self, plan: &Plan, projection: Projection, bytes: &[u8]) -> Result<bool> {
        let is_derived = matches!(projection, Projection::History | Projection::WorkGraph);
        Ok((is_derived && Projection::is_stamped(bytes))
            || folder::is_torn(bytes)
            || self
                .transaction
                .folder()
                .render(self.transaction.log(), plan, projection)?
                .is_some_and(|now| now.starts_with(bytes)))
    }

    /// The versions under which the files that generated ones replace are kept.
    pub fn originals(&self, replaced: &BTreeMap<DocName, Vec<u8>>) -> Result<Documents> {
        let (plan, writer) = (&self.plan, self.writer);
        let private =
            self.transaction.folder().private(replaced.keys().map(DocName::as_str), writer)?;
        let version = |(name, bytes): (&DocName, &Vec<u8>)| {
            if !writer.not_a_secret {
                self.transaction.check_for_secrets(
                    name,
                    bytes,
                    plan.originals.get(name).copied(),
                )?;
            }
            let private = private.contains(name.as_str());
            Ok((
                name.clone(),
                Version { blob: BlobHash::of(bytes), text: input::text_hash(bytes), private },
            ))
        };
        replaced.iter().map(version).collect()
    }
}
