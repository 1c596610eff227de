//! Answering a gate, and what each answer sets off.

use super::lifecycle::closed;
use super::{approvals, refuse, regression, stages, units};
use crate::event::{Action, Answered};
use crate::model::{Answer, Gate, GateKind, Purpose, StageStatus, Trigger};
use crate::refusal::Code;
use crate::seam::{Decided, Facts};
use crate::state::{OpenGate, Plan, Position, State};
use crate::words::{clip, list, list_some, same_word};

/// `on` names the role or the unit, where several gates are open.
pub(super) fn answer(
    plan: &Plan,
    facts: &Facts,
    word: &str,
    on: Option<String>,
    reason: Option<String>,
) -> Decided<Option<Action>> {
    let (open, option) = chosen(plan, word, on)?;
    let (position, gate) = (&plan.position, &open.gate);
    if gate.kind.is_derived() {
        return choose_side(plan, open, option, reason).map(Some);
    }
    if option == Answer::Adjust {
        let hint = "Run `planlog roster add NAME remove NAME`, with all of the changes at once.";
        return Err(Code::NotReady.because("an adjustment needs the names", hint));
    }
    if matches!(option, Answer::Override | Answer::Changes | Answer::Direct | Answer::Edit)
        && reason.is_none()
    {
        let hint = format!("Run `planlog answer {option} --reason TEXT`.");
        let what = if gate.kind == GateKind::Halt { "overriding HALT" } else { option.as_str() };
        return Err(Code::NotReady.because(format!("{what} needs a reason"), hint));
    }

    let mut answered = Answered::new(gate, option, reason);
    if gate.kind.is_own() {
        return position.flow.rules().answer(plan, facts, answered);
    }
    let asked_at = gate.stages.first().and_then(|key| position.index_of(key));
    let target = gate.target.as_ref().and_then(|key| position.index_of(key));
    match (option, asked_at) {
        _ if gate.kind == GateKind::Task => {
            units::answer(plan, gate.subject.as_deref().unwrap_or_default(), &mut answered)?;
        }
        (Answer::Regress, Some(from)) => {
            let reason = answered.reason.clone().unwrap_or_else(|| findings_as_reason(plan, gate));
            answered.regression = target
                .map(|to| regression::go_back(position, from, to, gate.triggers.clone(), reason));
        }
        (Answer::Changes | Answer::Direct, Some(index)) => {
            let (from, reason) = (position.current.unwrap_or(index), answered.reason.clone());
            let revise = |to| {
                regression::revise(
                    position,
                    from,
                    to,
                    Trigger::ChangesAsked,
                    reason.unwrap_or_default(),
                )
            };
            answered.regression = target.map(revise);
        }
        (Answer::Reject | Answer::Restart | Answer::Abandon, _) => {}
        (_, Some(index)) if gate.kind.ends_its_stage() => pass(plan, facts, index, &mut answered)?,
        _ => {}
    }
    Ok(Some(Action::Answered(Box::new(answered))))
}

/// The gate and the option that a person means.
pub(super) fn chosen<'a>(
    plan: &'a Plan,
    word: &str,
    on: Option<String>,
) -> Decided<(&'a OpenGate, Answer)> {
    let open = open_gate(plan, on)?;
    Ok((open, option(&plan.position, &open.gate, word)?))
}

/// The answer at a gate between merged histories: the other sides are overruled, or if they are
/// claims on one unit, released.
fn choose_side(plan: &Plan, open: &OpenGate, option: Answer, reason: Option<String>) -> Decided {
    let mut sides = Answer::SIDES.iter().zip(open.raised_by.iter().zip(&open.sides));
    let Some((_, (&holds, side))) = sides.find(|(letter, _)| **letter == option) else {
        return refuse(plan, Code::Invalid, format!("this gate has no side {option}"));
    };
    let others = open.raised_by.iter().copied().filter(|id| *id != holds).collect();
    Ok(match &open.gate.subject {
        Some(unit) => Action::UnitReleased { unit: unit.clone(), claims: others, reason },
        None => Action::Settled { holds, side: side.clone(), overruled: others, reason },
    })
}

/// The last answer that a stage waits for completes it.
fn pass(plan: &Plan, facts: &Facts, index: usize, answered: &mut Answered) -> Decided<()> {
    let position = &plan.position;
    approvals::are_current(plan, facts)?;
    if answered.gate == GateKind::Approval {
        answered.approved = approvals::versions(plan, index);
    }
    let of_stage = position.gates.iter().filter(|open| open.gate.stages == answered.stages);
    if position.current != Some(index) || of_stage.count() > 1 {
        return Ok(());
    }
    let panel = position.index_for(Purpose::Panel).filter(|_| answered.option == Answer::Skip);
    let mut after = position.clone();
    panel.iter().for_each(|&panel| after.stages[panel].status = StageStatus::Complete);
    let mut advance = stages::leave(plan, &after, index, &[], false)?;
    advance.skipped.extend(panel.map(|panel| position.stages[panel].def.key.clone()));
    answered.advance = Some(advance);
    Ok(())
}

fn open_gate(plan: &Plan, on: Option<String>) -> Decided<&OpenGate> {
    let gates = &plan.position.gates;
    let first = match (plan.state(), gates.first()) {
        (State::Paused, _) => return refuse(plan, Code::Paused, "the plan is paused"),
        (State::Waiting | State::Halted | State::Blocked, Some(first)) => first,
        (State::Abandoned | State::Archived, Some(_)) => return Err(closed(plan)),
        _ => return refuse(plan, Code::NotFound, "no gate is open"),
    };
    let Some(on) = on else { return Ok(first) };
    let on = plan.unit(&on).map_or(on, |unit| unit.id.clone());
    let now = || {
        gates
            .iter()
            .filter(|open| !first.gate.kind.holds_plan() || open.gate.kind == first.gate.kind)
    };
    let is_it = |open: &&OpenGate| open.gate.subject.as_ref().is_some_and(|s| same_word(s, &on));
    now().find(is_it).ok_or_else(|| {
        let hint = match list_some(now().flat_map(|open| &open.gate.subject), 20) {
            subjects if subjects.is_empty() => "Leave `--on` out.".into(),
            subjects => format!("Gates are open on: {subjects}."),
        };
        Code::NotFound.because(format!("no gate is open on `{on}`"), hint)
    })
}

fn option(position: &Position, gate: &Gate, word: &str) -> Decided<Answer> {
    let by_number = || gate.options.get(word.parse::<usize>().ok()?.checked_sub(1)?).copied();
    let chosen = word.parse().ok().or_else(by_number);
    chosen.filter(|option| gate.options.contains(option)).ok_or_else(|| {
        let hint = format!("Run `planlog answer OPTION` with one of: {}.", list(&gate.options));
        if chosen == Some(Answer::Regress) && position.regressions >= position.budget {
            Code::BudgetSpent
                .because(format!("all {} regressions are spent", position.budget), hint)
        } else {
            Code::Invalid.because(format!("`{word}` is not an option at this gate"), hint)
        }
    })
}

fn findings_as_reason(plan: &Plan, gate: &Gate) -> String {
    let findings = gate.findings.iter().filter_map(|id| plan.findings.get(id));
    let mut texts: Vec<_> = findings.take(3).map(|finding| clip(&finding.text, 160)).collect();
    if gate.findings.len() > texts.len() {
        texts.push(format!("and {} more", gate.findings.len() - texts.len()));
    }
    texts.join("; ")
}
