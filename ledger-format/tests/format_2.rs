//! The test vectors of format 2, whose lines and expected results were computed apart from this
//! crate. They check what it writes as well as what it reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use planlog_format::{Blob, Chain, Entry, Envelope, EventId, Segment, Tip};
use serde_json::{Map, Value, json};

/// The bytes of each segment, by its name.
type Files = BTreeMap<String, Vec<u8>>;

fn vectors() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("vectors/format-2")
}

fn names_in(folder: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn files_of(vector: &str) -> Files {
    let folder = vectors().join(vector);
    let mut files = Files::new();
    for name in names_in(&folder) {
        let bytes = fs::read(folder.join(&name)).unwrap();
        files.insert(name, bytes);
    }
    files
}

fn parse(files: &Files) -> Vec<Segment> {
    Segment::parse_all(&files.values().map(Vec::as_slice).collect::<Vec<_>>())
}

fn chain_of(files: &Files) -> Chain {
    Chain::new(parse(files).into_iter().flat_map(|segment| segment.entries).collect())
}

/// What this crate makes of a journal, in the form of `expected.json`.
fn read_as_json(files: &Files) -> Value {
    let mut blobs = BTreeSet::new();
    let mut damaged = Vec::new();
    let mut fenced = Vec::new();
    for (name, segment) in files.keys().zip(parse(files)) {
        blobs.extend(segment.blobs.iter().map(|blob| blob.hash));
        damaged.extend(segment.damaged.iter().map(|line| format!("{name}:{}", line.number)));
        if segment.has_fence {
            fenced.push(name);
        }
    }
    let chain = chain_of(files);
    let ids_where = |is_chosen: fn(&Entry) -> bool| -> Vec<EventId> {
        chain.entries.iter().filter(|entry| is_chosen(entry)).map(Entry::id).collect()
    };
    let after_gaps = chain.entries.iter().filter(|entry| entry.follows_gap());
    let gaps: BTreeMap<_, _> = after_gaps.map(|entry| (entry.id(), entry.follows())).collect();
    json!({
        "order": ids_where(|_| true),
        "depths": chain.entries.iter().map(Entry::depth).collect::<Vec<_>>(),
        "heads": chain.heads(),
        "orphans": chain.orphans.iter().map(Entry::id).collect::<Vec<_>>(),
        "gaps": gaps,
        "plans": chain.plans().into_keys().collect::<Vec<_>>(),
        "replaced": ids_where(Entry::is_replacement),
        "foreign": ids_where(|entry| entry.envelope().is_none()),
        "blobs": blobs,
        "damaged": damaged,
        "fenced": fenced,
    })
}

#[test]
fn each_vector_gives_its_expected_result() {
    let expected = fs::read(vectors().join("expected.json")).unwrap();
    let expected: Map<String, Value> = serde_json::from_slice(&expected).unwrap();
    let mut folders = names_in(&vectors());
    folders.remove("expected.json");
    assert_eq!(folders, expected.keys().cloned().collect());
    for (name, expected) in expected {
        assert_eq!(read_as_json(&files_of(&name)), expected, "{name}");
    }
}

#[test]
fn sealing_a_line_of_events_gives_the_bytes_of_the_vectors() {
    for vector in ["line", "blobs", "format-1-continued"] {
        let mut tip = Tip::default();
        for entry in chain_of(&files_of(vector)).entries {
            let stated = entry.envelope().unwrap();
            if stated.v == 2 {
                let envelope =
                    Envelope::after(&tip, stated.at, stated.actor.clone(), stated.channel);
                let event: Value = serde_json::from_str(entry.json()).unwrap();
                let body = json!({ "type": event["type"], "data": event["data"] });
                assert_eq!(Entry::encode(&envelope, &body).unwrap().line(), entry.line());
            }
            tip = tip.after(&entry);
        }
        assert!(tip.depth >= 3, "{vector}");
    }
}

#[test]
fn a_segment_is_named_for_its_first_event() {
    let files = files_of("merged");
    assert_eq!(files.len(), 4);
    for (name, segment) in files.keys().zip(parse(&files)) {
        assert_eq!(&segment.entries[0].segment_name(), name);
        assert!(segment.entries[0].gave_name_to(name));
    }
}

#[test]
fn a_blob_is_written_as_text_if_it_is_utf_8_and_otherwise_in_base64() {
    let files = files_of("blobs");
    let mut written = String::new();
    for blob in parse(&files).into_iter().flat_map(|segment| segment.blobs) {
        written += &Blob::line(blob.hash, &blob.bytes);
    }
    let journal = String::from_utf8(files.into_values().flatten().collect()).unwrap();
    let lines = journal.split_inclusive('\n').filter(|line| line.starts_with(r#"{"blob":"#));
    assert_eq!(written, lines.collect::<String>());
    assert!(written.contains(r#","text":"#) && written.contains(r#","base64":"#));
}

#[test]
fn the_fence_is_made_from_the_first_event_alone() {
    let files = files_of("fence");
    let origin = chain_of(&files).entries.remove(0);
    let fence = Entry::fence(&origin).unwrap().line();
    let journal = str::from_utf8(&files["events.jsonl"]).unwrap();
    assert_eq!(journal.split_inclusive('\n').next_back(), Some(fence.as_str()));
}

#[test]
fn a_segment_cut_at_any_byte_keeps_the_lines_before_the_cut() {
    for bytes in files_of("blobs").into_values() {
        let whole = Segment::parse(&bytes);
        for length in 0..bytes.len() {
            let cut = Segment::parse(&bytes[..length]);
            assert!(whole.entries.starts_with(&cut.entries) && whole.blobs.starts_with(&cut.blobs));
            let lines_begun = bytes[..length].split_inclusive(|&byte| byte == b'\n').count();
            assert_eq!(cut.entries.len() + cut.blobs.len() + cut.damaged.len(), lines_begun);
            assert!(cut.damaged.iter().all(|line| line.number == lines_begun), "at {length}");
        }
    }
}
