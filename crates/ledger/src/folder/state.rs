//! What the store remembers about a plan's files from one command to the next.

use std::collections::{BTreeMap, BTreeSet};

use planlog_format::EventId;
use planlog_render::Mark;
use planlog_store::Stamp;
use planlog_workflow::Plan;
use serde::{Deserialize, Serialize};

use super::pending::PendingEdit;

/// What planlog knows about the files that it last wrote or checked. The store keeps it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FolderState {
    /// The name that the files were written for.
    pub(super) plan: String,
    /// The point in the log that the files showed, apart from those that are `behind`.
    pub(super) written: Option<Written>,
    /// A file that still has its stamp, or is still absent, has not been touched since.
    pub(super) stamps: BTreeMap<String, Option<Stamp>>,
    /// Files that were left as they were, since git tracks them or a blob was missing.
    pub(super) behind: BTreeSet<String>,
    /// Documents that someone removed with git, and that a write therefore does not put back.
    pub(super) removed: BTreeSet<String>,
    pub(super) pending: Vec<PendingEdit>,
    /// Why the last attempt to write the files failed. The plan is held meanwhile.
    pub failure: Option<String>,
    /// The stamp of `planlog.toml` when `commits_generated` was read from it.
    pub(super) settings: Option<Stamp>,
    pub(super) commits_generated: bool,
    /// Generated files that git tracks, until the user has been told how to untrack them.
    pub(super) tracked: Vec<String>,
    pub(super) has_advised_untracking: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Written {
    heads: Vec<EventId>,
    pub mark: Mark,
    /// The release that wrote them. Another may lay them out differently.
    release: String,
}

impl Written {
    pub fn of(plan: &Plan) -> Self {
        let (heads, release) = (plan.position.heads.clone(), env!("CARGO_PKG_VERSION").into());
        Self { heads, mark: Mark::of(plan), release }
    }

    pub fn is_at(&self, heads: &[EventId], events: usize) -> bool {
        self.heads == heads
            && self.mark.events == events
            && self.release == env!("CARGO_PKG_VERSION")
    }
}
