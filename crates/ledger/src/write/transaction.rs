//! The write sequence. Every command stores its events through [`Transaction::commit`]. The one
//! exception is a redaction, which commits many plans at once and so calls [`Transaction::stage`]
//! for each.

use std::collections::BTreeMap;

use planlog_format::BlobHash;
use planlog_workflow::{
    Action, Command, Conclusion, DocName, Event, Facts, Override, Plan, PlanRoot, Purpose,
    Timeline, UnitCommand,
};

use super::propose::keyed_event_number;
use super::replies::{self, CommandWithBlobs};
use super::{
    Driver, Gathered, Outcome, Request, SpecTaken, UnreadLine, outside_units, stage_changes,
};
use crate::code::{Baselines, mark_change};
use crate::env::identity::Writer;
use crate::env::settings;
use crate::error::{Error, ErrorKind, Result};
use crate::folder::{PlanFolder, hand_kept, parts};
use crate::log::{Fault, Journal, PlanLog, Session, Site, Trust, revises_history};
use crate::name::PlanName;
use crate::open::PlanReader;
use crate::registry;

/// A plan at its head, under the write lock.
pub(crate) struct Transaction<'a> {
    reader: PlanReader<'a>,
    /// A document that a new plan was given, and that has no file yet.
    pub first_document: Option<(DocName, Vec<u8>)>,
}

/// How a plan stood before a commit, as far as the steps after the commit need to know.
struct BeforeCommit {
    /// Whether the commit stores the plan's first events.
    is_new: bool,
    stage_index: Option<usize>,
    overrides: Vec<Override>,
}

impl<'a> Transaction<'a> {
    /// Begins a write, or refuses it if the plan's log cannot be added to.
    pub fn for_write(reader: PlanReader<'a>) -> Result<Self> {
        reader.log.check_writable()?;
        reader.log.journal.warn();
        Self::for_repair(reader)
    }

    /// Begins a write whatever is wrong with the log. This is for `rebuild` and `redact`, which
    /// deal with the trouble themselves.
    pub fn for_repair(mut reader: PlanReader<'a>) -> Result<Self> {
        reader.log.session().store.require_writer()?;
        reader.folder.follow_settings()?;
        Ok(Self { reader, first_document: None })
    }

    /// Compares every file of a plan with its log, and writes those that differ.
    pub fn sync_in_full(reader: PlanReader<'a>) -> Result<Self> {
        let plan = reader.log.load()?;
        let mut transaction = Self::for_repair(reader)?;
        let synced = transaction.sync(&plan, &[], Trust::Nothing);
        // The state is saved even after a failure, since it records that the plan is held.
        let saved = transaction.save();
        synced?;
        saved?;
        Ok(transaction)
    }

