//! The gates at which a dual plan waits for its operator, and what the answers there do.

use super::{
    AUTOMATIC_VALIDATIONS, Debate, JUDGED, MASTER_PLAN, RESOLUTION, VALIDATION, VISION,
    automatic_replans, skipped_drafts, state,
};
use crate::decide::{regression, stages};
use crate::event::{Action, Advance, Answered};
use crate::graph::MAX_PLAN_UNITS;
use crate::model::Answer::{self, Abort, Edit, Revalidate, Show, Yes};
use crate::model::{DocName, Gate, GateKind, Purpose, StageDef, Trigger, Vote};
use crate::refusal::Code;
use crate::seam::{Decided, DocumentFacts, Facts, Outline};
use crate::state::{Plan, Position};
use crate::words::{clip, count, list};

/// What the operator can do with a master plan that cannot be approved as it is.
const OPTIONS_WITHOUT_YES: [Answer; 4] = [Edit, Show, Revalidate, Abort];

/// The operator's summary has 10 to 15 lines. Its fixed lines leave this many for phases and risks.
const LISTED_LINES: usize = 7;
const RISK_LINES: usize = 2;

/// The gate at which the operator approves the master plan, in the stage at `index`.
pub(super) fn gate(plan: &Plan, facts: &Facts, index: usize) -> Gate {
    Gate {
        stages: vec![plan.position.stages[index].def.key.clone()],
        summary: summary(plan, facts, index),
        ..Gate::new(GateKind::Operator, [Yes, Edit, Show, Revalidate, Abort])
    }
}

/// The gate of a stage that cannot go on by itself.
pub(super) fn blocked_gate(def: &StageDef, reason: String, options: &[Answer]) -> Gate {
    Gate {
        stages: vec![def.key.clone()],
        reason: Some(reason),
        ..Gate::new(GateKind::Blocked, options.iter().copied())
    }
}

/// The gate after a failed validation that starts no new attempt. The last automatic attempt blocks
/// the plan. Once the operator has taken over, a failure is only another turn of their loop.
pub(super) fn failed_validation_gate(position: &Position, def: &StageDef) -> Gate {
    let (kind, reason) = if automatic_replans(position).is_some() {
        let reason = format!("The master plan failed validation {AUTOMATIC_VALIDATIONS} times.");
        (GateKind::Blocked, reason)
    } else {
        (GateKind::Operator, "It failed validation; the report says what to mend.".into())
    };
    Gate {
        stages: vec![def.key.clone()],
        reason: Some(reason),
        summary: vec![format!("Master plan: {MASTER_PLAN}"), format!("Report: {VALIDATION}")],
        ..Gate::new(kind, OPTIONS_WITHOUT_YES)
    }
}

fn summary(plan: &Plan, facts: &Facts, index: usize) -> Vec<String> {
    let position = &plan.position;
    let outline = facts.document(MASTER_PLAN).and_then(|document| document.outline.clone());
    let Outline { phases, risks } = outline.unwrap_or_default();
    let validation = position.stages[..index].last();
    let verdict =
        validation.and_then(|stage| stage.pass.turns.iter().rev().find_map(|turn| turn.vote));
    let warning =
        if verdict == Some(Vote::Warn) { ": one dimension failed, so read the report" } else { "" };
    let open_findings = plan.findings.values().filter(|finding| finding.is_open()).count();
    let risk_lines = listed(&risks, RISK_LINES, "the plan names none");
    let no_phases = "no `### Phase` or `### Milestone` heading";

    let mut lines = vec![
        format!("Master plan: {MASTER_PLAN}"),
        format!("Validation: {}{warning}", list(verdict)),
        format!("Report: {VALIDATION}"),
        origin_line(plan),
        format!("Revision: {}", position.revision),
        format!("Open findings: {open_findings}"),
        format!("Phases: {}", phases.len()),
    ];
    lines.extend(listed(&phases, LISTED_LINES - risk_lines.len(), no_phases));
    lines.push("Risks:".into());
    lines.extend(risk_lines);
    lines
}

/// How much debate the master plan came from, or that it did not come from the planners at all.
fn origin_line(plan: &Plan) -> String {
    if skipped_drafts(&plan.position) {
        return "Drafts: skipped, so this plan does not come from two planners".into();
    }
    let mut rounds = Debate::of(&plan.position).rounds.len();
    if rounds == 0 && plan.document(RESOLUTION).is_some() {
        rounds = 1;
    }
    format!("Debate: {}", count(rounds, "round"))
}

