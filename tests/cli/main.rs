//! End-to-end tests: the real binary, in scratch repositories, with a cleared environment.
#![expect(clippy::needless_pass_by_value, reason = "helpers take `json!(…)` as it is written")]
#![expect(
    clippy::case_sensitive_file_extension_comparisons,
    reason = "planlog's file names are exact"
)]
#![expect(clippy::format_collect, reason = "it is the plainest way to make a test's input")]

mod against_code;
mod audit;
mod capture;
mod checklist;
mod checklist_edits;
mod checklist_merges;
mod claims;
mod delegation;
mod design;
mod doctor;
mod documents;
mod dual_plan;
mod evidence;
mod folders;
mod following;
mod frozen;
mod fuzz;
mod gates;
mod generated;
mod git;
mod graph;
mod guard;
mod guidance;
mod harness;
mod history;
mod hooks;
mod import;
mod import_statuses;
mod in_place;
mod interface;
mod journal;
mod lifecycle;
mod manual;
mod mcp;
mod memory;
mod merging;
mod phases;
mod power_cuts;
mod projections;
mod provenance;
mod pull_request;
mod recovery;
mod redaction;
mod released;
mod report;
mod reviews;
mod saving;
mod setup;
mod shipyard;
mod stages;
mod steps;
mod structure;
mod verifier;
mod week;
mod workers;
mod worktrees;
mod writers;
