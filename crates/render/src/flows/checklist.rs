//! The files of a checklist's folder, and the words for its edits.

use planlog_workflow::checklist::{CodeChanged, TasksChanged, is_tick};
use planlog_workflow::{Plan, clip, count, list, list_some};

use crate::files::Layout;

/// How many tasks the details of one edit name for each kind of change.
const SHOWN: usize = 10;
const TASK_CHARS: usize = 200;

/// The list says all that the other generated files would, so its folder gets only the history.
pub(crate) const OWN: Layout = Layout { shows_spec: false, ..Layout::PLAIN };

/// Another tool's folder gets nothing but the journal.
pub(crate) const FOLLOWED: Layout = Layout {
    is_guest: true,
    always_saved: &[
        "spec.md",
        "plan.md",
        "research.md",
        "proposal.md",
        "design.md",
        "requirements.md",
        "bugfix.md",
    ],
    saves_only_markdown: true,
    ..Layout::PLAIN
};

pub(crate) fn headline(change: &TasksChanged, is_first: bool) -> String {
    let TasksChanged { documents, list: reading, added, removed, reworded, unticked, .. } = change;
    if is_first && let Some(reading) = reading {
        let tasks = count(reading.units.len(), "task");
        return match change.finished.len() {
            _ if reading.units.is_empty() => "Took in a plan with no tasks".into(),
            0 => format!("Took in a list of {tasks}"),
            done => format!("Took in a list of {tasks}, {done} of them done"),
        };
    }
    let counts = [
        ("added", added.len()),
        ("deleted", removed.len()),
        ("reworded", reworded.len()),
        ("unticked", unticked.len()),
    ];
    let changes = counts.into_iter().filter(|(_, number)| *number > 0);
    let changes = list(changes.map(|(what, number)| format!("{number} {what}")));
    if !changes.is_empty() {
        format!("Changed the tasks: {changes}")
    } else if !documents.is_empty() {
        format!("Saved {}", list(documents.keys()))
    } else if reading.is_some() {
        "Put the tasks in the order of their file".into()
    } else {
        format!("Marked the boxes of {}", list(change.marks.keys()))
    }
}

/// One line for each task that changed. `plan` may be at any later event.
pub(crate) fn details(change: &TasksChanged, plan: &Plan) -> Vec<String> {
    let units = change.list.as_ref().map_or(plan.spec.units(), |list| &list.units);
    let words = |id: &str| {
        let unit = units.iter().find(|unit| unit.id == id);
        unit.map_or(String::new(), |unit| clip(&unit.description, TASK_CHARS))
    };
    let added = change.added.iter().map(|id| format!("Added {id}: {}", words(id)));
    let removed = change.removed.iter().map(|task| {
        let when = if task.was_open { ", which was open" } else { "" };
        format!("Deleted {}{when}: {}", task.unit, task.words)
    });
    let reworded = change.reworded.iter().map(|task| {
        let was = clip(&task.was, TASK_CHARS);
        format!("Reworded {}: {} (was: {was})", task.unit, words(&task.unit))
    });
    let unticked =
        change.unticked.iter().map(|task| format!("Unticked {}: {}", task.unit, words(&task.unit)));
    let is_only_marked = |id: &String| change.unticked.iter().all(|task| task.unit != *id);
    let marked = change.marks.iter().filter(|(id, marks)| {
        marks.contains(|mark| mark != ' ') && !marks.chars().all(is_tick) && is_only_marked(id)
    });
    let marked = marked.map(|(id, marks)| format!("Marked {id} [{marks}]: {}", words(id)));

    let mut lines: Vec<_> = added.take(SHOWN).collect();
    lines.extend(removed.take(SHOWN));
    lines.extend(reworded.take(SHOWN));
    lines.extend(unticked.take(SHOWN));
    lines.extend(marked.take(SHOWN));
    lines
}

pub(crate) fn code_headline(CodeChanged { unit, evidence }: &CodeChanged) -> String {
    let owner = unit.as_deref().unwrap_or("the plan as a whole");
    format!("Recorded code for {owner}: {}", list_some(&evidence.files, SHOWN))
}
