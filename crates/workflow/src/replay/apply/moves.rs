//! The half of an event that moves the plan: stages, gates, pausing and closing.

use planlog_format::{EventId, Timestamp};

use super::EventContext;
use crate::event::{Action, Advance, Answered, Completed, Created, Regressed, Review};
use crate::model::StageStatus::*;
use crate::model::{
    Answer, DocName, Extras, GateKind, Purpose, Regression, Ruling, StageDef, StageKey, TaskReader,
    TriagePath, TriggerType,
};
use crate::registry::Flow;
use crate::state::{Hold, Override, Pass, Plan, Position, Rerun, Stage};

impl Plan {
    pub(super) fn apply_moves(&mut self, origin: EventContext, action: &Action) {
        let (at, position) = (origin.envelope.at, &mut self.position);
        match action {
            Action::Imported(imported) => self.import(origin, imported),
            Action::Triaged { triage, .. } => {
                position.overrides.retain(|earlier| earlier.paths.is_none());
                if let Some(reason) = triage.reason.as_ref().filter(|_| triage.is_override()) {
                    position.note_override(origin, Some((triage.recommended, triage.path)), reason);
                }
                position.triage = Some(triage.clone());
            }
            Action::Completed(completed) => self.complete(origin, completed),
            Action::Skipped { stage, reason, confidence, advance } => {
                let Some(stage) = position.stage_mut(stage) else { return };
                stage.skip(reason.clone(), false);
                (stage.skipped, stage.confidence) = (Some(at), *confidence);
                stage.note = confidence.map(|_| reason.clone());
                position.advance(origin, advance, Some(at));
            }
            Action::Regressed(regressed) => self.regress(origin, regressed),
            Action::Rechecked { stage } | Action::Reopened { stage: Some(stage) } => {
                let Some(index) = position.index_of(stage) else { return };
                position.stages[index].begin_pass(origin.id, self.findings.len());
                position.enter(Some(index), Some(at));
            }
            Action::Answered(answered) => self.answer(origin, answered),
            Action::Asked { stage, gates, .. } => {
                if let Some(stage) =
                    position.stage_mut(stage).filter(|s| s.pass.roster.rerun == Rerun::Due)
                {
                    stage.pass.roster.rerun = Rerun::Done;
                }
                position.open_gates(origin, gates.clone());
                self.ask_again(gates);
            }
            Action::RosterAdjusted(adjustment) => {
                let Some(stage) = position.stage_mut(&adjustment.stage) else { return };
                stage.pass.roster.adjust(adjustment);
                position.gates.retain(|open| !open.gate.kind.is_roster());
                position.open_gates(origin, adjustment.gate.clone());
            }
            Action::FindingAdded(review) => self.review(origin, review, None),
            Action::Verdict { review, ruling, turn, .. } => {
                self.review(origin, review, *ruling);
                // In a merge, an amendment that the reviewer never saw may come first.
                let settled = self.spec.settled.map(|version| version.text);
                let is_outdated = review.spec.is_some()
                    && (review.spec != settled || self.is_amended_elsewhere(origin));
                if let Some(stage) = self.reviewed_stage(origin, review.stage.as_ref()) {
                    stage.pass.judged |= turn.is_none();
                    stage.pass.outdated = is_outdated;
                }
            }
            Action::ReviewersChosen { stage, roles } => {
                let Some(Stage { pass, .. }) = position.stage_mut(stage) else { return };
                pass.reviewers.clone_from(roles);
                pass.turns.retain(|turn| turn.failure.is_none() || !roles.contains(&turn.role));
            }
            Action::Saved(saved) => {
                position.ask_approvals_again(origin, saved);
                self.amend(at, saved);
            }
            Action::Forked { .. } => (position.origin, position.forked) = (origin.id, true),
            Action::GapsAccepted { .. } => self.accept_gaps(origin),
            Action::Paused { .. } => position.paused = true,
            Action::Resumed {} => position.paused = false,
            Action::Abandoned { .. } => position.abandoned = true,
            Action::Archived { .. } => position.archived = true,
            Action::Reopened { stage: None } => {
                (position.paused, position.abandoned, position.archived) = (false, false, false);
            }
            _ => {}
        }
    }

