//! Reads. None of them changes a file that git tracks.

pub(crate) mod audit;
pub(crate) mod blame;
pub(crate) mod change;
mod code_index;
pub(crate) mod compare;
pub(crate) mod description;
pub(crate) mod graph;
pub(crate) mod guidance;
pub(crate) mod histories;
pub(crate) mod memory;
pub(crate) mod origins;
pub(crate) mod overrides;
pub(crate) mod plans;
pub(crate) mod report;
pub(crate) mod seals;
pub(crate) mod search;
pub(crate) mod sharing;
mod trace;
pub(crate) mod verify_since;
pub(crate) mod why;
pub(crate) mod why_code;
