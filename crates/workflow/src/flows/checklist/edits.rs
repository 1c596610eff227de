//! Works out what has been edited in a checklist since the log last saw it.

use std::collections::{HashMap, HashSet};

use planlog_format::BlobHash;

use super::identity::{is_reworded, pair_up, plain_words};
use super::{RemovedTask, RewordedTask, Rewording, TasksChanged, UntickedTask, is_ticked, marks};
use crate::decide::documents::{changed_and_readable, new_decisions};
use crate::event::{Action, UnitDone};
use crate::model::{SpecReading, Unit};
use crate::refusal::Code;
use crate::seam::{Command, Decided, Facts, UnitCommand, WrittenTask};
use crate::state::{Plan, UnitStatus};
use crate::words::clip;

/// The actions that record the edits: at most one for the list, and then one for each tick.
pub(super) fn actions(plan: &Plan, command: &Command, facts: &Facts) -> Vec<Action> {
    let Edit { change, mut ticks } = Edit::of(plan, facts);
    // Someone who ticks a box and then says `unit done` has finished the task once.
    if let Command::Unit(UnitCommand::Done { unit, .. }) = command
        && let Ok(unit) = plan.unit(unit)
    {
        ticks.retain(|(ticked, _)| ticked.id != unit.id);
    }
    let mut actions = Vec::new();
    if change != TasksChanged::default() {
        actions.push(Action::TasksChanged(Box::new(change)));
    }
    for code in &facts.work_beside_ticks {
        actions.push(Action::CodeChanged(Box::new(code.clone())));
    }
    for (unit, marks) in ticks {
        actions.push(Action::UnitDone(Box::new(UnitDone {
            claim: plan.work.claims(&unit.id).first().map(|claim| claim.event),
            evidence: facts.work_of_ticks.get(&unit.id).cloned().unwrap_or_default().for_task(),
            task: UnitDone::words_of(&unit),
            ticked: Some(marks),
            unit: unit.id,
            ..UnitDone::default()
        })));
    }
    actions
}

/// The tasks whose boxes have been ticked by hand, and that the next write will record as done.
pub fn newly_ticked(plan: &Plan, facts: &Facts) -> Vec<Unit> {
    Edit::of(plan, facts).ticks.into_iter().map(|(unit, _)| unit).collect()
}

/// Gives the `units` that were read in a plan's file the ids that stay with them, and says which are
/// done. Both are as the next write would record them.
pub fn identify(plan: &Plan, units: &mut [Unit], tasks: &[WrittenTask]) -> Vec<bool> {
    give_lasting_ids(plan, units, tasks, &pair_up(plan, units));
    let is_done = |(unit, task): (&Unit, &WrittenTask)| match task.marks.as_str() {
        "" => plan.unit_status(&unit.id) == UnitStatus::Done,
        marks => is_ticked(marks),
    };
    units.iter().zip(tasks).map(is_done).collect()
}

/// An undo rewrites the list, so it must not meet edits that the log lacks.
pub(super) fn check_undo(plan: &Plan, command: &Command, facts: &Facts) -> Decided<()> {
    if !matches!(command, Command::Undo | Command::Redo) || plan.spec.settled.is_none() {
        return Ok(());
    }
    let Edit { change, ticks } = Edit::of(plan, facts);
    if change.list.is_none() && change.marks.is_empty() && ticks.is_empty() {
        return Ok(());
    }
    let file = &plan.position.spec_file;
    let hint =
        format!("Run `planlog save` to record them, or `planlog restore {file}` to drop them.");
    Err(Code::NotReady.because(format!("{file} has edits that are not recorded"), hint))
}

/// All that differs between the files and the log.
#[derive(Default)]
struct Edit {
    change: TasksChanged,
    /// The tasks that are newly ticked, each with its marks.
    ticks: Vec<(Unit, String)>,
}

impl Edit {
    fn of(plan: &Plan, facts: &Facts) -> Self {
        let mut edit = Self::default();
        let file = &plan.position.spec_file;
        let list = facts.document(file.as_str());
        let is_first = plan.spec.settled.is_none();
        edit.change.documents = changed_and_readable(plan, facts);
        edit.change.decisions = new_decisions(plan, facts);
        if is_first && list.is_none_or(|list| list.blank) {
            return edit;
        }
        let Some(list) = list else { return edit };
        let Some(reading) = &list.spec else { return edit };

        let mut reading = reading.clone();
        if reading.problem.is_none() {
            edit.compare(plan, &mut reading.units, &list.tasks, is_first);
        }
        if edit.change.documents.contains_key(file) || differs(plan, &reading) {
            edit.change.list = Some(reading);
        }
        edit
    }

