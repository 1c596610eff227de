//! The workflows that have files of their own. Shared code reaches `flows/` only through this file.

use planlog_workflow::{
    Action, Flow, lifecycle_actions, log_actions, record_actions, step_actions, unit_actions,
};

use crate::files::Layout;
use crate::flows::{blueprint, kiln, shipyard};

pub(crate) use crate::flows::blueprint::MIGRATED;
pub use crate::flows::blueprint::description::first_description;
pub use crate::flows::blueprint::state::stage_status;
pub use crate::flows::blueprint::vault;

const PLAIN: Layout = Layout { own_files: &[blueprint::STATE], ..Layout::PLAIN };

/// Every layout that a plan's folder can have.
pub const LAYOUTS: [&Layout; 4] = [&PLAIN, &blueprint::LAYOUT, &kiln::LAYOUT, &shipyard::LAYOUT];

pub(crate) fn layout(flow: &Flow) -> &'static Layout {
    match flow {
        Flow::Plain => &PLAIN,
        Flow::Blueprint => &blueprint::LAYOUT,
        Flow::Kiln(_) => &kiln::LAYOUT,
        Flow::Shipyard => &shipyard::LAYOUT,
    }
}

/// One line on an action that matches `own_actions!()`. The caller must not pass any other.
#[deny(clippy::wildcard_enum_match_arm)]
pub(crate) fn own_headline(action: &Action) -> String {
    match action {
        Action::Shipyard(change) => shipyard::headline(change),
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
