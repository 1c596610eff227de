//! Where a plan stands at one moment, and what it waits for.

use planlog_workflow::*;
use serde::Serialize;

use crate::text::for_terminal;

#[derive(PartialEq, Serialize)]
pub struct Standing {
    state: State,
    /// An index into the stage table.
    stage: Option<usize>,
    revision: u32,
    regressions: usize,
    budget: usize,
    path: Option<TriagePath>,
    about: Option<String>,
}

impl Standing {
    pub fn of(Summary { position, state, about, .. }: &Summary) -> Self {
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
pub type Rail = Vec<Option<(StageStatus, Option<Confidence>)>>;

pub fn rail(position: &Position) -> Rail {
    let each = |stage: &Stage| position.has(stage).then_some((stage.status, stage.confidence));
    position.stages.iter().map(each).collect()
}

#[derive(Default, PartialEq, Serialize)]
pub struct Wait {
    what: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    options: Vec<(Answer, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    /// Places among the page's findings.
    findings: Vec<usize>,
}

impl Wait {
    /// `place` finds one of the summary's findings among those of the page.
    pub fn of(summary: &Summary, place: impl Fn(Label) -> Option<usize>) -> Self {
        let (position, next) = (&summary.position, Next::of(summary, false));
        let stage = position.stage().map_or("", |stage| &stage.def.title);
        let places =
            |those: &FindingSet| those.worst.iter().filter_map(|f| place(f.label)).collect();
        let mut wait = Self::default();
        wait.what = match (next.due, position.gates.first()) {
            (Due::Answer, Some(open)) => {
                wait.notes =
                    [open.gate.question()].into_iter().chain(open.gate.summary.clone()).collect();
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
            (Due::Execute, _) => {
                let counts = summary.work.iter().flat_map(|work| &work.counts);
                let counts =
                    counts.map(|(status, n)| format!("{n} {}", status.as_str().replace('_', " ")));
                wait.notes.extend(Some(list(counts)).filter(|counts| !counts.is_empty()));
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
        let texts = wait.notes.iter_mut().chain(wait.options.iter_mut().map(|(_, does)| does));
        texts.chain([&mut wait.what]).for_each(|text| *text = for_terminal(text).into());
        wait
    }
}
