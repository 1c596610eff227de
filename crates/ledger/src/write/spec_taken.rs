//! What a write took from a spec, to tell the writer. None of it is stored.

use planlog_documents::{WorkDocument, decode, read_work};
use planlog_workflow::{Action, DocName, Event, Plan};

use super::{Gathered, UnreadLine};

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
        let reading =
            events.iter().rev().filter_map(Event::action).find_map(|action| match action {
                Action::Completed(completed) => completed.spec.as_ref(),
                Action::Saved(saved) => saved.amendment.as_ref(),
                Action::Imported(imported) => imported.spec.as_ref(),
                _ => None,
            })?;
        if reading.units.is_empty() {
            return None;
        }
        let bytes = gathered.blobs.get(&plan.spec.settled?.blob)?;
        // The event lacks the unread lines, and the files of a spec that git ignores.
        let WorkDocument { units, unread, .. } = read_work(&decode(bytes).ok()?);
        Some(Self {
            file: plan.position.spec_file.clone(),
            units: units.len(),
            dependencies: units.iter().map(|unit| unit.deps.len()).sum(),
            files: units.iter().map(|unit| unit.files.len()).sum(),
            unread: UnreadLine::in_file(&plan.position.spec_file, unread),
        })
    }
}
