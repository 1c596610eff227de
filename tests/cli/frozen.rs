//! A store and journals of each format, which every later version must open. The files never change.
//!
//! Those of format 2 have merges, a gap, two redactions of one event, a fork, and a plan that began
//! in format 1.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use planlog_workflow::Action;
use serde_json::{Map, Value};

use crate::harness::*;

/// Each format, with a command that takes its plan `export` further.
const FORMATS: [(&str, &str); 2] =
    [("format-1", "unit done W3 -p export"), ("format-2", "skip --reason Short -p export")];

/// Only a journal, of format 2.
const CHECKLIST: &str = "format-2-checklist";
/// The same, with code that belongs to no one tick.
const TICKS: &str = "format-2-ticks";

fn fixture(format: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(format)
}

/// The journals and blobs, by their paths in a checkout.
fn folders(format: &str) -> impl Iterator<Item = (String, Vec<u8>)> {
    let files = tree(&fixture(format)).into_iter();
    let named = files.map(|(path, bytes)| (path.to_str().unwrap().replace('\\', "/"), bytes));
    named.filter(|(path, _)| path.contains("/.ledger/"))
}

/// Every plan comes back as it was, to the last byte of its journal and blobs, and can go on.
fn opens_whole(repo: &Repo, (format, onwards): (&str, &str)) {
    let expected = fs::read(fixture(format).join("states.json")).unwrap();
    for (plan, state) in serde_json::from_slice::<Map<String, Value>>(&expected).unwrap() {
        let rebuilt = repo.run(&format!("rebuild -p {plan}"));
        assert!(rebuilt.status == 0 && !rebuilt.err.contains("damaged"), "{}", rebuilt.err);
        let status = repo.ok(&format!("status -p {plan}"));
        for (key, value) in state.as_object().unwrap() {
            assert_eq!(&status[key], value, "{key} of {plan}");
        }
    }
    repo.ok("verify");
    for (path, bytes) in folders(format) {
        assert!(fs::read(repo.root.join(&path)).unwrap() == bytes, "{path}");
    }
    assert_eq!(repo.ok(onwards)["added"].as_array().unwrap().len(), 1);
    repo.ok("verify");
}

/// The envelope of every frozen event.
fn frozen_events() -> Vec<Value> {
    let fixtures = FORMATS.iter().map(|(format, _)| *format).chain([CHECKLIST, TICKS]);
    let files = fixtures.flat_map(folders);
    let segments = files.filter(|(path, _)| path.contains(".jsonl"));
    let bytes: Vec<u8> = segments.flat_map(|(_, bytes)| bytes).collect();
    let lines = serde_json::Deserializer::from_slice(&bytes).into_iter::<Value>();
    lines.map(|line| line.unwrap()["event"].take()).filter(Value::is_object).collect()
}

#[test]
fn every_type_of_event_is_frozen() {
    let events = frozen_events();
    let frozen: BTreeSet<_> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    assert_eq!(frozen, Action::TYPES.iter().copied().chain(["upgraded"]).collect());
}

/// A reader ignores keys that it does not know, so a field that is renamed in the code would
/// otherwise be lost in silence.
#[test]
fn the_stored_types_keep_every_frozen_value() {
    for event in frozen_events().iter().filter(|event| event["type"] != "upgraded") {
        let action: Action = serde_json::from_value(event.clone()).unwrap();
        let again = serde_json::to_value(action).unwrap();
        assert_keeps(&event["data"], &again["data"], event["type"].as_str().unwrap());
    }
}

/// Asserts that `new` has all that `old` has. It may have further keys.
fn assert_keeps(old: &Value, new: &Value, place: &str) {
    match old {
        Value::Object(fields) => {
            for (key, value) in fields {
                assert_keeps(value, &new[key], &format!("{place}.{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(Some(items.len()), new.as_array().map(Vec::len), "{place}");
            for (index, item) in items.iter().enumerate() {
                assert_keeps(item, &new[index], &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(old, new, "{place}"),
    }
}

#[test]
fn the_store_alone_opens_whole() {
    for format in FORMATS {
        let repo = Repo::new();
        repo.put(STORE, fs::read(fixture(format.0).join("ledger.redb")).unwrap());
        opens_whole(&repo, format);
    }
}

#[test]
fn the_journals_alone_open_whole() {
    for format in FORMATS {
        let repo = Repo::new();
        folders(format.0).for_each(|(path, bytes)| repo.put(&path, bytes));
        opens_whole(&repo, format);
    }
}

#[test]
fn the_store_and_the_journals_together_open_whole() {
    for format in FORMATS {
        let repo = Repo::new();
        repo.put(STORE, fs::read(fixture(format.0).join("ledger.redb")).unwrap());
        folders(format.0).for_each(|(path, bytes)| repo.put(&path, bytes));
        assert_eq!(repo.run("list --all").err, "");
        opens_whole(&repo, format);
    }
}

#[test]
fn a_checklist_comes_back_with_its_ticks() {
    let repo = Repo::new();
    folders(CHECKLIST).for_each(|(path, bytes)| repo.put(&path, bytes));
    repo.ok("rebuild");
    assert_eq!(
        repo.read("plan.md"),
        "# Search\n\n1. [X] Index the titles, and the tags\n2. [ ] Rank the results\n\
         3. [-] Ask support\n4. [x] Write the manual\n"
    );
    let status = repo.ok("status -p search");
    assert_eq!(status["state"], "complete");
    assert_eq!(status["units"], serde_json::json!({ "pending": 2, "complete": 2 }));
    is_sound(&repo);
}

/// The snapshots change only if a release is meant to replay an old log differently.
#[test]
fn the_journals_replay_to_the_same_states() {
    for (format, _) in FORMATS {
        let repo = Repo::new();
        folders(format).for_each(|(path, bytes)| repo.put(&path, bytes));
        let listed = repo.ok("list --all");
        let plans = listed.as_array().unwrap().iter().map(|plan| plan["plan"].as_str().unwrap());
        let mut text = String::new();
        for plan in plans.collect::<BTreeSet<_>>() {
            text += &format!("# {plan}\n{}\n", replayed_state(&repo, plan));
        }
        insta::assert_snapshot!(format, text);
    }
}

/// A plan's stages, gate, findings and decisions, without any of planlog's wording.
fn replayed_state(repo: &Repo, plan: &str) -> String {
    let row = |item: &Value, keys: &[&str]| {
        let cells: Vec<_> = keys.iter().map(|key| item[key].to_string()).collect();
        cells.join(" ") + "\n"
    };
    let status = repo.ok(&format!("status -p {plan}"));
    let mut text = row(&status, &["state", "stage", "revision", "regressions", "units"]);
    text += &row(&status["gate"], &["kind", "on", "options"]);
    let findings = repo.ok(&format!("finding list -p {plan}"));
    let decisions = repo.ok(&format!("decisions -p {plan}"));
    for (list, keys) in [
        (&status["stages"], &["key", "status", "confidence"][..]),
        (&findings, &["label", "severity", "status", "stage", "text"]),
        (&decisions, &["label", "topic", "chosen", "superseded_by"]),
    ] {
        for item in list.as_array().unwrap() {
            text += &row(item, keys);
        }
    }
    text
}
