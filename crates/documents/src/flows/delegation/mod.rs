//! Readers for a delegation plan, and for the replies of the agents that write and review it.

mod agents;
mod batches;
mod fields;
mod reviewers;
pub mod tasks;

pub use agents::{is_advisory_report, named_agents, says_approved, stated_vote};
pub use reviewers::read_reviewer_picks;
