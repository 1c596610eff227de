//! The delegation workflow: rosters, the panel, the plan's approval and task gates.

use serde_json::{Value, json};

use crate::harness::*;

const META: &str = "- **Agent**: data-minion\n- **Agent**: devx-minion\n";

fn plan(gated: &[usize], deps: &[&str], picks: &str) -> String {
    let task = |(dep, n): (&&str, usize)| {
        let gate = if gated.contains(&n) { "yes" } else { "no" };
        format!(
            "### Task {n}: Write part{n}.rs\n- **Agent**: data-minion\n- **Model**: opus\n- **Blocked by**: {dep}\n- **Approval gate**: {gate}\n- **Prompt**: |\n    Do part {n}.\n\n"
        )
    };
    let tasks: String = deps.iter().zip(1..).map(task).collect();
    format!(
        "## Delegation Plan\n\n### Conflict Resolutions\n\n**Format**\n\n**Resolution**: Use CSV.\n\n{tasks}### Architecture Review Agents\n- **Discretionary picks**: {picks}\n"
    )
}

fn at_team_gate() -> Repo {
    let repo = Repo::new();
    repo.ok("new search --workflow delegation --summary 'Export reports'");
    repo.write("phase1-metaplan.md", META);
    assert_eq!(repo.ok("complete")["gate"]["options"], json!(["approve", "adjust", "reject"]));
    repo
}

fn synthesized(text: &str) -> (Repo, Value) {
    let repo = at_team_gate();
    repo.ok("answer approve");
    repo.refused("complete", "not_ready");
    for name in ["data-minion", "devx-minion"] {
        repo.write(&format!("phase2-{name}.md"), "Advice.");
    }
    repo.ok("complete");
    repo.write("phase3-synthesis.md", text);
    let status = repo.ok("complete");
    (repo, status)
}

fn at_reviewer_gate() -> Repo {
    let (repo, status) = synthesized(&plan(&[], &["none"], "ux-design-minion, sitespeed-minion"));
    assert_eq!(status["gate"]["options"], json!(["approve", "adjust", "skip"]));
    repo
}

fn executing(gated: &[usize], deps: &[&str]) -> Repo {
    let (repo, _) = synthesized(&plan(gated, deps, "ux-design-minion"));
    assert_eq!(repo.ok("answer skip")["stage"], "approve");
    assert_eq!(repo.ok("answer approve")["stage"], "execute");
    repo
}

fn finish(repo: &Repo, unit: usize) -> Value {
    repo.ok(&format!("unit claim {unit}"));
    repo.ok(&format!("unit done {unit}"))
}

fn submit(repo: &Repo, role: &str, reply: &str) {
    assert_eq!(repo.spawn("planlog", &format!("submit - --role {role}"), reply).status, 0);
}

#[test]
fn two_changes_or_a_swap_ask_again_at_once_and_a_third_round_is_refused() {
    let repo = at_team_gate();
    assert_eq!(
        repo.ok("roster add lucy Margo")["gate"]["members"],
        json!(["data-minion", "devx-minion", "lucy", "margo"])
    );
    let swapped = repo.ok("roster add gru remove lucy");
    assert_eq!(swapped["gate"]["options"], json!(["approve", "reject"]));
    repo.refused("roster add lucy", "budget_spent");
    repo.ok("answer approve");
    submit(&repo, "question-writer", "Agent: margo\nQuestion: Is it too much?");
    assert_eq!(repo.ok("next")["steps"].as_array().unwrap().len(), 4);
    is_sound(&repo);
}

#[test]
fn no_net_change_uses_no_round() {
    let repo = at_team_gate();
    for line in ["roster add data-minion", "roster remove lucy", "roster add gru remove gru"] {
        assert_eq!(repo.text(line).trim(), "No changes detected.");
    }
    assert_eq!(repo.ok("roster")[0]["adjustments"], 0);
}

