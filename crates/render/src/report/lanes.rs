//! The lanes of a plan's timeline. They are its stages, or the phases of a project that has any.

use std::collections::BTreeMap;

use planlog_workflow::{Confidence, Plan, StageStatus, State};

use super::Subject;
use crate::registry;
use crate::text::for_terminal;

/// The status and confidence of each lane; nothing for a stage that the plan lacks.
pub(super) type Rail = Vec<Option<(StageStatus, Option<Confidence>)>>;

pub(super) struct Lanes {
    /// The title of each phase by its number, which may be empty. A plan of stages has none.
    phases: BTreeMap<u64, String>,
}

/// The phase that a project is in.
pub(crate) struct Phase {
    pub number: u64,
    pub is_complete: bool,
    /// What the project waits for, in words.
    pub due: String,
    /// Present if the project is blocked or paused, which its one stage does not show.
    pub stop: Option<State>,
    pub blocker: Option<String>,
}

impl Lanes {
    pub(super) fn of(subject: &Subject) -> Self {
        Self { phases: registry::phases(subject) }
    }

    pub(super) fn titles(&self, plan: &Plan) -> Vec<String> {
        let mut titles = Vec::new();
        for (number, title) in &self.phases {
            titles.push(if title.is_empty() {
                format!("Phase {number}")
            } else {
                format!("{number}. {title}")
            });
        }
        if titles.is_empty() {
            titles.extend(plan.position.stages.iter().map(|stage| stage.def.title.clone()));
        }
        titles.iter().map(|title| for_terminal(title).into()).collect()
    }

    pub(super) fn are_stages(&self) -> bool {
        self.phases.is_empty()
    }

    /// The index of the lane that `plan` is in.
    pub(super) fn current(&self, plan: &Plan) -> Option<usize> {
        let stage = plan.position.current?;
        if self.are_stages() {
            return Some(stage);
        }
        let phase = registry::phase(plan).filter(|phase| !phase.is_complete)?;
        self.phases.keys().position(|number| *number == phase.number)
    }

    pub(super) fn rail(&self, plan: &Plan) -> Rail {
        let position = &plan.position;
        let mut rail = Rail::new();
        if self.are_stages() {
            for stage in &position.stages {
                rail.push(position.includes(stage).then_some((stage.status, stage.confidence)));
            }
        }
        let current = registry::phase(plan);
        for &number in self.phases.keys() {
            let status = match &current {
                Some(phase) if number == phase.number && !phase.is_complete => {
                    StageStatus::InProgress
                }
                Some(phase) if number <= phase.number => StageStatus::Complete,
                _ => StageStatus::Pending,
            };
            rail.push(Some((status, None)));
        }
        rail
    }
}