/// `items` as at least one and at most `limit` indented lines.
fn listed(items: &[String], limit: usize, if_empty: &str) -> Vec<String> {
    if items.is_empty() {
        return vec![format!("  {if_empty}")];
    }
    let shown = if items.len() > limit { limit - 1 } else { items.len() };
    let mut lines: Vec<_> =
        items[..shown].iter().map(|item| format!("  {}", clip(item, 100))).collect();
    if shown < items.len() {
        lines.push(format!("  and {} more", items.len() - shown));
    }
    lines
}

/// The action for an answer at either gate. There is none for `show`, which changes nothing.
pub(super) fn answer(
    plan: &Plan,
    facts: &Facts,
    mut answered: Answered,
) -> Decided<Option<Action>> {
    let position = &plan.position;
    let Some((from, stage)) = position.current.zip(position.stage()) else { return Ok(None) };
    let back_to = |purpose, reason: &str| {
        let to = position.index_for(purpose).unwrap_or(from);
        regression::revise(position, from, to, Trigger::ChangesAsked, reason.into())
    };
    let reason = answered.reason.as_deref();
    match answered.option {
        Show => return Ok(None),
        Abort => {
            let reason = reason.unwrap_or("the operator stopped here");
            return Ok(Some(Action::Paused { reason: Some(reason.into()) }));
        }
        Edit => answered.regression = Some(back_to(Purpose::Synthesis, reason.unwrap_or_default())),
        Revalidate => {
            let reason = reason.unwrap_or("the operator asked for another validation");
            answered.regression = Some(back_to(Purpose::Validate, reason));
        }
        Yes => approve(plan, facts, &stage.def, &mut answered)?,
        _ => {}
    }
    Ok(Some(Action::Answered(Box::new(answered))))
}

/// Makes `answered` approve the validated texts and end the plan. A master plan with no phases
/// blocks the plan instead.
fn approve(plan: &Plan, facts: &Facts, def: &StageDef, answered: &mut Answered) -> Decided<()> {
    stages::required_document(facts, VISION, &def.key)?;
    let master_plan = stages::required_document(facts, MASTER_PLAN, &def.key)?;
    if let Some(name) = changed_since_validation(plan, facts) {
        let message = format!("{name} has changed since the plan was validated");
        return Err(Code::NotReady.because(message, "Run `planlog answer revalidate`."));
    }
    let phases = master_plan.outline.as_ref().map_or(0, |outline| outline.phases.len());
    if phases == 0 {
        let reason = "The master plan has no `### Phase` or `### Milestone` heading.".into();
        answered.gates.push(blocked_gate(def, reason, &OPTIONS_WITHOUT_YES));
        return Ok(());
    }
    for name in JUDGED {
        if let Some(document) = facts.document(name) {
            answered.approved.insert(DocName::known(name), document.version);
        }
    }
    answered.phases = Some(phases);
    answered.advance = Some(Advance::default());
    Ok(())
}

/// Refuses to treat a plan as approved when its vision or master plan is not the approved text.
pub(super) fn check_approval_holds(plan: &Plan, facts: &Facts) -> Decided<()> {
    let is_approved = state(plan).is_some_and(|state| state.approved.is_some());
    if is_approved && let Some(name) = changed_since_validation(plan, facts) {
        let hint =
            "To have the new text approved, run `planlog reopen` and `planlog answer revalidate`.";
        let message = format!("{name} has changed since it was approved");
        return Err(Code::NotReady.because(message, hint));
    }
    Ok(())
}

/// A document that is not the text that the validator last ruled on.
fn changed_since_validation(plan: &Plan, facts: &Facts) -> Option<&'static str> {
    let validated = &state(plan)?.validated;
    JUDGED.into_iter().find(|name| {
        let seen = validated.get(*name).map(|version| version.text);
        facts.document(name).is_some_and(|document| Some(document.version.text) != seen)
    })
}

/// Adds the vision and the master plan to `facts`, as these rules saw them when they made `action`.
/// Each is named in the event, or was recorded before it.
pub(super) fn recall_facts(before: &Plan, action: &Action, facts: &mut Facts) {
    let Some(state) = state(before) else { return };
    let answered = action.answer();
    let gates = action.advance().map_or(0, |advance| advance.gates.len());
    let phases = answered.and_then(|answered| answered.phases).unwrap_or(gates);
    // The event is not trusted, and no true plan has this many.
    let phases = phases.min(MAX_PLAN_UNITS);
    let outline = Outline { phases: vec![String::new(); phases], risks: Vec::new() };
    for name in JUDGED {
        let approved = answered.and_then(|answered| answered.approved.get(name));
        let version = approved.or(state.validated.get(name)).copied().or(before.document(name));
        let Some(version) = version else { continue };
        let document =
            DocumentFacts { outline: Some(outline.clone()), ..DocumentFacts::new(version) };
        facts.documents.insert(DocName::known(name), Ok(document));
    }
}
