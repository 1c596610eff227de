//! One event with its id: how it is sealed, written as a line, and read back.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::{Actor, Channel, EventId, Timestamp};

/// The format that this crate reads and writes.
pub const VERSION: u32 = 1;
/// The largest event that may be written.
pub const MAX_EVENT_BYTES: usize = 1 << 20;

pub(crate) const BEFORE_ID: &str = r#"{"id":""#;
pub(crate) const BEFORE_EVENT: &str = r#"","event":"#;

/// What every event says about itself, whatever its type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    pub v: u32,
    /// The heads of the plan when this was written. Empty in a plan's first event.
    pub parents: SmallVec<[EventId; 1]>,
    pub at: Timestamp,
    pub actor: Actor,
    /// The git user for whom an agent acted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    pub channel: Channel,
    /// The writer's idempotency key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Earlier events that prompted this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<EventId>,
    /// The event's `type`. It is written by the body, so what is given here to [`Entry::seal`]
    /// does not count.
    #[serde(rename = "type", skip_serializing)]
    pub kind: SmolStr,
}

/// An event whose bytes hash to its id, or the redacted replacement of one. The bytes are kept and never serialised again.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    id: EventId,
    /// The hash of `json`.
    hash: EventId,
    json: String,
    header: Header,
}

#[derive(Clone, Debug, PartialEq)]
enum Header {
    Known(Box<Envelope>),
    /// Of another format, whose only promise is to name its parents.
    Foreign {
        parents: Vec<EventId>,
    },
}

/// Why a line is not an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LineError {
    #[error("it is not a whole journal line")]
    Malformed,
    #[error("its bytes do not match its id")]
    WrongHash,
}

/// An event over [`MAX_EVENT_BYTES`], with its size.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("this event would take {0} bytes, and the limit is 1 MiB")]
pub struct TooLarge(pub usize);

impl Entry {
    /// Seals a new event. `body` serialises as an object with `type` and `data`.
    pub fn seal(envelope: &Envelope, body: &impl Serialize) -> Result<Self, TooLarge> {
        #[derive(Serialize)]
        struct Whole<'a, B> {
            #[serde(flatten)]
            envelope: &'a Envelope,
            #[serde(flatten)]
            body: &'a B,
        }
        let json = serde_json::to_string(&Whole { envelope, body })
            .expect("an event body serialises as a JSON object");
        if json.len() > MAX_EVENT_BYTES {
            return Err(TooLarge(json.len()));
        }
        let id = EventId::of(json.as_bytes());
        Ok(Self::from_parts(id, id, &json).expect("an envelope names its parents"))
    }

    /// Reads a journal line, without its line end. Unless a redaction vouches for it, the result
    /// is sound only if it is no [replacement](Self::is_replacement).
    pub(crate) fn from_line(line: &[u8]) -> Result<Self, LineError> {
        let parts = || {
            let line = str::from_utf8(line).ok()?;
            let (id, rest) = line.strip_prefix(BEFORE_ID)?.split_at_checked(64)?;
            let json = rest.strip_prefix(BEFORE_EVENT)?.strip_suffix('}')?;
            Some((id.parse::<EventId>().ok()?, json))
        };
        let (id, json) = parts().ok_or(LineError::Malformed)?;
        Self::from_parts(id, EventId::of(json.as_bytes()), json)
    }

    /// Builds an entry from an id, and bytes with their hash, whose integrity the caller has already checked.
    pub fn from_parts(id: EventId, hash: EventId, json: &str) -> Result<Self, LineError> {
        #[derive(Deserialize)]
        struct Parents {
            parents: Vec<EventId>,
        }
        let header = match serde_json::from_str::<Box<Envelope>>(json) {
            Ok(envelope) if envelope.v == VERSION => Header::Known(envelope),
            _ => match serde_json::from_str(json) {
                Ok(Parents { parents }) => Header::Foreign { parents },
                Err(_) => return Err(LineError::Malformed),
            },
        };
        Ok(Self { id, hash, json: json.into(), header })
    }

    pub fn id(&self) -> EventId {
        self.id
    }

    pub fn hash(&self) -> EventId {
        self.hash
    }

    pub fn is_replacement(&self) -> bool {
        self.hash != self.id
    }

    pub fn is_of_type(&self, kind: &str) -> bool {
        self.envelope().is_some_and(|envelope| envelope.kind == kind)
    }

    /// The event's bytes, exactly as they were hashed.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The envelope, unless the event is of a format that this crate does not know.
    pub fn envelope(&self) -> Option<&Envelope> {
        match &self.header {
            Header::Known(envelope) => Some(envelope),
            Header::Foreign { .. } => None,
        }
    }

    pub fn parents(&self) -> &[EventId] {
        match &self.header {
            Header::Known(envelope) => &envelope.parents,
            Header::Foreign { parents } => parents,
        }
    }

    /// Whether `line` of a journal holds this version of the event.
    pub fn is_line(&self, line: &[u8]) -> bool {
        line.trim_ascii()
            .strip_suffix(b"}")
            .is_some_and(|line| line.ends_with(self.json.as_bytes()))
    }

    /// The journal line, with its line end.
    pub fn line(&self) -> String {
        format!("{BEFORE_ID}{}{BEFORE_EVENT}{}}}\n", self.id, self.json)
    }
}
