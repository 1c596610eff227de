//! Steps: work that needs judgement, handed to a role and recorded when its reply comes back.
//! `next` prints them and `run` gives them to workers; both record the same events.

use crate::model::{DocName, Mode, PROBE, Version, plugin};

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub role: String,
    pub task: String,
    pub inputs: Vec<DocName>,
    /// Earlier replies in this pass that the role is to read.
    pub sees: Vec<(String, Version)>,
    pub reply: Expected,
    pub template: Option<&'static str>,
    /// The way of reviewing that this step belongs to.
    pub mode: Option<Mode>,
    /// It is the author's own work, so `run` stops at it.
    pub by_author: bool,
    /// The role must not see the implementation.
    pub blind: bool,
    /// It is the last of its stage, and so is asked for a confidence.
    pub concludes: bool,
    /// Its document comes back as an agent's reply, and is not for the reader of `next` to write.
    pub needs_own_agent: bool,
    /// Its point is to come from another model family than the rest.
    pub wants_other_family: bool,
    /// If it fails, the workflow's own rules retry, go on or block.
    pub may_fail: bool,
    /// It gets its full time, even when the stage's time is up.
    pub outlasts_stage: bool,
}

/// What a step's reply is.
#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    /// Free text, for the roles after it.
    Notes,
    /// Findings, in this JSON form.
    Findings(&'static str),
    /// A [`Vote`], and findings in this JSON form.
    Vote(&'static str),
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
            mode: None,
            by_author: false,
            blind: false,
            concludes: false,
            needs_own_agent: false,
            wants_other_family: false,
            may_fail: false,
            outlasts_stage: false,
        }
    }

    /// The plugin whose agent this role is, as in `plugin:agent`.
    pub fn plugin(&self) -> Option<&str> {
        plugin(&self.role)
    }

    pub fn is_probe(&self) -> bool {
        self.role.split_once(':').is_some_and(|(_, agent)| agent == PROBE)
    }
}
