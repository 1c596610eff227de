//! `work-graph.json`.

use planlog_workflow::{Complexity, Plan, UnitStatus, WorkGraph};
use serde_json::{Value, json};

use crate::LAYOUT;
use crate::json::file;

pub(crate) fn render(plan: &Plan) -> Option<String> {
    let WorkGraph { units, schedule, checksum, generated } = plan.spec.graph.as_ref()?;
    let nodes = units.iter().map(|unit| {
        json!({
            "id": unit.id,
            "label": unit.description,
            "files": unit.files,
            "status": unit_status(plan, &unit.id),
            "complexity": unit.complexity.unwrap_or(Complexity::Medium),
        })
    });
    let edges = units.iter().flat_map(|unit| {
        unit.deps.iter().map(|dep| json!({ "from": dep, "to": unit.id, "type": "blocks" }))
    });
    let batches = schedule.batches.iter().zip(1..).map(
        |(units, number)| json!({ "batch": number, "units": units, "parallel": units.len() > 1 }),
    );
    let conflicts: indexmap::IndexSet<_> = schedule.conflicts.iter().map(|c| &c.file).collect();
    Some(file(&json!({
        "nodes": nodes.collect::<Value>(),
        "edges": edges.collect::<Value>(),
        "batches": batches.collect::<Value>(),
        "analysis": {
            "total_units": units.len(),
            "max_parallel_width": schedule.width(),
            "critical_path_length": schedule.critical_path.len(),
            "critical_path": schedule.critical_path,
            "file_conflicts": conflicts,
            "parallelization_recommendation": schedule.advice(plan.position.preference()),
        },
        "spec_work_units_checksum": checksum.as_deref().unwrap_or_default(),
        "generated_at": generated.to_second(),
        "planlog": { "layout": LAYOUT },
    })))
}

/// In the words that Blueprint's readers know.
pub(crate) fn unit_status(plan: &Plan, id: &str) -> &'static str {
    match plan.unit_status(id) {
        UnitStatus::AwaitingApproval | UnitStatus::Deferred => UnitStatus::Claimed.as_str(),
        status => status.as_str(),
    }
}
