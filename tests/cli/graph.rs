//! `graph FILE`, with no ledger and no repository.

use serde_json::{Value, json};

use crate::harness::{Repo, has, tree};

const HEADER: &str = "## Work Units\n| ID | Description | Files | Dependencies |\n|-|-|-|-|\n";

fn holding(file: &str, text: impl AsRef<[u8]>) -> Repo {
    let repo = Repo::without_git();
    repo.put(file, text);
    repo
}

fn problems(graph: &Value) -> Vec<String> {
    let shown =
        |it: &Value| format!("{} {}:{} {}", it["kind"], it["file"], it["line"], it["message"]);
    graph["problems"].as_array().unwrap().iter().map(|it| shown(it).replace('"', "")).collect()
}

#[test]
fn a_delegation_plan_shows_its_gate_and_its_mistakes() {
    let task = |id, title, after, gate| {
        format!("### Task {id}: {title}\n- **Blocked by**: {after}\n- **Approval gate**: {gate}\n")
    };
    let plan = [
        task(1, "Outline GUIDE.md", "none", "no"),
        task(2, "Write the first half of GUIDE.md", "Task 1", "yes"),
        task(3, "Write the rest of GUIDE.md", "Task 1", "no"),
        task(4, "Proofread", "Task 2, Task 3", "no"),
        "### Execution Order\nBatch 1: Task 1\nBatch 2: Task 2 + Task 4\nBatch 3: Task 3\n".into(),
    ];
    let repo = holding("plan.md", plan.concat());
    let graph = repo.ok("graph plan.md");
    assert_eq!(graph["batches"], json!([["1"], ["2", "3"], ["4"]]));
    assert_eq!((&graph["gates"], &graph["duration"]), (&json!(["2"]), &Value::Null));
    assert_eq!(
        problems(&graph),
        [
            "shared_file plan.md:7 2, 3 run in one batch and each own GUIDE.md",
            "batch plan.md:15 4 is in batch 2 but waits for 3, in batch 3",
            "unknown_ownership plan.md:10 the files of 4 are unknown; name them in the title or the deliverables",
        ]
    );
    has(&repo.text("graph plan.md"), &["← 1  ◆ approval gate", "Problem: plan.md:7: 2, 3"]);
    assert_eq!(tree(&repo.root).len(), 1);
}

#[test]
fn a_design_has_fewer_levels_than_its_longest_chain() {
    let design = |counts: &str| {
        let chart = "graph TD\nT1 & T2 & T3 & T4 --> T5 --> T6";
        let rows =
            counts.chars().map(|count| format!("| a | {count} | Yes |\n")).collect::<String>();
        let text = format!(
            "## Phase Summary\n| Phase | Tasks | Parallel |\n|-|-|-|\n{rows}\n\
             ## Dependency Graph\n```mermaid\n{chart}\n```\n"
        );
        holding("design.md", text).ok("graph design.md")
    };
    let graph = design("42");
    assert_eq!(graph["width"], 4);
    assert_eq!(graph["workers"], json!({"minimum": 1, "best": 4, "maximum": 4}));
    assert_eq!(
        problems(&graph),
        [
            "level design.md:5 T6 is in level 2 but waits for T5, in the same level (filling the levels in id order)"
        ]
    );
    assert!(problems(&design("2211")).is_empty());
}

#[test]
fn a_task_graph_gives_a_duration() {
    let text = r#"{"tasks": [
        {"id": "A", "level": 1, "dependencies": [], "estimate_minutes": 60, "files": {"modify": ["src/"]}},
        {"id": "B", "level": 1, "dependencies": [], "estimate_minutes": 30},
        {"id": "C", "level": 5, "dependencies": ["B"], "estimate_minutes": 30, "files": {"create": ["src/c.rs"]}}],
        "levels": {"1": {"tasks": ["A", "B", "C"]}}}"#;
    let repo = holding("tasks.json", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(
        problems(&repo.ok("graph tasks.json")),
        [
            "shared_file tasks.json:4 A, C can run at once and own src/ and src/c.rs, which overlap",
            "level tasks.json:5 C is put in both level 5 and level 1",
        ]
    );
    has(&repo.text("graph tasks.json"), &["1 h with 2 workers, 2 h with one; speed-up 2.0×"]);
}

#[test]
fn every_cycle_and_unknown_dependency_is_named_with_its_line() {
    let rows = "| W1 | | | W2 |\n| W2 | | | W1 |\n| W3 | | | W9 |\n| W4 | | | W4 |\n";
    let repo = holding("spec.md", [HEADER, rows].concat());
    let found = problems(&serde_json::from_str(&repo.run("graph spec.md --json").out).unwrap());
    assert_eq!(
        found[..2],
        [
            "unknown_dependency spec.md:6 W3 depends on W9, which is not a work unit",
            "cycle spec.md:4 the dependencies form a cycle: W1, W2",
        ]
    );
    has(
        &repo.refused("graph spec.md", "no_graph"),
        &[
            "spec.md",
            "line 6: W3 depends on W9",
            "line 4: the dependencies form a cycle: W1, W2",
            "line 7: ",
        ],
    );
}

