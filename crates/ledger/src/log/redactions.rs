//! What reading a log must know about its redactions.

use std::collections::BTreeMap;

use planlog_format::{BlobHash, Entry, Redaction, ancestry};
use planlog_workflow::Event;

/// Whether the redaction that made `newer` had seen the one that made `older`.
pub(crate) fn was_built_on(events: &[Event], older: &Entry, newer: &Entry) -> bool {
    let makers = |version: &Entry| -> Vec<_> {
        let makes = |made: Redaction| made.events.get(&version.id()) == Some(&version.hash());
        events
            .iter()
            .filter(|it| Redaction::of(&it.entry).is_some_and(makes))
            .map(Event::id)
            .collect()
    };
    let seen = ancestry(events.iter().map(|event| &event.entry), &makers(newer));
    makers(older).iter().all(|maker| seen.contains(maker))
}

/// The blob that stands for `hash` after every redaction. A forged map may go in a circle.
pub(crate) fn last_replacement(map: &BTreeMap<BlobHash, BlobHash>, hash: BlobHash) -> BlobHash {
    let replacements = std::iter::successors(Some(hash), |hash| map.get(hash).copied());
    replacements.take(map.len() + 1).last().unwrap_or(hash)
}
