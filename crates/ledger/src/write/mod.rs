//! Carries out a write: gathers the facts, lets the rules decide, commits the events, and syncs the
//! files. Only this room knows that order.

mod draft;
mod driver;
mod facts;
pub(crate) mod outside_units;
mod propose;
mod replies;
mod spec_taken;
mod stage_changes;
mod transaction;
mod unread;

use planlog_workflow::{Action, Command, Event, Plan, Purpose, State};

use crate::error::{Error, Result};
use crate::open::PlanStatus;

pub(crate) use self::draft::{check_unit_count, read_draft};
pub(crate) use self::driver::Driver;
pub use self::driver::NewPlan;
pub(crate) use self::facts::Gathered;
pub(crate) use self::propose::{check_expectation, make_event};
pub use self::replies::Delivery;
pub use self::spec_taken::SpecTaken;
pub(crate) use self::stage_changes::changed_during_stage;
pub(crate) use self::transaction::Transaction;
pub use self::unread::UnreadLine;

/// What a caller asks a write to do.
#[derive(Clone, Debug)]
pub enum Request {
    /// Carry out a command as it is given.
    Command(Command),
    /// Record a reviewer's verdict, from the bytes of the reviewer's reply.
    Verdict(Vec<u8>),
    /// End a step that is due, with a role's reply or its failure.
    Submit(Box<Delivery>),
    /// As [`Self::Submit`]. If that leaves the stage with nothing but its completion to do, also
    /// complete it, with the confidence that the reply states.
    SubmitAndComplete(Box<Delivery>),
}

/// What a write did.
pub struct Outcome {
    /// Where the plan stands after the write.
    pub status: PlanStatus,
    /// The plan's whole state after the write.
    pub plan: Plan,
    /// The events that the write added. Empty if the plan was already as asked.
    pub events: Vec<Event>,
    /// All of the plan's events, if the write revised its history as an undo does. Otherwise empty.
    pub log: Vec<Event>,
    /// False if the plan is known to wait for just what it waited for before the write.
    pub changes_what_is_due: bool,
    /// The event that the same command made before, if the writer's key had been used already.
    pub retried: Option<Event>,
    /// What the write took from the spec, if it recorded work units.
    pub spec_taken: Option<SpecTaken>,
    /// Present if the events are stored, but a file could not be written afterwards. The request
    /// must not be repeated. Later writes to the plan are refused until that file can be written.
    pub unwritten: Option<Error>,
    /// The lines that the write did not take, of the reply or the documents that gave it findings.
    pub unread_findings: Vec<UnreadLine>,
}

impl Outcome {
    /// Fails with [`Self::unwritten`], if that is present. This is for a caller that cannot go on
    /// unless the files show the write.
    pub fn require_files(&self) -> Result<()> {
        match &self.unwritten {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Every line that the write did not take: the spec's, and then those that look like findings.
    /// `None` if the write read neither work units nor a review.
    pub fn unread(&self) -> Option<Vec<&UnreadLine>> {
        let mut actions = self.events.iter().filter_map(Event::action);
        let has_read = self.spec_taken.is_some()
            || !self.unread_findings.is_empty()
            || actions.any(|action| action.review().is_some());
        let of_spec = self.spec_taken.iter().flat_map(|taken| &taken.unread);
        has_read.then(|| of_spec.chain(&self.unread_findings).collect())
    }

    /// This outcome and that of a `later` write, as if they were one write.
    pub(crate) fn followed_by(self, later: Self) -> Self {
        let spec_taken = later.spec_taken.or(self.spec_taken);
        let unread_findings = [self.unread_findings, later.unread_findings].concat();
        Self {
            events: [self.events, later.events].concat(),
            retried: self.retried,
            unread_findings,
            spec_taken,
            ..later
        }
    }

    /// Whether this write moved the plan, and left it active in the stage where the work is carried
    /// out.
    pub fn enters_execution(&self) -> bool {
        let summary = &self.status.summary;
        summary.state == State::Active
            && summary.position.is_in(Purpose::Execute)
            && self.has_moved()
    }

    /// Whether the write took the plan past a stage, or answered a gate that was holding it.
    pub(crate) fn has_moved(&self) -> bool {
        self.events.iter().filter_map(Event::action).any(moves_plan)
    }
}

fn moves_plan(action: &Action) -> bool {
    action.advance().is_some() || action.answer().is_some_and(|answer| answer.gate.holds_plan())
}
