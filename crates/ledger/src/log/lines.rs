//! The bytes of a segment.

use std::collections::BTreeSet;

use planlog_format::{Blob, BlobHash, Chain, Entry};
use planlog_store::FORMAT_1_SEGMENT;
use planlog_workflow::{Action, Event};

use crate::log::Journal;

/// A whole segment with these events, just as planlog would have written it.
pub(crate) fn segment_bytes(journal: &Journal, segment: &str, entries: &[Entry]) -> Vec<u8> {
    let mut ordered = entries.to_vec();
    if entries.iter().any(|entry| entry.parents().is_empty()) {
        let Chain { entries, orphans, .. } = Chain::new(ordered);
        ordered = [entries, orphans].concat();
    } else {
        ordered.sort_by_key(|entry| entry.envelope().and_then(|envelope| envelope.depth));
    }
    let blob = |hash| if segment == FORMAT_1_SEGMENT { None } else { journal.blob(hash) };
    lines(ordered.iter(), &blob, &mut BTreeSet::new()).into()
}

/// Each event's line, after those of its blobs that are not `written` in the segment yet. A segment
/// carries them even if another does, since git may take that one away.
pub(crate) fn lines<'e>(
    entries: impl Iterator<Item = &'e Entry>,
    blob: &dyn Fn(BlobHash) -> Option<Blob>,
    written: &mut BTreeSet<BlobHash>,
) -> String {
    let mut lines = String::new();
    for entry in entries {
        for hash in shared_blobs(entry) {
            if !written.contains(&hash)
                && let Some(Blob { hash, bytes }) = blob(hash)
                && written.insert(hash)
            {
                lines += &Blob::line(hash, &bytes);
            }
        }
        lines += &entry.line();
    }
    lines
}

/// The blobs that an event names and that are not private.
pub(crate) fn shared_blobs(entry: &Entry) -> Vec<BlobHash> {
    let event = Event::from(entry.clone());
    let versions = event.action().into_iter().flat_map(Action::versions);
    versions.filter(|version| !version.private).map(|version| version.blob).collect()
}
