//! Which replacement of a redacted event supersedes another, and which blob replaces a redacted one.

use std::collections::BTreeMap;

use planlog_format::{BlobHash, Entry, EventId, Redaction, ancestry};
use planlog_workflow::Event;

/// For two replacements of one event: whether `newer` hides everything that `older` hides, because
/// every redaction that made `older` is an ancestor of one that made `newer`. That is also so if no
/// redaction made `older`. `events` are in replay order.
pub(crate) fn supersedes(events: &[Event], newer: &Entry, older: &Entry) -> bool {
    let entries = events.iter().map(|event| &event.entry);
    let ancestors = ancestry(entries, &redactions_that_made(events, newer));
    redactions_that_made(events, older).iter().all(|redaction| ancestors.contains(redaction))
}

fn redactions_that_made(events: &[Event], replacement: &Entry) -> Vec<EventId> {
    let mut ids = Vec::new();
    for event in events {
        // A replacement keeps the original's id, and has a hash of its own.
        if let Some(redaction) = Redaction::of(&event.entry)
            && redaction.events.get(&replacement.id()) == Some(&replacement.hash())
        {
            ids.push(event.id());
        }
    }
    ids
}

/// The blob that stands for `hash` after every redaction.
pub(crate) fn last_replacement(
    replacements: &BTreeMap<BlobHash, BlobHash>,
    mut hash: BlobHash,
) -> BlobHash {
    // The number of steps is bounded, because the redactions in a forged log may form a cycle.
    for _ in 0..replacements.len() {
        let Some(replacement) = replacements.get(&hash) else { break };
        hash = *replacement;
    }
    hash
}
