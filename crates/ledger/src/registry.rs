//! The workflows that handle files in their own way. Shared code reaches `flows/` only through this
//! file.

use planlog_workflow::{Flow, Workflow};

use crate::commands::import::{self, ImportJob, ImportReport};
use crate::error::Result;
use crate::flows::{blueprint, kiln, shipyard};
use crate::write::{Driver, NewPlan};

pub(crate) use crate::flows::shipyard::recognise as recognise_own_folder;

/// The shared handling, with nothing added.
struct Plain;

impl Driver for Plain {}

/// What a plan's workflow adds to the shared way of writing and reading it.
pub(crate) fn driver(flow: &Flow) -> &'static dyn Driver {
    match flow {
        Flow::Plain | Flow::Blueprint => &Plain,
        Flow::Kiln(_) => &kiln::Kiln,
        Flow::Shipyard => &shipyard::ShipyardDriver,
    }
}

/// The driver that starts a plan of `workflow`. It refuses options in `new` that belong to another
/// workflow.
pub(crate) fn driver_for_new(workflow: &Workflow, new: &NewPlan) -> Result<&'static dyn Driver> {
    if workflow.name == planlog_workflow::kiln::NAME {
        return Ok(&kiln::Kiln);
    }
    kiln::refuse_options(new)?;
    Ok(&Plain)
}

/// Brings one folder's files into its log.
pub(crate) fn import(job: ImportJob) -> Result<ImportReport> {
    match job.plan.position.flow {
        Flow::Blueprint => blueprint::import(job),
        Flow::Shipyard => shipyard::import(job),
        Flow::Plain | Flow::Kiln(_) => import::by_documents(job),
    }
}
