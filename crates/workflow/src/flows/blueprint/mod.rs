//! The `blueprint` workflow: describe, specify, challenge, execute. A team's table may use its four
//! kinds of review too.

mod adversaries;
mod describe;
mod execution;
mod loose_ends;
mod outside_review;
mod verifier;

pub(crate) use self::adversaries::{Adversaries, Premortem};
pub(crate) use self::describe::{Describe, triage};
pub(crate) use self::outside_review::{OutsideReview, choose_reviewers};
pub use self::outside_review::{ReviewOption, review_choice, review_menu};

use self::execution::Execution;
use crate::event::Action;
use crate::guidance::writing_round;
use crate::model::{Purpose, StageDef, Workflow};
use crate::seam::{Decided, Facts, Habits, Next, Rules, StageRules, Step, Steps, Submission};
use crate::state::{Plan, Position, Stage, Summary};

/// The key of the stage in which the test cases are written.
const TEST: &str = "test";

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
        Habits { keeps_backups: true, approves_only_the_spec: true, ..Habits::PLAIN }
    }

    fn stage_rules(&self, def: &StageDef) -> Option<&'static dyn StageRules> {
        match def.purpose {
            Purpose::Write if def.key.as_str() == TEST => Some(&BlindTests),
            Purpose::Specify => Some(&Specify),
            Purpose::Execute => Some(&Execution),
            _ => None,
        }
    }

    fn submit(
        &self,
        plan: &Plan,
        facts: &Facts,
        step: &Step,
        submission: &Submission,
    ) -> Decided<Option<Action>> {
        verifier::submit(plan, facts, step, submission)
    }

    fn before_stage_work(&self, summary: &Summary, stage: &Stage) -> Option<Next> {
        loose_ends::first(summary, stage)
    }
}

/// The stage in which a tester, who has not seen the code, writes the test cases.
struct BlindTests;

impl StageRules for BlindTests {
    fn steps(&self, _: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        let task = "Derive test cases from the spec alone. Do not read the implementation or its \
            tests: a test that was taken from the code can only agree with it. Cover each success \
            criterion, each behaviour that is to be preserved and each failure mode, and name the \
            work unit that must make each case pass.";
        Some(writing_round(&stage.def, "tester", task, Some(include_str!("tests.md"))))
    }

    fn usually_catches(&self, _: &StageDef) -> Option<&'static str> {
        Some("requirements that cannot be tested, and tests that only agree with the code")
    }
}

/// The stage that writes the spec. Only what a skip would lose is particular to this workflow.
struct Specify;

impl StageRules for Specify {
    fn usually_catches(&self, _: &StageDef) -> Option<&'static str> {
        Some("unclear scope, behaviour that must not change, and how success is judged")
    }
}
