//! The commands that only the `phases` workflow has.

use std::collections::BTreeMap;

use crate::event::shipyard::{Job, Passage, PlanNumber, TextEdit};
use crate::flows::shipyard::{Status, Survey};
use crate::model::{Choice, Documents, FindingReport, Version};
use crate::registry::OwnCommand;
use crate::seam::Command;

/// What can be asked of a `phases` plan.
#[derive(Clone, Debug)]
pub enum ShipyardCommand {
    /// Changes some fields of `STATE.json`, and adds a line to the history.
    Write(Fields),
    /// Replaces `STATE.json` with this text.
    Raw(String),
    /// Adds a line to the notes.
    Note(String),
    /// Replaces `STATE.json` with a state that was worked out from the folder.
    Recover {
        /// The number of the phase that the project is in.
        phase: u64,
        /// Where in that phase the project stands, in words.
        position: String,
        /// How far the phase has come.
        status: Status,
        /// The time stamp and the label of each checkpoint tag, for the history.
        tags: Vec<(String, String)>,
    },
    /// Keeps the state and the notes, so that a rollback can restore them.
    Checkpoint {
        /// The git tag that names the checkpoint.
        tag: String,
    },
    /// Restores the state and the notes of a checkpoint.
    RollBack {
        /// The git tag that names the checkpoint.
        tag: String,
    },
    /// Files an issue for later.
    File {
        /// The issue's number in `ISSUES.md`.
        id: u64,
        /// What the issue is. It may not be critical.
        report: FindingReport,
        /// Who found the issue.
        source: String,
    },
    /// Records an answer in the discussion of a phase.
    Answer {
        /// The question and its answer, as a decision.
        choice: Choice,
        /// What the answer adds to the phase's `CONTEXT` file.
        passage: Passage,
        /// The version of that file which has the answer.
        version: Version,
    },
    /// Records a step, and moves the project on.
    Record(Box<StepReport>),
    /// Takes over a state that was kept by hand.
    Adopt {
        /// The text of `STATE.json`.
        state: String,
        /// The state was converted from `STATE.md`.
        migrated: bool,
    },
    /// Records what other programs have written into the files.
    TakeIn {
        /// Their change to `HISTORY.md`.
        history: TextEdit,
        /// Their change to `NOTES.md`.
        notes: TextEdit,
        /// Their change to `ISSUES.md`.
        issues: TextEdit,
        /// The rows that `ISSUES.md` has now.
        rows: Vec<FindingReport>,
    },
}

/// The parts of a structured write. What is omitted keeps its value.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    /// The number of the phase that the project is in.
    pub phase: Option<u64>,
    /// Where in that phase the project stands, in words.
    pub position: Option<String>,
    /// How far the phase has come. Completing a phase clears the notes.
    pub status: Option<Status>,
    /// What stops the work. An empty text clears the blocker.
    pub blocker: Option<String>,
    /// A line to add to the notes.
    pub note: Option<String>,
}

/// A step that is to be recorded, with what its files say.
#[derive(Clone, Debug)]
pub struct StepReport {
    /// What was done.
    pub job: Job,
    /// The step was left out.
    pub is_skipped: bool,
    /// Why it was left out, or why the project may go on.
    pub reason: Option<String>,
    /// What the project's folder holds.
    pub survey: Survey,
    /// The step's files, apart from any that are blank.
    pub documents: Documents,
    /// Whether its file lets the work go on. It is `None` for a report that has no verdict.
    pub passed: Option<bool>,
    /// The findings in a report.
    pub findings: Vec<FindingReport>,
    /// The highest number that an issue has so far.
    pub highest_issue: u64,
    /// The answers in a discussion's file.
    pub answers: Vec<Choice>,
    /// The files that each plan names, if the step is to write the plans.
    pub planned_files: BTreeMap<PlanNumber, Vec<String>>,
}

impl From<ShipyardCommand> for Command {
    fn from(command: ShipyardCommand) -> Self {
        Self::Own(Box::new(OwnCommand::Shipyard(command)))
    }
}
