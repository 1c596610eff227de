//! The half of an event that moves the plan: stages, gates, pausing and closing.

use super::EventContext;
use crate::event::{Action, Completed, Regressed};
use crate::model::{Extras, Regression, StageKey, TriggerType};
use crate::state::{Plan, Rerun, Stage};

impl Plan {
    pub(super) fn apply_moves(&mut self, context: EventContext, action: &Action) {
        let (at, position) = (context.envelope.at, &mut self.position);
        match action {
            Action::Imported(imported) => self.import(context, imported),
            Action::Triaged { triage, .. } => {
                position.overrides.retain(|earlier| earlier.paths.is_none());
                if let Some(reason) = triage.reason.as_ref().filter(|_| triage.is_override()) {
                    position.note_override(
                        context,
                        Some((triage.recommended, triage.path)),
                        reason,
                    );
                }
                position.triage = Some(triage.clone());
            }
            Action::Completed(completed) => self.complete_stage(context, completed),
            Action::Skipped { stage, reason, confidence, advance } => {
                let Some(stage) = position.stage_mut(stage) else { return };
                stage.skip(reason.clone(), false);
                (stage.skipped, stage.confidence) = (Some(at), *confidence);
                stage.note = confidence.map(|_| reason.clone());
                position.advance(context, advance, Some(at));
            }
            Action::Regressed(regressed) => self.regress(context, regressed),
            Action::Rechecked { stage } | Action::Reopened { stage: Some(stage) } => {
                let Some(index) = position.index_of(stage) else { return };
                position.stages[index].begin_pass(context.id, self.findings.len());
                position.enter(Some(index), Some(at));
            }
            Action::Answered(answered) => self.apply_answer(context, answered),
            Action::Asked { stage, gates, .. } => {
                if let Some(stage) =
                    position.stage_mut(stage).filter(|s| s.pass.roster.rerun == Rerun::Due)
                {
                    stage.pass.roster.rerun = Rerun::Done;
                }
                position.open_gates(context, gates.clone());
                self.reopen_deferred_tasks(gates);
            }
            Action::RosterAdjusted(adjustment) => {
                let Some(stage) = position.stage_mut(&adjustment.stage) else { return };
                stage.pass.roster.adjust(adjustment);
                position.gates.retain(|open| !open.gate.kind.is_roster());
                position.open_gates(context, adjustment.gate.clone());
            }
            Action::FindingAdded(review) => self.apply_review(context, review, None),
            Action::Verdict { review, ruling, turn, .. } => {
                self.apply_review(context, review, *ruling);
                // In a merge, an amendment that the reviewer never saw may come first.
                let settled = self.spec.settled.map(|version| version.text);
                let is_outdated = review.spec.is_some()
                    && (review.spec != settled || self.is_amended_elsewhere(context));
                if let Some(stage) = self.reviewed_stage(context, review.stage.as_ref()) {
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
                position.ask_approvals_again(context, saved);
                self.apply_spec_edit(at, saved);
            }
            Action::Forked { .. } => (position.origin, position.forked) = (context.id, true),
            Action::GapsAccepted { .. } => self.accept_gaps(context),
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

    fn complete_stage(&mut self, context: EventContext, completed: &Completed) {
        let (at, revision) = (context.envelope.at, self.position.revision);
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
        self.position.open_review_gate(context, &completed.review);
        self.position.open_gates(context, completed.halt.clone());
        self.position.advance(context, &completed.advance, Some(at));
    }

    pub(super) fn regress(&mut self, context: EventContext, regressed: &Regressed) {
        let (at, position) = (context.envelope.at, &mut self.position);
        let Some(target) = position.index_of(&regressed.to) else { return };
        for key in regressed.invalidated.iter().chain([&regressed.to]) {
            if let Some(stage) = position.stage_mut(key) {
                stage.begin_pass(context.id, self.findings.len());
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
        position.open_gates(context, regressed.halt.clone());
        self.documents.retain(|name, _| !regressed.discarded.contains(name));
        self.begin_revision(at, &regressed.reason, self.document(self.position.spec_file.as_str()));
    }
}
