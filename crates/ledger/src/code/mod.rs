//! The code that comes of a plan: what a piece of work has changed, and how its lines are found again.
//!
//! Everything goes by the content of files, so it holds whenever the work is committed, and after
//! a rebase or a squash. No line of code is kept, only hashes.

mod baseline;
mod changed_file;
mod changes;
mod copied;
mod lines;
mod marks;
mod own_commits;
mod passages;
mod ticks;

pub(crate) use self::baseline::{Baseline, Baselines, Start};
pub(crate) use self::changes::{Company, Work, evidence_of, evidence_since};
pub(crate) use self::lines::{Content, Text, hash};
pub(crate) use self::marks::{last_change, mark_change};
pub(crate) use self::passages::Passages;
pub(crate) use self::ticks::{Bare, LastTicks};
