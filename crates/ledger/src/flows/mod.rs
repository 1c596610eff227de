//! What is particular to one workflow, each in its own folder.

pub(crate) mod blueprint;
pub(crate) mod checklist;
pub(crate) mod kiln;
pub mod shipyard;
