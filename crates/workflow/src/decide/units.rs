//! Claiming, finishing and giving up work units, and the gates on their results.

use planlog_format::Actor;

use super::lifecycle::movable;
use super::{Decided, approvals, documents, optional, refusal, refuse, required, stages};
use crate::UnitStatus::*;
use crate::*;

/// How often a task's gate may send it back.
const MAX_REVISIONS: usize = 2;
/// After this many approvals in a row, the person is asked whether the gates earn their place.
const CALIBRATION_AFTER: usize = 5;

pub(super) fn decide(plan: &Plan, facts: &Facts, command: UnitCommand) -> Decided<Option<Action>> {
    Ok(Some(match command {
        UnitCommand::Claim { unit, commit, take_over } => {
            claim(plan, facts, unit, commit, take_over)?
        }
        UnitCommand::Done { unit, evidence, note } => {
            let (unit, claim) = held_unit(plan, facts.actor.as_ref(), &unit)?;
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
            let (unit, claim) = claim_of(plan, facts.actor.as_ref(), &unit)?;
            let (unit, reason) = (unit.id.clone(), required(reason, "--reason")?);
            Action::UnitFailed { unit, claims: vec![claim.event], reason }
        }
        UnitCommand::Release { unit, reason } => {
            return release(plan, facts, &unit, optional(reason));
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

fn claim(
    plan: &Plan,
    facts: &Facts,
    named: Option<String>,
    commit: Option<String>,
    take_over: Option<TakeOver>,
) -> Decided {
    check_executing(plan)?;
    approvals::are_current(plan, facts)?;
    documents::spec_is_recorded(plan, facts)?;
    let claims = |unit: &Unit| plan.work.units.get(&unit.id).map_or(&[][..], |p| &p.claims);
    let may_take = |unit: &Unit| {
        let is_old = |claim: &Claim, TakeOver { older_than, .. }: &TakeOver| {
            older_than.zip(facts.now).is_none_or(|(age, now)| now.seconds_since(claim.since) >= age)
        };
        take_over.as_ref().is_some_and(|how| claims(unit).iter().all(|claim| is_old(claim, how)))
    };
    let running: Vec<_> = plan.units_that_are(Claimed).collect();
    let unit = match &named {
        Some(name) => plan.unit(name)?,
        None => {
            let abandoned = running.iter().copied().find(|unit| may_take(unit));
            abandoned.or_else(|| plan.ready_units().next()).ok_or_else(|| none_ready(plan))?
        }
    };
    let (id, old) = (&unit.id, claims(unit));
    let is_own = |claim: &Claim| Some(&claim.holder) == facts.actor.as_ref();
    let renews = matches!(old, [claim] if claim.outdated && is_own(claim));
    match (plan.unit_status(id), old.first()) {
        (Claimed, Some(claim)) if !renews && !may_take(unit) => {
            let hint = "Run `planlog unit claim` for another unit. If that worker is dead, \
                        `--take-over --reason TEXT` takes its claim.";
            let message =
                format!("{id} is held by {} since {}", claim.holder, claim.since.to_second());
            return Err(Code::Claimed.because(message, hint));
        }
        (Pending | Failed | Claimed, _) => {}
        (status, _) => return Err(wrong_status(id, status)),
    }
    if let Some(hindrance) = plan.hindrance(unit, &running) {
        let hint = "Run `planlog unit claim` for a unit that is ready.";
        return Err(Code::NotReady.because(format!("{id} {hindrance}"), hint));
    }
    let reason = take_over.filter(|_| !old.is_empty() && !renews).map(|how| how.reason);
    Ok(Action::UnitClaimed {
        unit: id.clone(),
        commit,
        replaces: old.iter().map(|claim| claim.event).collect(),
        from: old.first().filter(|_| !renews).map(|claim| claim.holder.clone()),
        reason: reason.map(|reason| required(reason, "--reason")).transpose()?,
    })
}

/// A worker's loop needs to know whether to wait or to stop.
fn none_ready(plan: &Plan) -> Refusal {
    let those = |status| list_some(plan.units_that_are(status).map(|unit| &unit.id), 8);
    let causes =
        [Claimed, AwaitingApproval, Failed, Deferred].map(|status| (status, those(status)));
    let causes: Vec<_> = causes.into_iter().filter(|(_, units)| !units.is_empty()).collect();
    let told =
        causes.iter().map(|(status, units)| format!("{status}: {units}")).collect::<Vec<_>>();
    let message = format!("no unit is ready ({})", told.join("; "));
    match causes.first() {
        Some((Claimed | AwaitingApproval, _)) => {
            Code::NotReady.because(message, "Try again later.")
        }
        Some(_) => refusal(plan, Code::Blocked, message),
        None => refusal(plan, Code::NoneLeft, "no unit is left"),
    }
}

fn wrong_status(id: &str, status: UnitStatus) -> Refusal {
    let words = match status {
        Pending => "is not claimed",
        Claimed => "is claimed",
        AwaitingApproval | Deferred => "is finished and waits for approval",
        Done => "is already done",
        Failed => "has failed",
        Dropped => "was dropped at a gate",
    };
    let hint = "`planlog unit ready` shows what `planlog unit claim` can take.";
    Code::NotReady.because(format!("{id} {words}"), hint)
}

/// A unit that `actor` may finish, and their claim on it.
pub fn held_unit<'a>(
    plan: &'a Plan,
    actor: Option<&Actor>,
    name: &str,
) -> Decided<(&'a Unit, &'a Claim)> {
    let (unit, claim) = claim_of(plan, actor, name)?;
    if claim.outdated {
        let hint = "Run `planlog unit claim ID` for its new brief; the claim is still yours.";
        return Err(
            Code::Moved.because(format!("{} has changed since it was claimed", unit.id), hint)
        );
    }
    if let Some(hindrance) = plan.hindrance(unit, &[]) {
        let hint =
            "What it builds on has changed. Wait for that, or run `planlog unit release ID`.";
        return Err(Code::NotReady.because(format!("{} {hindrance}", unit.id), hint));
    }
    Ok((unit, claim))
}

fn claim_of<'a>(
    plan: &'a Plan,
    actor: Option<&Actor>,
    name: &str,
) -> Decided<(&'a Unit, &'a Claim)> {
    let unit = plan.unit(name)?;
    let claims = plan.work.units.get(&unit.id).map_or(&[][..], |progress| &progress.claims);
    match (claims.iter().find(|claim| Some(&claim.holder) == actor), claims.first()) {
        (Some(claim), _) => Ok((unit, claim)),
        (None, Some(other)) => {
            let hint = "Use the `--actor` that claimed it. If it was taken over, stop work on it.";
            Err(Code::Claimed.because(format!("{} is held by {}", unit.id, other.holder), hint))
        }
        (None, None) => Err(wrong_status(&unit.id, plan.unit_status(&unit.id))),
    }
}

fn release(
    plan: &Plan,
    facts: &Facts,
    name: &str,
    reason: Option<String>,
) -> Decided<Option<Action>> {
    let id = &plan.unit(name)?.id;
    let claims = match (plan.unit_status(id), claim_of(plan, facts.actor.as_ref(), name)) {
        (Pending, _) => return Ok(None),
        (Failed, _) => Vec::new(),
        (_, Ok((_, own))) => vec![own.event],
        (Claimed, Err(_)) if reason.is_some() => {
            plan.work.units[id].claims.iter().map(|claim| claim.event).collect()
        }
        (Claimed, Err(refusal)) => {
            let hint = "If that worker is dead, run it again with `--reason TEXT`.";
            return Err(Refusal { hint: hint.into(), ..refusal });
        }
        (_, Err(refusal)) => return Err(refusal),
    };
    Ok(Some(Action::UnitReleased { unit: id.clone(), claims, reason }))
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

/// The answer to two claims on one unit: the others are released.
pub(super) fn settle(open: &OpenGate, side: usize, reason: Option<String>) -> Action {
    let mut claims = open.raised_by.clone();
    claims.remove(side);
    Action::UnitReleased { unit: open.gate.subject.clone().unwrap_or_default(), claims, reason }
}

/// The skipped gates that must be asked before execution can end. A plan whose units nobody
/// tracks, and that has no gates, may end at any time.
pub(super) fn wrap_up(plan: &Plan) -> Decided<Vec<Gate>> {
    let again = |unit| {
        let mut gate = task_gate(plan, unit);
        gate.options.retain(|option| *option != Answer::Skip);
        gate
    };
    let gates: Vec<_> = plan.units_that_are(Deferred).map(again).collect();
    let units = plan.spec.units().iter();
    let is_tracked = !plan.work.units.is_empty() || units.clone().any(|unit| unit.gate.is_some());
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
