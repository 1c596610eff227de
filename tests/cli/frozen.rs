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
    let states = fs::read(fixture(format).join("states.json")).unwrap();
    for (plan, state) in serde_json::from_slice::<Map<String, Value>>(&states).unwrap() {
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

#[test]
fn every_type_of_event_is_frozen() {
    let files = FORMATS.iter().flat_map(|(format, _)| folders(format));
    let lines: Vec<u8> =
        files.filter(|(path, _)| path.ends_with(".jsonl")).flat_map(|(_, bytes)| bytes).collect();
    let lines = serde_json::Deserializer::from_slice(&lines).into_iter::<Value>();
    let frozen: BTreeSet<_> = lines
        .filter_map(|line| line.unwrap()["event"]["type"].as_str().map(String::from))
        .collect();
    let known = Action::TYPES.iter().chain(&["upgraded"]);
    assert_eq!(frozen, known.map(ToString::to_string).collect());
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
