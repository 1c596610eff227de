//! The commands on work units, and the gates on their results.

use super::lifecycle::movable;
use super::{approvals, claims, documents, optional, refuse, required, stages};
use crate::event::{Action, Answered, UnitDone};
use crate::model::{Answer, Gate, GateKind, Purpose, Unit};
use crate::refusal::Code;
use crate::seam::{Decided, Facts, UnitCommand};
use crate::state::UnitStatus::*;
use crate::state::{Board, OtherWork, Plan};
use crate::words::{clip, list_some};

/// How often a task's gate may send it back.
const MAX_REVISIONS: usize = 2;
/// After this many approvals in a row, the person is asked whether the gates earn their place.
const CALIBRATION_AFTER: usize = 5;

pub(super) fn decide(plan: &Plan, facts: &Facts, command: UnitCommand) -> Decided<Option<Action>> {
    let (board, actor) = (Board::new(plan, &facts.other_work), facts.actor.as_ref());
    Ok(Some(match command {
        UnitCommand::Claim { unit, commit, take_over } => {
            check_executing(plan)?;
            approvals::are_current(plan, facts)?;
            documents::spec_is_recorded(plan, facts)?;
            claims::claim(&board, facts, unit, commit, take_over)?
        }
        UnitCommand::Done { unit, evidence, note } => {
            let (unit, claim) = board.held_unit(actor, &unit)?;
            documents::spec_is_recorded(plan, facts).or_else(|refusal| {
                // An edit that awaits approval does not count yet, so it stops no finished work.
                if approvals::guards(plan, &plan.position.spec_file) {
                    Ok(())
                } else {
                    Err(refusal)
                }
            })?;
            match evidence.check.clone().filter(|check| check.failure.is_some()) {
                Some(check) => Action::CheckFailed { unit: unit.id.clone(), check },
                None => Action::UnitDone(Box::new(UnitDone {
                    unit: unit.id.clone(),
                    claim: claim.event,
                    evidence,
                    note: optional(note),
                    gate: unit.gate.as_ref().map(|_| task_gate(plan, unit)),
                })),
            }
        }
        UnitCommand::Fail { unit, reason } => {
            let (unit, claim) = claims::claim_of(&board, actor, &unit)?;
            let (unit, reason) = (unit.id.clone(), required(reason, "--reason")?);
            Action::UnitFailed { unit, claims: vec![claim.event], reason }
        }
        UnitCommand::Release { unit, reason } => {
            return claims::release(&board, actor, &unit, optional(reason));
        }
    }))
}

/// Refuses unless units may be handed out. A gate on one task holds back only its dependents.
pub fn check_executing(plan: &Plan) -> Decided<()> {
    let position = &plan.position;
    let current = match position.current {
        Some(current) if plan.is_working() => current,
        _ => movable(plan, true)?,
    };
    let def = &position.stages[current].def;
    if def.purpose != Purpose::Execute {
        let message = format!("the plan is at {}, and units are handed out in execution", def.key);
        return refuse(plan, Code::WrongStage, message);
    }
    stages::ready_to_execute(plan)?;
    if plan.spec.graph.is_none() {
        return refuse(plan, Code::NoGraph, "the plan has no work units");
    }
    Ok(())
}

fn task_gate(plan: &Plan, unit: &Unit) -> Gate {
    let revisions = plan.work.units.get(&unit.id).map_or(0, |progress| progress.revisions);
    let options = [Answer::Approve, Answer::Changes, Answer::Reject, Answer::Skip];
    let options =
        options.into_iter().filter(|o| *o != Answer::Changes || revisions < MAX_REVISIONS);
    Gate {
        subject: Some(unit.id.clone()),
        reason: unit.gate.clone().filter(|why| !why.is_empty()).map(|why| clip(&why, 300)),
        ..Gate::new(GateKind::Task, options)
    }
}

/// What follows from an answer at a task's gate.
pub(super) fn answer(plan: &Plan, id: &str, answered: &mut Answered) -> Decided<()> {
    match answered.option {
        Answer::Reject => answered.dropped = plan.dependents(id),
        Answer::Approve if plan.work.approvals_in_a_row + 1 == CALIBRATION_AFTER => {
            answered.gates.push(Gate::new(GateKind::Calibration, [Answer::Fine, Answer::Fewer]));
        }
        _ => {}
    }
    answered.dropped.retain(|id| plan.unit_status(id) != Done);
    if !answered.dropped.is_empty() && answered.reason.is_none() {
        let message = format!("rejecting {id} also drops {}", list_some(&answered.dropped, 20));
        return Err(Code::NotReady.because(message, "To confirm, add `--reason TEXT`."));
    }
    Ok(())
}

/// The skipped gates that must be asked before execution can end. A plan whose units nobody
/// tracks, and that has no gates, may end at any time.
pub(super) fn wrap_up(plan: &Plan, other: &OtherWork) -> Decided<Vec<Gate>> {
    if let Some(work) = other.units.iter().find(|work| work.is_finished) {
        return Err(claims::needs_merge(format!("{} {work}", work.unit), work));
    }
    let again = |unit| {
        let mut gate = task_gate(plan, unit);
        gate.options.retain(|option| *option != Answer::Skip);
        gate
    };
    let gates: Vec<_> = plan.units_that_are(Deferred).map(again).collect();
    let units = plan.spec.units().iter();
    let is_tracked = !plan.work.units.is_empty()
        || !other.units.is_empty()
        || units.clone().any(|unit| unit.gate.is_some());
    let left = units.filter(|unit| !matches!(plan.unit_status(&unit.id), Done | Dropped));
    let left = list_some(left.map(|unit| &unit.id), 8);
    if is_tracked && gates.is_empty() && !left.is_empty() {
        let hint = format!(
            "Finish them with `planlog unit claim` and `planlog unit done ID`, or take them out of {}.",
            plan.position.spec_file
        );
        return Err(Code::NotReady.because(format!("these units are not done: {left}"), hint));
    }
    Ok(gates)
}
