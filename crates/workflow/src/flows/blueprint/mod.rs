//! The `blueprint` workflow: describe, specify, challenge, execute. A team's table may use its four
//! kinds of review too.

mod adversaries;
mod describe;
mod outside_review;

pub(crate) use self::adversaries::{Adversaries, Premortem};
pub(crate) use self::describe::{Describe, triage};
pub(crate) use self::outside_review::{OutsideReview, choose_reviewers};
pub use self::outside_review::{ReviewOption, review_choice, review_menu};

use crate::guidance::{complete_command, writing_round};
use crate::model::{Purpose, StageDef, Workflow};
use crate::refusal::Code;
use crate::seam::{Completion, Decided, Due, Habits, Next, Rules, StageRules, Steps};
use crate::state::{Position, Stage, Summary};
use crate::words::list;

/// The workflow's name.
pub const NAME: &str = "blueprint";

/// The workflow's stage table.
#[expect(clippy::missing_panics_doc, reason = "a test reads every built-in table")]
pub fn table() -> Workflow {
    Workflow::built_in(NAME).expect("a built-in table is valid")
}

/// The rules that hold for a whole `blueprint` plan.
pub(crate) struct Blueprint;

impl Rules for Blueprint {
    fn habits(&self) -> Habits {
        Habits { keeps_backups: true, ..Habits::PLAIN }
    }

    fn stage_rules(&self, def: &StageDef) -> Option<&'static dyn StageRules> {
        match def.purpose {
            Purpose::Write if def.key.as_str() == "test" => Some(&BlindTests),
            Purpose::Execute => Some(&Execution),
            _ => None,
        }
    }
}

/// The stage in which a tester, who has not seen the code, writes the test cases.
struct BlindTests;

impl StageRules for BlindTests {
    fn steps(&self, _: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        let task = "Derive test cases from the spec alone. Do not read the implementation or its \
            tests: a test that was taken from the code can only agree with it.";
        Some(writing_round(&stage.def, "tester", task, Some(include_str!("tests.md"))))
    }
}

/// Execution, which begins with a preflight check, and does not end unnoticed with nothing built.
struct Execution;

impl StageRules for Execution {
    fn next(&self, summary: &Summary, stage: &Stage) -> Option<Next> {
        let position = &summary.position;
        let preflight = "Planning is done. Go through a preflight check, in preflight.md";
        let mut next = match &summary.work {
            Some(work) if work.has_begun() => return None,
            Some(work) => {
                let ready = list(&work.ready);
                let instruction = format!(
                    "{preflight}. Then claim a unit, and do what its brief says. Ready: {ready}."
                );
                let mut claim = Next::new(Due::Execute, instruction, "unit claim");
                claim.alternatives.push("graph".into());
                claim
            }
            None => {
                let instruction = format!("{preflight}, and carry the plan out.");
                Next::new(Due::Execute, instruction, complete_command(position))
            }
        };
        next.template = Some(include_str!("preflight.md"));
        Some(next.with_shortcuts(position, stage))
    }

    fn check_done(&self, completion: &Completion) -> Decided<()> {
        let Completion { plan, facts, may_build_nothing, .. } = *completion;
        let is_unbuilt = plan.has_units_and_none_done() && facts.unit_files_are_untouched;
        if !is_unbuilt || may_build_nothing {
            return Ok(());
        }
        let message = "no unit is done, and no change to their files was seen";
        let hint = "Run `planlog unit claim` to begin. To end the plan as it is, run \
                    `planlog complete --confidence C --reason TEXT`.";
        Err(Code::NotReady.because(message, hint))
    }
}
