//! Following `next` through a project of phases, from an empty folder until it has shipped.

use serde_json::{Value, json};

use super::{Agent, Trail, follow};
use crate::harness::{Repo, has, is_sound};
use crate::shipyard::{ask, file, write};

const TASK: &str = "Keep notes and search them";
const CRITICAL: &str =
    "**Verdict:** CRITICAL_ISSUES\n\n## Critical\n\n- src/store.rs:3: a save loses the last note\n";

/// Hands back each form as it is given, apart from the files that it has its own texts for.
#[derive(Default)]
struct Crew {
    /// The end of a file's path, and the text that it gets once.
    own_texts: Vec<(&'static str, &'static str)>,
    /// Phase 1 gets two more plans: one beside the first, and one in a second wave.
    plans_two_waves: bool,
}

impl Agent for Crew {
    fn document(&mut self, path: &str, next: &Value) -> String {
        match self.own_texts.iter().position(|(name, _)| path.ends_with(name)) {
            Some(index) => self.own_texts.remove(index).1.into(),
            None => next["template"].as_str().expect("every file has a form").into(),
        }
    }

    fn work(&mut self, repo: &Repo, next: &Value) {
        let output = next["output"].as_str().unwrap_or_default();
        if self.plans_two_waves && output.ends_with("1/plans/PLAN-1.1.md") {
            for (number, name) in [("1.2", "src/search.rs"), ("2.1", "src/search.rs")] {
                let plan = format!("# Plan {number}: More\n**Files:** `{name}`\n");
                repo.put(&output.replace("1.1", number), plan);
            }
        }
    }
}

fn new_project() -> Repo {
    let repo = Repo::new();
    repo.put("README.md", "Notes\n");
    repo.commit();
    repo.ok(&format!("new shipyard --workflow phases --summary '{TASK}'"));
    repo
}

/// The steps that were recorded, in a line.
fn steps(trail: &Trail) -> String {
    let words = trail.commands.iter().map(|command| {
        let command = command.replace("shipyard record ", "").replace(" -p shipyard", "");
        command.replace(" --for ", ":").replace("shipyard ", "")
    });
    words.collect::<Vec<_>>().join(" ")
}

fn prompt_of<'a>(trail: &'a Trail, role: &str) -> &'a str {
    let step = trail.steps.iter().find(|step| step["role"] == role).unwrap();
    step["prompt"].as_str().unwrap()
}

/// Does what `next` says, with the forms as they are given, until `step` is due.
fn reach(repo: &Repo, step: &str) -> Value {
    for _ in 0..40 {
        let next = repo.ok("next");
        let command = next["command"].as_str().unwrap().trim_start_matches("planlog ");
        if command.contains(step) {
            return next;
        }
        if let Some(path) = next["output"].as_str() {
            repo.put(path, next["template"].as_str().unwrap());
        }
        repo.text(command);
    }
    panic!("{step} never came");
}

#[test]
fn an_empty_folder_ends_shipped_with_every_step_on_record() {
    let repo = new_project();
    let trail = follow(&repo, &mut Crew { plans_two_waves: true, ..Crew::default() });
    let (planning, checks) =
        ("discussion research plans start", "verification audit simplification documentation");
    assert_eq!(
        steps(&trail),
        format!(
            "init project roadmap {planning} build:1.1 review:1.1 build:1.2 review:1.2 build:2.1 \
             review:2.1 {checks} finish {planning} build:1.1 review:1.1 {checks} finish ship"
        )
    );

    let state = &ask(&repo, "load")["state"];
    assert_eq!([&state["phase"], &state["status"]], [&json!(2), &json!("shipped")]);
    has(&file(&repo, "HISTORY.md"), &["Phase 1: Planned as 1.1, 1.2, 2.1 (planned)\n"]);
    for line in ["tasks --roadmap", "tasks --phase 1", "tasks --phase 2"] {
        let tasks = ask(&repo, line);
        let tasks = tasks["tasks"].as_array().unwrap();
        assert!(tasks.iter().all(|task| task["status"] == "completed"), "{tasks:?}");
    }
    for name in ["config.json", "phases/1/plans/PLAN-2.1.md", "phases/2/results/AUDIT-2.md"] {
        assert_eq!(repo.text(&format!("cat {name}")), file(&repo, name));
    }
    assert_eq!(repo.ok("save")["added"], json!([]));
    let tags = ask(&repo, "rollback")["checkpoints"].to_string();
    has(&tags, &["post-plan-phase-1-", "pre-build-phase-2-", "post-build-phase-2-"]);

    let next = repo.ok("next");
    assert_eq!([&next["due"], &next["command"]], [&json!("nothing"), &Value::Null]);
    assert!(!repo.text("status").contains("Next:"));
    repo.refused("shipyard record ship", "wrong_stage");
    is_sound(&repo);
}

