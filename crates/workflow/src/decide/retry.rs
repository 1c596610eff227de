//! Whether a command that reuses a key is the one that first used it.

use super::{answers, decide, lookup, optional};
use crate::event::Action;
use crate::model::Turn;
use crate::seam::{Command, Facts, Submission, UnitCommand};
use crate::state::Plan;

/// Whether `command`, given to `plan`, is the one that made `action`. `plan` is
/// [what its author had](Plan::before).
///
/// Every argument counts that the event has a trace of. What was read from files, from git or from
/// the clock does not, since that may have changed between two tries of one command.
pub fn is_retry(plan: &Plan, command: Command, action: &Action) -> bool {
    let position = &plan.position;
    let is_current =
        |stage: Option<String>| stage.is_none_or(|name| position.find(&name) == position.current);
    match (command, action) {
        (Command::Complete { stage, confidence, note, carry }, Action::Completed(done)) => {
            let carried = carry.as_ref().and(position.stage()).and_then(|stage| stage.confidence);
            is_current(stage)
                && confidence.or(carried) == done.confidence
                && (&optional(note), &optional(carry)) == (&done.note, &done.carried)
        }
        (Command::Complete { stage, .. }, Action::Asked { .. }) => is_current(stage),
        (Command::Complete { stage, .. }, Action::Regressed(regressed)) => {
            regressed.free && is_current(stage)
        }
        (command @ Command::Triage(_), Action::Triaged { triage, .. }) => {
            matches!(again(plan, command), Some(Action::Triaged { triage: new, .. }) if new == *triage)
        }
        (Command::Save { fixes, forget, note }, Action::Saved(saved)) => {
            lookup::findings(plan, &fixes).is_ok_and(|fixes| fixes == saved.fixes)
                && (&forget, &optional(note)) == (&saved.forgotten, &saved.note)
        }
        (Command::Answer { option, on, reason }, Action::Answered(answered)) => {
            optional(reason) == answered.reason
                && answers::chosen(plan, &option, on).is_ok_and(|(open, option)| {
                    option == answered.option
                        && open.gate.is(answered.gate, &answered.subject, &answered.stages)
                })
        }
        (Command::Submit(submission), _) => {
            action.turn().is_some_and(|(_, turn)| is_same_turn(&submission, turn))
        }
        (Command::Unit(command), _) => is_same_unit_command(plan, command, action),
        (Command::Own(own), _) => own.made(plan, action),
        (Command::Undo, Action::Undone { .. })
        | (Command::Redo, Action::Redone { .. })
        | (Command::Seal { .. }, Action::Sealed { .. }) => true,
        (command, _) => again(plan, command).as_ref() == Some(action),
    }
}

/// What the rules make of a command when they are told nothing of the world outside the log.
fn again(plan: &Plan, command: Command) -> Option<Action> {
    Some(decide(plan, command, &Facts::default()).ok()??.action)
}

fn is_same_turn(Submission { turn: new, .. }: &Submission, stored: &Turn) -> bool {
    // A command that named no role has none here. The rules word the failure of an empty reply.
    (new.role.is_empty() || new.role == stored.role)
        && new.reply == stored.reply
        && (new.failure.is_none() || new.failure == stored.failure)
}

fn is_same_unit_command(plan: &Plan, command: UnitCommand, action: &Action) -> bool {
    let is_it = |name: &str| plan.unit(name).is_ok_and(|unit| Some(&*unit.id) == action.unit());
    match (command, action) {
        (UnitCommand::Claim { unit, take_over, .. }, Action::UnitClaimed { reason, .. }) => {
            // Leave to take over is not recorded where the unit was free.
            let offered = optional(take_over.map(|how| how.reason));
            unit.is_none_or(|name| is_it(&name)) && (reason.is_none() || offered == *reason)
        }
        (UnitCommand::Done { unit, note, .. }, Action::UnitDone(done)) => {
            is_it(&unit) && optional(note) == done.note
        }
        (UnitCommand::Done { unit, .. }, Action::CheckFailed { .. }) => is_it(&unit),
        (UnitCommand::Fail { unit, reason }, Action::UnitFailed { reason: stored, .. }) => {
            is_it(&unit) && reason.trim() == stored
        }
        (UnitCommand::Release { unit, reason }, Action::UnitReleased { reason: stored, .. }) => {
            is_it(&unit) && optional(reason) == *stored
        }
        _ => false,
    }
}
