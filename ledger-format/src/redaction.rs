//! Redaction, the one exception to the rule that an id is the hash of its event's bytes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{BlobHash, Entry, EventId};

/// The data of a `redaction` event.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Redaction {
    /// For each event, the hash of the bytes that replace its own.
    pub events: BTreeMap<EventId, EventId>,
    /// For each blob, the one that replaces it.
    pub blobs: BTreeMap<BlobHash, BlobHash>,
    pub reason: Option<String>,
}

impl Redaction {
    pub fn of(entry: &Entry) -> Option<Self> {
        #[derive(Deserialize)]
        struct Event {
            data: Redaction,
        }
        entry
            .is_of_type("redaction")
            .then(|| serde_json::from_str::<Event>(entry.json()).ok())?
            .map(|event| event.data)
    }
}
