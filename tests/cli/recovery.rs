//! Damage to either copy, and to both.

use std::fs;

use serde_json::json;

use crate::harness::*;

#[test]
fn every_file_comes_back_byte_for_byte() {
    let repo = Repo::revised();
    let (whole, head) = (repo.files(), repo.ok("status")["head"].clone());
    for (file, bytes) in &whole {
        let file = file.to_str().unwrap();
        let is_document = ["spec.md", "describe.md", ".gitignore"].contains(&file);
        for cut in
            [None, Some(0), Some(bytes.len() / 2)].into_iter().take(if is_document { 1 } else { 3 })
        {
            match cut {
                Some(length) => repo.write(file, &bytes[..length]),
                None => fs::remove_file(repo.path(file)).unwrap(),
            }
            // Git does not carry a generated file, so that one is absent is no fault.
            let is_for_git = is_document
                || file.ends_with(".jsonl")
                || file == "adversarial.md"
                || file == "debate-log.md";
            let is_fault = (cut.is_some() || is_for_git) && !file.contains(".git");
            let verify = repo.run("verify");
            let is_named = verify.status == 3 && verify.out.contains(file);
            assert_eq!(is_named, is_fault, "{file} {cut:?}: {}", verify.out);
            repo.ok("rebuild");
            assert!(repo.files() == whole, "{file} {cut:?}");
        }
    }
    fs::remove_dir_all(repo.path("")).unwrap();
    repo.ok("rebuild");
    assert!(repo.files() == whole && repo.ok("status")["head"] == head);
}

