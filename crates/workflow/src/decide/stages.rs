//! Moving forward: completing, skipping and running a review again.

use super::lifecycle::{Movement, current_stage};
use super::{
    approvals, asking, documents, findings, refuse, regression, required, written_findings,
};
use crate::event::{Action, Advance, Completed};
use crate::graph::{GraphError, Schedule};
use crate::model::{
    Confidence, DocName, Documents, Purpose, Shortfall, SpecReading, StageDef, StageKey,
    StageStatus, Writes,
};
use crate::refusal::{Code, Refusal};
use crate::seam::{Arrival, Completion, Decided, DocumentFacts, Facts, Pick};
use crate::state::{FindingSource, Hold, Plan, Position, Stage};
use crate::words::list_some;

/// The spec that the next stage will work from.
#[derive(Clone, Copy)]
pub(super) enum SpecInUse {
    /// The spec that the plan has already.
    Recorded,
    /// A spec that comes with this move, and is known to give a work graph.
    New,
}

/// What the author says with a completion. [`Command::Complete`](crate::Command::Complete) explains
/// each field.
pub(super) struct Remarks {
    pub note: Option<String>,
    pub carry: Option<String>,
    pub reason: Option<String>,
}

/// Completes the current stage, or does what the stage's rules put in place of that, such as
/// opening a gate.
pub(super) fn complete(
    plan: &Plan,
    facts: &Facts,
    named: Option<&str>,
    confidence: Option<Confidence>,
    Remarks { note, carry, reason }: Remarks,
) -> Decided {
    let position = &plan.position;
    let index = stage_to_leave(plan, facts, named)?;
    let stage = &position.stages[index];
    let def = &stage.def;
    let carried = carry.map(|reason| reason_to_carry(plan, stage, &reason)).transpose()?;
    let reason = reason.map(|reason| required(&reason, "--reason")).transpose()?;
    let confidence = if carried.is_some() { confidence.or(stage.confidence) } else { confidence };
    if confidence.is_none() && position.needs_confidence {
        let message = format!("completing {} needs a confidence", def.key);
        let hint = "Run it again with `--confidence C`, from 0 to 1.";
        return Err(Code::NotReady.because(message, hint));
    }

    let documents = changed_by_stage(plan, facts)?;
    let mut reports = Vec::new();
    if def.purpose.is_review() {
        reports = written_findings::new_findings(plan, facts);
    }
    let is_reviewed = stage.pass.reviewed || !reports.is_empty() || carried.is_some();
    let completion = Completion {
        plan,
        facts,
        index,
        stage,
        documents: &documents,
        is_reviewed,
        has_reason: reason.is_some(),
    };
    let spec = check_work(&completion)?;
    if let Some(action) = instead_of_completing(&completion)? {
        return Ok(action);
    }
    let shortfall = shortfall(&completion)?;
    let advance = advance_after(&completion, spec.as_ref())?;

    let mut review = findings::review(plan, Some(index), reports, FindingSource::Document.into());
    let mut low_stages: Vec<_> = regression::low_stages(&position.stages).collect();
    if confidence.is_some_and(Confidence::is_low) {
        regression::suggest_for_low_confidence(plan, index, &mut review);
        low_stages.push(def.key.clone());
    }
    Ok(Action::Completed(Box::new(Completed {
        stage: def.key.clone(),
        confidence,
        note,
        carried,
        shortfall,
        reason,
        documents,
        premortem: facts.premortem(),
        review,
        halt: regression::halt_if_due(position, position.regressions, low_stages),
        outside: if def.writes == Writes::Anything { Vec::new() } else { facts.outside.clone() },
        evidence: facts.work_outside_units.clone().map(Box::new),
        advance,
        decisions: if spec.is_some() { documents::new_decisions(plan, facts) } else { Vec::new() },
        spec,
    })))
}

/// The trimmed `reason`, if the stage has an earlier result that may be kept.
fn reason_to_carry(plan: &Plan, stage: &Stage, reason: &str) -> Decided<String> {
    let reason = required(reason, "--reason")?;
    if !stage.pass.can_carry || !stage.def.purpose.may_carry() {
        let message = format!("{} has no earlier result to carry", stage.def.key);
        return refuse(plan, Code::NotReady, message);
    }
    Ok(reason)
}

/// What the stage's work lacks. A reason is refused if there is nothing for it to explain.
fn shortfall(completion: &Completion) -> Decided<Option<Shortfall>> {
    let own_rules = completion.plan.position.flow.stage_rules(&completion.stage.def);
    let shortfall = own_rules.shortfall(completion)?;
    if completion.has_reason && shortfall.is_none() {
        let message = "`--reason` is for `--carry`, or for ending execution without verified work";
        return Err(Code::Usage.because(message, "Give a remark with `--note TEXT` instead."));
    }
    Ok(shortfall)
}

