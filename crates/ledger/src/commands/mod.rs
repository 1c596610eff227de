//! The calls that change a plan.

pub(crate) mod create;
pub(crate) mod fork;
pub(crate) mod import;
pub(crate) mod redact;
pub(crate) mod repair;
pub(crate) mod seal;
pub(crate) mod steps;
pub(crate) mod units;
pub(crate) mod write;
