//! Delegation plans, designs and JSON graphs.

use planlog_documents::{WorkFormat, read_decisions, read_reviewer_picks, read_spec, read_work};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::graph;

const DELEGATION: &str = include_str!("../samples/delegation.md");
const DESIGN: &str = include_str!("../samples/design.md");

#[test]
fn a_delegation_plan_gives_briefs_gates_and_batches() {
    for needs in ["Tasks 1-2", "Task 1 and\nTask 2", "\n- **Task 1**\n- **Task 2** (docs)"] {
        assert_eq!(graph(&DELEGATION.replace("Tasks 1-2", needs)), "1< 2< 3<1,2", "{needs}");
    }
    let work = read_work(DELEGATION);
    assert_eq!((work.format, &work.lines[..]), (WorkFormat::Delegation, &[5, 20, 28][..]));
    assert_eq!(work.digest.summary.unwrap(), "Publish tide tables");
    assert_eq!(work.checksum.unwrap(), const_hex::encode(Sha256::digest(DELEGATION)));
    let [first, second, _] = &work.units[..] else { panic!() };
    assert_eq!([&first.files[..], &second.files].concat(), ["src/feed.rs", "README.md"]);
    assert_eq!((first.gate.as_deref(), &second.gate), (Some("The units become public"), &None));
    let brief = first.assignment.clone().unwrap();
    assert_eq!([brief.agent.unwrap(), brief.model.unwrap()], ["data-minion", "sonnet"]);
    assert!(brief.prompt.unwrap().starts_with("Read the feed.\n\n### Task 9"));
    assert_eq!(brief.success_criteria.unwrap(), "Every row parses");
    assert!(second.assignment.clone().unwrap().prompt.unwrap().ends_with("your concern."));
    let placed: Vec<_> =
        work.placements.iter().map(|placed| (&*placed.unit, placed.number)).collect();
    assert_eq!(placed, [("1", 1), ("2", 2), ("3", 2)]);
    assert_eq!(reviewers(DELEGATION), ["user-docs-minion: the README changes"]);
}

fn reviewers(text: &str) -> Vec<String> {
    let picks = read_reviewer_picks(text).into_iter();
    picks.map(|pick| format!("{}: {}", pick.name, pick.reason.unwrap_or_default())).collect()
}

#[test]
fn a_picked_reviewer_keeps_its_reason() {
    let label = "### Architecture Review Agents\n- **Discretionary picks**:";
    let beside = format!("{label} Ann (a new screen), bob, cy (Task 2)\n");
    assert_eq!(reviewers(&beside), ["ann: a new screen", "bob: ", "cy: Task 2"]);
    let below = format!("{label}\n  - ann: Task 1 has\n    a screen (two)\n  - NAME: the form\n");
    assert_eq!(reviewers(&below), ["ann: Task 1 has a screen (two)"]);
}

#[test]
fn a_design_gives_its_chart_and_ownership() {
    assert_eq!(graph(DESIGN), "TASK-001< TASK-002< TASK-003<TASK-001,TASK-002");
    let files: Vec<_> = read_work(DESIGN).units.iter().map(|unit| unit.files.join(",")).collect();
    assert_eq!(files, ["src/a.rs", "", "src/a.rs"]);
}

#[test]
fn decisions() {
    let shown = |text| {
        let choices = read_decisions(text).into_iter();
        choices
            .map(|choice| [choice.topic, choice.chosen, choice.reason, choice.rejected.join("+")])
            .collect::<Vec<_>>()
    };
    assert_eq!(
        shown(DESIGN),
        [["Storage", "Option 2: Flat files", "They diff well.", "A database: heavy"]]
    );
    assert_eq!(shown(DELEGATION), [["Feet or metres", "Metres.", "the gauges use them.", ""]]);
    let listed = "## Decisions\n- **Port**\n  Chosen: 80\n  Over: 8080\n  Why: habit\n- **Host**\n  Chosen: ours";
    assert_eq!(shown(listed), [["Port", "80", "habit", "8080"], ["Host", "ours", "", ""]]);
    let table =
        "## Conflict Resolutions\n| Conflict | Resolution | Rationale |\n|-|-|-|\n| a | b | c |";
    assert_eq!(shown(table), [["a", "b", "c", ""]]);
    assert!(shown("## Conflict Resolutions\nNone arose.").is_empty());
}

