//! How far a plan that is a list of tasks has come.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::Unit;
use crate::state::{Plan, UnitStatus};
use crate::words::{clip, count};

/// How many open tasks a summary names.
const SHOWN: usize = 8;
const TASK_CHARS: usize = 100;

/// A list's progress, of bounded size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskFigures {
    /// How many tasks the list has.
    pub total: usize,
    /// How many of them are done.
    pub done: usize,
    /// The first few of the others, in the list's order.
    pub first_open: Vec<OpenTask>,
}

/// A task that is still to be done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenTask {
    /// The id that stays with the task.
    pub id: String,
    /// What its file calls it now, if that is not `id`.
    pub label: Option<String>,
    /// Its words, shortened.
    pub words: String,
}

impl TaskFigures {
    /// Counts `tasks`, each of which comes with whether it is done.
    pub fn of<'a>(tasks: impl IntoIterator<Item = (&'a Unit, bool)>) -> Self {
        let mut figures = Self::default();
        for (unit, is_done) in tasks {
            figures.total += 1;
            if is_done {
                figures.done += 1;
            } else if figures.first_open.len() < SHOWN {
                figures.first_open.push(OpenTask {
                    id: unit.id.clone(),
                    label: unit.label.clone(),
                    words: clip(&unit.description, TASK_CHARS),
                });
            }
        }
        figures
    }

    /// How many tasks are still to be done.
    pub fn open(&self) -> usize {
        self.total - self.done
    }
}

impl fmt::Display for TaskFigures {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.total == 0 {
            return f.write_str("no tasks");
        }
        write!(f, "{} of {} done", self.done, count(self.total, "task"))
    }
}

impl Plan {
    /// Absent unless the plan's spec is a list that shows its own progress.
    pub fn task_figures(&self) -> Option<TaskFigures> {
        if !self.position.is_task_list() {
            return None;
        }
        let units = self.spec.units().iter();
        Some(TaskFigures::of(
            units.map(|unit| (unit, self.unit_status(&unit.id) == UnitStatus::Done)),
        ))
    }
}
