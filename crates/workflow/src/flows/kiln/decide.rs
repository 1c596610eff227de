//! The dual-plan coordinator's rules: failures, the validation loop, and the operator's gate.

use super::{
    AUTOMATIC_VALIDATIONS, Debate, JUDGED, MASTER_PLAN, RESOLUTION, VALIDATION, VISION, is_draft,
    replans, settings, state,
};
use crate::decide::{documents, refuse, regression, stages};
use crate::event::{Action, Advance, Answered};
use crate::graph::MAX_PLAN_UNITS;
use crate::model::Answer::*;
use crate::model::{
    Answer, DocName, Documents, Failure, Gate, GateKind, Purpose, StageDef, Trigger, Vote,
};
use crate::refusal::Code;
use crate::seam::{Decided, DocumentFacts, Facts, Outline, Submission};
use crate::state::{Plan, Stage};
use crate::words::{clip, count, list};

/// The operator's summary has 10 to 15 lines: these lists share what the fixed lines leave.
const LISTED_LINES: usize = 7;

/// What a role's reply records. One with nothing in it is that role's failure.
pub(super) fn submit(
    plan: &Plan,
    facts: &Facts,
    name: &DocName,
    submission: Submission,
) -> Decided {
    let Submission { mut turn, pass, companions, .. } = submission;
    let stage = plan.position.stage().expect("a step is due");
    let (purpose, stage) = (stage.def.purpose, stage.def.key.clone());
    stages::needed(facts, VISION, &stage)?;
    let Some(version) = turn.reply else {
        let reason = "its reply was empty".into();
        turn.failure.get_or_insert(Failure { timed_out: false, reason });
        return Ok(Action::StepFailed { stage, turn });
    };
    if purpose == Purpose::Validate {
        if !matches!(turn.vote, Some(Vote::Pass | Vote::Warn | Vote::Fail)) {
            let hint = "It needs a line `Verdict: PASS`, `Verdict: WARN` or `Verdict: FAIL`.";
            return Err(Code::Invalid.because("the validator's reply gives no verdict", hint));
        }
        for name in JUDGED {
            let now = stages::needed(facts, name, &stage)?.version.text;
            if pass.as_ref().and_then(|pass| pass.inputs.get(name)).is_some_and(|seen| *seen != now)
            {
                return refuse(
                    plan,
                    Code::Moved,
                    format!("{name} has changed during the validation"),
                );
            }
        }
    }
    let mut documents = documents::changed(plan, facts)?;
    documents.retain(|name, _| {
        name.as_str() == VISION || (purpose == Purpose::Validate && name.as_str() == MASTER_PLAN)
    });
    documents.insert(name.clone(), version);
    documents.extend(companions);
    Ok(Action::Replied { stage, turn, documents })
}

/// What `complete` does at the stage at `index` instead of completing it, if anything.
pub(super) fn instead_of_completing(
    plan: &Plan,
    facts: &Facts,
    index: usize,
    documents: &Documents,
) -> Decided<Option<Action>> {
    let position = &plan.position;
    let Stage { def, pass, .. } = &position.stages[index];
    let due = list(position.steps(false).into_iter().map(|step| step.role));
    // A resolution that was written elsewhere ends the debate, however far its rounds have come.
    let is_resolved = def.purpose == Purpose::Debate && documents.contains_key(RESOLUTION);
    if !due.is_empty() && !is_resolved {
        return refuse(plan, Code::NotReady, format!("a reply is still due from {due}"));
    }
    let missing = list(def.roles.iter().filter(|role| !pass.has_replied(role)));
    let failed = pass
        .turns
        .iter()
        .rfind(|turn| turn.reply.is_some())
        .is_some_and(|turn| turn.vote == Some(Vote::Fail));
    let gate = match (def.purpose, replans(position)) {
        (Purpose::Draft | Purpose::Synthesis, _) if !missing.is_empty() => {
            blocked(def, format!("No plan came from {missing}."), [Retry, Abort])
        }
        (Purpose::Validate, Some(replans)) if failed && replans + 1 < AUTOMATIC_VALIDATIONS => {
            let reason = format!("validation {} of {AUTOMATIC_VALIDATIONS} failed", replans + 1);
            let mut regressed =
                regression::revise(position, index, 0, Trigger::FailedValidation, reason);
            regressed.invalidated =
                position.stages[1..=index].iter().map(|stage| stage.def.key.clone()).collect();
            regressed.discarded =
                plan.documents.keys().filter(|name| is_draft(name)).cloned().collect();
            return Ok(Some(Action::Regressed(regressed)));
        }
        (Purpose::Validate, _) if failed => blocked(
            def,
            format!("The master plan failed validation; the report is {VALIDATION}."),
            [Edit, Show, Revalidate, Abort],
        ),
        (Purpose::Operator, _) => operator_gate(plan, facts, index),
        _ => return Ok(None),
    };
    let (stage, documents) = (def.key.clone(), Documents::new());
    Ok(Some(Action::Asked { stage, documents, refreshed: None, gates: vec![gate] }))
}

