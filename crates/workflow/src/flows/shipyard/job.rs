//! The kinds of step: who does each, and which file it leaves.

use std::fmt;

use super::{Job, PlanNumber, Role, StepKind, leading_number};

/// The project's settings.
pub const CONFIG: &str = "config.json";

/// The steps that follow the last plan's review, in order.
pub(super) const PHASE_CHECKS: [StepKind; 4] =
    [StepKind::Verification, StepKind::Audit, StepKind::Simplification, StepKind::Documentation];

impl StepKind {
    /// The role that does the step. The agent that leads the work does the other steps itself.
    pub fn role(self) -> Option<Role> {
        match self {
            Self::Roadmap | Self::Plans => Some(Role::Architect),
            Self::Research => Some(Role::Researcher),
            Self::Build | Self::Repair => Some(Role::Builder),
            Self::Review => Some(Role::Reviewer),
            Self::Verification => Some(Role::Verifier),
            Self::Audit => Some(Role::Auditor),
            Self::Simplification => Some(Role::Simplifier),
            Self::Documentation => Some(Role::Documenter),
            Self::Settings
            | Self::Project
            | Self::Discussion
            | Self::Start
            | Self::Finish
            | Self::Ship
            | Self::Resume => None,
        }
    }

    /// Whether the step's file has a verdict on the code, and perhaps findings.
    pub fn gives_verdict(self) -> bool {
        matches!(self, Self::Review | Self::Verification | Self::Audit | Self::Simplification)
    }

    /// The label of the checkpoint that is made once the step is recorded, if it has one.
    pub fn checkpoint(self, phase: u64) -> Option<String> {
        match self {
            Self::Plans => Some(format!("post-plan-phase-{phase}")),
            Self::Start => Some(format!("pre-build-phase-{phase}")),
            Self::Finish => Some(format!("post-build-phase-{phase}")),
            _ => None,
        }
    }

    pub(super) fn checks_phase(self) -> bool {
        PHASE_CHECKS.contains(&self)
    }

    /// Whether the step is about the whole project, and not about one phase.
    pub(super) fn sets_project_up(self) -> bool {
        matches!(self, Self::Settings | Self::Project | Self::Roadmap)
    }

    /// A form for the step's file.
    pub(super) fn form(self) -> Option<&'static str> {
        Some(match self {
            Self::Project => include_str!("forms/project.md"),
            Self::Roadmap => include_str!("forms/roadmap.md"),
            Self::Discussion => include_str!("forms/context.md"),
            Self::Research => include_str!("forms/research.md"),
            Self::Plans => include_str!("forms/plan.md"),
            Self::Build | Self::Repair => include_str!("forms/summary.md"),
            Self::Review | Self::Audit | Self::Simplification => include_str!("forms/review.md"),
            Self::Verification => include_str!("forms/verification.md"),
            Self::Documentation => include_str!("forms/documentation.md"),
            Self::Ship => include_str!("forms/milestone.md"),
            Self::Settings | Self::Start | Self::Finish | Self::Resume => return None,
        })
    }
}

impl From<StepKind> for Job {
    fn from(step: StepKind) -> Self {
        Self { step, plan: None }
    }
}

/// A job is shown as the arguments of `shipyard record`.
impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.plan {
            Some((wave, number)) => write!(f, "{} --for {wave}.{number}", self.step),
            None => write!(f, "{}", self.step),
        }
    }
}

/// The wave and number in a path such as `plans/PLAN-2.1.md` or `3/wave-2/plan-1/SUMMARY.md`.
pub fn plan_number(path: &str) -> Option<PlanNumber> {
    number_in_file_name(path).or_else(|| number_in_directories(path))
}

fn number_in_file_name(path: &str) -> Option<PlanNumber> {
    let (_, dotted) = path.rsplit('/').next()?.split_once('-')?;
    let (_, after_dot) = dotted.split_once('.')?;
    Some((leading_number(dotted)?, leading_number(after_dot)?))
}

fn number_in_directories(path: &str) -> Option<PlanNumber> {
    let (_, wave) = path.rsplit_once("/wave-")?;
    let (_, number) = path.rsplit_once("/plan-")?;
    Some((leading_number(wave)?, leading_number(number)?))
}
