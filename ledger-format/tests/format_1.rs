//! The test vectors of format 1, whose expected results were computed apart from this crate.

use std::collections::BTreeSet;

use planlog_format::{Chain, Entry, Segment};
use serde_json::{Map, Value, json};

fn vector(file: &str) -> Vec<u8> {
    std::fs::read(format!("{}/vectors/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn each_vector_gives_its_expected_result() {
    let expected: Map<String, Value> = serde_json::from_slice(&vector("expected.json")).unwrap();
    assert!(!expected.is_empty());
    for (name, expected) in expected {
        let journal = Segment::parse(&vector(&format!("{name}.jsonl")));
        let damaged: Vec<_> = journal.damaged.iter().map(|line| line.number).collect();
        let chain = Chain::new(journal.entries);
        assert!(chain.orphans.is_empty(), "{name}: every gap here has a first event before it");

        // These results bridge no gap, so they call whatever comes after one an orphan.
        let mut unbroken = Vec::new();
        let mut after_gaps = BTreeSet::new();
        for entry in chain.entries {
            if entry.follows_gap() || entry.parents().iter().any(|id| after_gaps.contains(id)) {
                after_gaps.insert(entry.id());
            } else {
                unbroken.push(entry);
            }
        }
        let order: Vec<_> = unbroken.iter().map(Entry::id).collect();
        let replaced: Vec<_> =
            unbroken.iter().filter(|entry| entry.is_replacement()).map(Entry::id).collect();
        let found = json!({
            "order": order,
            "heads": Chain::new(unbroken).heads(),
            "orphans": after_gaps,
            "damaged": damaged,
            "replaced": replaced,
        });
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn a_line_is_written_back_as_it_was_read() {
    let bytes = vector("own-spelling.jsonl");
    assert_eq!(
        Segment::parse(&bytes).entries.iter().map(Entry::line).collect::<String>().as_bytes(),
        bytes
    );
}

#[test]
fn a_journal_cut_at_any_byte_gives_a_prefix_and_nothing_that_the_store_lacks() {
    let bytes = vector("line.jsonl");
    let whole = Segment::parse(&bytes).entries;
    let known: BTreeSet<_> = whole.iter().map(Entry::id).collect();
    for length in 0..bytes.len() {
        let cut = Segment::parse(&bytes[..length]);
        assert!(whole.starts_with(&cut.entries));
        // An empty result is a prefix too, so each line must also be accounted for.
        let lines_begun = bytes[..length].split_inclusive(|&byte| byte == b'\n').count();
        assert_eq!(cut.entries.len() + cut.damaged.len(), lines_begun, "at {length}");
        assert!(cut.damaged.iter().all(|line| line.number == lines_begun), "at {length}");
        assert!(
            cut.damaged.iter().all(|line| !line.was_event() || line.identify(&known).is_some()),
            "at {length}"
        );
        let sound: BTreeSet<_> = cut.entries.iter().map(Entry::id).collect();
        assert!(
            cut.damaged.iter().all(|line| line.identify(&sound).is_none()),
            "at {length}, the cut line is taken for an earlier event"
        );
    }
}
