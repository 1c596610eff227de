//! A write, from request to files: facts, decide, commit, sync. Only this room knows that order.

mod driver;
mod facts;
mod propose;
mod transaction;

use planlog_store::Access;
use planlog_workflow::*;

pub(crate) use self::driver::Driver;
pub use self::driver::NewPlan;
pub(crate) use self::facts::{Gathered, read_draft};
pub(crate) use self::propose::{MIN_ID_DIGITS, check_expectation, seal};
pub(crate) use self::transaction::Transaction;
use crate::env::settings;
use crate::{Delivery, Ledger, PlanName, PlanStatus, Result, Writer};

#[derive(Clone, Debug)]
pub enum Request {
    Command(Command),
    /// A reviewer's reply.
    Verdict(Vec<u8>),
    Submit(Box<Delivery>),
}

/// What a write did.
pub struct Outcome {
    pub standing: PlanStatus,
    pub plan: Plan,
    /// Empty if the plan was already as asked.
    pub events: Vec<Event>,
    /// All of the plan's events, if the write revised its history; else empty.
    pub log: Vec<Event>,
    /// The event that the same command, with the same key, made before.
    pub retried: Option<Event>,
}

impl Ledger {
    /// Carries out one request on the named plan, or on the only one. Under the store's lock it
    /// reads what the rules need, lets them decide, commits their events and writes the files. A
    /// refusal stores nothing.
    pub fn write(
        &self,
        name: Option<&PlanName>,
        writer: &Writer,
        request: &Request,
    ) -> Result<Outcome> {
        let outcome = self.session(Access::Write, |session| {
            let mut transaction = Transaction::on(session.select(name)?)?;
            let name = transaction.name().clone();
            let outcome = transaction
                .driver()
                .request(&mut transaction, writer, request)
                .map_err(|error| error.about(&name))?;
            let restarts = |event: &Event| {
                event.action().and_then(Action::answer).is_some_and(|a| a.option == Answer::Restart)
            };
            if outcome.events.iter().any(restarts) {
                return session.restart(transaction, outcome, writer);
            }
            Ok(outcome)
        })?;
        Ok(self.follow_up(writer, outcome))
    }

    /// What follows a write once the lock is free again. None of it can fail the write.
    pub(crate) fn follow_up(&self, writer: &Writer, outcome: Outcome) -> Outcome {
        writer.conversation.iter().for_each(|id| self.bind(id, &outcome.standing.name));
        self.forget_claims(&outcome.events);
        let is_finished = outcome.standing.summary.state == State::Complete && outcome.has_moved();
        if outcome.enters_execution() || is_finished {
            self.export_to_vault(&outcome);
        }
        if settings::Personal::read().is_ok_and(|personal| personal.empirica) {
            self.forward_to_empirica(&outcome);
        }
        outcome
    }
}

impl Outcome {
    pub fn enters_execution(&self) -> bool {
        let summary = &self.standing.summary;
        summary.state == State::Active
            && summary.position.stage().is_some_and(|stage| stage.def.purpose == Purpose::Execute)
            && self.has_moved()
    }

    fn has_moved(&self) -> bool {
        let moves = |action: &Action| {
            action.advance().is_some() || action.answer().is_some_and(|a| a.gate.holds_plan())
        };
        self.events.iter().filter_map(Event::action).any(moves)
    }
}
