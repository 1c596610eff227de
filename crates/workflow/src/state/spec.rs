//! The spec as the plan knows it: its work graph, and how it has changed.

use std::collections::{BTreeMap, HashMap};

use planlog_format::{BlobHash, EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::graph::Schedule;
use crate::model::{SpecDigest, Unit, Version};
use crate::state::Label;
use crate::words::words;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// The version that `specify` or the last amendment settled.
    pub settled: Option<Version>,
    /// The text hash of every version recorded, drafts included, oldest first.
    pub versions: Vec<BlobHash>,
    pub digest: SpecDigest,
    /// From the last version whose units made a graph.
    pub graph: Option<WorkGraph>,
    /// Why the settled version no longer makes a graph.
    pub problem: Option<String>,
    /// The spec as it stood at the end of each earlier revision.
    pub backups: BTreeMap<u32, Version>,
    pub log: Vec<SpecEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkGraph {
    pub units: Vec<Unit>,
    pub schedule: Schedule,
    /// Absent if the units came from an imported graph and not from the spec.
    pub checksum: Option<String>,
    pub generated: Timestamp,
}

/// One step in the spec's history. `spec.diff.md` is these, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SpecEntry {
    /// A hand-written history that came with an import.
    Imported(Version),
    Initial {
        event: EventId,
        at: Timestamp,
        revision: u32,
        version: Version,
        units: usize,
    },
    /// `revision` is the new one; `reworks` says whether `specify` is to be done again.
    Regression {
        at: Timestamp,
        revision: u32,
        reason: String,
        reworks: bool,
    },
    /// `specify` was completed again.
    Revised(SpecEdit),
    Amended {
        at: Timestamp,
        revision: u32,
        edit: SpecEdit,
    },
    /// What the change before this was for.
    Purpose {
        fixes: Vec<Label>,
        note: Option<String>,
    },
}

/// The difference between two settled versions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpecEdit {
    pub event: EventId,
    pub from: Version,
    pub to: Version,
    pub findings_resolved: usize,
    pub findings: usize,
    pub units: Vec<(String, Difference)>,
}

words! {
    Difference { Added = "added", Modified = "modified", Removed = "removed" }
}

/// The keys whose values differ between two lists: those of `new` in order, then the removed.
pub fn differences<'a, K, V>(
    old: impl IntoIterator<Item = (&'a K, V)>,
    new: impl IntoIterator<Item = (&'a K, V)>,
) -> Vec<(K, Difference)>
where
    K: Clone + Eq + std::hash::Hash + 'a,
    V: PartialEq,
{
    let old: Vec<_> = old.into_iter().collect();
    let mut unmatched: HashMap<_, _> = old.iter().map(|(key, value)| (*key, value)).collect();
    let mut found = Vec::new();
    for (key, value) in new {
        match unmatched.remove(key) {
            None => found.push((key.clone(), Difference::Added)),
            Some(earlier) if *earlier != value => found.push((key.clone(), Difference::Modified)),
            Some(_) => {}
        }
    }
    let removed = old.iter().filter(|(key, _)| unmatched.contains_key(key));
    found.extend(removed.map(|(key, _)| ((*key).clone(), Difference::Removed)));
    found
}

impl SpecEntry {
    pub fn edit(&self) -> Option<&SpecEdit> {
        match self {
            Self::Revised(edit) | Self::Amended { edit, .. } => Some(edit),
            _ => None,
        }
    }
}

impl Spec {
    /// The text hash of the settled version.
    pub(crate) fn settled_text(&self) -> Option<BlobHash> {
        self.settled.map(|version| version.text)
    }

    pub fn edits(&self) -> impl DoubleEndedIterator<Item = &SpecEdit> {
        self.log.iter().filter_map(SpecEntry::edit)
    }

    pub fn has_unit(&self, id: &str) -> bool {
        self.units().iter().any(|unit| unit.id == id)
    }

    pub fn units(&self) -> &[Unit] {
        self.graph.as_ref().map_or(&[], |graph| &graph.units)
    }
}

/// A part of a document under one heading.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    pub title: String,
    /// The lines below the heading, subsections included.
    pub body: &'a str,
}
