//! The `phases` workflow: Shipyard's position, history, notes and issues, as the log has them.

mod commit;
mod routing;

use std::collections::BTreeMap;

use planlog_format::Timestamp;
use serde::{Deserialize, Serialize};

pub use commit::commit_problems;
pub use routing::{Model, Role, Scope, Tier};

use crate::event::{Documents, Review, Taken};
use crate::model::words::words;
use crate::model::{Choice, DocName, RecordId, Report, Version};

/// The workflow's name.
pub const NAME: &str = "phases";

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

/// What replay leaves of the workflow's files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub state: Option<String>,
    pub backup: Option<String>,
    pub history: String,
    pub notes: String,
    /// `ISSUES.md` as others last left it. Findings add and move its rows.
    pub issues: String,
    /// Who filed each issue, and when.
    pub filings: BTreeMap<RecordId, (String, Timestamp)>,
    /// The state and the notes at each checkpoint, by its tag.
    pub checkpoints: BTreeMap<String, (Option<String>, String)>,
}

words! {
    #[derive(Default)]
    Kind {
        /// What other programs wrote into the files.
        #[default]
        TakenIn = "taken_in",
        /// A state from a hand-kept file.
        Adopted = "adopted",
        Written = "written",
        Noted = "noted",
        Recovered = "recovered",
        Checkpoint = "checkpoint",
        RolledBack = "rolled_back",
        Filed = "filed",
        /// An answer in the discussion of a phase.
        Discussed = "discussed",
    }
}

/// The data of a `shipyard` event. What is empty stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub kind: Kind,
    pub state: Option<String>,
    pub history: Edit,
    pub notes: Edit,
    pub issues: Edit,
    pub tag: Option<String>,
    pub review: Review,
    pub source: Option<String>,
    /// The issues whose rows were moved to the resolved table.
    pub resolved: Vec<RecordId>,
    pub passage: Option<Passage>,
    #[serde(default)]
    pub decisions: Vec<Taken>,
    #[serde(default)]
    pub documents: Documents,
}

/// What an answer adds to a `CONTEXT` file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub file: DocName,
    /// The file's first lines, if this answer began it.
    pub opening: String,
    pub entry: String,
}

impl Passage {
    pub fn added_to(&self, text: &str) -> String {
        let text = if text.is_empty() { &self.opening } else { text };
        format!("{text}{}", with_ends_of(text, &self.entry))
    }

    /// Empty if nothing else was written in the file.
    pub fn taken_from(&self, text: &str) -> String {
        let entry = with_ends_of(text, &self.entry);
        let rest = text.rsplit_once(&entry).map_or(text.into(), |(a, b)| format!("{a}{b}"));
        if rest == with_ends_of(text, &self.opening) { String::new() } else { rest }
    }
}

/// `lines` with the line ends that `text` has.
pub fn with_ends_of(text: &str, lines: &str) -> String {
    if text.contains("\r\n") {
        lines.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        lines.into()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub clears: bool,
    pub adds: String,
}

impl Edit {
    /// Adds `lines` to `old`, even if its last line has no end.
    pub fn lines(old: &str, lines: &str) -> Self {
        let end = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        Self { clears: false, adds: format!("{end}{lines}") }
    }

    pub fn apply(&self, text: &mut String) {
        if self.clears {
            text.clear();
        }
        text.push_str(&self.adds);
    }
}

/// What can be asked of a `phases` plan.
#[derive(Clone, Debug)]
pub enum Order {
    Write(Fields),
    Raw(String),
    Note(String),
    /// A position worked out from the folder, and the stamp and label of each checkpoint tag.
    Recover {
        phase: u64,
        position: String,
        status: Status,
        tags: Vec<(String, String)>,
    },
    Checkpoint {
        tag: String,
    },
    RollBack {
        tag: String,
    },
    File {
        id: u64,
        report: Report,
        source: String,
    },
    /// A discussion's answer, and the version of the `CONTEXT` file that has it.
    Answer {
        choice: Choice,
        passage: Passage,
        version: Version,
    },
    /// A hand-kept state, and whether it came from `STATE.md`.
    Adopt {
        state: String,
        migrated: bool,
    },
    /// Edits by others, and the rows that `ISSUES.md` now has.
    TakeIn {
        history: Edit,
        notes: Edit,
        issues: Edit,
        rows: Vec<Report>,
    },
}

/// The parts of a structured write. What is omitted keeps its value.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    pub phase: Option<u64>,
    pub position: Option<String>,
    pub status: Option<Status>,
    /// Empty to clear it.
    pub blocker: Option<String>,
    pub note: Option<String>,
}
