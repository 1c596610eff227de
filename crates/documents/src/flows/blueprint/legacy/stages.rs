//! Reads the stages of `state.json`.

use planlog_workflow::{
    Confidence, Extras, LegacyStage, Purpose, Ruling, StageDef, StageKey, StageStatus, Workflow,
};
use serde_json::Value;

use super::drift::{DriftLog, Fate};
use super::position::{self, Position};
use crate::json::{self, Object};
use crate::text::Phrase;

/// What `state.json` says about its stages.
pub struct Stages {
    /// The stages that the file names or implies, in the workflow's order.
    pub known: Vec<(StageKey, LegacyStage)>,
    /// The entries under `stages` that name no stage of the workflow, or repeat a stage.
    pub others: Extras,
    /// The file states statuses, so they were not derived from `current_stage`.
    pub has_statuses: bool,
    /// A stage's status is "halted".
    pub halted: bool,
    /// The status of a stage or of the whole plan is "blocked".
    pub blocked: bool,
    /// The id of the finding that blocks the plan, if it is blocked and the file names one.
    pub blocking_finding: Option<String>,
}

/// A status as people write it. To planlog, "halted" and "blocked" are states of the whole plan.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Plain(StageStatus),
    Halted,
    Blocked,
}

/// Reads the stages. A plan from before version 2 (`pre_v2`) had no pre-mortem, so it skips that
/// stage unless it has an entry for it.
pub fn read(file: &Object, workflow: &Workflow, pre_v2: bool, log: &mut DriftLog) -> Stages {
    let Entries { by_stage, others } = Entries::of(file, workflow);
    let statuses: Vec<_> = by_stage.iter().flatten().filter_map(status_of).collect();
    let has_statuses = !statuses.is_empty();
    let current = json::read_first(file, &["stage", "current_stage"], |value| {
        Position::read(value, workflow)
    });
    let skipped_names = json::get(file, &["skipped"]).map(json::texts).unwrap_or_default();
    let skipped: Vec<_> =
        skipped_names.iter().filter_map(|name| position::stage_index(name, workflow)).collect();

    let no_entry = Object::new();
    let mut known = Vec::new();
    for (index, (def, entry)) in workflow.stages.iter().zip(&by_stage).enumerate() {
        let predates_stage = pre_v2 && def.purpose == Purpose::Premortem && entry.is_none();
        let implied = if predates_stage || skipped.contains(&index) {
            Some(StageStatus::Skipped)
        } else if has_statuses {
            None
        } else {
            current.and_then(|current| status_by_position(current, index, def))
        };
        if entry.is_none() && implied.is_none() {
            continue;
        }
        let entry = entry.as_ref().unwrap_or(&no_entry);
        let mut stage = read_stage(def, entry, file, log);
        stage.status = match status_of(entry) {
            Some(Status::Plain(status)) => status,
            Some(Status::Halted) if def.purpose == Purpose::Execute && stage.started.is_none() => {
                StageStatus::Pending
            }
            Some(Status::Halted | Status::Blocked) => StageStatus::InProgress,
            None if let Some(status) = implied => status,
            None if stage.completed.is_some() => StageStatus::Complete,
            None => StageStatus::Pending,
        };
        if predates_stage {
            stage.skip_reason = Some("created before blueprint-v2".into());
        }
        known.push((def.key.clone(), stage));
    }

    let halted = statuses.contains(&Status::Halted);
    let blocked = statuses.contains(&Status::Blocked) || status_of(file) == Some(Status::Blocked);
    let blocking_finding = if blocked { blocking_finding(file, &by_stage) } else { None };
    Stages { known, others, has_statuses, halted, blocked, blocking_finding }
}

/// The status that the plan's `current` position implies for the stage at `index`.
fn status_by_position(current: Position, index: usize, def: &StageDef) -> Option<StageStatus> {
    match current {
        Position::Stage(at) if index == at => Some(StageStatus::InProgress),
        Position::Stage(at) if index < at => Some(StageStatus::Complete),
        Position::Complete if !def.paths.is_empty() => Some(StageStatus::Complete),
        _ => None,
    }
}

/// Looks first in the blocked stages, then at the top level, then in any stage.
fn blocking_finding(file: &Object, entries: &[Option<Object>]) -> Option<String> {
    let stages = entries.iter().flatten();
    let blocked = stages.clone().filter(|entry| status_of(entry) == Some(Status::Blocked));
    let mut places = blocked.chain([file]).chain(stages);
    places.find_map(|place| json::read_first(place, &["blocking_finding"], finding_id))
}

