//! The commands on work units, and the gates on their results.

use super::lifecycle::{Movement, current_stage};
use super::{approvals, claims, documents, optional, refuse, required, stages};
use crate::event::{Action, Answered, Evidence, UnitDone};
use crate::model::{Answer, Gate, GateKind, Purpose, Unit};
use crate::refusal::Code;
use crate::seam::{Decided, Facts, UnitCommand};
use crate::state::UnitStatus::{Deferred, Done, Dropped};
use crate::state::{Board, OtherWork, Plan};
use crate::words::{clip, list_some, quote};

/// How often a task's gate may send it back.
const MAX_TASK_REVISIONS: usize = 2;
/// After this many approvals in a row, the person is asked whether the gates earn their place.
const CALIBRATION_AFTER: usize = 5;

pub(super) fn decide(plan: &Plan, facts: &Facts, command: UnitCommand) -> Decided<Option<Action>> {
    let board = Board::new(plan, &facts.other_work);
    let actor = facts.actor.as_ref();
    match command {
        UnitCommand::Claim { unit, commit, take_over } => {
            check_executing(plan)?;
            approvals::check_unchanged(plan, facts)?;
            documents::check_spec_is_recorded(plan, facts)?;
            claims::claim(&board, facts, unit.as_deref(), commit, take_over.as_ref()).map(Some)
        }
        UnitCommand::Done { unit, evidence, note, reason } => {
            finish(&board, facts, &unit, *evidence, optional(note), optional(reason)).map(Some)
        }
        UnitCommand::Fail { unit, reason } => {
            let (unit, claim) = claims::claim_of(&board, actor, &unit)?;
            Ok(Some(Action::UnitFailed {
                unit: unit.id.clone(),
                claims: vec![claim.event],
                reason: required(&reason, "--reason")?,
            }))
        }
        UnitCommand::Release { unit, reason } => {
            claims::release(&board, actor, &unit, optional(reason))
        }
    }
}

fn finish(
    board: &Board,
    facts: &Facts,
    name: &str,
    evidence: Evidence,
    note: Option<String>,
    reason: Option<String>,
) -> Decided {
    let plan = board.plan;
    let (unit, claim) = board.unit_to_finish(facts.actor.as_ref(), name)?;
    // An edit that awaits approval does not count yet, so it stops no finished work.
    if !approvals::is_guarded(plan, &plan.position.spec_file) {
        documents::check_spec_is_recorded(plan, facts)?;
    }
    if let Some(check) = &evidence.check
        && check.failure.is_some()
    {
        return Ok(Action::CheckFailed { unit: unit.id.clone(), check: check.clone() });
    }
    let evidence = match facts.work_of_ticks.get(&unit.id) {
        Some(work) => Evidence { check: evidence.check, ..work.clone() },
        None => evidence,
    };
    let reason = reason_to_overrule_check(plan, unit, &evidence, reason)?;
    let mut gate = if unit.gate.is_some() { Some(task_gate(plan, unit)) } else { None };
    if let Some(gate) = &mut gate
        && !evidence.files.is_empty()
    {
        gate.summary.push(format!("Changed: {}", list_some(&evidence.files, 10)));
    }
    let is_task = plan.position.is_task_list();
    Ok(Action::UnitDone(Box::new(UnitDone {
        unit: unit.id.clone(),
        claim: claim.map(|claim| claim.event),
        evidence: if is_task { evidence.for_task() } else { evidence },
        note,
        reason,
        gate,
        task: if is_task { UnitDone::words_of(unit) } else { None },
        ticked: None,
    })))
}

