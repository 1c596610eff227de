//! The write sequence. Every event of every command is stored by [`Transaction::commit`], or for a
//! redaction, which commits many plans at once, by its first half.

use std::collections::BTreeMap;

use planlog_format::BlobHash;
use planlog_workflow::*;

use super::{Driver, Gathered, Outcome, Request, replies, stage_changes};
use crate::env::identity::Writer;
use crate::env::settings;
use crate::error::{Error, ErrorKind, Result};
use crate::folder::{PlanFolder, parts};
use crate::log::{Fault, Journal, PlanLog, Session, Trust};
use crate::name::PlanName;
use crate::open::PlanReader;
use crate::registry;

/// A plan at its head, under the write lock.
pub(crate) struct Transaction<'a> {
    reader: PlanReader<'a>,
}

impl<'a> Transaction<'a> {
    /// Refuses a plan that cannot be written.
    pub fn on(reader: PlanReader<'a>) -> Result<Self> {
        reader.log.check_writable()?;
        reader.log.journal.warn();
        Self::for_repair(reader)
    }

    /// For `rebuild` and `redact`, which deal with the trouble themselves.
    pub fn for_repair(mut reader: PlanReader<'a>) -> Result<Self> {
        reader.log.session().store.require_writer()?;
        reader.folder.follow_settings()?;
        Ok(Self { reader })
    }

    /// Compares every file of a plan with its log, and writes those that differ.
    pub fn sync_in_full(reader: PlanReader<'a>) -> Result<Self> {
        let plan = reader.log.load()?;
        let mut transaction = Self::for_repair(reader)?;
        let synced = transaction.sync(&plan, &[], Trust::Nothing);
        synced.and(transaction.save()).map(|()| transaction)
    }

    /// Starts a plan in an empty journal. `plan` is what its first events make, which are still to
    /// be committed. Its folder goes in `root`, if that can hold it.
    pub fn begin(mut journal: Journal<'a>, plan: &Plan, root: &PlanRoot) -> Result<Self> {
        let root = journal.site.checkout.roots.for_plan(root, journal.site.name.as_str());
        journal.start_afresh(root)?;
        let mut reader = PlanReader::new(PlanLog::begin(journal, plan))?;
        reader.folder.start_afresh();
        Self::for_repair(reader)
    }