    fn review(&mut self, origin: EventContext, review: &Review, ruling: Option<Ruling>) {
        if review.stage.as_ref().is_some_and(|key| self.is_out_of_reach(origin, key)) {
            return;
        }
        if let Some(stage) = self.reviewed_stage(origin, review.stage.as_ref()) {
            stage.pass.reviewed = true;
            stage.ruling = ruling.or(stage.ruling);
        }
        self.position.open_review_gate(origin, review);
    }

    /// The stage that a review or a reply counts for. There is none if another branch has begun a
    /// new pass of it, or has amended the spec while its panel was sitting.
    pub(super) fn reviewed_stage(
        &mut self,
        origin: EventContext,
        key: Option<&StageKey>,
    ) -> Option<&mut Stage> {
        let index = self.position.index_of(key?)?;
        let Stage { def, status, pass, .. } = &self.position.stages[index];
        let is_sitting = def.purpose == Purpose::Panel && !status.is_done();
        let is_stale = !origin.knows_pass(pass)
            || (is_sitting && self.is_amended_elsewhere(origin))
            || self.is_out_of_reach(origin, &def.key);
        if is_stale { None } else { Some(&mut self.position.stages[index]) }
    }

    fn is_amended_elsewhere(&self, origin: EventContext) -> bool {
        self.spec.edits().any(|edit| !origin.has_seen(edit.event))
    }

    /// Execution is complete only for the spec that its author saw. If another branch has amended
    /// that, the plan is back in execution, whichever of the two events came first in replay.
    pub(super) fn return_to_execution(&mut self, origin: EventContext, action: &Action) {
        let position = &self.position;
        let Some(execution) = position.index_for(Purpose::Execute) else { return };
        let ends_execution = |action: &Action| match action {
            Action::Completed(completed) => position.index_of(&completed.stage) >= Some(execution),
            Action::Skipped { stage, .. } => position.index_of(stage) > Some(execution),
            _ => false,
        };
        let has_left = position.current.is_none_or(|current| current > execution);
        if !has_left || position.stages[execution].status == Skipped {
            return;
        }
        let is_outdated = if ends_execution(action) {
            self.is_amended_elsewhere(origin)
        } else {
            self.spec.edits().any(|edit| edit.event == origin.id)
                && origin.unseen().any(|(_, other)| ends_execution(other))
        };
        if is_outdated {
            let stage = &mut self.position.stages[execution];
            let started = stage.started;
            stage.completed = None;
            self.position.enter(Some(execution), started);
        }
    }

    fn complete(&mut self, origin: EventContext, completed: &Completed) {
        let (at, revision) = (origin.envelope.at, self.position.revision);
        let Some(stage) = self.position.stage_mut(&completed.stage) else { return };
        stage.complete(at, revision);
        stage.confidence = completed.confidence;
        stage.note.clone_from(&completed.note);
        stage.pass.carried = completed.carried.is_some();
        stage.pass.outdated |= completed
            .review
            .spec
            .is_some_and(|seen| Some(seen) != self.spec.settled.map(|version| version.text));
        if let Some(reading) = &completed.spec {
            self.settle_spec(at, reading);
        }
        if let Some(digest) = &completed.premortem {
            self.premortem = digest.clone();
        }
        self.position.open_review_gate(origin, &completed.review);
        self.position.open_gates(origin, completed.halt.clone());
        self.position.advance(origin, &completed.advance, Some(at));
    }

