//! Whether a plan may move at all, and pausing, closing and reopening it.

use super::{refuse, required};
use crate::event::Action;
use crate::model::{Purpose, StageStatus};
use crate::refusal::{Code, Refusal};
use crate::seam::Decided;
use crate::state::{Hold, Plan, Position, Stage, State};
use crate::words::list_some;

/// What a command is about to do with the current stage.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Movement {
    /// It takes the work forward, which a blocking finding forbids.
    Forward,
    /// It goes back or works within the stage, which a blocking finding allows.
    BackOrStay,
}

/// The index of the current stage, if the plan's state allows `movement`.
pub(crate) fn current_stage(plan: &Plan, movement: Movement) -> Decided<usize> {
    match (plan.state(), plan.position.current) {
        (State::Active, Some(current)) => Ok(current),
        (State::Blocked, _) if plan.position.gate().is_some() => {
            refuse(plan, Code::Blocked, "the plan is blocked at a gate")
        }
        (State::Blocked, Some(current)) if movement == Movement::BackOrStay => Ok(current),
        (State::Blocked, _) => {
            let labels = list_some(plan.findings_holding(Hold::Plan), 10);
            refuse(plan, Code::Blocked, format!("the plan is blocked by {labels}"))
        }
        (State::Waiting, _) => refuse(plan, Code::AtGate, "the plan is waiting at a gate"),
        (State::Halted, _) => refuse(plan, Code::AtGate, "the plan is halted"),
        (State::Paused, _) => refuse(plan, Code::Paused, "the plan is paused"),
        _ => Err(closed(plan)),
    }
}

/// The refusal for a plan that is complete, abandoned or archived.
pub(super) fn closed(plan: &Plan) -> Refusal {
    let hint = "Run `planlog reopen` to work on it again.";
    Code::Closed.because(format!("the plan is {}", plan.state()), hint)
}

pub(super) fn pause(plan: &Plan, reason: Option<String>) -> Decided<Option<Action>> {
    match plan.state() {
        State::Paused => Ok(None),
        state if state.is_closed() => Err(closed(plan)),
        _ => Ok(Some(Action::Paused { reason })),
    }
}

pub(super) fn resume(plan: &Plan) -> Option<Action> {
    if plan.state() == State::Paused { Some(Action::Resumed {}) } else { None }
}

pub(super) fn abandon(plan: &Plan, reason: &str) -> Decided {
    if plan.state().is_closed() {
        return Err(closed(plan));
    }
    Ok(Action::Abandoned { reason: required(reason, "--reason")? })
}

pub(super) fn archive(plan: &Plan, reason: Option<String>) -> Option<Action> {
    if plan.position.archived { None } else { Some(Action::Archived { reason }) }
}

pub(super) fn reopen(plan: &Plan) -> Decided {
    match plan.state() {
        State::Archived | State::Abandoned => Ok(Action::Reopened { stage: None }),
        State::Complete => {
            let stage = stage_to_reopen(&plan.position).map(|stage| stage.def.key.clone());
            Ok(Action::Reopened { stage })
        }
        state => refuse(plan, Code::Invalid, format!("the plan is {state}, not closed")),
    }
}

/// A complete plan returns to execution, or to its last complete stage if it never had that.
fn stage_to_reopen(position: &Position) -> Option<&Stage> {
    if let Some(index) = position.index_for(Purpose::Execute)
        && !position.stages[index].off_path
    {
        return Some(&position.stages[index]);
    }
    position.stages.iter().rfind(|stage| stage.status == StageStatus::Complete)
}
