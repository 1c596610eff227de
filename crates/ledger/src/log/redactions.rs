//! Answers the questions that reading a log raises about its redactions.

use std::collections::BTreeMap;

use planlog_format::{BlobHash, Entry, EventId, Redaction, ancestry};
use planlog_workflow::Event;

/// For two redacted versions of one event: whether every redaction that made `older` is an ancestor
/// of a redaction that made `newer`. If so, `newer` hides everything that `older` hides.
pub(crate) fn was_built_on(events: &[Event], older: &Entry, newer: &Entry) -> bool {
    let entries = events.iter().map(|event| &event.entry);
    let ancestors = ancestry(entries, &redactions_that_made(events, newer));
    redactions_that_made(events, older).iter().all(|redaction| ancestors.contains(redaction))
}

fn redactions_that_made(events: &[Event], version: &Entry) -> Vec<EventId> {
    let mut ids = Vec::new();
    for event in events {
        if let Some(redaction) = Redaction::of(&event.entry)
            && redaction.events.get(&version.id()) == Some(&version.hash())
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
