//! Whether a plan may move at all, and pausing, closing and reopening it.

use super::{refuse, required};
use crate::event::Action;
use crate::model::{Purpose, StageStatus};
use crate::refusal::{Code, Refusal};
use crate::seam::Decided;
use crate::state::{Hold, Plan, Stage, State};
use crate::words::list_some;

/// The current stage, if the plan may move. A blocked plan may still go back.
pub(crate) fn movable(plan: &Plan, forward: bool) -> Decided<usize> {
    let (code, message) = match (plan.state(), plan.position.current) {
        (State::Active, Some(current)) => return Ok(current),
        (State::Blocked, _) if plan.position.gate().is_some() => {
            (Code::Blocked, "the plan is blocked at a gate".into())
        }
        (State::Blocked, Some(current)) if !forward => return Ok(current),
        (State::Blocked, _) => (
            Code::Blocked,
            format!("the plan is blocked by {}", list_some(plan.findings_holding(Hold::Plan), 10)),
        ),
        (State::Waiting, _) => (Code::AtGate, "the plan is waiting at a gate".into()),
        (State::Halted, _) => (Code::AtGate, "the plan is halted".into()),
        (State::Paused, _) => (Code::Paused, "the plan is paused".into()),
        _ => return Err(closed(plan)),
    };
    refuse(plan, code, message)
}

pub(crate) fn closed(plan: &Plan) -> Refusal {
    let hint = "Run `planlog reopen` to work on it again.";
    Code::Closed.because(format!("the plan is {}", plan.state()), hint)
}

pub(crate) fn pause(plan: &Plan, reason: Option<String>) -> Decided<Option<Action>> {
    match plan.state() {
        State::Paused => Ok(None),
        state if state.is_closed() => Err(closed(plan)),
        _ => Ok(Some(Action::Paused { reason })),
    }
}

pub(crate) fn abandon(plan: &Plan, reason: String) -> Decided {
    if plan.state().is_closed() {
        return Err(closed(plan));
    }
    Ok(Action::Abandoned { reason: required(reason, "--reason")? })
}

pub(crate) fn reopen(plan: &Plan) -> Decided {
    let position = &plan.position;
    match plan.state() {
        State::Archived | State::Abandoned => Ok(Action::Reopened { stage: None }),
        State::Complete => {
            let execute = position.index_for(Purpose::Execute).map(|index| &position.stages[index]);
            let is_done = |stage: &&Stage| stage.status == StageStatus::Complete;
            let last =
                execute.filter(|stage| !stage.off_path).or(position.stages.iter().rfind(is_done));
            Ok(Action::Reopened { stage: last.map(|stage| stage.def.key.clone()) })
        }
        state => refuse(plan, Code::Invalid, format!("the plan is {state}, not closed")),
    }
}
