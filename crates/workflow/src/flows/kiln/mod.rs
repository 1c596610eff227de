//! The dual-plan workflow: its files, its settings, and who does what in it.

mod debate;
mod decide;
mod operator;
mod replay;
mod steps;

use planlog_format::Timestamp;
use serde::{Deserialize, Serialize};

use crate::event::{Action, Advance, Answered, Created};
use crate::model::{DocName, Documents, Purpose, Regression, StageStatus, Trigger, Version};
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

/// The project's goals, from which the planners work.
pub const VISION: &str = "memory/vision.md";
/// The plan that is made from the two drafts.
pub const MASTER_PLAN: &str = "memory/master-plan.md";
/// Kiln's record of where the project stands.
pub const MEMORY: &str = "memory/MEMORY.md";
/// A description of the existing code, which the planners read if it exists.
pub const SNAPSHOT: &str = "codebase-snapshot.md";
/// How the debate settled the differences between the drafts.
pub const RESOLUTION: &str = "plans/debate_resolution.md";
/// The list of the debate's rounds, which names each side's final plan.
pub const DEBATE_LOG: &str = "plans/debate_log.md";
/// The validator's report on the master plan.
pub const VALIDATION: &str = "plans/plan_validation.md";

/// What the validator rules on, and so what the operator approves.
pub const JUDGED: [&str; 2] = [VISION, MASTER_PLAN];

/// How many validations run before a person must step in.
const AUTOMATIC_VALIDATIONS: usize = 3;

const PLAN_FORM: &str = include_str!("master-plan.md");

/// What `MEMORY.md` and `planning_state.md` are made from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KilnState {
    /// The event lines that `planning_state.md` had before the plan began.
    pub earlier_events: Vec<String>,
    /// The time, the type and the text of each later line.
    pub events: Vec<(Timestamp, Milestone, String)>,
    /// The versions that the validator last ruled on.
    pub validated: Documents,
    /// When the operator approved the plan, and how many phases it had then.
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
fn is_draft(name: &DocName) -> bool {
    Side::ALL.iter().any(|side| side.wrote(name)) || is_of_debate(name)
}

/// Whether the debate writes this file.
fn is_of_debate(name: &DocName) -> bool {
    let name = name.as_str();
    if name == RESOLUTION || name == DEBATE_LOG {
        return true;
    }
    let Some(stem) = name.strip_prefix("plans/").and_then(|file| file.strip_suffix(".md")) else {
        return false;
    };
    let is_critique = stem.starts_with("critique_of_") && stem.contains("_r");
    let is_revision = stem.starts_with("plan_")
        && stem.rsplit_once("_v").is_some_and(|(_, version)| version.parse::<u32>().is_ok());
    is_critique || is_revision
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
    let instruction = "Write the project's vision, and ask the person whatever you do not know. \
        The planners work from it alone, and the master plan is judged by its goals.";
    Next {
        output: Some(DocName::known(VISION)),
        template: Some(include_str!("vision.md")),
        // Resuming takes up any drafts that were waiting for a vision, and starts no worker.
        ..Next::new(Due::Write, instruction, "resume")
    }
}

/// Whether the planners were passed over, so that the master plan has no drafts behind it.
pub fn skipped_drafts(position: &Position) -> bool {
    let index = position.index_for(Purpose::Draft);
    index.is_some_and(|index| position.stages[index].status == StageStatus::Skipped)
}

/// The files of the current stage that their roles have not delivered in this pass.
pub fn missing_files(position: &Position) -> Vec<&DocName> {
    let Some(Stage { def, pass, .. }) = position.stage() else { return Vec::new() };
    let assigned = def.roles.iter().zip(&def.documents);
    assigned.filter(|(role, _)| !pass.has_replied(role)).map(|(_, file)| file).collect()
}

/// How many validations have failed and sent the plan back, or nothing once the operator has
/// taken over.
fn automatic_replans(position: &Position) -> Option<usize> {
    let log = &position.regression_log;
    let is_automatic = |entry: &Regression| entry.trigger == Trigger::FailedValidation.as_str();
    if log.iter().all(is_automatic) { Some(log.len()) } else { None }
}

/// The step in which `role` writes `file`.
fn writing_step(role: &str, task: &str, file: &DocName) -> Step {
    Step {
        needs_own_agent: true,
        wants_other_family: role == "planner-b",
        may_fail: role != "validator",
        // Otherwise long rounds would leave the debate with no resolution.
        outlasts_stage: file.as_str() == RESOLUTION,
        ..Step::new(role, task, Expected::Document(file.clone()))
    }
}

/// The rules of a dual plan, and of each of its stages.
pub(crate) struct Kiln;

impl Rules for Kiln {
    fn habits(&self) -> Habits {
        Habits {
            spec_file: MASTER_PLAN,
            first_input: Some(VISION),
            keeps_backups: false,
            keeps_transcript: false,
            approves_only_the_spec: false,
            starts_passes_afresh: true,
            goes_on_by_itself: true,
            spec_shows_progress: false,
        }
    }

    fn reads(&self, command: &Command) -> Option<Reads> {
        match command {
            Command::Submit(_) | Command::Answer { .. } | Command::Resume => {
                Some(Reads::Named(JUDGED.map(DocName::known).into()))
            }
            Command::Skip { .. } => Some(Reads::Named(vec![DocName::known(MASTER_PLAN)])),
            Command::Complete { .. } => Some(Reads::All),
            _ => None,
        }
    }

    fn check(&self, plan: &Plan, command: &Command, facts: &Facts) -> Decided<()> {
        match command {
            Command::Save { .. } | Command::Resume => operator::check_approval_holds(plan, facts),
            Command::Skip { .. } => decide::check_skip(plan, facts),
            _ => Ok(()),
        }
    }

    /// A later stage takes up its file only if the log has not seen that file, so it is left alone.
    fn is_for_later(&self, position: &Position, name: &DocName) -> bool {
        let Some(current) = position.current else { return false };
        position.stages[current + 1..].iter().any(|Stage { def, .. }| {
            def.documents.contains(name) || (def.purpose == Purpose::Debate && is_of_debate(name))
        })
    }

    fn adjust_advance(&self, plan: &Plan, facts: &Facts, advance: &mut Advance) {
        decide::adjust_advance(plan, facts, advance);
    }

    fn submit(
        &self,
        plan: &Plan,
        facts: &Facts,
        step: &Step,
        submission: &Submission,
    ) -> Decided<Option<Action>> {
        let Expected::Document(name) = &step.reply else { return Ok(None) };
        decide::submit(plan, facts, name, submission).map(Some)
    }

    fn answer(&self, plan: &Plan, facts: &Facts, answered: Answered) -> Decided<Option<Action>> {
        operator::answer(plan, facts, answered)
    }

    fn recall_facts(&self, before: &Plan, action: &Action, facts: &mut Facts) {
        if let Action::Skipped { .. } = action {
            decide::recall_master_plan_of_skip(facts);
        } else {
            operator::recall_facts(before, action, facts);
        }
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
    fn steps(&self, position: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        Some(Steps::Due(steps::due(position, stage)))
    }

    fn instead_of_completing(&self, completion: &Completion) -> Decided<Option<Action>> {
        decide::instead_of_completing(completion)
    }
}