/// Whether `list` names only stages that are read as skipped, so that it need not be kept.
pub fn all_skipped(list: &Value, file: &Object, workflow: &Workflow) -> bool {
    let Some(names) = list.as_array() else { return false };
    let entries = Entries::of(file, workflow);
    names.iter().all(|name| {
        let index = json::text(name).and_then(|name| position::stage_index(&name, workflow));
        let Some(index) = index else { return false };
        let stated = entries.by_stage[index].as_ref().and_then(status_of);
        stated.is_none_or(|status| status == Status::Plain(StageStatus::Skipped))
    })
}

/// The objects in which the file describes its stages.
struct Entries {
    /// The entry, if there is one, for each stage of the workflow in order.
    by_stage: Vec<Option<Object>>,
    others: Extras,
}

impl Entries {
    fn of(file: &Object, workflow: &Workflow) -> Self {
        let mut by_stage = vec![None; workflow.stages.len()];
        let mut others = Object::new();
        for entry in json::get(file, &["stages"]).map(json::entries).unwrap_or_default() {
            let Some(name) = stage_name(entry) else { continue };
            match position::stage_index(&name, workflow) {
                Some(index) if by_stage[index].is_none() => {
                    by_stage[index] = Some(match entry.value {
                        Value::Object(fields) => fields.clone(),
                        status => Object::from_iter([("status".into(), status.clone())]),
                    });
                }
                _ => {
                    others.insert(name, entry.value.clone());
                }
            }
        }
        // Some plans keep a stage, most often the pre-mortem, at the top level.
        for (def, entry) in workflow.stages.iter().zip(&mut by_stage) {
            if entry.is_none()
                && let Some(at_top_level) = json::child(file, def.key.as_str())
                && status_of(at_top_level).is_some()
            {
                *entry = Some(at_top_level.clone());
            }
        }
        Self { by_stage, others: Extras(others) }
    }
}

fn stage_name(entry: json::Entry) -> Option<String> {
    match entry.key {
        Some(key) => Some(key.into()),
        None => {
            json::read_first(entry.value.as_object()?, &["key", "name", "stage", "id"], json::text)
        }
    }
}

/// Reads everything but the status, which depends on the other stages.
fn read_stage(def: &StageDef, entry: &Object, file: &Object, log: &mut DriftLog) -> LegacyStage {
    LegacyStage {
        status: StageStatus::Pending,
        started: json::read_first(entry, &["started", "started_at"], json::parsed),
        completed: json::read_first(entry, &["completed", "completed_at"], json::parsed)
            .or_else(|| latest_revision(entry, "completed_at", json::parsed)),
        confidence: json::read_first(entry, &["confidence"], confidence)
            .or_else(|| latest_revision(entry, "confidence", confidence))
            .or_else(|| {
                json::read_first(json::child(file, "confidence")?, &[def.key.as_str()], confidence)
            }),
        note: json::read_first(entry, &["confidence_note"], json::text),
        skip_reason: skip_reason(entry),
        ruling: json::read_first(entry, &["verdict"], json::parsed),
        extras: log.extras(entry, &format!("stages.{}.", def.key), fate),
    }
}

/// In a skipped stage, any note counts as the reason.
fn skip_reason(entry: &Object) -> Option<String> {
    let stated = json::read_first(entry, &["skip_reason", "skipped_reason"], json::text);
    if stated.is_none() && status_of(entry) == Some(Status::Plain(StageStatus::Skipped)) {
        return json::read_first(entry, &["reason", "note", "notes"], json::text);
    }
    stated
}

/// What becomes of a key in a stage's entry.
fn fate(key: &str, value: &Value) -> Fate {
    match key {
        "status" => Fate::of_own_key(status(value).is_some(), "a known status"),
        "started" | "completed" => Fate::of_time(value),
        "confidence" => Fate::of_own_key(confidence(value).is_some(), "a number from 0 to 1"),
        "confidence_note" | "skip_reason" => Fate::of_own_key(value.is_string(), "text"),
        "skippable" => Fate::Read,
        "verdict" if json::parsed::<Ruling>(value).is_some() => Fate::Read,
        _ => Fate::Foreign,
    }
}

fn status_of(entry: &Object) -> Option<Status> {
    json::read_first(entry, &["status"], status)
}

fn status(value: &Value) -> Option<Status> {
    use StageStatus::{Complete, InProgress, Pending, Skipped};
    json::parsed(value).map(Status::Plain).or_else(|| {
        Phrase::of(value.as_str()?).look_up(&[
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
        let (number, field) = key.strip_prefix("rev")?.split_once('_')?;
        if field != name {
            return None;
        }
        Some((number.parse::<u32>().ok()?, read(value)?))
    });
    revisions.max_by_key(|(number, _)| *number).map(|(_, value)| value)
}

fn finding_id(value: &Value) -> Option<String> {
    json::text(value).or_else(|| json::read_first(value.as_object()?, &["id"], json::text))
}
