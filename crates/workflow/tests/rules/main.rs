//! The rules and replay, tested with no files and no git: given a history, when a command is given
//! or two histories meet, then the plan stands so.

mod amendments;
mod approvals;
mod claims;
mod delegation;
mod dual_plan;
mod event_types;
mod findings;
mod gaps;
mod harness;
mod merges;
mod phases;
mod regressions;
mod retries;
mod stages;
mod tables;
mod tasks;
mod ties;
mod triage;
mod verification;
