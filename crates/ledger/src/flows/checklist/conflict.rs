//! Resolves a git conflict in a checklist, if its two sides differ only in their boxes.

use std::collections::{HashMap, HashSet};

use planlog_documents::conflict_sides;
use planlog_workflow::checklist::{is_tick, marks};
use planlog_workflow::{Action, Event, Plan, Position};

use super::boxes::units_of;
use super::list::List;
use crate::env::git::Git;
use crate::error::Result;
use crate::log::Fault;
use crate::write::Transaction;

/// Whether a list with these bytes has a conflict that [`resolve`] can settle.
pub(super) fn is_about_boxes(position: &Position, bytes: &[u8]) -> bool {
    sides(bytes).is_some_and(|sides| alike_lists(position, &sides).is_some())
}

/// Writes the list without its conflict, and says so. It does nothing if there is no conflict, or if
/// the sides have different words. Git's index is left as it is.
pub(super) fn resolve(transaction: &mut Transaction, plan: &Plan) -> Result<Option<Fault>> {
    let file = plan.position.spec_file.as_str();
    let Some(bytes) = transaction.folder().files.read_before_replace(file)? else {
        return Ok(None);
    };
    let Some(sides) = sides(&bytes) else { return Ok(None) };
    let Some([ours, theirs]) = alike_lists(&plan.position, &sides) else { return Ok(None) };

    let base = marks_in_base(transaction, plan)?;
    let unticked = ever_unticked(transaction.log().events()?);
    let units = units_of(plan, &ours);
    let mark = |task: usize, index: usize| {
        let at = |marks: &str| marks.chars().nth(index);
        let own = at(&ours.checklist.tasks[task].marks)?;
        let other = at(&theirs.checklist.tasks[task].marks)?;
        let id = units[task].map(|unit| unit.id.as_str());
        let in_base = id.and_then(|id| at(base.get(id)?));
        let in_log = id.filter(|id| unticked.contains(id)).and_then(|id| at(marks(plan, id)));
        Some(merged_mark(own, other, in_base, in_log))
    };
    let resolved = ours.checklist.with_marks(ours.text, mark);

    let folder = transaction.folder();
    folder.salvage(transaction.log(), file, &bytes)?;
    folder.files.write(file, resolved.as_bytes())?;
    let problem = "it had a conflict about boxes only; `git add` marks that as resolved".into();
    Ok(Some(Fault { file: file.into(), problem }))
}

fn sides(bytes: &[u8]) -> Option<[String; 2]> {
    conflict_sides(str::from_utf8(bytes).ok()?)
}

/// The list on each side, unless they differ in more than their boxes.
fn alike_lists<'a>(position: &'a Position, sides: &'a [String; 2]) -> Option<[List<'a>; 2]> {
    let ours = List::of(position, sides[0].as_bytes()).ok()?;
    let theirs = List::of(position, sides[1].as_bytes()).ok()?;
    if ours.recorded_text() == theirs.recorded_text() { Some([ours, theirs]) } else { None }
}

/// Each task's marks, by its id, in the version that both sides began from. Git has that version
/// only until the conflict is marked as resolved.
fn marks_in_base(transaction: &Transaction, plan: &Plan) -> Result<HashMap<String, String>> {
    let mut marks = HashMap::new();
    if transaction.session().env.repo.common().is_none() {
        return Ok(marks);
    }
    let git = Git::at(transaction.folder().files.path());
    let base = git.contents(&[format!(":1:./{}", plan.position.spec_file)])?.pop().flatten();
    if let Some(bytes) = base
        && let Ok(list) = List::of(&plan.position, &bytes)
    {
        for (unit, task) in units_of(plan, &list).into_iter().zip(&list.checklist.tasks) {
            marks.extend(unit.map(|unit| (unit.id.clone(), task.marks.clone())));
        }
    }
    Ok(marks)
}

/// The side that changed the box holds. If that is both, or is not known, the log decides for a task
/// that it has seen unticked. Otherwise the side that has come further holds, since its tick may not
/// have been recorded yet.
fn merged_mark(own: char, other: char, in_base: Option<char>, in_log: Option<char>) -> char {
    if in_base == Some(own) {
        other
    } else if in_base == Some(other) {
        own
    } else if let Some(recorded) = in_log.filter(|mark| [own, other].contains(mark)) {
        recorded
    } else if is_tick(own) || other == ' ' {
        own
    } else {
        other
    }
}

fn ever_unticked(events: &[Event]) -> HashSet<&str> {
    let mut ids = HashSet::new();
    for action in events.iter().filter_map(Event::action) {
        if let Action::TasksChanged(change) = action {
            ids.extend(change.unticked.iter().map(|task| task.unit.as_str()));
        }
    }
    ids
}
