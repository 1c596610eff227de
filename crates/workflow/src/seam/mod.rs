//! The seam between the shared rules and a workflow's own: two traits, and the types that cross it.

mod command;
mod facts;
mod next;
mod rules;
mod step;

pub use self::command::*;
pub use self::facts::*;
pub use self::next::*;
pub use self::rules::*;
pub use self::step::*;