fn blocked(def: &StageDef, reason: String, options: impl IntoIterator<Item = Answer>) -> Gate {
    Gate {
        stages: vec![def.key.clone()],
        reason: Some(reason),
        ..Gate::new(GateKind::Blocked, options)
    }
}

/// Adds what is particular to this workflow to the way on from a stage.
pub(super) fn arrive(plan: &Plan, facts: &Facts, advance: &mut Advance) {
    let position = &plan.position;
    let next = advance.next.as_ref().and_then(|key| position.index_of(key));
    match next.map(|index| (index, position.stages[index].def.purpose)) {
        Some((index, Purpose::Debate))
            if settings(position).is_some_and(|kiln| kiln.debate_mode == 1) =>
        {
            let after = position.stages.get(index + 1).map(|stage| stage.def.key.clone());
            advance.passed.extend(std::mem::replace(&mut advance.next, after));
            advance.because = Some("the debate mode is 1".into());
        }
        Some((index, Purpose::Operator)) => advance.gates = vec![operator_gate(plan, facts, index)],
        _ => {}
    }
}

fn operator_gate(plan: &Plan, facts: &Facts, index: usize) -> Gate {
    let position = &plan.position;
    let Outline { phases, risks } =
        facts.draft(MASTER_PLAN).and_then(|d| d.outline.clone()).unwrap_or_default();
    let turns = position.stages[..index].last().into_iter().flat_map(|stage| &stage.pass.turns);
    let verdict = turns.rev().find_map(|turn| turn.vote);
    let warning =
        if verdict == Some(Vote::Warn) { ": one dimension failed, so read the report" } else { "" };
    let some = |items: &[String], lines: usize| {
        let shown = if items.len() > lines { lines - 1 } else { items.len() };
        let more = (shown < items.len()).then(|| format!("  and {} more", items.len() - shown));
        items[..shown]
            .iter()
            .map(|item| format!("  {}", clip(item, 100)))
            .chain(more)
            .collect::<Vec<_>>()
    };
    let risk_lines = some(&risks, 2);
    let is_resolved = plan.document(RESOLUTION).is_some();
    let debate = Debate::of(position).rounds.len().max(is_resolved.into());
    let mut summary = vec![
        format!("Master plan: {MASTER_PLAN}"),
        format!("Validation: {}{warning}", list(verdict)),
        format!("Report: {VALIDATION}"),
        format!("Debate: {}", count(debate, "round")),
        format!("Revision: {}", position.revision),
        format!(
            "Open findings: {}",
            plan.findings.values().filter(|finding| finding.is_open()).count()
        ),
        format!("Phases: {}", phases.len()),
    ];
    summary.extend(some(&phases, LISTED_LINES - risk_lines.len().max(1)));
    summary.extend(phases.is_empty().then(|| "  no `### Phase` or `### Milestone` heading".into()));
    summary.push("Risks:".into());
    summary.extend(
        risks.is_empty().then(|| "  the plan names none".into()).into_iter().chain(risk_lines),
    );
    let gate = Gate::new(GateKind::Operator, [Yes, Edit, Show, Revalidate, Abort]);
    Gate { stages: vec![position.stages[index].def.key.clone()], summary, ..gate }
}

