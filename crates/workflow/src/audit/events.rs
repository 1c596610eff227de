//! What an audit reports about a single event.

use planlog_format::{Actor, Envelope, EventId};

use super::concern::{Concern, Flag, stated};
use super::imported;
use crate::event::{Action, Answered, Completed, Event, Regressed, Saved, UnitDone};
use crate::model::{Answer, GateKind, Shortfall, StageStatus};
use crate::registry;
use crate::replay::Fate;
use crate::state::Plan;
use crate::words::{count, list, list_some};
use crate::{own_actions, record_actions, step_actions};

/// What is notable about one event, given the plan before it.
#[deny(clippy::wildcard_enum_match_arm)]
pub(super) fn concerns(before: &Plan, event: &Event, events: &[Event]) -> Vec<Flag> {
    let Some((envelope, action)) = event.known() else {
        return vec![(Concern::NoEffect, "this version of planlog cannot read it".into())];
    };
    let mut flags = registry::own_concerns(before, action);
    if let Some(regressed) = action.regression() {
        flags.push((Concern::Regression, describe_regression(regressed)));
    }
    match action {
        Action::Imported(import) => flags.extend(imported::hand_edit(before, import)),
        Action::Triaged { triage, .. } => {
            if triage.is_override() {
                let reason = stated(triage.reason.as_deref());
                let detail = format!("{} instead of {}: {reason}", triage.path, triage.recommended);
                flags.push((Concern::Override, detail));
            }
        }
        Action::Completed(done) => flags.extend(about_completion(done)),
        Action::Skipped { stage, reason, .. } => {
            flags.push((Concern::Skip, format!("{stage}: {reason}")));
        }
        Action::Saved(saved) => flags.extend(about_save(before, saved)),
        Action::Paused { reason } => {
            let reason = stated(reason.as_deref());
            flags.push((Concern::Pause, format!("the guard was lifted: {reason}")));
        }

        Action::Answered(answered) => {
            flags.extend(about_answer(answered));
            flags.extend(relayed(envelope, answered.option.as_str()));
        }
        Action::RosterAdjusted(_) => flags.extend(relayed(envelope, Answer::Adjust.as_str())),
        Action::Settled { side, .. } => flags.extend(relayed(envelope, side)),

        Action::UnitClaimed { unit, from, reason, .. } => {
            if let Some(from) = from {
                let reason = stated(reason.as_deref());
                flags.push((Concern::TakeOver, format!("{unit} from {from}: {reason}")));
            }
        }
        Action::UnitReleased { unit, claims, reason } => {
            flags.extend(about_release(before, &envelope.actor, unit, claims, reason.as_deref()));
        }
        Action::UnitDone(done) => flags.extend(about_finished_unit(before, done)),
        Action::CheckFailed { unit, check } => {
            let failure = stated(check.failure.as_deref());
            flags.push((Concern::FailedCheck, format!("{unit}: {failure}")));
        }

        Action::Undone { event: target } => {
            flags.push((Concern::Undo, format!("undid {}", describe_event(events, *target))));
            let undone = events.iter().find(|event| event.id() == *target);
            if let Some(regressed) = undone.and_then(Event::action).and_then(Action::regression) {
                flags.push((Concern::UndoneRegression, describe_regression(regressed)));
            }
        }
        Action::Redone { event: target } => {
            flags.push((Concern::Undo, format!("redid {}", describe_event(events, *target))));
        }
        Action::Redaction(redaction) => {
            let redacted = events_and_blobs(redaction.events.len(), redaction.blobs.len());
            let reason = stated(redaction.reason.as_deref());
            flags.push((Concern::Redaction, format!("{redacted}: {reason}")));
        }
        Action::GapsAccepted { events, blobs } => {
            let missing = events_and_blobs(events.len(), blobs.len());
            flags.push((Concern::AcceptedGap, format!("the plan goes on without {missing}")));
        }

        Action::Created(_)
        | Action::Forked { .. }
        | Action::Sealed { .. }
        | Action::Regressed(_)
        | Action::Rechecked { .. }
        | Action::Asked { .. }
        | Action::UnitFailed { .. }
        | Action::FindingAdded(_)
        | Action::Verdict { .. }
        | Action::Resumed {}
        | Action::Abandoned { .. }
        | Action::Archived { .. }
        | Action::Reopened { .. }
        | record_actions!()
        | step_actions!()
        | own_actions!() => {}
    }
    flags
}

/// Why an event that was not undone has no effect, or only part of its effect. `plan` is the plan
/// after all events.
pub(super) fn lack_of_effect(plan: &Plan, event: &Event, fate: Fate) -> Option<Flag> {
    let (concern, why) = match fate {
        Fate::Stands if names_missing_finding(plan, event) => {
            (Concern::NoEffect, "a finding that it names is not in the plan")
        }
        Fate::Stands | Fate::Undone => return None,
        Fate::Repeated => (Concern::Overruled, "another branch made this move, so it counts once"),
        Fate::Overruled => (Concern::Overruled, "this move does not count after a merge"),
        Fate::Stranded => {
            (Concern::NoEffect, "it follows a gap, and its stage or gate no longer holds")
        }
    };
    Some((concern, why.into()))
}

fn names_missing_finding(plan: &Plan, event: &Event) -> bool {
    let Some(action) = event.action() else { return false };
    action.subjects().iter().any(|id| !plan.findings.contains_key(id))
}

