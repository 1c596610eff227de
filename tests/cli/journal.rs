//! Which events count after git has been at a journal: gone, lost, damaged, gaps and strays.

use std::fs;

use crate::harness::*;

fn committed_plan() -> Repo {
    let repo = Repo::reach("challenge");
    repo.commit();
    repo
}

fn commit_notes(repo: &Repo, notes: &[&str]) {
    for note in notes {
        repo.ok(&format!("note {note}"));
        repo.commit();
    }
}

#[track_caller]
fn is_quiet(repo: &Repo) {
    assert_eq!(repo.run("status").err, "");
    repo.ok("verify");
}

#[track_caller]
fn is_troubled(repo: &Repo, words: &[&str]) {
    for line in ["status", "list", "log"] {
        has(&repo.run(line).err, words);
    }
    assert_eq!(repo.run("verify").status, 3);
}

#[test]
fn a_segment_never_changes_once_git_has_had_it() {
    let repo = Repo::reach("challenge");
    repo.commit();
    for (give, take_back) in [
        ("add -A", "status"),
        ("add -A", "reset -q"),
        ("stash -qu", "stash pop -q"),
        ("add -A", "commit -qm More"),
    ] {
        repo.ok("note before");
        let (segment, count) = (repo.segment(), repo.segments().len());
        let bytes = repo.read(&segment);
        repo.git(give);
        repo.git(take_back);
        repo.ok("note after");
        assert!(repo.read(&segment) == bytes && repo.segments().len() == count + 1, "{give}");
    }
    // Work on other files is no reason for a new one.
    let count = repo.segments().len();
    repo.put("code.rs", "");
    repo.git("add code.rs");
    repo.ok("note more");
    assert_eq!(repo.segments().len(), count);
}

#[test]
fn what_git_takes_away_is_left_out_quietly() {
    for (away, back) in [
        ("switch -q --detach HEAD~", "switch -q main"),
        ("reset -q --hard HEAD~", "reset -q --hard ORIG_HEAD"),
        ("revert -n HEAD", "revert --abort"),
    ] {
        let repo = committed_plan();
        commit_notes(&repo, &["taken"]);
        repo.git(away);
        assert!(!repo.log().contains("taken") && !repo.read("HISTORY.md").contains("taken"));
        is_quiet(&repo);
        repo.git(back);
        has(&repo.log(), &["taken"]);
        is_quiet(&repo);
    }
    let repo = committed_plan();
    repo.ok("note stashed");
    repo.git("stash -qu");
    assert!(!repo.log().contains("stashed"));
    is_quiet(&repo);
}

#[test]
fn a_hard_reset_leaves_unstaged_events_alone() {
    let repo = committed_plan();
    repo.ok("note unstaged");
    repo.git("reset -q --hard");
    repo.git("checkout -q -- .");
    has(&repo.log(), &["unstaged"]);
    is_quiet(&repo);
}

#[test]
fn lost_events_are_missed_aloud_and_come_back_only_on_request() {
    for lose in [&["clean -qfd"][..], &["add -A", "reset -q --hard"]] {
        let repo = committed_plan();
        repo.ok("note hunter2");
        for line in lose {
            repo.git(line);
        }
        is_troubled(&repo, &["lost 1 event", "--forget-lost"]);
        repo.ok("note later");
        assert!(!repo.log().contains("hunter2") && !repo.journal().contains("hunter2"));
        has(&repo.text("audit"), &["set_aside", "hunter2"]);
        has(&repo.run("rebuild").err, &["Put back", "hunter2", "planlog redact"]);
        has(&repo.log(), &["hunter2", "later"]);
        is_quiet(&repo);
    }
}

#[test]
fn lost_events_can_be_let_go() {
    let repo = committed_plan();
    repo.ok("note hunter2");
    repo.git("clean -qfd");
    repo.ok("rebuild --forget-lost");
    is_quiet(&repo);
    repo.ok("rebuild");
    assert!(!repo.journal().contains("hunter2"));
}

#[test]
fn events_that_a_commit_holds_only_in_part_are_lost() {
    let repo = committed_plan();
    repo.ok("note first");
    // A tool takes a snapshot with an index of its own, which planlog cannot see.
    let snapshot = repo.with("GIT_INDEX_FILE", repo.root.join(".git/other").to_str().unwrap());
    snapshot.git("add -A");
    let commit = repo.git(&format!("commit-tree -m Snapshot {}", snapshot.git("write-tree")));
    repo.git(&format!("update-ref refs/snapshots/one {commit}"));
    repo.ok("note second");
    repo.git("clean -qfd");
    is_troubled(&repo, &["lost 2 events"]);
}

