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
        /// The author's own work, which leaves no document.
        Work = "work",
        Review = "review",
        Complete = "complete",
        Execute = "execute",
        Answer = "answer",
        Resolve = "resolve",
        Amend = "amend",
        Resume = "resume",
        Nothing = "nothing",
    }
}

#[derive(Clone, Debug)]
pub struct Next {
    pub due: Due,
    pub instruction: String,
    /// The steps to do, if the work is a role's.
    pub steps: Vec<Step>,
    /// The document to write, and a form for it.
    pub output: Option<DocName>,
    pub template: Option<&'static str>,
    /// The arguments of the command that records the work.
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
        let (instruction, command) = (instruction.into(), Some(command.into()));
        let (steps, alternatives) = (Vec::new(), Vec::new());
        Self { due, instruction, steps, output: None, template: None, command, alternatives }
    }

    /// One sentence for a refusal.
    pub fn hint(&self) -> String {
        match &self.command {
            Some(command) => format!("Next: `planlog {command}`. `planlog next` explains."),
            None => "`planlog status` shows where the plan stands.".into(),
        }
    }
}
