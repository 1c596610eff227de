//! How far the current phase has come, as replay works it out from the states and the steps.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{ChangeKind, Job, PlanNumber, ShipyardChange, StateFile, Status, StepKind, StepTaken};

/// The parts of a phase, in order. Several of Shipyard's statuses can stand for one.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) enum Leg {
    #[default]
    Planning,
    Planned,
    Building,
    Complete,
    Shipped,
}

impl Leg {
    /// A project that is blocked or paused may be in any leg.
    fn of(status: Status) -> Option<Self> {
        match status {
            Status::Ready | Status::Planning => Some(Self::Planning),
            Status::Planned => Some(Self::Planned),
            Status::Building | Status::InProgress => Some(Self::Building),
            Status::Complete | Status::CompleteWithGaps => Some(Self::Complete),
            Status::Shipped => Some(Self::Shipped),
            Status::Blocked | Status::Paused => None,
        }
    }

    pub fn status(self) -> Status {
        match self {
            Self::Planning => Status::Planning,
            Self::Planned => Status::Planned,
            Self::Building => Status::Building,
            Self::Complete => Status::Complete,
            Self::Shipped => Status::Shipped,
        }
    }
}

/// What the log says of the current phase. It does not grow with the number of phases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// It is absent until a state has been written.
    pub(super) phase: Option<u64>,
    pub(super) leg: Leg,
    /// Why the work stands still, if the project is blocked or paused.
    pub(super) stop: Option<String>,
    /// The jobs that have been recorded in this phase, whatever came of them.
    pub(super) attempted: BTreeSet<Job>,
    /// The jobs that have passed and still count.
    pub(super) done: BTreeSet<Job>,
    /// For each failure since the last stop, its plan, or `None` for a check of the whole phase.
    pub(super) failures: Vec<Option<PlanNumber>>,
    /// The check of the whole phase whose failure is still to be repaired.
    pub(super) to_repair: Option<StepKind>,
    /// The last phase from which the project has gone back. The files of the phases up to that one
    /// may tell of work that is gone.
    pub(super) stale_through: Option<u64>,
}

impl Progress {
    /// The progress at the start of `phase`.
    pub(super) fn at_start_of(&self, phase: u64) -> Self {
        Self { phase: Some(phase), stale_through: self.stale_through, ..Self::default() }
    }

    pub(super) fn apply(&mut self, change: &ShipyardChange) {
        if let Some(state) = change.state.as_deref().and_then(StateFile::read) {
            self.enter(state, change.kind == ChangeKind::RolledBack);
        }
        if let Some(step) = change.step {
            self.take(step);
        }
    }

    fn enter(&mut self, state: StateFile, is_rollback: bool) {
        let status = state.status.parse().ok();
        let phase = Some(state.phase);
        let unchanged_leg = if phase == self.phase { self.leg } else { Leg::default() };
        let leg = status.and_then(Leg::of).unwrap_or(unchanged_leg);
        let goes_back = is_rollback || (phase, leg) < (self.phase, self.leg);
        if goes_back {
            self.stale_through = self.stale_through.max(self.phase);
        }
        if goes_back || phase != self.phase {
            *self = self.at_start_of(state.phase);
        }
        self.leg = leg;
        self.stop = match (status, state.blocker) {
            (Some(Status::Blocked | Status::Paused), Some(blocker)) => {
                Some(format!("{}: {blocker}", state.status))
            }
            (Some(Status::Blocked | Status::Paused), None) => Some(state.status),
            _ => None,
        };
    }

    fn take(&mut self, StepTaken { job, passed }: StepTaken) {
        self.attempted.insert(job);
        if passed {
            self.done.insert(job);
        } else {
            self.failures.push(job.plan);
        }
        match (job.step, passed) {
            (StepKind::Resume, _) => self.failures.clear(),
            (StepKind::Review, false) => {
                self.done.remove(&Job { step: StepKind::Build, ..job });
            }
            // A repair changes the code that every check of the phase has seen.
            (StepKind::Repair, true) => {
                self.to_repair = None;
                self.done.retain(|done| !done.step.checks_phase());
            }
            (step, false) if step.checks_phase() => self.to_repair = Some(step),
            _ => {}
        }
    }
}
