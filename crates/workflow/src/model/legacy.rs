//! What a hand-kept `state.json` says, in the ledger's terms.

use indexmap::IndexMap;
use planlog_format::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::model::{Confidence, Mode, Preference, Ruling, StageKey, StageStatus, Triage};
use crate::words::words;

/// JSON keys that planlog does not know, kept in their order so that they can be written back.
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
#[expect(clippy::struct_excessive_bools, reason = "the flags are a stored format")]
pub struct LegacyState {
    /// The file is from before version 2 of its schema, and was given that version's defaults.
    pub pre_v2: bool,
    /// When the plan began, if the file says.
    pub created: Option<Timestamp>,
    /// When the plan last changed, if the file says.
    pub updated: Option<Timestamp>,
    /// What the plan is about, if known.
    pub summary: Option<String>,
    /// How the adversarial stages are run.
    pub mode: Mode,
    /// What the author wants from execution.
    pub preference: Preference,
    /// The recommended and the chosen path. Absent if the file has no path.
    pub triage: Option<Triage>,
    /// The plan's revision, counted from 1.
    pub revision: u32,
    /// The entries of the file's `stages` that are stages of the workflow.
    pub stages: IndexMap<StageKey, LegacyStage>,
    /// Entries of `stages` that are not stages of the workflow.
    pub other_stages: Extras,
    /// The regressions that the file lists, in its order.
    pub regression_log: Vec<Regression>,
    /// How much of the budget is spent: the log's length, or a larger stated count.
    pub regressions: usize,
    /// The id of the plan's Empirica session, if it has one.
    pub session: Option<String>,
    /// Whether the preflight self-assessment was made.
    pub preflight_done: bool,
    /// Whether the plan is halted.
    pub halted: bool,
    /// Whether a finding blocks the plan.
    pub blocked: bool,
    /// The id, as the file gives it, of the finding that blocks the plan.
    pub blocking_finding: Option<String>,
    /// Whether the plan is archived.
    pub archived: bool,
    /// Every top-level key that planlog does not itself write.
    pub extras: Extras,
}

/// One entry of `stages`. An optional field is absent if the entry has no readable value for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LegacyStage {
    /// Where the stage stands.
    pub status: StageStatus,
    /// When the stage began.
    pub started: Option<Timestamp>,
    /// When the stage was completed.
    pub completed: Option<Timestamp>,
    /// The confidence with which the stage was completed.
    pub confidence: Option<Confidence>,
    /// The note on that confidence.
    pub note: Option<String>,
    /// Why the stage was skipped.
    pub skip_reason: Option<String>,
    /// The reviewer's ruling, which the file calls `verdict`.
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
    /// The stage that the plan left.
    pub from_stage: StageKey,
    /// The stage that the plan went back to.
    pub to_stage: StageKey,
    /// Who set the regression off.
    pub trigger_type: TriggerType,
    /// The word of the first [`Trigger`](crate::Trigger), or `manual`. An imported entry may have
    /// any text.
    pub trigger: String,
    /// Why the plan went back.
    pub reason: String,
    /// When the plan went back. An imported entry may not say.
    pub timestamp: Option<Timestamp>,
    /// The revision that the regression began. An imported entry may not say.
    pub revision: Option<u32>,
    /// An imported entry's other keys.
    pub extras: Extras,
}
