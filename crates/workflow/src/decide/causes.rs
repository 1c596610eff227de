//! Which earlier events prompted a new one. `why` and `blame` follow these links.

use planlog_format::EventId;

use crate::event::{Action, Answered, Saved};
use crate::model::RecordId;
use crate::state::Plan;
use crate::{lifecycle_actions, own_actions, record_actions};

/// The events in `plan` that prompted `action`, sorted and each once.
#[deny(clippy::wildcard_enum_match_arm)]
#[expect(unreachable_patterns, reason = "`record_actions!` stands for the rest of its group")]
pub(super) fn of(plan: &Plan, action: &Action) -> Vec<EventId> {
    let mut causes = Vec::new();
    match action {
        Action::Settled { .. } => causes.extend(&plan.position.gates[0].raised_by),
        Action::Answered(answered) => causes.extend(askers(plan, answered)),
        Action::UnitDone(done) => causes.extend(done.claim),
        Action::UnitClaimed { .. } | Action::UnitFailed { .. } | Action::UnitReleased { .. } => {
            causes.extend(action.ended_claims());
        }
        Action::Regressed(regressed) => {
            if regressed.free {
                causes.extend(reviews_of_pass(plan));
            }
        }
        Action::Completed(_) | Action::Replied { .. } => causes.extend(cause_of_pass(plan)),
        Action::Saved(saved) => {
            causes.extend(makers(&saved.fixes));
            causes.extend(occasion_of_save(plan, saved));
        }
        Action::FindingsResolved { findings, .. } | Action::FindingsReopened { findings, .. } => {
            causes.extend(makers(findings));
        }
        Action::Decided { supersedes, .. } => {
            causes.extend(makers(supersedes.as_slice()));
            causes.extend(cause_of_pass(plan));
        }

        Action::Created(_)
        | Action::Imported(_)
        | Action::Triaged { .. }
        | Action::Skipped { .. }
        | Action::Rechecked { .. }
        | Action::Asked { .. }
        | Action::RosterAdjusted(_)
        | Action::CheckFailed { .. }
        | Action::FindingAdded(_)
        | Action::Verdict { .. }
        | Action::StepFailed { .. }
        | Action::ReviewersChosen { .. }
        | Action::Forked { .. }
        | Action::Undone { .. }
        | Action::Redone { .. }
        | Action::Sealed { .. }
        | Action::Redaction(_)
        | Action::GapsAccepted { .. }
        | record_actions!()
        | lifecycle_actions!()
        | own_actions!() => {}
    }
    causes.sort();
    causes.dedup();
    causes
}

/// The events that made these findings or decisions.
fn makers(records: &[RecordId]) -> impl Iterator<Item = EventId> {
    records.iter().map(|id| id.event)
}

/// The events that opened the gate which is being answered.
fn askers(plan: &Plan, answered: &Answered) -> impl Iterator<Item = EventId> {
    let gates = plan.position.gates.iter();
    gates
        .filter(|open| open.gate.kind == answered.gate && open.gate.subject == answered.subject)
        .flat_map(|open| open.raised_by.iter().copied())
}

/// The regression or recheck that began the current stage's pass.
fn cause_of_pass(plan: &Plan) -> Option<EventId> {
    plan.position.stage()?.pass.cause
}

/// The events that raised findings in the current stage's pass.
fn reviews_of_pass(plan: &Plan) -> impl Iterator<Item = EventId> {
    let key = plan.position.stage_key();
    let earlier = plan.position.stage().map_or(0, |stage| stage.pass.findings_before);
    let later = plan.findings.iter().skip(earlier);
    later.filter(move |(_, finding)| finding.stage == key).map(|(id, _)| id.event)
}

/// A draft of the spec follows from whatever began the pass. Fixes that come with no change of
/// their own are tied to the spec's last change.
fn occasion_of_save(plan: &Plan, saved: &Saved) -> Option<EventId> {
    if !plan.position.is_specified() {
        cause_of_pass(plan)
    } else if saved.amendment.is_none() && !saved.fixes.is_empty() {
        plan.spec.edits().next_back().map(|edit| edit.event)
    } else {
        None
    }
}
