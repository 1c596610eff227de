//! The stages of `state.json`.

use planlog_workflow::{
    Confidence, Extras, LegacyStage, Purpose, Ruling, StageDef, StageKey, StageStatus, Workflow,
};
use serde_json::Value;

use super::drift::{Fate, Log};
use super::position::{self, Position};
use crate::json::{self, Object};
use crate::text::Phrase;

#[derive(Default)]
pub struct Stages {
    /// In the workflow's order.
    pub known: Vec<(StageKey, LegacyStage)>,
    pub others: Extras,
    /// The file states statuses, so that they were not derived from `current_stage`.
    pub stated: bool,
    pub halted: bool,
    pub blocked: bool,
    pub blocking_finding: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Plain(StageStatus),
    Halted,
    Blocked,
}

pub fn read(file: &Object, workflow: &Workflow, pre_v2: bool, log: &mut Log) -> Stages {
    let (entries, others) = entries(file, workflow);
    let stated = entries.iter().flatten().any(|entry| status_of(entry).is_some());
    let mut stages = Stages { others, stated, ..Stages::default() };
    let current =
        json::read(file, &["stage", "current_stage"], |value| Position::read(value, workflow));
    let listed = json::get(file, &["skipped"]).map(json::texts).unwrap_or_default();

    for (index, (def, entry)) in workflow.stages.iter().zip(&entries).enumerate() {
        let migrated = pre_v2 && def.purpose == Purpose::Premortem && entry.is_none();
        let is_listed =
            listed.iter().any(|name| position::stage_index(name, workflow) == Some(index));
        let implied = match current {
            _ if migrated || is_listed => Some(StageStatus::Skipped),
            _ if stated => None,
            Some(Position::Stage(at)) if index == at => Some(StageStatus::InProgress),
            Some(Position::Stage(at)) if index < at => Some(StageStatus::Complete),
            Some(Position::Complete) if !def.paths.is_empty() => Some(StageStatus::Complete),
            _ => None,
        };
        if entry.is_none() && implied.is_none() {
            continue;
        }
        let empty = Object::new();
        let entry = entry.as_ref().unwrap_or(&empty);
        let mut stage = read_stage(def, entry, file, log);
        stage.status = match status_of(entry) {
            Some(Status::Plain(status)) => status,
            Some(Status::Halted) => {
                stages.halted = true;
                let waiting = def.purpose == Purpose::Execute && stage.started.is_none();
                if waiting { StageStatus::Pending } else { StageStatus::InProgress }
            }
            Some(Status::Blocked) => {
                stages.blocked = true;
                StageStatus::InProgress
            }
            None => implied.unwrap_or(if stage.completed.is_some() {
                StageStatus::Complete
            } else {
                StageStatus::Pending
            }),
        };
        if migrated {
            stage.skip_reason = Some("created before blueprint-v2".into());
        }
        stages.known.push((def.key.clone(), stage));
    }
    stages.blocked |= status_of(file) == Some(Status::Blocked);
    let blocked_first =
        entries.iter().flatten().filter(|entry| status_of(entry) == Some(Status::Blocked));
    let mut places =
        blocked_first.chain([file]).chain(entries.iter().flatten()).filter(|_| stages.blocked);
    stages.blocking_finding =
        places.find_map(|place| json::read(place, &["blocking_finding"], finding_id));
    stages
}

/// Whether `skipped` says nothing that the stages will not.
pub fn all_skipped(list: &Value, file: &Object, workflow: &Workflow) -> bool {
    let (entries, _) = entries(file, workflow);
    let is_skipped = |name: &Value| {
        let index = json::text(name).and_then(|name| position::stage_index(&name, workflow));
        let status = index.map(|index| entries[index].as_ref().and_then(status_of));
        matches!(status, Some(None | Some(Status::Plain(StageStatus::Skipped))))
    };
    list.as_array().is_some_and(|names| names.iter().all(is_skipped))
}

