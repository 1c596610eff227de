//! The `checklist` workflow: a plan that is a Markdown file with tasks.
//!
//! The file is its author's, and is the only list of tasks. Each write first records what has been
//! edited in it (`edits`), for which it must tell which task is which (`identity`).

mod audit;
mod edits;
mod guidance;
mod identity;
mod replay;

use std::collections::BTreeMap;

use planlog_format::{BlobHash, Timestamp};
use serde::{Deserialize, Serialize};

pub(crate) use self::audit::concerns;
pub use self::edits::{identify, newly_ticked};
pub use self::identity::pair_up;
pub use crate::event::checklist::{
    CodeChanged, Keeper, RemovedTask, RewordedTask, Rewording, TasksChanged, UntickedTask,
};

use crate::event::{Action, Created};
use crate::model::{DocName, Purpose, StageDef, Unit, Workflow};
use crate::refusal::Code;
use crate::registry::{Extension, Flow, OwnDigest};
use crate::seam::{Command, Decided, Facts, Habits, Rules, StageRules};
use crate::state::{Plan, Position};

/// The workflow's name.
pub const NAME: &str = "checklist";
/// The list, in a folder of planlog's own.
pub const PLAN_FILE: &str = "plan.md";
/// The list, in another tool's folder.
pub const TASKS_FILE: &str = "tasks.md";

/// What a checklist plan knows besides its units.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChecklistState {
    /// What stands in each task's boxes, by the task's id. A task with no box has no entry.
    marks: BTreeMap<String, String>,
    /// The tasks that were deleted. One that is typed again gets its id back, and no other does.
    removed: Vec<Unit>,
}

/// What everyday reads need of a checklist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChecklistDigest {
    /// The hash of all marks, in the list's order.
    pub marks: BlobHash,
    /// The first task that can be begun, shortened.
    next_task: Option<guidance::NextTask>,
}

impl Keeper {
    /// The document that lists the tasks.
    pub fn list_file(self) -> &'static str {
        if self == Self::Planlog { PLAN_FILE } else { TASKS_FILE }
    }

    /// Makes `created` the first event of a checklist in this keeper's folder.
    pub fn begin(self, created: Created) -> Created {
        let mut stages = created.workflow.stages;
        for stage in stages.iter_mut().filter(|stage| stage.purpose == Purpose::Specify) {
            stage.documents = vec![DocName::known(self.list_file())];
        }
        Created {
            checklist: Some(self),
            workflow: Workflow { stages, ..created.workflow },
            ..created
        }
    }
}

/// Whose folder the plan is kept in, if it is a checklist.
pub fn keeper(position: &Position) -> Option<Keeper> {
    if let Flow::Checklist(keeper) = position.flow { Some(keeper) } else { None }
}

/// What stands in the boxes of the task `id`, one character for each.
pub fn marks<'p>(plan: &'p Plan, id: &str) -> &'p str {
    state(plan).and_then(|state| state.marks.get(id)).map_or("", String::as_str)
}

/// Whether a mark in a box means that the work is done.
pub fn is_tick(mark: char) -> bool {
    matches!(mark, 'x' | 'X')
}

/// Whether a task with these marks is done. One with no box is not.
fn is_ticked(marks: &str) -> bool {
    !marks.is_empty() && marks.chars().all(is_tick)
}

fn state(plan: &Plan) -> Option<&ChecklistState> {
    if let Extension::Checklist(state) = &plan.extension { Some(state) } else { None }
}

/// The rules of a checklist plan.
pub(crate) struct Checklist;

impl Rules for Checklist {
    fn habits(&self) -> Habits {
        Habits { spec_shows_progress: true, ..Habits::PLAIN }
    }

    fn stage_rules(&self, def: &StageDef) -> Option<&'static dyn StageRules> {
        match def.purpose {
            Purpose::Specify => Some(&guidance::Listing),
            Purpose::Execute => Some(&guidance::Ticking),
            _ => None,
        }
    }

    fn edits(&self, plan: &Plan, command: &Command, facts: &Facts) -> Option<Vec<Action>> {
        Some(edits::actions(plan, command, facts))
    }

    fn check(&self, plan: &Plan, command: &Command, facts: &Facts) -> Decided<()> {
        if let Command::Regress { .. } = command {
            let hint = format!(
                "Edit {} to change the plan. `planlog recheck challenge` has it challenged.",
                plan.position.spec_file
            );
            return Err(Code::Invalid.because("a checklist has no stage to go back to", hint));
        }
        edits::check_undo(plan, command, facts)
    }

    fn begin(&self, _: &Created) -> Extension {
        Extension::Checklist(ChecklistState::default())
    }

    fn apply(&self, plan: &mut Plan, at: Timestamp, action: &Action) {
        replay::apply(plan, at, action);
    }

    fn digest(&self, plan: &Plan) -> OwnDigest {
        let all_marks: String =
            plan.spec.units().iter().map(|unit| marks(plan, &unit.id)).collect();
        OwnDigest::Checklist(ChecklistDigest {
            marks: BlobHash::of(all_marks.as_bytes()),
            next_task: guidance::NextTask::of(plan),
        })
    }
}