    fn regress(&mut self, origin: EventContext, regressed: &Regressed) {
        let (at, position) = (origin.envelope.at, &mut self.position);
        let Some(target) = position.index_of(&regressed.to) else { return };
        for key in regressed.invalidated.iter().chain([&regressed.to]) {
            if let Some(stage) = position.stage_mut(key) {
                stage.begin_pass(origin.id, self.findings.len());
            }
        }
        let is_undone = |key: &StageKey| regressed.invalidated.contains(key);
        position.gates.retain(|open| {
            !(open.gate.kind.ends_its_stage() && open.gate.stages.iter().any(is_undone))
        });
        position.enter(Some(target), Some(at));
        position.revision = position.revision.saturating_add(1);
        position.regressions = position.regressions.saturating_add((!regressed.free).into());
        let automatic = regressed.triggers.first().map(|trigger| trigger.as_str());
        position.regression_log.push(Regression {
            from_stage: regressed.from.clone(),
            to_stage: regressed.to.clone(),
            trigger_type: automatic.map_or(TriggerType::Manual, |_| TriggerType::Automatic),
            trigger: automatic.unwrap_or("manual").into(),
            reason: regressed.reason.clone(),
            timestamp: Some(at),
            revision: Some(position.revision),
            extras: Extras::default(),
        });
        position.open_gates(origin, regressed.halt.clone());
        self.documents.retain(|name, _| !regressed.discarded.contains(name));
        self.begin_revision(at, &regressed.reason, self.document(self.position.spec_file.as_str()));
    }

    fn answer(&mut self, origin: EventContext, answered: &Answered) {
        let Answered { gate, option, reason, stages, .. } = answered;
        // Giving up leaves the question open, in case the plan is taken up again.
        if answered.gives_up() {
            self.position.abandoned = true;
            self.position.archived |= *option == Answer::Restart;
            return;
        }
        self.settle_questions(origin, answered);
        let (at, position) = (origin.envelope.at, &mut self.position);
        position.open_gates(origin, answered.gates.clone());
        if *gate == GateKind::Halt {
            position.note_override(origin, None, reason.as_deref().unwrap_or_default());
        }
        for stage in position.stages.iter_mut().filter(|stage| stages.contains(&stage.def.key)) {
            stage.pass.turns.retain(|turn| turn.failure.is_none() || *option != Answer::Retry);
            stage.pass.low_accepted |= *gate == GateKind::Halt;
            if answered.advance.is_some() {
                stage.complete(at, position.revision);
            }
        }
        answered.advance.iter().for_each(|advance| position.advance(origin, advance, Some(at)));
        answered.regression.iter().for_each(|regressed| self.regress(origin, regressed));
    }

    /// The part of an answer that concerns its questions and their findings, and moves no stage.
    pub(super) fn settle_questions(&mut self, origin: EventContext, answered: &Answered) {
        let Answered { gate, subject, option, findings, .. } = answered;
        let is_on_unit = subject.as_ref().is_some_and(|id| self.spec.has_unit(id));
        match gate {
            // The unit's status goes with this gate, so the two are changed together.
            GateKind::Task if is_on_unit => {}
            _ if answered.approves_documents() => self.approve(origin, answered),
            _ => _ = self.position.settle(answered, |question| origin.answers(question)),
        }
        match option {
            Answer::Block => self.change_findings(findings, |f| f.hold = Some(Hold::Plan)),
            Answer::Amend => self.change_findings(findings, |f| f.hold = Some(Hold::Execution)),
            _ => {}
        }
    }
}

