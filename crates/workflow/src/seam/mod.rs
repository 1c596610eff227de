//! The types that pass between the shared rules and a workflow's own.

mod command;
mod facts;
mod next;
mod step;

pub use self::command::*;
pub use self::facts::*;
pub use self::next::*;
pub use self::step::*;
