//! The workflows that have files of their own. Shared code reaches `flows/` only through this file.

use planlog_workflow::{Action, Flow};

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

/// One line on an action that only one workflow has.
pub(crate) fn headline(action: &Action) -> String {
    if let Action::Shipyard(change) = action { shipyard::headline(change) } else { String::new() }
}
