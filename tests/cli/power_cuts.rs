//! What a power cut can leave in a segment. `tools/faults` tries every step of a write.

use std::fs;
use std::path::PathBuf;

use crate::harness::*;

const SECTOR: usize = 512;

/// A plan whose last note is alone in a second segment. It gives the first segment, and that
/// note's line as it is when the sectors with its id and its middle never reach the disk.
fn with_torn_line() -> (Repo, PathBuf, Vec<u8>) {
    let repo = Repo::reach("challenge");
    repo.commit();
    repo.ok(&format!("note {}", "long".repeat(SECTOR)));
    let files = fs::read_dir(repo.path(".ledger")).unwrap().map(|entry| entry.unwrap().path());
    let mut segments: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|it| it == "jsonl")).collect();
    segments.sort();
    let mut line = fs::read(&segments[1]).unwrap();
    line[..20].fill(0);
    line[20 + SECTOR..20 + 2 * SECTOR].fill(0);
    (repo, segments.remove(0), line)
}

#[test]
fn a_torn_line_of_an_event_that_was_written_again_holds_up_nothing() {
    let (repo, segment, line) = with_torn_line();
    let (whole, log) = (fs::read(&segment).unwrap(), repo.ok("log"));
    fs::write(&segment, [&whole[..], &line].concat()).unwrap();

    has(&repo.run("log").err, &["is damaged", "The sound copy counts"]);
    assert_eq!(repo.run("verify").status, 3);
    repo.ok("rebuild");
    assert_eq!(fs::read(&segment).unwrap(), whole);
    assert_eq!(repo.ok("log"), log);
    repo.ok("verify");
}

#[test]
fn a_torn_line_of_an_unknown_event_still_holds_up_writes() {
    let (repo, segment, _) = with_torn_line();
    let (_, _, line) = with_torn_line();
    fs::write(&segment, [fs::read(&segment).unwrap(), line].concat()).unwrap();

    has(&repo.refused("note More", "damaged"), &["there is no sound copy"]);
}
