//! The spec as the plan knows it: its work graph, and how it has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use planlog_format::{BlobHash, EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::graph::Schedule;
use crate::model::{SpecDigest, SpecReading, Unit, Version};
use crate::state::Label;
use crate::words::words;

/// What a plan knows about its spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// The version that `specify` or the last amendment settled.
    pub settled: Option<Version>,
    /// The text hash of every version recorded, drafts included, oldest first.
    pub versions: Vec<BlobHash>,
    /// The gist of the settled version.
    pub digest: SpecDigest,
    /// The graph of the last settled version whose units made one.
    pub graph: Option<WorkGraph>,
    /// Why the settled version no longer makes a graph.
    pub problem: Option<String>,
    /// The spec as it stood at the end of each earlier revision.
    pub backups: BTreeMap<u32, Version>,
    /// The spec's history, oldest first.
    pub log: Vec<SpecEntry>,
}

/// Work units whose dependencies are sound, and their schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkGraph {
    /// The units, in the order in which the spec lists them.
    pub units: Vec<Unit>,
    /// The earliest order in which the units can run.
    pub schedule: Schedule,
    /// The checksum of the spec's Work Units section. Absent if the units came from an imported
    /// graph and not from the spec.
    pub checksum: Option<String>,
    /// The time of the event that gave the plan these units.
    pub generated: Timestamp,
    /// The positions in `units`, in the order of the units' ids.
    by_id: Vec<usize>,
}

impl WorkGraph {
    pub(crate) fn new(reading: &SpecReading, schedule: Schedule, generated: Timestamp) -> Self {
        let units = reading.units.clone();
        let mut by_id: Vec<_> = (0..units.len()).collect();
        by_id.sort_by_key(|&index| &units[index].id);
        Self { units, schedule, checksum: reading.checksum.clone(), generated, by_id }
    }
}

/// One step in the spec's history. `spec.diff.md` shows these entries in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SpecEntry {
    /// A hand-written history that came with an import.
    Imported(Version),
    /// The spec was settled for the first time.
    Initial {
        /// The event that settled the spec.
        event: EventId,
        /// The time of that event.
        at: Timestamp,
        /// The plan's revision at the time.
        revision: u32,
        /// The version that was settled.
        version: Version,
        /// How many work units that version has.
        units: usize,
    },
    /// A regression began a new revision.
    Regression {
        /// When the plan went back.
        at: Timestamp,
        /// The new revision.
        revision: u32,
        /// Why the plan went back.
        reason: String,
        /// Whether `specify` is to be done again.
        reworks: bool,
    },
    /// `specify` was completed again.
    Revised(SpecEdit),
    /// The settled spec was changed in place.
    Amended {
        /// When the spec was changed.
        at: Timestamp,
        /// The plan's revision at the time.
        revision: u32,
        /// What changed.
        edit: SpecEdit,
    },
    /// What the change in the entry before was for.
    Purpose {
        /// The findings that the change resolved.
        fixes: Vec<Label>,
        /// The author's explanation, if any.
        note: Option<String>,
    },
}

/// The difference between two settled versions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpecEdit {
    /// The event that settled the newer version.
    pub event: EventId,
    /// The older version.
    pub from: Version,
    /// The newer version.
    pub to: Version,
    /// How many of the plan's findings were closed at the time.
    pub findings_resolved: usize,
    /// How many findings the plan had at the time.
    pub findings: usize,
    /// The id of each work unit that changed, and how it changed.
    pub units: Vec<(String, Difference)>,
}

words! {
    /// How an item differs between an older and a newer list.
    Difference { Added = "added", Modified = "modified", Removed = "removed" }
}

/// The keys whose values differ between two lists. The added and modified keys come first, in the
/// order of `new`, and then the removed keys.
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
    for (key, _) in &old {
        if unmatched.contains_key(key) {
            found.push(((*key).clone(), Difference::Removed));
        }
    }
    found
}

impl SpecEntry {
    /// The change to the settled spec, if this entry is one.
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

    /// Every change to the settled spec, oldest first.
    pub fn edits(&self) -> impl DoubleEndedIterator<Item = &SpecEdit> {
        self.log.iter().filter_map(SpecEntry::edit)
    }

    /// Whether the graph has a unit with exactly this id.
    pub(crate) fn has_unit(&self, id: &str) -> bool {
        self.unit(id).is_some()
    }

    /// The unit with exactly this id.
    pub fn unit(&self, id: &str) -> Option<&Unit> {
        Some(&self.units()[self.position_of(id)?])
    }

    /// The units with these ids, each once and in the spec's order.
    pub(crate) fn units_among<'i>(&self, ids: impl Iterator<Item = &'i String>) -> Vec<&Unit> {
        let positions: BTreeSet<_> = ids.filter_map(|id| self.position_of(id)).collect();
        positions.into_iter().map(|index| &self.units()[index]).collect()
    }

    fn position_of(&self, id: &str) -> Option<usize> {
        let WorkGraph { units, by_id, .. } = self.graph.as_ref()?;
        let place = by_id.binary_search_by_key(&id, |&index| &units[index].id).ok()?;
        Some(by_id[place])
    }

    /// The graph's units. Empty if there is no graph.
    pub fn units(&self) -> &[Unit] {
        self.graph.as_ref().map_or(&[], |graph| &graph.units)
    }
}

/// A part of a document under one heading.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    /// The heading's text.
    pub title: String,
    /// The lines below the heading, subsections included.
    pub body: &'a str,
}
