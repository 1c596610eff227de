//! Two clones redacted different text in one event. Each version shows what the other hides, so
//! they are merged into one that hides both.

use std::collections::HashMap;

use planlog_format::{BlobHash, Entry};
use planlog_workflow::Event;
use serde_json::Value;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::replacements::{Replacements, data_of, named_versions, with_data};
use crate::log::Journal;
use crate::text::patterns::MASK;

/// The entry `winner`, with everything masked that `rival` masks too. Blobs that had to be merged
/// are noted in `replacements`.
pub(super) fn merge(
    journal: &Journal,
    winner: &Entry,
    rival: &Entry,
    replacements: &mut Replacements,
) -> Entry {
    merge_blobs(journal, winner, rival, replacements);
    let mut data = data_of(winner);
    merge_values(&mut data, &data_of(rival), &replacements.new_hashes);
    with_data(winner, &data).unwrap_or_else(|| winner.clone())
}

fn merge_blobs(journal: &Journal, winner: &Entry, rival: &Entry, replacements: &mut Replacements) {
    let winner = Event::from(winner.clone());
    let rival = Event::from(rival.clone());
    let (Some(winner), Some(rival)) = (winner.action(), rival.action()) else { return };
    for ((name, ours), (_, theirs)) in named_versions(winner).zip(named_versions(rival)) {
        let blobs = (journal.blob(ours.blob), journal.blob(theirs.blob));
        let (Some(our_blob), Some(their_blob)) = blobs else { continue };
        if ours.blob != theirs.blob {
            let merged = merge_bytes(&our_blob.bytes, &their_blob.bytes);
            replacements.replace_blob(name, ours, &our_blob.bytes, merged.clone());
            replacements.replace_blob(name, theirs, &their_blob.bytes, merged);
        }
    }
}

/// Merges each string of `theirs` into the one at the same place in `ours`. A hash is never masked:
/// it is exchanged for its entry in `hashes`, or else kept.
fn merge_values(ours: &mut Value, theirs: &Value, hashes: &HashMap<String, String>) {
    match (ours, theirs) {
        (Value::Array(ours), Value::Array(theirs)) => {
            for (our, their) in ours.iter_mut().zip(theirs) {
                merge_values(our, their, hashes);
            }
        }
        (Value::Object(ours), Value::Object(theirs)) => {
            for (our, their) in ours.values_mut().zip(theirs.values()) {
                merge_values(our, their, hashes);
            }
        }
        (Value::String(our), Value::String(their)) if our != their => {
            if let Some(hash) = hashes.get(their).or(hashes.get(our)) {
                our.clone_from(hash);
            } else if our.parse::<BlobHash>().is_err() {
                let merged = merge_bytes(our.as_bytes(), their.as_bytes());
                *our = String::from_utf8_lossy(&merged).into();
            }
        }
        _ => {}
    }
}

/// What two maskings of one text have in common, with a mask wherever they differ.
fn merge_bytes(ours: &[u8], theirs: &[u8]) -> Vec<u8> {
    let ours = words(ours);
    let theirs = words(theirs);
    let mut merged = Vec::new();
    for change in capture_diff_slices(Algorithm::Myers, &ours, &theirs) {
        if let DiffOp::Equal { old_index, len, .. } = change {
            for word in &ours[old_index..old_index + len] {
                push_word(&mut merged, word);
            }
        } else {
            push_word(&mut merged, MASK.as_bytes());
        }
    }
    merged
}

/// Appends a word, unless it is a mask that would follow another mask.
fn push_word(text: &mut Vec<u8>, word: &[u8]) {
    let repeats_mask = word == MASK.as_bytes() && text.ends_with(word);
    if !repeats_mask {
        text.extend(word);
    }
}

/// Splits text into masks, words, and the single bytes between them. No character is split.
fn words(mut text: &[u8]) -> Vec<&[u8]> {
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    let mut words = Vec::new();
    while !text.is_empty() {
        let length = if text.starts_with(MASK.as_bytes()) {
            MASK.len()
        } else {
            text.iter().take_while(is_in_word).count().max(1)
        };
        let (word, rest) = text.split_at(length);
        words.push(word);
        text = rest;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_either_side_hides_stays_hidden() {
        for (ours, theirs, merged) in [
            ("[redacted] and b2", "a1 and [redacted]", "[redacted] and [redacted]"),
            ("key=[redacted]; é", "key=[redacted]; é", "key=[redacted]; é"),
            ("x [redacted] cd y", "x ab [redacted] y", "x [redacted] [redacted] y"),
            ("pre[redacted] end", "presecret end", "[redacted] end"),
        ] {
            for (a, b) in [(ours, theirs), (theirs, ours)] {
                let found = String::from_utf8(merge_bytes(a.as_bytes(), b.as_bytes())).unwrap();
                assert_eq!(found.replace("] [redacted]", "]"), merged.replace("] [redacted]", "]"));
            }
        }
    }
}
