//! Following `next` through a dual plan.

use serde_json::{Value, json};

use super::{Agent, Trail, follow, form_as_given};
use crate::harness::{Repo, has, is_sound};

const TASK: &str = "A notebook that works offline";

/// Fills in the vision, and hands every other form back as it was given.
#[derive(Default)]
struct Coordinator {
    /// The verdicts that take the place of the form's own, the first one last.
    verdicts: Vec<&'static str>,
    /// The operator's answers that take the place of the first option, the first one last.
    answers: Vec<&'static str>,
    /// Each gate that `next` showed, with the signal that went with it.
    gates: Vec<(Value, Value)>,
}

impl Agent for Coordinator {
    fn document(&mut self, path: &str, next: &Value) -> String {
        assert_eq!(path, ".kiln/memory/vision.md");
        next["template"].as_str().unwrap().replace("What is to be built", TASK)
    }

    fn reply(&mut self, step: &Value, next: &Value) -> String {
        let form = form_as_given(step, next);
        if step["role"] == "validator"
            && let Some(verdict) = self.verdicts.pop()
        {
            return form.replace("WARN", verdict);
        }
        form
    }

    fn value(&mut self, placeholder: &str, _next: &Value) -> Option<String> {
        if placeholder == "OPTION" { self.answers.pop().map(String::from) } else { None }
    }

    fn work(&mut self, repo: &Repo, next: &Value) {
        for step in next["steps"].as_array().unwrap() {
            for input in step["inputs"].as_array().unwrap() {
                assert!(repo.root.join(input.as_str().unwrap()).is_file(), "{input}");
            }
        }
        if next["due"] == "answer" {
            self.gates.push((next["gate"].clone(), next["signal"].clone()));
        }
    }
}

fn followed(flags: &str, agent: &mut Coordinator) -> (Repo, Trail) {
    let repo = Repo::new();
    repo.ok(&format!("new kiln --workflow dual-plan {flags}"));
    let trail = follow(&repo, agent);
    (repo, trail)
}

fn roles(trail: &Trail) -> String {
    trail.steps.iter().map(|step| step["role"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn prompts_of<'t>(trail: &'t Trail, role: &str) -> Vec<&'t str> {
    let steps = trail.steps.iter().filter(|step| step["role"] == role);
    steps.map(|step| step["prompt"].as_str().unwrap()).collect()
}

#[test]
fn an_empty_folder_ends_with_an_approved_plan_that_came_from_two_drafts() {
    let (repo, trail) = followed("", &mut Coordinator::default());
    assert_eq!(roles(&trail), "planner-a planner-b debater synthesizer validator");
    assert!(!trail.commands.iter().any(|command| command.starts_with("run")));
    let sources = ["plans/claude_plan.md", "plans/codex_plan.md", "plans/debate_resolution.md"];
    has(prompts_of(&trail, "synthesizer")[0], &sources);

    assert_eq!(repo.ok("status -p kiln")["signal"], "PLAN_APPROVED");
    has(&repo.text("cat memory/vision.md -p kiln"), &[TASK]);
    has(&repo.text("cat memory/master-plan.md -p kiln"), &["### Phase 1: Title"]);
    let memory = std::fs::read_to_string(repo.root.join(".kiln/memory/MEMORY.md")).unwrap();
    has(&memory, &["\nstage: execution\n", "\nphase_total: 1\n"]);
    is_sound(&repo);
}

#[test]
fn failed_validations_lead_on_to_an_approval_and_never_signal_an_end() {
    let mut agent = Coordinator {
        verdicts: vec!["PASS", "FAIL", "PASS", "FAIL"],
        answers: vec!["edit"],
        ..Coordinator::default()
    };
    let (repo, trail) = followed("--debate-mode 1", &mut agent);
    let attempt = "planner-a planner-b synthesizer validator";
    let edit = "synthesizer validator";
    assert_eq!(roles(&trail), format!("{attempt} {attempt} {edit} {edit}"));
    for role in ["planner-a", "planner-b", "synthesizer"] {
        has(prompts_of(&trail, role)[1], &[".kiln/plans/plan_validation.md"]);
    }
    let seen: Vec<_> =
        agent.gates.iter().map(|(gate, signal)| (&gate["options"][0], signal)).collect();
    assert_eq!(json!(seen), json!([["yes", null], ["edit", null], ["yes", null]]));
    assert_eq!(repo.ok("status -p kiln")["signal"], "PLAN_APPROVED");
    is_sound(&repo);
}

#[test]
fn each_prompt_has_the_task_and_each_form_is_read_in_full() {
    for (flags, task) in [("", TASK), ("--summary 'Keep notes safe'", "Keep notes safe")] {
        let mut agent = Coordinator::default();
        let (_repo, trail) = followed(&format!("--debate-mode 3 {flags}"), &mut agent);
        // Two drafts, three rounds of four turns, the resolution, the master plan and its validation.
        assert_eq!(trail.steps.len(), 17);
        for step in &trail.steps {
            has(step["prompt"].as_str().unwrap(), &[task, ".kiln/memory/vision.md"]);
        }

        // Of the plan's form, only the file that it invents is at fault.
        let checks = ["1 phase; 1 problem", "path/to/old, which does not exist"];
        has(prompts_of(&trail, "validator")[0], &checks);
        let gate = agent.gates[0].0["summary"].to_string();
        has(
            &gate,
            &["Validation: WARN", "Debate: 3 rounds", "Phase 1: Title", "What could go wrong"],
        );
    }
}
