//! Plans in the folders that `planlog.toml` names.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

const RFC: &str = "\
[workflows.rfc]
folder = 'docs/rfcs'

[[workflows.rfc.stages]]
key = 'draft'
documents = ['rfc.md']

[[workflows.rfc.stages]]
key = 'build'
purpose = 'execute'
";

fn with_settings(settings: &str) -> Repo {
    let repo = Repo::new();
    repo.put("planlog.toml", settings);
    repo
}

fn moved(workflow: &str, folder: &str) -> String {
    format!("[workflows.{workflow}]\nfolder = '{folder}'\n")
}

fn has_journal(repo: &Repo, folder: &str) -> bool {
    !segments(&repo.root.join(folder)).is_empty()
}

fn names(repo: &Repo) -> Vec<String> {
    let listed = repo.ok("list --all");
    let plans = listed.as_array().unwrap().iter();
    let mut names: Vec<_> = plans.map(|plan| plan["plan"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

/// What the hook says to an edit of `file` in the conversation `one`.
fn hook_on(repo: &Repo, file: &str) -> String {
    let payload = json!({
        "session_id": "one",
        "cwd": repo.root,
        "hook_event_name": "PreToolUse",
        "tool_name": "Write",
        "tool_input": { "file_path": repo.root.join(file) },
    });
    repo.spawn("planlog", "hook", &payload.to_string()).out
}

#[test]
fn a_teams_workflow_lives_in_its_own_folder() {
    let repo = with_settings(RFC);
    repo.ok("new cache --workflow rfc");
    repo.put("docs/rfcs/cache/rfc.md", "Cache the index.\n");
    assert_eq!(repo.ok("complete")["stage"], "build");
    repo.ok("fork cache-2");
    assert!(has_journal(&repo, "docs/rfcs/cache") && has_journal(&repo, "docs/rfcs/cache-2"));
    assert!(!repo.root.join(".claude").exists());

    repo.commit();
    let clone = repo.clone_as("clone");
    assert_eq!(names(&clone), ["cache", "cache-2"]);
    assert_eq!(clone.text("cat rfc.md -p cache"), "Cache the index.\n");
    is_sound(&clone);
    assert_eq!(clone.git("status --porcelain"), "");
}

#[test]
fn the_guard_knows_a_teams_folder() {
    let repo = with_settings(RFC).with("CLAUDE_CODE_SESSION_ID", "one");
    repo.ok("new cache --workflow rfc");
    assert_eq!(hook_on(&repo, "docs/rfcs/cache/rfc.md"), "");
    has(&hook_on(&repo, "docs/rfcs/cache/state.json"), &["deny", "planlog writes state.json"]);
    has(&hook_on(&repo, "docs/index.md"), &["deny", "only the documents in docs/rfcs/cache"]);
}

#[test]
fn a_plans_own_documents_are_no_change_outside_it() {
    let repo = with_settings(RFC);
    repo.put("docs/rfcs/cache/rfc.md", "First.\n");
    repo.put("docs/index.md", "First.\n");
    repo.commit();
    repo.ok("new cache --workflow rfc");
    repo.put("docs/rfcs/cache/rfc.md", "Second.\n");
    repo.put("docs/index.md", "Second.\n");
    has(&repo.text("complete"), &["Changed outside the plan: docs/index.md\n"]);
}

#[test]
fn moving_a_built_in_workflow_leaves_its_earlier_plans_in_reach() {
    let repo = Repo::new();
    repo.ok("new before");
    repo.put("planlog.toml", moved("blueprint", "./docs/plans/"));
    repo.ok("new after");
    repo.ok("triage --steps 9 --path light --reason Small -p after");
    repo.ok("new other --workflow design");
    assert!(has_journal(&repo, ".claude/plans/before") && has_journal(&repo, "docs/plans/after"));
    assert!(has_journal(&repo, ".gsd/specs/other"));
    has(&fs::read_to_string(repo.root.join(".claude/overrides.json")).unwrap(), &["after"]);

    repo.commit();
    repo.git("mv .claude/plans/before docs/plans/before");
    repo.ok("note Moved -p before");
    repo.commit();
    for checkout in [&repo, &repo.clone_as("clone")] {
        assert_eq!(names(checkout), ["after", "before", "other"]);
        assert_eq!(checkout.ok("status -p before")["events"], 2);
        is_sound(checkout);
    }
    repo.ok("verify --since HEAD~1");
}

#[test]
fn a_hand_kept_folder_is_imported_where_it_is() {
    let repo = with_settings(&moved("design", "docs/specs"));
    repo.put("docs/specs/new/requirements.md", "Be quick.\n");
    repo.put(".gsd/specs/old/requirements.md", "Be right.\n");
    repo.ok("import");
    assert!(has_journal(&repo, "docs/specs/new") && has_journal(&repo, ".gsd/specs/old"));
    assert!(!repo.root.join("docs/specs/old").exists());
}

#[test]
fn a_workflow_with_one_plan_can_be_moved() {
    let repo = with_settings(&(moved("dual-plan", "plan/kiln") + &moved("phases", "plan/phases")));
    repo.ok("new kiln --workflow dual-plan");
    assert!(repo.root.join("plan/kiln/planning_state.md").exists());
    assert_eq!(repo.ok("next")["output"], "plan/kiln/memory/vision.md");

    repo.ok("new shipyard --workflow phases");
    repo.put("code.txt", "First.\n");
    repo.text("shipyard state-write --phase 1 --status building");
    repo.commit();
    repo.text("shipyard checkpoint first");
    repo.put("code.txt", "Second.\n");
    repo.text("shipyard state-write --phase 2");
    repo.commit();
    repo.text("shipyard rollback first");

    let read = |file: &str| fs::read_to_string(repo.root.join(file)).unwrap();
    assert_eq!(read("code.txt"), "First.\n");
    assert_eq!(serde_json::from_str::<Value>(&read("plan/phases/STATE.json")).unwrap()["phase"], 1);
    // The rollback of the code has left the log alone.
    has(&read("plan/phases/HISTORY.md"), &["Phase 2"]);
    assert!(!repo.root.join(".kiln").exists() && !repo.root.join(".shipyard").exists());
    is_sound(&repo);
}

#[test]
fn a_folder_must_be_the_plans_own_and_inside_the_checkout() {
    for (folder, cause) in [
        ("../plans", "below the top of the checkout"),
        ("/tmp/plans", "below the top of the checkout"),
        (".", "below the top of the checkout"),
        (".git/hooks", "git's own folder"),
        (".claude", "overlaps .claude/plans"),
        (".Kiln/more", "overlaps .kiln"),
    ] {
        let repo = with_settings(&moved("blueprint", folder));
        has(&repo.refused("new search", "invalid"), &["planlog.toml", cause]);
    }
    let repo = with_settings(&(moved("design", "docs/specs") + "regressions = 1\n"));
    has(&repo.refused("new search --workflow design", "invalid"), &["only its `folder`"]);
}

#[cfg(unix)]
#[test]
fn a_link_on_the_way_may_not_lead_out_or_into_git() {
    for target in ["..", ".git"] {
        let repo = with_settings(RFC);
        std::os::unix::fs::symlink(target, repo.root.join("docs")).unwrap();
        has(&repo.fails("new cache --workflow rfc", "invalid"), &["symbolic link"]);
        assert!(!repo.root.join(target).join("rfcs").exists());
    }
}

#[test]
fn a_plan_is_not_dropped_in_silence_with_its_setting() {
    let repo = with_settings(RFC);
    repo.ok("new cache --workflow rfc");
    repo.commit();
    let clone = repo.clone_as("clone");

    repo.put("planlog.toml", "");
    let noted = repo.run("note Still");
    assert_eq!(noted.status, 0, "{}", noted.err);
    has(&noted.err, &["cache is in docs/rfcs", "a fresh clone will not find it"]);
    // A change that hides a plan does not pass for one that leaves it alone.
    has(&repo.run("verify --since HEAD").out, &["docs/rfcs/cache, which planlog.toml no longer"]);

    clone.put("planlog.toml", "[workflows.rfc\n");
    has(&clone.run("list").err, &["Warning: planlog.toml cannot be read"]);
    has(&clone.fails("verify", "invalid"), &["planlog.toml cannot be read"]);
}

#[test]
fn a_table_can_ask_for_a_confidence() {
    let repo = with_settings(&RFC.replace("folder =", "confidence = true\nfolder ="));
    repo.ok("new cache --workflow rfc");
    repo.put("docs/rfcs/cache/rfc.md", "Cache the index.\n");
    has(&repo.refused("complete", "not_ready"), &["needs a confidence"]);
    assert_eq!(repo.ok("complete --confidence 0.7")["stage"], "build");
}

#[test]
fn a_tracked_plan_that_no_setting_leads_to_is_named() {
    let repo = with_settings(RFC);
    repo.ok("new cache --workflow rfc --summary hunter2hunter2");
    repo.put("planlog.toml", "");
    repo.commit();
    has(&hook_on(&repo, "docs/rfcs/cache/state.json"), &["deny", "planlog writes state.json"]);

    let clone = repo.clone_as("clone");
    clone.ok("new other");
    for checkout in [&repo, &clone] {
        has(&checkout.run("verify").err, &["git tracks a journal in docs/rfcs/cache"]);
    }
    has(&clone.fails("redact hunter2hunter2", "not_found"), &["docs/rfcs/cache holds the text"]);
}

#[test]
fn a_misspelt_workflow_is_refused() {
    let repo = with_settings(&moved("blueprnt", "docs/plans"));
    has(&repo.refused("new search", "invalid"), &["`blueprnt` has no stages", "blueprint"]);
}

#[test]
fn the_teams_other_files_in_a_root_are_no_plans() {
    let repo = with_settings(&moved("design", "docs")).with("CLAUDE_CODE_SESSION_ID", "one");
    repo.put("docs/api/index.md", "First.\n");
    repo.put("docs/guide", "A file.\n");
    repo.commit();
    has(&repo.refused("new api --workflow design", "exists"), &["docs/api has other files"]);
    has(&repo.refused("new guide --workflow design", "invalid"), &["docs/guide is a file"]);

    repo.ok("new search --workflow design");
    has(&hook_on(&repo, "docs/api/index.md"), &["deny", "no file may be edited"]);
    repo.put("docs/api/index.md", "Second.\n");
    has(&repo.text("complete"), &["Changed outside the plan: docs/api/index.md"]);
}

#[test]
fn a_workflow_with_one_plan_does_not_take_over_a_folder() {
    let repo = with_settings(&moved("phases", "docs"));
    repo.put("docs/ROADMAP.md", "Ours.\n");
    repo.put("docs/notes.md", "Ours.\n");
    has(&repo.refused("new shipyard --workflow phases", "exists"), &["such as notes.md"]);
    repo.refused("shipyard state-write --phase 1", "exists");
}

#[test]
fn archiving_takes_no_ignored_file_into_git() {
    for rule in [".claude/plans/search/", "/.claude/plans/search/private.md"] {
        let repo = Repo::new();
        repo.put(".gitignore", rule);
        repo.ok("new search");
        repo.write("private.md", "Not for git.\n");
        repo.ok("abandon --reason Done");
        has(&repo.fails("new search --archive", "not_allowed"), &["but would track it as"]);
        assert_eq!(repo.read("private.md"), "Not for git.\n");
        assert!(!repo.git("status --porcelain -uall").contains("private.md"));

        repo.put(".gitignore", rule.replace("search", "search*"));
        assert_eq!(repo.ok("new search --archive")["events"], 1);
        assert!(!repo.git("status --porcelain -uall").contains("private.md"));
    }
}

#[test]
fn branches_from_before_a_move_keep_their_claims_and_lose_nothing() {
    let repo = Repo::reach("execute");
    repo.commit();
    repo.git("switch -qc worker");
    repo.ok("unit claim W1 --actor agent:one");
    repo.commit();
    repo.git("switch -q main");
    repo.put("planlog.toml", moved("blueprint", "plan"));
    fs::create_dir(repo.root.join("plan")).unwrap();
    repo.git("mv .claude/plans/search plan/search");
    repo.ok("note Moved");
    repo.commit();
    has(&repo.refused("unit claim W1 --actor agent:two", "claimed"), &["worker"]);

    repo.git("switch -q worker");
    let status = repo.run("status");
    assert!(status.status == 0 && !status.err.contains("Warning"), "{}", status.err);
    repo.ok("verify");
}
