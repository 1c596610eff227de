//! `manifest.json`: what an agent reads to take a plan up again. Every list and text in it is
//! cut, so its size is bounded however large the plan; `omitted` counts what was left out.

use indexmap::IndexSet;
use planlog_workflow::{
    Addressed, Complexity, Decision, Finding, FindingSource, Label, Plan, Position, Purpose,
    Regression, Resolution, Severity, StageStatus, TriagePath, Unit, WorkGraph, clip,
};
use serde_json::{Map, Value, json};

use crate::LAYOUT;
use crate::files::View;
use crate::files::json::{file_text, with_extras, without_nulls};
use crate::files::work_graph::unit_status;

const FINDINGS_PER_SEVERITY: usize = 5;
/// The length at which most lists are cut.
const SHORT_LIST: usize = 8;
/// The length at which the lists of units, files and documents are cut.
const LONG_LIST: usize = 24;
const TEXT_CHARS: usize = 160;

pub(super) fn render(View { name, plan, .. }: View) -> String {
    let position = &plan.position;
    let digest = &plan.spec.digest;
    let units = plan.spec.units();
    let files: IndexSet<_> =
        units.iter().flat_map(|unit| &unit.files).take(LONG_LIST * SHORT_LIST).collect();
    let mut decisions: Vec<_> =
        plan.standing_decisions().rev().take(SHORT_LIST).map(decision_entry).collect();
    decisions.reverse();
    let findings = first_findings_by_severity(plan);
    let findings_shown: usize = findings.iter().map(Vec::len).sum();
    let (new, covered) = plan.premortem_counts();
    let edge_cases = plan.findings.values().filter_map(edge_case_entry).take(SHORT_LIST);
    let unit_entries = units.iter().take(LONG_LIST).map(|unit| unit_entry(plan, unit));
    let documents = plan.documents.iter().take(LONG_LIST);
    let times = documents.map(|(name, (_, at))| (name.as_str(), json!(at.to_second())));

    let mut manifest = without_nulls(json!({
        "v": 1,
        "name": name,
        "summary": clip(plan.about().unwrap_or(name), 2 * TEXT_CHARS),
        "revision": position.revision,
        "stage": position.stage_key(),
        "empirica_session_id": position.session.as_deref().map(shorten),
        "scope": {
            "files_touched": shorten_list(files, LONG_LIST),
            "risk_flags": position.triage.as_ref().map_or(&[][..], |triage| &triage.risks),
            "path": position.path().unwrap_or(TriagePath::Full),
            "challenge_mode": position.mode,
            "execution_preference": position.preference(),
        },
        "spec_digest": {
            "changes": digest.changes,
            "preserve": digest.preserve,
            "success_criteria": digest.success_criteria,
            "failure_modes": digest.failure_modes,
        },
        "adversarial_digest": adversarial_digest(findings, position),
        "edge_cases_digest": edge_cases.collect::<Value>(),
        "premortem_digest": without_nulls(json!({
            "top_failure": top_failure(plan),
            "contributing_factors": plan.premortem.contributing_factors,
            "new_findings_count": new,
            "covered_count": covered,
        })),
        "work_units": unit_entries.collect::<Value>(),
        "parallel_score": plan.spec.graph.as_ref().map(parallel_score),
        "decisions": decisions,
        "confidence": confidence_by_stage(position),
        "artifact_timestamps": times.collect::<Value>(),
    }));
    // Unlike the keys above, this key stays when it is null.
    manifest["last_regression"] = json!(position.regression_log.last().map(regression_entry));
    let mut manifest = with_extras(manifest, &plan.extras.manifest);
    let omitted = json!({
        "findings": plan.findings.len() - findings_shown,
        "decisions": plan.standing_decisions().count().saturating_sub(SHORT_LIST),
        "work_units": units.len().saturating_sub(LONG_LIST),
    });
    manifest["planlog"] = json!({ "layout": LAYOUT, "omitted": omitted });
    file_text(&manifest)
}

fn shorten(text: &str) -> String {
    clip(text, TEXT_CHARS)
}

fn shorten_list<'a>(texts: impl IntoIterator<Item = &'a String>, limit: usize) -> Vec<String> {
    texts.into_iter().take(limit).map(|text| shorten(text)).collect()
}

