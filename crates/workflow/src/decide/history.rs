//! Undoing and redoing, and what waits while merged histories disagree.

use planlog_format::EventId;

use super::refuse;
use crate::event::Action;
use crate::refusal::Code;
use crate::seam::{Command, Decided, Facts};
use crate::state::Plan;
use crate::words::list;

/// At a merge gate nothing may move the plan, since nobody knows yet where it stands.
pub(super) fn check_merge_gate(plan: &Plan, command: &Command) -> Decided<()> {
    use Command::*;
    let moves =
        matches!(command, Abandon { .. } | Archive { .. } | Reopen | Import(_) | Undo | Redo);
    if moves && plan.position.is_contested() {
        return refuse(plan, Code::AtGate, "the plan is waiting at a merge gate");
    }
    Ok(())
}

/// The event that `verb`, undo or redo, acts on.
pub(super) fn top(plan: &Plan, facts: &Facts, verb: &str) -> Decided<EventId> {
    let Some((event, action)) = facts.top.as_ref().and_then(|e| Some((e, e.action()?))) else {
        return refuse(plan, Code::NotFound, format!("there is nothing to {verb}"));
    };
    match action {
        _ if facts.actor.as_ref().is_some_and(|actor| actor.is_agent())
            && facts.answered_by.is_some() =>
        {
            let message =
                format!("an agent cannot {verb} the answer that {} gave", list(&facts.answered_by));
            Err(Code::NotAllowed.because(
                message,
                "Ask that person. `planlog next` says how to go on as things stand.",
            ))
        }
        Action::Settled { .. } => {
            let hint =
                "`planlog fork NEW --at REF` starts a plan from the side that was overruled.";
            Err(Code::NotAllowed.because("the answer to a merge gate is final", hint))
        }
        _ => Ok(event.id()),
    }
}
