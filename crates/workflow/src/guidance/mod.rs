//! What to do next, and who does it with which prompt.

mod authoring;
mod next;
mod roles;
mod steps;

pub(crate) use self::next::complete_command;
pub(crate) use self::roles::writing_round;
