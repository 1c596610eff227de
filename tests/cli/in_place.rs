//! Plans of spec-kit, OpenSpec and Kiro, followed where they are.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

const FEATURE: &str = "specs/001-export";
const FEATURE_TASKS: &str = "\
# Tasks: Export

## Phase 1: Setup
- [X] T001 Add the module in src/export.rs

## Phase 2: Formats
- [ ] T002 [P] Write CSV in src/formats.rs
- [ ] T003 [P] Write JSON in src/formats.rs
";
const RESEARCH: &str =
    "## R1: Quoting\n**Decision**: Quote every cell\n**Rationale**: Commas are common\n";
const CHANGE: &str = "openspec/changes/add-limits";
const ARCHIVED: &str = "openspec/changes/archive/2026-03-01-add-limits";
const TASKS: &str = "## 1. Limits\n- [x] 1.1 Count requests\n- [ ] 1.2 Refuse in `src/limit.rs`\n- [ ] 1.3 Document it\n";

impl Repo {
    fn put_feature(&self, folder: &str) {
        let spec = "# Export\n\n## Clarifications\n- Q: Who may export? → A: Owners\n";
        self.put(&format!("{folder}/spec.md"), spec);
        self.put(&format!("{folder}/research.md"), RESEARCH);
        self.put(&format!("{folder}/tasks.md"), FEATURE_TASKS);
    }

    fn put_change(&self, folder: &str) {
        self.put(&format!("{folder}/proposal.md"), "## Why\nOne client can use it all.\n");
        self.put(&format!("{folder}/specs/limits/spec.md"), "## ADDED Requirements\n");
        self.put(&format!("{folder}/tasks.md"), TASKS);
    }

    fn put_kiro_spec(&self, folder: &str) {
        self.put(&format!("{folder}/requirements.md"), "### Requirement 1\nIt searches.\n");
        self.put(&format!("{folder}/tasks.md"), "- [ ] 1. Index the notes\n- [ ] 2. Search them\n");
    }

    fn archive_change(&self) {
        fs::create_dir_all(self.root.join("openspec/changes/archive")).unwrap();
        fs::rename(self.root.join(CHANGE), self.root.join(ARCHIVED)).unwrap();
    }