#[test]
fn a_tracked_segment_that_is_deleted_is_lost_until_that_is_staged() {
    let repo = committed_plan();
    commit_notes(&repo, &["last"]);
    let clone = repo.clone_as("clone");
    for repo in [&repo, &clone] {
        let whole = repo.journal();
        fs::remove_file(repo.path(&repo.segment())).unwrap();
        is_troubled(repo, &["rebuild"]);
        repo.ok("rebuild");
        assert_eq!(repo.journal(), whole);
        fs::remove_file(repo.path(&repo.segment())).unwrap();
        repo.git("add -A");
        is_quiet(repo);
    }
}

#[test]
fn a_plan_whose_journal_git_has_is_not_imported_afresh() {
    let repo = committed_plan();
    fs::remove_dir_all(repo.root.join(".git/planlog")).unwrap();
    fs::remove_file(repo.path(&repo.segment())).unwrap();
    has(&repo.refused("status", "damaged"), &["git tracks it", "rebuild"]);
    repo.run("import");
    repo.refused("new search", "damaged");
    assert!(repo.segments().is_empty());
}

#[test]
fn a_committed_edit_is_damage_and_the_sound_copy_counts_in_any_clone() {
    type Harm = fn(&str) -> String;
    let harms: [Harm; 3] = [
        |text| text.replace("words.rs", "tokens.rs"),
        |text| text.split_inclusive('\n').filter(|line| !line.contains("triaged")).collect(),
        |text| text.split_inclusive('\n').filter(|line| !line.starts_with(r#"{"blob""#)).collect(),
    ];
    for harm in harms {
        let repo = committed_plan();
        let (segment, log) = (repo.segment(), repo.log());
        let sound = repo.read(&segment);
        repo.write(&segment, harm(&sound));
        fs::remove_file(repo.path("describe.md")).unwrap();
        repo.commit();
        for repo in [&repo, &repo.clone_as("clone")] {
            assert_eq!(repo.log(), log);
            is_troubled(repo, &["The sound copy counts"]);
            repo.ok("note onwards");
            assert_eq!(repo.git("status --porcelain -uno"), "", "a write mended a tracked file");
            repo.ok("rebuild");
            assert_eq!(repo.read(&segment), sound);
            is_quiet(repo);
        }
    }
}

#[test]
fn a_cut_in_a_fresh_clone_is_found_by_the_staged_copy() {
    let repo = committed_plan();
    let clone = repo.clone_as("clone");
    let first = clone.journal().lines().next().unwrap().to_owned();
    clone.write(&clone.segment(), first + "\n");
    assert_eq!(clone.log(), repo.log());
    is_troubled(&clone, &["it lacks 3 events"]);
}

#[test]
fn text_that_was_taken_out_of_a_journal_reaches_no_tracked_file() {
    let repo = committed_plan();
    repo.ok("finding add 'Uses hunter2' --severity low");
    repo.commit();
    repo.edit(&repo.segment(), "hunter2", "XXX");
    repo.commit();
    repo.ok("skip --reason Short");
    for line in ["fork copy", "replay --out copy", "report --out page.html"] {
        repo.refused(line, "damaged");
    }
    repo.commit();
    assert_eq!(repo.spawn("git", "grep -l hunter2", "").out, "");

    repo.ok("redact hunter2");
    repo.commit();
    is_quiet(&repo);
    assert_eq!(repo.spawn("git", "grep -l hunter2", "").out, "");
}

#[test]
fn a_document_that_was_removed_with_git_is_not_put_back_by_a_write() {
    let repo = committed_plan();
    repo.git("rm -q .claude/plans/search/describe.md");
    has(&repo.run("note More").err, &["describe.md was removed with git"]);
    assert!(repo.run("note Again").err.is_empty() && !repo.path("describe.md").exists());
    repo.ok("rebuild");
    assert!(repo.path("describe.md").exists());
}

#[test]
fn later_events_count_across_a_gap_which_can_be_accepted() {
    let repo = committed_plan();
    commit_notes(&repo, &["mistaken", "second", "third"]);
    repo.git("revert --no-edit HEAD~2");
    is_troubled(&repo, &["1 gap", "--accept-gaps"]);
    repo.ok("note fourth");
    let log = repo.text("log");
    let places = ["second", "third", "fourth"].map(|note| log.find(note).unwrap());
    assert!(places.is_sorted() && !log.contains("mistaken"), "{log}");
    repo.ok("rebuild --accept-gaps");
    repo.commit();
    is_quiet(&repo);
    is_quiet(&repo.clone_as("clone"));
}

#[test]
fn a_picked_commit_brings_its_own_blobs_and_no_move_that_cannot_hold() {
    let repo = committed_plan();
    repo.git("switch -qc side");
    repo.ok("skip --reason First");
    repo.commit();
    repo.ok("skip --reason Second");
    repo.write("notes.md", "Picked");
    repo.ok("save");
    repo.commit();
    repo.git("switch -q main");
    repo.git("cherry-pick side");
    let clone = repo.clone_as("clone");
    fs::remove_file(clone.path("notes.md")).unwrap();
    assert_eq!(clone.ok("status")["stage"], "challenge");
    assert_eq!(clone.text("cat notes.md"), "Picked");
}

#[test]
fn a_stray_is_left_out_and_named_with_its_branch() {
    let repo = committed_plan();
    repo.git("switch -qc side");
    commit_notes(&repo, &["first"]);
    repo.ok("note second");
    repo.git("switch -q main");
    is_troubled(&repo, &["stray", "branch side"]);
    repo.ok("note on-main");
    assert!(!repo.log().contains("second"));
    repo.git("switch -q side");
    has(&repo.log(), &["first", "second"]);
    is_quiet(&repo);
}

#[test]
fn a_moved_plan_loses_nothing_and_its_strays_are_sent_after_it() {
    let repo = committed_plan();
    repo.ok("note uncommitted");
    let stray = repo.segment();
    fs::rename(repo.path(""), repo.path("../find")).unwrap();
    has(&repo.text("log -p find"), &["uncommitted"]);
    assert_eq!(repo.run("list").err, "");

    repo.write(&stray, fs::read(repo.root.join(".claude/plans/find").join(&stray)).unwrap());
    has(&repo.run("list").err, &["stray", "belongs in .claude/plans/find/.ledger"]);
}

#[test]
fn a_commit_that_passes_over_new_events_is_pointed_out_once() {
    let repo = committed_plan();
    repo.ok("note behind");
    repo.git("commit -qam Code --allow-empty");
    has(&repo.run("status").err, &["passed over", "git add .claude/plans/search/.ledger"]);
    is_quiet(&repo);
}

#[test]
fn a_plan_outside_a_sparse_checkout_still_owns_its_name() {
    let repo = committed_plan();
    repo.git("sparse-checkout set src");
    assert_eq!(repo.run("list").err, "");
    has(&repo.refused("new search", "exists"), &["git sparse-checkout add"]);
    has(&repo.refused("status -p search", "not_found"), &["git sparse-checkout add"]);
}

#[cfg(unix)]
#[test]
fn a_filter_that_changes_the_bytes_makes_nothing_look_lost() {
    let repo = Repo::reach("challenge");
    repo.put(".git/info/attributes", "*.jsonl filter=turn\n");
    for way in ["clean", "smudge"] {
        repo.git(&format!("config filter.turn.{way} 'tr a-zA-Z n-za-mN-ZA-M'"));
    }
    repo.commit();
    commit_notes(&repo, &["one", "two"]);
    assert_eq!(repo.segments().len(), 3);
    repo.git("reset -q --hard HEAD~");
    is_quiet(&repo);
}

#[test]
fn expect_covers_every_head() {
    let repo = committed_plan();
    repo.git("switch -qc side");
    commit_notes(&repo, &["theirs"]);
    let theirs = repo.ok("status")["head"].clone();
    repo.git("switch -q main");
    commit_notes(&repo, &["ours"]);
    let ours = repo.ok("status")["head"].clone();
    repo.git("merge -q --no-edit side");
    for head in [ours, theirs] {
        repo.refused(&format!("note Late --expect {head}"), "moved");
    }
    let both = repo.ok("status")["head"].clone();
    has(&repo.text(&format!("log --at {both}")), &["ours", "theirs"]);
    repo.ok(&format!("note Now --expect {both}"));
}

#[test]
fn two_redactions_of_one_event_both_hold_however_git_merges_them() {
    for strategy in ["", "-X ours", "-X theirs"] {
        let repo = Repo::reach("challenge");
        repo.write("notes.md", "Use alpha-secret here.\n\n\n\n\n\n\nAnd beta-secret there.\n");
        repo.ok("save");
        repo.ok("note 'alpha-secret and beta-secret stay apart'");
        repo.commit();
        let clone = repo.clone_as("clone");
        repo.ok("redact alpha-secret");
        repo.commit();
        clone.ok("redact beta-secret");
        repo.fetch(&clone);
        repo.integrate(&format!("merge --no-edit {strategy} theirs"));
        assert_eq!(repo.spawn("git", "grep -l -e -secret", "").out, "", "{strategy}");
        for repo in [&repo, &repo.clone_as("third")] {
            has(&repo.log(), &["[redacted] and [redacted] stay apart"]);
            has(&repo.text("cat notes.md"), &["Use [redacted] here", "And [redacted] there"]);
            is_quiet(repo);
        }
        let store = fs::read(repo.root.join(STORE)).unwrap();
        assert!(!String::from_utf8_lossy(&store).contains("-secret") && !repo.salvaged("-secret"));
    }
}

#[test]
fn a_failure_of_git_is_not_remembered_as_an_answer() {
    let repo = committed_plan();
    commit_notes(&repo, &["last"]);
    let clone = repo.clone_as("clone");
    fs::remove_file(clone.path(&clone.segment())).unwrap();
    let without = clone.with("PATH", "/nonexistent");
    has(&without.run("list").err, &["git could not be run"]);
    assert_eq!(without.run("verify").status, 3);
    is_troubled(&clone, &["git tracks it"]);
    fs::remove_dir_all(clone.path("")).unwrap();
    assert_eq!(without.run("verify").status, 3);
}

#[test]
fn events_in_a_stash_are_lost_when_it_is_dropped() {
    for stash in [&["stash -qu"][..], &["add -A", "stash -q"]] {
        let repo = committed_plan();
        repo.ok("note precious");
        for line in stash {
            repo.git(line);
        }
        is_quiet(&repo);
        repo.git("stash drop -q");
        is_troubled(&repo, &["lost 1 event"]);
    }
}

#[test]
fn a_stray_whose_history_is_stashed_says_so() {
    let repo = committed_plan();
    repo.ok("note staged");
    repo.git("add -A");
    repo.ok("note unstaged");
    repo.git("stash -q");
    is_troubled(&repo, &["stray", "git stash pop"]);
}

#[test]
fn a_renamed_plan_keeps_its_sound_copy_and_what_it_has_lost() {
    let repo = committed_plan();
    commit_notes(&repo, &["original"]);
    repo.edit(&repo.segment(), "original", "altered");
    repo.commit();
    repo.ok("note cleaned");
    repo.git("clean -qfd");
    repo.git("mv .claude/plans/search .claude/plans/find");
    repo.commit();
    let said = repo.run("status -p find").err;
    has(&said, &["The sound copy counts", "lost 1 event", "rebuild -p find"]);
    has(&repo.clone_as("clone").run("status").err, &["The sound copy counts"]);
    repo.ok("rebuild");
    has(&repo.log(), &["original", "cleaned"]);
    is_quiet(&repo);
}

#[test]
fn what_a_plan_has_lost_follows_it_back_to_its_first_name() {
    let repo = committed_plan();
    repo.git("mv .claude/plans/search .claude/plans/find");
    repo.commit();
    repo.ok("note cleaned -p find");
    repo.git("clean -qfd");
    repo.git("mv .claude/plans/find .claude/plans/search");
    repo.commit();
    has(&repo.run("status -p search").err, &["lost 1 event", "rebuild -p search"]);
    repo.ok("rebuild -p search");
    has(&repo.log(), &["cleaned"]);
}

#[test]
fn the_first_command_over_all_plans_sees_what_a_removed_plan_leaves_to_its_copy() {
    let removed_beside_its_copy = || {
        let repo = committed_plan();
        repo.spawn("cp", "-R .claude/plans/search .claude/plans/find", "");
        repo.commit();
        repo.ok("list");
        repo.ok("note cleaned -p search");
        repo.git("clean -qfd");
        repo.git("rm -rq .claude/plans/search");
        repo.git("commit -qm removed");
        repo
    };
    for command in ["list", "status"] {
        let said = removed_beside_its_copy().run(command).err;
        has(&said, &["lost 1 event", "rebuild -p find"]);
    }
    let repo = removed_beside_its_copy();
    repo.ok("rebuild");
    has(&repo.ok("log -p find").to_string(), &["cleaned"]);
}

#[test]
fn a_plain_rename_is_no_fault() {
    let repo = committed_plan();
    repo.git("mv .claude/plans/search .claude/plans/find");
    repo.ok("verify");
    assert_eq!(repo.run("note More").err, "");
}

#[test]
fn verify_finds_a_last_line_that_a_commit_has_cut_off() {
    let repo = Repo::reach("challenge");
    repo.ok("note unwelcome");
    repo.commit();
    let journal = repo.journal();
    repo.write(&repo.segment(), &journal[..=journal.trim_end().rfind('\n').unwrap()]);
    repo.commit();
    let clone = repo.clone_as("clone");
    has(&clone.run("verify").out, &["it lacks 1 event"]);
    has(&clone.log(), &["unwelcome"]);
}

#[test]
fn a_claim_in_a_stray_still_holds() {
    let repo = Repo::reach("execute");
    repo.commit();
    repo.git("switch -qc side");
    commit_notes(&repo, &["first"]);
    repo.ok("unit claim W1 --actor agent:w");
    repo.git("switch -q main");
    has(&repo.refused("unit claim W1", "claimed"), &["branch side"]);
}

#[test]
fn the_opening_brief_warns_of_lost_events() {
    let repo = committed_plan();
    repo.ok("note cleaned");
    repo.git("clean -qfd");
    let payload = r#"{"hook_event_name": "SessionStart", "session_id": "s"}"#;
    has(&repo.spawn("planlog", "hook", payload).out, &["lost 1 event"]);
}
