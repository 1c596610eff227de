//! What the released planlog writes, opened by this one. `PLANLOG_RELEASED` names that program.

use crate::evidence::{add, code, origins, owners};
use crate::harness::*;

fn old(repo: &Repo, line: &str) -> Ran {
    repo.spawn(&std::env::var("PLANLOG_RELEASED").unwrap(), line, "")
}

#[track_caller]
fn run_old(repo: &Repo, lines: &[&str]) {
    for line in lines {
        let ran = old(repo, line);
        assert_eq!(ran.status, 0, "{line}: {}", ran.err);
    }
}

fn old_plan() -> Repo {
    let repo = Repo::new();
    repo.write("spec.md", SPEC);
    run_old(&repo, &["new search", "triage --steps 9", "complete --confidence 0.9"]);
    run_old(&repo, &["complete --confidence 0.9", "finding add Slow --severity low"]);
    repo.commit();
    repo
}

#[test]
#[ignore = "needs the released program; .ci/run builds it"]
fn a_plan_opens_as_it_was_and_the_old_program_stops_at_the_first_new_event() {
    let repo = old_plan();
    run_old(&repo, &["note uncommitted"]);
    let (log, changes) = (old(&repo, "log --json").out, repo.git("status --porcelain"));
    assert_eq!(repo.log(), log);
    repo.ok("verify");
    assert_eq!(repo.git("status --porcelain"), changes);

    repo.ok("note new");
    repo.commit();
    for repo in [&repo, &repo.clone_as("clone")] {
        let journal = repo.journal();
        has(&old(repo, "note old").err, &["newer format"]);
        assert_eq!(repo.journal(), journal);
        has(&repo.log(), &["uncommitted", "new"]);
        repo.ok("verify");
    }
}

#[test]
#[ignore = "needs the released program; .ci/run builds it"]
fn a_dual_plan_whose_drafts_were_skipped_goes_on_and_breaks_no_rule() {
    let repo = Repo::new();
    repo.put(".kiln/memory/vision.md", "Store notes");
    repo.put("plan", "### Phase 1: Storage\n");
    repo.put("verdict", "Verdict: PASS\n");
    run_old(&repo, &["new kiln --workflow dual-plan", "skip --reason A", "skip --reason B"]);
    run_old(&repo, &["submit plan"]);
    repo.commit();
    has(&repo.text("submit verdict"), &["Drafts: skipped"]);
    assert_eq!(repo.ok("answer yes")["signal"], "PLAN_APPROVED");
    is_sound(&repo);
}

#[test]
#[ignore = "needs the released program; .ci/run builds it"]
fn a_brainstorm_keeps_its_stages_and_is_asked_for_all_its_documents() {
    let repo = Repo::new();
    run_old(&repo, &["new ideas --workflow brainstorm"]);
    (0..4).for_each(|_| _ = repo.ok("complete"));
    for name in ["issues.md", "research.md", "transcript.md"] {
        let path = format!(".gsd/specs/ideas/{name}");
        assert_eq!(repo.ok("next")["output"], path);
        repo.put(&path, name);
        repo.ok("save");
    }
    assert_eq!(repo.ok("complete")["stage"], "hand_off");
    is_sound(&repo);
}

#[test]
#[ignore = "needs the released program; .ci/run builds it"]
fn what_the_old_program_counted_and_the_files_lack_is_lost() {
    let repo = old_plan();
    run_old(&repo, &["note reset-away"]);
    repo.git("reset -q --hard");
    has(&old(&repo, "log").out, &["reset-away"]);
    has(&repo.run("status").err, &["lost 1 event"]);
    repo.ok("rebuild");
    has(&repo.journal(), &["reset-away"]);
    repo.ok("verify");
}

#[test]
#[ignore = "needs the released program; .ci/run builds it"]
fn branches_of_the_old_program_switch_quietly_and_merge_with_new_ones() {
    let repo = old_plan();
    repo.git("switch -qc side");
    run_old(&repo, &["note on-side"]);
    repo.commit();
    repo.git("switch -q main");
    for branch in ["main", "side", "main"] {
        repo.git(&format!("switch -q {branch}"));
        assert_eq!(repo.log().contains("on-side"), branch == "side");
        repo.ok("verify");
    }
    repo.ok("note on-main");
    repo.commit();
    repo.integrate("merge --no-edit side");
    has(&repo.clone_as("clone").log(), &["on-side", "on-main"]);
}