#[test]
fn each_prompt_has_the_task_and_its_own_form_is_read_in_full() {
    let repo = new_project();
    let trail = follow(&repo, &mut Crew::default());
    for step in &trail.steps {
        let prompt = step["prompt"].as_str().unwrap();
        has(prompt, &[TASK, "A form to start from", "Write .shipyard/"]);
        has(step["command"].as_str().unwrap(), &["planlog shipyard record "]);
        for input in step["inputs"].as_array().unwrap() {
            assert!(repo.root.join(input.as_str().unwrap()).is_file(), "{input}");
        }
    }
    let phase = "phase 1 (The first part that works by itself)";
    has(prompt_of(&trail, "builder"), &[phase, "PLAN-1.1.md", "CONTEXT-1.md", "PROJECT.md"]);
    has(prompt_of(&trail, "reviewer"), &["SUMMARY-1.1.md", "git diff shipyard-checkpoint-pre-b"]);

    // Every report has the same two examples, and an issue is filed only once.
    assert_eq!(
        ask(&repo, "issues")["issues"],
        json!([
            {
                "id": "1",
                "severity": "medium",
                "text": "path/to/file:12: a fault that can wait, and how to bring it about",
            },
            {
                "id": "2",
                "severity": "low",
                "text": "path/to/file:34: an improvement, and what it would gain",
            },
        ])
    );
    has(&file(&repo, "ISSUES.md"), &["| 1 | medium | reviewer |", "| 2 | low | reviewer |"]);
    let decisions = repo.ok("decisions");
    assert_eq!(decisions.as_array().unwrap().len(), 2);
    let answer = ["Phase 2, A topic in a few words (The choice", "The option that", "Why it was"];
    has(&decisions[1].to_string(), &answer);
    let task = &ask(&repo, "tasks")["tasks"][0];
    assert_eq!(task["subject"], "Phase 2 / Plan 1.1: What this plan delivers");
    assert_eq!(ask(&repo, "route builder --for 1.1")["scope"]["files"], 2);
}

#[test]
fn the_switches_choose_the_steps_and_their_tasks() {
    let usual = follow(&new_project(), &mut Crew::default());
    let repo = new_project();
    repo.text(
        "shipyard init security_audit=false documentation_generation=false iac_validation=false \
         interaction_mode=autonomous git_strategy=manual review_depth=lightweight",
    );
    let lean = follow(&repo, &mut Crew::default());
    has(&steps(&lean), &["review:1.1 verification simplification finish discussion"]);
    for (role, usually) in [
        ("lead", "Ask the person"),
        ("builder", "Commit each task"),
        ("reviewer", "judge the code itself"),
        ("verifier", "infrastructure"),
    ] {
        has(prompt_of(&usual, role), &[usually]);
        assert!(!prompt_of(&lean, role).contains(usually), "{role}");
    }
}

#[test]
fn work_that_fails_is_done_again_and_checked_again() {
    let repo = new_project();
    let unmet = "Verdict: PASS\n\n| Criterion | Met |\n|-|-|\n| Notes survive | **No** |\n";
    let own_texts = vec![
        ("ROADMAP.md", "## Phase 1: Store\n"),
        ("SUMMARY-1.1.md", "Status: partial\n"),
        ("REVIEW-1.1.md", CRITICAL),
        ("VERIFICATION.md", unmet),
        ("AUDIT-1.md", "Verdict: PASS\n\n- **Critical:** the key is in the log\n"),
    ];
    let trail = follow(&repo, &mut Crew { own_texts, ..Crew::default() });
    let again = "start build:1.1 build:1.1 review:1.1 build:1.1 review:1.1 verification repair \
        verification audit repair verification audit simplification documentation finish ship";
    assert!(steps(&trail).ends_with(again), "{}", steps(&trail));
    let builders: Vec<_> = trail.steps.iter().filter(|step| step["role"] == "builder").collect();
    for (index, report) in [(2, "REVIEW-1.1.md"), (3, "VERIFICATION.md"), (4, "AUDIT-1.md")] {
        has(&builders[index]["inputs"].to_string(), &[report]);
    }
    assert!(!file(&repo, "ISSUES.md").contains("critical"));
    is_sound(&repo);
}

#[test]
fn a_third_failure_blocks_the_project_until_it_is_resumed() {
    let repo = new_project();
    for _ in 0..3 {
        let next = reach(&repo, "record review");
        repo.put(next["output"].as_str().unwrap(), CRITICAL);
        assert_eq!(ask(&repo, "record review --for 1.1")["passed"], false);
    }
    has(&repo.text("next"), &["blocked: plan 1.1 has failed 3 times", "record resume --reason"]);
    repo.refused("shipyard record build --for 1.1", "wrong_stage");
    repo.run("shipyard record resume");
    assert_eq!(ask(&repo, "load")["state"]["status"], "blocked");
    has(&repo.text("shipyard record resume --reason 'Use a lock'"), &["record build --for 1.1"]);
    assert_eq!(ask(&repo, "load")["state"]["blocker"], Value::Null);
}

