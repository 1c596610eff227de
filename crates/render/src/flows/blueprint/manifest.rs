//! `manifest.json`: what an agent reads to take a plan up again. Every list and text in it is
//! cut, so its size is bounded however large the plan; `omitted` counts what was left out.

use planlog_workflow::*;
use serde_json::{Map, Value, json};

use crate::files::json::{file, with_extras, without_nulls};
use crate::files::work_graph::unit_status;
use crate::{LAYOUT, View};

const FINDINGS_PER_SEVERITY: usize = 5;
const ITEMS: usize = 8;
const UNITS: usize = 24;
const TEXT_CHARS: usize = 160;

pub(crate) fn render(View { name, plan, .. }: View) -> String {
    let (position, digest, units) = (&plan.position, &plan.spec.digest, plan.spec.units());
    let files = units.iter().flat_map(|unit| &unit.files).take(UNITS * ITEMS);
    let files: indexmap::IndexSet<_> = files.collect();
    let standing = || plan.standing_decisions();
    let mut decisions: Vec<_> = standing().rev().take(ITEMS).map(decision).collect();
    decisions.reverse();
    let (findings, findings_shown) = adversarial_digest(plan);
    let (new, covered) = plan.premortem_counts();
    let rated = position.included_stages().filter(|stage| stage.status == StageStatus::Complete);
    let confidence = rated.filter_map(|s| Some((s.def.key.as_str(), json!(s.confidence?))));
    let documents = plan.documents.iter().take(UNITS);
    let times = documents.map(|(name, (_, at))| (name.as_str(), json!(at.to_second())));

    let mut manifest = without_nulls(json!({
        "v": 1,
        "name": name,
        "summary": clip(plan.about().unwrap_or(name), 2 * TEXT_CHARS),
        "revision": position.revision,
        "stage": position.stage_key(),
        "empirica_session_id": position.session.as_deref().map(short),
        "scope": {
            "files_touched": some(files, UNITS),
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
        "adversarial_digest": findings,
        "edge_cases_digest": plan.findings.values().filter_map(edge_case).take(ITEMS).collect::<Value>(),
        "premortem_digest": without_nulls(json!({
            "top_failure": top_failure(plan),
            "contributing_factors": plan.premortem.contributing_factors,
            "new_findings_count": new,
            "covered_count": covered,
        })),
        "work_units": units.iter().take(UNITS).map(|u| unit(plan, u)).collect::<Value>(),
        "parallel_score": plan.spec.graph.as_ref().map(|WorkGraph { schedule, .. }| json!({
            "width": schedule.width(),
            "critical_path": schedule.critical_path.len(),
            "file_conflicts": some(schedule.conflicts.iter().map(|c| &c.file), ITEMS),
        })),
        "decisions": decisions,
        "confidence": confidence.collect::<Value>(),
        "artifact_timestamps": times.collect::<Value>(),
    }));
    manifest["last_regression"] = json!(position.regression_log.last().map(|last| {
        without_nulls(json!({
            "from_stage": last.from_stage,
            "to_stage": last.to_stage,
            "reason": short(&last.reason),
            "timestamp": last.timestamp.map(|at| at.to_second()),
        }))
    }));
    let mut manifest = with_extras(manifest, &plan.extras.manifest);
    let omitted = json!({
        "findings": plan.findings.len() - findings_shown,
        "decisions": standing().count().saturating_sub(ITEMS),
        "work_units": units.len().saturating_sub(UNITS),
    });
    manifest["planlog"] = json!({ "layout": LAYOUT, "omitted": omitted });
    file(&manifest)
}

fn short(text: &str) -> String {
    clip(text, TEXT_CHARS)
}

fn some<'a>(texts: impl IntoIterator<Item = &'a String>, limit: usize) -> Vec<String> {
    texts.into_iter().take(limit).map(|text| short(text)).collect()
}

/// The first findings of each severity, open ones before resolved ones, and how many that is.
fn adversarial_digest(plan: &Plan) -> (Value, usize) {
    let mut lists: [Vec<Value>; 4] = Default::default();
    for open in [true, false] {
        for (label, finding) in plan.labelled_findings().filter(|(_, f)| f.is_open() == open) {
            let list = &mut lists[finding.severity as usize];
            if list.len() < FINDINGS_PER_SEVERITY {
                list.push(without_nulls(json!({
                    "id": label,
                    "finding": short(&finding.text),
                    "source": role(plan, finding),
                    "convergence": finding.convergence,
                    "stage": finding.stage,
                    "resolution": finding.resolution,
                })));
            }
        }
    }
    let shown = lists.iter().map(Vec::len).sum();
    let names = Severity::WORDS.iter().map(ToString::to_string);
    let mut digest: Map<_, _> = names.zip(lists.map(Value::Array)).collect();
    digest.insert("regressions_triggered".into(), json!(plan.position.regressions));
    (digest.into(), shown)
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

fn edge_case(finding: &Finding) -> Option<Value> {
    let likelihood = finding.likelihood?;
    Some(json!({
        "boundary": short(&finding.text),
        "impact": finding.severity,
        "likelihood": likelihood,
        "addressed": finding.addressed == Some(Addressed::AlreadyInSpec)
            || finding.resolution == Some(Resolution::Fixed),
    }))
}

fn top_failure(plan: &Plan) -> Option<String> {
    let failures = plan.findings.values().filter(|finding| finding.coverage.is_some());
    let worst = || failures.min_by_key(|f| (f.coverage, f.severity)).map(|f| short(&f.text));
    plan.premortem.top_failure.clone().or_else(worst)
}

fn unit(plan: &Plan, unit: &Unit) -> Value {
    json!({
        "id": short(&unit.id),
        "desc": short(&unit.description),
        "files": some(&unit.files, ITEMS),
        "deps": some(&unit.deps, UNITS),
        "complexity": unit.complexity.unwrap_or(Complexity::Medium),
        "status": unit_status(plan, &unit.id),
    })
}

fn decision((label, Decision { choice, .. }): (Label, &Decision)) -> Value {
    json!({
        "id": label,
        "topic": short(&choice.topic),
        "chosen": short(&choice.chosen),
        "reason": short(&choice.reason),
        "alternatives_rejected": some(&choice.rejected, 4),
    })
}
