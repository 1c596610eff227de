//! Keeps a dual plan's state in Kiln's own terms.

use planlog_format::Timestamp;

use super::{AUTOMATIC_VALIDATIONS, JUDGED, KilnSettings, Milestone, automatic_replans, settings};
use crate::event::Action;
use crate::model::{GateKind, Purpose, StageKey};
use crate::registry::Extension;
use crate::state::{Plan, Position};
use crate::words::list;
use crate::{own_actions, record_actions, unit_actions};

/// Updates the plan's [`KilnState`](super::KilnState) after an action has been applied.
pub(super) fn apply(plan: &mut Plan, at: Timestamp, action: &Action) {
    let position = &plan.position;
    let Extension::Kiln(state) = &mut plan.extension else { return };
    let Some(settings) = settings(position) else { return };

    let own = milestone_of_action(position, settings, action);
    for (milestone, text) in own.into_iter().chain(milestones_of_move(position, action)) {
        state.events.push((at, milestone, text));
    }
    if let Action::Replied { stage, .. } = action
        && purpose_of(position, stage) == Some(Purpose::Validate)
    {
        let judged = JUDGED.into_iter().filter_map(|name| plan.documents.get_key_value(name));
        state.validated = judged.map(|(name, (version, _))| (name.clone(), *version)).collect();
    }
    if let Some(phases) = action.answer().and_then(|answered| answered.phases) {
        state.approved = Some((at, phases));
    }
    if matches!(action, Action::Reopened { stage: Some(_) }) {
        state.approved = None;
    }
}

/// The line of `planning_state.md` that says what `action` itself did, if there is such a line.
#[deny(clippy::wildcard_enum_match_arm)]
fn milestone_of_action(
    position: &Position,
    settings: &KilnSettings,
    action: &Action,
) -> Option<(Milestone, String)> {
    match action {
        Action::Created(_) => Some((Milestone::PlanStart, "Stage 2 planning started.".into())),
        Action::Completed(done) => {
            milestone_of_completion(purpose_of(position, &done.stage)?, settings)
        }
        Action::Replied { stage, turn, .. } => {
            if purpose_of(position, stage) != Some(Purpose::Validate) {
                return None;
            }
            Some((Milestone::ValidateComplete, format!("Verdict: {}.", list(turn.vote))))
        }
        Action::StepFailed { turn, .. } => {
            Some((Milestone::Error, format!("No reply from {}.", turn.role)))
        }
        Action::Answered(answered) => {
            let phases = answered.phases?;
            let text = format!("Operator approved; phase_total={phases}; handoff to Stage 3.");
            Some((Milestone::PlanComplete, text))
        }
        Action::Paused { .. } | Action::Abandoned { .. } => {
            Some((Milestone::Halt, "Planning was stopped before approval.".into()))
        }

        Action::Imported(_)
        | Action::Triaged { .. }
        | Action::Skipped { .. }
        | Action::Regressed(_)
        | Action::Rechecked { .. }
        | Action::Asked { .. }
        | Action::RosterAdjusted(_)
        | Action::FindingAdded(_)
        | Action::Verdict { .. }
        | Action::ReviewersChosen { .. }
        | Action::Saved(_)
        | Action::Resumed {}
        | Action::Archived { .. }
        | Action::Reopened { .. }
        | Action::Forked { .. }
        | Action::Undone { .. }
        | Action::Redone { .. }
        | Action::Settled { .. }
        | Action::Sealed { .. }
        | Action::Redaction(_)
        | Action::GapsAccepted { .. }
        | record_actions!()
        | unit_actions!()
        | own_actions!() => None,
    }
}

fn milestone_of_completion(
    purpose: Purpose,
    settings: &KilnSettings,
) -> Option<(Milestone, String)> {
    match purpose {
        Purpose::Draft => Some((Milestone::PlanComplete, "Both drafts are in plans/.".into())),
        Purpose::Debate => {
            let text = format!("Debate ended (mode {}).", settings.debate_mode);
            Some((Milestone::DebateComplete, text))
        }
        Purpose::Synthesis => {
            Some((Milestone::SynthesisComplete, "The master plan is written.".into()))
        }
        _ => None,
    }
}

/// The lines that say where `action` took the plan: past the debate, into a validation, or to a
/// gate that blocks it.
fn milestones_of_move(position: &Position, action: &Action) -> Vec<(Milestone, String)> {
    let mut lines = Vec::new();
    let advance = action.advance();
    if advance.is_some_and(|advance| !advance.passed.is_empty()) {
        lines.push((Milestone::DebateComplete, "Debate skipped (mode 1).".into()));
    }
    let next = advance.and_then(|advance| advance.next.as_ref());
    let entered = next.or(action.regression().map(|regressed| &regressed.to));
    if entered.and_then(|key| purpose_of(position, key)) == Some(Purpose::Validate) {
        let attempt = match automatic_replans(position) {
            Some(replans) => format!("attempt {}/{AUTOMATIC_VALIDATIONS}", replans + 1),
            None => "for the operator".into(),
        };
        lines.push((Milestone::ValidateStart, format!("Validation started ({attempt}).")));
    }
    for gate in action.gates().filter(|gate| gate.kind == GateKind::Blocked) {
        lines.push((Milestone::Halt, gate.reason.clone().unwrap_or_default()));
    }
    lines
}

fn purpose_of(position: &Position, key: &StageKey) -> Option<Purpose> {
    Some(position.stages[position.index_of(key)?].def.purpose)
}

/// A dual plan ends with its approval. If a merge opens the operator's gate again, the plan is no
/// longer approved and returns to its last stage.
pub(super) fn return_to_operator_gate(plan: &mut Plan, at: Timestamp) {
    let Extension::Kiln(state) = &mut plan.extension else { return };
    let position = &mut plan.position;
    if state.approved.is_some()
        && let Some(open) = position.gates.iter().find(|open| open.gate.kind == GateKind::Operator)
    {
        state.approved = None;
        let index = open.gate.stages.first().and_then(|key| position.index_of(key));
        position.enter(index, Some(at));
    }
}
