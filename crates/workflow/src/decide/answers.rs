//! Answering a gate, and what each answer sets off.

use super::lifecycle::closed;
use super::stages::SpecInUse;
use super::{approvals, refuse, regression, stages, units};
use crate::event::{Action, Answered};
use crate::model::{Answer, Gate, GateKind, Purpose, StageStatus, Trigger};
use crate::refusal::Code;
use crate::seam::{Decided, Facts};
use crate::state::{OpenGate, Plan, Position, State};
use crate::words::{clip, list, list_some, same_word};

/// Answers a gate with the option that `word` names. `on` names the role or the unit, where several
/// gates are open.
pub(super) fn answer(
    plan: &Plan,
    facts: &Facts,
    word: &str,
    on: Option<&str>,
    reason: Option<String>,
) -> Decided<Option<Action>> {
    let (open, option) = gate_and_option(plan, word, on)?;
    let gate = &open.gate;
    if gate.kind.is_derived() {
        return choose_side(plan, open, option, reason).map(Some);
    }
    check_has_details(gate, option, reason.as_deref())?;

    let mut answered = Answered::new(gate, option, reason);
    if gate.kind.is_own() {
        return plan.position.flow.rules().answer(plan, facts, answered);
    }
    if gate.kind == GateKind::Task {
        units::add_consequences(plan, gate.subject.as_deref().unwrap_or_default(), &mut answered)?;
    } else {
        add_consequences(plan, facts, gate, &mut answered)?;
    }
    Ok(Some(Action::Answered(Box::new(answered))))
}

/// Refuses an option that means nothing without names or a reason.
fn check_has_details(gate: &Gate, option: Answer, reason: Option<&str>) -> Decided<()> {
    if option == Answer::Adjust {
        let hint = "Run `planlog roster add NAME remove NAME`, with all of the changes at once.";
        return Err(Code::NotReady.because("an adjustment needs the names", hint));
    }
    let needs_reason =
        matches!(option, Answer::Override | Answer::Changes | Answer::Direct | Answer::Edit);
    if needs_reason && reason.is_none() {
        let hint = format!("Run `planlog answer {option} --reason TEXT`.");
        let what = if gate.kind == GateKind::Halt { "overriding HALT" } else { option.as_str() };
        return Err(Code::NotReady.because(format!("{what} needs a reason"), hint));
    }
    Ok(())
}

/// Adds to `answered` the move back or forward that it sets off at a stage's gate.
fn add_consequences(
    plan: &Plan,
    facts: &Facts,
    gate: &Gate,
    answered: &mut Answered,
) -> Decided<()> {
    let position = &plan.position;
    let Some(asked_at) = gate.stages.first().and_then(|key| position.index_of(key)) else {
        return Ok(());
    };
    let target = gate.target.as_ref().and_then(|key| position.index_of(key));
    match answered.option {
        Answer::Regress => {
            let Some(to) = target else { return Ok(()) };
            let reason = answered.reason.clone().unwrap_or_else(|| findings_as_reason(plan, gate));
            let triggers = gate.triggers.clone();
            answered.regression =
                Some(regression::go_back(position, asked_at, to, triggers, reason));
        }
        Answer::Changes | Answer::Direct => {
            let Some(to) = target else { return Ok(()) };
            let from = position.current.unwrap_or(asked_at);
            let reason = answered.reason.clone().unwrap_or_default();
            answered.regression =
                Some(regression::revise(position, from, to, Trigger::ChangesAsked, reason));
        }
        // Replay closes the plan for these.
        Answer::Reject | Answer::Restart | Answer::Abandon => {}
        _ => {
            if gate.kind.ends_its_stage() {
                pass_gate(plan, facts, asked_at, answered)?;
            }
        }
    }
    Ok(())
}

