//! What a write took from a spec, to tell the writer. None of it is stored.

use planlog_documents::{WorkDocument, decode};
use planlog_workflow::{Action, DocName, Event, Plan};

use super::{Gathered, UnreadLine};
use crate::registry;

/// How much a write took from a spec, and what it left.
#[derive(Clone, Debug, serde::Serialize)]
pub struct SpecTaken {
    /// The spec's file.
    pub file: DocName,
    /// How many work units were taken.
    pub units: usize,
    /// How many dependencies they have together.
    pub dependencies: usize,
    /// How many paths they own together.
    pub files: usize,
    /// The lines that look like a task, a dependency or a file, and were not taken.
    #[serde(skip)]
    pub unread: Vec<UnreadLine>,
}

impl SpecTaken {
    /// `None` unless one of `events` records work units. `plan` is the state after them.
    pub(crate) fn by(events: &[Event], plan: &Plan, gathered: &Gathered) -> Option<Self> {
        let reading = events.iter().rev().filter_map(Event::action).find_map(Action::spec)?;
        if reading.units.is_empty() && !plan.position.is_task_list() {
            return None;
        }
        let bytes = gathered.blobs.get(&plan.spec.settled?.blob)?;
        // The event lacks the unread lines, and the files of a spec that git ignores.
        let WorkDocument { units, unread, .. } =
            registry::driver(&plan.position.flow).work_in(plan, &decode(bytes).ok()?);
        Some(Self {
            file: plan.position.spec_file.clone(),
            units: units.len(),
            dependencies: units.iter().map(|unit| unit.deps.len()).sum(),
            files: units.iter().map(|unit| unit.files.len()).sum(),
            unread: UnreadLine::in_file(&plan.position.spec_file, unread),
        })
    }
}
