//! Following `next` through a Blueprint plan.

use serde_json::{Value, json};

use super::{Agent, Trail, follow};
use crate::harness::{Repo, has, is_sound};

const TASK: &str = "Find notes by their words";

/// Fills each form in the plainest way: a choice becomes the option that `choose` picks, and every
/// gap gets some words.
fn filled_form(form: &str, choose: impl Fn(&[&str]) -> String) -> String {
    let pieces = form.split('"').map(|piece| match piece {
        "…" => "It drops the last word of src/words.rs".to_owned(),
        "0 to 1" => "0.8".to_owned(),
        _ if piece.contains('|') => choose(&piece.split('|').collect::<Vec<_>>()),
        _ => piece.to_owned(),
    });
    pieces.collect::<Vec<_>>().join("\"")
}

/// Takes the first of `wanted` that is an option, or else the first option.
fn preferring(wanted: &[&str], options: &[&str]) -> String {
    (*wanted.iter().find(|word| options.contains(word)).unwrap_or(&options[0])).into()
}

/// Plans and builds a change. Its reviewers raise one finding each, of the given severities.
struct Builder {
    /// The severity of the next finding, and of each after it. When they run out it is `low`.
    severities: Vec<&'static str>,
    /// How many times the verifier finds the first criterion unmet.
    failures: usize,
    spec_versions: usize,
    briefs: Vec<String>,
}

impl Builder {
    fn new(severities: &[&'static str]) -> Self {
        Self { severities: severities.into(), failures: 0, spec_versions: 0, briefs: Vec::new() }
    }
}

impl Agent for Builder {
    fn document(&mut self, path: &str, next: &Value) -> String {
        if !path.ends_with("spec.md") {
            return next["template"].as_str().unwrap().into();
        }
        self.spec_versions += 1;
        let form = include_str!("../../../crates/workflow/src/guidance/spec.md");
        let unit = "| W1 | Tokeniser | `src/words.rs` | None | Low | `test -s src/words.rs` |\n\
                    | W2 | Index | `src/index.rs` | W1 | Low | `test -s src/index.rs` |\n";
        let (above_units, _) = form.split_once("| W1 |").unwrap();
        format!("{above_units}{unit}\n## Version\n{}\n", self.spec_versions)
    }

    fn reply(&mut self, step: &Value, next: &Value) -> String {
        let Some(form) = step["reply_form"].as_str() else {
            return format!("{}\nConfidence: 0.8\n", super::form_as_given(step, next));
        };
        let severity = if self.severities.is_empty() { "low" } else { self.severities.remove(0) };
        let mut result = "met";
        if step["role"] == "verifier" && self.failures > 0 {
            self.failures -= 1;
            result = "unmet";
        }
        let wanted = [severity, result, "needs-spec-update", "no", "disputed"];
        format!("I looked.\n{}", filled_form(form, |options| preferring(&wanted, options)))
    }

    fn work(&mut self, repo: &Repo, next: &Value) {
        let Some(brief) = next["brief"].as_str() else { return };
        let (_, rest) = brief.split_once("Change only: ").unwrap();
        repo.put(rest.lines().next().unwrap(), "// built\n");
        self.briefs.push(brief.into());
    }
}

fn begin(flags: &str) -> Repo {
    let repo = Repo::new();
    repo.commit();
    repo.ok(&format!("new search --summary '{TASK}' {flags}"));
    repo
}

/// How many commands came before any code, `new` included.
fn commands_before_code(trail: &Trail) -> usize {
    2 + trail.commands.iter().position(|command| command.starts_with("unit claim")).unwrap()
}

/// The severity and the status of each finding.
fn findings(repo: &Repo) -> Vec<String> {
    let rows = repo.ok("finding list -p search");
    let word = |row: &Value, key: &str| row[key].as_str().unwrap_or("open").to_owned();
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| format!("{} {}", word(row, "severity"), word(row, "resolution"))).collect()
}

fn kinds_in_audit(repo: &Repo) -> Vec<Value> {
    let audit = repo.ok("audit");
    audit["items"].as_array().unwrap().iter().map(|item| item["kind"].clone()).collect()
}

#[test]
fn a_small_fix_takes_three_commands() {
    let repo = begin("--steps 1");
    let trail = follow(&repo, &mut Builder::new(&[]));
    assert_eq!(trail.commands, ["complete --confidence 0.8 -p search"; 2]);
    assert_eq!(repo.ok("status -p search")["state"], "complete");
    assert_eq!(kinds_in_audit(&repo), [] as [Value; 0]);
}

#[test]
fn the_full_path_ends_with_its_findings_closed_and_its_work_built_and_verified() {
    let repo = begin("--steps 9");
    let mut builder = Builder::new(&["critical", "high", "high", "medium"]);
    let trail = follow(&repo, &mut builder);

    let status = repo.ok("status -p search");
    assert_eq!((&status["state"], &status["revision"]), (&json!("complete"), &json!(2)));
    assert_eq!(status["units"], json!({ "complete": 2 }));
    // The spec took up the first three, and the verifier found the next two dealt with.
    let expected =
        ["critical fixed", "high fixed", "high fixed", "medium fixed", "low fixed", "low open"];
    assert_eq!(findings(&repo), expected);
    let at = |start: &str| trail.commands.iter().position(|line| line.starts_with(start)).unwrap();
    assert!(at("save --fixes F2 F3") < at("submit ../reply --role tester"));
    has(&repo.read("HISTORY.md"), &["Passed: test -s src/index.rs", "1 of 1 criteria met"]);
    has(&builder.briefs[1], &["W1: As I see it", "The plan succeeds if"]);
    assert!(commands_before_code(&trail) <= 25, "{:#?}", trail.commands);
    assert_eq!(kinds_in_audit(&repo), ["regression", "amendment_after_review"]);
    is_sound(&repo);
}

#[test]
fn each_prompt_has_the_task_and_its_form_is_read_in_full() {
    for mode in ["vanilla", "debate", "team"] {
        let repo = begin(&format!("--steps 9 --challenge {mode}"))
            .with("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
        let trail = follow(&repo, &mut Builder::new(&["high"; 4]));
        for step in &trail.steps {
            has(step["prompt"].as_str().unwrap(), &[TASK]);
        }
        let forms = trail.steps.iter().filter(|step| step["reply_form"].is_string());
        assert_eq!(forms.count(), 5);
        let mut expected = vec!["high fixed"; 4];
        expected.push("low open");
        assert_eq!(findings(&repo), expected, "{mode}");
        assert!(!repo.read("HISTORY.md").contains("Read as"));
        let stages = repo.ok("status -p search")["stages"].clone();
        assert!(stages.as_array().unwrap().iter().all(|stage| stage["confidence"] == 0.8));
    }
}

#[test]
fn work_that_fails_its_verifier_is_verified_again() {
    let repo = begin("--steps 5 --with approval");
    let trail = follow(&repo, &mut Builder { failures: 1, ..Builder::new(&[]) });
    let verified = trail.commands.iter().filter(|line| line.contains("--role verifier"));
    assert_eq!(verified.count(), 2);
    let history = repo.read("HISTORY.md");
    has(&history, &["Approved: spec.md", "0 of 1 criteria met", "1 of 1 criteria met"]);
    assert_eq!(repo.ok("status -p search")["state"], "complete");
    assert_eq!(kinds_in_audit(&repo), [] as [Value; 0]);
}
