//! Going back: suggestions, the budget and HALT.

use super::lifecycle::{Movement, current_stage};
use super::{refuse, required};
use crate::event::{Action, Regressed, Review};
use crate::model::{
    Answer, Confidence, Gate, GateKind, Purpose, Severity, StageKey, StageStatus, Trigger,
};
use crate::refusal::Code;
use crate::seam::Decided;
use crate::state::{Finding, FindingSource, Plan, Position, Stage};

const HALT_OPTIONS: [Answer; 3] = [Answer::Override, Answer::Restart, Answer::Abandon];

/// Goes back to the `named` stage, or else to the previous one, at a person's wish.
pub(super) fn regress(plan: &Plan, named: Option<&str>, reason: &str) -> Decided {
    let position = &plan.position;
    let from = current_stage(plan, Movement::BackOrStay)?;
    let to = match named {
        Some(name) => Some(position.named(name)?),
        None => previous_stage(position, from),
    };
    let Some(to) = to.filter(|&to| to < from) else {
        let here = &position.stages[from].def.key;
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

/// Goes back because a panel or an approver asks for that, which spends no budget. The choice of
/// reviewers stands, and a stage that was skipped stays skipped.
pub(crate) fn revise(
    position: &Position,
    from: usize,
    to: usize,
    trigger: Trigger,
    reason: String,
) -> Box<Regressed> {
    let mut regressed = go_back(position, from, to, vec![trigger], reason);
    regressed.free = true;
    regressed.halt = None;
    for stage in &position.stages {
        if stage.def.purpose == Purpose::Reviewers || stage.status == StageStatus::Skipped {
            regressed.invalidated.retain(|key| *key != stage.def.key);
        }
    }
    regressed
}

/// A regression that spends budget. Each stage after `to` that has a result must be done again.
pub(super) fn go_back(
    position: &Position,
    from: usize,
    to: usize,
    triggers: Vec<Trigger>,
    reason: String,
) -> Box<Regressed> {
    let mut invalidated = Vec::new();
    for (index, stage) in position.stages.iter().enumerate().skip(to + 1) {
        let has_result = match stage.status {
            StageStatus::Complete => true,
            StageStatus::Skipped => !stage.off_path,
            _ => index == from || stage.pass.reviewed,
        };
        if has_result {
            invalidated.push(stage.def.key.clone());
        }
    }
    let low = low_stages(&position.stages[..to]).collect();
    Box::new(Regressed {
        from: position.stages[from].def.key.clone(),
        to: position.stages[to].def.key.clone(),
        triggers,
        reason,
        invalidated,
        free: false,
        discarded: Vec::new(),
        halt: halt_if_due(position, position.regressions + 1, low),
    })
}

/// The nearest earlier stage that was not skipped.
fn previous_stage(position: &Position, index: usize) -> Option<usize> {
    position.stages[..index].iter().rposition(|stage| stage.status != StageStatus::Skipped)
}

/// The completed stages whose low confidence has not been accepted.
pub(super) fn low_stages(stages: &[Stage]) -> impl Iterator<Item = StageKey> {
    let is_low = |stage: &&Stage| {
        stage.status == StageStatus::Complete
            && stage.confidence.is_some_and(Confidence::is_low)
            && !stage.pass.low_accepted
    };
    stages.iter().filter(is_low).map(|stage| stage.def.key.clone())
}

/// The gate that halts a plan which has `spent` its whole budget, if any stages have `low`
/// confidence.
pub(super) fn halt_if_due(position: &Position, spent: usize, low: Vec<StageKey>) -> Option<Gate> {
    if spent >= position.budget && !low.is_empty() { Some(halt_gate(low)) } else { None }
}

pub(super) fn halt_gate(stages: Vec<StageKey>) -> Gate {
    Gate { stages, ..Gate::new(GateKind::Halt, HALT_OPTIONS) }
}

/// The gate that suggests going from the stage at `index` back to `target`.
pub(super) fn suggest(
    position: &Position,
    index: usize,
    target: usize,
    triggers: Vec<Trigger>,
) -> Gate {
    let mut options = vec![Answer::Continue, Answer::Block, Answer::Amend];
    if position.regressions < position.budget {
        options.insert(0, Answer::Regress);
    }
    Gate {
        stages: vec![position.stages[index].def.key.clone()],
        target: Some(position.stages[target].def.key.clone()),
        triggers,
        ..Gate::new(GateKind::Regression, options)
    }
}

/// Adds to `review` what follows from completing the stage at `index` with low confidence. Alone,
/// that suggests nothing. With a critical finding or an invalid reply in the same pass, it suggests
/// going back to the previous stage.
pub(super) fn suggest_for_low_confidence(plan: &Plan, index: usize, review: &mut Review) {
    let position = &plan.position;
    let stage = &position.stages[index];
    let Some(target) = previous_stage(position, index) else { return };
    let mut earlier = Vec::new();
    for (id, finding) in plan.findings.iter().skip(stage.pass.findings_before) {
        if finding.stage.as_ref() == Some(&stage.def.key) && is_critical_or_unreadable(finding) {
            earlier.push(*id);
        }
    }
    let mut has_new_critical = false;
    for raised in &mut review.findings {
        if raised.finding.severity == Some(Severity::Critical) {
            raised.trigger.get_or_insert(Trigger::LowConfidence);
            has_new_critical = true;
        }
    }
    if has_new_critical || !earlier.is_empty() {
        let gate = review.gate.get_or_insert_with(|| suggest(position, index, target, Vec::new()));
        gate.triggers.push(Trigger::LowConfidence);
        gate.findings = earlier;
    }
}

/// A plugin's findings are only advice, so they never count.
fn is_critical_or_unreadable(finding: &Finding) -> bool {
    match finding.source {
        FindingSource::Plugin => false,
        FindingSource::Markdown | FindingSource::Fallback => true,
        _ => finding.severity == Severity::Critical,
    }
}
