//! The files that only some workflows have.

pub mod blueprint;
pub mod kiln;
pub mod shipyard;
