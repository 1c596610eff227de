//! A project's phases, which the report draws in place of its one stage.

use std::collections::BTreeMap;

use planlog_documents::shipyard::Roadmap;
use planlog_workflow::shipyard::{self, StateFile, Status};
use planlog_workflow::{Action, Event, Plan, State};

use crate::report::{Phase, Subject};

/// The roadmap's phases with their titles, and any other phase that the project has been in.
pub(crate) fn all(Subject { plan, events, texts, .. }: &Subject) -> BTreeMap<u64, String> {
    let mut phases = BTreeMap::new();
    if shipyard::state(plan).is_none() {
        return phases;
    }
    if let Some(text) = plan.document("ROADMAP.md").and_then(|version| texts.get(&version.blob)) {
        phases.extend(Roadmap::read(text).phases);
    }
    for action in events.iter().filter_map(Event::action) {
        if let Action::Shipyard(change) = action
            && let Some(file) = change.state.as_deref().and_then(StateFile::read)
        {
            phases.entry(file.phase).or_default();
        }
    }
    phases
}

/// Absent until a state has been written, and for a plan of any other workflow.
pub(crate) fn current(plan: &Plan) -> Option<Phase> {
    let file = StateFile::read(shipyard::state(plan)?.state.as_deref()?)?;
    let number = file.phase;
    let status = file.status.parse().ok();
    let due = match status {
        Some(Status::Ready | Status::Planning) => format!("Phase {number} to be planned"),
        Some(Status::Complete | Status::CompleteWithGaps) => "The next phase, or shipping".into(),
        Some(Status::Shipped) => "Nothing: the project has shipped".into(),
        Some(Status::Blocked | Status::Paused) => {
            format!("A person to take phase {number} up again")
        }
        Some(Status::Planned | Status::Building | Status::InProgress) | None => {
            format!("Phase {number} to be built")
        }
    };
    let stop = match status {
        Some(Status::Blocked) => Some(State::Blocked),
        Some(Status::Paused) => Some(State::Paused),
        _ => None,
    };
    let is_complete =
        matches!(status, Some(Status::Complete | Status::CompleteWithGaps | Status::Shipped));
    Some(Phase { number, is_complete, due, stop, blocker: file.blocker })
}
