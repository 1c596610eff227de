//! The `delegation` workflow: a team is consulted, and a panel reviews the plan that comes of it. A
//! team's table may use these four kinds of stage too.

mod consult;
mod gate;
mod panel;
mod picking;
mod roster;
mod task;

pub(crate) use self::consult::Consult;
pub(crate) use self::panel::Panel;
pub(crate) use self::picking::{Reviewers, Team};
pub(crate) use self::roster::adjust_roster;
pub(crate) use self::task::ask_for_task;
