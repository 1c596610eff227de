//! Following `next` through a delegation plan.

use serde_json::{Value, json};

use super::{Agent, Trail, follow, form_as_given};
use crate::harness::{Repo, has, is_sound};

const TASK: &str = "Count the zebras at each waterhole.";
const SKILL: &str = "skills/count/SKILL.md";

/// Fills in each form, and plays the person who asked for the plan.
#[derive(Default)]
struct Planner {
    /// The person's adjustments, each with the kind of gate at which it is made.
    adjustments: Vec<(&'static str, &'static str)>,
    /// Margo blocks the plan until it is revised.
    has_objection: bool,
    /// There is nothing to build.
    is_advisory: bool,
    /// Each gate as it was put to the person.
    gates: Vec<Value>,
}

impl Planner {
    /// The lines above the question, at the last gate of this kind.
    fn shown_at(&self, kind: &str) -> String {
        self.gates.iter().rfind(|gate| gate["kind"] == kind).unwrap()["summary"].to_string()
    }
}

impl Agent for Planner {
    fn document(&mut self, path: &str, next: &Value) -> String {
        let form = next["template"].as_str().unwrap_or_default();
        match path.rsplit('/').next().unwrap() {
            "task.md" => TASK.into(),
            "phase1-metaplan.md" => form.replace("NAME", "data-minion, gru"),
            // The re-run forgets margo, and brings in an agent whom nobody asked for.
            "phase1-metaplan-rerun.md" => form.replace("NAME", "data-minion, lucy, seo-minion"),
            _ if self.is_advisory => "# Advice\n\nThe wardens count them already.\n".into(),
            _ => {
                let plan = form
                    .replace("**: NAME", "**: data-minion")
                    .replace("NAME", "ux-design-minion")
                    .replace("gate**: no", "gate**: yes")
                    .replace("path/to/file.ext", "SKILL.md")
                    .replace("Everything that", &format!("Edit /home/al/park/{SKILL}. All that"));
                format!("{plan}\n### Notes\nRevision {}.\n", next["revision"])
            }
        }
    }

    fn reply(&mut self, step: &Value, next: &Value) -> String {
        let form = form_as_given(step, next);
        match step["role"].as_str().unwrap() {
            "question-writer" => form.replace("NAME", "margo, test-minion"),
            "reviewer-picker" => form.replace("NAME", "accessibility-minion"),
            "margo" if self.has_objection && next["revision"] == 1 => {
                form.replace("ADVISE", "BLOCK").replace("\"low\"", "\"critical\"")
            }
            _ => form,
        }
    }

    fn work(&mut self, repo: &Repo, next: &Value) {
        if next["command"].as_str().unwrap().contains("unit done") {
            repo.put(SKILL, "Count the stripes, and divide.\n");
        }
        if next["due"] == "answer" {
            self.gates.push(next["gate"].clone());
        }
    }

    fn instead(&mut self, next: &Value) -> Option<String> {
        let (kind, changes) = *self.adjustments.first()?;
        if next["gate"]["kind"] != kind {
            return None;
        }
        self.adjustments.remove(0);
        Some(format!("roster {changes}"))
    }
}

/// Follows a plan that begins with no task, has both rosters run again, and is blocked once.
fn eventful_plan() -> (Repo, Planner, Trail) {
    let repo = Repo::new();
    repo.put(SKILL, "Count.\n");
    repo.commit();
    repo.ok("new search --workflow delegation");
    let mut planner = Planner {
        adjustments: vec![
            ("team", "add lucy margo remove gru"),
            ("team", "add test-minion"),
            ("reviewers", "add user-docs-minion sitespeed-minion remove ux-design-minion"),
        ],
        has_objection: true,
        ..Planner::default()
    };
    let trail = follow(&repo, &mut planner);
    (repo, planner, trail)
}

fn steps_of<'a>(trail: &'a Trail, role: &str) -> Vec<&'a Value> {
    trail.steps.iter().filter(|step| step["role"] == role).collect()
}

fn reads(step: &Value, file: &str) -> bool {
    step["prompt"].as_str().unwrap().contains(&format!("- .claude/plans/search/{file}\n"))
}

