//! Reads a design's phase summary: which tasks each phase has, and how long they take.

use planlog_workflow::{Placement, ProblemKind, Schedule, Unit};

use crate::markdown::Table;
use crate::text::{Phrase, without_remarks};
use crate::units::{self, Field, Ids};

/// One row of the summary.
pub struct Phase {
    /// The positions of its tasks among the design's.
    members: Vec<usize>,
    /// The row only counts its tasks, so they were taken in the order of their ids.
    is_counted: bool,
    /// The row says that its tasks do not all run at once.
    is_sequential: bool,
    time: Option<Time>,
    /// The row's byte offset in the document.
    start: usize,
}

/// A phase's estimate, in minutes.
#[derive(Clone, Copy)]
enum Time {
    /// What one worker needs for all of its tasks, as in `20 min`.
    InAll(u32),
    /// What each task needs, as in `15 min each`.
    Each(u32),
}

/// The phases of a summary that either names each phase's tasks or only counts them. It is `None`
/// if the rows do not fit `tasks`.
pub fn read(table: &Table, tasks: &[Unit]) -> Option<Vec<Phase>> {
    let names = table.columns();
    let column = |wanted: &[&str]| names.iter().position(|name| name.starts_with_any(wanted));
    let tasks_column = column(&["tasks", "task"])?;
    let parallel_column = column(&["parallel"]);
    let time_column = names.iter().position(|name| Field::named(name) == Some(Field::Estimate));
    let ids = Ids::of_units(tasks).with_any_prefix();

    let mut phases = Vec::new();
    let mut counted = 0usize;
    let mut placed = 0;
    for row in &table.rows {
        if Phrase::of(&row.text(0)).starts_with_any(&["total"]) {
            continue;
        }
        let cell = without_remarks(&row.text(tasks_column))?;
        let count = cell.parse::<usize>().ok();
        let members: Vec<_> = if let Some(count) = count {
            let first = counted;
            counted = first.checked_add(count).filter(|&end| end <= tasks.len())?;
            (first..counted).collect()
        } else {
            units::named_positions(&cell, &ids)?.into_iter().collect()
        };
        placed += members.len();
        if placed > 2 * tasks.len() {
            return None;
        }
        let is_sequential = parallel_column.is_some_and(|column| {
            let answers = ["no", "sequential", "partial", "partially", "mixed"];
            Phrase::of(&row.text(column)).starts_with_any(&answers)
        });
        let time = time_column.and_then(|column| {
            Time::read(&row.text(column), units::time_scale(table.header.source(column)))
        });
        let is_counted = count.is_some_and(|count| count > 0);
        phases.push(Phase { members, is_counted, is_sequential, time, start: row.start });
    }
    Some(phases)
}

impl Time {
    /// A number with no unit is multiplied by `default_scale`.
    fn read(cell: &str, default_scale: f64) -> Option<Self> {
        let cell = cell.to_lowercase();
        for mark in ["(each)", "each", "(per task)", "per task", "/task"] {
            if let Some((time, _)) = cell.split_once(mark) {
                return units::minutes(time, default_scale).map(Self::Each);
            }
        }
        units::minutes(&cell, default_scale).map(Self::InAll)
    }
}

/// The level of each task.
///
/// Which tasks a count stands for is a guess. A guess is returned only if the longest chain would
/// not fit into the phases in any order, so it causes no false alarm.
pub fn levels(phases: &[Phase], tasks: &[Unit]) -> Vec<Placement> {
    let mut placements = Vec::new();
    let mut counted = 0;
    let mut longest_chain_that_fits = 0;
    for (number, phase) in (1..).zip(phases) {
        let size = phase.members.len();
        if phase.is_counted {
            counted += size;
        }
        longest_chain_that_fits += if phase.is_sequential { size } else { size.min(1) };
        for &member in &phase.members {
            placements.push(Placement {
                unit: tasks[member].id.clone(),
                kind: ProblemKind::Level,
                number,
                sequential: phase.is_sequential,
                guessed: counted > 0,
                line: phase.start,
            });
        }
    }
    if counted == 0 {
        return placements;
    }
    let cannot_fit = counted == tasks.len()
        && Schedule::of(tasks)
            .is_ok_and(|schedule| schedule.critical_path.len() > longest_chain_that_fits);
    if cannot_fit { placements } else { Vec::new() }
}

/// Gives each task its part of its phase's time.
pub fn add_times(phases: &[Phase], tasks: &mut [Unit]) {
    for Phase { members, time, .. } in phases {
        match *time {
            Some(Time::InAll(total)) => share_out(total, members, tasks),
            Some(Time::Each(minutes)) => {
                for &member in members {
                    tasks[member].minutes = Some(minutes);
                }
            }
            None => {}
        }
    }
}

/// Divides `total` among the tasks at `members` in whole minutes, as evenly as adds up to it. No
/// task gets less than a minute.
pub fn share_out(total: u32, members: &[usize], tasks: &mut [Unit]) {
    let mut minutes_left = total;
    for (done, &member) in members.iter().enumerate() {
        let tasks_left = u32::try_from(members.len() - done).unwrap_or(u32::MAX);
        let share = minutes_left.div_ceil(tasks_left);
        minutes_left -= share;
        tasks[member].minutes = Some(share.max(1));
    }
}