    fn file_text(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    /// Each plan as `name state`, in order of name.
    fn plan_states(&self) -> Vec<String> {
        let plans = self.ok("list --all");
        let line = |plan: &Value| format!("{} {}", plan["plan"], plan["state"]).replace('"', "");
        let mut lines: Vec<_> = plans.as_array().unwrap().iter().map(line).collect();
        lines.sort();
        lines
    }

    #[track_caller]
    fn gives_no_warning(&self) {
        for line in ["list --all", "verify"] {
            let ran = self.run(line);
            assert_eq!((ran.status, ran.err.as_str()), (0, ""), "{line}: {}", ran.out);
        }
    }
}

#[test]
fn a_dry_run_finds_the_plans_says_what_matters_and_writes_nothing() {
    let repo = Repo::new();
    repo.put_feature(FEATURE);
    repo.put_change(ARCHIVED);
    repo.put_kiro_spec(".kiro/specs/notes/search");
    repo.put("openspec/specs/limits/spec.md", "## Requirements\n");
    repo.put("specs/models/user_spec.rb", "describe User\n");
    has(&repo.refused("status", "not_found"), &["import --dry-run"]);
    let before = tree(&repo.root);
    has(
        &repo.at("specs/models").text("import --dry-run"),
        &[
            "3 plans (kiro, openspec, spec-kit): 2 of 8 tasks done, 2 decisions",
            "001-export             1 of 3 done  active",
            "001-export: T002, T003 share src/formats.rs",
            "Archived with open tasks\n  2026-03-01-add-limits: 2 open tasks",
            "Nothing was changed.",
        ],
    );
    let shared =
        json!([{"file": "src/formats.rs", "tasks": ["T002", "T003"], "open": ["T002", "T003"]}]);
    assert_eq!(repo.ok("import --dry-run")["plans"][0]["followed"]["shared_files"], shared);
    assert!(tree(&repo.root) == before);
}

#[test]
fn following_adds_only_a_journal_and_every_clone_finds_the_plan() {
    let repo = Repo::new();
    repo.put_feature(FEATURE);
    repo.put_feature("specs/002-left-alone");
    repo.put(&format!("{FEATURE}/screen.png"), b"\x89PNG\0");
    repo.commit();
    assert_eq!(repo.ok(&format!("import {FEATURE}/tasks.md"))["plans"][0]["recorded"]["files"], 3);
    repo.ok("decide Format --chosen CSV --reason 'Everyone reads it'");
    let added = repo.git("status --porcelain -uall --ignored");
    assert!(added.lines().all(|line| line.starts_with("?? specs/001-export/.ledger/")), "{added}");
    assert_eq!(repo.ok("import -p 001-export")["plans"][0]["outcome"], "unchanged");
    has(&repo.refused("status -p 002-left-alone", "not_found"), &["import -p 002-left-alone"]);
    repo.commit();

    let clone = repo.clone_as("clone");
    let below = clone.at("specs/002-left-alone");
    assert_eq!(below.plan_states(), ["001-export active"]);
    below.ok("unit claim T002 -p 001-export");
    clone.put("src/formats.rs", "pub fn write_csv(rows: &[Row]) {}\n");
    below.ok("unit done T002");
    let ticked = FEATURE_TASKS.replace("[ ] T002", "[x] T002");
    assert_eq!(clone.file_text(&format!("{FEATURE}/tasks.md")), ticked);
    let origin = &clone.ok("why src/formats.rs:1")["origins"][0];
    assert_eq!((&origin["plan"], &origin["unit"]), (&json!("001-export"), &json!("T002")));
    clone.gives_no_warning();

    let guard = |file: &str| {
        let input = json!({"file_path": clone.root.join(FEATURE).join(file)});
        let call = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": clone.root,
            "tool_name": "Write", "tool_input": input});
        let ran = clone.spawn("planlog", "hook", &call.to_string());
        ran.out + &ran.err
    };
    has(&guard(".ledger/0001.jsonl"), &["planlog writes .ledger/0001.jsonl"]);
    assert_eq!(guard("tasks.md") + &guard("HISTORY.md"), "");
}

#[test]
fn work_that_was_over_is_not_dated_today_or_given_to_the_importer() {
    let repo = Repo::new();
    repo.put_change(ARCHIVED);
    repo.put_feature(FEATURE);
    repo.put(&format!("{FEATURE}/tasks.md"), FEATURE_TASKS.replace("[ ]", "[x]"));
    repo.ok("import");
    assert_eq!(repo.plan_states(), ["001-export complete", "2026-03-01-add-limits archived"]);
    assert!(!repo.text("log --json -p 001-export").contains("unit_done"));
    assert!(!steady(&repo.text("status -p 001-export")).contains("TIME"));
    has(&repo.text("audit"), &["no date", "2 open tasks", "as of 2026-03-01", "(author unknown)"]);
}

#[test]
fn a_folder_is_followed_before_it_has_tasks() {
    let repo = Repo::new();
    repo.put(
        &format!("{FEATURE}/spec.md"),
        "## Clarifications\n- Q: Who may export? → A: Owners\n",
    );
    has(&repo.text("import"), &["no list yet", "1 decision"]);
    has(&repo.text("next"), &["Have spec-kit make it"]);
    repo.put_feature(FEATURE);
    has(&repo.text("next"), &["tasks.md is there now", "planlog save"]);
    has(&repo.text("unit claim"), &["Claimed T002"]);
    assert_eq!(repo.ok("decisions").as_array().unwrap().len(), 2);
    assert!(!repo.text("audit").contains("spec_changed"));
}

