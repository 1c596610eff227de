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

/// Marks each cache with the code that wrote it, so that a cache from other code is ignored. The
/// workflow crate's fingerprint changes by itself. Raise the last part by hand whenever a cached
/// type in this crate changes.
pub(super) const CACHE_VERSION: &[&str] = &[FINGERPRINT, env!("CARGO_PKG_VERSION"), "/4"];

/// The segments that a checkout is expected to have. A segment that disappears is looked for in
/// git, and is no longer expected if git holds it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Seen {
    pub segments: BTreeMap<String, SeenSegment>,
    /// The segments that the plan had when git took all of it away. `rebuild -p` brings them back.
    pub departed: BTreeMap<String, SeenSegment>,
    /// Lost segments that the user has let go, and that git still lists as deleted.
    pub forgotten: BTreeSet<String>,
}

/// What was true of a segment when it was last seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SeenSegment {
    /// Whether git's index had the segment with just the bytes that its file had.
    pub was_tracked: bool,
    /// The last events of the version that was seen. Empty except for the journal of format 1, the
    /// only file that has many versions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heads: Vec<EventId>,
}

/// The end of a journal, which every write changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Tail {
    /// The root in which the plan's folder last was.
    #[serde(rename = "shelf")]
    pub root: Option<PlanRoot>,
    /// Whether `root` is the plan's own folder, and not a folder of plans.
    pub is_own_root: bool,
    /// The events that are in the store and in no segment yet. They count like any others.
    pub owed: RowSet,
    pub open: Option<OpenSegment>,
    /// Segments begun here that no commit has taken or passed over yet.
    pub uncommitted: Vec<String>,
    /// The stamp that `git commit` had left when the last of `uncommitted` was begun.
    pub last_commit: Option<Stamp>,
}

/// The segment that this checkout began last, and may still be able to add to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OpenSegment {
    pub name: String,
    /// The stamp that the file had after planlog last wrote to it.
    pub stamp: Stamp,
    pub last_event: EventId,
    /// The blobs that the segment holds, and that need not be added to it again.
    pub blobs: BTreeSet<BlobHash>,
    /// The stamp of git's index when git was known to have no copy of the segment.
    pub index: Option<Stamp>,
}

/// The result of the last full reading of the journal. All of it can be worked out again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Cache {
    /// The fingerprint of the listing that was read.
    pub fingerprint: u64,
    /// The stamp of git's index at the reading. It matters only while there is trouble.
    pub index: Option<Stamp>,
    /// The stamp of git's list of stashes. Absent unless a stash has a segment of this journal.
    pub stash: Option<Stamp>,
    /// Whether the next command must read the journal again, as when git failed to answer a
    /// question.
    pub is_provisional: bool,
    pub trouble: Vec<Trouble>,
    /// The rows of the events that count.
    pub rows: RowSet,
    /// The part of `rows` that the cached state does not cover.
    pub since_snapshot: RowSet,
    /// Whether there is a journal of format 1 that an older planlog could still add to.
    pub needs_fence: bool,
    /// For each redacted blob, the blob that replaces it.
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
        if let Some(last) = self.0.last_mut()
            && last.end == rows.start
        {
            last.end = rows.end;
        } else if !rows.is_empty() {
            self.0.push(rows);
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
        let only_plan = if self.is_own_root { Some(name.to_string()) } else { None };
        Some(Root { only_plan, ..Root::shared(path.clone()) })
    }

    pub fn with_root(self, root: &Root) -> Self {
        Self { root: Some(root.path.clone()), is_own_root: root.only_plan.is_some(), ..self }
    }
}
