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

/// `winner` with all masked that `rival` masks. Blobs that had to be merged go in `replacements`.
pub(super) fn merge(
    journal: &Journal,
    winner: &Entry,
    rival: &Entry,
    replacements: &mut Replacements,
) -> Entry {
    let [ours, theirs] = [winner, rival].map(|entry| Event::from(entry.clone()));
    if let Some((ours, theirs)) = ours.action().zip(theirs.action()) {
        for ((name, our), (_, their)) in named_versions(ours).zip(named_versions(theirs)) {
            let blobs = journal.blob(our.blob).zip(journal.blob(their.blob));
            let Some((our_blob, their_blob)) = blobs.filter(|_| our.blob != their.blob) else {
                continue;
            };
            let merged = merge_bytes(&our_blob.bytes, &their_blob.bytes);
            replacements.replace_blob(name, our, &our_blob.bytes, merged.clone());
            replacements.replace_blob(name, their, &their_blob.bytes, merged);
        }
    }
    let mut data = data_of(winner);
    merge_values(&mut data, &data_of(rival), &replacements.hashes);
    with_data(winner, &data).unwrap_or_else(|| winner.clone())
}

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
    let (ours, theirs) = (words(ours), words(theirs));
    let mut merged = Vec::new();
    let mut push = |word: &[u8]| {
        if word != MASK.as_bytes() || !merged.ends_with(word) {
            merged.extend(word);
        }
    };
    for change in capture_diff_slices(Algorithm::Myers, &ours, &theirs) {
        match change {
            DiffOp::Equal { old_index, len, .. } => {
                ours[old_index..][..len].iter().for_each(|it| push(it))
            }
            _ => push(MASK.as_bytes()),
        }
    }
    merged
}

/// Masks, words, and the single bytes between them. No character is split.
fn words(mut text: &[u8]) -> Vec<&[u8]> {
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    let mut words = Vec::new();
    while !text.is_empty() {
        let length = match text.starts_with(MASK.as_bytes()) {
            true => MASK.len(),
            false => text.iter().take_while(is_in_word).count().max(1),
        };
        let word;
        (word, text) = text.split_at(length);
        words.push(word);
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
