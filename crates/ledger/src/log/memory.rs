//! What the store remembers about a journal from one command to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use planlog_format::{BlobHash, EventId};
use planlog_store::Stamp;
use planlog_workflow::{FINGERPRINT, PlanRoot};
use serde::{Deserialize, Serialize};

use super::Trouble;
use crate::env::repo::Checkout;
use crate::env::roots::Root;
use crate::name::PlanName;

/// A cache that other code wrote is ignored. The workflow crate's part of this changes by itself.
/// The last part is raised whenever a cached type in this crate changes.
pub(super) const CACHE_VERSION: &[&str] = &[FINGERPRINT, env!("CARGO_PKG_VERSION"), "/4"];

/// The segments that a checkout is expected to have. One that goes is looked for in git, and is
/// forgotten if git holds it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Seen {
    pub segments: BTreeMap<String, SeenSegment>,
    /// Those that the plan had when git took all of it away. `rebuild -p` brings them back.
    pub departed: BTreeMap<String, SeenSegment>,
    /// Lost segments that the user has let go, and that git still lists as deleted.
    pub forgotten: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SeenSegment {
    /// Git's index had it just as it was.
    pub was_tracked: bool,
    /// For the journal of format 1, which has many versions: the last events of the one seen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heads: Vec<EventId>,
}

/// The end of a journal, which every write changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Tail {
    /// Where the folder last was.
    #[serde(rename = "shelf")]
    pub root: Option<PlanRoot>,
    /// The root is the plan's own folder, and not a folder of plans.
    pub is_own_root: bool,
    /// Events that are in the store and in no segment yet. They count.
    pub owed: RowSet,
    pub open: Option<OpenSegment>,
    /// Segments begun here that no commit has taken or passed over yet.
    pub uncommitted: Vec<String>,
    /// The stamp that `git commit` had left when the last of them was begun.
    pub last_commit: Option<Stamp>,
}

/// The segment that this checkout began last, and may still be able to add to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OpenSegment {
    pub name: String,
    pub stamp: Stamp,
    pub last_event: EventId,
    pub blobs: BTreeSet<BlobHash>,
    /// The stamp of git's index when git was known to have no copy of the segment.
    pub index: Option<Stamp>,
}

/// What the last reading of the journal came to. It can all be worked out again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Cache {
    /// Of the segments that were read.
    pub fingerprint: u64,
    /// The stamp of git's index then. It matters only while there is trouble.
    pub index: Option<Stamp>,
    /// The stamp of the list of stashes, while one of them has a segment of this journal.
    pub stash: Option<Stamp>,
    /// Git failed to answer a question, so the next command asks again.
    pub is_provisional: bool,
    pub trouble: Vec<Trouble>,
    /// The rows of the events that count.
    pub rows: RowSet,
    /// Those of them that the cached state does not cover.
    pub since_snapshot: RowSet,
    /// There is a journal of format 1 that an older planlog could still add to.
    pub needs_fence: bool,
    /// The blob that stands for each redacted one.
    pub redacted: BTreeMap<BlobHash, BlobHash>,
    /// Blobs that have gone from the journal. Only `rebuild` writes them there again.
    pub removed_blobs: BTreeSet<BlobHash>,
}

/// Row numbers, in rising order. They mostly follow each other, so they are kept as runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct RowSet(Vec<Range<u64>>);

impl RowSet {
    pub fn of(mut numbers: Vec<u64>) -> Self {
        numbers.sort_unstable();
        let mut set = Self::default();
        for number in numbers {
            set.push(number..number + 1);
        }
        set
    }

    /// Adds rows that come after all the others.
    pub fn push(&mut self, rows: Range<u64>) {
        match self.0.last_mut() {
            Some(last) if last.end == rows.start => last.end = rows.end,
            _ if rows.is_empty() => {}
            _ => self.0.push(rows),
        }
    }

    pub fn runs(&self) -> &[Range<u64>] {
        &self.0
    }

    pub fn contains(&self, number: u64) -> bool {
        self.0.iter().any(|run| run.contains(&number))
    }

    pub fn len(&self) -> u64 {
        self.0.iter().map(|run| run.end - run.start).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Tail {
    /// Where the plan last was. A root that `planlog.toml` no longer names still counts here.
    pub fn root(&self, checkout: &Checkout, name: &PlanName) -> Option<Root> {
        let path = self.root.as_ref()?;
        if checkout.roots.at(path).is_some() {
            return Some(checkout.roots.for_plan(path, name.as_str()));
        }
        Some(Root { path: path.clone(), only_plan: self.is_own_root.then(|| name.to_string()) })
    }

    pub fn with_root(self, root: &Root) -> Self {
        Self { root: Some(root.path.clone()), is_own_root: root.only_plan.is_some(), ..self }
    }
}