fn about_completion(done: &Completed) -> Vec<Flag> {
    let stage = &done.stage;
    let mut flags = Vec::new();
    if !done.outside.is_empty() {
        flags.push((Concern::OutsideChange, format!("during {stage}: {}", list(&done.outside))));
    }
    if let Some(confidence) = done.confidence
        && confidence.is_low()
    {
        flags.push((Concern::LowConfidence, format!("{stage} at {confidence}")));
    }
    if let Some(reason) = &done.carried {
        flags.push((Concern::Carry, format!("{stage} kept its earlier result: {reason}")));
    }
    if let Some(shortfall) = done.shortfall {
        let (concern, lack) = match shortfall {
            Shortfall::NothingBuilt => (Concern::NothingBuilt, "no unit done"),
            Shortfall::Unverified => (Concern::Unverified, "no verifier"),
            Shortfall::Unmet => (Concern::UnmetCriteria, "work that its verifier found wanting"),
            // The workflow reports this itself, with the tasks.
            Shortfall::OpenTasks => return flags,
        };
        let reason = stated(done.reason.as_deref());
        flags.push((concern, format!("{stage} ended with {lack}: {reason}")));
    }
    flags
}

fn about_finished_unit(before: &Plan, done: &UnitDone) -> Vec<Flag> {
    let UnitDone { unit, evidence, reason, .. } = done;
    let mut flags = Vec::new();
    if !evidence.outside.is_empty() {
        let detail = format!("{unit} changed {}", list_some(&evidence.outside, 20));
        flags.push((Concern::OutsideOwnership, detail));
    }
    if !evidence.missing.is_empty() {
        let detail = format!("{unit} was finished without {}", list_some(&evidence.missing, 20));
        flags.push((Concern::EmptyUnit, detail));
    } else if evidence.changed_nothing && !before.position.is_task_list() {
        // A list has tasks such as "ask support" or "run the tests", which need no change.
        flags.push((Concern::EmptyUnit, format!("{unit} was finished, and changed no file")));
    }
    if let Some(reason) = reason {
        flags.push((Concern::FailedCheck, format!("{unit} was finished in spite of it: {reason}")));
    }
    flags
}

fn about_save(before: &Plan, saved: &Saved) -> Vec<Flag> {
    let mut flags = Vec::new();
    if saved.amendment.is_some() {
        let made_reviews = before.position.stages.iter().filter(|stage| {
            stage.def.purpose.is_review()
                && (stage.status == StageStatus::Complete || stage.pass.reviewed)
        });
        let keys = list(made_reviews.map(|stage| &stage.def.key));
        if !keys.is_empty() {
            flags.push((Concern::AmendmentAfterReview, format!("the spec changed after {keys}")));
        }
    }
    if !saved.gates.is_empty() {
        flags.push((Concern::LapsedApproval, format!("{} changed", list(saved.documents.keys()))));
    }
    flags
}

fn about_answer(answered: &Answered) -> Vec<Flag> {
    let reason = stated(answered.reason.as_deref());
    if answered.option == Answer::Override {
        let overridden = if answered.gate == GateKind::Halt { "HALT" } else { "BLOCK" };
        return vec![(Concern::Override, format!("{overridden}: {reason}"))];
    }
    let Some(advance) = &answered.advance else { return Vec::new() };
    advance.skipped.iter().map(|stage| (Concern::Skip, format!("{stage}: {reason}"))).collect()
}

/// Gates are for people, so an answer that an agent passed on is worth a look.
fn relayed(envelope: &Envelope, option: &str) -> Option<Flag> {
    if !envelope.actor.is_agent() {
        return None;
    }
    let user = envelope.user.as_deref().unwrap_or("an unknown person");
    Some((Concern::RelayedAnswer, format!("an agent answered for {user}: {option}")))
}

/// Reports each of the `released` claims that was not `actor`'s own.
fn about_release(
    before: &Plan,
    actor: &Actor,
    unit: &str,
    released: &[EventId],
    reason: Option<&str>,
) -> Vec<Flag> {
    let held = before.work.claims(unit);
    let mut flags = Vec::new();
    // A claim that this log does not have was made on another branch.
    let is_in_this_log = |id: &EventId| held.iter().any(|claim| claim.event == *id);
    if let Some(reason) = reason
        && !released.iter().all(is_in_this_log)
    {
        let detail = format!("{unit} was released from another branch: {reason}");
        flags.push((Concern::TakeOver, detail));
    }
    for claim in held {
        if released.contains(&claim.event) && claim.holder != *actor {
            let detail = format!("{unit} was released from {}: {}", claim.holder, stated(reason));
            flags.push((Concern::TakeOver, detail));
        }
    }
    flags
}

fn describe_regression(Regressed { from, to, reason, .. }: &Regressed) -> String {
    format!("from {from} to {to}: {reason}")
}

/// An event's number and type. An event that the log lacks has the number 0.
fn describe_event(events: &[Event], id: EventId) -> String {
    let Some(index) = events.iter().position(|event| event.id() == id) else {
        return "event 0 (missing)".into();
    };
    let kind = events[index].known().map_or("missing", |(envelope, _)| &envelope.kind);
    format!("event {} ({kind})", index + 1)
}

fn events_and_blobs(events: usize, blobs: usize) -> String {
    format!("{} and {}", count(events, "event"), count(blobs, "blob"))
}
