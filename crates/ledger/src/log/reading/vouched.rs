//! The versions of events and blobs that a journal's redactions vouch for.

use std::collections::{HashMap, HashSet};

use planlog_format::{BlobHash, Entry, EventId, Redaction, Segment};

/// The versions that the journal's redactions vouch for.
#[derive(Default)]
pub(super) struct VouchedVersions {
    pub hashes: HashMap<EventId, Vec<EventId>>,
    pub blobs: HashSet<BlobHash>,
    /// The redactions' own lines.
    lines: String,
}

impl VouchedVersions {
    pub fn by<'e>(entries: impl Iterator<Item = &'e Entry>) -> Self {
        let mut vouched = Self::default();
        for entry in entries {
            let Some(redaction) = Redaction::of(entry) else { continue };
            vouched.lines += &entry.line();
            vouched.blobs.extend(redaction.blobs.into_values());
            for (id, hash) in redaction.events {
                vouched.hashes.entry(id).or_default().push(hash);
            }
        }
        vouched
    }

    pub fn covers(&self, entry: &Entry) -> bool {
        self.hashes.get(&entry.id()).is_some_and(|hashes| hashes.contains(&entry.hash()))
    }

    /// Whether this version may count: it is vouched for, or its event was never redacted.
    pub fn allows(&self, entry: &Entry) -> bool {
        !self.hashes.contains_key(&entry.id()) || self.covers(entry)
    }

    /// Reads another version of one of the journal's segments.
    pub fn parse(&self, bytes: &[u8]) -> Segment {
        Segment::parse_all(&[bytes, self.lines.as_bytes()]).swap_remove(0)
    }
}
