//! What is particular to one workflow, and the tables of all of them.

pub(crate) mod coordinator;
pub(crate) mod inferred;
pub(crate) mod kiln;
pub mod shipyard;
pub(crate) mod workflows;