    /// Gives `units` the ids that stay with them, and notes what has become of each task.
    fn compare(&mut self, plan: &Plan, units: &mut [Unit], tasks: &[WrittenTask], is_first: bool) {
        let old = plan.spec.units();
        let pairs = pair_up(plan, units);
        give_lasting_ids(plan, units, tasks, &pairs);

        for ((unit, task), pair) in units.iter().zip(tasks).zip(&pairs) {
            let is_done = pair.is_some() && plan.unit_status(&unit.id) == UnitStatus::Done;
            let is_ticking = is_ticked(&task.marks) && !is_done;
            match pair {
                Some(index) => self.note_rewording(&old[*index], unit, is_done, is_ticking),
                None if is_first => {}
                None => self.change.added.push(unit.id.clone()),
            }
            if is_ticking && !is_first {
                self.ticks.push((unit.clone(), task.marks.clone()));
                continue;
            }
            if is_ticking {
                self.change.finished.push(unit.id.clone());
            } else if is_done && !task.marks.is_empty() && !is_ticked(&task.marks) {
                let ticks = plan.work.closing_events(&unit.id);
                self.change.unticked.push(UntickedTask { unit: unit.id.clone(), ticks });
            }
            if task.marks != marks(plan, &unit.id) {
                self.change.marks.insert(unit.id.clone(), task.marks.clone());
            }
        }

        let kept: HashSet<_> = pairs.into_iter().flatten().collect();
        for (_, unit) in old.iter().enumerate().filter(|(index, _)| !kept.contains(index)) {
            self.change.removed.push(RemovedTask {
                unit: unit.id.clone(),
                words: clip(&unit.description, UnitDone::TASK_CHARS),
                was_open: plan.unit_status(&unit.id) != UnitStatus::Done,
            });
        }
    }

    fn note_rewording(&mut self, old: &Unit, new: &Unit, is_done: bool, is_ticking: bool) {
        if !is_reworded(old, new) {
            return;
        }
        let when = if is_done {
            Rewording::Done
        } else if is_ticking {
            Rewording::Ticking
        } else {
            Rewording::Open
        };
        let was = old.description.clone();
        self.change.reworded.push(RewordedTask { unit: new.id.clone(), was, when });
    }
}

/// Whether the plan has other tasks than `reading`. After a merge it may, though the text is the same.
fn differs(plan: &Plan, reading: &SpecReading) -> bool {
    reading.problem.is_none() && reading.units != plan.spec.units()
}

/// Replaces the ids that the file gives with those under which the log knows the tasks. `pairs` has
/// the position of each among the plan's units.
fn give_lasting_ids(
    plan: &Plan,
    units: &mut [Unit],
    tasks: &[WrittenTask],
    pairs: &[Option<usize>],
) {
    let old = plan.spec.units();
    let removed = super::state(plan).map_or(&[][..], |state| &state.removed);
    let mut taken: HashSet<_> = old.iter().chain(removed).map(|unit| unit.id.clone()).collect();
    // Where the log has no words, a task is known only by the id that its file gives it.
    let key = |unit: &Unit| match plain_words(unit) {
        words if words.is_empty() => format!("#{}", unit.id),
        words => words,
    };
    let mut retyped: HashMap<_, _> = removed.iter().map(|unit| (key(unit), unit)).collect();

    let mut lasting = HashMap::new();
    for (unit, pair) in units.iter().zip(pairs) {
        let earlier = match pair {
            Some(index) => Some(&old[*index]),
            None => retyped.remove(&key(unit)).or_else(|| retyped.remove(&format!("#{}", unit.id))),
        };
        let id = match earlier {
            Some(earlier) => earlier.id.clone(),
            None => unused_id(unit, &mut taken),
        };
        lasting.insert(unit.id.clone(), id);
    }
    for (unit, task) in units.iter_mut().zip(tasks) {
        let id = lasting[&unit.id].clone();
        if task.has_own_id && id != unit.id && !unit.description.is_empty() {
            unit.label = Some(unit.id.clone());
        }
        unit.id = id;
        for dependency in &mut unit.deps {
            dependency.clone_from(&lasting[dependency]);
        }
    }
}

/// The id that the file gives a new task, unless another task has had it. It then gets a suffix from
/// its words, so that two branches which add the same task agree on its id.
fn unused_id(unit: &Unit, taken: &mut HashSet<String>) -> String {
    let mut id = unit.id.clone();
    while !taken.insert(id.clone()) {
        let hash = BlobHash::of(format!("{id} {}", plain_words(unit)).as_bytes()).to_string();
        id = format!("{}~{}", unit.id, &hash[..4]);
    }
    id
}
