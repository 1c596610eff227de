//! Moving forward: completing, skipping and running a review again.

use super::lifecycle::movable;
use super::{approvals, asking, documents, findings, refuse, regression, required};
use crate::event::{Action, Advance, Completed};
use crate::graph::{GraphError, Schedule};
use crate::model::{
    Confidence, DocName, Documents, Purpose, SpecReading, StageDef, StageKey, StageStatus, Writes,
};
use crate::refusal::{Code, Refusal};
use crate::seam::{Arrival, Completion, Decided, DocumentFacts, Facts};
use crate::state::{FindingSource, Hold, Plan, Position};
use crate::words::list_some;

pub(crate) fn complete(
    plan: &Plan,
    facts: &Facts,
    named: Option<String>,
    confidence: Option<Confidence>,
    note: Option<String>,
    carry: Option<String>,
) -> Decided {
    let index = current(plan, facts, named)?;
    let stage = &plan.position.stages[index];
    let (key, purpose) = (&stage.def.key, stage.def.purpose);
    let carried = carry.map(|reason| required(reason, "--reason")).transpose()?;
    if carried.is_some() && !(stage.pass.can_carry && purpose.may_carry()) {
        return refuse(plan, Code::NotReady, format!("{key} has no earlier result to carry"));
    }
    let confidence = confidence.or(stage.confidence.filter(|_| carried.is_some()));
    if confidence.is_none() && plan.position.needs_confidence {
        let hint = "Run it again with `--confidence C`, from 0 to 1.";
        return Err(Code::NotReady.because(format!("completing {key} needs a confidence"), hint));
    }
    let is_low = confidence.is_some_and(Confidence::is_low);

    let documents = own_documents(plan, facts)?;
    let written = if purpose.is_review() { findings::written(plan, facts) } else { Vec::new() };
    let is_reviewed = stage.pass.reviewed || !written.is_empty() || carried.is_some();
    let completion = Completion { plan, facts, index, stage, documents: &documents, is_reviewed };
    let own_rules = plan.position.flow.stage_rules(&stage.def);
    own_rules.check_done(&completion)?;
    let mut spec = None;
    if purpose == Purpose::Specify {
        spec = Some(work_units(plan, facts, &stage.def)?);
    } else if purpose == Purpose::Execute {
        ready_to_execute(plan)?;
    }
    if let Some(name) = stage.def.documents.first().filter(|_| stage.def.needs_document) {
        needed(facts, name.as_str(), key)?;
    }
    if let Some(action) = own_rules.instead_of_completing(&completion)? {
        return Ok(action);
    }
    if let Some(action) = asking::instead_of_completing(&completion)? {
        return Ok(action);
    }
    let mut advance = match &spec {
        Some(reading) if reading.units.is_empty() => advisory(&plan.position, index),
        _ => {
            let picks: Vec<_> =
                facts.documents.values().flatten().flat_map(|draft| draft.picks.clone()).collect();
            leave(plan, &plan.position, index, &picks, spec.is_some())?
        }
    };

    plan.position.flow.rules().adjust_advance(plan, facts, &mut advance);
    let mut review = findings::review(plan, Some(index), written, FindingSource::Document, false);
    if is_low {
        regression::suggest_for_low_confidence(plan, index, &mut review);
    }
    let others = regression::low_stages(&plan.position.stages);
    let low = others.chain(is_low.then(|| key.clone())).collect();
    Ok(Action::Completed(Box::new(Completed {
        stage: key.clone(),
        confidence,
        note,
        carried,
        documents,
        premortem: facts.draft(DocName::PREMORTEM).and_then(|draft| draft.premortem.clone()),
        review,
        halt: regression::halt(&plan.position, plan.position.regressions, low),
        outside: facts
            .outside
            .iter()
            .filter(|_| stage.def.writes != Writes::Anything)
            .cloned()
            .collect(),
        advance,
        decisions: if spec.is_some() { documents::decisions(plan, facts) } else { Vec::new() },
        spec,
    })))
}

pub(crate) fn skip(
    plan: &Plan,
    facts: &Facts,
    named: Option<String>,
    reason: String,
    confidence: Option<Confidence>,
) -> Decided {
    let index = current(plan, facts, named)?;
    let def = &plan.position.stages[index].def;
    if !def.skippable {
        return refuse(plan, Code::Invalid, format!("{} cannot be skipped", def.key));
    }
    let reason = required(reason, "--reason")?;
    Ok(Action::Skipped {
        stage: def.key.clone(),
        reason,
        confidence,
        advance: leave(plan, &plan.position, index, &[], false)?,
    })
}

