//! Adopting a hand-kept folder. Its past is taken as it is, whatever rules it broke.

use super::{documents, findings, imported_statuses, regression, stages, written_findings};
use crate::event::{Action, Advance, Imported, RaisedFinding, Review, Statuses};
use crate::graph::{MAX_PLAN_UNITS, Schedule};
use crate::model::{
    Choice, Documents, Extras, FindingReport, Gate, LegacyState, Purpose, Severity, SpecReading,
    StageStatus, Unit,
};
use crate::seam::{Adoption, Decided, DocumentFacts, Facts};
use crate::state::{FindingSource, Plan, Position};
use crate::words::clip;

/// Records what the folder says and the plan does not, or nothing if they agree.
pub(super) fn adopt(plan: &Plan, facts: &Facts, adoption: Adoption) -> Decided<Option<Action>> {
    let Adoption {
        state,
        unedited,
        originals,
        mut decisions,
        manifest_extras,
        graph_units,
        finished,
    } = adoption;
    let unedited = unedited.as_ref();
    let documents = documents::changed(plan, facts)?;
    let state = state.and_then(|state| edits(state, unedited, &plan.position));
    decisions.retain(|choice| !is_made(plan, choice));
    let closed = imported_statuses::corrections(plan, facts);
    let mut position = plan.position.clone();
    if let Some(state) = &state {
        let has_findings = false;
        position.adopt(state, has_findings);
    }
    let spec = if position.is_specified() { facts.spec(plan).map(|(_, spec)| spec) } else { None };
    let reading = spec.and_then(|spec| new_reading(plan, spec, graph_units));
    let statuses = imported_statuses::statuses(plan, &position, reading.as_ref(), finished, closed);
    if state.is_none()
        && statuses == Statuses::default()
        && documents.is_empty()
        && decisions.is_empty()
        && !adds_keys(plan, &manifest_extras)
        && !adds_files(&originals)
    {
        return Ok(None);
    }
    let written = documents::new_decisions(plan, facts);
    decisions.extend(written.into_iter().map(|decision| decision.choice));
    let reports = written_findings::new_findings(plan, facts);
    let mut review = findings::review(plan, None, reports, FindingSource::Import.into());

    let mut advance = where_work_resumes(&position, spec);
    let arrival_gates = std::mem::take(&mut advance.gates);

    let mut gates = None;
    let mut blocking = None;
    if let Some(state) = &state {
        if !state.stages.is_empty() || unedited.is_none_or(|old| old.halted != state.halted) {
            let halt = halt_gate(&position, state, &advance);
            gates = Some(halt.into_iter().chain(arrival_gates).collect());
        }
        if state.blocked && unedited.is_none_or(|old| !old.blocked) {
            blocking = Some(find_or_add_blocker(plan, &mut review, state));
        }
    }

    let arrives_at = advance.next.as_ref().filter(|_| !position.archived);
    let is_correction = !statuses.closed.is_empty() && documents.is_empty();
    if (plan.position.events == 1 || is_correction)
        && imported_statuses::is_past_reviews(&position, arrives_at)
    {
        for (index, raised) in (plan.findings.len()..).zip(&mut review.findings) {
            if blocking != Some(index) {
                raised.finding.resolved = imported_statuses::past_resolution(&raised.finding);
            }
        }
    }

    Ok(Some(Action::Imported(Box::new(Imported {
        state,
        advance,
        gates,
        documents,
        originals,
        spec: reading,
        premortem: facts.premortem(),
        review,
        blocking,
        decisions,
        manifest_extras,
        statuses: Some(statuses),
    }))))
}

/// What a person has changed in `state` since it was `unedited`, if they changed anything.
///
/// The file may have been edited from an older state, so whatever its editor left alone stays as
/// the plan has it `now`.
fn edits(
    mut state: LegacyState,
    unedited: Option<&LegacyState>,
    now: &Position,
) -> Option<LegacyState> {
    let Some(unedited) = unedited else { return Some(state) };
    // A new time of the last update is no edit.
    if state == (LegacyState { updated: state.updated, ..unedited.clone() }) {
        return None;
    }
    state.stages.retain(|key, stage| unedited.stages.get(key) != Some(stage));
    reset_if_unedited(&mut state.triage, &unedited.triage, None);
    reset_if_unedited(&mut state.mode, &unedited.mode, now.mode);
    reset_if_unedited(&mut state.preference, &unedited.preference, now.preference());
    reset_if_unedited(&mut state.revision, &unedited.revision, now.revision);
    reset_if_unedited(&mut state.regressions, &unedited.regressions, now.regressions);
    let regression_log = now.regression_log.clone();
    reset_if_unedited(&mut state.regression_log, &unedited.regression_log, regression_log);
    reset_if_unedited(&mut state.archived, &unedited.archived, now.archived);
    Some(state)
}

