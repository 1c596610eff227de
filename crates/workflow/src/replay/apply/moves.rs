//! Applies the part of an event that moves the plan: stages, gates, pausing and closing.

use super::EventContext;
use crate::event::{Action, Advance, Completed, Regressed};
use crate::model::{
    Adjustment, Confidence, Extras, Gate, Regression, StageKey, Triage, TriggerType,
};
use crate::state::{Plan, Position, Rerun};
use crate::{own_actions, record_actions, unit_actions};

impl Plan {
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(super) fn apply_moves(&mut self, context: EventContext, action: &Action) {
        let position = &mut self.position;
        match action {
            Action::Imported(imported) => self.import(context, imported),
            Action::Triaged { triage, .. } => position.set_triage(context, triage),
            Action::Completed(completed) => self.complete_stage(context, completed),
            Action::Skipped { stage, reason, confidence, advance } => {
                position.skip_stage(context, stage, reason, *confidence, advance);
            }
            Action::Regressed(regressed) => self.regress(context, regressed),
            Action::Rechecked { stage } | Action::Reopened { stage: Some(stage) } => {
                self.repeat_stage(context, stage);
            }
            Action::Answered(answered) => self.apply_answer(context, answered),
            Action::Asked { stage, gates, .. } => self.ask(context, stage, gates),
            Action::RosterAdjusted(adjustment) => position.adjust_roster(context, adjustment),
            Action::FindingAdded(review) => self.apply_review(context, review, None),
            Action::Verdict { review, ruling, turn, .. } => {
                self.apply_verdict(context, review, *ruling, turn.as_ref());
            }
            Action::ReviewersChosen { stage, roles } => position.choose_reviewers(stage, roles),
            Action::Saved(saved) => {
                position.ask_approvals_again(context, saved);
                self.apply_spec_edit(context.envelope.at, saved);
            }
            Action::Forked { .. } => {
                position.origin = context.id;
                position.forked = true;
            }
            Action::GapsAccepted { .. } => self.accept_gaps(context),
            Action::Paused { .. } => position.paused = true,
            Action::Resumed {} => position.paused = false,
            Action::Abandoned { .. } => position.abandoned = true,
            Action::Archived { .. } => position.archived = true,
            Action::Reopened { stage: None } => {
                position.paused = false;
                position.abandoned = false;
                position.archived = false;
            }
            // An undo, a redo and the answer to a merge gate act through the timeline.
            Action::Undone { .. }
            | Action::Redone { .. }
            | Action::Settled { .. }
            | Action::Created(_)
            | Action::Sealed { .. }
            | Action::Redaction(_)
            | Action::Replied { .. }
            | Action::StepFailed { .. }
            | record_actions!()
            | unit_actions!()
            | own_actions!() => {}
        }
    }

    /// Returns to a stage for a new pass, leaving the other stages' results as they are.
    fn repeat_stage(&mut self, context: EventContext, key: &StageKey) {
        let Some(index) = self.position.index_of(key) else { return };
        self.position.stages[index].begin_pass(context.id, self.findings.len());
        self.position.enter(Some(index), Some(context.envelope.at));
    }

    /// Opens the gates in which a stage's work ends.
    fn ask(&mut self, context: EventContext, key: &StageKey, gates: &[Gate]) {
        if let Some(stage) = self.position.stage_mut(key)
            && stage.pass.roster.rerun == Rerun::Due
        {
            stage.pass.roster.rerun = Rerun::Done;
        }
        self.position.open_gates(context, gates.iter().cloned());
        self.reopen_deferred_tasks(gates);
    }

