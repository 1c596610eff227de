//! Where a plan stands at one moment, and what it waits for.

use planlog_workflow::{
    Answer, Confidence, Due, FindingSet, Label, Next, Position, StageStatus, State, Summary,
    TriagePath, list,
};
use serde::Serialize;

use crate::text::for_terminal;

#[derive(PartialEq, Serialize)]
pub(super) struct Status {
    state: State,
    /// An index into the stage table.
    stage: Option<usize>,
    revision: u32,
    regressions: usize,
    budget: usize,
    path: Option<TriagePath>,
    about: Option<String>,
}

impl Status {
    pub(super) fn of(Summary { position, state, about, .. }: &Summary) -> Self {
        Self {
            state: *state,
            stage: position.current,
            revision: position.revision,
            regressions: position.regressions,
            budget: position.budget,
            path: position.path(),
            about: about.as_deref().map(|about| for_terminal(about).into()),
        }
    }
}

/// The status and confidence of each stage in the table; nothing for one that the plan lacks.
pub(super) type Rail = Vec<Option<(StageStatus, Option<Confidence>)>>;

pub(super) fn rail(position: &Position) -> Rail {
    let entry = |stage| {
        if position.includes(stage) { Some((stage.status, stage.confidence)) } else { None }
    };
    position.stages.iter().map(entry).collect()
}

/// What a plan waits for.
#[derive(Default, PartialEq, Serialize)]
pub(super) struct Wait {
    what: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    options: Vec<(Answer, String)>,
    /// The findings that hold the plan, as places among the page's findings.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<usize>,
}

impl Wait {
    /// `place` finds one of the summary's findings among those of the page.
    pub(super) fn of(summary: &Summary, place: impl Fn(Label) -> Option<usize>) -> Self {
        let position = &summary.position;
        let next = Next::of(summary, false);
        let stage = position.stage().map_or("", |stage| &stage.def.title);
        let places =
            |set: &FindingSet| set.worst.iter().filter_map(|line| place(line.label)).collect();
        let mut wait = Self::default();
        wait.what = match (next.due, position.gates.first()) {
            (Due::Answer, Some(open)) => {
                wait.notes.push(open.gate.question());
                wait.notes.extend_from_slice(&open.gate.summary);
                wait.options = open.choices().map(|(option, does)| (option, does.into())).collect();
                wait.findings = places(&summary.at_gate);
                "A person's answer".into()
            }
            (Due::Resolve, _) => {
                wait.findings = places(&summary.blocking);
                "The findings that block it to be resolved".into()
            }
            (Due::Amend, _) => {
                wait.notes.extend(summary.graph_problem.clone());
                wait.findings = places(&summary.awaiting_amendment);
                format!("An amendment to {}", position.spec_file)
            }
            (Due::Execute, _) if position.is_task_list() => "The open tasks to be done".into(),
            (Due::Execute, _) => {
                let counts = summary.work.iter().flat_map(|work| &work.counts);
                let counts =
                    counts.map(|(status, n)| format!("{n} {}", status.as_str().replace('_', " ")));
                let counts = list(counts);
                if !counts.is_empty() {
                    wait.notes.push(counts);
                }
                "The work to be carried out".into()
            }
            (Due::Review, _) if !next.steps.is_empty() => {
                format!("A reply from {}", list(next.steps.iter().map(|step| &step.role)))
            }
            (Due::Write, _) => format!("{} to be written", list(next.output)),
            (Due::Triage, _) => "A triage".into(),
            (Due::Resume, _) => "Someone to resume it".into(),
            (Due::Nothing, _) => format!("Nothing: the plan is {}", summary.state),
            _ => format!("{stage} to be completed"),
        };
        wait.escape_texts();
        wait
    }

    fn escape_texts(&mut self) {
        let meanings = self.options.iter_mut().map(|(_, meaning)| meaning);
        for text in self.notes.iter_mut().chain(meanings).chain([&mut self.what]) {
            *text = for_terminal(text).into();
        }
    }
}
