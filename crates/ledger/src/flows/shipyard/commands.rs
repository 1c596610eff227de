//! How a [`ShipyardCommand`] is carried out: under the lock, and after others' edits are recorded.

use planlog_store::Access;
use planlog_workflow::shipyard::{self, ShipyardCommand};
use planlog_workflow::{Code, Created, Event, Facts, Flow, Plan, Workflow};

use super::{Shipyard, intake, project_root};
use crate::commands::create::WritablePlan;
use crate::env::identity::Writer;
use crate::env::repo::Checkout;
use crate::error::{Error, Result};
use crate::write::{Gathered, Transaction};

impl Shipyard<'_> {
    /// Carries out one command, and returns the plan after it.
    pub(super) fn execute(&self, writer: &Writer, command: &ShipyardCommand) -> Result<Plan> {
        self.transact(writer, |transaction, plan| {
            execute(transaction, plan, writer, command.clone())
        })
    }

    /// Runs `work` under the lock, once the log has all that the files say. A folder that has no
    /// ledger gets one first.
    pub(super) fn transact<T>(
        &self,
        writer: &Writer,
        work: impl Fn(&mut Transaction, Plan) -> Result<T>,
    ) -> Result<T> {
        self.require_folder()?;
        self.ledger.session_creating_store(Access::Write, |session| {
            let checkout = if self.root == session.here.root {
                session.here.clone()
            } else {
                Checkout::main(&self.root)
            };
            let created = || Ok(Created::new(self.name.to_string(), self.workflow()?));
            let WritablePlan { mut transaction, plan, first_event } =
                session.find_or_begin(&self.name, &checkout, writer, created)?;
            if plan.position.flow != Flow::Shipyard {
                let message = "a plan of another workflow is named shipyard";
                return Err(Error::new(Code::Exists, message, "Rename that plan's folder."));
            }
            let plan = intake::record_outside_edits(&mut transaction, plan, writer, first_event)?;
            work(&mut transaction, plan)
        })
    }

    /// The stage table for a new ledger in this project's folder.
    fn workflow(&self) -> Result<Workflow> {
        let table = self.ledger.workflow(shipyard::NAME)?;
        Ok(Workflow { root: project_root(&self.root).path, ..table })
    }
}

/// Carries out a command that needs no fact but the time, and returns the plan after it.
pub(super) fn execute(
    transaction: &mut Transaction,
    plan: Plan,
    writer: &Writer,
    command: ShipyardCommand,
) -> Result<Plan> {
    let gathered = time_only(transaction);
    execute_with(transaction, plan, writer, command, &gathered)
}

/// Carries out a command with the given facts and blobs, and returns the plan after it.
pub(super) fn execute_with(
    transaction: &mut Transaction,
    plan: Plan,
    writer: &Writer,
    command: ShipyardCommand,
    gathered: &Gathered,
) -> Result<Plan> {
    let events = transaction.propose(&plan, writer, command.into(), gathered)?;
    transaction.repair_before_write(&plan)?;
    commit(transaction, plan, events, gathered)
}

/// Shipyard's agents read the files, so as in its scripts, a command fails unless they are written.
pub(super) fn commit(
    transaction: &mut Transaction,
    plan: Plan,
    events: Vec<Event>,
    gathered: &Gathered,
) -> Result<Plan> {
    let outcome = transaction.commit(plan, events, gathered)?;
    outcome.require_files()?;
    Ok(outcome.plan)
}

/// The facts for a command that needs only the time.
pub(super) fn time_only(transaction: &Transaction) -> Gathered {
    let facts = Facts { now: Some(transaction.session().env.now()), ..Facts::default() };
    Gathered { facts, ..Gathered::default() }
}