#[test]
fn a_step_is_refused_until_its_file_says_what_it_must() {
    let repo = new_project();
    reach(&repo, "record roadmap");
    has(&repo.refused("shipyard record roadmap", "not_ready"), &["ROADMAP.md is missing"]);
    repo.put(".shipyard/ROADMAP.md", "Some day\n");
    has(&repo.refused("shipyard record roadmap", "not_ready"), &["## Phase 1"]);
    reach(&repo, "record discussion");
    has(&repo.refused("shipyard record finish", "wrong_stage"), &["record discussion"]);
    has(&repo.text("shipyard record discussion --skip --reason Clear"), &["record research"]);
    repo.refused("shipyard record research --skip --reason Clear", "not_allowed");

    reach(&repo, "record plans");
    for number in ["1.1", "1.2"] {
        repo.put(&format!(".shipyard/phases/1/plans/PLAN-{number}.md"), "Files: `src/a.rs`\n");
    }
    has(&repo.refused("shipyard record plans", "not_ready"), &["1.1 and 1.2", "src/a.rs"]);
    repo.put(".shipyard/phases/1/plans/PLAN-1.2.md", "Files: `src/b.rs`\n");
    let next = reach(&repo, "record build");
    assert_eq!(next["steps"][1]["command"], "planlog shipyard record build --for 1.2 -p shipyard");
    has(&repo.text("next"), &["The builder of 1.2 gets haiku, for at most 30 turns."]);

    let next = reach(&repo, "record review");
    repo.put(next["output"].as_str().unwrap(), "It looks fine.\n");
    has(&repo.refused("shipyard record review --for 1.1", "not_ready"), &["Verdict: PASS"]);
}

#[test]
fn a_step_can_be_retried_and_undone() {
    let repo = new_project();
    reach(&repo, "record start");
    for _ in 0..2 {
        repo.text("shipyard record start --key once");
    }
    assert_eq!(repo.git("tag --list '*pre-build*'").lines().count(), 1);
    reach(&repo, "record verification");
    repo.ok("undo");
    assert_eq!(ask(&repo, "issues")["issues"], json!([]));
    let next = repo.ok("next");
    has(next["command"].as_str().unwrap(), &["record review --for 1.1"]);
    assert_eq!(next["output"], Value::Null);
    is_sound(&repo);
}

#[test]
fn a_rollback_has_the_plans_built_again() {
    let repo = new_project();
    reach(&repo, "record audit");
    ask(&repo, "rollback pre-build-phase-1");
    let next = repo.ok("next");
    assert_eq!(next["output"], ".shipyard/phases/1/results/SUMMARY-1.1.md");
    has(next["steps"][0]["prompt"].as_str().unwrap(), &["Build plan 1.1", "from earlier work"]);
}

#[test]
fn a_project_that_the_scripts_have_kept_goes_on_from_its_files() {
    let repo = Repo::new();
    let summary = "Status: complete\n\nBuilt by hand.\n";
    repo.put(".shipyard/ROADMAP.md", "## Phase 2: Store\n");
    repo.put(".shipyard/phases/02-store/wave-1/plan-1/PLAN.md", "# Store\n");
    repo.put(".shipyard/phases/02-store/wave-1/plan-1/SUMMARY.md", summary);
    write(&repo, "--phase 2 --status in_progress");
    let trail = follow(&repo, &mut Crew::default());
    assert!(steps(&trail).starts_with("build:1.1 review:1.1 verification"), "{}", steps(&trail));
    assert_eq!(file(&repo, "phases/02-store/wave-1/plan-1/SUMMARY.md"), summary);

    repo.put(".shipyard/ROADMAP.md", "## Phase 2: Store\n## Phase 3: Share\n");
    write(&repo, "--phase 3 --status ready");
    has(&steps(&follow(&repo, &mut Crew::default())), &["init project discussion research"]);
    assert_eq!(ask(&repo, "load")["state"]["status"], "shipped");
}

#[test]
fn it_leads_from_a_subdirectory_and_each_write_names_the_next_step() {
    let repo = new_project();
    repo.put("src/lib.rs", "");
    let below = repo.at("src");
    assert_eq!(reach(&below, "record project")["output"], "../.shipyard/PROJECT.md");
    repo.put(".shipyard/PROJECT.md", TASK);
    let footer = below.text("shipyard record project");
    has(&footer, &[below.ok("next")["command"].as_str().unwrap()]);
    follow(&below, &mut Crew::default());
    assert_eq!(ask(&repo, "load")["state"]["status"], "shipped");
}
