//! The dual-plan workflow: its files, its settings, and who does what in it.

mod debate;
mod decide;
mod replay;
mod steps;

use planlog_format::Timestamp;
use serde::{Deserialize, Serialize};

use crate::event::{Action, Advance, Answered, Created};
use crate::model::{DocName, Documents, Purpose, Regression, Trigger, Version};
use crate::registry::{Extension, Flow};
use crate::seam::{
    Command, Completion, Decided, Due, Expected, Facts, Habits, Next, Reads, Rules, StageRules,
    Step, Steps, Submission,
};
use crate::state::{Plan, Position, Stage, State};
use crate::words::words;

pub use crate::event::kiln::KilnSettings;
pub use debate::{Debate, Side};

/// The workflow's name.
pub const NAME: &str = "dual-plan";
/// The name of a repository's one such plan.
pub const PLAN: &str = "kiln";

pub const VISION: &str = "memory/vision.md";
pub const MASTER_PLAN: &str = "memory/master-plan.md";
pub const MEMORY: &str = "memory/MEMORY.md";
pub const SNAPSHOT: &str = "codebase-snapshot.md";
pub const RESOLUTION: &str = "plans/debate_resolution.md";
pub const DEBATE_LOG: &str = "plans/debate_log.md";
pub const VALIDATION: &str = "plans/plan_validation.md";

/// What the validator rules on, and so what the operator approves.
pub const JUDGED: [&str; 2] = [VISION, MASTER_PLAN];

/// How many validations run before a person must step in.
pub const AUTOMATIC_VALIDATIONS: usize = 3;

const PLAN_FORM: &str = include_str!("master-plan.md");

/// What a dual plan's two files are made from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KilnState {
    pub earlier_events: Vec<String>,
    pub events: Vec<(Timestamp, Milestone, String)>,
    /// The versions that the validator last ruled on.
    pub validated: Documents,
    /// When it was approved, and with how many phases.
    pub approved: Option<(Timestamp, usize)>,
}

words! {
    /// The types of Kiln's events that planning has.
    Milestone {
        PlanStart = "plan_start",
        PlanComplete = "plan_complete",
        DebateComplete = "debate_complete",
        SynthesisComplete = "synthesis_complete",
        ValidateStart = "plan_validate_start",
        ValidateComplete = "plan_validate_complete",
        Error = "error",
        Halt = "halt",
    }
}

/// Whether a re-plan deletes this file.
pub fn is_draft(name: &DocName) -> bool {
    Side::ALL.iter().any(|side| side.wrote(name)) || is_of_debate(name)
}

/// Whether the debate writes this file.
pub fn is_of_debate(name: &DocName) -> bool {
    let Some(file) = name.as_str().strip_prefix("plans/").and_then(|f| f.strip_suffix(".md"))
    else {
        return false;
    };
    [RESOLUTION, DEBATE_LOG].contains(&name.as_str())
        || (file.starts_with("critique_of_") && file.contains("_r"))
        || (file.starts_with("plan_")
            && file.rsplit_once("_v").is_some_and(|(_, n)| n.parse::<u32>().is_ok()))
}

/// The settings of a dual plan. Any other plan has none.
pub fn settings(position: &Position) -> Option<&KilnSettings> {
    if let Flow::Kiln(settings) = &position.flow { Some(settings) } else { None }
}

/// The state of a dual plan. Any other plan has none.
pub fn state(plan: &Plan) -> Option<&KilnState> {
    if let Extension::Kiln(state) = &plan.extension { Some(state) } else { None }
}

/// What is due while the planners have no vision to work from.
pub fn vision_is_due() -> Next {
    let instruction =
        "Write the project's vision, with its goals under `## Goals`. The planners work from it.";
    Next { output: Some(DocName::known(VISION)), ..Next::new(Due::Write, instruction, "run") }
}

/// How many validations have failed and sent the plan back, or nothing once the operator has
/// taken over.
fn replans(position: &Position) -> Option<usize> {
    let is_automatic = |entry: &Regression| entry.trigger == Trigger::FailedValidation.as_str();
    position.regression_log.iter().all(is_automatic).then_some(position.regression_log.len())
}

