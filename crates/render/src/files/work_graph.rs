//! `work-graph.json`. It is rewritten at every claim, so its long lists are not built as JSON values.

use planlog_format::Timestamp;
use planlog_workflow::{Complexity, Plan, UnitStatus, WorkGraph};
use serde::Serialize;
use serde_json::{Value, json};

use super::json::file_text;
use crate::LAYOUT;

#[derive(Serialize)]
struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    edges: Vec<Edge<'a>>,
    batches: Vec<Batch<'a>>,
    analysis: Value,
    spec_work_units_checksum: &'a str,
    generated_at: Timestamp,
    planlog: Value,
}

#[derive(Serialize)]
struct Node<'a> {
    id: &'a str,
    label: &'a str,
    files: &'a [String],
    status: &'static str,
    complexity: Complexity,
}

#[derive(Serialize)]
struct Edge<'a> {
    from: &'a str,
    to: &'a str,
    r#type: &'static str,
}

#[derive(Serialize)]
struct Batch<'a> {
    #[serde(rename = "batch")]
    number: usize,
    units: &'a [String],
    parallel: bool,
}

/// The file's text, or nothing if the plan has no work graph.
pub(super) fn render(plan: &Plan) -> Option<String> {
    let WorkGraph { units, schedule, checksum, generated, .. } = plan.spec.graph.as_ref()?;
    let nodes = units.iter().map(|unit| Node {
        id: &unit.id,
        label: &unit.description,
        files: &unit.files,
        status: unit_status(plan, &unit.id),
        complexity: unit.complexity.unwrap_or(Complexity::Medium),
    });
    let edges = units.iter().flat_map(|unit| {
        unit.deps.iter().map(|from| Edge { from, to: &unit.id, r#type: "blocks" })
    });
    let batches = (1..).zip(&schedule.batches);
    let batches = batches.map(|(number, units)| Batch { number, units, parallel: units.len() > 1 });
    let conflicts: indexmap::IndexSet<_> =
        schedule.conflicts.iter().map(|conflict| &conflict.file).collect();
    Some(file_text(&Graph {
        nodes: nodes.collect(),
        edges: edges.collect(),
        batches: batches.collect(),
        analysis: json!({
            "total_units": units.len(),
            "max_parallel_width": schedule.width(),
            "critical_path_length": schedule.critical_path.len(),
            "critical_path": schedule.critical_path,
            "file_conflicts": conflicts,
            "parallelization_recommendation": schedule.advice(plan.position.preference()),
        }),
        spec_work_units_checksum: checksum.as_deref().unwrap_or_default(),
        generated_at: generated.to_second(),
        planlog: json!({ "layout": LAYOUT }),
    }))
}

/// A unit's status, in the fewer words that other programs know from this file.
pub(crate) fn unit_status(plan: &Plan, id: &str) -> &'static str {
    match plan.unit_status(id) {
        UnitStatus::AwaitingApproval | UnitStatus::Deferred => UnitStatus::Claimed.as_str(),
        status => status.as_str(),
    }
}
