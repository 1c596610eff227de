//! Which tasks a plan's documents call finished.

use planlog_documents::finished_units;

fn finished(documents: &[&str]) -> Vec<String> {
    finished_units(&documents.iter().map(ToString::to_string).collect::<Vec<_>>())
}

#[test]
fn a_status_is_finished_only_if_it_plainly_says_so() {
    let with = |status: &str| {
        finished(&[&format!(
            "## Work Units\n| ID | Task | Depends on | TDD | Status |\n|-|-|-|-|-|\n\
             | W1 | Dig | None | ✅ | {status} |\n| W2 | Sow | W1 | ✅ | |\n"
        )])
    };
    for status in ["Done", "✅", "[x]", "✅ **Complete**", "done (2026-02-01)", "Merged in a1b2"]
    {
        assert_eq!(with(status), ["W1"], "{status}");
    }
    for status in ["", "[ ]", "Not done", "50% done", "✅ Ready", "Done when it grows", "pending"]
    {
        assert!(with(status).is_empty(), "{status}");
    }
}

#[test]
fn a_unit_is_marked_in_every_form() {
    for (heading, field, rest) in [
        ("✅ W1: Dig", "", ""),
        ("W1: Dig ✅", "", ""),
        ("W1: Dig (done)", "", ""),
        ("W1: Dig — COMPLETE", "", ""),
        ("W1: Dig", "- **Status**: done\n", ""),
        ("W1: Dig", "Owner: Ana | Status: done\n", ""),
        ("W1: Dig", "", "## Progress\n- [x] W1: Dig\n- [ ] W2: Sow\n"),
        ("W1: Dig", "", "## Progress\n| Unit | Done |\n|-|-|\n| W1 | yes |\n| W2 | no |\n"),
    ] {
        let text = format!(
            "## Work Units\n### {heading}\n{field}\nDepends on: none\n\
             ### W2: Mark it done\nDepends on: W1\n<!-- Status: done -->\n- [x] W2 has an owner\n\n\
             ## Risks\nStatus: done\n\n| # | Risk | Status |\n|-|-|-|\n| 2 | Frost | done |\n\n{rest}"
        );
        assert_eq!(finished(&[&text]), ["W1"], "{text}");
    }
}

#[test]
fn a_prompt_says_nothing_of_its_task() {
    let text = "# Delegation Plan\n### Task 1: Dig\n- **Blocked by**: none\n- **Prompt**: Dig.\n\
                - **Status**: completed\n### Task 2: Sow\n- **Blocked by**: Task 1\n\
                - **Prompt**: |\n    When you have sown, write:\n    Status: done\n";
    assert_eq!(finished(&[text]), ["1"]);
}

#[test]
fn a_design_speaks_for_its_graph_file() {
    let graph = r#"{"tasks": [{"id": "TASK-001", "dependencies": []},
        {"id": "TASK-002", "dependencies": []}, {"id": "TASK-003", "dependencies": []}]}"#;
    let design = "# Design\n## Dependency Graph\n```mermaid\ngraph TD\n\
                  T1[T1: Dig ✅] --> T2[T2: Sow]\nT2 --> T3[T3: Reap]\n```\n\
                  | Task | Status |\n|-|-|\n| TASK-002 | Done |\n| TASK-003 | Open |\n";
    let mut ids = finished(&[graph, design]);
    ids.retain(|id| id.starts_with("TASK"));
    assert_eq!(ids, ["TASK-001", "TASK-002"]);
}