    pub fn reader(&self) -> &PlanReader<'a> {
        &self.reader
    }

    pub fn into_reader(self) -> PlanReader<'a> {
        self.reader
    }

    pub fn session(&self) -> &'a Session<'a> {
        self.reader.log.session()
    }

    /// The handling that is particular to the plan's workflow.
    pub fn driver(&self) -> &'static dyn Driver {
        registry::driver(&self.log().summary.position.flow)
    }

    pub fn name(&self) -> &PlanName {
        self.reader.name()
    }

    pub fn log(&self) -> &PlanLog<'a> {
        &self.reader.log
    }

    pub fn folder(&self) -> &PlanFolder<'a> {
        &self.reader.folder
    }

    pub fn folder_mut(&mut self) -> &mut PlanFolder<'a> {
        &mut self.reader.folder
    }

    /// One request, from its facts to the files.
    pub fn request(&mut self, writer: &Writer, request: &Request) -> Result<Outcome> {
        let mut plan = self.load(writer)?;
        let (command, replies) = match request {
            Request::Command(command) => (command.clone(), Vec::new()),
            Request::Verdict(reply) => (replies::verdict(reply, writer)?, vec![reply.clone()]),
            Request::Submit(delivery) => {
                replies::submission(&self.reader, &plan, delivery, writer)?
            }
        };
        let mut gathered = self.gather(&plan, &command, writer)?;
        gathered.blobs.extend(replies.into_iter().map(|bytes| (BlobHash::of(&bytes), bytes)));
        self.add_surroundings(&plan, &command, writer, &mut gathered.facts)?;
        let events = self.propose(&plan, writer, command, &gathered)?;
        self.check_regions(&plan, &events)?;
        if let Some(Action::Saved(saved)) = events.last().and_then(Event::action) {
            plan.documents.retain(|name, _| !saved.forgotten.contains(name));
        }
        self.repair_before_write(&plan)?;
        let retried = match writer.key.as_ref().and_then(|key| plan.keys.get(key)) {
            Some(number) => Some(self.log().events()?[number - 1].clone()),
            None => None,
        };
        Ok(Outcome { retried, ..self.commit(plan, events, &gathered)? })
    }

    /// The plan, once the folder has what the last write owed it and the log has what other
    /// programs have added to its files.
    fn load(&mut self, writer: &Writer) -> Result<Plan> {
        self.driver().check(&self.reader)?;
        let plan = self.log().load()?;
        self.apply_pending_edits(&plan)?;
        self.driver().take_in(self, plan, writer)
    }

    pub fn apply_pending_edits(&mut self, plan: &Plan) -> Result<()> {
        self.reader.folder.apply_pending_edits(&self.reader.log, plan)
    }

    /// The facts that come from outside the plan's folder, for the commands that need each.
    fn add_surroundings(
        &self,
        plan: &Plan,
        command: &Command,
        writer: &Writer,
        facts: &mut Facts,
    ) -> Result<()> {
        facts.teams = settings::teams_are_on();
        if let Command::Complete { .. } = command {
            facts.outside = stage_changes::changed_during_stage(self.log(), plan)?;
        }
        if let Command::Unit(UnitCommand::Claim { .. }) = command {
            self.session().env.check_claims_are_shared()?;
        }
        if command.needs_other_work(plan) {
            facts.other_work = self.log().other_work(plan)?;
        }
        if let Command::Undo | Command::Redo | Command::Unit(_) = command {
            facts.actor = Some(self.session().identify(writer)?.0);
            facts.now = Some(self.session().env.now());
        }
        if let Command::Undo | Command::Redo = command {
            let events: Vec<_> = self.log().events()?.iter().collect();
            Timeline::add_undo_facts(&events, matches!(command, Command::Undo), facts);
        }
        Ok(())
    }

    /// A file that is to get a generated region must be readable before anything is stored.
    fn check_regions(&self, plan: &Plan, events: &[Event]) -> Result<()> {
        let actions = || events.iter().filter_map(Event::action);
        let findings = !plan.findings.is_empty()
            || actions().filter_map(Action::review).any(|review| !review.findings.is_empty());
        let replies = actions().any(|action| action.turn().is_some());
        for (file, is_needed) in [
            (DocName::FINDINGS, findings),
            (DocName::TRANSCRIPT, replies),
            (DocName::PREMORTEM, replies),
        ] {
            if is_needed
                && self.folder().table.projection(file).is_some()
                && !self.folder().is_untouched(file)
                && let Ok(Some(bytes)) = self.folder().files.read(file)
            {
                parts(file, &bytes)?;
            }
        }
        Ok(())
    }

    /// Repairs the folder before a write. A file that cannot be written stops the write only if
    /// the plan is already held for it; otherwise the event is stored first.
    pub fn repair_before_write(&mut self, plan: &Plan) -> Result<()> {
        let PlanReader { log, folder } = &mut self.reader;
        match folder.sync(log, plan, &[], Trust::Caches) {
            Ok(repaired) => {
                for Fault { file, problem } in repaired {
                    log.session().env.notice(format!("Repaired {file}: {problem}."));
                }
                folder.state.failure = None;
                folder.advise_untracking()
            }
            Err(error) if folder.state.failure.is_some() => {
                self.save()?;
                Err(ErrorKind::Held { last_event: plan.position.events, source: error }.into())
            }
            Err(_) => Ok(log.session().store.check()?),
        }
    }

    /// Applies `events` to `plan`, makes them durable, and then writes the files.
    pub fn commit(
        &mut self,
        plan: Plan,
        events: Vec<Event>,
        gathered: &Gathered,
    ) -> Result<Outcome> {
        let is_new = self.log().is_new();
        let (stage, overrides) = (plan.position.current, plan.position.overrides.clone());
        let plan = self.stage(plan, &events, &gathered.blobs)?;
        if !events.is_empty() {
            // This is the one step that makes the write happen.
            self.session().store.commit()?;
        }

        let trust = if is_new && plan.position.forked { Trust::Nothing } else { Trust::Caches };
        let synced = self.sync(&plan, &events, trust);
        self.note_spec(&plan, gathered);
        let mut written = synced.and(self.save());
        if is_new || plan.position.current != stage {
            written = written.and(stage_changes::mark_stage_start(self.log(), &plan));
        }
        if plan.position.overrides != overrides || (is_new && !overrides.is_empty()) {
            let checkout = &self.log().journal.site.checkout;
            written = written.and_then(|()| self.session().write_overrides(checkout).map(drop));
        }
        match written {
            Ok(()) => self.outcome(plan, events),
            Err(error) if events.is_empty() => Err(error),
            Err(source) => {
                let error =
                    Error::from(ErrorKind::Unwritten { last_event: plan.position.events, source });
                Ok(Outcome {
                    unwritten: Some(error.about(self.name())),
                    ..self.outcome(plan, events)?
                })
            }
        }
    }

    /// The first half of a commit: puts the events in the store's open transaction, with their
    /// blobs and the edits that they call for. It gives the plan after them.
    pub fn stage(
        &mut self,
        mut plan: Plan,
        events: &[Event],
        blobs: &BTreeMap<BlobHash, Vec<u8>>,
    ) -> Result<Plan> {
        if events.is_empty() {
            return Ok(plan);
        }
        let PlanReader { log, folder } = &mut self.reader;
        // A new plan's first events have been applied already, to make the plan.
        let unapplied = &events[if log.is_new() { plan.position.events } else { 0 }..];
        let settled = plan.spec.settled;
        if unapplied.iter().filter_map(Event::action).any(Action::revises_history) {
            plan = Plan::replay(&[log.events()?, events].concat()).unwrap_or(plan);
            folder.forget_progress();
        } else {
            unapplied.iter().for_each(|event| plan.apply(event));
        }
        for version in events.iter().filter_map(Event::action).flat_map(Action::versions) {
            if let Some(bytes) = blobs.get(&version.blob) {
                log.session().store.put_blob(version.blob, bytes)?;
            }
        }
        folder.plan_edits(&plan, unapplied, settled)?;
        registry::driver(&plan.position.flow).plan_edits(folder, log, unapplied)?;
        log.add(&plan, events)?;
        folder.save()?;
        Ok(plan)
    }

    /// Brings the folder in line with `plan`. If that fails, the plan is held until it succeeds.
    pub fn sync(&mut self, plan: &Plan, newer: &[Event], trust: Trust) -> Result<Vec<Fault>> {
        let PlanReader { log, folder } = &mut self.reader;
        let synced = folder.sync(log, plan, newer, trust);
        folder.state.failure = synced.as_ref().err().map(Error::to_string);
        synced
    }

    /// Stores the new stamps, with no sync of their own. Without them, the next command compares
    /// the files' content.
    pub fn save(&self) -> Result<()> {
        self.log().save()?;
        self.folder().save()
    }

    /// Stamps a spec that is as recorded, so that later commands need not read it.
    fn note_spec(&mut self, plan: &Plan, gathered: &Gathered) {
        let spec = plan.position.spec_file.as_str();
        let Some(draft) = gathered.facts.documents.get(spec) else { return };
        let recorded = plan.document(spec).map(|version| version.text);
        let is_recorded = draft.as_ref().is_ok_and(|draft| Some(draft.version.text) == recorded);
        self.reader.folder.set_stamp(spec, if is_recorded { gathered.spec_stamp } else { None });
    }

    fn outcome(&self, plan: Plan, events: Vec<Event>) -> Result<Outcome> {
        let revised = events.iter().filter_map(Event::action).any(Action::revises_history);
        let log = if revised { self.log().events()?.to_vec() } else { Vec::new() };
        // The write has happened, so a failure to look at other worktrees must not fail it.
        let summary = self.log().summary_beside_others(Some(&plan)).unwrap_or_else(|error| {
            self.session().env.warn(&error);
            self.log().summary.clone()
        });
        Ok(Outcome {
            status: self.reader.status_with(summary),
            plan,
            events,
            log,
            retried: None,
            unwritten: None,
        })
    }
}
