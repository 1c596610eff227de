//! Adopting a hand-kept folder. Its past is taken as it is, whatever rules it broke.

use super::{documents, findings, regression, stages};
use crate::event::{Action, Advance, Imported, RaisedFinding, Review};
use crate::graph::{MAX_PLAN_UNITS, Schedule};
use crate::model::{
    Choice, DocName, FindingReport, LegacyState, Purpose, Severity, SpecReading, StageStatus, Unit,
};
use crate::seam::{Adoption, Decided, DocumentFacts, Facts};
use crate::state::{FindingSource, Plan, Position, Stage};
use crate::words::clip;

pub(super) fn adopt(plan: &Plan, facts: &Facts, adoption: Adoption) -> Decided<Option<Action>> {
    let Adoption { mut state, unedited, originals, mut decisions, manifest_extras, graph_units } =
        adoption;
    let documents = documents::changed(plan, facts)?;
    // The time of the last note, or a folder's new name, is no edit.
    let is_edited = |state: &LegacyState, old: &LegacyState| {
        *state != LegacyState { updated: state.updated, ..old.clone() }
    };
    state = state.filter(|state| unedited.as_ref().is_none_or(|old| is_edited(state, old)));
    if let Some((state, unedited)) = state.as_mut().zip(unedited.as_ref()) {
        keep_edits_only(state, unedited, &plan.position);
    }
    // A manifest that planlog wrote has the plan's own decisions, cut short.
    let gist = |choice: &Choice| (clip(&choice.topic, 100), clip(&choice.chosen, 100));
    decisions.retain(|new| plan.decisions.values().all(|made| gist(&made.choice) != gist(new)));
    let adds_keys = manifest_extras
        .0
        .iter()
        .any(|(key, value)| key != "planlog" && plan.extras.manifest.0.get(key) != Some(value));
    let adds_files =
        originals.keys().any(|name| !["state.json", "manifest.json"].contains(&name.as_str()));
    if state.is_none() && documents.is_empty() && decisions.is_empty() && !adds_keys && !adds_files
    {
        return Ok(None);
    }
    let written = documents::decisions(plan, facts).into_iter().map(|taken| taken.choice);
    decisions.extend(written);
    let review =
        findings::review(plan, None, findings::written(plan, facts), FindingSource::Import, false);

    let mut position = plan.position.clone();
    state.iter().for_each(|state| position.adopt(state, false));
    let draft = facts.spec(plan).map(|(_, draft)| draft).filter(|_| position.is_specified());
    let is_advice = |reading: &SpecReading| reading.units.is_empty() && reading.problem.is_none();
    let mut advance = match position.index_for(Purpose::Specify) {
        Some(index)
            if position.may_be_advisory
                && draft.and_then(|d| d.spec.as_ref()).is_some_and(is_advice) =>
        {
            stages::advisory(&position, index)
        }
        _ => whereabouts(&position, draft.map_or(&[], |draft| &draft.picks)),
    };
    let arrival = std::mem::take(&mut advance.gates);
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
        gate.into_iter().chain(arrival).collect()
    });
    let newly_blocked = state
        .as_ref()
        .filter(|state| state.blocked && unedited.as_ref().is_none_or(|old| !old.blocked));
    let (review, blocking) = match newly_blocked {
        Some(state) => with_blocker(plan, review, state.blocking_finding.as_ref()),
        None => (review, None),
    };

    let is_new = |draft: &&DocumentFacts| {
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
fn whereabouts(position: &Position, picks: &[String]) -> Advance {
    let stages = &position.stages;
    let executed = position.index_for(Purpose::Execute).filter(|&i| stages[i].status.is_done());
    let mut candidates = stages.iter().skip(executed.unwrap_or(0));
    let begun = |stage: &&Stage| !stage.status.is_done() && stage.status != StageStatus::Pending;
    match candidates.find(begun) {
        Some(stage) => Advance { next: Some(stage.def.key.clone()), ..Advance::default() },
        None => {
            let last_complete = stages.iter().rposition(|s| s.status == StageStatus::Complete);
            stages::advance(position, last_complete.map_or(0, |index| index + 1), picks)
        }
    }
}

/// Finds the blocking finding among the plan's and the new ones, or adds one that stands for it.
fn with_blocker(plan: &Plan, mut review: Review, id: Option<&String>) -> (Review, Option<usize>) {
    let old = plan.findings.values().map(|finding| (&finding.alias, &finding.text));
    let all: Vec<_> = old
        .chain(review.findings.iter().map(|new| (&new.finding.alias, &new.finding.text)))
        .collect();
    let is_it = |(alias, text): &(&Option<String>, &String)| {
        id.map_or(text.contains("[BLOCKING]"), |id| alias.as_ref() == Some(id))
    };
    let (found, end) = (all.iter().rposition(is_it), all.len());
    if found.is_none() {
        let text =
            "state.json says that a finding blocks the plan, and no document describes it".into();
        let finding = FindingReport {
            alias: id.cloned(),
            text,
            severity: Some(Severity::Critical),
            ..FindingReport::default()
        };
        review.findings.push(RaisedFinding { finding, trigger: None });
    }
    (review, Some(found.unwrap_or(end)))
}

/// The file may have been edited from an older state, so whatever its editor left alone stays
/// as the plan has it now.
fn keep_edits_only(state: &mut LegacyState, unedited: &LegacyState, now: &Position) {
    fn merge<T: PartialEq>(edited: &mut T, unedited: &T, now: T) {
        if edited == unedited {
            *edited = now;
        }
    }
    state.stages.retain(|key, stage| unedited.stages.get(key) != Some(stage));
    merge(&mut state.triage, &unedited.triage, None);
    merge(&mut state.mode, &unedited.mode, now.mode);
    merge(&mut state.preference, &unedited.preference, now.preference());
    merge(&mut state.revision, &unedited.revision, now.revision);
    merge(&mut state.regressions, &unedited.regressions, now.regressions);
    merge(&mut state.regression_log, &unedited.regression_log, now.regression_log.clone());
    merge(&mut state.archived, &unedited.archived, now.archived);
}

fn with_any_units(reading: SpecReading, units: Vec<Unit>) -> SpecReading {
    let from_spec = reading.problem.is_none() && Schedule::of(&reading.units).is_ok();
    if from_spec || units.len() > MAX_PLAN_UNITS || Schedule::of(&units).is_err() {
        return reading;
    }
    SpecReading { units, problem: None, checksum: None, digest: reading.digest }
}
