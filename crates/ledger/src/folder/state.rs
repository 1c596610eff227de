//! What the store remembers about a plan's files from one command to the next.

use std::collections::{BTreeMap, BTreeSet};

use planlog_format::EventId;
use planlog_render::Mark;
use planlog_store::Stamp;
use planlog_workflow::{Plan, Position};
use serde::{Deserialize, Serialize};

use super::pending::PendingEdit;

/// The version of planlog that is running.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// What planlog knows about the files that it last wrote or checked.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FolderState {
    /// The name that the files were written for.
    pub(super) plan: String,
    /// The point in the log that the files show, apart from those that are `behind`. Absent if
    /// every file has to be compared in full.
    pub(super) written: Option<Written>,
    /// Each file's stamp when it was last known to be right, or `None` if it was rightly absent.
    pub(super) stamps: BTreeMap<String, Option<Stamp>>,
    /// Files that are out of date, because the command was not allowed to write them or a blob was
    /// missing.
    pub(super) behind: BTreeSet<String>,
    /// Documents that someone removed with git, and that a write therefore does not put back.
    pub(super) removed: BTreeSet<String>,
    /// Changes to documents that are committed, and may not have been made yet.
    pub(super) pending: Vec<PendingEdit>,
    /// Why the last attempt to write the files failed. The plan is held meanwhile.
    pub failure: Option<String>,
    /// The stamp of `planlog.toml` when `commits_generated` was read from it.
    pub(super) settings: Option<Stamp>,
    /// Whether `planlog.toml` asks for git to track the generated files.
    pub(super) commits_generated: bool,
    /// Generated files that git tracks, until the user has been told how to untrack them.
    pub(super) tracked: Vec<String>,
    /// Whether the user has been told about `tracked`, which happens only once.
    pub(super) has_advised_untracking: bool,
}

impl FolderState {
    /// Whether this release wrote the files for exactly the events of `position`.
    pub(super) fn shows(&self, position: &Position) -> bool {
        self.written.as_ref().is_some_and(|written| written.is_at(&position.heads, position.events))
    }
}

/// The point in the log for which a plan's files were written.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Written {
    heads: Vec<EventId>,
    pub mark: Mark,
    /// The release that wrote the files. Another release may lay them out differently.
    release: String,
}

impl Written {
    pub fn of(plan: &Plan) -> Self {
        Self { heads: plan.position.heads.clone(), mark: Mark::of(plan), release: RELEASE.into() }
    }

    /// Whether this release wrote the files for a log with these heads and this many events.
    pub fn is_at(&self, heads: &[EventId], events: usize) -> bool {
        self.heads == heads && self.mark.events == events && self.release == RELEASE
    }
}