#[test]
fn mermaid_labels_stay_text() {
    let title = "\"] --> x\n<img> `b` fa:fa-user %%{init}%%";
    let tasks = json!({"tasks": [{"id": "end", "title": title}, {"id": "b", "deps": ["end"]}]});
    let chart = holding("tasks.json", tasks.to_string()).text("graph tasks.json --mermaid");
    has(
        &chart,
        &["flowchart TD\n    u1[\"end: #34;#93; --#62; x #60;img#62; ", "\n    u1 --> u2\n"],
    );
    assert!(!chart.contains(['<', '`', '%']) && !chart.contains("fa:"));
}

#[test]
fn a_large_graph_lists_only_some_of_its_problems() {
    let row = |n: usize| format!("| W{n} | | all.rs, m{}/*.rs | None |\n", n / 2);
    let graph = holding("spec.md", HEADER.to_owned() + &(0..5000).map(row).collect::<String>())
        .ok("graph spec.md");
    assert_eq!((problems(&graph).len(), &graph["more_problems"]), (50, &json!(2451)));
    assert!(problems(&graph).iter().all(|problem| problem.len() < 300));
}

#[test]
fn a_dependency_in_a_remark_is_not_dropped() {
    let repo = Repo::without_git();
    for (stated, status) in [
        ("None -- needs Task 2", 1),
        ("Task 1 - also needs Task 2", 1),
        ("Task 1 - beside Task 2", 0),
    ] {
        let task = |n, deps| format!("### Task {n}: Part\n- **Blocked by**: {deps}\n");
        repo.put("plan.md", [task(1, "none"), task(2, "none"), task(3, stated)].concat());
        assert_eq!(repo.run("graph plan.md").status, status, "{stated}");
    }
}

#[test]
fn a_folder_needs_no_slash_to_be_shared() {
    let repo = Repo::without_git();
    let rows = "| A | `lib/src` | - |\n| B | `lib/src/a.rs` | - |\n| C | `lib/src.rs` | - |\n";
    repo.put("plan.md", format!("## Work Units\n\n| ID | Files | Dependencies |\n|-|-|-|\n{rows}"));
    let problems = repo.ok("graph plan.md")["problems"].clone();
    assert_eq!(problems.as_array().unwrap().len(), 1, "{problems}");
    has(problems[0]["message"].as_str().unwrap(), &["A", "B", "lib/src"]);
}

#[test]
fn a_line_that_was_not_taken_is_listed() {
    let row = "| W2 | Sow, nach W1 | b.rs | None |";
    let repo = holding("spec.md", format!("{HEADER}| W1 | Dig | a.rs | None |\n{row}\n"));
    let unread = json!([{"line": 5, "kind": "dependency", "text": row}]);
    assert_eq!(repo.ok("graph spec.md")["unread"], unread);
    has(&repo.text("graph spec.md"), &["Unread: line 5 looks like a dependency", row]);
    has(&repo.text("graph spec.md --mermaid"), &["%% Unread: line 5"]);
}

#[test]
fn a_write_says_what_it_took_from_the_spec_and_stores_no_unread_line() {
    let repo = Repo::reach("specify");
    repo.put(".gitignore", "spec.md\n");
    repo.append("spec.md", "\n- W5: Zucchini\n");
    let said = repo.text("complete --confidence 0.8");
    has(&said, &["Took 4 units, 4 dependencies and 4 files from spec.md.", "Unread: line 14"]);

    repo.append("spec.md", "- W6: Zinnia\n");
    let saved = repo.ok("save");
    let took = json!({"file": "spec.md", "units": 4, "dependencies": 4, "files": 4});
    assert_eq!(saved["took"], took);
    let unread = json!({"file": "spec.md", "line": 15, "kind": "task", "text": "- W6: Zinnia"});
    assert_eq!(saved["unread"][1], unread);
    assert!(!repo.journal().contains("Zucchini") && !repo.journal().contains("Zinnia"));
    assert_eq!(repo.ok("note Watered")["took"], Value::Null);
}

#[test]
fn a_task_list_shows_what_is_done_shared_and_unread() {
    let list = "- [x] T001 Begin\n- [ ] T002 [P] Lend in src/loan.rs\n\
                - [ ] T003 [P] Return in src/loan.rs\n- [] T004 Mistyped\n";
    let repo = holding("tasks.md", list);
    let graph = repo.ok("graph tasks.md");
    assert_eq!(graph["format"], "spec_kit");
    assert_eq!(graph["batches"], json!([["T001"], ["T002", "T003"]]));
    assert_eq!([&graph["units"][0]["done"], &graph["units"][1]["done"]], [true, false]);
    assert_eq!(graph["unread"], json!([{"line": 4, "kind": "task", "text": "- [] T004 Mistyped"}]));
    assert_eq!(
        problems(&graph),
        ["shared_file tasks.md:3 T002, T003 run in one batch and each own src/loan.rs"]
    );
    has(&repo.text("graph tasks.md"), &["Begin  ✓ done", "line 4 looks like a task"]);
}
