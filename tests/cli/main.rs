//! End-to-end tests: the real binary, in scratch repositories, with a cleared environment.

mod documents;
mod gates;
mod git;
mod harness;
mod import;
mod interface;
mod lifecycle;
mod projections;
mod recovery;
mod stages;
mod writers;
