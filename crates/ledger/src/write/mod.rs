//! A write, from request to files: facts, decide, commit, sync. Only this room knows that order.

mod draft;
mod driver;
mod facts;
mod propose;
mod replies;
mod stage_changes;
mod transaction;

use planlog_workflow::*;

use crate::error::{Error, Result};
use crate::open::PlanStatus;

pub(crate) use self::draft::read_draft;
pub(crate) use self::driver::Driver;
pub use self::driver::NewPlan;
pub(crate) use self::facts::Gathered;
pub(crate) use self::propose::{check_expectation, make_event};
pub use self::replies::Delivery;
pub(crate) use self::transaction::Transaction;

#[derive(Clone, Debug)]
pub enum Request {
    Command(Command),
    /// A reviewer's reply.
    Verdict(Vec<u8>),
    Submit(Box<Delivery>),
}

/// What a write did.
pub struct Outcome {
    pub status: PlanStatus,
    pub plan: Plan,
    /// Empty if the plan was already as asked.
    pub events: Vec<Event>,
    /// All of the plan's events, if the write revised its history; else empty.
    pub log: Vec<Event>,
    /// The event that the same command, with the same key, made before.
    pub retried: Option<Event>,
    /// Present if the events are stored, but a file could not be written afterwards. The request
    /// must not be repeated. Later writes to the plan are refused until that file can be written.
    pub unwritten: Option<Error>,
}

impl Outcome {
    /// For a caller that cannot go on unless the files show the write: fails with
    /// [`Self::unwritten`], if there is that.
    pub fn require_files(&self) -> Result<()> {
        self.unwritten.clone().map_or(Ok(()), Err)
    }

    pub fn enters_execution(&self) -> bool {
        let summary = &self.status.summary;
        summary.state == State::Active
            && summary.position.stage().is_some_and(|stage| stage.def.purpose == Purpose::Execute)
            && self.has_moved()
    }

    pub(crate) fn has_moved(&self) -> bool {
        let moves = |action: &Action| {
            action.advance().is_some() || action.answer().is_some_and(|a| a.gate.holds_plan())
        };
        self.events.iter().filter_map(Event::action).any(moves)
    }
}
