//! Where a plan stands at one moment, and what it waits for.

use std::collections::HashSet;

use planlog_format::EventId;
use planlog_workflow::{
    Action, Answer, Due, FindingSet, Label, Next, Plan, Purpose, State, Summary, TriagePath, list,
};
use serde::Serialize;

use super::lanes::{Lanes, Phase};
use crate::registry;
use crate::text::for_terminal;

#[derive(PartialEq, Serialize)]
pub(super) struct Status {
    state: State,
    /// An index into the lanes.
    stage: Option<usize>,
    /// Whether units are handed out.
    executing: bool,
    revision: u32,
    regressions: usize,
    budget: usize,
    path: Option<TriagePath>,
    about: Option<String>,
}

impl Status {
    pub(super) fn of(plan: &Plan, summary: &Summary, lanes: &Lanes) -> Self {
        let position = &plan.position;
        // A summary's own words for this are shortened.
        let about = position.summary.as_ref().filter(|_| lanes.are_stages());
        let about = about.or(summary.about.as_ref());
        Self {
            state: phase_under_way(plan).and_then(|phase| phase.stop).unwrap_or(summary.state),
            stage: lanes.current(plan),
            executing: position.is_in(Purpose::Execute)
                && summary.is_working
                && summary.graph_problem.is_none()
                && summary.awaiting_amendment.count == 0,
            revision: position.revision,
            regressions: position.regressions,
            budget: position.budget,
            path: position.path(),
            about: about.map(|about| for_terminal(about).into()),
        }
    }
}

/// The project's phase, unless the plan as a whole is held up or closed.
fn phase_under_way(plan: &Plan) -> Option<Phase> {
    registry::phase(plan).filter(|_| plan.state() == State::Active)
}

/// The events so far that paused or closed the plan, for the reasons that they gave.
#[derive(Default)]
pub(super) struct Stops {
    all: Vec<(EventId, State, Option<String>)>,
    undone: HashSet<EventId>,
}

impl Stops {
    pub(super) fn note(&mut self, id: EventId, action: &Action) {
        match action {
            Action::Paused { reason } => self.all.push((id, State::Paused, reason.clone())),
            Action::Archived { reason } => self.all.push((id, State::Archived, reason.clone())),
            Action::Abandoned { reason } => {
                self.all.push((id, State::Abandoned, Some(reason.clone())));
            }
            Action::Undone { event } => {
                self.undone.insert(*event);
            }
            Action::Redone { event } => {
                self.undone.remove(event);
            }
            _ => {}
        }
    }

    /// Why the plan is in `state`, if someone put it there and said why.
    fn reason_for(&self, state: State) -> Option<&String> {
        let (_, _, reason) =
            self.all.iter().rfind(|(id, to, _)| *to == state && !self.undone.contains(id))?;
        reason.as_ref()
    }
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
    pub(super) fn of(
        plan: &Plan,
        summary: &Summary,
        stops: &Stops,
        place: impl Fn(Label) -> Option<usize>,
    ) -> Self {
        if let Some(Phase { due, blocker, .. }) = phase_under_way(plan) {
            return Self { what: due, notes: Vec::from_iter(blocker), ..Self::default() }.escaped();
        }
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
                wait.notes.extend(plan.spec.problem.clone());
                wait.findings = places(&summary.awaiting_amendment);
                format!("An amendment to {}", position.spec_file)
            }
            (Due::Execute, _) if position.is_task_list() => "The open tasks to be done".into(),
            (Due::Execute, _) => "The work to be carried out".into(),
            (Due::Review, _) if !next.steps.is_empty() => {
                format!("A reply from {}", list(next.steps.iter().map(|step| &step.role)))
            }
            (Due::Write, _) => format!("{} to be written", list(next.output)),
            (Due::Triage, _) => "A triage, which decides how much review it needs".into(),
            (Due::Verify, _) => "A verifier to check the work against the spec".into(),
            (Due::Resume, _) => "Someone to resume it".into(),
            (Due::Nothing, _) => format!("Nothing: the plan is {}", summary.state),
            _ => format!("{stage} to be completed"),
        };
        wait.notes.extend(stops.reason_for(summary.state).map(|reason| format!("Why: {reason}")));
        wait.escaped()
    }

    fn escaped(mut self) -> Self {
        let meanings = self.options.iter_mut().map(|(_, meaning)| meaning);
        for text in self.notes.iter_mut().chain(meanings).chain([&mut self.what]) {
            *text = for_terminal(text).into();
        }
        self
    }
}