#[test]
fn json_graphs() {
    let tasks = json!({"tasks": [
        {"id": "A-1", "level": 1, "dependencies": [], "estimate_minutes": 20,
         "files": {"create": ["a"], "read": ["b"], "move": [{"from": "c", "to": "d"}]},
         "verification": {"command": "make", "timeout_seconds": 9}},
        {"id": "A-2", "level": 2, "dependencies": ["A-1"]},
    ]});
    let text = serde_json::to_string_pretty(&tasks).unwrap();
    let work = read_work(&text);
    assert_eq!((graph(&text), work.format), ("A-1< A-2<A-1".into(), WorkFormat::TaskGraph));
    assert!(text.lines().nth(work.lines[1]).unwrap().contains("A-2"));
    let first = &work.units[0];
    assert_eq!((first.files.join(","), first.minutes), ("a,c,d".into(), Some(20)));
    assert_eq!(first.verification.as_ref().unwrap().timeout_seconds, Some(9));
    for text in [
        r#"{"nodes": ["W1", "W2"], "edges": [["W1", "W2"]]}"#,
        "```json\n{\"nodes\": [\"W1\", \"W2\"], \"edges\": [\"W1 -> W2\"]}\n```\n",
        r#"{"units": {"W1": {"blocks": ["W2"]}, "W2": {}}}"#,
        r#"{"units": {"W1": {}, "W2": {"deps": []}}, "edges": [{"from": "W1", "to": "W2"}]}"#,
    ] {
        assert_eq!(graph(text), "W1< W2<W1", "{text}");
    }
}

#[test]
fn a_spec_may_state_estimates_checks_and_what_a_unit_blocks() {
    let table = "## Work Units\n| ID | Deps | Estimate | Check |\n|-|-|-|-|\n\
                 | W1 | | 1h 30m | `make a \\| tee b` passes |\n| W2 | W1 | 10-20 | manual |";
    let units = read_work(table).units;
    assert_eq!([units[0].minutes, units[1].minutes], [Some(90), Some(20)]);
    assert_eq!(units[0].verification.as_ref().unwrap().command, "make a | tee b");
    assert_eq!(units[1].verification, None);
    assert_eq!(graph("## W1\nBlocks: W2\n## W2\nBlocks: nothing"), "W1< W2<W1");
    assert_eq!(
        graph("## W1\n## W2\n## Work Graph\n```mermaid\ngraph LR\nW1-->W2\n```"),
        "W1< W2<W1"
    );
}

#[test]
fn a_dependency_that_cannot_be_read_is_an_error() {
    let sketch = "## W1\n## W2\n## Work Graph\n";
    for (text, start) in [
        (DELEGATION.replace("Tasks 1-2", "the others, mostly"), "line 29: cannot read"),
        (DELEGATION.replace("**Dependencies**", "**Wants**"), "line 28: task 3 does not say"),
        (
            DELEGATION.replace("Task 03", "Taks 3").replace("*Dependencies", "*Blocked by"),
            "line 29: this `Blocked by`",
        ),
        (DELEGATION.replace(": yes", ": perhaps"), "line 9: the approval gate"),
        (DESIGN.replace("-->|rows|", "---"), "line 20: cannot read"),
        (DESIGN.replace("graph TD", "A ──┐"), "line 17: the dependency graph is drawn as text"),
        (DESIGN.replace("| TASK-002 | read", "| TASK-007 | create"), "line 15: `TASK-007` owns"),
        (format!("{sketch}```\nW1 ──→ W2\n```"), "line 5: these dependencies are only drawn"),
        (format!("{sketch}Do W2 after the rest."), "line 4: these dependencies are only told"),
        (sketch.into(), "line 1: no unit says"),
        ("## W1\nBlocks: W7\n## W2".into(), "line 2: cannot read what W1 blocks"),
        ("{\"tasks\": [\n{\"id\": \"A\", \"deps\": [{}]}]}".into(), "line 2: cannot read `deps`"),
        ("{\"tasks\": [\n{\"id\": \"A\", \"dependancies\": []}]}".into(), "line 2: A has the key"),
        ("{\"tasks\": [\n{\"deps\": []}]}".into(), "line 2: this work unit has no `id`"),
        ("{\"units\": {\"A\": {},\n\"A\": {}}}".into(), "line 2: two work units"),
        ("{\"nodes\": [\"A\"], \"edges\": [\n[\"A\", \"B\"]]}".into(), "line 2: A comes before B"),
        ("{\"nodes\": [\"A\"], \"edges\": [\n{\"x\": 1}]}".into(), "line 2: cannot read the edge"),
        ("{\"tasks\": [\n,]}".into(), "line 2: this is not valid JSON"),
    ] {
        assert!(graph(&text).starts_with(start), "{start}: {}", graph(&text));
        assert!(read_spec(&text).checksum.is_some(), "{start}");
    }
}

