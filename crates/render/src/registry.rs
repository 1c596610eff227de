//! The workflows that have files of their own. Shared code reaches `flows/` only through this file.

use planlog_format::EventId;
use planlog_workflow::checklist::Keeper;
use planlog_workflow::{
    Action, Flow, Plan, SpecEntry, lifecycle_actions, log_actions, record_actions, step_actions,
    unit_actions,
};

use crate::files::Layout;
use crate::flows::{blueprint, checklist, kiln, shipyard};

pub(crate) use crate::flows::blueprint::MIGRATED;
pub use crate::flows::blueprint::description::first_description;
pub use crate::flows::blueprint::state::stage_status;
pub use crate::flows::blueprint::vault;
pub(crate) use crate::flows::shipyard::phases::{all as phases, current as phase};

const PLAIN: Layout = Layout { own_files: &[blueprint::STATE], ..Layout::PLAIN };

/// Every layout that a plan's folder can have.
pub const LAYOUTS: [&Layout; 6] = [
    &PLAIN,
    &blueprint::LAYOUT,
    &checklist::OWN,
    &checklist::FOLLOWED,
    &kiln::LAYOUT,
    &shipyard::LAYOUT,
];

pub(crate) fn layout(flow: &Flow) -> &'static Layout {
    match flow {
        Flow::Plain => &PLAIN,
        Flow::Checklist(Keeper::Planlog) => &checklist::OWN,
        Flow::Checklist(_) => &checklist::FOLLOWED,
        Flow::Blueprint => &blueprint::LAYOUT,
        Flow::Kiln(_) => &kiln::LAYOUT,
        Flow::Shipyard => &shipyard::LAYOUT,
    }
}

/// The further lines on an action that matches `own_actions!()`.
pub(crate) fn own_details(action: &Action, plan: &Plan) -> Vec<String> {
    if let Action::TasksChanged(change) = action {
        checklist::details(change, plan)
    } else {
        Vec::new()
    }
}

/// One line on the action of the event `id`, which must match `own_actions!()`.
#[deny(clippy::wildcard_enum_match_arm)]
pub(crate) fn own_headline(action: &Action, id: EventId, plan: &Plan) -> String {
    match action {
        Action::Shipyard(change) => shipyard::headline(change),
        Action::TasksChanged(change) => {
            let first = plan.spec.log.first();
            let is_first = matches!(first, Some(SpecEntry::Initial { event, .. }) if *event == id);
            checklist::headline(change, is_first)
        }
        Action::CodeChanged(code) => checklist::code_headline(code),
        Action::Imported(_)
        | Action::Triaged { .. }
        | Action::Completed(_)
        | Action::Skipped { .. }
        | Action::Regressed(_)
        | Action::Rechecked { .. }
        | Action::Answered(_)
        | Action::Asked { .. }
        | Action::RosterAdjusted(_)
        | Action::FindingAdded(_)
        | Action::Verdict { .. }
        | Action::Saved(_)
        | record_actions!()
        | step_actions!()
        | unit_actions!()
        | lifecycle_actions!()
        | log_actions!() => unreachable!("`story` has the headlines of the shared actions"),
    }
}
