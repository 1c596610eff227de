//! The report of what is wrong with a hand-kept plan.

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
    pub file: &'static str,
    pub kind: DriftKind,
    /// The stated value and the actual one. It does not repeat `file`.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DriftKind {
    /// The file is not a JSON object, or holds no units.
    Unreadable,
    /// A value that planlog cannot represent, kept as `imported_<key>`.
    UnknownValue,
    MissingKeys,
    /// The manifest contradicts the state or the spec.
    ManifestMismatch,
    /// The stated position contradicts the stages' statuses.
    Position,
    RegressionCount,
    StaleFlag,
    MissingConfidence,
    MissingSkipReason,
    StageOrder,
    RegressionBudget,
    /// A cycle, a repeated id or an unknown dependency.
    InvalidGraph,
    Width,
    CriticalPath,
    /// The edges contradict the units' own dependencies.
    Edges,
    /// The graph's units are not the spec's.
    Units,
    Checksum,
}

#[derive(Default)]
pub struct Log(Vec<Drift>);

impl Log {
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

    /// Everything in a part of `state.json` that no typed field holds, in order. `place` leads the
    /// keys' names in messages.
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
                _ => continue,
            };
            extras.insert(name, value.clone());
        }
        Extras(extras)
    }
}

/// What becomes of a key.
pub enum Fate {
    /// planlog writes the key itself, and has read its value.
    Held,
    /// planlog writes the key itself, but its value is not what is described here.
    Unfit(&'static str),
    /// planlog does not write the key.
    Foreign,
}

impl Fate {
    pub fn own(fits: bool, expected: &'static str) -> Self {
        if fits { Self::Held } else { Self::Unfit(expected) }
    }

    pub fn time(value: &Value) -> Self {
        let fits = json::parsed::<planlog_format::Timestamp>(value).is_some();
        Self::own(fits, "a time such as 2027-01-31T09:30:00Z")
    }
}