#[test]
fn a_document_with_no_work_has_no_checksum() {
    for (text, reason) in [
        ("## Delegation Plan\nWait a year.", "advice"),
        ("# Technical Design: tides", "task-graph.json"),
        ("{\"tasks\": []}", "no `tasks`"),
        ("# Notes", "no work units"),
    ] {
        assert!(graph(text).contains(reason) && read_spec(text).checksum.is_none(), "{text}");
    }
}

#[test]
fn a_document_that_is_cut_anywhere_gives_a_consistent_result() {
    for sample in [DELEGATION, DESIGN] {
        // Characters of two bytes show any offset that is not on a character's boundary.
        let text = sample.replace("sk", "ské").replace("-->", "-é->");
        for text in [sample, &text] {
            for (at, _) in text.char_indices() {
                assert_consistent(&text[..at]);
                assert_consistent(&text[at..]);
            }
        }
    }
}

fn assert_consistent(text: &str) {
    let work = read_work(text);
    assert_eq!(work.units.is_empty(), work.flaw.is_some(), "{text}");
    assert_eq!(work.lines.len(), work.units.len(), "{text}");
    let lines_of_text = 1..=text.lines().count();
    let flaw_line = work.flaw.and_then(|flaw| flaw.line);
    assert!(work.lines.iter().chain(&flaw_line).all(|line| lines_of_text.contains(line)), "{text}");
    assert!(read_decisions(text).iter().all(|choice| !choice.chosen.is_empty()), "{text}");
    assert!(read_reviewer_picks(text).iter().all(|pick| text.contains(&pick.name)), "{text}");
}

/// Each task's minutes, in the sample design with `more` added to it.
fn minutes_in_design(more: &str) -> Vec<Option<u32>> {
    read_work(&format!("{DESIGN}\n{more}")).units.iter().map(|unit| unit.minutes).collect()
}

#[test]
fn a_designs_times_are_shared_among_the_tasks_of_their_phase() {
    let summary = |header: &str, first: &str, second: &str| {
        format!(
            "## Phase Summary\n| Phase | Tasks | {header} |\n|-|-|-|\n| Core | {first} |\n| Last | {second} |\n"
        )
    };
    for (text, expected) in [
        (summary("Est. Time", "2 | 15 min", "1 | ~1h"), [Some(8), Some(7), Some(60)]),
        (summary("Est. Time", "2 | ~15 min each", "1 | N/A"), [Some(15), Some(15), None]),
        (
            summary("Time", "TASK-002 | 5m", "TASK-001, TASK-003 | 20m"),
            [Some(10), Some(5), Some(10)],
        ),
        (summary("Estimate (h)", "2 | 1", "1 | 2"), [Some(30), Some(30), Some(120)]),
        (summary("Est. Files", "2 | 4", "1 | 2"), [None; 3]),
        (summary("Est. Time", "2 | 15 min", "9 | 5 min"), [None; 3]),
        ("## Estimated Duration\n- Single worker: ~1.5 hours\n".into(), [Some(30); 3]),
        ("## Estimated Duration\n- Single worker: 3 tasks in a row\n".into(), [None; 3]),
    ] {
        assert_eq!(minutes_in_design(&text), expected, "{text}");
    }
}

#[test]
fn a_designs_task_is_checked_by_the_commands_of_all_its_rows() {
    let rows = "## File Ownership\n| File | Task | Verification |\n|-|-|-|\n| a.rs | TASK-001 | `make a` |\n| b.rs | TASK-001 | `make b` |\n| c.rs | TASK-001 | `make a` |\n| d.rs | TASK-002 | manual |\n";
    let units = read_work(&format!("{DESIGN}\n{rows}")).units;
    assert_eq!(units[0].verification.as_ref().unwrap().command, "make a && make b");
    assert_eq!(units[1].verification, None);
}