fn confidence_by_stage(position: &Position) -> Map<String, Value> {
    let mut by_stage = Map::new();
    for stage in position.included_stages() {
        if stage.status == StageStatus::Complete
            && let Some(confidence) = stage.confidence
        {
            by_stage.insert(stage.def.key.to_string(), json!(confidence));
        }
    }
    by_stage
}

fn parallel_score(WorkGraph { schedule, .. }: &WorkGraph) -> Value {
    let contested_files = schedule.conflicts.iter().map(|conflict| &conflict.file);
    json!({
        "width": schedule.width(),
        "critical_path": schedule.critical_path.len(),
        "file_conflicts": shorten_list(contested_files, SHORT_LIST),
    })
}

fn regression_entry(regression: &Regression) -> Value {
    without_nulls(json!({
        "from_stage": regression.from_stage,
        "to_stage": regression.to_stage,
        "reason": shorten(&regression.reason),
        "timestamp": regression.timestamp.map(planlog_format::Timestamp::to_second),
    }))
}

/// A list for each severity, with the open findings before the resolved findings.
fn first_findings_by_severity(plan: &Plan) -> [Vec<Value>; 4] {
    let open = plan.labelled_findings().filter(|(_, finding)| finding.is_open());
    let resolved = plan.labelled_findings().filter(|(_, finding)| !finding.is_open());
    let mut lists: [Vec<Value>; 4] = Default::default();
    for (label, finding) in open.chain(resolved) {
        let list = &mut lists[finding.severity as usize];
        if list.len() < FINDINGS_PER_SEVERITY {
            list.push(without_nulls(json!({
                "id": label,
                "finding": shorten(&finding.text),
                "source": role(plan, finding),
                "convergence": finding.convergence,
                "stage": finding.stage,
                "resolution": finding.resolution,
            })));
        }
    }
    lists
}

fn adversarial_digest(by_severity: [Vec<Value>; 4], position: &Position) -> Map<String, Value> {
    let names = Severity::WORDS.iter().map(ToString::to_string);
    let mut digest: Map<_, _> = names.zip(by_severity.map(Value::Array)).collect();
    digest.insert("regressions_triggered".into(), json!(position.regressions));
    digest
}

/// The schema's name for the reviewer whose reply held the finding.
fn role(plan: &Plan, finding: &Finding) -> Option<&'static str> {
    let stage = &plan.position.stages[plan.position.index_of(finding.stage.as_ref()?)?];
    match (stage.def.purpose, finding.source) {
        (Purpose::Premortem, _) => Some("pre-mortem"),
        (_, FindingSource::Hand | FindingSource::Document) => None,
        (Purpose::Challenge, _) => Some("judge"),
        (Purpose::EdgeCases, _) => Some("synthesizer"),
        _ => None,
    }
}

/// A finding is an edge case if it has a likelihood.
fn edge_case_entry(finding: &Finding) -> Option<Value> {
    let likelihood = finding.likelihood?;
    Some(json!({
        "boundary": shorten(&finding.text),
        "impact": finding.severity,
        "likelihood": likelihood,
        "addressed": finding.addressed == Some(Addressed::AlreadyInSpec)
            || finding.resolution == Some(Resolution::Fixed),
    }))
}

/// The failure that the pre-mortem put first, or else the worst of its findings.
fn top_failure(plan: &Plan) -> Option<String> {
    if let Some(stated) = &plan.premortem.top_failure {
        return Some(stated.clone());
    }
    let failures = plan.findings.values().filter(|finding| finding.coverage.is_some());
    let worst = failures.min_by_key(|finding| (finding.coverage, finding.severity))?;
    Some(shorten(&worst.text))
}

fn unit_entry(plan: &Plan, unit: &Unit) -> Value {
    json!({
        "id": shorten(&unit.id),
        "desc": shorten(&unit.description),
        "files": shorten_list(&unit.files, SHORT_LIST),
        "deps": shorten_list(&unit.deps, LONG_LIST),
        "complexity": unit.complexity.unwrap_or(Complexity::Medium),
        "status": unit_status(plan, &unit.id),
    })
}

fn decision_entry((label, Decision { choice, .. }): (Label, &Decision)) -> Value {
    json!({
        "id": label,
        "topic": shorten(&choice.topic),
        "chosen": shorten(&choice.chosen),
        "reason": shorten(&choice.reason),
        "alternatives_rejected": shorten_list(&choice.rejected, 4),
    })
}
