//! What a power cut or a failing disk can leave in a journal. `tools/faults` tries every step of a write.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::*;

const SECTOR: usize = 512;
const OLD_PLAN: &str = ".claude/plans/team";

fn segments(journal: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(journal).unwrap().map(|entry| entry.unwrap().path());
    let mut segments: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|it| it == "jsonl")).collect();
    segments.sort();
    segments
}

/// A plan whose last note is alone in a second segment. It gives the first segment, and that
/// note's line as it is when the sectors with its id and its middle never reach the disk.
fn with_torn_line() -> (Repo, PathBuf, Vec<u8>) {
    let repo = Repo::reach("challenge");
    repo.commit();
    repo.ok(&format!("note {}", "long".repeat(SECTOR)));
    let mut segments = segments(&repo.path(".ledger"));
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

    has(&repo.run("log").err, &["is damaged", "with its sound lines"]);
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

/// A clone of a plan of format 1 that has not been written to.
fn with_old_journal() -> Repo {
    let repo = Repo::new();
    let frozen = "/tests/fixtures/format-1/.claude/plans/team";
    for (path, bytes) in tree(Path::new(&format!("{}{frozen}", env!("CARGO_MANIFEST_DIR")))) {
        repo.put(&format!("{OLD_PLAN}/{}", path.display()), bytes);
    }
    repo.ok("rebuild");
    repo
}

/// Adds a note under strace, and gives the calls.
fn traced_note(repo: &Repo, options: &str) -> String {
    let note = format!("'{}' note More", env!("CARGO_BIN_EXE_planlog"));
    repo.spawn("strace", &format!("-y {options} {note}"), "").err
}

#[test]
#[ignore = "needs strace; .ci/run has it"]
fn the_fence_is_durable_before_a_segment_has_its_name() {
    let trace = traced_note(&with_old_journal(), "-e rename,fsync");
    let (_, after_fence) = trace.split_once("events.jsonl\") = 0").unwrap();
    let (before_segment, _) = after_fence.split_once(".jsonl\") = 0").unwrap();
    has(before_segment, &[".ledger>) = 0"]);
}

#[test]
#[ignore = "needs strace; .ci/run has it"]
fn a_failed_look_at_the_old_journal_never_costs_the_fence() {
    let trace = traced_note(&with_old_journal(), "-e statx");
    let calls = (1..).zip(trace.lines().filter(|line| line.starts_with("statx(")));
    let looks: Vec<_> = calls.filter(|(_, call)| call.contains("events.jsonl")).collect();
    assert!(!looks.is_empty());
    for (number, call) in looks {
        let repo = with_old_journal();
        traced_note(&repo, &format!("-e statx -e inject=statx:error=EIO:when={number}"));
        let journal = repo.root.join(OLD_PLAN).join(".ledger");
        let is_fenced =
            fs::read_to_string(journal.join("events.jsonl")).unwrap().contains("upgraded");
        assert!(is_fenced || segments(&journal).len() == 1, "{call}");
    }
}
