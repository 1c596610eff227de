//! Adopting a hand-kept folder. Its past is taken as it is, whatever rules it broke.

use super::{Decided, documents, findings, regression, stages};
use crate::*;

pub(super) fn adopt(plan: &Plan, facts: &Facts, adoption: Adoption) -> Decided<Option<Action>> {
    let Adoption { mut state, unedited, originals, mut decisions, manifest_extras, graph_units } =
        adoption;
    let documents = documents::changed(plan, facts)?;
    if documents.is_empty() && originals.is_empty() {
        return Ok(None);
    }
    if let Some((state, unedited)) = state.as_mut().zip(unedited.as_ref()) {
        state.stages.retain(|key, stage| unedited.stages.get(key) != Some(stage));
        state.triage.take_if(|triage| unedited.triage.as_ref() == Some(triage));
    }
    let review =
        findings::review(plan, None, findings::written(plan, facts), Source::Import, false);
    decisions.retain(|new| plan.decisions.values().all(|made| made.choice != *new));

    let mut position = plan.position.clone();
    state.iter().for_each(|state| position.adopt(state, false));
    let advance = whereabouts(&position);
    let moved = state.as_ref().filter(|state| {
        !state.stages.is_empty() || unedited.as_ref().is_none_or(|old| old.halted != state.halted)
    });
    let gates = moved.map(|state| {
        let low: Vec<_> = regression::low_stages(&position.stages).collect();
        let gate = match (state.halted, &advance.next) {
            (true, _) => Some(regression::halt_gate(low)),
            (false, Some(_)) => regression::halt(&position, position.regressions, low),
            (false, None) => None,
        };
        gate.into_iter().collect()
    });
    let blocker = state.as_ref().and_then(|state| state.blocking_finding.as_ref());
    let blocker = blocker.filter(|&id| {
        unedited.as_ref().is_none_or(|old| old.blocking_finding.as_ref() != Some(id))
    });
    let (review, blocking) = with_blocker(plan, review, blocker);

    let draft = facts.draft(DocName::SPEC).filter(|_| position.is_specified());
    let is_new = |draft: &&Draft| {
        !plan.position.is_specified()
            || plan.spec.settled.is_none_or(|v| v.text != draft.version.text)
    };
    let spec = draft.filter(is_new).and_then(|draft| draft.spec.clone());
    Ok(Some(Action::Imported(Box::new(Imported {
        state,
        advance,
        gates,
        documents,
        originals,
        spec: spec.map(|reading| with_any_units(reading, graph_units)),
        premortem: facts.draft(DocName::PREMORTEM).and_then(|draft| draft.premortem.clone()),
        review,
        blocking,
        decisions,
        manifest_extras,
    }))))
}

/// The stage at which work goes on: one that was begun, else the next after the last done.
/// Nothing before a complete `execute` is still under way.
fn whereabouts(position: &Position) -> Advance {
    let stages = &position.stages;
    let executed = position.index_for(Purpose::Execute).filter(|&i| stages[i].status.is_done());
    let mut candidates = stages.iter().skip(executed.unwrap_or(0));
    let begun = |stage: &&Stage| !stage.status.is_done() && stage.status != StageStatus::Pending;
    match candidates.find(begun) {
        Some(stage) => Advance { passed: Vec::new(), next: Some(stage.def.key.clone()) },
        None => {
            let last_complete = stages.iter().rposition(|s| s.status == StageStatus::Complete);
            stages::advance(position, last_complete.map_or(0, |index| index + 1))
        }
    }
}

/// Finds the blocking finding among the plan's and the new ones, or adds one that stands for it.
fn with_blocker(plan: &Plan, mut review: Review, id: Option<&String>) -> (Review, Option<usize>) {
    let Some(id) = id else { return (review, None) };
    let old = plan.findings.values().map(|finding| &finding.alias);
    let aliases: Vec<_> = old.chain(review.findings.iter().map(|new| &new.finding.alias)).collect();
    let index =
        aliases.iter().rposition(|alias| alias.as_ref() == Some(id)).unwrap_or(aliases.len());
    if index == aliases.len() {
        let text = format!("state.json names {id} as blocking, and no document describes it");
        let (alias, severity) = (Some(id.clone()), Some(Severity::Critical));
        let finding = Report { alias, text, severity, ..Report::default() };
        review.findings.push(Raised { finding, trigger: None });
    }
    (review, Some(index))
}

fn with_any_units(reading: SpecReading, units: Vec<Unit>) -> SpecReading {
    let from_spec = reading.problem.is_none() && Schedule::of(&reading.units).is_ok();
    if from_spec || units.len() > MAX_PLAN_UNITS || Schedule::of(&units).is_err() {
        return reading;
    }
    SpecReading { units, problem: None, checksum: None, digest: reading.digest }
}
