//! What the shared commands do differently for a `phases` plan.

use std::ops::ControlFlow;
use std::path::Path;

use planlog_workflow::{BuiltIn, Event, Next, Plan, State, shipyard};

use super::files::{CONFIG, STATE_MD};
use super::{Shipyard, discussion, guidance, intake};
use crate::env::identity::Writer;
use crate::error::Result;
use crate::folder::PlanFolder;
use crate::log::PlanLog;
use crate::open::{Ledger, PlanStatus};
use crate::write::{Driver, Transaction};

pub(crate) struct ShipyardDriver;

impl Driver for ShipyardDriver {
    fn record_outside_edits(
        &self,
        transaction: &mut Transaction,
        plan: Plan,
        writer: &Writer,
    ) -> Result<Plan> {
        intake::record_outside_edits(transaction, plan, writer, None)
    }

    fn plan_edits(
        &self,
        folder: &mut PlanFolder,
        log: &PlanLog,
        _: &Plan,
        events: &[Event],
    ) -> Result<()> {
        match events.last() {
            Some(last) => discussion::plan_context_edit(folder, log, last),
            None => Ok(()),
        }
    }

    fn adjust_next(&self, status: &PlanStatus, next: Next) -> Next {
        if status.summary.state != State::Active {
            return next;
        }
        guidance::outline(status, next)
    }

    fn explain_next(&self, ledger: &Ledger, status: &PlanStatus, next: Next) -> Result<Next> {
        if status.summary.state != State::Active {
            return Ok(next);
        }
        Shipyard::of(ledger, status).next(status, next)
    }
}

/// Recognises a folder that has Shipyard's state, and breaks with the `phases` workflow. It breaks
/// with `None` if the state is only what a plan left behind when git took it away, and continues if
/// the folder may be another workflow's.
pub(crate) fn recognise(
    folder: &Path,
    has_leftovers: bool,
) -> ControlFlow<Option<&'static BuiltIn>> {
    let has = |file: &str| folder.join(file).is_file();
    if !has("STATE.json") && !has(STATE_MD) {
        return ControlFlow::Continue(());
    }
    if has_leftovers && !has(CONFIG) {
        return ControlFlow::Break(None);
    }
    if has(CONFIG) || folder.ends_with(".shipyard") {
        return ControlFlow::Break(BuiltIn::named(shipyard::NAME));
    }
    ControlFlow::Continue(())
}
