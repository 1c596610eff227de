//! Readers for the files that only one workflow has, in a folder for each workflow.

pub mod blueprint;
pub mod delegation;
pub mod kiln;
pub mod shipyard;
