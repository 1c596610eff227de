//! The dual-plan workflow: its files, its settings, and who does what in it.

mod debate;

use planlog_format::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{DocName, Documents, Purpose, Regression, Trigger};
use crate::seam::{Expected, Step};
use crate::state::{Position, Stage, State};
use crate::words::words;

pub use crate::event::kiln::KilnSettings;
pub use debate::{Debate, Side};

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

const PLAN_FORM: &str = include_str!("../../guidance/templates/master-plan.md");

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

/// The gist of a master plan, for the operator.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    pub phases: Vec<String>,
    pub risks: Vec<String>,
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

impl Position {
    /// How many validations have failed and sent the plan back, or nothing once the operator
    /// has taken over.
    pub fn replans(&self) -> Option<usize> {
        let is_automatic = |entry: &Regression| entry.trigger == Trigger::FailedValidation.as_str();
        self.regression_log.iter().all(is_automatic).then_some(self.regression_log.len())
    }

    /// The first line that Kiln expects from a coordinator that has ended.
    pub fn signal(&self, state: State) -> Option<&'static str> {
        match state {
            _ if self.kiln.is_none() => None,
            State::Complete => Some("PLAN_APPROVED"),
            State::Blocked | State::Paused | State::Abandoned => Some("PLAN_BLOCKED"),
            _ => None,
        }
    }
}

/// The steps that are due. A role that has failed too often has none, so the stage can end.
pub(crate) fn steps(position: &Position, stage: &Stage) -> Vec<Step> {
    let Stage { def, pass, .. } = stage;
    let failures =
        |role: &str| pass.turns.iter().filter(|t| t.role == role && t.failure.is_some()).count();
    let drafts;
    let corrected = position.regression_log.last().filter(|last| last.to_stage == def.key);
    let mut inputs = vec![VISION];
    let (task, tries) = match def.purpose {
        Purpose::Draft => {
            inputs.extend([SNAPSHOT].into_iter().chain(pass.cause.map(|_| VALIDATION)));
            let guidance = pass
                .cause
                .map(|_| " The last plan failed validation; follow the guidance in its report.");
            let task = "Plan the whole project from its vision, in phases of one to four hours that can each be tested. \
                Another planner does the same, and you do not see their work.";
            (format!("{task}{}", guidance.unwrap_or_default()), 2)
        }
        Purpose::Debate => return Debate::of(position).due,
        Purpose::Synthesis if corrected.is_some() => {
            inputs.extend([MASTER_PLAN, VALIDATION]);
            ("Revise the master plan as the operator asks. Keep its structure and the numbers of its phases.".into(), 1)
        }
        Purpose::Synthesis => {
            drafts = Debate::of(position).plans;
            inputs.extend(drafts.iter().map(DocName::as_str).chain([RESOLUTION, DEBATE_LOG]));
            ("Make one master plan from the best of the two, following the debate's resolution where there is one.".into(), 1)
        }
        Purpose::Validate => {
            inputs.push(MASTER_PLAN);
            let task = "Score the master plan from 0 to 5 on each of: coverage of the vision's goals, one job to a task, file actions, \
                dependencies, size of phases, scope, and testable acceptance criteria. A score under 3 fails; say how to mend each \
                that does. Give a line `Verdict:` with PASS if none fails, WARN if one does, and otherwise FAIL.";
            (task.into(), usize::MAX)
        }
        _ => return Vec::new(),
    };
    let is_due = |role: &str| !pass.has_replied(role) && failures(role) < tries;
    let due = def.roles.iter().zip(&def.documents).filter(|(role, _)| is_due(role));
    let step = |(role, document): (&String, &DocName)| Step {
        inputs: inputs.iter().map(|name| DocName::known(name)).collect(),
        template: matches!(def.purpose, Purpose::Draft | Purpose::Synthesis).then_some(PLAN_FORM),
        ..Step::new(role, &task, Expected::Document(document.clone()))
    };
    due.map(step).collect()
}
