//! Reads the Markdown and JSON that people and models write into the workflow's types.
//!
//! The crate is pure: it knows no files, clock or environment. Bytes go through [`decode`] once,
//! and every other function takes the text that comes out of it.

mod agents;
mod debate_log;
mod findings;
mod graph_file;
mod json;
pub mod legacy;
mod markdown;
mod master_plan;
mod premortem;
mod reply;
mod sections;
pub mod shipyard;
mod spec;
mod text;
mod units;
mod work;

pub use agents::{is_advice, named_agents, says_approved, stated_vote};
pub use debate_log::final_plan;
pub use findings::read_findings;
pub use markdown::plain;
pub use master_plan::{MasterPlan, is_unwritten, read_master_plan};
pub use premortem::read_premortem;
pub use reply::{read_reply, stated_confidence, unfenced};
pub use sections::sections;
pub use text::{conflict_line, decode, lookalike};
pub use work::{Flaw, Format, Work, read_decisions, read_reviewer_picks, read_spec, read_work};

/// Why a document could not be read. The message names the cause, and the line where there is one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);
