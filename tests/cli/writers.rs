//! Several writers at once, retries, and writers that die.

use std::fs::File;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::*;

#[test]
fn parallel_writers_make_one_unbroken_chain() {
    let repo = Repo::reach("specify");
    let patient = repo.with("PLANLOG_LOCK_WAIT", "120");
    std::thread::scope(|scope| {
        for writer in 0..16 {
            let repo = &patient;
            scope.spawn(move || {
                for n in 0..20 {
                    repo.ok(&format!("decide topic-{writer}-{n} --chosen A --reason B"));
                }
            });
        }
    });
    let decisions = repo.ok("decisions");
    let topics: std::collections::HashSet<_> =
        decisions.as_array().unwrap().iter().map(|d| d["topic"].to_string()).collect();
    assert_eq!(topics.len(), 320);
    let log = repo.ok("log");
    assert!(
        log.as_array()
            .unwrap()
            .windows(2)
            .all(|pair| pair[1]["event"]["parents"] == json!([pair[0]["id"]]))
    );
    repo.ok("verify");
}

#[test]
fn a_killed_writer_loses_no_acknowledged_event_and_leaves_no_lock() {
    let repo = Repo::reach("challenge");
    // How long a write takes only spreads the kills over it; nothing is asserted about time.
    let began = Instant::now();
    repo.ok("note calibration");
    let span = began.elapsed() * 2;
    let mut acknowledged = Vec::new();
    for n in 0..200 {
        let mut writer = repo
            .command("planlog", &format!("finding add found-{n}. --severity low"))
            .spawn()
            .unwrap();
        std::thread::sleep(span * (n * 37 % 100) / 100);
        writer.kill().unwrap();
        acknowledged.extend(writer.wait().unwrap().success().then_some(n));
        if n % 3 == 0 {
            repo.ok("status");
        }
    }
    repo.ok("note last");
    repo.ok("verify");
    let history = repo.read("HISTORY.md");
    assert!(acknowledged.iter().all(|n| history.matches(&format!("found-{n}.")).count() == 1));
}

#[test]
fn the_wait_for_the_lock_is_bounded() {
    let repo = Repo::reach("specify");
    let lock = File::open(repo.root.join(".git/planlog/lock")).unwrap();
    lock.lock().unwrap();
    let ran = repo.with("PLANLOG_LOCK_WAIT", "0.05").run("note Waiting --json");
    assert!(ran.status == 4 && ran.out.contains("locked"));
    let mut waiting = repo.command("planlog", "note Patient").spawn().unwrap();
    std::thread::sleep(Duration::from_millis(50));
    lock.unlock().unwrap();
    assert!(waiting.wait().unwrap().success());
}

#[test]
fn a_retry_with_its_key_appends_nothing() {
    let repo = Repo::reach("describe");
    for line in
        ["complete --confidence 0.9 --key a", "note Once --key b", "skip --reason Small --key c"]
    {
        assert_eq!(repo.ok(line)["head"], repo.ok(line)["head"]);
    }
    assert_eq!(repo.ok("status")["stage"], "challenge");
    repo.refused("note Different --key b", "exists");
    repo.refused("complete --confidence 0.2 --key a", "exists");
}

#[test]
fn a_write_from_a_stale_base_names_the_newer_revision() {
    let repo = Repo::revised();
    let base = repo.ok("status")["head"].as_str().unwrap().to_owned();
    repo.ok(&format!("back --reason Mine --expect {}", &base[..8]));
    repo.append("spec.md", "Theirs.\n");
    has(&repo.refused(&format!("save --expect {base}"), "moved"), &["revision 3"]);
}