impl Position {
    pub(super) fn new(origin: EventId, at: Timestamp, created: &Created) -> Self {
        let flow = Flow::of(created);
        let has_triage = created.workflow.has_triage();
        let usual_reader = if has_triage { TaskReader::Spec } else { TaskReader::Plan };
        let mut position = Self {
            workflow: created.workflow.name.clone(),
            budget: created.workflow.budget,
            root: created.workflow.root.clone(),
            may_be_advisory: created.workflow.may_be_advisory,
            needs_confidence: created.workflow.needs_confidence.unwrap_or(has_triage),
            reader: created.workflow.reader.unwrap_or(usual_reader),
            spec_file: DocName::known(flow.habits().spec_file),
            flow,
            origin,
            forked: false,
            events: 0,
            head: origin,
            last_move: origin,
            heads: Vec::new(),
            depth: 0,
            unknown_event: None,
            created: at,
            updated: at,
            summary: created.summary.clone(),
            mode: created.mode,
            stated_preference: created.preference,
            triage: None,
            stages: created.workflow.stages.iter().cloned().map(Stage::new).collect(),
            current: None,
            revision: 1,
            regressions: 0,
            regression_log: Vec::new(),
            gates: Vec::new(),
            overrides: Vec::new(),
            assessed: Vec::new(),
            redactions: 0,
            session: Some(format!("planlog-{}", origin.short())),
            paused: false,
            abandoned: false,
            archived: false,
        };
        if let Some(first) = position.spec_files().first() {
            position.spec_file = first.clone();
        }
        position.enter(Some(0).filter(|_| !position.stages.is_empty()), Some(at));
        position
    }

    pub(super) fn stage_mut(&mut self, key: &StageKey) -> Option<&mut Stage> {
        self.stages.iter_mut().find(|stage| stage.def.key == *key)
    }

    /// Makes a stage the one in progress. One that this interrupts waits for its turn again.
    pub(crate) fn enter(&mut self, index: Option<usize>, at: Option<Timestamp>) {
        self.current = index;
        for (other, stage) in self.stages.iter_mut().enumerate() {
            if Some(other) == index && stage.status != InProgress {
                (stage.status, stage.started) = (InProgress, at);
                (stage.skip_reason, stage.off_path) = (None, false);
            } else if Some(other) != index && stage.status == InProgress {
                stage.status = if stage.pass.can_carry { NeedsRevalidation } else { Pending };
            }
        }
    }

    pub(super) fn advance(
        &mut self,
        origin: EventContext,
        advance: &Advance,
        at: Option<Timestamp>,
    ) {
        let off_path = format!("not on the {} path", self.path().unwrap_or(TriagePath::Full));
        for stage in &mut self.stages {
            if advance.passed.contains(&stage.def.key) {
                stage.skip(advance.because.as_ref().unwrap_or(&off_path).clone(), true);
            } else if advance.skipped.contains(&stage.def.key) {
                stage.skip("skipped at a gate".into(), false);
            }
        }
        self.enter(advance.next.as_ref().and_then(|key| self.index_of(key)), at);
        self.open_gates(origin, advance.gates.clone());
    }

    fn note_override(
        &mut self,
        origin: EventContext,
        paths: Option<(TriagePath, TriagePath)>,
        reason: &str,
    ) {
        let (event, at, stage) = (origin.id, origin.envelope.at, self.stage_key());
        self.overrides.push(Override { event, at, paths, reason: reason.into(), stage });
    }
}

impl Stage {
    fn new(def: StageDef) -> Self {
        Self {
            def,
            status: Pending,
            started: None,
            completed: None,
            revision: None,
            confidence: None,
            note: None,
            skipped: None,
            skip_reason: None,
            off_path: false,
            ruling: None,
            pass: Pass::default(),
            extras: Extras::default(),
        }
    }

    fn complete(&mut self, at: Timestamp, revision: u32) {
        (self.status, self.completed, self.revision) = (Complete, Some(at), Some(revision));
    }

    fn skip(&mut self, reason: String, off_path: bool) {
        (self.status, self.skip_reason, self.off_path) = (Skipped, Some(reason), off_path);
        (self.started, self.completed, self.confidence, self.note) = (None, None, None, None);
        self.pass.outdated = false;
    }

    pub(super) fn begin_pass(&mut self, cause: EventId, findings_before: usize) {
        let can_carry = self.status == Complete || self.pass.reviewed || self.pass.can_carry;
        self.pass = Pass { cause: Some(cause), findings_before, can_carry, ..Pass::default() };
        (self.status, self.completed, self.skip_reason) = (NeedsRevalidation, None, None);
    }
}
