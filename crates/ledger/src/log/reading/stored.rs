//! The store's copy of a plan's events, indexed for one reading of the journal.

use std::collections::{BTreeSet, HashMap, HashSet};

use planlog_format::{Entry, EventId};
use planlog_store::{EventRow, FORMAT_1_SEGMENT};

use super::vouched::VouchedVersions;

/// Every event that the store has under one name.
pub(super) struct StoredEvents {
    pub rows: Vec<EventRow>,
    by_id: HashMap<EventId, Vec<usize>>,
    by_segment: HashMap<String, Vec<usize>>,
}

impl StoredEvents {
    pub fn new(rows: Vec<EventRow>) -> Self {
        let (mut by_id, mut by_segment) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, row) in rows.iter().enumerate() {
            by_id.entry(row.entry.id()).or_default().push(index);
            let Some(segment) = &row.segment else { continue };
            match by_segment.get_mut(segment) {
                Some(indexes) => indexes.push(index),
                None => _ = by_segment.insert(segment.clone(), vec![index]),
            }
        }
        Self { rows, by_id, by_segment }
    }

    pub fn rows_of(&self, id: EventId) -> impl DoubleEndedIterator<Item = &EventRow> {
        self.by_id.get(&id).into_iter().flatten().map(|index| &self.rows[*index])
    }

    /// The version of an event to put back. A redacted one comes before the original, so that no
    /// secret returns.
    pub fn copy_of(&self, id: EventId, vouched: &VouchedVersions) -> Option<Entry> {
        let versions = self.rows_of(id).map(|row| &row.entry);
        versions.max_by_key(|entry| (vouched.covers(entry), entry.is_replacement())).cloned()
    }

    /// The events that a segment has had, in the order of arrival. For the journal of format 1,
    /// those are the ones that lead to `heads`.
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
        let (mut found, mut next) = (HashSet::new(), heads.to_vec());
        while let Some(id) = next.pop() {
            if found.insert(id)
                && let Some(row) = self.rows_of(id).next()
            {
                next.extend(row.entry.parents());
            }
        }
        found
    }

    pub fn ids(&self) -> BTreeSet<EventId> {
        self.by_id.keys().copied().collect()
    }
}
