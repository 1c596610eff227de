//! `STATE.json`, which says where a project stands.

use serde::Serialize;

use crate::words::words;

words! {
    Status {
        Ready = "ready",
        Planned = "planned",
        Planning = "planning",
        Building = "building",
        InProgress = "in_progress",
        Complete = "complete",
        CompleteWithGaps = "complete_with_gaps",
        Shipped = "shipped",
        Blocked = "blocked",
        Paused = "paused",
    }
}

/// `STATE.json`, with its keys in their order.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StateFile {
    pub schema: u64,
    pub phase: u64,
    pub position: String,
    pub status: String,
    pub updated_at: String,
    pub blocker: Option<String>,
}

impl StateFile {
    pub const SCHEMA: u64 = 3;

    /// Reads leniently, since hand-kept files lack keys and give the phase as text.
    pub fn read(text: &str) -> Option<Self> {
        let json: serde_json::Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        json.get("phase").or(json.get("status"))?;
        let word = |key: &str| json[key].as_str().filter(|s| !s.is_empty()).map(String::from);
        let phase = leading_number(word("phase").unwrap_or(json["phase"].to_string()).trim());
        let status = word("status").unwrap_or("unknown".into());
        let status = status.trim();
        Some(Self {
            schema: json["schema"].as_u64().unwrap_or(Self::SCHEMA),
            phase: phase.unwrap_or(0),
            position: word("position").unwrap_or_default(),
            status: status.parse().map_or(status.into(), |known: Status| known.to_string()),
            updated_at: word("updated_at").or(word("last_updated")).unwrap_or_default(),
            blocker: word("blocker"),
        })
    }

    /// Why Shipyard's scripts would not accept this text.
    pub fn flaw(text: &str) -> Option<String> {
        match serde_json::from_str::<serde_json::Value>(text.trim_start_matches('\u{feff}')) {
            Err(error) => Some(error.to_string()),
            Ok(json) => {
                let missing =
                    ["schema", "phase", "status"].into_iter().find(|k| json.get(k).is_none());
                missing.map(|key| format!("it has no `{key}`"))
            }
        }
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("the state serialises") + "\n"
    }
}

impl Default for StateFile {
    fn default() -> Self {
        let (position, updated_at, blocker) = Default::default();
        let status = "unknown".into();
        Self { schema: Self::SCHEMA, phase: 0, position, status, updated_at, blocker }
    }
}

/// The number with which `text` begins.
pub fn leading_number(text: &str) -> Option<u64> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
