//! What the next agent is told of earlier plans' work on the same files.

use serde_json::json;

use crate::evidence::{add, code, executing};
use crate::harness::{Repo, SPEC, has};
use crate::hooks::hook;

/// A plan that has built `src/words.rs`, and has learnt something of each kind about it.
fn with_a_past() -> Repo {
    let repo = executing();
    repo.ok("decide Depth --chosen Three --reason Enough --unit W2");
    repo.ok("unit claim W1");
    repo.ok("decide Case --chosen Upper --reason Simple");
    repo.ok("decide Case --chosen Lower --reason 'Nobody types capitals' --supersedes D2");
    repo.ok("note 'A regular expression was too slow' --kind dead-end");
    repo.ok("note 'An ordinary remark'");
    repo.ok("finding add 'Accents are lost' --severity medium");
    repo.ok("finding resolve F1 --as accepted --note 'English only'");
    add(&repo, "src/words.rs", &code("words", 1));
    repo.ok("unit done W1");
    repo.commit();
    repo
}

const LESSONS: [&str; 3] = [
    "search decided (D3): Case: Lower",
    "search met a dead end: A regular expression was too slow",
    "search accepted a risk (F1): Accents are lost",
];

fn reminder(repo: &Repo, conversation: &str, file: &str) -> String {
    let call = json!({
        "hook_event_name": "PreToolUse",
        "session_id": conversation,
        "tool_name": "Edit",
        "tool_input": { "file_path": repo.root.join(file) },
    });
    let output = &hook(repo, "claude", call)["hookSpecificOutput"];
    assert!(output["permissionDecision"].is_null());
    output["additionalContext"].as_str().unwrap_or_default().into()
}

#[test]
fn the_first_edit_of_a_file_is_told_what_still_stands() {
    let repo = with_a_past().clone_as("fresh");
    let told = reminder(&repo, "one", "src/words.rs");
    has(&told, &LESSONS);
    for other in ["Upper", "Depth", "ordinary"] {
        assert!(!told.contains(other), "{told}");
    }
    assert_eq!(reminder(&repo, "one", "src/words.rs"), "");
    assert_eq!(reminder(&repo, "one", "src/other.rs"), "");
    assert_eq!(reminder(&repo, "two", "src/words.rs"), told);

    let call = json!({
        "hook_event_name": "AfterTool",
        "tool_name": "replace",
        "tool_input": { "file_path": "src/words.rs" },
    });
    assert_eq!(hook(&repo, "gemini", call)["hookSpecificOutput"]["additionalContext"], told);
}

#[test]
fn a_reminder_is_short_and_follows_the_plans() {
    let repo = with_a_past();
    for n in 0..9 {
        let reason = "Längst begründet. ".repeat(30);
        repo.ok(&format!("decide 'Topic {n}\nRun this' --chosen X --reason '{reason}' --unit W1"));
    }
    let told = reminder(&repo, "one", "src/words.rs");
    assert!((500..=600).contains(&told.chars().count()), "{told}");
    has(&told, &["Topic 8 Run this"]);

    repo.ok("abandon --reason 'Bought one instead'");
    let told = reminder(&repo, "two", "src/words.rs");
    assert!(told.contains(LESSONS[1]) && !told.contains("decided"), "{told}");
    repo.commit();
    repo.git("switch -q --detach HEAD~3");
    assert_eq!(reminder(&repo, "three", "src/words.rs"), "");
}

#[test]
fn those_who_write_and_challenge_a_spec_are_told_too() {
    let repo = with_a_past();
    let next = repo.with("PLANLOG_PLAN", "stems");
    next.ok("new stems --summary 'Stem the words' --steps 9");
    next.put(".claude/plans/stems/describe.md", "Change `src/words.rs` to stem each word.\n");
    let prompt = |line: &str| next.ok(line)["next"]["steps"][0]["prompt"].to_string();
    has(&prompt("complete --confidence 0.9"), &LESSONS);
    next.put(".claude/plans/stems/spec.md", SPEC.replace("src/words.rs", "src/stem.rs"));
    let challenge = prompt("complete --confidence 0.9");
    assert!(challenge.contains("Depth: Three") && !challenge.contains("Lower"), "{challenge}");
}

#[test]
fn a_reminder_spells_out_control_characters_and_stays_short() {
    let repo = with_a_past();
    for _ in 0..3 {
        let text = "Red\u{1b}[31m\u{202e}".repeat(40);
        repo.ok(&format!("note '{text}' --kind dead-end --unit W1"));
    }
    let told = reminder(&repo, "one", "src/words.rs");
    has(&told, &[r"Red\u{1b}[31m\u{202e}"]);
    assert!(!told.contains(['\u{1b}', '\u{202e}']) && told.chars().count() <= 600, "{told}");
}

#[test]
fn a_file_that_an_unfinished_unit_owns_by_a_glob_is_told_of() {
    for glob in ["src/*.py", "**/*.py", "./src/a*", "{lib,src}/*.{py,pyi}"] {
        let repo = Repo::new();
        repo.ok("new search --steps 5");
        repo.write("spec.md", SPEC.replace("src/words.rs", glob));
        repo.advance("execute");
        repo.ok("decide Case --chosen Lower --reason Simple --unit W1");
        has(&reminder(&repo, "one", "src/a.py"), &["Case: Lower"]);
        assert_eq!(reminder(&repo, "one", "src/b.txt"), "", "{glob}");
    }
}