/// Refuses while the stage's work is not done. If that work is the spec, its reading is returned.
fn check_work(completion: &Completion) -> Decided<Option<SpecReading>> {
    let Completion { plan, facts, stage, .. } = *completion;
    let def = &stage.def;
    plan.position.flow.stage_rules(def).check_done(completion)?;
    let mut spec = None;
    if def.purpose == Purpose::Specify {
        spec = Some(sound_spec(plan, facts, def)?);
    } else if def.purpose == Purpose::Execute {
        check_ready_to_execute(plan)?;
    }
    if def.needs_document
        && let Some(name) = def.documents.first()
    {
        required_document(facts, name.as_str(), &def.key)?;
    }
    Ok(spec)
}

fn instead_of_completing(completion: &Completion) -> Decided<Option<Action>> {
    let own_rules = completion.plan.position.flow.stage_rules(&completion.stage.def);
    match own_rules.instead_of_completing(completion)? {
        Some(action) => Ok(Some(action)),
        None => asking::instead_of_completing(completion),
    }
}

/// Where a completion takes the plan. `new_spec` is the spec that the completion settles.
fn advance_after(completion: &Completion, new_spec: Option<&SpecReading>) -> Decided<Advance> {
    let Completion { plan, facts, index, .. } = *completion;
    let position = &plan.position;
    let picks: Vec<_> = facts.readable().flat_map(|document| document.picks.clone()).collect();
    let mut advance = match new_spec {
        Some(reading) if reading.units.is_empty() => end_as_advice(position, index),
        Some(_) => leave(plan, position, index, &picks, SpecInUse::New)?,
        None => leave(plan, position, index, &picks, SpecInUse::Recorded)?,
    };
    for gate in &mut advance.gates {
        gate.summary.extend(position.flow.stage_rules(&completion.stage.def).report(completion));
    }
    position.flow.rules().adjust_advance(plan, facts, &mut advance);
    Ok(advance)
}

pub(super) fn skip(
    plan: &Plan,
    facts: &Facts,
    named: Option<&str>,
    reason: &str,
    confidence: Option<Confidence>,
) -> Decided {
    let index = stage_to_leave(plan, facts, named)?;
    let def = &plan.position.stages[index].def;
    if !def.skippable {
        return refuse(plan, Code::Invalid, format!("{} cannot be skipped", def.key));
    }
    let reason = required(reason, "--reason")?;
    Ok(Action::Skipped {
        stage: def.key.clone(),
        reason,
        confidence,
        advance: leave(plan, &plan.position, index, &[], SpecInUse::Recorded)?,
    })
}

pub(super) fn recheck(plan: &Plan, name: &str) -> Decided {
    let current = current_stage(plan, Movement::BackOrStay)?;
    let index = plan.position.named(name)?;
    let def = &plan.position.stages[index].def;
    if !def.purpose.is_review() {
        let hint = format!("Run `planlog regress {} --reason TEXT` to do it again.", def.key);
        return Err(Code::Invalid.because(format!("{} is not a review", def.key), hint));
    }
    if index >= current {
        return refuse(plan, Code::WrongStage, format!("the plan has not passed {} yet", def.key));
    }
    Ok(Action::Rechecked { stage: def.key.clone() })
}

/// The stage that may be left now. If the command names a stage, it must be this one.
fn stage_to_leave(plan: &Plan, facts: &Facts, named: Option<&str>) -> Decided<usize> {
    let position = &plan.position;
    let current = current_stage(plan, Movement::Forward)?;
    if let Some(name) = named {
        let named = position.named(name)?;
        if named != current {
            let named = &position.stages[named].def.key;
            let current = &position.stages[current].def.key;
            let message = format!("the plan is at {current}, not {named}");
            return refuse(plan, Code::WrongStage, message);
        }
    }
    approvals::check_unchanged(plan, facts)?;
    if position.is_specified() {
        documents::check_spec_is_recorded(plan, facts)?;
    }
    Ok(current)
}

/// The changed documents that are the current stage's to record. The spec is recorded only by the
/// stage that specifies.
pub(crate) fn changed_by_stage(plan: &Plan, facts: &Facts) -> Decided<Documents> {
    let position = &plan.position;
    let mut own = facts.clone();
    if !position.is_in(Purpose::Specify) {
        own.documents.retain(|name, _| !position.spec_files().contains(name));
    }
    own.documents.retain(|name, _| !position.flow.rules().is_for_later(position, name));
    documents::changed(plan, &own)
}

