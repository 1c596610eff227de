//! The versions of events and blobs that a journal's redactions vouch for.

use std::collections::{HashMap, HashSet};

use planlog_format::{BlobHash, Entry, EventId, Redaction, Segment};

/// The replacements that the journal's redactions name. Only these may stand in for an original.
#[derive(Default)]
pub(super) struct VouchedVersions {
    /// For each redacted event's id, the hashes of its replacements.
    pub hashes: HashMap<EventId, Vec<EventId>>,
    /// The blobs that replace redacted blobs.
    pub blobs: HashSet<BlobHash>,
    /// The redactions' own lines.
    lines: String,
}

impl VouchedVersions {
    /// Collects what the redactions among `entries` vouch for.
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

    /// Whether a redaction names exactly this version as its event's replacement.
    pub fn covers(&self, entry: &Entry) -> bool {
        self.hashes.get(&entry.id()).is_some_and(|hashes| hashes.contains(&entry.hash()))
    }

    /// Whether this version may count: it is vouched for, or its event was never redacted.
    pub fn allows(&self, entry: &Entry) -> bool {
        !self.hashes.contains_key(&entry.id()) || self.covers(entry)
    }

    /// Parses another version of one of the journal's segments. The redactions are parsed along
    /// with it, since a replacement's line is sound only beside the redaction that names it.
    pub fn parse(&self, bytes: &[u8]) -> Segment {
        Segment::parse_all(&[bytes, self.lines.as_bytes()]).swap_remove(0)
    }
}