/// The old program has claimed W1, whose `src/words.rs` has three lines.
fn old_claim() -> Repo {
    let repo = Repo::new();
    repo.put("src/words.rs", code("old", 3));
    run_old(&repo, &["new search", "triage --steps 5", "complete --confidence 0.9"]);
    repo.write("spec.md", SPEC);
    run_old(&repo, &["complete --confidence 0.9"]);
    repo.commit();
    run_old(&repo, &["unit claim W1"]);
    repo
}

/// A clone in which someone else commits.
fn teammate(repo: &Repo) -> Repo {
    repo.clone_as("teammate").with("GIT_AUTHOR_EMAIL", "teammate@example.invalid")
}

#[test]
#[ignore = "needs the released program; .ci/run builds it"]
fn an_old_units_lines_are_found_whether_committed_before_done_or_after_it() {
    for commits_first in [true, false] {
        let repo = old_claim();
        add(&repo, "src/words.rs", &code("own", 2));
        if commits_first {
            repo.git("commit -qm code src");
        }
        run_old(&repo, &["unit done W1"]);
        if !commits_first {
            repo.git("commit -qm code src");
        }
        let commit = repo.git("rev-parse HEAD");
        assert_eq!(owners(&repo, "src/words.rs"), "- - - W1 W1");
        add(&repo, "src/words.rs", &code("later", 1));
        repo.commit();
        let clone = repo.clone_as("fresh");
        clone.git("config user.email reader@example.invalid");
        assert_eq!(owners(&clone, "src/words.rs"), "- - - W1 W1 -");
        assert_eq!([commit.trim(), "HEAD"].map(|it| origins(&clone, it)), ["W1", "-"]);
    }
}

#[test]
#[ignore = "needs the released program; .ci/run builds it"]
fn what_an_old_unit_merged_from_a_teammate_is_not_its_own() {
    for way in ["--ff-only", "--no-ff --no-edit"] {
        let repo = old_claim();
        let other = teammate(&repo);
        other.put("src/words.rs", code("theirs", 1) + &code("old", 3));
        other.put("src/theirs.rs", code("theirs", 1));
        repo.fetch(&other);
        repo.git(&format!("merge -q {way} theirs"));
        add(&repo, "src/words.rs", &code("own", 1));
        run_old(&repo, &["unit done W1"]);
        repo.commit();
        assert_eq!(owners(&repo, "src/words.rs"), "- - - - W1", "{way}");
        assert_eq!(owners(&repo, "src/theirs.rs"), "-");
        assert_eq!(["theirs", "HEAD"].map(|it| origins(&repo, it)), ["-", "W1"]);
    }
}

#[test]
#[ignore = "needs the released program; .ci/run builds it"]
fn an_old_unit_whose_edit_was_discarded_gets_no_later_commit() {
    for is_by_teammate in [true, false] {
        let repo = old_claim();
        add(&repo, "src/words.rs", &code("own", 1));
        run_old(&repo, &["unit done W1"]);
        repo.git("restore src");
        repo.commit();
        let next = if is_by_teammate { teammate(&repo) } else { repo };
        add(&next, "src/words.rs", &code("later", 1));
        next.commit();
        assert_eq!(owners(&next, "src/words.rs"), "- - - -");
        assert_eq!(origins(&next, "HEAD"), "-");
    }
}

#[test]
#[ignore = "needs the released program; .ci/run builds it"]
fn one_event_corrects_the_statuses_of_an_earlier_import() {
    let repo = Repo::new();
    repo.write(
        "state.json",
        r#"{"current_stage": "archived", "archived_at": "2026-03-01", "stages": {}}"#,
    );
    repo.write("adversarial.md", "### F1: No lock (critical)\n");
    let tasks =
        r#"{"tasks": [{"id": "T1", "status": "done", "deps": []}, {"id": "T2", "deps": ["T1"]}]}"#;
    repo.put(".gsd/specs/z/design.md", "# Design\nStatus: APPROVED\n");
    repo.put(".gsd/specs/z/task-graph.json", tasks);
    run_old(&repo, &["import"]);
    repo.commit();
    assert_eq!(repo.ok("finding list -p search")[0]["status"], "open");

    let Ran { out, err, .. } = repo.run("import");
    has(&out, &["No longer counted as open: 1 finding", "Finished already: 1 task"]);
    assert!(!err.contains("salvage"), "{err}");
    assert_eq!(repo.ok("finding list -p search")[0]["status"], "unknown");
    has(&repo.text("import"), &["nothing to bring in"]);
    has(&repo.text("unit claim -p z"), &["Claimed T2"]);
    is_sound(&repo);
}
