//! Redaction, the one exception to the rule that an id is the hash of its event's bytes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{BlobHash, Entry, EventId};

/// The data of a `redaction` event.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Redaction {
    /// For the id of each redacted event, the hash of the bytes that replace the event's own.
    pub events: BTreeMap<EventId, EventId>,
    /// For the hash of each redacted blob, the hash of its replacement.
    pub blobs: BTreeMap<BlobHash, BlobHash>,
    /// Why the text was removed, if the writer gave a reason.
    pub reason: Option<String>,
}

impl Redaction {
    /// The data of `entry`, or `None` if the entry is not a well-formed `redaction` event.
    pub fn of(entry: &Entry) -> Option<Self> {
        #[derive(Deserialize)]
        struct Event {
            data: Redaction,
        }
        if !entry.is_of_type("redaction") {
            return None;
        }
        let event: Event = serde_json::from_str(entry.json()).ok()?;
        Some(event.data)
    }
}
