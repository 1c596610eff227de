//! The files that only some workflows have.

pub mod blueprint;
pub mod checklist;
pub mod kiln;
pub mod shipyard;