/// The entry for each stage of the workflow, and the entries that are for none.
fn entries(file: &Object, workflow: &Workflow) -> (Vec<Option<Object>>, Extras) {
    let named: Vec<(String, &Value)> = match json::get(file, &["stages"]) {
        Some(Value::Object(all)) => all.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Some(Value::Array(all)) => {
            let name = |item: &Value| {
                json::read(item.as_object()?, &["key", "name", "stage", "id"], json::text)
            };
            all.iter().filter_map(|item| Some((name(item)?, item))).collect()
        }
        _ => Vec::new(),
    };
    let (mut entries, mut others) = (vec![None; workflow.stages.len()], Object::new());
    for (name, value) in named {
        match (
            position::stage_index(&name, workflow).filter(|&index| entries[index].is_none()),
            value,
        ) {
            (Some(index), Value::Object(entry)) => entries[index] = Some(entry.clone()),
            (Some(index), bare) => {
                entries[index] = Some(Object::from_iter([("status".into(), bare.clone())]))
            }
            (None, _) => drop(others.insert(name, value.clone())),
        }
    }
    // Some plans keep a stage, most often the pre-mortem, at the top level.
    for (def, entry) in workflow.stages.iter().zip(&mut entries) {
        let outside =
            json::child(file, def.key.as_str()).filter(|outside| status_of(outside).is_some());
        if entry.is_none() {
            *entry = outside.cloned();
        }
    }
    (entries, Extras(others))
}

/// Everything but the status, which depends on the other stages.
fn read_stage(def: &StageDef, entry: &Object, file: &Object, log: &mut Log) -> LegacyStage {
    let mapped = || json::read(json::child(file, "confidence")?, &[def.key.as_str()], confidence);
    LegacyStage {
        status: StageStatus::Pending,
        started: json::read(entry, &["started", "started_at"], json::parsed),
        completed: json::read(entry, &["completed", "completed_at"], json::parsed)
            .or_else(|| latest_revision(entry, "completed_at", json::parsed)),
        confidence: json::read(entry, &["confidence"], confidence)
            .or_else(|| latest_revision(entry, "confidence", confidence))
            .or_else(mapped),
        note: json::read(entry, &["confidence_note"], json::text),
        skip_reason: json::read(entry, &["skip_reason", "skipped_reason"], json::text).or_else(
            || {
                let skipped = status_of(entry) == Some(Status::Plain(StageStatus::Skipped));
                json::read(entry, &["reason", "note", "notes"], json::text).filter(|_| skipped)
            },
        ),
        ruling: json::read(entry, &["verdict"], json::parsed),
        extras: log.extras(entry, &format!("stages.{}.", def.key), fate),
    }
}

fn fate(key: &str, value: &Value) -> Fate {
    match key {
        "status" => Fate::own(status(value).is_some(), "a known status"),
        "started" | "completed" => Fate::time(value),
        "confidence" => Fate::own(confidence(value).is_some(), "a number from 0 to 1"),
        "confidence_note" | "skip_reason" => Fate::own(value.is_string(), "text"),
        "skippable" => Fate::Held,
        "verdict" if json::parsed::<Ruling>(value).is_some() => Fate::Held,
        _ => Fate::Foreign,
    }
}

fn status_of(entry: &Object) -> Option<Status> {
    json::read(entry, &["status"], status)
}

fn status(value: &Value) -> Option<Status> {
    use StageStatus::*;
    json::parsed(value).map(Status::Plain).or_else(|| {
        Phrase::of(value.as_str()?).pick(&[
            (Status::Plain(Complete), &["complete", "completed", "done", "finished"]),
            (Status::Plain(Skipped), &["skipped", "skip"]),
            (Status::Plain(InProgress), &["in progress", "active", "started", "running"]),
            (Status::Plain(Pending), &["pending", "not started", "todo"]),
            (Status::Halted, &["halted", "halt"]),
            (Status::Blocked, &["blocked"]),
        ])
    })
}

fn confidence(value: &Value) -> Option<Confidence> {
    crate::text::confidence(&json::text(value)?)
}

/// The value of `rev<N>_<name>` with the highest N.
fn latest_revision<T>(entry: &Object, name: &str, read: fn(&Value) -> Option<T>) -> Option<T> {
    let revisions = entry.iter().filter_map(|(key, value)| {
        let (number, _) =
            key.strip_prefix("rev")?.split_once('_').filter(|(_, rest)| *rest == name)?;
        Some((number.parse::<u32>().ok()?, read(value)?))
    });
    revisions.max_by_key(|(number, _)| *number).map(|(_, value)| value)
}

fn finding_id(value: &Value) -> Option<String> {
    json::text(value).or_else(|| json::read(value.as_object()?, &["id"], json::text))
}
