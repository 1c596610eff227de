//! The store's copy of a plan's events, indexed for one reading of the journal.

use std::collections::{BTreeSet, HashMap, HashSet};

use planlog_format::{Entry, EventId};
use planlog_store::{EventRow, FORMAT_1_SEGMENT};

use super::vouched::VouchedVersions;

/// Every event that the store has under one name.
pub(super) struct StoredEvents {
    pub rows: Vec<EventRow>,
    /// The indexes into `rows` for each event's id.
    by_id: HashMap<EventId, Vec<usize>>,
    /// The indexes into `rows` for each segment's name.
    by_segment: HashMap<String, Vec<usize>>,
}

impl StoredEvents {
    pub fn new(rows: Vec<EventRow>) -> Self {
        let mut by_id = HashMap::<_, Vec<_>>::new();
        let mut by_segment = HashMap::<_, Vec<_>>::new();
        for (index, row) in rows.iter().enumerate() {
            by_id.entry(row.entry.id()).or_default().push(index);
            let Some(segment) = &row.segment else { continue };
            // The entry API would copy the segment's name for every row.
            if let Some(indexes) = by_segment.get_mut(segment) {
                indexes.push(index);
            } else {
                by_segment.insert(segment.clone(), vec![index]);
            }
        }
        Self { rows, by_id, by_segment }
    }

    /// The rows of every version of an event, in any segment.
    pub fn rows_of(&self, id: EventId) -> impl DoubleEndedIterator<Item = &EventRow> {
        self.by_id.get(&id).into_iter().flatten().map(|index| &self.rows[*index])
    }

    /// The rows that hold exactly this version of an event.
    pub fn rows_of_version(&self, version: &Entry) -> impl Iterator<Item = &EventRow> {
        self.rows_of(version.id()).filter(|row| row.entry.hash() == version.hash())
    }

    /// The version to put back of each of these events that the store has. A redacted version is
    /// preferred to the original, so that no secret returns.
    pub fn copies_of<'i>(
        &self,
        ids: impl IntoIterator<Item = &'i EventId>,
        vouched: &VouchedVersions,
    ) -> Vec<Entry> {
        let mut copies = Vec::new();
        for id in ids {
            let versions = self.rows_of(*id).map(|row| &row.entry);
            let best = versions.max_by_key(|entry| (vouched.covers(entry), entry.is_replacement()));
            copies.extend(best.cloned());
        }
        copies
    }

    /// The events that a segment has had, each once, in the order of their arrival. For the journal
    /// of format 1, only `heads` and their ancestors are listed.
    pub fn ids_in(&self, segment: &str, heads: &[EventId]) -> Vec<EventId> {
        let indexes = self.by_segment.get(segment).into_iter().flatten();
        let mut ids: Vec<_> = indexes.map(|index| self.rows[*index].entry.id()).collect();
        let mut wanted: HashSet<_> = if segment == FORMAT_1_SEGMENT {
            self.ancestry(heads)
        } else {
            ids.iter().copied().collect()
        };
        ids.retain(|id| wanted.remove(id));
        ids
    }

    fn ancestry(&self, heads: &[EventId]) -> HashSet<EventId> {
        let mut found = HashSet::new();
        let mut to_visit = heads.to_vec();
        while let Some(id) = to_visit.pop() {
            if found.insert(id)
                && let Some(row) = self.rows_of(id).next()
            {
                to_visit.extend(row.entry.parents());
            }
        }
        found
    }

    pub fn ids(&self) -> BTreeSet<EventId> {
        self.by_id.keys().copied().collect()
    }
}
