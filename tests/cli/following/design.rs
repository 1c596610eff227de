//! Following `next` through a design and through a brainstorm.

use serde_json::{Value, json};

use super::{Agent, Trail, follow};
use crate::harness::{Repo, has, is_sound};

const TASK: &str = "Export rows as CSV";

/// Hands every form back as it was given, builds the form's two tasks, and keeps what it was told.
#[derive(Default)]
struct Author {
    /// The answers that take the place of a gate's first option, the first one last.
    answers: Vec<&'static str>,
    /// Every output of `next` that had a command.
    told: Vec<Value>,
}

impl Agent for Author {
    fn document(&mut self, path: &str, next: &Value) -> String {
        next["template"].as_str().unwrap_or_else(|| panic!("{path} has no form")).into()
    }

    fn value(&mut self, placeholder: &str, next: &Value) -> Option<String> {
        match placeholder {
            "OPTION" => self.answers.pop().map(String::from),
            "TEXT" => Some(format!("What I learnt in {}", next["stage"].as_str()?)),
            _ => None,
        }
    }

    fn work(&mut self, repo: &Repo, next: &Value) {
        let command = next["command"].as_str().unwrap();
        for (task, file) in [("TASK-001", "src/first.rs"), ("TASK-002", "src/second.rs")] {
            if command.contains(&format!("unit done {task}")) {
                repo.put(file, "// Built.\n");
            }
        }
        self.told.push(next.clone());
    }
}

impl Author {
    /// The names of the documents that it was asked to write, in order.
    fn documents(&self) -> Vec<&str> {
        let paths = self.told.iter().filter_map(|next| next["output"].as_str());
        paths.map(|path| path.strip_prefix(".gsd/specs/csv/").unwrap()).collect()
    }

    /// All that it was told each time that it had work of its own to do before execution.
    fn assignments(&self) -> Vec<String> {
        let own_work =
            self.told.iter().filter(|next| next["due"] == "work" || next["due"] == "write");
        own_work
            .map(|next| format!("{} {}", next["background"], next["steps"][0]["prompt"]))
            .collect()
    }
}

fn followed(flags: &str, author: &mut Author) -> (Repo, Trail) {
    let repo = Repo::new();
    repo.ok(&format!("new csv {flags}"));
    let trail = follow(&repo, author);
    assert_eq!(repo.ok("status -p csv")["state"], "complete");
    is_sound(&repo);
    (repo, trail)
}

#[test]
fn a_design_is_approved_file_by_file_and_then_built() {
    let mut author = Author::default();
    let (repo, trail) = followed("--workflow design", &mut author);
    assert_eq!(author.documents(), ["requirements.md", "infrastructure.md", "design.md"]);

    let approvals = author.told.iter().filter(|next| next["gate"]["kind"] == "approval");
    let shown: Vec<_> = approvals.map(|next| &next["gate"]["summary"]).collect();
    let line = |name| format!("To approve: .gsd/specs/csv/{name}");
    let requirements = [line("requirements.md"), line("infrastructure.md")];
    assert_eq!(json!(shown), json!([requirements, [line("design.md")], [line("design.md")]]));

    let inputs = &trail.steps.last().unwrap()["inputs"];
    assert_eq!(
        *inputs,
        json!([".gsd/specs/csv/infrastructure.md", ".gsd/specs/csv/requirements.md"])
    );
    assert_eq!(repo.ok("status -p csv")["units"]["complete"], 2);
    assert!(repo.root.join("src/second.rs").exists());
}

#[test]
fn the_designs_form_is_read_in_full() {
    let (repo, _) = followed("--workflow design", &mut Author::default());
    let graph = repo.ok("graph -p csv");
    let read = |unit: &Value| {
        json!([
            unit["id"],
            unit["deps"],
            unit["files"],
            unit["minutes"],
            unit["verification"]["command"]
        ])
    };
    assert_eq!(
        graph["units"].as_array().unwrap().iter().map(read).collect::<Value>(),
        json!([
            ["TASK-001", [], ["src/first.rs"], 30, "test -s src/first.rs"],
            ["TASK-002", ["TASK-001"], ["src/second.rs"], 20, "test -s src/second.rs"],
        ])
    );
    assert_eq!((&graph["duration"]["minutes"], &graph["problems"]), (&json!(50), &json!([])));
    has(&repo.ok("decisions -p csv").to_string(), &["Topic", "One way", "Another way", "why"]);
}

#[test]
fn requirements_that_are_sent_back_are_revised_with_the_reason_and_both_files() {
    let mut author = Author { answers: vec!["changes"], ..Author::default() };
    let (_repo, trail) = followed("--workflow design", &mut author);
    let revision = trail.steps[1]["prompt"].as_str().unwrap();
    has(revision, &["What I learnt in approval", "csv/requirements.md", "csv/infrastructure.md"]);
}

#[test]
fn a_brainstorm_ends_with_its_issues_its_research_and_its_transcript() {
    let mut author = Author::default();
    let (repo, _) = followed("--workflow brainstorm", &mut author);
    assert_eq!(author.documents(), ["issues.md", "research.md", "transcript.md"]);
    for (name, heading) in [
        ("issues.md", "# Issues"),
        ("research.md", "# Research"),
        ("transcript.md", "# Transcript"),
    ] {
        has(&repo.text(&format!("cat {name} -p csv")), &[heading]);
    }

    // The stages that may write no file reach each document through their notes.
    let stages = ["research", "discovery", "trade_offs", "validation", "yagni"];
    for assignment in &author.assignments()[stages.len()..] {
        for stage in stages {
            has(assignment, &[&format!("What I learnt in {stage}")]);
        }
    }
}

#[test]
fn each_assignment_has_the_task() {
    for (workflow, count) in [("design", 4), ("brainstorm", 9)] {
        let mut author = Author::default();
        followed(&format!("--workflow {workflow} --summary '{TASK}'"), &mut author);
        assert_eq!(author.assignments().len(), count);
        for assignment in author.assignments() {
            has(&assignment, &[TASK]);
        }
    }
}

#[test]
fn with_no_summary_the_task_is_what_discovery_found() {
    let mut author = Author::default();
    followed("--workflow design", &mut author);
    for assignment in &author.assignments()[1..] {
        has(assignment, &["What I learnt in discover"]);
    }
}

#[test]
fn an_approval_names_its_files_from_the_callers_directory() {
    let repo = Repo::new();
    repo.put("src/lib.rs", "");
    repo.ok("new csv --workflow design");
    repo.ok("complete");
    repo.put(".gsd/specs/csv/requirements.md", TASK);
    let inside = repo.at("src");
    for command in ["complete", "next", "status", "resume"] {
        let said = inside.text(command);
        has(&said, &[" ../.gsd/specs/csv/requirements.md"]);
        assert!(!said.contains("infrastructure.md"), "{said}");
    }
}