    /// Starts a plan in an empty journal. `plan` is the state after its first events, which are
    /// still to be committed. Its folder goes in `root` if the checkout allows that, and otherwise
    /// in the usual place.
    pub fn begin(mut journal: Journal<'a>, plan: &Plan, root: &PlanRoot) -> Result<Self> {
        let root = journal.site.checkout.roots.for_plan(root, journal.site.name.as_str());
        let Site { name, checkout, .. } = &journal.site;
        let site = Site::new(journal.session, name, checkout, root.clone())?;
        hand_kept::check_folder_is_free(&site, &plan.position)?;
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

    /// Carries out one request: gathers its facts, lets the rules decide, and commits the events.
    pub fn request(&mut self, writer: &Writer, request: &Request) -> Result<Outcome> {
        let outcome = self.decide_and_commit(writer, request)?;
        if let Request::SubmitAndComplete(_) = request
            && outcome.unwritten.is_none()
            && outcome.retried.is_none()
            && let Conclusion::Complete(command) = outcome.status.summary.conclusion()
        {
            return Ok(self.go_on(outcome, writer, *command));
        }
        Ok(outcome)
    }

    /// Carries out the second part of a request, whose first part has the outcome `first`. That part
    /// is stored already, so a failure here is only a warning.
    pub fn go_on(&mut self, first: Outcome, writer: &Writer, command: Command) -> Outcome {
        // The first part has used the key, and moved the head.
        let writer = Writer { expect: None, ..writer.unkeyed() };
        match self.decide_and_commit(&writer, &Request::Command(command)) {
            Ok(second) => first.followed_by(second),
            Err(error) => {
                self.session().env.warn(&error.about(self.name()));
                first
            }
        }
    }

    fn decide_and_commit(&mut self, writer: &Writer, request: &Request) -> Result<Outcome> {
        let mut plan = self.load(writer)?;
        let CommandWithBlobs { command, blobs } = self.command_for(request, &plan, writer)?;

        let mut gathered = self.gather(&plan, &command, writer)?;
        for bytes in blobs {
            gathered.blobs.insert(BlobHash::of(&bytes), bytes);
        }
        self.add_outside_facts(&plan, &command, writer, &mut gathered.facts)?;
        self.driver().add_work(self, &plan, &command, writer, &mut gathered);

        let in_reply = UnreadLine::in_reply(&command);
        let events = self.propose(&plan, writer, command, &gathered)?;
        let unread_findings = UnreadLine::left_by(&events, &plan, &gathered.facts, in_reply);
        self.check_region_files_are_text(&plan, &events)?;

        // The repair must not put back a document that this very write lets go.
        if let Some(Action::Saved(saved)) = events.last().and_then(Event::action) {
            plan.documents.retain(|name, _| !saved.forgotten.contains(name));
        }
        self.repair_before_write(&plan)?;

        let retried = match keyed_event_number(&plan, writer) {
            Some(number) => Some(self.log().events()?[number - 1].clone()),
            None => None,
        };
        Ok(Outcome { retried, unread_findings, ..self.commit(plan, events, &gathered)? })
    }

    fn command_for(
        &self,
        request: &Request,
        plan: &Plan,
        writer: &Writer,
    ) -> Result<CommandWithBlobs> {
        match request {
            Request::Command(command) => {
                Ok(CommandWithBlobs { command: command.clone(), blobs: Vec::new() })
            }
            Request::Verdict(reply) => replies::verdict(reply, writer),
            Request::Submit(delivery) | Request::SubmitAndComplete(delivery) => {
                replies::submission(&self.reader, plan, delivery, writer)
            }
        }
    }

    /// Loads the plan, finishes the edits that an interrupted write left, and records what other
    /// programs have added to the plan's files.
    fn load(&mut self, writer: &Writer) -> Result<Plan> {
        self.driver().check(&self.reader)?;
        let plan = self.log().load()?;
        self.apply_pending_edits(&plan)?;
        self.driver().record_outside_edits(self, plan, writer)
    }

    /// Makes the changes to documents that an interrupted write has committed and not made.
    pub fn apply_pending_edits(&mut self, plan: &Plan) -> Result<()> {
        self.reader.folder.apply_pending_edits(&self.reader.log, plan)
    }

    /// Adds the facts that come from outside the plan's folder, each only for the commands that
    /// need it.
    pub fn add_outside_facts(
        &self,
        plan: &Plan,
        command: &Command,
        writer: &Writer,
        facts: &mut Facts,
    ) -> Result<()> {
        facts.teams = settings::teams_are_on();
        if let Command::Complete { .. } = command {
            stage_changes::add_to_facts(self.log(), plan, facts)?;
            if plan.position.is_in(Purpose::Execute) {
                facts.work_outside_units = outside_units::evidence(self.log(), plan)?;
            }
        }
        if let Command::Complete { .. } | Command::Submit(_) = command
            && plan.position.is_in(Purpose::Execute)
        {
            facts.criteria = self.reader.success_criteria(plan);
            if plan.spec.settled.is_some_and(|spec| spec.private) {
                facts.criteria.fill(String::new());
            }
        }
        if let Command::Unit(UnitCommand::Claim { .. }) = command {
            self.session().env.check_claims_are_shared()?;
        }
        if command.needs_other_work(plan) {
            facts.other_work = self.log().other_work(plan)?;
        }
        if command.needs_actor(plan) {
            let (actor, _) = self.session().identify(writer)?;
            facts.actor = Some(actor);
            facts.now = Some(self.session().env.now());
        }
        if let Command::Undo | Command::Redo = command {
            let events: Vec<_> = self.log().events()?.iter().collect();
            Timeline::add_undo_facts(&events, matches!(command, Command::Undo), facts);
        }
        Ok(())
    }

    /// Refuses the write, before anything is stored, if a file that is to get a generated region is
    /// not text. Otherwise the events would be stored and the plan then held.
    fn check_region_files_are_text(&self, plan: &Plan, events: &[Event]) -> Result<()> {
        let actions = || events.iter().filter_map(Event::action);
        let adds_findings =
            actions().filter_map(Action::review).any(|review| !review.findings.is_empty());
        if adds_findings || !plan.findings.is_empty() {
            self.check_is_text(DocName::FINDINGS)?;
        }
        if actions().any(|action| action.turn().is_some()) {
            self.check_is_text(DocName::TRANSCRIPT)?;
            self.check_is_text(DocName::PREMORTEM)?;
        }
        Ok(())
    }

    fn check_is_text(&self, file: &str) -> Result<()> {
        let folder = self.folder();
        if folder.table.projection(file).is_some()
            && !folder.is_untouched(file)
            && let Ok(Some(bytes)) = folder.files.read(file)
        {
            parts(file, &bytes)?;
        }
        Ok(())
    }

    /// Repairs the folder before a write. A file that cannot be written stops the write only if the
    /// plan is already held. Otherwise the write goes on, and the sync after its commit meets the
    /// same failure.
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
    ///
    /// Once the events are durable the write has succeeded. A file that cannot be written after
    /// that is reported in [`Outcome::unwritten`].
    pub fn commit(
        &mut self,
        plan: Plan,
        events: Vec<Event>,
        gathered: &Gathered,
    ) -> Result<Outcome> {
        let before = BeforeCommit {
            is_new: self.log().is_new(),
            stage_index: plan.position.current,
            overrides: plan.position.overrides.clone(),
        };

        let plan = self.stage(plan, &events, &gathered.blobs)?;
        let has_events = !events.is_empty();
        if has_events {
            // This is the one step that makes the write happen.
            self.session().store.commit()?;
        }

        let unwritten = match self.write_files(&before, &plan, &events, gathered) {
            Ok(()) => None,
            Err(source) if has_events => {
                let last_event = plan.position.events;
                Some(Error::from(ErrorKind::Unwritten { last_event, source }).about(self.name()))
            }
            Err(error) => return Err(error),
        };
        let spec_taken = SpecTaken::by(&events, &plan, gathered);
        Ok(Outcome { spec_taken, unwritten, ..self.outcome(plan, events)? })
    }

    /// The steps of a commit before its commit point. Puts the events in the store's open
    /// transaction, with their blobs and the edits that they call for, and returns the plan after
    /// the events. No file is written, and nothing is durable yet.
    pub fn stage(
        &mut self,
        plan: Plan,
        events: &[Event],
        blobs: &BTreeMap<BlobHash, Vec<u8>>,
    ) -> Result<Plan> {
        if events.is_empty() {
            return Ok(plan);
        }
        // A new plan's first events have been applied already, to make the plan.
        let applied = if self.log().is_new() { plan.position.events } else { 0 };
        let unapplied = &events[applied..];
        let spec_before = plan.spec.settled;
        let plan = self.plan_after(plan, events, unapplied)?;
        self.put_blobs(events, blobs)?;
        mark_change(self.session().store, self.name(), &plan, events)?;

        let PlanReader { log, folder } = &mut self.reader;
        folder.plan_edits(&plan, unapplied, spec_before)?;
        registry::driver(&plan.position.flow).plan_edits(folder, log, &plan, unapplied)?;
        log.add(&plan, events)?;
        folder.save()?;
        Ok(plan)
    }

    /// The plan after `events`, of which it still lacks the `unapplied`. An undo or a redo changes
    /// what earlier events count for, and so takes a replay of the whole log.
    fn plan_after(
        &mut self,
        mut plan: Plan,
        events: &[Event],
        unapplied: &[Event],
    ) -> Result<Plan> {
        if revises_history(unapplied) {
            let all_events = [self.log().events()?, events].concat();
            self.reader.folder.forget_progress();
            return Ok(Plan::replay(&all_events).unwrap_or(plan));
        }
        for event in unapplied {
            plan.apply(event);
        }
        Ok(plan)
    }

    /// Gives the store the `blobs` that `events` name. The other blobs were read but not recorded.
    fn put_blobs(&self, events: &[Event], blobs: &BTreeMap<BlobHash, Vec<u8>>) -> Result<()> {
        for version in events.iter().filter_map(Event::action).flat_map(Action::versions) {
            if let Some(bytes) = blobs.get(&version.blob) {
                self.session().store.put_blob(version.blob, bytes)?;
            }
        }
        Ok(())
    }

    /// The steps of a commit after its commit point. If several fail, the first failure is returned.
    fn write_files(
        &mut self,
        before: &BeforeCommit,
        plan: &Plan,
        events: &[Event],
        gathered: &Gathered,
    ) -> Result<()> {
        // A fork's documents were recorded before its own event, and must all be written.
        let is_new_fork = before.is_new && plan.position.forked;
        let trust = if is_new_fork { Trust::Nothing } else { Trust::Caches };
        let synced = self.sync(plan, events, trust);

        // These steps write only to the store, and are needed even if the sync has failed.
        self.stamp_documents(plan, gathered);
        let saved = self.save();
        let has_new_stage = before.is_new || plan.position.current != before.stage_index;
        let marked =
            if has_new_stage { stage_changes::mark_stage_start(self.log(), plan) } else { Ok(()) };
        if has_new_stage {
            outside_units::mark_start(self.log(), plan, events);
        }
        if let Some(baseline) = gathered.baseline.as_ref().filter(|_| !events.is_empty()) {
            Baselines::of(self.session().env).begin(baseline);
        }
        synced?;
        saved?;
        marked?;

        let has_inherited_overrides = before.is_new && !before.overrides.is_empty();
        if has_inherited_overrides || plan.position.overrides != before.overrides {
            self.session().write_overrides(&self.log().journal.site.checkout)?;
        }
        Ok(())
    }

    /// Brings the folder in line with `plan`. If that fails, the plan is held until a later sync
    /// succeeds.
    pub fn sync(&mut self, plan: &Plan, new_events: &[Event], trust: Trust) -> Result<Vec<Fault>> {
        let PlanReader { log, folder } = &mut self.reader;
        let synced = folder.sync(log, plan, new_events, trust);
        folder.state.failure = synced.as_ref().err().map(Error::to_string);
        synced
    }

    /// Stores the files' new stamps, without waiting for the disk. If a power cut loses them, the
    /// next command compares the files' content instead.
    pub fn save(&self) -> Result<()> {
        self.log().save()?;
        self.folder().save()
    }

    /// Notes which of the watched documents that this command read are as recorded, so that later
    /// commands need not read them.
    fn stamp_documents(&mut self, plan: &Plan, gathered: &Gathered) {
        for (name, stamp) in &gathered.stamps {
            let Some(draft) = gathered.facts.documents.get(name) else { continue };
            let recorded = plan.document(name.as_str()).map(|version| version.text);
            let is_recorded = draft.as_ref().is_ok_and(|draft| {
                Some(draft.version.text) == recorded
                    && (draft.spec.is_none() || self.driver().has_all_of(plan, draft))
            });
            self.reader.folder.set_stamp(name.as_str(), stamp.filter(|_| is_recorded));
        }
    }

    fn outcome(&self, plan: Plan, events: Vec<Event>) -> Result<Outcome> {
        let log = if revises_history(&events) { self.log().events()?.to_vec() } else { Vec::new() };
        // The write has happened, so a failure to look at other worktrees must not fail it.
        let summary = self.log().summary_beside_others(Some(&plan)).unwrap_or_else(|error| {
            self.session().env.warn(&error);
            self.log().summary.clone()
        });
        Ok(Outcome {
            status: self.reader.present_status(summary),
            plan,
            events,
            log,
            changes_what_is_due: true,
            retried: None,
            spec_taken: None,
            unwritten: None,
            unread_findings: Vec::new(),
        })
    }
}