/// A failed check stands until a later one passes, or until the worker says why it does not matter.
fn reason_to_overrule_check(
    plan: &Plan,
    unit: &Unit,
    evidence: &Evidence,
    reason: Option<String>,
) -> Decided<Option<String>> {
    let id = quote(&unit.id);
    let has_failed =
        plan.work.units.get(&unit.id).is_some_and(|progress| progress.has_failed_check);
    let failure_stands = has_failed && evidence.check.is_none();
    if failure_stands && reason.is_none() {
        let hint = format!(
            "Mend the work and run `planlog unit done {id} --check`. If the check itself is wrong, \
             run `planlog unit done {id} --reason TEXT`."
        );
        return Err(
            Code::CheckFailed.because(format!("the last check of {} failed", unit.id), hint)
        );
    }
    if !failure_stands && reason.is_some() {
        let message = "`--reason` is for finishing a unit whose last check failed";
        return Err(Code::Usage.because(message, "Give a remark with `--note TEXT` instead."));
    }
    Ok(reason)
}

/// Refuses unless units may be handed out. A gate on one task holds back only its dependents.
pub fn check_executing(plan: &Plan) -> Decided<()> {
    let position = &plan.position;
    let current = match position.current {
        Some(current) if plan.is_working() => current,
        _ => current_stage(plan, Movement::Forward)?,
    };
    let def = &position.stages[current].def;
    if def.purpose != Purpose::Execute {
        let message = format!("the plan is at {}, and units are handed out in execution", def.key);
        return refuse(plan, Code::WrongStage, message);
    }
    stages::check_ready_to_execute(plan)?;
    if plan.spec.graph.is_none() {
        return refuse(plan, Code::NoGraph, "the plan has no work units");
    }
    Ok(())
}

fn task_gate(plan: &Plan, unit: &Unit) -> Gate {
    let revisions = plan.work.units.get(&unit.id).map_or(0, |progress| progress.revisions);
    let mut options = vec![Answer::Approve, Answer::Changes, Answer::Reject, Answer::Skip];
    if revisions >= MAX_TASK_REVISIONS {
        options.retain(|option| *option != Answer::Changes);
    }
    let mut summary = vec![format!("Task {}: {}", unit.id, clip(&unit.description, 200))];
    if let Some(criteria) = unit.assignment.as_ref().and_then(|task| task.success_criteria.as_ref())
    {
        summary.push(format!("Success criteria: {}", clip(criteria, 400)));
    }
    Gate {
        summary,
        subject: Some(unit.id.clone()),
        reason: unit.gate.clone().filter(|why| !why.is_empty()).map(|why| clip(&why, 300)),
        ..Gate::new(GateKind::Task, options)
    }
}

/// Adds to `answered` what follows from it at the gate of the task `id`.
pub(super) fn add_consequences(plan: &Plan, id: &str, answered: &mut Answered) -> Decided<()> {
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

/// The skipped gates that must be asked again before execution can end. If there are none, it
/// refuses while any unit is unfinished.
pub(super) fn gates_before_ending(plan: &Plan, other: &OtherWork) -> Decided<Vec<Gate>> {
    if let Some(work) = other.units.iter().find(|work| work.is_finished) {
        return Err(claims::needs_merge(format!("{} {work}", work.unit), work));
    }
    let mut gates = Vec::new();
    for unit in plan.units_that_are(Deferred) {
        let mut gate = task_gate(plan, unit);
        gate.options.retain(|option| *option != Answer::Skip);
        gates.push(gate);
    }
    if gates.is_empty() && !plan.position.is_task_list() {
        check_units_are_finished(plan, other)?;
    }
    Ok(gates)
}

/// A plan whose units nobody tracks, and that has no gates on them, may end at any time.
fn check_units_are_finished(plan: &Plan, other: &OtherWork) -> Decided<()> {
    let units = plan.spec.units();
    let is_tracked = !plan.work.units.is_empty()
        || !other.units.is_empty()
        || units.iter().any(|unit| unit.gate.is_some());
    let left = units.iter().filter(|unit| !matches!(plan.unit_status(&unit.id), Done | Dropped));
    let left = list_some(left.map(|unit| &unit.id), 8);
    if !is_tracked || left.is_empty() {
        return Ok(());
    }
    let hint = format!(
        "Finish them with `planlog unit claim` and `planlog unit done ID`, or take them out of {}.",
        plan.position.spec_file
    );
    Err(Code::NotReady.because(format!("these units are not done: {left}"), hint))
}
