//! One request on one plan, and what follows any write.

use planlog_store::Access;
use planlog_workflow::{Answer, Next, State};

use crate::env::identity::Writer;
use crate::env::settings;
use crate::error::Result;
use crate::name::PlanName;
use crate::open::Ledger;
use crate::write::{Outcome, Request, Transaction};

impl Ledger {
    /// Carries out one request on the named plan, or on the only one. Under the store's lock it
    /// reads what the rules need, lets them decide, commits their events and writes the files. A
    /// refusal stores nothing.
    ///
    /// Once its events are stored the call succeeds, even if a file then cannot be written; see
    /// [`Outcome::unwritten`].
    pub fn write(
        &self,
        name: Option<&PlanName>,
        writer: &Writer,
        request: &Request,
    ) -> Result<Outcome> {
        let outcome = self.session(Access::Write, |session| {
            let mut transaction = Transaction::for_write(session.select(name)?)?;
            let name = transaction.name().clone();
            let due_before = what_is_due(&transaction);
            let mut outcome = transaction
                .driver()
                .request(&mut transaction, writer, request)
                .map_err(|error| error.about(&name))?;
            outcome.changes_what_is_due = what_is_due(&transaction) != due_before;
            let mut answers = outcome.events.iter().filter_map(|event| event.action()?.answer());
            let restarts = answers.any(|answered| answered.option == Answer::Restart);
            if restarts && outcome.unwritten.is_none() {
                return session.restart(transaction, outcome, writer);
            }
            Ok(outcome)
        })?;
        Ok(self.follow_up(writer, outcome))
    }

    /// Does what follows a write once the lock is free again. None of these steps can fail the
    /// write.
    pub(crate) fn follow_up(&self, writer: &Writer, outcome: Outcome) -> Outcome {
        if let Some(conversation) = &writer.conversation
            && writer.takes_up_plan
        {
            self.bind(conversation, &outcome.status.name);
        }
        super::units::update_baselines(&self.env, &outcome);
        let is_finished = outcome.status.summary.state == State::Complete && outcome.has_moved();
        if outcome.enters_execution() || is_finished {
            self.export_to_vault(&outcome);
        }
        if settings::Personal::read().is_ok_and(|personal| personal.empirica) {
            self.forward_to_empirica(&outcome);
        }
        outcome
    }
}

/// The self-assessment and the work that the plan is waiting for.
fn what_is_due(transaction: &Transaction) -> (Option<Next>, Next) {
    let reader = transaction.reader();
    let status = reader.present_status(reader.log.summary.clone());
    (Next::assessment(&status.summary), status.due())
}
