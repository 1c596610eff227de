//! One event with its id: how it is sealed, written as a line, and read back.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::{Actor, Channel, EventId, Timestamp, Tip};

/// The format that this crate writes. It reads the earlier ones too.
pub const VERSION: u32 = 2;
/// The largest event that may be written.
pub const MAX_EVENT_BYTES: usize = 1 << 20;

/// The type of the event that closes a journal of format 1.
pub(crate) const FENCE: &str = "upgraded";
/// How many digits of an id stand for it in an envelope's `plan`, and in a segment's name.
const SHORT_ID_DIGITS: usize = 16;

pub(crate) const BEFORE_ID: &str = r#"{"id":""#;
pub(crate) const BEFORE_EVENT: &str = r#"","event":"#;

/// What every event says about itself, whatever its type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    pub v: u32,
    /// The heads of the plan when this was written. Empty in a plan's first event.
    pub parents: SmallVec<[EventId; 1]>,
    /// One more than the depth of the deepest parent. Format 1 does not state it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u64>,
    /// The start of the id that identifies the parents' plan. With the depth, it says where the
    /// event belongs if they are missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<SmolStr>,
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

impl Envelope {
    /// The envelope of an event that follows `tip`, with none of the optional keys.
    pub fn after(tip: &Tip, at: Timestamp, actor: Actor, channel: Channel) -> Self {
        Self {
            v: VERSION,
            parents: tip.heads.as_slice().into(),
            depth: Some(tip.depth.saturating_add(1)),
            plan: tip.plan.map(short_id),
            at,
            actor,
            user: None,
            channel,
            key: None,
            causes: Vec::new(),
            kind: SmolStr::default(),
        }
    }
}

fn short_id(id: EventId) -> SmolStr {
    id.to_string()[..SHORT_ID_DIGITS].into()
}

/// An event whose bytes hash to its id, or the redacted replacement of one. The bytes are kept and
/// never serialised again.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    id: EventId,
    /// The hash of `json`.
    hash: EventId,
    json: String,
    header: Header,
    /// As the envelope states it, until a [`Chain`](crate::Chain) has worked it out.
    depth: u64,
    /// What it follows in its chain, if a parent is missing there.
    bridge: Option<Box<[EventId]>>,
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
            Ok(envelope) if (1..=VERSION).contains(&envelope.v) => Header::Known(envelope),
            _ => match serde_json::from_str(json) {
                Ok(Parents { parents }) => Header::Foreign { parents },
                Err(_) => return Err(LineError::Malformed),
            },
        };
        let depth = match &header {
            Header::Known(envelope) => envelope.depth.unwrap_or(0),
            Header::Foreign { .. } => 0,
        };
        Ok(Self { id, hash, json: json.into(), header, depth, bridge: None })
    }

    /// The line that closes `events.jsonl`, given the event that identifies its plan. A program
    /// that knows only format 1 cannot read it, and so adds nothing to a plan whose later segments
    /// it does not see. It depends on nothing else, so every clone writes the same bytes.
    pub fn fence(origin: &Self) -> Option<Self> {
        let tip = Tip { heads: vec![origin.id], depth: origin.depth, plan: Some(origin.id) };
        let actor = Actor::Agent("planlog".into());
        let envelope = Envelope::after(&tip, origin.envelope()?.at, actor, Channel::Import);
        Self::seal(&envelope, &serde_json::json!({ "type": FENCE, "data": {} })).ok()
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

    /// The events that come just before this one in its chain: its parents, or where one of them
    /// is missing, the events on the other side of that gap.
    pub fn follows(&self) -> &[EventId] {
        self.bridge.as_deref().unwrap_or_else(|| self.parents())
    }

    /// Whether one of its parents is missing from its chain.
    pub fn follows_gap(&self) -> bool {
        self.bridge.is_some()
    }

    /// The length of the longest line of parents that leads here. A first event has 1.
    pub fn depth(&self) -> u64 {
        self.depth
    }

    /// The name of a segment that starts with this event.
    pub fn segment_name(&self) -> String {
        format!("{:04}-{}.jsonl", self.depth, short_id(self.id))
    }

    /// Whether a segment of this name was named for this event.
    pub fn gave_name_to(&self, segment: &str) -> bool {
        segment.ends_with(&format!("-{}.jsonl", short_id(self.id)))
    }

    pub(crate) fn set_depth(&mut self, depth: u64) {
        self.depth = depth;
    }

    pub(crate) fn bridge_gap(&mut self, follows: Vec<EventId>) {
        self.bridge = Some(follows.into());
    }

    pub(crate) fn forget_gap(&mut self) {
        self.bridge = None;
    }

    /// False only if the envelope names another plan.
    pub(crate) fn may_be_of(&self, plan: EventId) -> bool {
        let stated = self.envelope().and_then(|envelope| envelope.plan.as_ref());
        stated.is_none_or(|stated| *stated == short_id(plan))
    }

    /// The event that identifies this one's plan, given the plans of the events that it follows.
    pub(crate) fn plan_among(&self, inherited: impl IntoIterator<Item = EventId>) -> EventId {
        if self.is_of_type("forked") {
            return self.id;
        }
        inherited.into_iter().min().unwrap_or(self.id)
    }

    /// The journal line, with its line end.
    pub fn line(&self) -> String {
        format!("{BEFORE_ID}{}{BEFORE_EVENT}{}}}\n", self.id, self.json)
    }
}
