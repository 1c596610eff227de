//! Builds a new plan's position, and changes the status of its stages.

use planlog_format::{EventId, Timestamp};

use super::EventContext;
use crate::event::{Advance, Created};
use crate::model::StageStatus::{Complete, InProgress, NeedsRevalidation, Pending, Skipped};
use crate::model::{DocName, Extras, StageDef, StageKey, TaskReader, TriagePath};
use crate::registry::Flow;
use crate::state::{Override, Pass, Position, Stage};

impl Position {
    /// The position of a plan whose first event, `origin`, has not been counted yet.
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
        if !position.stages.is_empty() {
            position.enter(Some(0), Some(at));
        }
        position
    }

    pub(super) fn stage_mut(&mut self, key: &StageKey) -> Option<&mut Stage> {
        self.stages.iter_mut().find(|stage| stage.def.key == *key)
    }

    /// Makes the stage at `index` the current stage, or ends the plan if there is no index. A stage
    /// that this interrupts waits for its turn again.
    pub(crate) fn enter(&mut self, index: Option<usize>, at: Option<Timestamp>) {
        self.current = index;
        for (other, stage) in self.stages.iter_mut().enumerate() {
            let is_entered = Some(other) == index;
            if is_entered && stage.status != InProgress {
                stage.status = InProgress;
                stage.started = at;
                stage.skip_reason = None;
                stage.off_path = false;
            } else if !is_entered && stage.status == InProgress {
                stage.status = if stage.pass.can_carry { NeedsRevalidation } else { Pending };
            }
        }
    }

    /// Skips the stages that `advance` passes over, enters the next stage and opens its gates.
    pub(super) fn advance(
        &mut self,
        context: EventContext,
        advance: &Advance,
        at: Option<Timestamp>,
    ) {
        let off_path_reason =
            format!("not on the {} path", self.path().unwrap_or(TriagePath::Full));
        for stage in &mut self.stages {
            if advance.passed.contains(&stage.def.key) {
                stage.skip(advance.because.as_ref().unwrap_or(&off_path_reason).clone());
                stage.off_path = true;
            } else if advance.skipped.contains(&stage.def.key) {
                stage.skip("skipped at a gate".into());
            }
        }
        self.enter(advance.next.as_ref().and_then(|key| self.index_of(key)), at);
        self.open_gates(context, advance.gates.clone());
    }

    pub(super) fn note_override(
        &mut self,
        context: EventContext,
        paths: Option<(TriagePath, TriagePath)>,
        reason: &str,
    ) {
        self.overrides.push(Override {
            event: context.id,
            at: context.envelope.at,
            paths,
            reason: reason.into(),
            stage: self.stage_key(),
        });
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

    pub(crate) fn complete(&mut self, at: Timestamp, revision: u32) {
        self.status = Complete;
        self.completed = Some(at);
        self.revision = Some(revision);
    }

    /// Marks the stage as skipped by choice, and clears any earlier result.
    pub(super) fn skip(&mut self, reason: String) {
        self.status = Skipped;
        self.skip_reason = Some(reason);
        self.off_path = false;
        self.started = None;
        self.completed = None;
        self.confidence = None;
        self.note = None;
        self.pass.outdated = false;
    }

    /// Starts a new pass, called for by the event `cause`, in which the stage must be revalidated.
    pub(super) fn begin_pass(&mut self, cause: EventId, findings_before: usize) {
        let can_carry = self.status == Complete || self.pass.reviewed || self.pass.can_carry;
        self.pass = Pass { cause: Some(cause), findings_before, can_carry, ..Pass::default() };
        self.status = NeedsRevalidation;
        self.completed = None;
        self.skip_reason = None;
    }
}
