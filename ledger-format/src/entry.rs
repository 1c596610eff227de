//! One event with its id: how it is made, written as a line, and read back.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::{Actor, Channel, EventId, HASH_DIGITS, Timestamp, Tip};

/// The version of the format that this crate writes. The crate also reads all earlier versions.
pub const VERSION: u32 = 2;
/// The largest event that may be written.
const MAX_EVENT_BYTES: usize = 1 << 20;

/// The type of the event that closes a journal of format 1.
pub(crate) const FENCE_TYPE: &str = "upgraded";
/// How many digits of an id stand for it in an envelope's `plan`, and in a segment's name.
const SHORT_ID_DIGITS: usize = 16;

/// The text that comes before the id in an event's line.
pub(crate) const BEFORE_ID: &str = r#"{"id":""#;
/// The text between the id and the event's JSON.
pub(crate) const BEFORE_EVENT: &str = r#"","event":"#;

/// What every event says about itself, whatever its type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    /// The version of the format in which the event was written.
    pub v: u32,
    /// The heads of the plan when the event was written. Empty in a plan's first event.
    pub parents: SmallVec<[EventId; 1]>,
    /// One more than the depth of the deepest parent. Absent in format 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u64>,
    /// The first digits of the id that identifies the parents' plan. Together with the depth, they
    /// say where the event belongs if its parents are missing. Absent in a plan's first event, and
    /// in format 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<SmolStr>,
    /// When the event was written, by the writer's clock.
    pub at: Timestamp,
    /// Who caused the event.
    pub actor: Actor,
    /// The person for whom an agent acted, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The interface through which the event was written.
    pub channel: Channel,
    /// The writer's idempotency key, if the writer gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Earlier events that prompted this event.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<EventId>,
    /// The event's `type`. [`Entry::encode`] ignores this field and takes the type from the body.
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
    /// The depth that the envelope states, until a [`Chain`](crate::Chain) sets the true depth.
    depth: u64,
    /// The events that this event follows in its chain. Absent unless a parent is missing there.
    across_gap: Option<Box<[EventId]>>,
}

/// As much of an event as this crate understands.
#[derive(Clone, Debug, PartialEq)]
enum Header {
    Known(Box<Envelope>),
    /// An event of an unknown format. Every format promises to name an event's parents.
    Foreign {
        parents: Vec<EventId>,
    },
}

impl Header {
    fn parse(json: &str) -> Result<Self, LineError> {
        #[derive(Deserialize)]
        struct Parents {
            parents: Vec<EventId>,
        }
        if let Ok(envelope) = serde_json::from_str::<Box<Envelope>>(json)
            && (1..=VERSION).contains(&envelope.v)
        {
            return Ok(Self::Known(envelope));
        }
        let Parents { parents } = serde_json::from_str(json).map_err(|_| LineError::Malformed)?;
        Ok(Self::Foreign { parents })
    }
}

/// Why a line is neither an event nor a blob.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LineError {
    /// The line is cut short, or does not have the shape of a journal line.
    #[error("it is not a whole journal line")]
    Malformed,
    /// The line's contents do not hash to what the line states, and no redaction explains that.
    #[error("its bytes do not match its id")]
    WrongHash,
}

/// An event that is over the limit of 1 MiB, with its size in bytes.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("this event would take {0} bytes, and the limit is 1 MiB")]
pub struct TooLarge(pub usize);

