//! A plan that is a list of tasks.

use planlog_ledger::PlanStatus;
use planlog_ledger::workflow::{OpenTask, TaskFigures};

use super::columns::{pad, widest};
use crate::screen::{DIM, Screen};

/// The path of the list.
pub fn path(status: &PlanStatus) -> String {
    status.shown_path(status.summary.position.spec_file.as_str())
}

/// The first open tasks, each with the id by which a command names it.
pub fn open(screen: &mut Screen, tasks: &TaskFigures) {
    let width = widest(tasks.first_open.iter().map(|task| task.id.as_str()));
    for OpenTask { id, label, words } in &tasks.first_open {
        let label = label.as_ref().map(|label| format!("{label}. ")).unwrap_or_default();
        screen.text("  [ ] ").styled(DIM, pad(id, width)).line(format!("  {label}{words}"));
    }
    let more = tasks.open() - tasks.first_open.len();
    if more > 0 {
        screen.styled(DIM, format!("  and {more} more; `planlog graph` shows every task")).end();
    }
}
