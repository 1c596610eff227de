//! Applies edits and ticks to a checklist, and ends the plan when no task is left.

use std::collections::HashSet;

use planlog_format::Timestamp;

use super::identity::is_reworded;
use super::{ChecklistState, TasksChanged, is_tick, is_ticked};
use crate::event::{Action, UnitDone};
use crate::model::{Purpose, SpecReading, Unit};
use crate::registry::Extension;
use crate::state::{Plan, UnitStatus};

pub(super) fn apply(plan: &mut Plan, at: Timestamp, action: &Action) {
    let Extension::Checklist(state) = &mut plan.extension else { return };
    if let Action::TasksChanged(change) = action {
        let mut state = std::mem::take(state);
        apply_change(plan, &mut state, at, change);
        plan.extension = Extension::Checklist(state);
    } else if let Action::UnitDone(done) = action {
        tick(state, done);
    } else if action.advance().is_none() {
        return;
    }
    follow_tasks(plan, at);
    // Nothing says when the work was planned or done that a list arrives with.
    if matches!(action, Action::TasksChanged(change) if !change.finished.is_empty()) {
        for stage in &mut plan.position.stages {
            stage.completed = None;
        }
    }
}

fn apply_change(plan: &mut Plan, state: &mut ChecklistState, at: Timestamp, change: &TasksChanged) {
    if let Some(list) = &change.list {
        let list = merge_lists(plan, state, list, change);
        if plan.spec.settled.is_some() {
            plan.amend_spec(at, &list);
        } else {
            plan.settle_spec(at, &list);
        }
        // A challenge can send the plan back to its list, which the next edit settles again.
        if plan.position.is_in(Purpose::Specify) {
            begin_execution(plan, at);
        }
    }
    for id in &change.finished {
        plan.close_unit(id);
    }
    for task in &change.unticked {
        plan.reopen_unit(&task.unit, &task.ticks);
    }
    for (id, marks) in &change.marks {
        // A tick that the author had not seen still holds, and so does its mark.
        if !is_done(plan, id) || is_ticked(marks) || marks.is_empty() {
            state.marks.insert(id.clone(), marks.clone());
        }
    }
    let has_new_work = !change.unticked.is_empty() || !change.added.is_empty();
    if has_new_work && let Some(execution) = plan.position.index_for(Purpose::Execute) {
        plan.position.stages[execution].pass.shortfall = None;
    }
}

/// The tasks after `change`. Its author's `list` lacks those that another branch has added, and still
/// has those that another branch has removed, and the old words of those that it has reworded.
fn merge_lists(
    plan: &Plan,
    state: &mut ChecklistState,
    list: &SpecReading,
    change: &TasksChanged,
) -> SpecReading {
    let mut list = list.clone();
    if list.problem.is_some() {
        return list;
    }
    let added: HashSet<_> = change.added.iter().collect();
    state.removed.retain(|unit| !added.contains(&unit.id));
    let gone = ids(&state.removed);
    list.units.retain(|unit| !gone.contains(&unit.id));

    let reworded: HashSet<_> = change.reworded.iter().map(|task| &task.unit).collect();
    for unit in list.units.iter_mut().filter(|unit| !reworded.contains(&unit.id)) {
        if let Some(known) = plan.spec.unit(&unit.id).filter(|known| is_reworded(known, unit)) {
            unit.description.clone_from(&known.description);
            unit.files.clone_from(&known.files);
        }
    }

    let listed = ids(&list.units);
    let removed: HashSet<_> = change.removed.iter().map(|task| &task.unit).collect();
    for unit in plan.spec.units().iter().filter(|unit| !listed.contains(&unit.id)) {
        if removed.contains(&unit.id) {
            state.marks.remove(&unit.id);
            state.removed.push(unit.clone());
        } else {
            list.units.push(unit.clone());
        }
    }
    let listed = ids(&list.units);
    for unit in &mut list.units {
        unit.deps.retain(|dependency| listed.contains(dependency));
    }
    list
}

fn ids(units: &[Unit]) -> HashSet<String> {
    units.iter().map(|unit| unit.id.clone()).collect()
}

fn tick(state: &mut ChecklistState, done: &UnitDone) {
    if let Some(marks) = &done.ticked {
        state.marks.insert(done.unit.clone(), marks.clone());
    } else if let Some(marks) = state.marks.get_mut(&done.unit) {
        *marks = marks.replace(|mark| !is_tick(mark), "x");
    }
}

fn begin_execution(plan: &mut Plan, at: Timestamp) {
    let position = &mut plan.position;
    if let Some(listing) = position.index_for(Purpose::Specify) {
        position.stages[listing].complete(at, position.revision);
    }
    position.enter(position.index_for(Purpose::Execute), Some(at));
}

/// A checklist is complete just while all of its tasks are done. No event says so, since the last two
/// ticks may be on different branches. A plan that was ended early, with a reason, stays complete until
/// a task is added or unticked.
fn follow_tasks(plan: &mut Plan, at: Timestamp) {
    let Some(execution) = plan.position.index_for(Purpose::Execute) else { return };
    let units = plan.spec.units();
    // A task that nobody has touched has no progress, so the count spares most ticks the search.
    let has_open_task = plan.work.units.len() < units.len()
        || units.iter().rev().any(|unit| !is_done(plan, &unit.id));
    let had_tasks =
        !units.is_empty() || super::state(plan).is_some_and(|it| !it.removed.is_empty());
    let is_finished = had_tasks && !has_open_task && plan.spec.problem.is_none();

    let position = &mut plan.position;
    let stage = &mut position.stages[execution];
    if position.current == Some(execution) && is_finished {
        stage.complete(at, position.revision);
        position.enter(None, None);
    } else if position.current.is_none() && has_open_task && stage.pass.shortfall.is_none() {
        let started = stage.started;
        stage.completed = None;
        position.enter(Some(execution), started);
    }
}

fn is_done(plan: &Plan, id: &str) -> bool {
    plan.unit_status(id) == UnitStatus::Done
}
