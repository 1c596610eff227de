//! Reads the regression log, and the counters that are kept beside it.

use planlog_workflow::{Regression, StageKey, TriggerType, Workflow, count};
use serde_json::Value;

use super::drift::{DriftKind, DriftLog, Fate, STATE};
use super::position::stage_index;
use crate::json::{self, Object};

/// The times that a plan went back to an earlier stage.
pub struct Regressions {
    /// The entries of the log that name both of their stages.
    pub entries: Vec<Regression>,
    /// How much of the budget is spent: the length of the log, or any counter that is higher.
    pub spent: usize,
}

/// Reads the log, and reports any counter that contradicts it and any overspent budget.
pub fn read(file: &Object, workflow: &Workflow, log: &mut DriftLog) -> Regressions {
    // Where both keys hold a list, one is a copy or was left empty.
    let mut listed: &[Value] = &[];
    for list in json::all(file, &["regression_log", "regressions"]).filter_map(Value::as_array) {
        if list.len() > listed.len() {
            listed = list;
        }
    }
    let mut entries = Vec::new();
    for (index, entry) in listed.iter().enumerate() {
        entries.extend(read_entry(index, entry, workflow, log));
    }

    let mut spent = listed.len();
    for key in ["regression_count", "regressions_used", "regressions"] {
        let Some(stated) = json::read_first(file, &[key], json::count) else {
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
    Regressions { entries, spent }
}

/// Whether `list` is a list of entries that each name two stages.
pub fn all_readable(list: &Value, workflow: &Workflow) -> bool {
    let readable =
        |entry: &Value| entry.as_object().and_then(|entry| from_and_to(entry, workflow)).is_some();
    list.as_array().is_some_and(|entries| entries.iter().all(readable))
}

fn from_and_to(entry: &Object, workflow: &Workflow) -> Option<(StageKey, StageKey)> {
    let from = json::read_first(entry, &["from_stage", "from"], |name| stage_key(name, workflow))?;
    let to = json::read_first(entry, &["to_stage", "to"], |name| stage_key(name, workflow))?;
    Some((from, to))
}

fn stage_key(name: &Value, workflow: &Workflow) -> Option<StageKey> {
    let index = stage_index(&json::text(name)?, workflow)?;
    Some(workflow.stages[index].key.clone())
}

fn read_entry(
    index: usize,
    entry: &Value,
    workflow: &Workflow,
    log: &mut DriftLog,
) -> Option<Regression> {
    let entry = entry.as_object()?;
    let (from_stage, to_stage) = from_and_to(entry, workflow)?;
    let place = format!("regression_log[{index}].");
    Some(Regression {
        from_stage,
        to_stage,
        // With no trigger on record, all that is known is that someone chose to go back.
        trigger_type: json::read_first(entry, &["trigger_type"], json::parsed)
            .unwrap_or(TriggerType::Manual),
        trigger: json::read_first(entry, &["trigger"], json::text).unwrap_or_default(),
        reason: json::read_first(entry, &["reason"], json::text).unwrap_or_default(),
        timestamp: json::read_first(entry, &["timestamp", "at", "date"], json::parsed),
        revision: json::read_first(entry, &["revision"], json::whole_number),
        extras: log.extras(entry, &place, |key, value| fate(key, value, workflow)),
    })
}

/// What becomes of a key in an entry of the log.
fn fate(key: &str, value: &Value, workflow: &Workflow) -> Fate {
    match key {
        "from_stage" | "to_stage" | "from" | "to" => {
            Fate::of_own_key(stage_key(value, workflow).is_some(), "a stage")
        }
        "trigger_type" => Fate::of_own_key(
            json::parsed::<TriggerType>(value).is_some(),
            "automatic, manual or debate_verdict",
        ),
        "trigger" | "reason" => Fate::of_own_key(value.is_string(), "text"),
        "timestamp" => Fate::of_time(value),
        "revision" => Fate::of_own_key(json::whole_number(value).is_some(), "a whole number"),
        _ => Fate::Foreign,
    }
}
