//! What a checklist's two stages ask for.

use serde::{Deserialize, Serialize};

use super::marks;
use crate::model::{Shortfall, Unit};
use crate::refusal::Code;
use crate::registry::OwnDigest;
use crate::seam::{Completion, Decided, Due, Next, StageRules, Steps};
use crate::state::{Board, Plan, Position, Stage, Summary, UnitStatus};
use crate::words::{clip, list_some, quote};

const TASK_CHARS: usize = 300;

/// The task that comes next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct NextTask {
    id: String,
    words: String,
    has_box: bool,
}

impl NextTask {
    pub fn of(plan: &Plan) -> Option<Self> {
        let unit = Board::alone(plan).ready_units().next()?;
        Some(Self {
            id: unit.id.clone(),
            words: clip(&unit.description, TASK_CHARS),
            has_box: !marks(plan, &unit.id).is_empty(),
        })
    }
}

/// The stage in which the plan has no list yet.
pub(super) struct Listing;

impl StageRules for Listing {
    fn steps(&self, _: &Position, _: &Stage, _teams: bool) -> Option<Steps> {
        Some(Steps::Due(Vec::new()))
    }

    fn next(&self, summary: &Summary, stage: &Stage) -> Option<Next> {
        let mut next = Next::new(Due::Write, stage.def.task.clone()?, "save");
        if stage.pass.cause.is_some() {
            next.instruction = "Revise the plan for the open findings.".into();
            next.command = Some(format!("save --fixes {}", summary.open.labels()));
            next.alternatives.push("complete".into());
            if summary.open.count == 0 {
                return Some(Next::completion(&summary.position, stage));
            }
        }
        Some(Next { output: Some(summary.position.spec_file.clone()), ..next })
    }
}

/// The stage in which the tasks are done.
pub(super) struct Ticking;

impl StageRules for Ticking {
    fn next(&self, summary: &Summary, _: &Stage) -> Option<Next> {
        let OwnDigest::Checklist(digest) = &summary.own else { return None };
        let file = &summary.position.spec_file;
        if summary.graph.is_none() {
            let instruction = format!(
                "{file} has no tasks. Carry the plan out, or first give it a line \
                 `- [ ] what to do` for each piece of work."
            );
            return Some(Next::new(Due::Execute, instruction, "complete"));
        }
        let NextTask { id, words, has_box } = digest.next_task.as_ref()?;
        // The digest knows nothing of other worktrees, where the task may have been taken up.
        if summary.work.as_ref()?.ready.first() != Some(id) {
            return None;
        }
        let task = if words.is_empty() { format!("{id}.") } else { format!("{id}: {words}") };
        let finish = if *has_box {
            format!("tick its box in {file} or run `unit done`")
        } else {
            "run `unit done`".into()
        };
        let instruction = format!(
            "The next task is {task}\nClaim it, so that its code can be traced and nobody \
             else takes it. When it is done, {finish}."
        );
        Some(Next::new(Due::Execute, instruction, format!("unit claim {}", quote(id))))
    }

    fn shortfall(&self, completion: &Completion) -> Decided<Option<Shortfall>> {
        let plan = completion.plan;
        let open = list_some(open_tasks(plan).map(|unit| &unit.id), 8);
        if open.is_empty() {
            return Ok(None);
        }
        if completion.has_reason {
            return Ok(Some(Shortfall::OpenTasks));
        }
        let hint = format!(
            "Finish them, or delete them from {}; the plan then completes by itself. \
             `planlog complete --reason TEXT` ends it as it is.",
            plan.position.spec_file
        );
        Err(Code::NotReady.because(format!("these tasks are open: {open}"), hint))
    }
}

pub(super) fn open_tasks(plan: &Plan) -> impl Iterator<Item = &Unit> {
    plan.spec.units().iter().filter(|unit| plan.unit_status(&unit.id) != UnitStatus::Done)
}
