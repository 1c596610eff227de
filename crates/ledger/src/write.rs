//! A write, from request to files: decide, commit, then bring the folder in line.

use std::collections::BTreeMap;
use std::path::PathBuf;

use planlog_format::{BlobHash, Timestamp};
use planlog_store::Access;
use planlog_workflow::*;

use crate::facts::Gathered;
use crate::files::parts;
use crate::open::{Open, Trust};
use crate::{Delivery, Error, Ledger, PlanName, Result, Standing, Writer, settings};

#[derive(Clone, Debug)]
pub enum Request {
    Command(Command),
    /// A reviewer's reply, and the file that it came from.
    Verdict {
        reply: Vec<u8>,
        file: Option<PathBuf>,
    },
    Submit(Box<Delivery>),
}

/// What a write did.
pub struct Outcome {
    pub standing: Standing,
    pub plan: Plan,
    /// Empty if the plan was already as asked.
    pub events: Vec<Event>,
    /// All of the plan's events, if the write revised its history; else empty.
    pub log: Vec<Event>,
    /// The event that the same command, with the same key, made before.
    pub retried: Option<Event>,
}

impl Ledger {
    pub fn write(
        &self,
        name: Option<&PlanName>,
        writer: &Writer,
        request: &Request,
    ) -> Result<Outcome> {
        let outcome = self.session(Access::Write, |session| {
            let mut open = session.select(name)?;
            let name = open.name.clone();
            let outcome =
                open.request_and_go_on(writer, request).map_err(|error| error.about(&name))?;
            let restarts = |event: &Event| {
                event.action().and_then(Action::answer).is_some_and(|a| a.option == Answer::Restart)
            };
            if outcome.events.iter().any(restarts) {
                return session.restart(open, outcome, writer);
            }
            Ok(outcome)
        })?;
        Ok(self.follow_up(writer, outcome))
    }

    /// What follows a write once the lock is free again. None of it can fail the write.
    pub(crate) fn follow_up(&self, writer: &Writer, outcome: Outcome) -> Outcome {
        writer.conversation.iter().for_each(|id| self.bind(id, &outcome.standing.name));
        self.forget_claims(&outcome.events);
        let is_finished = outcome.standing.summary.state == State::Complete && outcome.has_moved();
        if outcome.enters_execution() || is_finished {
            self.export_to_vault(&outcome);
        }
        if settings::Personal::read().is_ok_and(|personal| personal.empirica) {
            self.forward_to_empirica(&outcome);
        }
        outcome
    }
}

impl Outcome {
    pub fn enters_execution(&self) -> bool {
        let summary = &self.standing.summary;
        summary.state == State::Active
            && summary.position.stage().is_some_and(|stage| stage.def.purpose == Purpose::Execute)
            && self.has_moved()
    }

    fn has_moved(&self) -> bool {
        let moves = |action: &Action| {
            action.advance().is_some() || action.answer().is_some_and(|a| a.gate.holds_plan())
        };
        self.events.iter().filter_map(Event::action).any(moves)
    }
}

impl Open<'_, '_> {
    pub fn request(&mut self, writer: &Writer, request: &Request) -> Result<Outcome> {
        let mut plan = self.load_to_write(writer)?;
        let (command, reply) = match request {
            Request::Command(command) => (command.clone(), Vec::new()),
            Request::Verdict { reply, file } => {
                (self.verdict(reply, file.as_ref(), writer)?, vec![reply.clone()])
            }
            Request::Submit(delivery) => self.submission(&plan, delivery, writer)?,
        };
        let mut gathered = self.gather(&plan, &command, writer.not_a_secret)?;
        gathered.blobs.extend(reply.into_iter().map(|bytes| (BlobHash::of(&bytes), bytes)));
        gathered.facts.teams = settings::teams_are_on();
        if let Command::Complete { .. } = command {
            gathered.facts.outside = self.changed_outside(&plan)?;
        }
        self.check_from_elsewhere(&plan)?;
        if let Command::Undo | Command::Redo | Command::Unit(_) = command {
            gathered.facts.actor = Some(self.session.identify(writer)?.0);
            gathered.facts.now = Some(Timestamp::now());
        }
        if let Command::Undo | Command::Redo = command {
            let events: Vec<_> = self.events()?.iter().collect();
            Timeline::inform(&events, matches!(command, Command::Undo), &mut gathered.facts);
        }
        let events = self.propose(&plan, writer, command, &gathered)?;
        self.check_regions(&plan, &events)?;
        if let Some(Action::Saved(saved)) = events.last().and_then(Event::action) {
            plan.documents.retain(|name, _| !saved.forgotten.contains(name));
        }
        self.mend(&plan)?;
        let earlier = writer.key.as_ref().and_then(|key| plan.keys.get(key));
        let retried = earlier
            .map(|number| self.events().map(|events| events[number - 1].clone()))
            .transpose()?;
        Ok(Outcome { retried, ..self.record(plan, events, &gathered)? })
    }

