//! Drives seeded random commands, edits and damage through the ledger, and checks the design's
//! invariants after each.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use planlog_format::{Actor, Channel};
use planlog_ledger::{Ledger, NewPlan, PlanName, Reference, Request, Target, Writer};
use planlog_workflow::{self as workflow, *};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

#[derive(Clone, Debug)]
enum Step {
    Write(Request),
    /// Gives the spec this many units. None makes it unreadable.
    EditSpec(usize),
    Cut(&'static str),
    LoseStore,
}

fn step() -> impl Strategy<Value = Step> {
    use workflow::Command::*;
    let text = || "Because".to_owned();
    let command = |command| Step::Write(Request::Command(command));
    let stage = || {
        select(&["describe", "specify", "challenge", "edge_cases", "review"][..])
            .prop_map(String::from)
    };
    let label = || (1..5).prop_map(|n| vec![format!("F{n}")]);
    let choice = Choice { topic: text(), chosen: text(), reason: text(), rejected: Vec::new() };
    let simple = vec![
        Skip { stage: None, reason: text(), confidence: None },
        Regress { stage: None, reason: text() },
        Note { kind: NoteKind::DeadEnd, text: text(), findings: Vec::new() },
        Decide { choice, supersedes: None },
        Save { fixes: Vec::new(), forget: Vec::new(), note: None },
        Resume,
        Reopen,
        Undo,
        Undo,
        Redo,
    ];
    let stops = vec![Pause { reason: None }, Archive { reason: None }, Abandon { reason: text() }];
    let replies = &[r#"{"findings": [], "verdict": "PASS"}"#, "- Slow\n- Large", "REGRESS"][..];
    let files = &[
        "state.json",
        "manifest.json",
        "HISTORY.md",
        "spec.diff.md",
        "adversarial.md",
        SEGMENT,
    ][..];
    prop_oneof![
        2 => select(&[2, 5, 9, 9][..]).prop_map(move |steps| {
            command(Triage(planlog_workflow::TriageRequest { steps, risks: Vec::new(), path: None, reason: None, with: Vec::new() }))
        }),
        12 => (select(&["0.3", "0.5", "0.9"][..]), prop::bool::weighted(0.2)).prop_map(move |(confidence, carry)| {
            command(Complete { stage: None, confidence: confidence.parse().ok(), note: None, carry: carry.then(text) })
        }),
        8 => select(simple).prop_map(command),
        1 => select(stops).prop_map(command),
        1 => stage().prop_map(move |stage| command(Regress { stage: Some(stage), reason: text() })),
        2 => stage().prop_map(move |stage| command(Recheck { stage })),
        8 => select(&["regress", "continue", "block", "amend", "override"][..])
            .prop_map(move |option| command(Answer { option: option.into(), on: None, reason: Some(text()) })),
        4 => select(Severity::ALL).prop_map(move |severity| {
            command(AddFinding(FindingReport { text: text(), severity: Some(severity), ..FindingReport::default() }))
        }),
        3 => label().prop_map(move |findings| command(Resolve { findings, resolution: Resolution::Fixed, note: text() })),
        1 => label().prop_map(move |findings| command(ReopenFindings { findings, note: None })),
        1 => label().prop_map(move |fixes| command(Save { fixes, forget: Vec::new(), note: Some(text()) })),
        3 => select(replies).prop_map(|reply| Step::Write(Request::Verdict(reply.into()))),
        3 => (0..12_usize).prop_map(Step::EditSpec),
        2 => select(files).prop_map(Step::Cut),
        1 => Just(Step::LoseStore),
    ]
}

fn spec(units: usize) -> String {
    let row = |n: usize| {
        format!("| W{n} | Unit | {} |\n", if n > 1 { format!("W{}", n / 2) } else { "None".into() })
    };
    let rows: String = (1..=units).map(row).collect();
    format!("## Work Units\n| ID | Description | Dependencies |\n|---|---|---|\n{rows}")
}

/// Stands for the newest segment, whose name is not known beforehand.
const SEGMENT: &str = ".ledger";

fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter(|e| e.file_type().is_file());
    files.map(|entry| (entry.path().into(), fs::read(entry.path()).unwrap())).collect()
}

/// What must hold after every event, since a log cut anywhere is a plan.
fn check_rules(plan: &Plan) {
    let position = &plan.position;
    let under_way = position.stages.iter().filter(|stage| stage.status == StageStatus::InProgress);
    assert_eq!(
        under_way.map(|stage| &stage.def).collect::<Vec<_>>(),
        Vec::from_iter(position.stage().map(|s| &s.def))
    );
    let earlier = position.stages.iter().take(position.current.unwrap_or(usize::MAX));
    assert!(earlier.filter(|stage| position.has(stage)).all(|stage| stage.status.is_done()));
    assert!(position.regressions <= 3 && position.revision as usize == position.regressions + 1);
    for stage in position.stages.iter().filter(|stage| stage.status == StageStatus::Complete) {
        let must_halt = stage.confidence.unwrap().is_low()
            && position.regressions == 3
            && !stage.pass.low_accepted;
        assert!(!must_halt || position.gate().is_some_and(|gate| gate.kind == GateKind::Halt));
    }
}

fn run(steps: Vec<Step>) {
    let root = tempfile::tempdir().unwrap();
    let (ledger, name) = (Ledger::at(root.path()).unwrap(), "plan".parse::<PlanName>().unwrap());
    let writer =
        Writer { actor: Some(Actor::Human("tester".into())), ..Writer::new(Channel::Terminal) };
    let folder = ledger.create(&name, &writer, &NewPlan::default()).unwrap().status.folder;
    fs::write(folder.join("spec.md"), spec(3)).unwrap();
    let (target, mut known, mut is_whole) = (Target::default(), Vec::new(), true);
    let mut is_journal_cut = false;
    for step in steps {
        let before = tree(&folder);
        match step {
            Step::Write(request) => match ledger.write(None, &writer, &request) {
                Ok(_) => is_whole = !is_journal_cut,
                Err(error) => assert!(tree(&folder) == before, "a refusal changed files: {error}"),
            },
            Step::EditSpec(units) => fs::write(folder.join("spec.md"), spec(units)).unwrap(),
            Step::Cut(file) => {
                let found = before.iter().rfind(|(path, _)| path.starts_with(folder.join(file)));
                let Some((path, bytes)) = found.filter(|_| is_whole) else { continue };
                fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
                (is_whole, is_journal_cut) = (false, file == SEGMENT);
            }
            Step::LoseStore if is_whole => {
                fs::remove_dir_all(root.path().join(".planlog")).unwrap()
            }
            Step::LoseStore if is_journal_cut => {
                ledger.rebuild(None, Default::default(), &writer).unwrap();
                (is_whole, is_journal_cut) = (true, false);
            }
            Step::LoseStore => {}
        }
        let written = tree(&folder);
        let moment = ledger.moment(&target).unwrap();
        assert!(moment.events.starts_with(&known), "the log did more than grow");
        let replayed = Plan::replay(&moment.events).unwrap();
        assert_eq!(moment.plan, replayed);
        assert_eq!(ledger.status(&target).unwrap().summary, replayed.summary());
        for file in planlog_render::Projection::all(&replayed)
            .iter()
            .map(|p| p.file_name())
            .filter(|_| is_whole)
        {
            assert!(
                ledger.cat(&target, &file, false).unwrap()
                    == written.get(&folder.join(&file)).cloned().unwrap_or_default(),
                "{file}"
            );
        }
        assert!(tree(&folder) == written, "a read changed files");
        known = moment.events;
    }
    Plan::walk(&known, |_, plan, _| check_rules(plan));
    for (event, number) in known.iter().zip(1..).step_by(3) {
        for at in [Reference::Number(number), Reference::Time(event.entry.envelope().unwrap().at)] {
            let replayed = Plan::replay(&at.cut(known.clone()).unwrap()).unwrap();
            assert_eq!(ledger.plan(&Target { plan: None, at: Some(at) }).unwrap().1, replayed);
        }
    }
    ledger.rebuild(None, Default::default(), &writer).unwrap();
    assert!(
        ledger
            .verify(None, &Default::default())
            .unwrap()
            .iter()
            .all(|found| found.faults.is_empty())
    );
}

#[test]
fn a_plan_of_several_pages_and_batches_equals_a_fresh_replay() {
    let records = (0..115).flat_map(|n| {
        let text = || format!("Item {n}");
        let choice = Choice { topic: text(), chosen: text(), reason: text(), rejected: Vec::new() };
        let finding = FindingReport {
            text: text(),
            severity: Some(Severity::Low),
            ..FindingReport::default()
        };
        [Command::AddFinding(finding), Command::Decide { choice, supersedes: None }]
    });
    run(records.map(|command| Step::Write(Request::Command(command))).collect());
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn caches_and_files_always_equal_a_fresh_replay(steps in prop::collection::vec(step(), 0..140)) {
        run(steps);
    }
}
