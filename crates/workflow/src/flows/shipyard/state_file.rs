//! `STATE.json`, which says where a project stands.

use serde::Serialize;
use serde_json::Value;

use crate::words::words;

words! {
        /// How far a phase has come.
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
    /// The version of the file's format.
    pub schema: u64,
    /// The number of the phase that the project is in, or 0 if the file does not say.
    pub phase: u64,
    /// Where in that phase the project stands, in words.
    pub position: String,
    /// A [`Status`], or whatever other word a hand-kept file has.
    pub status: String,
    /// When the file was last written, as the file gives it.
    pub updated_at: String,
    /// What stops the work, if anything does.
    pub blocker: Option<String>,
}

impl StateFile {
    /// The version of the format that planlog writes.
    pub const SCHEMA: u64 = 3;

    /// Reads leniently, since hand-kept files lack keys and give the phase as text. There is no
    /// state in a text that is not JSON, or that has neither a phase nor a status.
    pub fn read(text: &str) -> Option<Self> {
        let json = parse(text).ok()?;
        if json.get("phase").is_none() && json.get("status").is_none() {
            return None;
        }
        let field =
            |key: &str| json[key].as_str().filter(|text| !text.is_empty()).map(String::from);
        let phase = field("phase").unwrap_or_else(|| json["phase"].to_string());
        let status = field("status").unwrap_or_else(|| "unknown".into());
        let status = match status.trim().parse::<Status>() {
            Ok(known) => known.to_string(),
            Err(_) => status.trim().into(),
        };
        Some(Self {
            schema: json["schema"].as_u64().unwrap_or(Self::SCHEMA),
            phase: leading_number(phase.trim()).unwrap_or(0),
            position: field("position").unwrap_or_default(),
            status,
            updated_at: field("updated_at").or(field("last_updated")).unwrap_or_default(),
            blocker: field("blocker"),
        })
    }

    /// Why Shipyard's scripts would not accept this text.
    pub fn flaw(text: &str) -> Option<String> {
        let json = match parse(text) {
            Ok(json) => json,
            Err(error) => return Some(error.to_string()),
        };
        let missing =
            ["schema", "phase", "status"].into_iter().find(|key| json.get(key).is_none())?;
        Some(format!("it has no `{missing}`"))
    }

    /// The file's text, as Shipyard's scripts lay it out.
    #[expect(clippy::missing_panics_doc, reason = "numbers and strings always serialise")]
    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("the state serialises") + "\n"
    }
}

impl Default for StateFile {
    fn default() -> Self {
        Self {
            schema: Self::SCHEMA,
            phase: 0,
            position: String::new(),
            status: "unknown".into(),
            updated_at: String::new(),
            blocker: None,
        }
    }
}

/// Parses JSON that may begin with a byte order mark.
fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
}

/// The number with which `text` begins.
pub fn leading_number(text: &str) -> Option<u64> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