#[test]
fn edits_add_decisions_once_and_a_late_change_to_the_spec_is_audited() {
    let repo = Repo::new();
    repo.put_feature(FEATURE);
    repo.ok("import");
    let research = format!("{FEATURE}/research.md");
    let edited = format!(
        "## R1: Size\n**Decision**: Stream it\n\n{}",
        RESEARCH.replace("R1: Quoting", "R2: Quotes")
    );
    repo.put(&research, edited.replace('\n', "\r\n"));
    repo.ok("note 'Read the research'");
    repo.put(&research, edited.replace("Stream it", "Cap it") + "\n## Fonts\n**Decision**:\n");
    repo.put(&format!("{FEATURE}/spec.md"), "# Export\n\nOnly for paying users.\n");
    has(&repo.text("save"), &["research.md: line 9 looks like a decision"]);
    let decisions = repo.ok("decisions");
    let stands =
        |it: &Value| (it["chosen"].as_str().unwrap().to_owned(), it["superseded_by"].is_null());
    let found: Vec<_> = decisions.as_array().unwrap().iter().map(stands).collect();
    let expected =
        [("Quote every cell", true), ("Owners", true), ("Stream it", false), ("Cap it", true)];
    assert_eq!(found, expected.map(|(chosen, stands)| (chosen.to_owned(), stands)));
    has(&repo.text("audit"), &["spec_changed: spec.md changed after the work began"]);
}

#[test]
fn the_history_moves_to_the_archive_whatever_git_has_of_it() {
    for (commits_before, commits_after) in
        [(false, false), (true, false), (false, true), (true, true)]
    {
        let repo = Repo::new();
        repo.put_change(CHANGE);
        repo.ok("import");
        if commits_before {
            repo.commit();
        }
        repo.ok("unit claim 1.2");
        repo.put("src/limit.rs", "pub fn refuse(client: &Client) {}\n");
        repo.ok("unit done 1.2");
        let log = repo.text("log");
        repo.archive_change();
        if commits_after {
            repo.commit();
            let clone = repo.clone_as("clone");
            clone.gives_no_warning();
            assert_eq!(clone.text("log -p add-limits"), log);
        }
        repo.gives_no_warning();
        assert_eq!(repo.plan_states(), ["2026-03-01-add-limits archived"]);
        assert_eq!(repo.text("log -p add-limits"), log);
        assert_eq!(repo.ok("why src/limit.rs")["origins"].as_array().unwrap().len(), 1);
        has(&repo.run("audit").err, &["OpenSpec has archived 2026-03-01-add-limits"]);

        repo.ok("note 'Shipped without the manual' -p add-limits");
        has(&repo.text("audit"), &["1 plan: 1 open_tasks.", "1.3 “Document it”"]);
        has(&repo.refused("reopen", "closed"), &["Move its folder back to openspec/changes"]);
        repo.commit();
        repo.gives_no_warning();
    }
}

#[test]
fn ticks_made_before_the_move_count_and_the_name_can_be_used_again() {
    let repo = Repo::new();
    repo.put_change(CHANGE);
    repo.ok("import");
    repo.commit();
    repo.put(&format!("{CHANGE}/tasks.md"), TASKS.replace("[ ]", "[x]"));
    repo.archive_change();
    repo.put_change(CHANGE);
    repo.ok("import");
    assert_eq!(repo.plan_states(), ["2026-03-01-add-limits archived", "add-limits active"]);
    has(&repo.text("audit"), &["2 plans: nothing to report"]);
    assert_eq!(repo.ok("status -p add-limits")["events"], 2);
    repo.commit();
    repo.ok("verify --since HEAD~");
    repo.git("checkout -q HEAD~");
    assert_eq!(repo.plan_states(), ["add-limits active"]);
    repo.gives_no_warning();
}

