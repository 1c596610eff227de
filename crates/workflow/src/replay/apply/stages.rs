//! Builds a new plan's position, and changes the status of its stages.

use planlog_format::{EventId, Timestamp};

use super::EventContext;
use crate::event::{Advance, Created};
use crate::model::StageStatus::{Complete, InProgress, NeedsRevalidation, Pending, Skipped};
use crate::model::{DocName, Extras, StageDef, StageKey, TaskReader, TriagePath};
use crate::registry::Flow;
use crate::state::{Override, Pass, Position, Stage};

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
        context: EventContext,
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
        self.open_gates(context, advance.gates.clone());
    }

    pub(super) fn note_override(
        &mut self,
        context: EventContext,
        paths: Option<(TriagePath, TriagePath)>,
        reason: &str,
    ) {
        let (event, at, stage) = (context.id, context.envelope.at, self.stage_key());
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

    pub(super) fn complete(&mut self, at: Timestamp, revision: u32) {
        (self.status, self.completed, self.revision) = (Complete, Some(at), Some(revision));
    }

    pub(super) fn skip(&mut self, reason: String, off_path: bool) {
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