pub(crate) fn recheck(plan: &Plan, name: &str) -> Decided {
    let current = movable(plan, false)?;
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

/// The stage that may be left now. If the command names one, it must be that one.
fn current(plan: &Plan, facts: &Facts, named: Option<String>) -> Decided<usize> {
    let (position, current) = (&plan.position, movable(plan, true)?);
    let named = named.map(|name| position.named(&name)).transpose()?.unwrap_or(current);
    if named != current {
        let [named, current] = [named, current].map(|index| &position.stages[index].def.key);
        return refuse(plan, Code::WrongStage, format!("the plan is at {current}, not {named}"));
    }
    approvals::are_current(plan, facts)?;
    if position.is_specified() {
        documents::spec_is_recorded(plan, facts)?;
    }
    Ok(current)
}

/// The changed documents, without a spec that is not the current stage's to record.
pub(crate) fn own_documents(plan: &Plan, facts: &Facts) -> Decided<Documents> {
    let mut own = facts.clone();
    if plan.position.stage().is_none_or(|stage| stage.def.purpose != Purpose::Specify) {
        own.documents.retain(|name, _| !plan.position.spec_files().contains(name));
    }
    own.documents.retain(|name, _| !plan.position.flow.rules().is_for_later(&plan.position, name));
    documents::changed(plan, &own)
}

pub(crate) fn needed<'a>(
    facts: &'a Facts,
    name: &str,
    stage: &StageKey,
) -> Decided<&'a DocumentFacts> {
    facts.draft(name).filter(|draft| !draft.blank).ok_or_else(|| {
        let hint = format!("Write {name} in the plan's folder; `planlog next` says what it holds.");
        Code::NotReady.because(format!("{stage} needs {name}, which is missing or empty"), hint)
    })
}

/// The reading of the spec. It has no units only if the plan is advisory.
fn work_units(plan: &Plan, facts: &Facts, def: &StageDef) -> Decided<SpecReading> {
    let (name, draft) = match facts.spec(plan) {
        Some(spec) => spec,
        None => {
            let name = def.documents.first().unwrap_or(&plan.position.spec_file);
            (name, needed(facts, name.as_str(), &def.key)?)
        }
    };
    let reading = draft.spec.clone().unwrap_or_default();
    let problem = match (&reading.problem, Schedule::of(&reading.units)) {
        (Some(problem), _) => problem.clone(),
        (None, Err(GraphError::NoUnits))
            if plan.position.may_be_advisory && plan.spec.graph.is_none() =>
        {
            return Ok(reading);
        }
        (None, Err(error)) => error.to_string(),
        (None, Ok(_)) => return Ok(reading),
    };
    Err(no_graph(name, &problem))
}

fn no_graph(file: &DocName, problem: &str) -> Refusal {
    let hint = format!("Mend the work units in {file}; `planlog graph` shows what it gives.");
    Code::NoGraph.because(format!("{file} gives no work graph: {problem}"), hint)
}

/// A plan with nothing to carry out ends after the stage at `index`.
pub(crate) fn advisory(position: &Position, index: usize) -> Advance {
    Advance {
        passed: position.stages[index + 1..].iter().map(|stage| stage.def.key.clone()).collect(),
        because: Some("the plan is advisory: it has no tasks".into()),
        ..Advance::default()
    }
}

/// Where the plan goes after the stage at `index`. `respecified` says that a sound spec comes
/// with this move.
pub(crate) fn leave(
    plan: &Plan,
    position: &Position,
    index: usize,
    picks: &[String],
    respecified: bool,
) -> Decided<Advance> {
    let advance = advance(position, index + 1, picks);
    let next = advance.next.as_ref().and_then(|key| position.index_of(key));
    if next.is_some() && next == position.index_for(Purpose::Execute) {
        if respecified { amendments_are_made(plan)? } else { ready_to_execute(plan)? }
    }
    Ok(advance)
}

/// The first stage from `start` on that is still to be done, and those that the path leaves out.
/// `picks` are the reviewers that the spec proposes.
pub(crate) fn advance(position: &Position, start: usize, picks: &[String]) -> Advance {
    let mut advance = Advance::default();
    for (index, stage) in
        position.stages.iter().enumerate().skip(start).filter(|(_, stage)| position.has(stage))
    {
        match (position.is_on_path(&stage.def), stage.status) {
            (_, StageStatus::Complete) => {}
            (_, StageStatus::Skipped) if !stage.off_path => {}
            (false, _) => advance.passed.push(stage.def.key.clone()),
            (true, _) => match asking::on_arrival(position, index, picks) {
                Arrival::PassOver(reason) => {
                    advance.passed.push(stage.def.key.clone());
                    advance.because = Some(reason.into());
                }
                Arrival::Begin(gates) => {
                    advance.gates = gates;
                    advance.next = Some(stage.def.key.clone());
                    break;
                }
            },
        }
    }
    advance
}

pub(crate) fn ready_to_execute(plan: &Plan) -> Decided<()> {
    amendments_are_made(plan)?;
    plan.spec
        .problem
        .as_deref()
        .map_or(Ok(()), |problem| Err(no_graph(&plan.position.spec_file, problem)))
}

fn amendments_are_made(plan: &Plan) -> Decided<()> {
    let Some(first) = plan.findings_holding(Hold::Execution).next() else { return Ok(()) };
    let labels = list_some(plan.findings_holding(Hold::Execution), 10);
    let hint =
        format!("Edit {}, then run `planlog save --fixes {first}`.", plan.position.spec_file);
    Err(Code::Blocked
        .because(format!("execute waits for the spec to be amended for {labels}"), hint))
}
