//! Converts between a checklist's file, which has its ticks, and the recorded text, which has none.

use std::collections::BTreeSet;

use planlog_workflow::checklist::{is_tick, marks, pair_up};
use planlog_workflow::{Plan, Position, Unit};

use super::list::List;

/// The bytes that the log would keep of a list whose file has `bytes`.
pub(crate) fn as_recorded(position: &Position, bytes: &[u8]) -> Option<Vec<u8>> {
    Some(List::of(position, bytes).ok()?.recorded_text().into())
}

/// A recorded version of the list, with each task's boxes as `plan` has them.
pub(crate) fn as_written(plan: &Plan, recorded: &[u8]) -> Option<Vec<u8>> {
    let list = List::of(&plan.position, recorded).ok()?;
    let units = units_of(plan, &list);
    let mark = |task: usize, index| marks(plan, &units[task]?.id).chars().nth(index);
    Some(list.checklist.with_marks(list.text, mark).into())
}

/// The list with the boxes of the task `id` ticked, if that changes anything.
pub(super) fn with_tick(plan: &Plan, bytes: &[u8], id: &str) -> Option<String> {
    let list = List::of(&plan.position, bytes).ok()?;
    let own = units_of(plan, &list).iter().position(|unit| unit.is_some_and(|it| it.id == id))?;
    let marks: Vec<_> = list.checklist.tasks[own].marks.chars().collect();
    let mark = |task, index: usize| (task == own && !is_tick(marks[index])).then_some('x');
    Some(list.checklist.with_marks(list.text, mark)).filter(|ticked| ticked != list.text)
}

/// The ids of the plan's tasks that are ticked in a version of its list.
pub(super) fn ticked_in(plan: &Plan, bytes: &[u8]) -> BTreeSet<String> {
    let Ok(list) = List::of(&plan.position, bytes) else { return BTreeSet::new() };
    let tasks = units_of(plan, &list).into_iter().zip(&list.checklist.tasks);
    let ticked =
        tasks.filter(|(_, task)| !task.marks.is_empty() && task.marks.chars().all(is_tick));
    ticked.filter_map(|(unit, _)| Some(unit?.id.clone())).collect()
}

/// The unit of `plan` that each task of `list` is, if it is any.
pub(super) fn units_of<'p>(plan: &'p Plan, list: &List) -> Vec<Option<&'p Unit>> {
    let units = plan.spec.units();
    let pairs = pair_up(plan, &list.checklist.reading.units);
    pairs.into_iter().map(|index| Some(&units[index?])).collect()
}
