//! The rules for steps that are given to workers: who gets one, what follows if it fails, and
//! where a run stops.

use std::time::Duration;

use crate::model::{Confidence, Mode, Purpose};
use crate::seam::{Command, Due, Next, Step};
use crate::state::{Plan, Summary};

const PROBE_LIMIT: Duration = Duration::from_secs(10);
/// With less than this left after a timeout, a lone reviewer is not worth starting.
const LEAST_FOR_FALLBACK: Duration = Duration::from_secs(120);

/// What follows when a worker's failure has been recorded.
pub enum Setback {
    /// The workflow's own rules retry, go on or block.
    Absorbed,
    /// The review goes on without this agent, and perhaps without the rest of its plugin.
    PluginFailed { given_up: bool },
    /// One reviewer takes over from the debate.
    LoneReviewer,
    /// The stage has no time left, and this command skips it.
    OutOfTime(Box<Command>),
    /// The run cannot go on.
    Fatal,
}

/// What a run does when no step is left for a worker.
pub enum Conclusion {
    /// It completes the stage with this command, and goes on.
    Complete(Box<Command>),
    /// It stops, with the reason unless the plan's status shows that.
    Stop(Option<&'static str>),
}

impl Summary {
    /// Whether the review stage is under way, so that its reviewers can be chosen.
    pub fn is_at_review(&self) -> bool {
        self.position.stage().is_some_and(|stage| stage.def.purpose == Purpose::Review)
            && Next::of(self, false).due == Due::Review
    }

    /// A stage is completed with the confidence that its last role stated.
    pub fn conclusion(&self) -> Conclusion {
        let stop = |why| Conclusion::Stop(Some(why));
        let stage = match (Next::of(self, false).due, self.position.stage()) {
            (Due::Complete, Some(stage)) => stage,
            (Due::Review, _) => {
                return stop("No reviewer answered. `planlog review` shows the choices.");
            }
            _ => return Conclusion::Stop(None),
        };
        let confidence = stage.pass.stated_confidence();
        if (confidence.is_none() && self.position.needs_confidence) || stage.pass.turns.is_empty() {
            return stop("No confidence was stated, so the stage is yours to complete.");
        }
        let stage = Some(stage.def.key.to_string());
        Conclusion::Complete(Box::new(Command::Complete {
            stage,
            confidence,
            note: None,
            carry: None,
        }))
    }
}

impl Step {
    /// The plugin's agent that does it.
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

    /// `plan` already has the failure, and `left` is the rest of the stage's time.
    pub fn setback(&self, plan: &Plan, timed_out: bool, left: Duration) -> Setback {
        if self.may_fail {
            return Setback::Absorbed;
        }
        if let Some(plugin) = self.plugin() {
            let stage = plan.position.stage();
            let given_up = stage.is_some_and(|stage| stage.pass.has_given_up_on(plugin));
            return Setback::PluginFailed { given_up };
        }
        match self.mode.filter(|_| timed_out) {
            Some(_) if left < LEAST_FOR_FALLBACK => Setback::OutOfTime(Box::new(Command::Skip {
                stage: None,
                reason: "timeout, no adversarial review completed".into(),
                confidence: Some(Confidence::OUT_OF_TIME),
            })),
            None | Some(Mode::Vanilla) => Setback::Fatal,
            Some(_) => Setback::LoneReviewer,
        }
    }
}