#[test]
fn an_edited_projection_changes_nothing_and_is_kept() {
    let repo = Repo::reach("specify");
    let before = repo.read("state.json");
    repo.edit("state.json", r#""current_stage": 2"#, r#""current_stage": 7"#);
    assert_eq!(repo.run("verify").status, 3);
    repo.ok("rebuild");
    assert_eq!(repo.read("state.json"), before);

    repo.edit("state.json", r#""stage": "specify""#, r#""stage": "execute""#);
    let ran = repo.run("complete --confidence 0.9");
    has(&ran.err, &["Repaired state.json", "planlog import"]);
    assert!(
        repo.json("state.json")["stage"] == "challenge" && repo.salvaged(r#""stage": "execute""#)
    );
}

#[test]
fn a_lost_cut_or_older_store_is_filled_from_the_journal() {
    let repo = Repo::revised();
    let store = repo.root.join(STORE);
    let older = fs::read(&store).unwrap();
    repo.ok("note Newest");
    let (whole, log) = (repo.files(), repo.log());
    for content in [None, Some(&older[..0]), Some(&older[..5000]), Some(&older[..])] {
        content.map_or_else(|| fs::remove_file(&store), |bytes| fs::write(&store, bytes)).unwrap();
        assert_eq!(repo.log(), log);
        repo.ok("verify");
        assert!(repo.files() == whole);
    }
}

#[test]
fn a_flipped_bit_in_the_store_never_changes_an_answer() {
    let repo = Repo::revised();
    let (store, log) = (repo.root.join(STORE), repo.log());
    let sound = fs::read(&store).unwrap();
    let used: Vec<_> = (0..sound.len()).filter(|&at| sound[at] != 0).collect();
    for trial in 0..200 {
        let at = used[trial * 7919 % used.len()];
        let at = if trial % 2 == 0 { at } else { at / 4096 * 4096 + trial % 64 };
        let mut damaged = sound.clone();
        damaged[at] ^= 1 << (trial % 8);
        fs::write(&store, damaged).unwrap();
        if trial % 4 < 2 {
            assert!([0, 3].contains(&repo.run("verify").status), "flip at {at}");
        }
        assert_eq!(repo.log(), log, "flip at {at}");
    }
}

/// Flips a bit wherever the store holds `text`.
fn damage_store(repo: &Repo, text: &str) {
    let mut bytes = fs::read(repo.root.join(STORE)).unwrap();
    let hits: Vec<_> =
        (0..bytes.len()).filter(|&at| bytes[at..].starts_with(text.as_bytes())).collect();
    for at in hits {
        bytes[at] ^= 1;
    }
    repo.put(STORE, bytes);
}

#[test]
fn sound_rows_of_a_damaged_store_are_rescued() {
    let repo = Repo::revised();
    let whole = repo.files();
    fs::remove_dir_all(repo.path("")).unwrap();
    repo.ok("new other --summary only-in-other");
    damage_store(&repo, "only-in-other");
    has(&repo.run("status").err, &["salvage/ledger-1.redb"]);
    repo.ok("rebuild -p search");
    assert!(repo.files() == whole);
}

#[test]
fn every_part_of_an_event_is_under_its_hash() {
    let repo = Repo::reach("specify");
    repo.ok("note Original");
    let sound = repo.journal();
    let (earlier, last) = sound.trim_end().rsplit_once('\n').unwrap();
    for (from, to) in [
        ("human:tester", "human:forger"),
        (r#""at":"2"#, r#""at":"1"#),
        ("noted", "paused"),
        ("Original", "Altered"),
    ] {
        repo.write(&repo.segment(), format!("{earlier}\n{}\n", last.replace(from, to)));
        let verify = repo.run("verify");
        assert!(verify.status == 3 && verify.out.contains("line 5 is damaged"), "{}", verify.out);
        repo.ok("rebuild");
        assert!(repo.journal() == sound && repo.salvaged(to));
    }
}

#[test]
fn a_journal_is_read_as_a_set() {
    let repo = Repo::revised();
    let (sound, log) = (repo.journal(), repo.log());
    let shuffled: Vec<_> = sound
        .lines()
        .rev()
        .chain(["", "<<<<<<< ours", "=======", ">>>>>>> theirs"])
        .chain(sound.lines())
        .collect();
    repo.write(&repo.segment(), format!("\u{feff}{}", shuffled.join("\r\n")));
    fs::remove_file(repo.root.join(STORE)).unwrap();
    assert_eq!(repo.log(), log);
    let marker = format!("line {} is a merge-conflict marker", sound.lines().count() + 2);
    has(&repo.run("verify").out, &[&marker]);
    repo.ok("rebuild");
    assert_eq!(repo.journal(), sound);
}

#[test]
fn a_conflict_that_jj_left_in_a_journal_loses_no_event() {
    let repo = Repo::reach("specify");
    (1..=4).for_each(|n| drop(repo.ok(&format!("note number-{n}"))));
    let (sound, log) = (repo.journal(), repo.log());
    let lines: Vec<_> = sound.lines().collect();
    let (shared, [kept, removed, added, other]) = lines.split_last_chunk().unwrap();
    let (shared, to) = (shared.join("\n"), r"\\\\\\\");
    for conflict in [
        format!(
            "%%%%%%% diff from: a\n{to}  to: b\n {kept}\n-{removed}\n+{added}\n+\n+++++++ c\n{other}"
        ),
        format!("+++++++ b\n{kept}\n{added}\n------- a\n{removed}\n+++++++ c\n{other}"),
    ] {
        let text = format!(
            "{shared}\n<<<<<<< conflict 1 of 1\n{conflict}\n>>>>>>> conflict 1 of 1 ends\n"
        );
        repo.write(&repo.segment(), text);
        fs::remove_file(repo.root.join(STORE)).unwrap();
        assert_eq!(repo.log(), log);
        has(&repo.run("verify").out, &["is a merge-conflict marker"]);
        repo.ok("rebuild");
        assert_eq!(repo.journal(), sound);
    }
}

#[test]
fn when_the_only_copy_is_damaged_writes_wait_until_the_gap_is_accepted() {
    let repo = Repo::reach("specify");
    (4..=10).for_each(|n| drop(repo.ok(&format!("note number-{n}"))));
    repo.edit(&repo.segment(), "number-6", "number-X");
    repo.commit();
    let clone = repo.clone_as("clone");
    has(&clone.run("verify").out, &["line 7 is damaged"]);
    let status = clone.run("status --json");
    assert!(status.out.contains(r#""events":9"#) && status.err.contains("line 7"));
    has(&clone.refused("note More", "damaged"), &["rebuild --accept-gaps"]);
    clone.refused("rebuild", "damaged");

    clone.ok("rebuild --accept-gaps");
    clone.ok("note More");
    clone.ok("verify");
    assert!(clone.log().contains("number-7") && !clone.journal().contains("number-X"));
    has(&clone.text("audit"), &["accepted_gap"]);
    clone.commit();
    clone.clone_as("third").ok("verify");
}

#[test]
fn an_event_from_a_newer_planlog_is_kept_and_stops_writes() {
    for changes in [json!({ "type": "teleported" }), json!({ "v": 3, "actor": { "id": 7 } })] {
        let repo = Repo::reach("challenge");
        repo.forge(changes);
        let before = repo.files();
        for line in [
            "status",
            "list",
            "next",
            "log",
            "show 5",
            "cat spec.md",
            "decisions",
            "graph",
            "finding list",
        ] {
            let ran = repo.run(line);
            assert!(
                ran.status == 0 && ran.err.contains("event 5 of search"),
                "{line}: {}",
                ran.err
            );
        }
        has(&repo.refused("note More", "newer_format"), &["knows format 2"]);
        assert!(repo.files() == before);
    }
}

#[test]
fn a_file_that_cannot_be_written_holds_the_plan() {
    let repo = Repo::reach("specify");
    fs::remove_file(repo.path("HISTORY.md")).unwrap();
    fs::create_dir(repo.path("HISTORY.md")).unwrap();
    let first = repo.run("note once");
    assert!(first.status == 4 && first.err.contains("event 4 was stored"), "{}", first.err);
    has(&repo.refused("note once", "held"), &["HISTORY.md"]);
    has(&repo.run("status").err, &["held"]);
    fs::remove_dir(repo.path("HISTORY.md")).unwrap();
    repo.ok("note twice");
    assert_eq!(repo.read("HISTORY.md").matches("once").count(), 1);
    repo.ok("verify");
}

#[cfg(unix)]
#[test]
fn a_full_disk_loses_nothing_and_tears_no_file() {
    let repo = Repo::revised();
    repo.put("long.txt", "word ".repeat(40_000));
    let mut failures = 0;
    for blocks in [1, 64, 256, 512, 1024, 2048] {
        let before = repo.ok("status")["events"].as_u64().unwrap();
        let script = format!(
            "-c \"trap '' XFSZ; ulimit -f {blocks}; exec '{}' note --file long.txt\"",
            env!("CARGO_BIN_EXE_planlog")
        );
        let ran = repo.spawn("sh", &script, "");
        let is_stored = ran.status == 0 || ran.err.contains("was stored");
        failures += usize::from(ran.status == 4);
        assert!(repo.json("state.json").is_object() && repo.journal().ends_with('\n'));
        assert_eq!(
            repo.ok("status")["events"],
            before + u64::from(is_stored),
            "{blocks}: {}",
            ran.err
        );
        repo.ok("rebuild");
        repo.ok("verify");
    }
    assert!(failures >= 3);
}

#[test]
fn rebuild_finds_damage_in_rows_that_it_does_not_need() {
    let repo = Repo::reach("specify");
    repo.ok("new other --summary only-in-other");
    fs::remove_dir_all(repo.path("../other")).unwrap();
    damage_store(&repo, "only-in-other");
    has(&repo.run("rebuild").err, &["The store was damaged"]);
    repo.ok("verify");
}

#[test]
fn zeros_that_a_power_cut_leaves_are_neither_a_loss_nor_an_edit() {
    let repo = Repo::reach("specify");
    repo.ok("save");
    let whole = repo.files();
    let mut journal = repo.journal().into_bytes();
    let second = journal.iter().position(|&byte| byte == b'\n').unwrap() + 1;
    journal[second..second + 70].fill(0);
    journal[second + 100..second + 120].fill(0);
    repo.write(&repo.segment(), journal);
    repo.write("state.json", [0; 512]);
    repo.write("spec.diff.md", "");
    repo.ok("import");
    repo.write(".planlog.tmp", "");
    repo.ok("rebuild");
    assert!(repo.files() == whole);
}

#[test]
fn an_only_copy_is_named_when_its_id_is_what_is_damaged() {
    let repo = Repo::reach("specify");
    let head = repo.ok("status")["head"].as_str().unwrap().to_owned();
    repo.edit(&repo.segment(), &head, &format!("x{}", &head[1..]));
    fs::remove_file(repo.root.join(STORE)).unwrap();
    has(&repo.refused("note More", "damaged"), &["line 4 is damaged"]);
}

/// Faults that `tools/faults` found, which take strace to bring about.
#[cfg(target_os = "linux")]
mod interrupted {
    use super::*;

    /// Runs a command that meets `fault` at its `number`th system call of this name.
    fn injected(repo: &Repo, line: &str, call: &str, fault: &str, number: usize) -> Ran {
        traced(repo, &format!("-o /dev/null -e inject={call}:{fault}:when={number}"), line)
    }

    fn traced(repo: &Repo, options: &str, line: &str) -> Ran {
        repo.spawn("strace", &format!("{options} '{}' {line}", env!("CARGO_BIN_EXE_planlog")), "")
    }

    /// What a command syncs, apart from the store, and what it renames into place, in order.
    fn syncs(repo: &Repo, line: &str) -> String {
        traced(repo, "-o ../trace -y -e fsync,fdatasync,rename,renameat2", line);
        let trace = fs::read_to_string(repo.root.join("../trace")).unwrap();
        let done = trace.lines().filter(|call| call.ends_with("= 0") && !call.contains(".redb"));
        let steps = done.map(|call| {
            let name = call.rsplit('/').next().unwrap().split(['>', '"']).next().unwrap();
            format!("{}{name} ", if call.starts_with("rename") { "" } else { "sync:" })
        });
        steps.collect()
    }

    #[test]
    #[ignore = "needs strace; .ci/run has it"]
    fn only_what_the_log_cannot_make_again_is_synced() {
        let repo = Repo::new();
        has(
            &syncs(&repo, "new search"),
            &[
                "sync:search sync:plans sync:.claude sync:repo",
                "sync:.planlog.tmp 0001-",
                ".jsonl sync:.ledger",
            ],
        );
        let repo = Repo::revised();
        assert!(!syncs(&repo, "note Plain").contains("sync:"));
        assert!(!syncs(&repo, "finding add Slow --severity low").contains("sync:"));
        has(&syncs(&repo, "skip --reason Short"), &["sync:.planlog.tmp adversarial.md"]);
        fs::remove_file(repo.path("spec.md")).unwrap();
        has(&syncs(&repo, "rebuild"), &["sync:.planlog.tmp spec.md sync:search"]);
        repo.append("state.json", "Mine");
        has(
            &syncs(&repo, "rebuild"),
            &["sync:.planlog.tmp state.json sync:", "sync:salvage sync:planlog state.json"],
        );
        repo.ok("note swordfish-1234");
        has(&syncs(&repo, "redact swordfish-1234"), &["sync:HISTORY.md", "sync:0001-"]);
        has(
            &syncs(&crate::shipyard::project(), "shipyard state-write --phase 1"),
            &[".gitignore sync:.shipyard"],
        );
    }

    #[test]
    #[ignore = "needs strace; .ci/run has it"]
    fn a_failure_says_whether_the_event_is_stored() {
        let repo = Repo::reach("specify");
        let events = || repo.ok("status")["events"].as_u64().unwrap();
        for call in ["fdatasync", "ftruncate"] {
            for number in (1..=3).cycle().take(12) {
                let before = events();
                let ran = injected(&repo, "note Once", call, "error=EIO", number);
                let is_stored = events() > before;
                let is_open = ran.err.contains("may have been stored");
                assert!(is_stored == (ran.status == 0) || is_open);
                assert!(!(is_open && ran.err.contains("try again")), "{}", ran.err);
            }
        }
    }

    #[test]
    #[ignore = "needs strace; .ci/run has it"]
    fn what_a_killed_writer_left_is_synced_before_the_repair_goes_on() {
        let repo = Repo::reach("specify");
        injected(&repo, "note Cut", "fdatasync", "signal=KILL", 2);
        let trace = traced(&repo, "-e pwrite64,fdatasync", "status").err;
        let second = trace.lines().nth(1).unwrap();
        assert!(second.starts_with("fdatasync"), "{trace}");
    }

    #[test]
    #[ignore = "needs strace; .ci/run has it"]
    fn a_read_needs_no_space_even_if_the_store_is_damaged() {
        let repo = Repo::reach("specify");
        let log = repo.log();
        damage_store(&repo, "triaged");
        let full = traced(&repo, "-o /dev/null -e inject=rename:error=ENOSPC", "log --json");
        assert_eq!(full.out, log);
    }

    #[test]
    #[ignore = "needs strace; .ci/run has it"]
    fn an_interrupted_undo_still_puts_the_spec_back() {
        let repo = Repo::reach("challenge");
        repo.append("spec.md", "\n## Limits\nAt most 500 results.\n");
        repo.ok("save");
        injected(&repo, "undo", "rename", "signal=KILL", 1);
        assert_eq!(repo.ok("note Next")["added"].as_array().unwrap().len(), 1);
        assert_eq!(repo.read("spec.md"), SPEC);
    }

    #[test]
    #[ignore = "needs strace; .ci/run has it"]
    fn what_cannot_be_read_is_not_taken_for_missing() {
        let repo = Repo::reach("challenge");
        repo.append("spec.md", "\n## Limits\nAt most 500 results.\n");
        repo.ok("save");
        repo.write("drafts/mine.txt", "swordfish-1234");
        repo.write("later.txt", "swordfish-1234");
        let log = repo.log();
        for (path, call, line) in [
            (repo.path("spec.md"), "openat", "undo"),
            (repo.path("drafts"), "openat", "redact swordfish-1234"),
            (repo.root.join(".git/planlog/ledger.redb"), "statx", "note Lost"),
            (repo.root.join(".claude/plans"), "openat", "verify"),
        ] {
            let options =
                format!("-o /dev/null -P '{}' -e inject={call}:error=EACCES", path.display());
            let ran = traced(&repo, &options, line);
            assert_eq!(ran.status, 4, "{line}: {}", ran.err);
            has(&ran.err, &[path.file_name().unwrap().to_str().unwrap(), "Permission denied"]);
        }
        assert_eq!(repo.read("later.txt"), "[redacted]");
        assert_eq!(repo.log(), log);
    }

    #[test]
    #[ignore = "needs strace; .ci/run has it"]
    fn an_interrupted_redaction_is_finished_by_the_next() {
        let repo = Repo::reach("specify");
        repo.ok("note swordfish-1234");
        injected(&repo, "redact swordfish-1234", "rename", "signal=KILL", 3);
        repo.ok("redact swordfish-1234");
        repo.ok("rebuild");
        assert!(!repo.salvaged("swordfish") && !repo.read("HISTORY.md").contains("swordfish"));
    }

    #[test]
    #[ignore = "needs strace; .ci/run has it"]
    fn a_store_is_whole_before_it_takes_its_name() {
        let repo = Repo::new();
        injected(&repo, "new search", "pwrite64", "error=ENOSPC", 1);
        assert!(!repo.run("new search").err.contains("damaged"));

        repo.ok("new other --summary only-in-other");
        fs::remove_dir_all(repo.path("")).unwrap();
        damage_store(&repo, "only-in-other");
        for number in 1..=2 {
            injected(&repo, "verify", "rename", "signal=KILL", number);
        }
        repo.ok("rebuild -p search");
    }
}

#[test]
fn a_store_of_a_newer_redb_is_refused_and_left_as_it_is() {
    let repo = Repo::reach("specify");
    let mut store = fs::read(repo.root.join(STORE)).unwrap();
    // The two commit slots of redb's header each start with the file's version.
    (store[64], store[192]) = (4, 4);
    repo.put(STORE, &store);
    for line in ["status", "note More", "verify", "rebuild"] {
        has(&repo.refused(line, "newer_format"), &["newer planlog"]);
    }
    assert!(fs::read(repo.root.join(STORE)).unwrap() == store);
}

#[test]
fn a_journal_with_no_event_left_is_named_and_not_passed_over() {
    let repo = Repo::reach("challenge");
    fs::remove_file(repo.root.join(STORE)).unwrap();
    repo.write(&repo.segment(), "Something else\n");
    has(&repo.run("list").err, &["search/.ledger/0001-", "it holds no event"]);
    assert_eq!(repo.run("verify").status, 3);
}

#[test]
fn rebuild_fails_if_a_version_is_lost_in_both_copies() {
    let repo = Repo::revised();
    let state = repo.read("state.json");
    fs::remove_dir_all(repo.root.join(".git/planlog")).unwrap();
    let journal = repo.journal();
    let events = journal.split_inclusive('\n').filter(|line| !line.starts_with(r#"{"blob""#));
    repo.write(&repo.segment(), events.collect::<String>());
    fs::remove_file(repo.path("state.json")).unwrap();
    let ran = repo.run("rebuild");
    assert_eq!(ran.status, 1);
    has(&ran.err, &["of search cannot be restored", "--accept-gaps"]);
    assert_eq!(repo.read("state.json"), state);
    repo.ok("note Onwards");
    repo.ok("rebuild --accept-gaps");
    repo.ok("verify");
}
