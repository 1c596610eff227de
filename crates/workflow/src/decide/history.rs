//! Undoing and redoing, and what waits while merged histories disagree.

use planlog_format::{Actor, EventId};

use super::refuse;
use crate::event::Action;
use crate::refusal::Code;
use crate::seam::{Command, Decided, Facts};
use crate::state::Plan;

/// At a merge gate nothing may move the plan, since nobody knows yet where it stands.
pub(super) fn check_merge_gate(plan: &Plan, command: &Command) -> Decided<()> {
    use Command::{Abandon, Archive, Import, Redo, Reopen, Undo};
    let moves =
        matches!(command, Abandon { .. } | Archive { .. } | Reopen | Import(_) | Undo | Redo);
    if moves && plan.position.is_contested() {
        return refuse(plan, Code::AtGate, "the plan is waiting at a merge gate");
    }
    Ok(())
}

/// The event that `verb`, which is `undo` or `redo`, acts on.
pub(super) fn target(plan: &Plan, facts: &Facts, verb: &str) -> Decided<EventId> {
    let Some(event) = facts.undo_target.as_ref().filter(|event| event.action().is_some()) else {
        return refuse(plan, Code::NotFound, format!("there is nothing to {verb}"));
    };
    let is_agent = facts.actor.as_ref().is_some_and(Actor::is_agent);
    if let Some(person) = &facts.answered_by
        && is_agent
    {
        let message = format!("an agent cannot {verb} the answer that {person} gave");
        let hint = "Ask that person. `planlog next` says how to go on as things stand.";
        return Err(Code::NotAllowed.because(message, hint));
    }
    let opened_gate = plan.position.gates.iter().any(|open| open.raised_by.contains(&event.id()));
    if opened_gate && is_agent {
        let message = format!("an agent cannot {verb} the event that opened a gate");
        let hint = "Ask the person, who can answer or undo. `planlog next` shows the question.";
        return Err(Code::NotAllowed.because(message, hint));
    }
    if matches!(event.action(), Some(Action::Settled { .. })) {
        let hint = "`planlog fork NEW --at REF` starts a plan from the side that was overruled.";
        return Err(Code::NotAllowed.because("the answer to a merge gate is final", hint));
    }
    Ok(event.id())
}