/// Nothing for `show`, which changes nothing.
pub(super) fn answer(
    plan: &Plan,
    facts: &Facts,
    mut answered: Answered,
) -> Decided<Option<Action>> {
    let position = &plan.position;
    let Some((from, stage)) = position.current.zip(position.stage()) else { return Ok(None) };
    let back_to = |purpose, trigger, reason: &str| {
        let to = position.index_for(purpose).unwrap_or(from);
        Some(regression::revise(position, from, to, trigger, reason.into()))
    };
    let reason = answered.reason.clone();
    match answered.option {
        Show => return Ok(None),
        Abort => {
            return Ok(Some(Action::Paused {
                reason: reason.or(Some("the operator stopped here".into())),
            }));
        }
        Edit => {
            answered.regression =
                back_to(Purpose::Synthesis, Trigger::ChangesAsked, &reason.unwrap_or_default())
        }
        Revalidate => {
            let reason = reason.as_deref().unwrap_or("the operator asked for another validation");
            answered.regression = back_to(Purpose::Validate, Trigger::ChangesAsked, reason);
        }
        Yes => {
            stages::needed(facts, VISION, &stage.def.key)?;
            let draft = stages::needed(facts, MASTER_PLAN, &stage.def.key)?;
            if let Some(name) = changed_since_validation(plan, facts) {
                let message = format!("{name} has changed since the plan was validated");
                return Err(Code::NotReady.because(message, "Run `planlog answer revalidate`."));
            }
            match draft.outline.as_ref().map_or(0, |outline| outline.phases.len()) {
                0 => {
                    let reason =
                        "The master plan has no `### Phase` or `### Milestone` heading.".into();
                    answered.gates.push(blocked(
                        &stage.def,
                        reason,
                        [Edit, Show, Revalidate, Abort],
                    ));
                }
                phases => {
                    let version = |name| Some((DocName::known(name), facts.draft(name)?.version));
                    answered.approved = JUDGED.into_iter().filter_map(version).collect();
                    (answered.phases, answered.advance) = (Some(phases), Some(Advance::default()));
                }
            }
        }
        _ => {}
    }
    Ok(Some(Action::Answered(Box::new(answered))))
}

/// Refuses to treat a plan as approved when its vision or master plan is not the approved text.
pub(super) fn approval_holds(plan: &Plan, facts: &Facts) -> Decided<()> {
    let is_approved = state(plan).is_some_and(|record| record.approved.is_some());
    let Some(name) = changed_since_validation(plan, facts).filter(|_| is_approved) else {
        return Ok(());
    };
    let hint =
        "To have the new text approved, run `planlog reopen` and `planlog answer revalidate`.";
    Err(Code::NotReady.because(format!("{name} has changed since it was approved"), hint))
}

/// A document that is not the text that the validator last ruled on.
fn changed_since_validation(plan: &Plan, facts: &Facts) -> Option<&'static str> {
    let validated = &state(plan)?.validated;
    JUDGED.into_iter().find(|name| {
        let seen = validated.get(*name).map(|version| version.text);
        facts.draft(name).is_some_and(|draft| Some(draft.version.text) != seen)
    })
}

/// What these rules read from the folder is in the event, or was recorded before it.
pub(super) fn recall_facts(before: &Plan, action: &Action, facts: &mut Facts) {
    let Some(record) = state(before) else { return };
    let gates = action.advance().map_or(&[][..], |advance| &advance.gates);
    let phases = action.answer().and_then(|answered| answered.phases).unwrap_or(gates.len());
    // The event is not trusted, and no true plan has this many.
    let phases = phases.min(MAX_PLAN_UNITS);
    let outline = Some(Outline { phases: vec![String::new(); phases], risks: Vec::new() });
    for name in JUDGED {
        let approved = action.answer().and_then(|answered| answered.approved.get(name));
        let version = approved.or(record.validated.get(name)).copied().or(before.document(name));
        let draft =
            |version| DocumentFacts { outline: outline.clone(), ..DocumentFacts::new(version) };
        facts.documents.extend(version.map(|version| (DocName::known(name), Ok(draft(version)))));
    }
}
