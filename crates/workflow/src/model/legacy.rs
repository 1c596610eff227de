//! What a hand-kept `state.json` says, in the ledger's terms.

use indexmap::IndexMap;
use planlog_format::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::model::{Confidence, Mode, Preference, Ruling, StageKey, StageStatus, Triage};
use crate::words::words;

/// JSON keys that planlog does not know, kept in their order so that it can write them back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extras(pub Map<String, Value>);

/// A binary format cannot describe arbitrary JSON, so there the keys travel as text.
impl Serialize for Extras {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            self.0.serialize(serializer)
        } else {
            serde_json::to_string(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Extras {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Map::deserialize(deserializer).map(Self)
        } else {
            let text = String::deserialize(deserializer)?;
            serde_json::from_str(&text).map(Self).map_err(serde::de::Error::custom)
        }
    }
}

/// Where a plan stands according to its `state.json`, with gaps filled from `manifest.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LegacyState {
    /// The file is from before version 2 of its schema, and has got that version's defaults.
    pub pre_v2: bool,
    pub created: Option<Timestamp>,
    pub updated: Option<Timestamp>,
    pub summary: Option<String>,
    pub mode: Mode,
    pub preference: Preference,
    pub triage: Option<Triage>,
    pub revision: u32,
    /// Only stages of the workflow, and only those that the file has.
    pub stages: IndexMap<StageKey, LegacyStage>,
    /// Entries of `stages` that are not stages of the workflow.
    pub other_stages: Extras,
    pub regression_log: Vec<Regression>,
    /// How much of the budget is spent: the log's length, or a larger stated count.
    pub regressions: usize,
    pub session: Option<String>,
    pub preflight_done: bool,
    pub halted: bool,
    pub blocked: bool,
    /// The id, as the file gives it, of the finding that blocks the plan.
    pub blocking_finding: Option<String>,
    pub archived: bool,
    /// Every top-level key that planlog does not itself write.
    pub extras: Extras,
}

/// One entry of `stages`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LegacyStage {
    pub status: StageStatus,
    pub started: Option<Timestamp>,
    pub completed: Option<Timestamp>,
    pub confidence: Option<Confidence>,
    pub note: Option<String>,
    pub skip_reason: Option<String>,
    pub ruling: Option<Ruling>,
    /// Every key whose value is not held by a field above.
    pub extras: Extras,
}

words! {
    /// Who set a regression off.
    TriggerType { Automatic = "automatic", Manual = "manual", DebateVerdict = "debate_verdict" }
}

/// One entry of the regression log, with the keys that `state.json` gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regression {
    pub from_stage: StageKey,
    pub to_stage: StageKey,
    pub trigger_type: TriggerType,
    pub trigger: String,
    pub reason: String,
    pub timestamp: Option<Timestamp>,
    /// The revision that it began.
    pub revision: Option<u32>,
    /// An imported entry's other keys.
    pub extras: Extras,
}
