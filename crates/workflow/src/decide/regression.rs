//! Going back: suggestions, the budget and HALT.

use super::lifecycle::movable;
use super::{refuse, required};
use crate::event::{Action, Regressed, Review};
use crate::model::{
    Answer, Confidence, Gate, GateKind, Purpose, RecordId, Severity, StageKey, StageStatus, Trigger,
};
use crate::refusal::Code;
use crate::seam::Decided;
use crate::state::{Finding, FindingSource, Plan, Position, Stage};

const HALT_OPTIONS: [Answer; 3] = [Answer::Override, Answer::Restart, Answer::Abandon];

pub(crate) fn regress(plan: &Plan, named: Option<String>, reason: String) -> Decided {
    let (position, from) = (&plan.position, movable(plan, false)?);
    let here = &position.stages[from].def.key;
    let to = match named {
        Some(name) => Some(position.named(&name)?),
        None => previous(position, from),
    };
    let Some(to) = to.filter(|&to| to < from) else {
        let message = format!("a regression leads to an earlier stage, and the plan is at {here}");
        return refuse(plan, Code::WrongStage, message);
    };
    if position.regressions >= position.budget {
        let hint = format!(
            "Edit {} in place and run `planlog save`, then `planlog recheck STAGE` \
                    for a review. Neither spends a regression.",
            position.spec_file
        );
        let message = format!("all {} regressions are spent", position.budget);
        return Err(Code::BudgetSpent.because(message, hint));
    }
    let reason = required(reason, "--reason")?;
    Ok(Action::Regressed(go_back(position, from, to, Vec::new(), reason)))
}

/// Goes back because a panel or an approver asks for it. The choice of reviewers stands.
pub(crate) fn revise(
    position: &Position,
    from: usize,
    to: usize,
    trigger: Trigger,
    reason: String,
) -> Box<Regressed> {
    let mut regressed = go_back(position, from, to, vec![trigger], reason);
    let stands = |stage: &Stage| {
        stage.def.purpose == Purpose::Reviewers || stage.status == StageStatus::Skipped
    };
    regressed
        .invalidated
        .retain(|key| !position.stages.iter().any(|stage| stage.def.key == *key && stands(stage)));
    (regressed.free, regressed.halt) = (true, None);
    regressed
}

pub(crate) fn go_back(
    position: &Position,
    from: usize,
    to: usize,
    triggers: Vec<Trigger>,
    reason: String,
) -> Box<Regressed> {
    let has_result = |(index, stage): &(usize, &Stage)| match stage.status {
        StageStatus::Complete => true,
        StageStatus::Skipped => !stage.off_path,
        _ => *index == from || stage.pass.reviewed,
    };
    let later = position.stages.iter().enumerate().skip(to + 1).filter(has_result);
    let low = low_stages(&position.stages[..to]).collect();
    Box::new(Regressed {
        from: position.stages[from].def.key.clone(),
        to: position.stages[to].def.key.clone(),
        triggers,
        reason,
        invalidated: later.map(|(_, stage)| stage.def.key.clone()).collect(),
        free: false,
        discarded: Vec::new(),
        halt: halt(position, position.regressions + 1, low),
    })
}

/// The nearest earlier stage that was not skipped.
fn previous(position: &Position, index: usize) -> Option<usize> {
    position.stages[..index].iter().rposition(|stage| stage.status != StageStatus::Skipped)
}

/// The completed stages whose low confidence has not been accepted.
pub(crate) fn low_stages(stages: &[Stage]) -> impl Iterator<Item = StageKey> {
    let is_low = |stage: &&Stage| {
        stage.status == StageStatus::Complete
            && stage.confidence.is_some_and(Confidence::is_low)
            && !stage.pass.low_accepted
    };
    stages.iter().filter(is_low).map(|stage| stage.def.key.clone())
}

pub(crate) fn halt(position: &Position, regressions: usize, low: Vec<StageKey>) -> Option<Gate> {
    (regressions >= position.budget && !low.is_empty()).then(|| halt_gate(low))
}

pub(crate) fn halt_gate(stages: Vec<StageKey>) -> Gate {
    Gate { stages, ..Gate::new(GateKind::Halt, HALT_OPTIONS) }
}

/// The gate that suggests going from the stage at `index` back to `target`.
pub(crate) fn suggest(
    position: &Position,
    index: usize,
    target: usize,
    triggers: Vec<Trigger>,
) -> Gate {
    let regress = (position.regressions < position.budget).then_some(Answer::Regress);
    let options = regress.into_iter().chain([Answer::Continue, Answer::Block, Answer::Amend]);
    Gate {
        stages: vec![position.stages[index].def.key.clone()],
        target: Some(position.stages[target].def.key.clone()),
        triggers,
        ..Gate::new(GateKind::Regression, options)
    }
}

/// Low confidence alone suggests nothing. With a critical finding or an invalid reply in the
/// same pass, it suggests the previous stage.
pub(crate) fn suggest_for_low_confidence(plan: &Plan, index: usize, review: &mut Review) {
    let (position, stage) = (&plan.position, &plan.position.stages[index]);
    let Some(target) = previous(position, index) else { return };
    let is_trouble = |(_, finding): &(&RecordId, &Finding)| {
        finding.stage.as_ref() == Some(&stage.def.key)
            && finding.source != FindingSource::Plugin
            && (finding.severity == Severity::Critical
                || matches!(finding.source, FindingSource::Markdown | FindingSource::Fallback))
    };
    let this_pass = plan.findings.iter().skip(stage.pass.findings_before);
    let earlier: Vec<_> = this_pass.filter(is_trouble).map(|(id, _)| *id).collect();
    let mut any = !earlier.is_empty();
    for raised in &mut review.findings {
        if raised.finding.severity == Some(Severity::Critical) {
            raised.trigger.get_or_insert(Trigger::LowConfidence);
            any = true;
        }
    }
    if any {
        let gate = review.gate.get_or_insert_with(|| suggest(position, index, target, Vec::new()));
        gate.triggers.push(Trigger::LowConfidence);
        gate.findings = earlier;
    }
}
