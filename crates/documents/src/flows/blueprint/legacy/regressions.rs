//! The regression log, and the counters that are kept beside it.

use planlog_workflow::{Regression, StageKey, TriggerType, Workflow, count};
use serde_json::Value;

use super::drift::{DriftKind, Fate, Log, STATE};
use super::position::stage_index;
use crate::json::{self, Object};

/// The entries that name their stages, and how much of the budget is spent.
pub fn read(file: &Object, workflow: &Workflow, log: &mut Log) -> (Vec<Regression>, usize) {
    // Where both keys hold a list, one is a copy or was left empty. The first wins a tie.
    let lists: Vec<_> =
        json::all(file, &["regression_log", "regressions"]).filter_map(Value::as_array).collect();
    let listed =
        lists.into_iter().rev().max_by_key(|list| list.len()).map_or(&[][..], Vec::as_slice);
    let entries = listed
        .iter()
        .enumerate()
        .filter_map(|(index, entry)| read_entry(index, entry, workflow, log));
    let entries = entries.collect();

    let mut spent = listed.len();
    for key in ["regression_count", "regressions_used", "regressions"] {
        let Some(stated) = json::read(file, &[key], json::whole).map(|n| n as usize) else {
            continue;
        };
        if stated != listed.len() {
            let message = format!(
                "`{key}` is {stated}, but the log records {}",
                count(listed.len(), "regression")
            );
            log.add(STATE, DriftKind::RegressionCount, message);
        }
        spent = spent.max(stated);
    }
    if spent > workflow.budget {
        let message = format!(
            "the plan went back {spent} times, and at most {} are allowed",
            workflow.budget
        );
        log.add(STATE, DriftKind::RegressionBudget, message);
    }
    (entries, spent)
}

pub fn all_readable(list: &Value, workflow: &Workflow) -> bool {
    let readable =
        |entry: &Value| entry.as_object().and_then(|entry| ends(entry, workflow)).is_some();
    list.as_array().is_some_and(|entries| entries.iter().all(readable))
}

fn ends(entry: &Object, workflow: &Workflow) -> Option<(StageKey, StageKey)> {
    let stage = |value: &Value| {
        Some(workflow.stages[stage_index(&json::text(value)?, workflow)?].key.clone())
    };
    json::read(entry, &["from_stage", "from"], stage).zip(json::read(
        entry,
        &["to_stage", "to"],
        stage,
    ))
}

fn read_entry(
    index: usize,
    entry: &Value,
    workflow: &Workflow,
    log: &mut Log,
) -> Option<Regression> {
    let entry = entry.as_object()?;
    let (from_stage, to_stage) = ends(entry, workflow)?;
    let fate = |key: &str, value: &Value| match key {
        "from_stage" | "to_stage" | "from" | "to" => {
            let known = json::text(value).and_then(|name| stage_index(&name, workflow));
            Fate::own(known.is_some(), "a stage")
        }
        "trigger_type" => Fate::own(
            json::parsed::<TriggerType>(value).is_some(),
            "automatic, manual or debate_verdict",
        ),
        "trigger" | "reason" => Fate::own(value.is_string(), "text"),
        "timestamp" => Fate::time(value),
        "revision" => Fate::own(json::whole(value).is_some(), "a whole number"),
        _ => Fate::Foreign,
    };
    Some(Regression {
        from_stage,
        to_stage,
        // With no trigger on record, all that is known is that someone chose to go back.
        trigger_type: json::read(entry, &["trigger_type"], json::parsed)
            .unwrap_or(TriggerType::Manual),
        trigger: json::read(entry, &["trigger"], json::text).unwrap_or_default(),
        reason: json::read(entry, &["reason"], json::text).unwrap_or_default(),
        timestamp: json::read(entry, &["timestamp", "at", "date"], json::parsed),
        revision: json::read(entry, &["revision"], json::whole),
        extras: log.extras(entry, &format!("regression_log[{index}]."), fate),
    })
}
