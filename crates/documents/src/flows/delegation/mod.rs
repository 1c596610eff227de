//! Readers for a delegation plan, and for the replies of the agents that write and review it.

mod agents;
mod batches;
mod fields;
mod reviewers;
pub mod tasks;
mod verdicts;

pub use agents::named_agents;
pub use reviewers::read_reviewer_picks;
pub use verdicts::{is_advisory_report, says_approved};
