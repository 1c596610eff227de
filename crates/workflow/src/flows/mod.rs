//! What is particular to one workflow.

pub mod kiln;
pub mod shipyard;
