//! Generated files stay out of git, and any command writes those that are absent.

use std::fs;

use crate::harness::*;

fn tracked(repo: &Repo) -> Vec<String> {
    let names = repo.git("ls-files");
    let names = names.lines().map(|path| path.rsplit('/').next().unwrap());
    names.map(|name| if name.ends_with(".jsonl") { "SEGMENT" } else { name }.into()).collect()
}

#[test]
fn a_plan_adds_its_documents_one_segment_and_one_attributes_file() {
    let repo = Repo::revised();
    repo.ok("new other");
    repo.ok("triage --steps 9 --path light --reason Small -p other");
    repo.commit();
    let plan = [".gitattributes", "SEGMENT", "adversarial.md", "describe.md", "spec.md"];
    assert_eq!(tracked(&repo), [&[".gitattributes", "SEGMENT", "describe.md"], &plan[..]].concat());

    let clone = repo.clone_as("clone");
    assert_eq!(clone.run("list").err, "");
    assert!(clone.plan_files() == repo.plan_files());
    assert_eq!(clone.git("status --porcelain"), "");
}

#[test]
fn a_read_follows_a_switch_and_leaves_a_hand_edit_alone() {
    let repo = Repo::reach("specify");
    repo.commit();
    let early = repo.files();
    repo.git("switch -qc side");
    repo.advance("challenge");
    repo.commit();
    repo.append("state.json", "Mine");
    repo.git("switch -q main");
    repo.ok("status");
    assert_eq!(repo.read("HISTORY.md").as_bytes(), early[std::path::Path::new("HISTORY.md")]);
    assert!(!repo.path("work-graph.json").exists() && repo.read("state.json").ends_with("Mine"));
}

#[test]
fn what_outlives_its_plan_is_no_plan_and_nothing_to_import() {
    let repo = Repo::new();
    repo.commit();
    repo.git("switch -qc side");
    repo.ok("new search");
    repo.ok("triage --steps 9 --path light --reason Small");
    repo.commit();
    repo.git("switch -q main");
    assert!(repo.path("state.json").exists());
    assert_eq!(repo.run("list").err, "");
    repo.run("import");
    assert!(repo.segments().is_empty() && repo.git("status --porcelain").is_empty());
    assert!(
        !fs::read_to_string(repo.root.join(".claude/overrides.json")).unwrap().contains("Small")
    );
    assert_eq!(repo.run("new search").err, "");
    repo.ok("verify");
}

#[test]
fn tracked_ones_are_kept_up_by_writes_alone_and_the_way_out_is_given_once() {
    let repo = Repo::reach("specify");
    repo.git("add -f .claude/plans/search/HISTORY.md .claude/plans/search/state.json");
    repo.commit();
    let clone = repo.clone_as("clone");
    let advice = clone.run("status").err;
    has(&advice, &["rm --cached HISTORY.md state.json", "commit_generated"]);
    assert_eq!(clone.run("note Kept").err, "");
    has(&clone.read("HISTORY.md"), &["Kept"]);

    clone.git("checkout -q -- .");
    clone.ok("status");
    assert_eq!(clone.git("status --porcelain -uno"), "");
    clone.git(advice.split('`').nth(1).unwrap().strip_prefix("git ").unwrap());
    clone.commit();
    assert!(!tracked(&clone).contains(&"state.json".into()));
}

#[test]
fn a_setting_keeps_them_all_in_git() {
    let repo = Repo::reach("specify");
    repo.put("planlog.toml", "commit_generated = true\n");
    repo.ok("status");
    repo.commit();
    assert!(tracked(&repo).contains(&"state.json".into()) && !repo.path(".gitignore").exists());
    let clone = repo.clone_as("clone");
    assert_eq!(clone.run("verify").err, "");
}

#[test]
fn an_authors_own_ignore_rules_are_kept_and_stay_in_git() {
    let repo = Repo::reach("specify");
    repo.append(".gitignore", "drafts/\r\n");
    repo.write("drafts/one.md", "Confidential");
    repo.ok("save");
    repo.commit();
    has(&repo.read(".gitignore"), &["drafts/\r\n", "/state.json"]);
    assert!(tracked(&repo).contains(&".gitignore".into()));
    assert_eq!(repo.spawn("git", "grep -l -e Confidential -e current_stage", "").out, "");
}

#[test]
fn findings_reach_adversarial_md_at_the_next_review_or_move() {
    let repo = Repo::reach("challenge");
    repo.verdict(&judged("low", "both-agreed", "already-in-spec"));
    repo.commit();
    let clone = repo.clone_as("clone");
    for (repo, text) in [(&repo, "Ours"), (&clone, "Theirs")] {
        repo.ok(&format!("finding add {text} --severity low"));
        assert_eq!(repo.git("status --porcelain -uno"), "");
    }
    repo.commit();
    repo.fetch(&clone);
    repo.git("merge -q --no-edit theirs");
    repo.ok("verify");
    repo.ok("complete --confidence 0.8");
    has(&repo.read("adversarial.md"), &["Ours", "Theirs"]);
}

#[test]
fn a_name_that_another_workflow_generates_is_an_ordinary_document() {
    let repo = Repo::new();
    repo.ok("new x --workflow design");
    for file in ["premortem.md", "manifest.json", "planning_state.md", "NOTES.md"] {
        repo.put(&format!(".gsd/specs/x/{file}"), "Mine");
        repo.ok("save");
        assert_eq!(repo.text(&format!("cat {file}")), "Mine");
    }
    repo.commit();
    assert!(tracked(&repo).contains(&"manifest.json".into()));
}

#[test]
fn overrides_keep_the_entries_of_a_plan_that_cannot_be_read() {
    let repo = Repo::new();
    for name in ["search", "other"] {
        repo.ok(&format!("new {name}"));
        repo.ok(&format!("triage --steps 9 --path light --reason Of-{name} -p {name}"));
    }
    fs::remove_dir_all(repo.root.join(".git/planlog")).unwrap();
    repo.edit(&repo.segment(), "tester", "forger");
    repo.run("rebuild");
    let overrides = fs::read_to_string(repo.root.join(".claude/overrides.json")).unwrap();
    has(&overrides, &["Of-search", "Of-other"]);
}

#[test]
fn an_ignore_file_with_a_byte_order_mark_keeps_one_block_and_its_authors_rules_reach_git() {
    let repo = Repo::reach("challenge");
    let saved = format!("\u{feff}{}drafts/\n", repo.read(".gitignore")).replace('\n', "\r\n");
    repo.write(".gitignore", saved);
    repo.ok("note More");
    repo.commit();
    let rules = repo.read(".gitignore");
    assert_eq!(rules.matches("/state.json").count(), 1, "{rules}");
    has(&repo.git("show HEAD:.claude/plans/search/.gitignore"), &["drafts/"]);
}

#[test]
fn a_rule_that_is_typed_inside_planlogs_block_is_kept() {
    for end in ["# planlog:end\n", ""] {
        let repo = Repo::reach("specify");
        repo.edit(".gitignore", "# planlog:end\n", &format!("/private.md\n{end}"));
        repo.write("private.md", "Not for git.\n");
        repo.ok("note Written");
        assert_eq!(repo.read(".gitignore").matches("/private.md\n").count(), 1);
        let seen_by_git = repo.git("status --porcelain -uall");
        assert!(!seen_by_git.contains("private.md") && !seen_by_git.contains("state.json"));
        repo.ok("verify");
    }
}
