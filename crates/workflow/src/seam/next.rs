//! What to do now, as data. `guidance` works it out.

use crate::model::DocName;
use crate::seam::Step;
use crate::words::words;

words! {
    /// The kind of thing that is due.
    Due {
        Triage = "triage",
        Assess = "assess",
        Write = "write",
        /// The spec leaves a question for the person.
        Ask = "ask",
        /// The author's own work, which leaves no document.
        Work = "work",
        Review = "review",
        Complete = "complete",
        Execute = "execute",
        /// The finished work is to be checked against the spec.
        Verify = "verify",
        Answer = "answer",
        Resolve = "resolve",
        Amend = "amend",
        Resume = "resume",
        Nothing = "nothing",
    }
}

/// The work that a plan is waiting for, and how to record it.
#[derive(Clone, Debug, PartialEq)]
pub struct Next {
    /// The kind of work.
    pub due: Due,
    /// What to do, in words for a person or an agent.
    pub instruction: String,
    /// The steps to do, if the work is a role's.
    pub steps: Vec<Step>,
    /// The document to write, if the work is to write one.
    pub output: Option<DocName>,
    /// A form for the document or the reply.
    pub template: Option<&'static str>,
    /// The arguments of the command that records the work. Absent if nothing is due.
    pub command: Option<String>,
    /// The arguments of other commands that are legal here.
    pub alternatives: Vec<String>,
}

impl Next {
    pub(crate) fn new(
        due: Due,
        instruction: impl Into<String>,
        command: impl Into<String>,
    ) -> Self {
        Self {
            due,
            instruction: instruction.into(),
            steps: Vec::new(),
            output: None,
            template: None,
            command: Some(command.into()),
            alternatives: Vec::new(),
        }
    }

    /// Says what to run next, as the hint of a refusal.
    pub fn hint(&self) -> String {
        match self.command.as_deref() {
            Some("next") => "`planlog next` says what the plan is waiting for.".into(),
            Some(command) => format!("Next: `planlog {command}`. `planlog next` explains."),
            None => "`planlog status` shows where the plan stands.".into(),
        }
    }
}