/// The step in which `role` writes `file`.
fn step(role: &str, task: &str, file: &DocName) -> Step {
    Step {
        needs_own_agent: true,
        wants_other_family: role == "planner-b",
        may_fail: role != "validator",
        // Otherwise long rounds would leave the debate with no resolution.
        outlasts_stage: file.as_str() == RESOLUTION,
        ..Step::new(role, task, Expected::Document(file.clone()))
    }
}

pub(crate) struct Kiln;

impl Rules for Kiln {
    fn habits(&self) -> Habits {
        Habits {
            spec_file: MASTER_PLAN,
            first_input: Some(VISION),
            keeps_backups: false,
            keeps_transcript: false,
            starts_passes_afresh: true,
            goes_on_by_itself: true,
        }
    }

    fn reads(&self, command: &Command) -> Option<Reads> {
        match command {
            Command::Submit(_) | Command::Answer { .. } | Command::Resume => {
                Some(Reads::Named(JUDGED.map(DocName::known).into()))
            }
            Command::Complete { .. } => Some(Reads::All),
            _ => None,
        }
    }

    fn check(&self, plan: &Plan, command: &Command, facts: &Facts) -> Decided<()> {
        match command {
            Command::Save { .. } | Command::Resume => decide::approval_holds(plan, facts),
            _ => Ok(()),
        }
    }

    /// A later step takes its file up only if the log has not seen it.
    fn is_for_later(&self, position: &Position, name: &DocName) -> bool {
        let Some(current) = position.current else { return false };
        position.stages[current + 1..].iter().any(|Stage { def, .. }| {
            def.documents.contains(name) || (def.purpose == Purpose::Debate && is_of_debate(name))
        })
    }

    fn adjust_advance(&self, plan: &Plan, facts: &Facts, advance: &mut Advance) {
        decide::arrive(plan, facts, advance);
    }

    fn submit(
        &self,
        plan: &Plan,
        facts: &Facts,
        step: &Step,
        end: &Submission,
    ) -> Decided<Option<Action>> {
        let Expected::Document(name) = &step.reply else { return Ok(None) };
        decide::submit(plan, facts, name, end.clone()).map(Some)
    }

    fn answer(&self, plan: &Plan, facts: &Facts, answered: Answered) -> Decided<Option<Action>> {
        decide::answer(plan, facts, answered)
    }

    fn recall_facts(&self, before: &Plan, action: &Action, facts: &mut Facts) {
        decide::recall_facts(before, action, facts);
    }

    fn begin(&self, created: &Created) -> Extension {
        let earlier = created.kiln.iter().flat_map(|settings| &settings.earlier_events);
        Extension::Kiln(KilnState {
            earlier_events: earlier.cloned().collect(),
            events: Vec::new(),
            validated: Documents::new(),
            approved: None,
        })
    }

    fn apply(&self, plan: &mut Plan, at: Timestamp, action: &Action) {
        replay::apply(plan, at, action);
        replay::return_to_operator_gate(plan, at);
    }

    /// The operator approves what the validator ruled on, whatever has been recorded since.
    fn up_for_approval(&self, plan: &Plan, name: &DocName) -> Option<Version> {
        state(plan)?.validated.get(name).copied()
    }

    /// The first line that Kiln expects from a coordinator that has ended.
    fn signal(&self, state: State) -> Option<&'static str> {
        match state {
            State::Complete => Some("PLAN_APPROVED"),
            State::Blocked | State::Paused | State::Abandoned => Some("PLAN_BLOCKED"),
            State::Active | State::Waiting | State::Halted | State::Archived => None,
        }
    }
}

impl StageRules for Kiln {
    fn steps(&self, position: &Position, stage: &Stage, _: bool) -> Option<Steps> {
        Some(Steps::Due(steps::due(position, stage)))
    }

    fn instead_of_completing(&self, completion: &Completion) -> Decided<Option<Action>> {
        let Completion { plan, facts, index, documents, .. } = *completion;
        decide::instead_of_completing(plan, facts, index, documents)
    }
}
