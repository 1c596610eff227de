//! A store and journals of format 1, which every later version must open. The files never change.

use std::collections::BTreeSet;
use std::path::Path;

use planlog_workflow::Action;
use serde_json::{Map, Value};

use crate::harness::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

/// Where each plan stood when it was frozen.
fn states() -> Map<String, Value> {
    serde_json::from_str(include_str!("../fixtures/format-1/states.json")).unwrap()
}

/// The journals and blobs, by their paths in a checkout.
fn folders() -> impl Iterator<Item = (String, Vec<u8>)> {
    let files = tree(Path::new(FIXTURE)).into_iter();
    let named = files.map(|(path, bytes)| (path.to_str().unwrap().replace('\\', "/"), bytes));
    named.filter(|(path, _)| path.contains("/.ledger/"))
}

/// Every plan comes back as it was, to the last byte of its journal and blobs, and can go on.
fn opens_whole(repo: &Repo) {
    for (plan, state) in states() {
        let rebuilt = repo.run(&format!("rebuild -p {plan}"));
        assert!(rebuilt.status == 0 && !rebuilt.err.contains("damaged"), "{}", rebuilt.err);
        let status = repo.ok(&format!("status -p {plan}"));
        for (key, value) in state.as_object().unwrap() {
            assert_eq!(&status[key], value, "{key} of {plan}");
        }
    }
    repo.ok("verify");
    for (path, bytes) in folders() {
        assert!(std::fs::read(repo.root.join(&path)).unwrap() == bytes, "{path}");
    }
    assert_eq!(repo.ok("unit done W3 -p export")["unit"], "W3");
    repo.ok("verify");
}

#[test]
fn every_type_of_event_is_frozen() {
    let journals = folders().filter(|(path, _)| path.ends_with(JOURNAL));
    let lines: Vec<u8> = journals.flat_map(|(_, bytes)| bytes).collect();
    let lines = serde_json::Deserializer::from_slice(&lines).into_iter::<Value>();
    let frozen: BTreeSet<_> =
        lines.map(|line| line.unwrap()["event"]["type"].as_str().unwrap().to_owned()).collect();
    assert_eq!(frozen, Action::TYPES.iter().map(ToString::to_string).collect());
}

#[test]
fn the_store_alone_opens_whole() {
    let repo = Repo::new();
    repo.put(STORE, include_bytes!("../fixtures/format-1/ledger.redb"));
    opens_whole(&repo);
}

#[test]
fn the_journals_alone_open_whole() {
    let repo = Repo::new();
    folders().for_each(|(path, bytes)| repo.put(&path, bytes));
    opens_whole(&repo);
}