#[test]
fn a_plan_that_is_adjusted_and_blocked_is_built_as_the_person_chose() {
    let (repo, planner, trail) = eventful_plan();
    let status = repo.ok("status -p search");
    assert_eq!(
        (&status["state"], &status["units"]),
        (&json!("complete"), &json!({ "complete": 1 }))
    );
    assert_eq!(repo.ok("decisions -p search")[0]["chosen"], "the choice.");

    let rosters = repo.ok("roster -p search");
    assert_eq!(rosters[0]["members"], json!(["data-minion", "lucy", "margo", "test-minion"]));
    assert_eq!(
        rosters[1]["members"],
        json!(["user-docs-minion", "sitespeed-minion", "accessibility-minion"])
    );
    has(&planner.shown_at("team"), &["lucy: what would be missed", "test-minion: added by a"]);
    has(
        &planner.shown_at("reviewers"),
        &["accessibility-minion: the task or the part", "Not picked: ux-strategy-minion"],
    );

    // The two whom the re-run does not ask get a question, and nobody gets the first meta-plan.
    has(
        steps_of(&trail, "question-writer")[0]["prompt"].as_str().unwrap(),
        &["margo, test-minion"],
    );
    for role in ["margo", "test-minion"] {
        assert!(reads(steps_of(&trail, role)[0], "phase1-questions.md"), "{role}");
    }
    for step in trail.steps.iter().skip_while(|step| step["role"] != "re-planner").skip(1) {
        assert!(reads(step, "phase1-metaplan-rerun.md") && !reads(step, "phase1-metaplan.md"));
    }

    let findings = repo.ok("finding list -p search");
    let critical: Vec<_> = findings
        .as_array()
        .unwrap()
        .iter()
        .filter(|found| found["severity"] == "critical")
        .collect();
    assert_eq!(critical.len(), 1);
    assert_eq!(critical[0]["resolution"], "fixed");
    has(&planner.shown_at("approval"), &["ADVISE: security-minion", "- low: The task, its fault"]);

    has(&planner.shown_at("task"), &["Success criteria: how to tell", SKILL]);
    assert!(repo.journal().contains(&format!(r#""files":["{SKILL}"],"outside":[]"#)));
    is_sound(&repo);
}

#[test]
fn each_prompt_has_the_task_and_its_example_reply_is_read_in_full() {
    let repo = Repo::new();
    repo.ok(&format!("new search --workflow delegation --summary '{TASK}'"));
    let mut planner = Planner::default();
    let trail = follow(&repo, &mut planner);
    assert_eq!(trail.steps.len(), 10, "a meta-plan, two answers, a synthesis and six reviews");
    for step in &trail.steps {
        has(step["prompt"].as_str().unwrap(), &[TASK]);
    }

    has(
        &planner.shown_at("team"),
        &[
            "gru: what would be missed without them (question: what only this specialist can answer)",
        ],
    );
    let synthesizer = steps_of(&trail, "synthesizer")[0]["prompt"].as_str().unwrap();
    has(synthesizer, &["picked from: ux-strategy-minion, ux-design-minion"]);
    has(&planner.shown_at("reviewers"), &["ux-design-minion: the task that calls for this"]);

    let reviews = trail.steps.iter().filter_map(|step| step["reply_form"].as_str());
    let findings = repo.ok("finding list -p search");
    assert_eq!(findings.as_array().unwrap().len(), 6);
    for (form, read) in reviews.zip(findings.as_array().unwrap()) {
        let given = &serde_json::from_str::<Value>(form).unwrap()["findings"][0];
        assert_eq!((&read["text"], &read["severity"]), (&given["finding"], &given["severity"]));
    }
}

#[test]
fn with_no_summary_the_task_is_stated_first_and_every_role_reads_it() {
    let (repo, _, trail) = eventful_plan();
    assert_eq!(trail.commands[0], "save -p search");
    assert_eq!(repo.text("cat task.md -p search"), TASK);
    for step in &trail.steps {
        assert!(reads(step, "task.md"), "{step}");
    }
}

#[test]
fn an_advisory_plan_ends_with_its_advice() {
    let repo = Repo::new();
    repo.ok("new search --workflow delegation");
    let trail = follow(&repo, &mut Planner { is_advisory: true, ..Planner::default() });
    let roles: Vec<_> = trail.steps.iter().map(|step| &step["role"]).collect();
    assert_eq!(roles, ["meta-planner", "data-minion", "gru", "synthesizer"]);
    assert_eq!(repo.ok("status -p search")["state"], "complete");
    has(&repo.text("cat phase3-synthesis.md -p search"), &["The wardens count them already."]);
    is_sound(&repo);
}
