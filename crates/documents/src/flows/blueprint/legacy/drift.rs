//! Collects what is wrong with a hand-kept plan.

use planlog_workflow::Extras;
use serde::Serialize;
use serde_json::Value;

use crate::json::{self, Object};

pub const STATE: &str = "state.json";
pub const MANIFEST: &str = "manifest.json";
pub const GRAPH: &str = "work-graph.json";

/// One thing that a file has wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Drift {
    /// The name of the file: `state.json`, `manifest.json` or `work-graph.json`.
    pub file: &'static str,
    /// The sort of fault.
    pub kind: DriftKind,
    /// The fault in words, often with the stated and the actual value. It does not repeat `file`.
    pub message: String,
}

/// The sorts of fault that a hand-kept plan may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DriftKind {
    /// The file is not a JSON object, or holds no units.
    Unreadable,
    /// planlog cannot represent a value, and keeps it as `imported_<key>`.
    UnknownValue,
    /// The manifest lacks required keys.
    MissingKeys,
    /// The manifest contradicts the state, the spec or the graph.
    ManifestMismatch,
    /// The stated position contradicts the stages' statuses.
    Position,
    /// A counter of regressions contradicts the regression log.
    RegressionCount,
    /// The manifest or the graph is still marked as out of date.
    StaleFlag,
    /// A stage is complete with no confidence.
    MissingConfidence,
    /// A stage on the plan's path is skipped with no reason.
    MissingSkipReason,
    /// A stage is complete although an earlier stage is still open.
    StageOrder,
    /// The plan went back more often than the workflow allows.
    RegressionBudget,
    /// The graph has a fault such as a cycle, a repeated id or an unknown dependency.
    InvalidGraph,
    /// The graph's stated width is not that of its largest batch.
    Width,
    /// The graph's stated critical path, or its length, is not that of a longest chain.
    CriticalPath,
    /// The edges contradict the units' own dependencies.
    Edges,
    /// The graph's units, or their dependencies, are not the spec's.
    Units,
    /// The graph's checksum is missing, is a placeholder, or does not match the spec.
    Checksum,
}

/// The drift that has been found so far.
#[derive(Default)]
pub struct DriftLog(Vec<Drift>);

impl DriftLog {
    pub fn add(&mut self, file: &'static str, kind: DriftKind, message: String) {
        self.0.push(Drift { file, kind, message });
    }

    /// The entries, file by file.
    pub fn into_entries(mut self) -> Vec<Drift> {
        self.0.sort_by_key(|drift| {
            [STATE, MANIFEST, GRAPH].iter().position(|file| *file == drift.file)
        });
        self.0
    }

    /// Everything in an object of `state.json` that no typed field holds, in order. A value that
    /// does not fit its field is logged too, with `place` before the name of its key.
    pub fn extras(
        &mut self,
        object: &Object,
        place: &str,
        fate: impl Fn(&str, &Value) -> Fate,
    ) -> Extras {
        let mut extras = Object::new();
        for (key, value) in object {
            let name = match fate(key, value) {
                Fate::Foreign => key.clone(),
                Fate::Unfit(expected) if !value.is_null() => {
                    let mut name = format!("imported_{key}");
                    while object.contains_key(&name) {
                        name.insert_str(0, "imported_");
                    }
                    let value = json::quoted(value);
                    let message = format!(
                        "`{place}{key}` is {value}, not {expected}; it is kept as `{name}`"
                    );
                    self.add(STATE, DriftKind::UnknownValue, message);
                    name
                }
                Fate::Read | Fate::Unfit(_) => continue,
            };
            extras.insert(name, value.clone());
        }
        Extras(extras)
    }
}

/// What becomes of a key of `state.json` on import.
pub enum Fate {
    /// planlog writes the key itself, and has read its value.
    Read,
    /// planlog writes the key itself, but cannot read this value. The text says what is expected.
    Unfit(&'static str),
    /// planlog does not write the key, so the key is kept as it is.
    Foreign,
}

impl Fate {
    /// The fate of a key that planlog writes, whose value `fits` or is not what is `expected`.
    pub fn of_own_key(fits: bool, expected: &'static str) -> Self {
        if fits { Self::Read } else { Self::Unfit(expected) }
    }

    /// The fate of a key under which planlog writes a time.
    pub fn of_time(value: &Value) -> Self {
        let fits = json::parsed::<planlog_format::Timestamp>(value).is_some();
        Self::of_own_key(fits, "a time such as 2027-01-31T09:30:00Z")
    }
}
