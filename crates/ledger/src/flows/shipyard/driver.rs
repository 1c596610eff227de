//! What the shared commands do differently for a `phases` plan.

use std::ops::ControlFlow;
use std::path::Path;

use planlog_workflow::{BuiltIn, Event, Plan, shipyard};

use super::{CONFIG, discussion, intake};
use crate::env::identity::Writer;
use crate::error::Result;
use crate::folder::PlanFolder;
use crate::log::PlanLog;
use crate::write::{Driver, Transaction};

pub(crate) struct ShipyardDriver;

impl Driver for ShipyardDriver {
    fn take_in(&self, transaction: &mut Transaction, plan: Plan, writer: &Writer) -> Result<Plan> {
        intake::take_in(transaction, plan, writer, None)
    }

    fn plan_edits(&self, folder: &mut PlanFolder, log: &PlanLog, events: &[Event]) -> Result<()> {
        match events.last() {
            Some(last) => discussion::follow(folder, log, last),
            None => Ok(()),
        }
    }
}

/// Breaks with the answer if a folder has Shipyard's state: the `phases` workflow, or nothing if
/// that state is only what a plan left behind when git took it away.
pub(crate) fn recognise(
    folder: &Path,
    has_leftovers: bool,
) -> ControlFlow<Option<&'static BuiltIn>> {
    let has = |file: &str| folder.join(file).is_file();
    if !has("STATE.json") && !has("STATE.md") {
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