    /// The plan, if it can be written here, once the folder has what the last write owed it and
    /// the log has what other programs have added to Shipyard's files.
    fn load_to_write(&mut self, writer: &Writer) -> Result<Plan> {
        self.check_writable()?;
        self.check_memory_dir()?;
        let plan = self.load()?;
        self.catch_up(&plan)?;
        if plan.phases.is_some() { self.take_in(plan, writer, None) } else { Ok(plan) }
    }

    /// Repairs the folder before a write. A file that cannot be written stops the write only if
    /// the plan is already held for it; otherwise the event is stored first.
    pub fn mend(&mut self, plan: &Plan) -> Result<()> {
        match self.align(plan, &[], Trust::Caches) {
            Ok(repaired) => {
                for fault in repaired {
                    self.session
                        .ledger
                        .notice(format!("Repaired {}: {}.", fault.file, fault.problem));
                }
                self.cache.files.failure = None;
                Ok(())
            }
            Err(error) if self.cache.files.failure.is_some() => {
                self.save_cache()?;
                let last = plan.position.events;
                let message = format!(
                    "the plan is held, and nothing was added after event {last}, which is stored: {error}"
                );
                Err(Error::new(
                    Code::Held,
                    message,
                    "Make that file writable, then run `planlog rebuild`.",
                ))
            }
            Err(_) => Ok(self.session.store().check()?),
        }
    }

    /// Applies `events` to `plan`, commits them, and writes the files.
    pub fn record(
        &mut self,
        mut plan: Plan,
        events: Vec<Event>,
        gathered: &Gathered,
    ) -> Result<Outcome> {
        let overrides = plan.position.overrides.clone();
        let stage = plan.position.current.filter(|_| self.cache.files.written.is_some());
        let (settled, mut log) = (plan.spec.settled, Vec::new());
        if events.iter().filter_map(Event::action).any(Action::revises_history) {
            log = [self.events()?, &events].concat();
            plan = Plan::replay(&log).unwrap_or(plan);
            self.cache.files.written = None;
        } else {
            // A new plan's first event has been applied already, to make the plan.
            let unapplied = events.iter().filter(|event| !event.entry.parents().is_empty());
            unapplied.for_each(|event| plan.apply(event));
        }
        if !events.is_empty() {
            self.put_blobs(&events, &gathered.blobs)?;
            self.note_overtaken(&plan, &events, settled)?;
            self.commit(&plan, &events)?;
        }
        let mut written = self.align(&plan, &events, Trust::Caches).map(drop);
        self.note_spec(&plan, gathered);
        self.cache.files.failure = written.as_ref().err().map(Error::to_string);
        written = written.and(self.save_cache());
        if plan.position.current != stage && !events.is_empty() {
            written = written.and(self.mark_stage_start(&plan));
        }
        if plan.position.overrides != overrides {
            written =
                written.and_then(|()| self.session.write_overrides(&self.record.home).map(drop));
        }
        match written {
            Err(error) if !events.is_empty() => {
                let last = plan.position.events;
                let message = format!(
                    "event {last} was stored, but then a file could not be written: {error}"
                );
                let hint = "Do not repeat the command. Make that file writable, then run `planlog rebuild`.";
                Err(Error::new(Code::Stored, message, hint))
            }
            written => written.map(|()| Outcome {
                standing: self.standing(),
                plan,
                events,
                log,
                retried: None,
            }),
        }
    }

    fn put_blobs(&self, events: &[Event], blobs: &BTreeMap<BlobHash, Vec<u8>>) -> Result<()> {
        for version in events.iter().filter_map(Event::action).flat_map(Action::versions) {
            if let Some(bytes) = blobs.get(&version.blob) {
                self.session.store().put_blob(version.blob, bytes)?;
            }
        }
        Ok(())
    }

    /// Stamps a spec that is as recorded, so that later commands need not read it.
    fn note_spec(&mut self, plan: &Plan, gathered: &Gathered) {
        let spec = plan.position.spec_file.as_str();
        let recorded = plan.document(spec).map(|version| version.text);
        match gathered.facts.documents.get(spec) {
            Some(Ok(draft)) if Some(draft.version.text) == recorded => {
                self.cache
                    .files
                    .stamps
                    .extend(gathered.spec_stamp.map(|stamp| (spec.into(), stamp)));
            }
            Some(_) => _ = self.cache.files.stamps.remove(spec),
            None => {}
        }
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
                && !self.is_untouched(file)
                && let Ok(Some(bytes)) = self.folder.read(file)
            {
                parts(file, &bytes)?;
            }
        }
        Ok(())
    }
}