#[test]
fn three_changes_rerun_once_and_keep_the_original() {
    let repo = at_team_gate();
    let said = repo.text("roster add lucy margo remove devx-minion");
    assert!(!said.contains("threshold") && repo.ok("status")["gate"].is_null());
    repo.refused("complete", "not_ready");
    submit(&repo, "re-planner", "Agent: devx-minion\nAgent: lucy\nAgent: test-minion\n");
    has(
        &repo.text("complete"),
        &["Refreshed for team change (+2, -1).", "data-minion, lucy, margo?"],
    );
    assert_eq!(repo.read("phase1-metaplan.md"), META);
    has(&repo.read("phase1-metaplan-rerun.md"), &["test-minion"]);

    has(
        &repo.text("roster add gru nefario seo-minion"),
        &["Using lightweight path (re-run cap reached)."],
    );
    assert_eq!(repo.ok("status")["gate"]["options"], json!(["approve", "reject"]));
    assert_eq!(repo.ok("answer reject")["state"], "abandoned");
    is_sound(&repo);
}

#[test]
fn reviewers_follow_the_same_rules_and_mandatory_ones_are_fixed() {
    let repo = at_reviewer_gate();
    has(&repo.refused("roster remove lucy", "not_allowed"), &["mandatory"]);
    has(
        &repo.refused("roster add observabilty", "not_found"),
        &["the closest is observability-minion"],
    );
    repo.refused("roster add data-minion", "not_found");
    let before = repo.files().len();
    repo.ok("roster add user-docs-minion observability-minion remove sitespeed-minion");
    submit(&repo, "reviewer-picker", "Agent: accessibility-minion\nAgent: sitespeed-minion\n");
    let members = repo.ok("complete")["gate"]["members"].clone();
    assert_eq!(
        members,
        json!(["user-docs-minion", "observability-minion", "accessibility-minion"])
    );
    assert_eq!(repo.files().len(), before + 1, "only the transcript is new");
    repo.ok("answer approve");
    assert_eq!(repo.ok("next")["steps"].as_array().unwrap().len(), 8);
    is_sound(&repo);
}

#[test]
fn a_block_brings_two_revisions_and_then_a_person() {
    let (repo, status) = synthesized(&plan(&[], &["none"], "none"));
    assert_eq!(status["stage"], "review");
    assert_eq!(repo.ok("decisions")[0]["topic"], "Format");
    assert_eq!(
        repo.spawn("planlog", "submit - --role lucy", "Nothing should block this.").status,
        1
    );
    repo.put("plan.md", plan(&[], &["none"], "none"));
    let worker = "case $PLANLOG_ROLE in synthesizer) cat plan.md;; margo) echo Verdict: BLOCK;; *) echo APPROVE;; esac";
    let stuck = repo.ok(&format!("run --worker '{worker}'"));
    assert_eq!((&stuck["revision"], &stuck["regressions"]), (&json!(3), &json!(0)));
    assert_eq!(stuck["gate"]["options"], json!(["override", "direct", "restart", "abandon"]));
    has(&stuck["gate"]["summary"].to_string(), &["BLOCK: margo", "3 open findings"]);
    assert_eq!(repo.ok("log --type verdict").as_array().unwrap().len(), 15);
    assert_eq!(repo.ok("answer override --reason Accepted")["gate"]["kind"], "approval");
    assert_eq!(repo.ok("answer changes --reason Smaller")["stage"], "synthesis");
    has(&repo.text("next"), &["Smaller"]);
    assert_eq!(repo.ok("decisions").as_array().unwrap().len(), 1);
    is_sound(&repo);
}

#[test]
fn an_advisory_plan_ends_at_synthesis() {
    let (repo, status) = synthesized("# Advice\n\nKeep the present design.\n");
    assert_eq!(status["state"], "complete");
    assert_eq!(repo.ok("reopen")["stage"], "synthesis");
}

#[test]
fn a_tasks_gate_holds_back_only_its_dependents() {
    let repo = executing(&[1], &["none", "none", "Task 1"]);
    assert_eq!(finish(&repo, 1)["gate"]["kind"], "task");
    repo.refused("unit claim 3", "not_ready");
    has(&repo.text("unit claim"), &["Agent: data-minion", "Model: opus", "Do part 2."]);
    repo.ok("unit done 2");
    for _ in 0..2 {
        repo.ok("answer changes --on 'Task 1' --reason Shorter");
        has(&repo.text("unit claim"), &["Changes were asked for: Shorter"]);
        repo.ok("unit done 1");
    }
    repo.refused("answer changes --reason Again", "invalid");
    repo.ok("answer skip");
    repo.refused("unit claim", "blocked");
    assert_eq!(repo.ok("complete")["gate"]["options"], json!(["approve", "reject"]));
    has(&repo.refused("answer reject", "not_ready"), &["also drops 3"]);
    repo.ok("answer reject --reason Wrong");
    assert_eq!(repo.ok("complete")["state"], "complete");
    is_sound(&repo);
}

