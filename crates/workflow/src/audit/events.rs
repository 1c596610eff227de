//! What an audit reports about a single event.

use super::Concern;
use super::imported::inherited;
use crate::event::{Action, Completed, Event, Regressed};
use crate::model::{Answer, GateKind, StageStatus};
use crate::replay::Fate;
use crate::state::Plan;
use crate::words::{count, list, list_some};

/// Why a move that was not undone does not count.
pub(super) fn void_move(fate: Fate) -> Option<(Concern, &'static str)> {
    match fate {
        Fate::Stands | Fate::Undone => None,
        Fate::Repeated => {
            Some((Concern::Overruled, "another branch made this move, so it counts once"))
        }
        Fate::Overruled => Some((Concern::Overruled, "this move does not count after a merge")),
        Fate::Stranded => {
            Some((Concern::NoEffect, "it follows a gap, and its stage or gate no longer holds"))
        }
    }
}

/// What is notable about one event, given the plan before it.
pub(super) fn concerns(before: &Plan, event: &Event, events: &[Event]) -> Vec<(Concern, String)> {
    use Concern::*;
    let Some((envelope, action)) = event.known() else {
        return vec![(NoEffect, "this version of planlog cannot read it".into())];
    };

    let mut found =
        Vec::from_iter(action.regression().map(|regressed| (Regression, went_back(regressed))));
    match action {
        Action::Skipped { stage, reason, .. } => found.push((Skip, format!("{stage}: {reason}"))),
        Action::Triaged { triage, .. } if triage.is_override() => {
            found.push((
                Override,
                format!(
                    "{} instead of {}: {}",
                    triage.path,
                    triage.recommended,
                    because(&triage.reason)
                ),
            ));
        }
        Action::Completed(done) => {
            let Completed { stage, confidence, carried, outside, .. } = &**done;
            found.extend(
                (!outside.is_empty())
                    .then(|| (OutsideChange, format!("during {stage}: {}", list(outside)))),
            );
            found.extend(
                confidence
                    .filter(|c| c.is_low())
                    .map(|low| (LowConfidence, format!("{stage} at {low}"))),
            );
            found.extend(
                carried
                    .as_ref()
                    .map(|why| (Carry, format!("{stage} kept its earlier result: {why}"))),
            );
        }
        Action::Answered(answered) if answered.option == Answer::Override => {
            let what = if answered.gate == GateKind::Halt { "HALT" } else { "BLOCK" };
            found.push((Override, format!("{what}: {}", because(&answered.reason))));
        }
        Action::Answered(answered) => {
            let skipped = answered.advance.iter().flat_map(|advance| &advance.skipped);
            found.extend(
                skipped.map(|stage| (Skip, format!("{stage}: {}", because(&answered.reason)))),
            );
        }
        Action::Saved(saved) if saved.amendment.is_some() => {
            let stages =
                before.position.stages.iter().filter(|stage| stage.def.purpose.is_review());
            let reviewed =
                stages.filter(|stage| stage.status == StageStatus::Complete || stage.pass.reviewed);
            let reviews = list(reviewed.map(|stage| &stage.def.key));
            found.extend(
                (!reviews.is_empty())
                    .then(|| (AmendmentAfterReview, format!("the spec changed after {reviews}"))),
            );
        }
        Action::Undone { .. }
        | Action::Redone { .. }
        | Action::Redaction(_)
        | Action::GapsAccepted { .. } => found.extend(about_the_log(action, events)),
        Action::Imported(imported) => {
            found.extend(imported.state.iter().flat_map(|state| inherited(before, state)))
        }
        _ => found.extend(about_units(before, envelope, action)),
    }
    if let Action::Saved(saved) = action
        && !saved.gates.is_empty()
    {
        found.push((LapsedApproval, format!("{} changed", list(saved.documents.keys()))));
    }
    let option = match action {
        Action::Answered(answered) => Some(answered.option.as_str()),
        Action::RosterAdjusted(_) => Some(Answer::Adjust.as_str()),
        Action::Settled { side, .. } => Some(side.as_str()),
        _ => None,
    };
    if let Some(option) = option.filter(|_| envelope.actor.is_agent()) {
        let user = envelope.user.as_deref().unwrap_or("an unknown person");
        found.push((RelayedAnswer, format!("an agent answered for {user}: {option}")));
    }
    found
}

fn went_back(Regressed { from, to, reason, .. }: &Regressed) -> String {
    format!("from {from} to {to}: {reason}")
}

/// What is notable about an action that changes what the log says.
fn about_the_log(action: &Action, events: &[Event]) -> Vec<(Concern, String)> {
    use Concern::*;
    let mut found = Vec::new();
    match action {
        Action::Undone { event: id } | Action::Redone { event: id } => {
            let verb = if matches!(action, Action::Undone { .. }) { "undid" } else { "redid" };
            let place = events.iter().position(|event| event.id() == *id);
            let target = place.and_then(|place| events[place].known());
            let kind = target.map_or("missing", |(envelope, _)| &envelope.kind);
            found.push((
                Undo,
                format!("{verb} event {} ({kind})", place.map_or(0, |place| place + 1)),
            ));
            let regression =
                target.and_then(|(_, action)| action.regression()).filter(|_| verb == "undid");
            found.extend(regression.map(|regressed| (UndoneRegression, went_back(regressed))));
        }
        Action::Redaction(made) => {
            let (events, blobs) =
                (count(made.events.len(), "event"), count(made.blobs.len(), "blob"));
            found.push((Redaction, format!("{events} and {blobs}: {}", because(&made.reason))));
        }
        Action::GapsAccepted { events, blobs } => {
            let (events, blobs) = (count(events.len(), "event"), count(blobs.len(), "blob"));
            found.push((AcceptedGap, format!("the plan goes on without {events} and {blobs}")));
        }
        _ => {}
    }
    found
}

fn about_units(
    before: &Plan,
    envelope: &planlog_format::Envelope,
    action: &Action,
) -> Vec<(Concern, String)> {
    use Concern::*;
    let mut found = Vec::new();
    match action {
        Action::UnitClaimed { unit, from: Some(from), reason, .. } => {
            found.push((TakeOver, format!("{unit} from {from}: {}", because(reason))));
        }
        Action::UnitReleased { unit, claims, reason } => {
            let held =
                before.work.units.get(unit).into_iter().flat_map(|progress| &progress.claims);
            let others = held
                .filter(|claim| claims.contains(&claim.event) && claim.holder != envelope.actor);
            // A claim that this log does not have was made on another branch.
            let is_known = |id| before.work.claims(unit).iter().any(|claim| claim.event == id);
            if reason.is_some() && !claims.iter().copied().all(is_known) {
                let detail =
                    format!("{unit} was released from another branch: {}", because(reason));
                found.push((TakeOver, detail));
            }
            found.extend(others.map(|claim| {
                (
                    TakeOver,
                    format!("{unit} was released from {}: {}", claim.holder, because(reason)),
                )
            }));
        }
        Action::UnitDone(done) if !done.evidence.outside.is_empty() => {
            found.push((
                OutsideOwnership,
                format!("{} changed {}", done.unit, list_some(&done.evidence.outside, 20)),
            ));
        }
        Action::CheckFailed { unit, check } => {
            found.push((FailedCheck, format!("{unit}: {}", because(&check.failure))))
        }
        _ => {}
    }
    found
}

fn because(reason: &Option<String>) -> &str {
    reason.as_deref().unwrap_or("no reason given")
}