impl Entry {
    /// Serialises a new event, and hashes the bytes to give the event its id.
    ///
    /// # Panics
    ///
    /// Panics unless `body` serialises as a JSON object. The object should have `type` and `data`.
    pub fn encode(envelope: &Envelope, body: &impl Serialize) -> Result<Self, TooLarge> {
        #[derive(Serialize)]
        struct Event<'a, B> {
            #[serde(flatten)]
            envelope: &'a Envelope,
            #[serde(flatten)]
            body: &'a B,
        }
        let json = serde_json::to_string(&Event { envelope, body })
            .expect("an event body serialises as a JSON object");
        if json.len() > MAX_EVENT_BYTES {
            return Err(TooLarge(json.len()));
        }
        let id = EventId::of(json.as_bytes());
        Ok(Self::from_parts(id, id, &json).expect("an envelope names its parents"))
    }

    /// Reads a journal line, without its line end. If the result is a
    /// [replacement](Self::is_replacement), the caller must find a redaction that vouches for it.
    pub(crate) fn from_line(line: &[u8]) -> Result<Self, LineError> {
        let (id, json) = split_line(line).ok_or(LineError::Malformed)?;
        Self::from_parts(id, EventId::of(json.as_bytes()), json)
    }

    /// Builds an entry without hashing anything. The caller guarantees that `hash` is the hash of
    /// `json`.
    pub fn from_parts(id: EventId, hash: EventId, json: &str) -> Result<Self, LineError> {
        let header = Header::parse(json)?;
        let depth = match &header {
            Header::Known(envelope) => envelope.depth.unwrap_or(0),
            Header::Foreign { .. } => 0,
        };
        Ok(Self { id, hash, json: json.into(), header, depth, across_gap: None })
    }

    /// The event that closes `events.jsonl`, given the event that identifies the plan. `None` if
    /// `origin` is of an unknown format.
    ///
    /// A program that knows only format 1 cannot read the fence, and so adds nothing to a plan
    /// whose later segments that program does not see. The fence depends only on `origin`, so every
    /// clone writes the same bytes.
    pub fn fence(origin: &Self) -> Option<Self> {
        let tip = Tip { heads: vec![origin.id], depth: origin.depth, plan: Some(origin.id) };
        let actor = Actor::Agent("planlog".into());
        let envelope = Envelope::after(&tip, origin.envelope()?.at, actor, Channel::Import);
        Self::encode(&envelope, &serde_json::json!({ "type": FENCE_TYPE, "data": {} })).ok()
    }

    /// The hash of the event's original bytes. A redaction does not change the id.
    pub fn id(&self) -> EventId {
        self.id
    }

    /// The hash of [`Self::json`], which differs from the id only in a replacement.
    pub fn hash(&self) -> EventId {
        self.hash
    }

    /// Whether these bytes stand in for the original bytes of a redacted event.
    pub fn is_replacement(&self) -> bool {
        self.hash != self.id
    }

    /// Whether the event's `type` is `kind`. Always false for an event of an unknown format.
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

    /// The events that this event names as its parents, whether or not they are present.
    pub fn parents(&self) -> &[EventId] {
        match &self.header {
            Header::Known(envelope) => &envelope.parents,
            Header::Foreign { parents } => parents,
        }
    }

    /// The events that come just before this event in its chain: its parents or, where a parent is
    /// missing, the events on the other side of that gap.
    pub fn follows(&self) -> &[EventId] {
        self.across_gap.as_deref().unwrap_or_else(|| self.parents())
    }

    /// Whether one of the event's parents is missing from its chain.
    pub fn follows_gap(&self) -> bool {
        self.across_gap.is_some()
    }

    /// The number of events on the longest path from a first event to this event, both included.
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
        self.across_gap = Some(follows.into());
    }

    pub(crate) fn forget_gap(&mut self) {
        self.across_gap = None;
    }

    /// False only if the envelope names a plan other than `plan`.
    pub(crate) fn may_belong_to(&self, plan: EventId) -> bool {
        let stated = self.envelope().and_then(|envelope| envelope.plan.as_ref());
        stated.is_none_or(|stated| *stated == short_id(plan))
    }

    /// The id that identifies this event's plan, given the plans of the events that it follows. A
    /// first event and a fork each start a plan, and a merge of plans keeps the lowest id.
    pub(crate) fn plan_id(&self, inherited: impl IntoIterator<Item = EventId>) -> EventId {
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

/// The stated id and the event's JSON, if the line has the shape that [`Entry::line`] writes.
fn split_line(line: &[u8]) -> Option<(EventId, &str)> {
    let line = str::from_utf8(line).ok()?;
    let (id, rest) = line.strip_prefix(BEFORE_ID)?.split_at_checked(HASH_DIGITS)?;
    let json = rest.strip_prefix(BEFORE_EVENT)?.strip_suffix('}')?;
    Some((id.parse().ok()?, json))
}