/// The document `name`, without which `stage` cannot go on.
pub(crate) fn required_document<'a>(
    facts: &'a Facts,
    name: &str,
    stage: &StageKey,
) -> Decided<&'a DocumentFacts> {
    facts.document(name).filter(|document| !document.blank).ok_or_else(|| {
        let hint = format!("Write {name} in the plan's folder; `planlog next` says what it holds.");
        Code::NotReady.because(format!("{stage} needs {name}, which is missing or empty"), hint)
    })
}

/// The reading of the spec, if its units make a graph. Only an advisory plan may have no units.
fn sound_spec(plan: &Plan, facts: &Facts, def: &StageDef) -> Decided<SpecReading> {
    let (name, document) = if let Some(spec) = facts.spec(plan) {
        spec
    } else {
        let name = def.documents.first().unwrap_or(&plan.position.spec_file);
        (name, required_document(facts, name.as_str(), &def.key)?)
    };
    let reading = document.spec.clone().unwrap_or_default();
    if let Some(problem) = &reading.problem {
        return Err(no_graph(name, problem));
    }
    let may_be_advice = plan.position.may_be_advisory && plan.spec.graph.is_none();
    match Schedule::of(&reading.units) {
        Ok(_) => Ok(reading),
        Err(GraphError::NoUnits) if may_be_advice => Ok(reading),
        Err(error) => Err(no_graph(name, &error.to_string())),
    }
}

fn no_graph(file: &DocName, problem: &str) -> Refusal {
    let hint = format!("Mend the work units in {file}; `planlog graph` shows what it gives.");
    Code::NoGraph.because(format!("{file} gives no work graph: {problem}"), hint)
}

/// A plan with nothing to carry out ends after the stage at `index`.
pub(super) fn end_as_advice(position: &Position, index: usize) -> Advance {
    Advance {
        passed: position.stages[index + 1..].iter().map(|stage| stage.def.key.clone()).collect(),
        because: Some("the plan is advisory: it has no tasks".into()),
        ..Advance::default()
    }
}

/// Where the plan goes after the stage at `index`. It is refused if that is execution, and the
/// plan is not ready for it.
pub(super) fn leave(
    plan: &Plan,
    position: &Position,
    index: usize,
    picks: &[Pick],
    spec: SpecInUse,
) -> Decided<Advance> {
    let advance = advance(position, index + 1, picks);
    let next = advance.next.as_ref().and_then(|key| position.index_of(key));
    if next.is_some() && next == position.index_for(Purpose::Execute) {
        match spec {
            SpecInUse::Recorded => check_ready_to_execute(plan)?,
            SpecInUse::New => check_amendments_are_made(plan)?,
        }
    }
    Ok(advance)
}

/// The first stage from `start` on that is still to be done, and the stages passed over on the way.
/// `picks` are the reviewers that the spec proposes.
pub(super) fn advance(position: &Position, start: usize, picks: &[Pick]) -> Advance {
    let mut advance = Advance::default();
    for (index, stage) in position.stages.iter().enumerate().skip(start) {
        let is_skipped_by_choice = stage.status == StageStatus::Skipped && !stage.off_path;
        if !position.includes(stage)
            || stage.status == StageStatus::Complete
            || is_skipped_by_choice
        {
            continue;
        }
        let key = stage.def.key.clone();
        if !position.is_on_path(&stage.def) {
            advance.passed.push(key);
            continue;
        }
        match asking::on_arrival(position, index, picks) {
            Arrival::PassOver(reason) => {
                advance.passed.push(key);
                advance.because = Some(reason.into());
            }
            Arrival::Begin(gates) => {
                advance.gates = gates;
                advance.next = Some(key);
                break;
            }
        }
    }
    advance
}

/// Refuses while the spec awaits an amendment, or gives no work graph.
pub(super) fn check_ready_to_execute(plan: &Plan) -> Decided<()> {
    check_amendments_are_made(plan)?;
    match &plan.spec.problem {
        Some(problem) => Err(no_graph(&plan.position.spec_file, problem)),
        None => Ok(()),
    }
}

fn check_amendments_are_made(plan: &Plan) -> Decided<()> {
    let Some(first) = plan.findings_holding(Hold::Execution).next() else { return Ok(()) };
    let labels = list_some(plan.findings_holding(Hold::Execution), 10);
    let hint =
        format!("Edit {}, then run `planlog save --fixes {first}`.", plan.position.spec_file);
    Err(Code::Blocked
        .because(format!("execute waits for the spec to be amended for {labels}"), hint))
}