#[test]
fn five_straight_approvals_raise_the_calibration_question() {
    let repo = executing(&[1, 2, 3, 4, 5], &["none"; 5]);
    repo.refused("complete", "not_ready");
    (1..=5).for_each(|unit| _ = finish(&repo, unit));
    let kinds: Vec<_> = (0..5).map(|_| repo.ok("answer approve")["gate"]["kind"].clone()).collect();
    assert_eq!(kinds, ["task", "task", "task", "task", "calibration"]);
    assert_eq!(repo.ok("answer fewer")["state"], "active");
}

#[test]
fn rosters_come_from_the_settings_and_plans_are_imported() {
    let repo = Repo::new();
    repo.put(
        "planlog.toml",
        "[rosters]\nmandatory_reviewers = ['sec']\noptional_reviewers = ['ops']\n",
    );
    repo.put("../search/phase3-synthesis.md", plan(&[], &["none", "Task 1"], "ops"));
    repo.ok("import ../search/phase3-synthesis.md");
    assert_eq!(repo.ok("status")["gate"]["members"], json!(["ops"]));
    repo.ok("answer approve");
    let roles: Vec<_> =
        repo.ok("next")["steps"].as_array().unwrap().iter().map(|s| s["role"].clone()).collect();
    assert_eq!(roles, ["sec", "ops"]);
    assert_eq!(repo.ok("graph")["batches"], json!([["1"], ["2"]]));
    is_sound(&repo);
}

#[test]
fn a_task_gate_that_two_clones_answered_differently_is_asked_again() {
    let a = executing(&[1], &["none", "Task 1"]);
    finish(&a, 1);
    a.commit();
    let b = a.clone_as("b");
    a.ok("answer approve");
    b.ok("answer reject --reason Wrong");
    a.exchange(&b);
    assert_eq!(a.ok("status")["gate"]["kind"], "task");
    a.ok("answer approve");
    assert_eq!(a.ok("unit claim")["unit"], "2");
}

#[test]
fn an_edit_restarts_the_panel_and_a_stray_reply_ends_no_plan() {
    let (repo, _) = synthesized(&plan(&[], &["none"], "none"));
    submit(&repo, "lucy", "APPROVE");
    repo.write("phase3-synthesis.md", plan(&[], &["none", "none"], "none"));
    repo.ok("save");
    assert_eq!(repo.ok("next")["steps"].as_array().unwrap().len(), 5);
    has(&repo.text("blame"), &["Delegation Plan"]);
    repo.ok("regress synthesis --reason Again");
    for text in ["Sorry, a rate limit.", "# Advice\n\nNo tasks now."] {
        repo.write("phase3-synthesis.md", text);
        repo.refused("complete", "no_graph");
    }
}

#[test]
fn a_run_prompts_nobody_until_the_task_is_stated_and_then_quotes_all_of_it() {
    let repo = Repo::new();
    repo.ok("new search --workflow delegation");
    let run = "run --worker 'cat >> ../prompts; echo Agent: gru'";
    has(&repo.text(run), &["task.md"]);
    assert!(!repo.root.join("../prompts").exists());

    let task = "Count the zebras, and then count them again.\n".repeat(5_000);
    repo.write("task.md", &task);
    repo.ok("save");
    assert_eq!(repo.ok(run)["gate"]["kind"], "team");
    assert!(std::fs::read_to_string(repo.root.join("../prompts")).unwrap().contains(&task));
}

#[test]
fn the_reasons_in_a_document_that_git_ignores_stay_out_of_the_journal() {
    let repo = Repo::new();
    repo.put(".gitignore", "phase1-metaplan.md\n");
    repo.ok("new search --workflow delegation --summary 'Export reports'");
    repo.write("phase1-metaplan.md", "Agent: gru\nWhy: a merger\nQuestion: with Acme?\n");
    assert_eq!(repo.ok("complete")["gate"]["members"], json!(["gru"]));
    assert!(!repo.journal().contains("a merger") && !repo.journal().contains("Acme"));
}
