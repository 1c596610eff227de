//! The rules for steps that are given to workers: who gets one, what follows if it fails, and
//! where a run stops.

use std::time::Duration;

use crate::model::{Confidence, Mode, Purpose};
use crate::seam::{Command, Due, Next, Step, WITHOUT_TEAMS};
use crate::state::{Plan, Summary};

const PROBE_LIMIT: Duration = Duration::from_secs(10);
/// With less than this left after a timeout, a lone reviewer is not worth starting.
const LEAST_TIME_FOR_LONE_REVIEWER: Duration = Duration::from_mins(2);

/// What follows when a worker's failure has been recorded.
pub enum Setback {
    /// The workflow's own rules retry, go on or block.
    Absorbed,
    /// The review goes on without this agent, and perhaps without the rest of its plugin.
    PluginFailed {
        /// The plugin's other agents are not asked either.
        given_up: bool,
    },
    /// One reviewer takes over from the debate.
    LoneReviewer,
    /// The stage has no time left, and this command skips it.
    OutOfTime(Box<Command>),
    /// The run cannot go on.
    Fatal,
}

/// What a run does when no step is left for a worker.
pub enum Conclusion {
    /// The run completes the stage with this command, and goes on.
    Complete(Box<Command>),
    /// The run stops. The reason is absent if the plan's status shows it.
    Stop(Option<&'static str>),
}

impl Summary {
    /// Whether the review stage is under way, so that its reviewers can be chosen.
    pub fn is_at_review(&self) -> bool {
        self.position.is_in(Purpose::Review) && Next::of(self, WITHOUT_TEAMS).due == Due::Review
    }

    /// What a run does now that no step is left for a worker. It completes a stage only with the
    /// confidence that the stage's last role stated.
    pub fn conclusion(&self) -> Conclusion {
        let stage = match (Next::of(self, WITHOUT_TEAMS).due, self.position.stage()) {
            (Due::Complete, Some(stage)) => stage,
            (Due::Review, _) => {
                let why = "No reviewer answered. `planlog review` shows the choices.";
                return Conclusion::Stop(Some(why));
            }
            _ => return Conclusion::Stop(None),
        };
        let confidence = stage.pass.stated_confidence();
        if (confidence.is_none() && self.position.needs_confidence) || stage.pass.turns.is_empty() {
            let why = "No confidence was stated, so the stage is yours to complete.";
            return Conclusion::Stop(Some(why));
        }
        let stage = Some(stage.def.key.to_string());
        let command =
            Command::Complete { stage, confidence, note: None, carry: None, reason: None };
        Conclusion::Complete(Box::new(command))
    }
}

impl Step {
    /// The plugin's agent that does this step, if it is a plugin's step.
    pub fn agent(&self) -> Option<String> {
        let plugin = self.plugin()?;
        Some(if self.is_probe() { format!("{plugin}:code-reviewer") } else { self.role.clone() })
    }

    /// How long a worker may take. `left` is the rest of the stage's time.
    pub fn time_limit(&self, usual: Duration, left: Duration) -> Duration {
        if self.outlasts_stage {
            usual
        } else if self.is_probe() {
            usual.min(left).min(PROBE_LIMIT)
        } else {
            usual.min(left)
        }
    }

    /// What follows from this step's failure. `plan` already has the failure, and `left` is the
    /// rest of the stage's time.
    pub fn setback(&self, plan: &Plan, timed_out: bool, left: Duration) -> Setback {
        if self.may_fail {
            return Setback::Absorbed;
        }
        if let Some(plugin) = self.plugin() {
            let stage = plan.position.stage();
            let given_up = stage.is_some_and(|stage| stage.pass.has_given_up_on(plugin));
            return Setback::PluginFailed { given_up };
        }
        // Only an adversarial review that ran out of time has a way to go on.
        let Some(mode) = self.mode else { return Setback::Fatal };
        if !timed_out {
            return Setback::Fatal;
        }
        if left < LEAST_TIME_FOR_LONE_REVIEWER {
            return Setback::OutOfTime(Box::new(Command::Skip {
                stage: None,
                reason: "timeout, no adversarial review completed".into(),
                confidence: Some(Confidence::OUT_OF_TIME),
            }));
        }
        if mode == Mode::Vanilla { Setback::Fatal } else { Setback::LoneReviewer }
    }
}
