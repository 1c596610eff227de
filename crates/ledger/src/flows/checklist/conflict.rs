//! Resolves a git conflict in a checklist, if its two sides differ only in their boxes.

use planlog_documents::conflict_sides;
use planlog_workflow::checklist::{is_tick, marks};
use planlog_workflow::{Action, Event, Plan, Unit};

use super::boxes::units_of;
use super::list::List;
use crate::error::Result;
use crate::log::Fault;
use crate::write::Transaction;

/// Writes the list without its conflict, and says so. It does nothing if there is no conflict, or if
/// the sides have different words. Git's index is left as it is.
pub(super) fn resolve(transaction: &mut Transaction, plan: &Plan) -> Result<Option<Fault>> {
    let file = plan.position.spec_file.as_str();
    let Some(bytes) = transaction.folder().files.read_before_replace(file)? else {
        return Ok(None);
    };
    let Some([ours, theirs]) = str::from_utf8(&bytes).ok().and_then(conflict_sides) else {
        return Ok(None);
    };
    let read = |side| List::of(&plan.position, side);
    let (Ok(ours), Ok(theirs)) = (read(ours.as_bytes()), read(theirs.as_bytes())) else {
        return Ok(None);
    };
    if ours.recorded_text() != theirs.recorded_text() {
        return Ok(None);
    }

    let events = transaction.log().events()?;
    let units = units_of(plan, &ours);
    let mark = |task: usize, index: usize| {
        let own = ours.checklist.tasks[task].marks.chars().nth(index)?;
        let other = theirs.checklist.tasks[task].marks.chars().nth(index)?;
        let recorded = units[task].filter(|unit| was_unticked(events, unit));
        let recorded = recorded.and_then(|unit| marks(plan, &unit.id).chars().nth(index));
        Some(merged_mark(own, other, recorded))
    };
    let resolved = ours.checklist.with_marks(ours.text, mark);

    let folder = transaction.folder();
    folder.salvage(transaction.log(), file, &bytes)?;
    folder.files.write(file, resolved.as_bytes())?;
    let problem = "it had a conflict about boxes only; `git add` marks that as resolved".into();
    Ok(Some(Fault { file: file.into(), problem }))
}

/// The side that has come further holds, since its tick may not have been recorded yet. But the log
/// decides for a task that it has seen unticked, whose mark is then `recorded`.
fn merged_mark(own: char, other: char, recorded: Option<char>) -> char {
    if let Some(recorded) = recorded.filter(|mark| [own, other].contains(mark)) {
        recorded
    } else if is_tick(own) || other == ' ' {
        own
    } else {
        other
    }
}

fn was_unticked(events: &[Event], unit: &Unit) -> bool {
    events.iter().filter_map(Event::action).any(|action| {
        matches!(action, Action::TasksChanged(change)
            if change.unticked.iter().any(|task| task.unit == unit.id))
    })
}
