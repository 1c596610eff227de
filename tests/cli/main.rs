//! End-to-end tests: the real binary, in scratch repositories, with a cleared environment.

mod audit;
mod claims;
mod delegation;
mod design;
mod documents;
mod dual_plan;
mod gates;
mod git;
mod graph;
mod harness;
mod history;
mod hooks;
mod import;
mod interface;
mod lifecycle;
mod mcp;
mod merging;
mod projections;
mod recovery;
mod redaction;
mod setup;
mod stages;
mod steps;
mod workers;
mod worktrees;
mod writers;