    fn complete_stage(&mut self, context: EventContext, completed: &Completed) {
        let at = context.envelope.at;
        let revision = self.position.revision;
        let Some(stage) = self.position.stage_mut(&completed.stage) else { return };
        stage.complete(at, revision);
        stage.confidence = completed.confidence;
        stage.note.clone_from(&completed.note);
        stage.pass.carried = completed.carried.is_some();
        stage.pass.shortfall = completed.shortfall;
        let reviewed_spec = completed.review.spec;
        if reviewed_spec.is_some() && reviewed_spec != self.spec.settled_text() {
            stage.pass.outdated = true;
        }
        if let Some(reading) = &completed.spec {
            self.settle_spec(at, reading);
        }
        if let Some(digest) = &completed.premortem {
            self.premortem = digest.clone();
        }
        self.position.open_review_gate(context, &completed.review);
        self.position.open_gates(context, completed.halt.clone());
        self.position.advance(context, &completed.advance, Some(at));
    }

    pub(super) fn regress(&mut self, context: EventContext, regressed: &Regressed) {
        let at = context.envelope.at;
        let position = &mut self.position;
        let Some(target) = position.index_of(&regressed.to) else { return };
        for key in regressed.invalidated.iter().chain([&regressed.to]) {
            if let Some(stage) = position.stage_mut(key) {
                stage.begin_pass(context.id, self.findings.len());
            }
        }
        // A gate that would complete an invalidated stage has nothing left to ask about.
        let is_invalidated = |key: &StageKey| regressed.invalidated.contains(key);
        position.gates.retain(|open| {
            !(open.gate.kind.ends_its_stage() && open.gate.stages.iter().any(is_invalidated))
        });
        position.enter(Some(target), Some(at));
        position.count_regression(context, regressed);
        position.open_gates(context, regressed.halt.clone());
        self.documents.retain(|name, _| !regressed.discarded.contains(name));
        self.begin_revision(at, &regressed.reason, self.spec_document());
    }
}

impl Position {
    /// Replaces the triage, and with it any override of an earlier triage's recommendation.
    fn set_triage(&mut self, context: EventContext, triage: &Triage) {
        self.overrides.retain(|earlier| earlier.paths.is_none());
        if triage.is_override()
            && let Some(reason) = &triage.reason
        {
            self.note_override(context, Some((triage.recommended, triage.path)), reason);
        }
        self.triage = Some(triage.clone());
    }

    fn skip_stage(
        &mut self,
        context: EventContext,
        key: &StageKey,
        reason: &str,
        confidence: Option<Confidence>,
        advance: &Advance,
    ) {
        let at = context.envelope.at;
        let Some(stage) = self.stage_mut(key) else { return };
        stage.skip(reason.into());
        stage.skipped = Some(at);
        if confidence.is_some() {
            stage.confidence = confidence;
            stage.note = Some(reason.into());
        }
        self.advance(context, advance, Some(at));
    }

    fn adjust_roster(&mut self, context: EventContext, adjustment: &Adjustment) {
        let Some(stage) = self.stage_mut(&adjustment.stage) else { return };
        stage.pass.roster.adjust(adjustment);
        self.gates.retain(|open| !open.gate.kind.is_roster());
        self.open_gates(context, adjustment.gate.clone());
    }

    /// Choosing a role again forgets its failures, so that its step is offered once more.
    fn choose_reviewers(&mut self, key: &StageKey, roles: &[String]) {
        let Some(stage) = self.stage_mut(key) else { return };
        stage.pass.reviewers = roles.to_vec();
        stage.pass.turns.retain(|turn| turn.failure.is_none() || !roles.contains(&turn.role));
    }

    /// Raises the revision, spends the budget, and adds the regression to its log.
    fn count_regression(&mut self, context: EventContext, regressed: &Regressed) {
        self.revision = self.revision.saturating_add(1);
        if !regressed.free {
            self.regressions = self.regressions.saturating_add(1);
        }
        let (trigger_type, trigger) = match regressed.triggers.first() {
            Some(trigger) => (TriggerType::Automatic, trigger.as_str()),
            None => (TriggerType::Manual, "manual"),
        };
        self.regression_log.push(Regression {
            from_stage: regressed.from.clone(),
            to_stage: regressed.to.clone(),
            trigger_type,
            trigger: trigger.into(),
            reason: regressed.reason.clone(),
            timestamp: Some(context.envelope.at),
            revision: Some(self.revision),
            extras: Extras::default(),
        });
    }
}
