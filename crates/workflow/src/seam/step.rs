//! Steps: work that needs judgement, handed to a role and recorded when its reply comes back.
//! `next` prints them and `run` gives them to workers; both record the same events.

use crate::model::{DocName, Mode, PROBE, Version, plugin};
use crate::state::Position;

/// The `teams` argument for a caller that is not told whether the host has agent teams turned on.
/// Only the roles of an adversarial review in team mode depend on it.
pub(crate) const WITHOUT_TEAMS: bool = false;

/// One piece of work for one role.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "each flag is independent of the others")]
pub struct Step {
    /// Who does the step. A plugin's agent is written as `plugin:agent`.
    pub role: String,
    /// What the role is asked to do.
    pub task: String,
    /// The documents that the role is to read.
    pub inputs: Vec<DocName>,
    /// The earlier replies in this pass that the role is to read, each with the role that gave it.
    pub sees: Vec<(String, Version)>,
    /// The kind of reply that is asked for.
    pub reply: Expected,
    /// A form for the reply, if there is one.
    pub template: Option<&'static str>,
    /// The arguments of the command that records the step, if that is not `submit`.
    pub command: Option<String>,
    /// The way of reviewing that this step belongs to.
    pub mode: Option<Mode>,
    /// The step is the author's own work, so `run` stops here.
    pub by_author: bool,
    /// The role must not see the implementation.
    pub blind: bool,
    /// The role looks for faults or weighs them, and so is told how to support and rate a finding.
    pub rates_findings: bool,
    /// The step is in its stage's last round, and so is asked for a confidence.
    pub concludes: bool,
    /// The document comes back as an agent's reply, and is not for the reader of `next` to write.
    pub needs_own_agent: bool,
    /// The step should go to another model family than the other steps.
    pub wants_other_family: bool,
    /// If the step fails, the workflow's own rules retry, go on or block.
    pub may_fail: bool,
    /// The step gets its full time, even when the stage's time is up.
    pub outlasts_stage: bool,
}

/// What a step's reply is.
#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    /// Free text, for the roles after it.
    Notes,
    /// Findings, in this JSON form.
    Findings(&'static str),
    /// A [`Vote`](crate::Vote), and findings in this JSON form.
    Vote(&'static str),
    /// A result for each success criterion, and findings, in this JSON form.
    Criteria(&'static str),
    /// The whole text of this document.
    Document(DocName),
}

impl Step {
    pub(crate) fn new(role: &str, task: &str, reply: Expected) -> Self {
        Self {
            role: role.into(),
            task: task.into(),
            inputs: Vec::new(),
            sees: Vec::new(),
            reply,
            template: None,
            command: None,
            mode: None,
            by_author: false,
            blind: false,
            rates_findings: false,
            concludes: false,
            needs_own_agent: false,
            wants_other_family: false,
            may_fail: false,
            outlasts_stage: false,
        }
    }

    /// Whether the step checks the work of execution. Its author has to do that work first.
    pub fn verifies(&self) -> bool {
        matches!(self.reply, Expected::Criteria(_))
    }

    /// Whether the role is asked to rule on any open findings. A verifier is, and so is whoever
    /// concludes a review that is done again.
    pub fn rules_on_open_findings(&self, position: &Position) -> bool {
        let is_done_again = position.stage().is_some_and(|stage| stage.pass.cause.is_some());
        let concludes_review = self.concludes && matches!(self.reply, Expected::Findings(_));
        self.verifies() || (is_done_again && concludes_review)
    }

    /// The plugin whose agent this role is, as in `plugin:agent`.
    pub fn plugin(&self) -> Option<&str> {
        plugin(&self.role)
    }

    /// Whether the step only finds out if a plugin's agents answer.
    pub fn is_probe(&self) -> bool {
        self.role.split_once(':').is_some_and(|(_, agent)| agent == PROBE)
    }
}