fn reset_if_unedited<T: PartialEq>(value: &mut T, unedited: &T, now: T) {
    if value == unedited {
        *value = now;
    }
}

/// Whether the plan has this decision. A manifest that planlog wrote has the plan's own decisions
/// cut short, so only their beginnings are compared.
fn is_made(plan: &Plan, choice: &Choice) -> bool {
    let beginnings = |choice: &Choice| (clip(&choice.topic, 100), clip(&choice.chosen, 100));
    plan.decisions.values().any(|made| beginnings(&made.choice) == beginnings(choice))
}

fn adds_keys(plan: &Plan, manifest_extras: &Extras) -> bool {
    let known = &plan.extras.manifest.0;
    manifest_extras.0.iter().any(|(key, value)| key != "planlog" && known.get(key) != Some(value))
}

/// Whether any file would be replaced besides the two whose contents are compared by themselves.
fn adds_files(originals: &Documents) -> bool {
    originals.keys().any(|name| !["state.json", "manifest.json"].contains(&name.as_str()))
}

/// The stage at which work goes on: the first that was begun, or else the next after the last
/// complete stage. `spec` is the settled spec.
fn where_work_resumes(position: &Position, spec: Option<&DocumentFacts>) -> Advance {
    if let Some(index) = position.index_for(Purpose::Specify)
        && position.may_be_advisory
        && let Some(reading) = spec.and_then(|spec| spec.spec.as_ref())
        && reading.units.is_empty()
        && reading.problem.is_none()
    {
        return stages::end_as_advice(position, index);
    }
    let stages = &position.stages;
    // Nothing before a complete `execute` is still under way.
    let executed =
        position.index_for(Purpose::Execute).filter(|&index| stages[index].status.is_done());
    let begun = stages[executed.unwrap_or(0)..]
        .iter()
        .find(|stage| !stage.status.is_done() && stage.status != StageStatus::Pending);
    if let Some(stage) = begun {
        return Advance { next: Some(stage.def.key.clone()), ..Advance::default() };
    }
    let last_complete = stages.iter().rposition(|stage| stage.status == StageStatus::Complete);
    let picks = spec.map_or(&[][..], |spec| &spec.picks);
    stages::advance(position, last_complete.map_or(0, |index| index + 1), picks)
}

/// The HALT that the file states, or that the rules call for in a plan with work left.
fn halt_gate(position: &Position, state: &LegacyState, advance: &Advance) -> Option<Gate> {
    let low = regression::low_stages(&position.stages).collect();
    if state.halted {
        Some(regression::halt_gate(low))
    } else if advance.next.is_some() {
        regression::halt_if_due(position, position.regressions, low)
    } else {
        None
    }
}

/// The index of the finding that blocks the plan, among the plan's findings followed by those of
/// `review`. If there is no such finding, one that stands for it is added to `review`.
fn find_or_add_blocker(plan: &Plan, review: &mut Review, state: &LegacyState) -> usize {
    let old = plan.findings.values().map(|finding| (&finding.alias, &finding.text));
    let new = review.findings.iter().map(|raised| (&raised.finding.alias, &raised.finding.text));
    let all: Vec<_> = old.chain(new).collect();
    let found = all.iter().rposition(|(alias, text)| match &state.blocking_finding {
        Some(id) => alias.as_ref() == Some(id),
        None => text.contains("[BLOCKING]"),
    });
    if let Some(index) = found {
        return index;
    }
    let index = all.len();
    let finding = FindingReport {
        alias: state.blocking_finding.clone(),
        text: "state.json says that a finding blocks the plan, and no document describes it".into(),
        severity: Some(Severity::Critical),
        ..FindingReport::default()
    };
    review.findings.push(RaisedFinding { finding, trigger: None });
    index
}

/// The reading of `spec`, unless the plan has settled on that very text. If the spec's own units
/// make no graph and `graph_units` do, the reading has those instead.
fn new_reading(plan: &Plan, spec: &DocumentFacts, graph_units: Vec<Unit>) -> Option<SpecReading> {
    if documents::settled_spec(plan).is_some_and(|settled| settled.text == spec.version.text) {
        return None;
    }
    let reading = spec.spec.clone()?;
    let has_own_graph = reading.problem.is_none() && Schedule::of(&reading.units).is_ok();
    if has_own_graph || graph_units.len() > MAX_PLAN_UNITS || Schedule::of(&graph_units).is_err() {
        return Some(reading);
    }
    Some(SpecReading { units: graph_units, problem: None, checksum: None, digest: reading.digest })
}
