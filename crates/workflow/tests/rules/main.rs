//! The rules and replay, tested with no files and no git: given a history, when a command is given
//! or two histories meet, then the plan stands so.

mod approvals;
mod claims;
mod gaps;
mod harness;
mod merges;
mod retries;
mod tasks;
mod ties;
