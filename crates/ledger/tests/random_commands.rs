//! Drives seeded random commands, edits and damage through the ledger, and checks the design's
//! invariants after each.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use planlog_format::{Actor, Channel};
use planlog_ledger::{
    Ledger, NewPlan, PlanName, Reference, Remedies, Request, Target, VerifyOptions, Writer,
};
use planlog_render::Projection;
use planlog_workflow::{
    Choice, Command, Event, FindingReport, GateKind, NoteKind, Plan, Resolution, Severity,
    StageStatus, TriageRequest,
};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

/// Stands for the newest segment, whose name is not known beforehand.
const SEGMENT: &str = ".ledger";

#[derive(Clone, Debug)]
enum Step {
    Write(Request),
    /// Gives the spec this many units. With none, the spec cannot be read.
    EditSpec(usize),
    /// Cuts off the second half of this file.
    Cut(&'static str),
    LoseStore,
}

fn any_step() -> impl Strategy<Value = Step> {
    let stage = || {
        select(&["describe", "specify", "challenge", "edge_cases", "review"][..])
            .prop_map(String::from)
    };
    let labels = || (1..5).prop_map(|n| vec![format!("F{n}")]);
    let step_count = select(&[2, 5, 9, 9][..]);
    let confidence = select(&["0.3", "0.5", "0.9"][..]);
    let option = select(&["regress", "continue", "block", "amend", "override"][..]);
    let reply =
        select(&[r#"{"findings": [], "verdict": "PASS"}"#, "- Slow\n- Large", "REGRESS"][..]);
    let file = select(
        &["state.json", "manifest.json", "HISTORY.md", "spec.diff.md", "adversarial.md", SEGMENT][..],
    );
    let stops = vec![
        Command::Pause { reason: None },
        Command::Archive { reason: None },
        Command::Abandon { reason: text() },
    ];
    prop_oneof![
        2 => step_count.prop_map(|steps| {
            write(Command::Triage(TriageRequest {
                steps,
                risks: Vec::new(),
                path: None,
                reason: None,
                with: Vec::new(),
            }))
        }),
        12 => (confidence, prop::bool::weighted(0.2)).prop_map(|(confidence, carries)| {
            let confidence = confidence.parse().ok();
            let carry = carries.then(text);
            write(Command::Complete { stage: None, confidence, note: None, carry, reason: None })
        }),
        8 => select(simple_commands()).prop_map(write),
        1 => select(stops).prop_map(write),
        1 => stage().prop_map(|key| write(Command::Regress { stage: Some(key), reason: text() })),
        2 => stage().prop_map(|stage| write(Command::Recheck { stage })),
        8 => option.prop_map(|option| {
            write(Command::Answer { option: option.into(), on: None, reason: Some(text()) })
        }),
        4 => select(Severity::ALL).prop_map(|severity| write(add_finding(text(), severity))),
        3 => labels().prop_map(|findings| {
            write(Command::Resolve { findings, resolution: Resolution::Fixed, note: text() })
        }),
        1 => labels().prop_map(|findings| write(Command::ReopenFindings { findings, note: None })),
        1 => labels().prop_map(|fixes| {
            write(Command::Save { fixes, forget: Vec::new(), note: Some(text()) })
        }),
        3 => reply.prop_map(|reply| Step::Write(Request::Verdict(reply.into()))),
        3 => (0..12_usize).prop_map(Step::EditSpec),
        2 => file.prop_map(Step::Cut),
        1 => Just(Step::LoseStore),
    ]
}

/// The commands that need no random argument. `Undo` is listed twice, so that it is chosen more
/// often.
fn simple_commands() -> Vec<Command> {
    vec![
        Command::Skip { stage: None, reason: text(), confidence: None },
        Command::Regress { stage: None, reason: text() },
        Command::Note {
            kind: NoteKind::DeadEnd,
            text: text(),
            findings: Vec::new(),
            units: Vec::new(),
        },
        decide(&text()),
        Command::Save { fixes: Vec::new(), forget: Vec::new(), note: None },
        Command::Resume,
        Command::Reopen,
        Command::Undo,
        Command::Undo,
        Command::Redo,
    ]
}

fn write(command: Command) -> Step {
    Step::Write(Request::Command(command))
}

fn text() -> String {
    "Because".into()
}

fn decide(text: &str) -> Command {
    let choice = Choice {
        topic: text.into(),
        chosen: text.into(),
        reason: text.into(),
        rejected: Vec::new(),
    };
    Command::Decide { choice, supersedes: None, units: Vec::new() }
}

fn add_finding(text: String, severity: Severity) -> Command {
    let report = FindingReport { text, severity: Some(severity), ..FindingReport::default() };
    Command::AddFinding { report, units: Vec::new() }
}

/// A spec whose units depend on each other as a binary tree.
fn spec(units: usize) -> String {
    let mut spec = "## Work Units\n| ID | Description | Dependencies |\n|---|---|---|\n".to_owned();
    for number in 1..=units {
        let dependency = if number > 1 { format!("W{}", number / 2) } else { "None".into() };
        spec += &format!("| W{number} | Unit | {dependency} |\n");
    }
    spec
}

/// The bytes of every file below `folder`.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|entry| (entry.path().into(), fs::read(entry.path()).unwrap())).collect()
}

/// What must hold after every event, since a log cut anywhere is a plan.
fn check_rules(plan: &Plan) {
    let position = &plan.position;
    let under_way = position.stages.iter().filter(|stage| stage.status == StageStatus::InProgress);
    assert_eq!(
        under_way.map(|stage| &stage.def).collect::<Vec<_>>(),
        position.stage().map(|stage| &stage.def).as_slice()
    );
    let earlier = position.stages.iter().take(position.current.unwrap_or(usize::MAX));
    assert!(earlier.filter(|stage| position.includes(stage)).all(|stage| stage.status.is_done()));
    assert!(position.regressions <= 3 && position.revision as usize == position.regressions + 1);
    for stage in position.stages.iter().filter(|stage| stage.status == StageStatus::Complete) {
        let must_halt = stage.confidence.unwrap().is_low()
            && position.regressions == 3
            && !stage.pass.low_accepted;
        assert!(!must_halt || position.gate().is_some_and(|gate| gate.kind == GateKind::Halt));
    }
}

/// The damage that the steps have done, and that nothing has put right yet.
#[derive(Clone, Copy, PartialEq)]
enum Damage {
    None,
    /// The next write that succeeds puts it right.
    GeneratedFile,
    /// Only `rebuild` puts it right.
    Journal,
}

/// One plan in a scratch directory.
struct Trial {
    root: tempfile::TempDir,
    ledger: Ledger,
    writer: Writer,
    folder: PathBuf,
    damage: Damage,
    /// The log as it was after the last step.
    events: Vec<Event>,
}

impl Trial {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let ledger = Ledger::at(root.path()).unwrap();
        let name: PlanName = "plan".parse().unwrap();
        let writer = Writer {
            actor: Some(Actor::Human("tester".into())),
            detected_agent: None,
            ..Writer::new(Channel::Terminal)
        };
        let folder = ledger.create(&name, &writer, &NewPlan::default()).unwrap().status.folder;
        fs::write(folder.join("spec.md"), spec(3)).unwrap();
        Self { root, ledger, writer, folder, damage: Damage::None, events: Vec::new() }
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::Write(request) => self.write(&request),
            Step::EditSpec(units) => fs::write(self.folder.join("spec.md"), spec(units)).unwrap(),
            Step::Cut(file) => self.cut(file),
            // The store is lost only while the files have all that it has.
            Step::LoseStore => match self.damage {
                Damage::None => fs::remove_dir_all(self.root.path().join(".planlog")).unwrap(),
                Damage::Journal => self.rebuild(),
                Damage::GeneratedFile => {}
            },
        }
    }