#[test]
fn a_plan_in_an_unusual_place_is_named_in_the_settings() {
    let repo = Repo::new();
    repo.put("planlog.toml", "assessments = false\r\n[audit]\r\nforbid = []");
    repo.put_kiro_spec(".kiro/specs/notes/full text");
    repo.put_kiro_spec(".kiro/specs/notes/tags");
    repo.put_change(&format!("apps/api/{CHANGE}"));
    repo.ok("import");
    repo.ok("import apps/api");
    assert_eq!(
        repo.file_text("planlog.toml").replace("\r\n", "|"),
        "assessments = false|[audit]|forbid = []||[[follow]]|folder = \".kiro/specs/notes\"||\
         [[follow]]|folder = \"apps/api/openspec/changes\"|"
    );
    repo.at("apps/api").archive_change();
    repo.commit();
    let clone = repo.clone_as("clone");
    assert_eq!(
        clone.plan_states(),
        ["2026-03-01-add-limits archived", "full text active", "tags active"]
    );
    clone.gives_no_warning();

    repo.put_feature("at-the-top");
    has(&repo.fails("import at-the-top", "invalid"), &["top of the checkout"]);
}

#[test]
fn one_name_is_one_plan() {
    let repo = Repo::new();
    repo.put_change(CHANGE);
    repo.put_kiro_spec(".kiro/specs/add-limits");
    repo.put_kiro_spec(".kiro/specs/search");
    repo.ok("new search");
    let ran = repo.run("import");
    assert_eq!(ran.status, 1);
    has(
        &ran.out,
        &[
            ".kiro/specs/search: cannot be imported: .claude/plans/search has the same name",
            "openspec/changes/add-limits: cannot be imported: .kiro/specs/add-limits has the same",
        ],
    );
    assert!(!repo.root.join(CHANGE).join(".ledger").exists());

    repo.git("add -A");
    repo.git("mv .kiro/specs/add-limits .kiro/specs/quotas");
    fs::rename(repo.path(""), repo.root.join(".claude/plans/find")).unwrap();
    repo.ok("import");
    assert_eq!(
        repo.plan_states(),
        ["add-limits active", "find active", "quotas active", "search active"]
    );
    repo.ok("abandon --reason 'Not now' -p search");
    has(&repo.refused("new search --archive", "exists"), &["another tool's to move"]);
    repo.ok("verify");
}

#[test]
fn a_fork_is_kept_among_planlogs_own_plans() {
    let repo = Repo::new();
    repo.put_change(CHANGE);
    repo.ok("import");
    repo.ok("unit done 1.2");
    repo.ok("fork search --at 2");
    assert_eq!(repo.read("tasks.md"), TASKS);
    assert_eq!(repo.read("specs/limits/spec.md"), "## ADDED Requirements\n");
    assert!(!repo.root.join("openspec/changes/search").exists());
    repo.ok("unit done 1.2 -p search");
    repo.ok("unit done 1.3 -p search");
    assert_eq!(repo.plan_states(), ["add-limits active", "search complete"]);
    repo.gives_no_warning();
}

#[test]
fn a_document_that_a_commit_deletes_stays_deleted() {
    let repo = Repo::new();
    repo.put_feature(FEATURE);
    repo.commit();
    repo.ok("import");
    repo.git(&format!("rm -q {FEATURE}/research.md"));
    repo.commit();
    repo.gives_no_warning();
    repo.ok("rebuild");
    assert!(!repo.root.join(FEATURE).join("research.md").exists());
    repo.ok("restore research.md");
    assert_eq!(repo.file_text(&format!("{FEATURE}/research.md")), RESEARCH);
}

#[test]
fn a_list_keeps_its_name_and_its_bytes() {
    let repo = Repo::new();
    let list = "\u{feff}- [x] 1. Index the notes\r\n- [ ] 2. Search them\r\n";
    repo.put(".kiro/specs/search/TASKS.md", list);
    has(&repo.text("import"), &["1 of 2 done"]);
    repo.ok("unit done 2");
    assert_eq!(repo.file_text(".kiro/specs/search/TASKS.md"), list.replace("[ ]", "[x]"));

    repo.put(".kiro/specs/old/tasks.md", b"- [ ] 1. Caf\xe9\n");
    has(&repo.fails("import", "invalid"), &["old could not be imported", "not UTF-8"]);
    assert!(!repo.root.join(".kiro/specs/old/.ledger").exists());
}
