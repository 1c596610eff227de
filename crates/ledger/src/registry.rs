//! The workflows that handle files in their own way. Shared code reaches `flows/` only through this
//! file.

use planlog_workflow::checklist::Keeper;
use planlog_workflow::{BuiltIn, Code, Flow, Plan, Position, Workflow};

use crate::commands::import::{self, ImportJob, ImportReport};
use crate::error::{Error, Result};
use crate::flows::{blueprint, checklist, kiln, shipyard};
use crate::write::{Driver, NewPlan};

pub(crate) use crate::flows::checklist::{begin_following, is_tools_plan};
pub(crate) use crate::flows::shipyard::recognise as recognise_own_folder;

/// The shared handling, with nothing added.
struct Plain;

impl Driver for Plain {}

/// What a plan's workflow adds to the shared way of writing and reading it.
pub(crate) fn driver(flow: &Flow) -> &'static dyn Driver {
    match flow {
        Flow::Plain | Flow::Blueprint => &Plain,
        Flow::Checklist(_) => &checklist::ChecklistDriver,
        Flow::Kiln(_) => &kiln::Kiln,
        Flow::Shipyard => &shipyard::ShipyardDriver,
    }
}

/// The driver that starts a plan of `workflow`. It refuses options in `new` that belong to another
/// workflow.
pub(crate) fn driver_for_new(workflow: &Workflow, new: &NewPlan) -> Result<&'static dyn Driver> {
    let is_checklist = workflow.name == planlog_workflow::checklist::NAME;
    if new.from.is_some() && !is_checklist {
        let message = format!("`--from` starts a checklist, and not a {} plan", workflow.name);
        return Err(Error::new(Code::Usage, message, "Run it again without one of the two."));
    }
    if workflow.name == planlog_workflow::kiln::NAME {
        return Ok(&kiln::Kiln);
    }
    kiln::refuse_options(new)?;
    Ok(if is_checklist { &checklist::ChecklistDriver } else { &Plain })
}

/// The name of the workflow that `new` asks for, in so many words or by its options.
pub(crate) fn workflow_for(new: &NewPlan) -> &str {
    match &new.workflow {
        Some(name) => name,
        None if new.from.is_some() => planlog_workflow::checklist::NAME,
        None => BuiltIn::DEFAULT.name,
    }
}

/// What the log would keep of a document whose file has `bytes`.
pub(crate) fn as_recorded(position: &Position, file: &str, bytes: Vec<u8>) -> Vec<u8> {
    if !has_boxes(position, file) {
        return bytes;
    }
    checklist::as_recorded(position, &bytes).unwrap_or(bytes)
}

/// What the file of a document should hold, given its `recorded` version.
pub(crate) fn as_written(plan: &Plan, file: &str, recorded: Vec<u8>) -> Vec<u8> {
    if !has_boxes(&plan.position, file) {
        return recorded;
    }
    checklist::as_written(plan, &recorded).unwrap_or(recorded)
}

fn has_boxes(position: &Position, file: &str) -> bool {
    matches!(position.flow, Flow::Checklist(_)) && file == position.spec_file.as_str()
}

/// Brings one folder's files into its log.
pub(crate) fn import(job: ImportJob) -> Result<ImportReport> {
    match job.plan.position.flow {
        Flow::Blueprint => blueprint::import(job),
        Flow::Shipyard => shipyard::import(job),
        Flow::Checklist(keeper) if keeper != Keeper::Planlog => checklist::follow(job, keeper),
        Flow::Plain | Flow::Checklist(_) | Flow::Kiln(_) => import::by_documents(job),
    }
}
