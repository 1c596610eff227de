//! What is particular to one workflow, each in its own folder. A folder with no code has only the
//! workflow's stage table and forms.

pub mod blueprint;
pub mod checklist;
pub(crate) mod delegation;
pub mod kiln;
pub mod shipyard;
