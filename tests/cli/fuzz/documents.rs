//! Work units, task graphs, verdicts, findings, and the files that are imported.

use planlog_documents::shipyard::{self, Issues};
use planlog_documents::*;
use planlog_ledger::Graph;
use planlog_workflow::{LegacyState, Preference, ReplyForm};
use proptest::prelude::*;

use super::edits::mutant;

macro_rules! sample {
    ($name:literal) => {
        include_str!(concat!("../../../crates/documents/tests/samples/", $name))
    };
}

pub const SPEC: &str = include_str!("../../../examples/spec.md");
pub const VERDICT: &str = include_str!("../../../examples/verdict.md");
pub const DELEGATION: &str = sample!("delegation.md");
pub const STATE: &str = sample!("state.json");
pub const REVIEW: &str = sample!("review.md");
pub const PHASES: &str = sample!("phases.md");
const TASK_GRAPH: &str = sample!("task-graph.json");
const PLANS: &[&str] =
    &[SPEC, DELEGATION, TASK_GRAPH, sample!("subsections.md"), sample!("design.md")];
const REPLIES: &[&str] = &[
    VERDICT,
    REVIEW,
    r#"{"edge_cases": [{"id": "E1", "edge_case": "No rows", "impact": "high",
        "likelihood": "rare", "addressed": "no"}], "confidence": 0.8}"#,
];
const MEMORY: &str = "# Memory\n\n## Runtime\nstage: planning # now\n<!--\nstatus: a\n-->\n\n\
                      ## Handoff\nhandoff_context: |\n  One\n\n  Two\n\n## Log\n```\nstage: b\n```\n";

proptest! {
    #![proptest_config(super::config(300))]

    #[test]
    fn a_plan_gives_a_sound_schedule_or_a_flaw(text in mutant(PLANS)) {
        let work = read_work(&text);
        assert_eq!(work.units.is_empty(), work.flaw.is_some());
        assert_eq!(work.units.len(), work.lines.len());
        let stated = work.flaw.iter().flat_map(|flaw| &flaw.line);
        assert!(work.lines.iter().chain(stated).all(|n| (1..=text.lines().count()).contains(n)));
        assert!(read_decisions(&text).iter().all(|choice| !choice.chosen.is_empty()));
        assert!(read_reviewer_picks(&text).iter().all(|pick| !pick.name.is_empty()));
        assert!(sections(&text).iter().all(|section| !section.title.is_empty()));

        let Ok(Ok(graph)) = Graph::of_spec("plan", text.as_bytes(), Preference::Auto) else { return Ok(()) };
        let batch = |id| graph.schedule.batches.iter().position(|ids| ids.contains(id)).unwrap();
        for unit in &graph.units {
            assert_eq!(batch(&unit.id), unit.deps.iter().map(|id| batch(id) + 1).max().unwrap_or(0));
        }
        assert_eq!(graph.schedule.critical_path.len(), graph.schedule.batches.len());
    }

    #[test]
    fn line_ends_and_encodings_change_nothing(text in mutant(PLANS)) {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        for bytes in [text.replace('\n', "\r").into(), windows.into(), wide] {
            assert_eq!(decode(&bytes), decode(text.as_bytes()));
        }
    }

    #[test]
    fn a_reply_is_valid_or_says_why_not(text in mutant(REPLIES)) {
        let reply = read_reply(&text);
        assert!(reply.form != ReplyForm::Fallback || !reply.findings.is_empty() || without_outer_fence(&text).trim().is_empty());
        assert!(reply.findings.iter().all(|found| !found.text.is_empty()));
        assert!(read_findings(&text).iter().all(|found| !found.text.is_empty()));
        let _ = read_panel_reply(&text, None);
        let _ = (read_premortem(&text), stated_confidence(&text), named_agents(&text));
        let _ = stated_vote(&text, planlog_workflow::Vote::PANEL);
    }

    #[test]
    fn an_imported_state_survives_its_event(
        state in mutant(&[STATE]),
        manifest in mutant(&[STATE, TASK_GRAPH]),
        work_graph in mutant(&[TASK_GRAPH]),
        spec in mutant(PLANS),
    ) {
        let [manifest, work_graph, spec] = [&manifest, &work_graph, &spec].map(|it| Some(&**it));
        let folder = legacy::PlanFiles { state: &state, manifest, work_graph, spec, description: spec };
        let Ok(reading) = legacy::read(folder, &planlog_workflow::blueprint::table()) else { return Ok(()) };
        let stored = serde_json::to_string(&reading.state).unwrap();
        assert_eq!(serde_json::from_str::<LegacyState>(&stored).unwrap(), reading.state);
    }

    #[test]
    fn issues_have_the_same_words_and_whole_lines_on_windows(text in mutant(&[PHASES])) {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for text in [&text, &windows] {
            let issues = Issues::read(text);
            assert!(issues.entries.iter().all(|issue| text.get(issue.span.clone()).is_some()));
            assert!(issues.tables.iter().all(|table| text.is_char_boundary(table.end)));
        }
        let reports = |text| Issues::read(text).entries.into_iter().map(|it| it.report).collect::<Vec<_>>();
        assert_eq!(reports(&text), reports(&windows));
        assert!(read_master_plan(&text).outline.phases.iter().all(|title| !title.is_empty()));
        let _ = (shipyard::read_state_md(&text), shipyard::Roadmap::read(&text));
        let _ = planlog_documents::read_work_file("tasks.md", &text);
        let _ = (shipyard::plan_title(&text), shipyard::reports_success(&text));
    }

    #[test]
    fn a_memory_file_keeps_its_line_ends(text in mutant(&[MEMORY])) {
        let authored = planlog_render::kiln::authored;
        for end in ["\r\n", "\r"].into_iter().filter(|_| text.contains('\n')) {
            assert_eq!(authored(&text.replace('\n', end)), authored(&text).replace('\n', end));
        }
    }
}
