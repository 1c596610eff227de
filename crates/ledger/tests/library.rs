//! What a program that uses the ledger as a library can rely on.

use std::error::Error as _;
use std::path::Path;
use std::{fs, io};

use planlog_ledger::format::{Channel, EventId, Timestamp};
use planlog_ledger::workflow::{Code, Command, NoteKind};
use planlog_ledger::{ErrorKind, Ledger, NewPlan, PlanName, Request, Target, Writer};
use tempfile::TempDir;

fn name() -> PlanName {
    "search".parse().unwrap()
}

fn writer() -> Writer {
    let actor = Some("human:tester".parse().unwrap());
    Writer { actor, detected_agent: None, conversation: None, ..Writer::new(Channel::Terminal) }
}

fn note(text: &str) -> Request {
    Request::Command(Command::Note {
        units: Vec::new(),
        kind: NoteKind::Insight,
        text: text.into(),
        findings: Vec::new(),
    })
}

/// A ledger with one new plan, whose clock stands still at `time`.
fn started(folder: &Path, time: &str) -> Ledger {
    let time: Timestamp = time.parse().unwrap();
    let ledger = Ledger::at(folder).unwrap().with_clock(move || time);
    ledger.create(&name(), &writer(), &NewPlan::default()).unwrap();
    ledger
}

#[test]
fn with_a_fixed_clock_the_same_calls_give_the_same_ids() {
    let head_at = |time: &str| -> EventId {
        let folder = TempDir::new().unwrap();
        let ledger = started(folder.path(), time);
        ledger.write(None, &writer(), &note("One")).unwrap().plan.position.head
    };
    assert_eq!(head_at("2027-01-04T12:00:00Z"), head_at("2027-01-04T12:00:00Z"));
    assert_ne!(head_at("2027-01-04T12:00:00Z"), head_at("2027-01-04T12:00:01Z"));
}

#[test]
fn a_stored_write_succeeds_and_names_the_file_that_is_behind() {
    let folder = TempDir::new().unwrap();
    let ledger = started(folder.path(), "2027-01-04T12:00:00Z");
    let history = folder.path().join(".claude/plans/search/HISTORY.md");
    fs::remove_file(&history).unwrap();
    fs::create_dir_all(history.join("in the way")).unwrap();

    let outcome = ledger.write(None, &writer(), &note("One")).unwrap();
    assert_eq!(outcome.events.len(), 1);
    let unwritten = outcome.unwritten.unwrap();
    assert!(matches!(unwritten.kind(), ErrorKind::Unwritten { last_event: 2, .. }));
    assert!(unwritten.source().unwrap().to_string().contains("HISTORY.md"));

    let held = ledger.write(None, &writer(), &note("Two")).err().unwrap();
    assert!(matches!(held.kind(), ErrorKind::Held { last_event: 2, .. }));
    assert_eq!(held.plan(), Some(&name()));

    fs::remove_dir_all(&history).unwrap();
    assert!(ledger.write(None, &writer(), &note("Two")).unwrap().unwritten.is_none());
    assert_eq!(ledger.status(&Target::default()).unwrap().summary.position.events, 3);
    assert!(fs::read_to_string(&history).unwrap().contains("Noted: One"));
}

#[test]
fn a_failure_keeps_its_source() {
    let folder = TempDir::new().unwrap();
    let missing = Ledger::at(&folder.path().join("missing")).err().unwrap();
    let cause = missing.source().unwrap().downcast_ref::<io::Error>().unwrap();
    assert_eq!((missing.code(), cause.kind()), (Code::NotFound, io::ErrorKind::NotFound));

    fs::write(folder.path().join("planlog.toml"), "assessments = maybe").unwrap();
    let ledger = Ledger::at(folder.path()).unwrap();
    let malformed = ledger.create(&name(), &writer(), &NewPlan::default()).err().unwrap();
    assert!(
        matches!(malformed.kind(), ErrorKind::Malformed { file, .. } if file == "planlog.toml")
    );
    assert!(malformed.source().unwrap().source().unwrap().is::<toml::de::Error>());
}
