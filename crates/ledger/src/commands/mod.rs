//! The calls that change a plan.

pub(crate) mod create;
mod earlier_lessons;
mod finished_work;
mod fork;
pub(crate) mod import;
mod names;
pub(crate) mod redact;
pub(crate) mod repair;
mod seal;
pub(crate) mod steps;
pub(crate) mod units;
mod write;