    fn write(&mut self, request: &Request) {
        let before = files_in(&self.folder);
        if let Err(error) = self.ledger.write(None, &self.writer, request) {
            assert!(files_in(&self.folder) == before, "a refusal changed files: {error}");
        } else if self.damage == Damage::GeneratedFile {
            self.damage = Damage::None;
        }
    }

    /// Only one file is damaged at a time.
    fn cut(&mut self, file: &str) {
        let files = files_in(&self.folder);
        if self.damage == Damage::None
            && let Some((path, bytes)) =
                files.iter().rfind(|(path, _)| path.starts_with(self.folder.join(file)))
        {
            fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
            self.damage = if file == SEGMENT { Damage::Journal } else { Damage::GeneratedFile };
        }
    }

    fn rebuild(&mut self) {
        self.ledger.rebuild(None, Remedies::default(), &self.writer).unwrap();
        self.damage = Damage::None;
    }

    /// The log has only grown, and the caches and the files equal a fresh replay of it.
    fn check_reads(&mut self) {
        let target = Target::default();
        let written = files_in(&self.folder);
        let moment = self.ledger.moment(&target).unwrap();
        assert!(moment.events.starts_with(&self.events), "the log did more than grow");
        let replayed = Plan::replay(&moment.events).unwrap();
        assert_eq!(moment.plan, replayed);
        assert_eq!(self.ledger.status(&target).unwrap().summary, replayed.summary());
        if self.damage == Damage::None {
            for projection in Projection::all(&replayed) {
                let file = projection.file_name();
                let on_disk = written.get(&self.folder.join(&file)).cloned().unwrap_or_default();
                assert!(self.ledger.cat(&target, &file, false).unwrap() == on_disk, "{file}");
            }
        }
        assert!(files_in(&self.folder) == written, "a read changed files");
        self.events = moment.events;
    }

    /// A read of an earlier moment, by number or by time, equals a replay of the log up to there.
    fn check_earlier_moments(&self) {
        for (event, number) in self.events.iter().zip(1..).step_by(3) {
            let time = event.entry.envelope().unwrap().at;
            for at in [Reference::Number(number), Reference::Time(time)] {
                let replayed = Plan::replay(&at.cut(self.events.clone()).unwrap()).unwrap();
                let (_, plan) = self.ledger.plan(&Target { plan: None, at: Some(at) }).unwrap();
                assert_eq!(plan, replayed);
            }
        }
    }
}

fn run(steps: Vec<Step>) {
    let mut trial = Trial::new();
    for step in steps {
        trial.take(step);
        trial.check_reads();
    }
    Plan::walk(&trial.events, |_, plan, _| check_rules(plan));
    trial.check_earlier_moments();
    trial.rebuild();
    let inspections = trial.ledger.verify(None, &VerifyOptions::default()).unwrap();
    assert!(inspections.iter().all(|inspection| inspection.faults.is_empty()));
}

#[test]
fn a_plan_of_several_pages_and_batches_equals_a_fresh_replay() {
    let mut steps = Vec::new();
    for number in 0..115 {
        let text = format!("Item {number}");
        steps.push(write(add_finding(text.clone(), Severity::Low)));
        steps.push(write(decide(&text)));
    }
    run(steps);
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn caches_and_files_always_equal_a_fresh_replay(steps in prop::collection::vec(any_step(), 0..140)) {
        run(steps);
    }
}
