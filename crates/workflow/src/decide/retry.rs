//! Whether a command that reuses a key is the one that first used it.

use planlog_format::Actor;

use super::{answers, decide, lookup, optional};
use crate::event::Action;
use crate::model::Turn;
use crate::seam::{Command, Facts, UnitCommand};
use crate::state::Plan;

/// Whether `command`, given to `plan`, is the one that made `action`. `plan` is
/// [what its `author` had](Plan::before).
///
/// Every argument counts that the event has a trace of. What was read from files, from git or from
/// the clock does not, since that may have changed between two tries of one command.
pub fn is_retry(plan: &Plan, command: Command, action: &Action, author: &Actor) -> bool {
    let position = &plan.position;
    let is_current =
        |stage: Option<String>| stage.is_none_or(|name| position.find(&name) == position.current);
    match (command, action) {
        (
            Command::Complete { stage, mut confidence, note, carry, reason },
            Action::Completed(done),
        ) => {
            if confidence.is_none() && carry.is_some() {
                confidence = position.stage().and_then(|stage| stage.confidence);
            }
            is_current(stage)
                && confidence == done.confidence
                && optional(note) == done.note
                && optional(carry) == done.carried
                && optional(reason) == done.reason
        }
        (Command::Complete { stage, .. }, Action::Asked { .. }) => is_current(stage),
        (Command::Complete { stage, .. }, Action::Regressed(regressed)) => {
            regressed.free && is_current(stage)
        }
        (command @ Command::Triage(_), Action::Triaged { triage: stored, .. }) => {
            let again = decide_again(plan, command, author);
            matches!(again, Some(Action::Triaged { triage, .. }) if triage == *stored)
        }
        (Command::Save { fixes, forget, note }, Action::Saved(saved)) => {
            lookup::findings(plan, &fixes).is_ok_and(|fixes| fixes == saved.fixes)
                && forget == saved.forgotten
                && optional(note) == saved.note
        }
        (Command::Answer { option, on, reason }, Action::Answered(answered)) => {
            let Ok((open, option)) = answers::gate_and_option(plan, &option, on.as_deref()) else {
                return false;
            };
            option == answered.option
                && optional(reason) == answered.reason
                && open.gate.has_identity(
                    answered.gate,
                    answered.subject.as_deref(),
                    &answered.stages,
                )
        }
        (Command::Submit(submission), _) => {
            action.turn().is_some_and(|(_, stored)| is_same_turn(&submission.turn, stored))
        }
        (Command::Unit(command), _) => is_same_unit_command(plan, command, action),
        (Command::Own(own), _) => own.repeats(plan, action),
        (Command::Undo, Action::Undone { .. })
        | (Command::Redo, Action::Redone { .. })
        | (Command::Seal { .. }, Action::Sealed { .. }) => true,
        (command, _) => decide_again(plan, command, author).as_ref() == Some(action),
    }
}

/// What the rules make of a command when they are told only who gave it.
fn decide_again(plan: &Plan, command: Command, author: &Actor) -> Option<Action> {
    let facts = Facts { actor: Some(author.clone()), ..Facts::default() };
    let proposal = decide(plan, command, &facts).ok().flatten()?;
    Some(proposal.action)
}

fn is_same_turn(new: &Turn, stored: &Turn) -> bool {
    // The rules fill in the role if the command named none, and the failure if its reply was empty.
    (new.role.is_empty() || new.role == stored.role)
        && new.reply == stored.reply
        && (new.failure.is_none() || new.failure == stored.failure)
}

fn is_same_unit_command(plan: &Plan, command: UnitCommand, action: &Action) -> bool {
    let is_same_unit =
        |name: &str| plan.unit(name).is_ok_and(|unit| Some(&*unit.id) == action.unit());
    match (command, action) {
        (UnitCommand::Claim { unit, take_over, .. }, Action::UnitClaimed { reason, .. }) => {
            // The reason for a take-over is not recorded if the unit was free.
            let offered = optional(take_over.map(|take_over| take_over.reason));
            unit.is_none_or(|name| is_same_unit(&name)) && (reason.is_none() || offered == *reason)
        }
        (UnitCommand::Done { unit, note, reason, .. }, Action::UnitDone(done)) => {
            is_same_unit(&unit) && optional(note) == done.note && optional(reason) == done.reason
        }
        (UnitCommand::Done { unit, .. }, Action::CheckFailed { .. }) => is_same_unit(&unit),
        (UnitCommand::Fail { unit, reason }, Action::UnitFailed { reason: stored, .. }) => {
            is_same_unit(&unit) && reason.trim() == stored
        }
        (UnitCommand::Release { unit, reason }, Action::UnitReleased { reason: stored, .. }) => {
            is_same_unit(&unit) && optional(reason) == *stored
        }
        _ => false,
    }
}
