//! Lays out events and their blobs as the lines of a segment.

use std::collections::BTreeSet;

use planlog_format::{Blob, BlobHash, Chain, Entry};
use planlog_store::FORMAT_1_SEGMENT;
use planlog_workflow::{Action, Event};

use crate::log::Journal;

/// A whole segment with these events, just as planlog would have written it.
pub(crate) fn segment_bytes(journal: &Journal, segment: &str, entries: &[Entry]) -> Vec<u8> {
    let ordered = parents_first(entries.to_vec());
    // Format 1 keeps its blobs in files of their own.
    let blob = |hash| if segment == FORMAT_1_SEGMENT { None } else { journal.blob(hash) };
    lines(ordered.iter(), &blob, &mut BTreeSet::new()).into()
}

fn parents_first(mut entries: Vec<Entry>) -> Vec<Entry> {
    // A chain can be built only from a plan's first event. Later segments go by their depths.
    if entries.iter().any(|entry| entry.parents().is_empty()) {
        let Chain { entries, orphans, .. } = Chain::new(entries);
        return [entries, orphans].concat();
    }
    entries.sort_by_key(|entry| entry.envelope().and_then(|envelope| envelope.depth));
    entries
}

/// The lines of `entries`, each after the lines of its blobs. `written` holds the blobs that the
/// segment has already, and gains the new ones. A segment carries a blob even if another segment
/// does, since git may take the other away.
pub(crate) fn lines<'e>(
    entries: impl Iterator<Item = &'e Entry>,
    blob: &dyn Fn(BlobHash) -> Option<Blob>,
    written: &mut BTreeSet<BlobHash>,
) -> String {
    let mut lines = String::new();
    for entry in entries {
        for hash in shared_blobs(entry) {
            if !written.contains(&hash)
                && let Some(found) = blob(hash)
                // After a redaction, the blob that is found has another hash than the one named.
                && written.insert(found.hash)
            {
                lines += &Blob::line(found.hash, &found.bytes);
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