/// The gate and the option that a person means.
pub(super) fn gate_and_option<'a>(
    plan: &'a Plan,
    word: &str,
    on: Option<&str>,
) -> Decided<(&'a OpenGate, Answer)> {
    let open = open_gate(plan, on)?;
    Ok((open, offered_option(&plan.position, &open.gate, word)?))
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

/// Passes a gate of the stage at `index`. The last answer that the stage waits for completes it.
fn pass_gate(plan: &Plan, facts: &Facts, index: usize, answered: &mut Answered) -> Decided<()> {
    let position = &plan.position;
    approvals::check_unchanged(plan, facts)?;
    if answered.gate == GateKind::Approval {
        answered.approved = approvals::versions(plan, index);
    }
    let of_stage = position.gates.iter().filter(|open| open.gate.stages == answered.stages);
    if position.current != Some(index) || of_stage.count() > 1 {
        return Ok(());
    }
    // Skipping the reviewers skips their panel too. Marking it complete makes the advance pass it.
    let mut after = position.clone();
    let mut skipped_panel = None;
    if answered.option == Answer::Skip
        && let Some(panel) = position.index_for(Purpose::Panel)
    {
        after.stages[panel].status = StageStatus::Complete;
        skipped_panel = Some(position.stages[panel].def.key.clone());
    }
    let mut advance = stages::leave(plan, &after, index, &[], SpecInUse::Recorded)?;
    advance.skipped.extend(skipped_panel);
    answered.advance = Some(advance);
    Ok(())
}

/// The gate on the role or unit `on`, or else the first that is open.
fn open_gate<'a>(plan: &'a Plan, on: Option<&str>) -> Decided<&'a OpenGate> {
    let gates = &plan.position.gates;
    let first = match (plan.state(), gates.first()) {
        (State::Paused, _) => return refuse(plan, Code::Paused, "the plan is paused"),
        (State::Waiting | State::Halted | State::Blocked, Some(first)) => first,
        (State::Abandoned | State::Archived, Some(_)) => return Err(closed(plan)),
        _ => return refuse(plan, Code::NotFound, "no gate is open"),
    };
    let Some(on) = on else { return Ok(first) };
    let on = plan.unit(on).map_or(on, |unit| &unit.id);

    // While a gate holds the whole plan, only gates of its kind can be answered.
    let answerable = gates
        .iter()
        .filter(|open| !first.gate.kind.holds_plan() || open.gate.kind == first.gate.kind);
    let mut subjects = Vec::new();
    for open in answerable {
        let Some(subject) = &open.gate.subject else { continue };
        if same_word(subject, on) {
            return Ok(open);
        }
        subjects.push(subject);
    }
    let subjects = list_some(subjects, 20);
    let hint = if subjects.is_empty() {
        "Leave `--on` out.".into()
    } else {
        format!("Gates are open on: {subjects}.")
    };
    Err(Code::NotFound.because(format!("no gate is open on `{on}`"), hint))
}

/// The option of `gate` that `word` names, by its word or by its number.
fn offered_option(position: &Position, gate: &Gate, word: &str) -> Decided<Answer> {
    let chosen = word.parse().ok().or_else(|| option_by_number(gate, word));
    if let Some(option) = chosen
        && gate.options.contains(&option)
    {
        return Ok(option);
    }
    let hint = format!("Run `planlog answer OPTION` with one of: {}.", list(&gate.options));
    if chosen == Some(Answer::Regress) && position.regressions >= position.budget {
        let message = format!("all {} regressions are spent", position.budget);
        return Err(Code::BudgetSpent.because(message, hint));
    }
    Err(Code::Invalid.because(format!("`{word}` is not an option at this gate"), hint))
}

fn option_by_number(gate: &Gate, word: &str) -> Option<Answer> {
    let number: usize = word.parse().ok()?;
    gate.options.get(number.checked_sub(1)?).copied()
}

/// The reason for a regression whose answer gave none: the first few findings at the gate.
fn findings_as_reason(plan: &Plan, gate: &Gate) -> String {
    let findings = gate.findings.iter().filter_map(|id| plan.findings.get(id));
    let mut texts: Vec<_> = findings.take(3).map(|finding| clip(&finding.text, 160)).collect();
    if gate.findings.len() > texts.len() {
        texts.push(format!("and {} more", gate.findings.len() - texts.len()));
    }
    texts.join("; ")
}
