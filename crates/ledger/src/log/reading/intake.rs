//! The steps that give the store what it lacks, and take from it what has been redacted.

use std::collections::{BTreeSet, HashMap, HashSet};

use planlog_format::{BlobHash, Entry, EventId, Redaction};
use planlog_store::EventRow;
use planlog_workflow::{Event, Plan};

use super::{Reading, blobs};
use crate::error::Result;
use crate::log::memory::RowSet;
use crate::log::{Trouble, old_blob_path, was_built_on};

impl Reading<'_> {
    /// Gives the store each event with its segment, and drops the versions that a redaction has
    /// replaced. It gives the rows of the events that count.
    pub(super) fn take_in(&mut self, events: &[Event], superseded: Vec<Entry>) -> Result<RowSet> {
        let replaced = self.sort_out_versions(events, superseded);
        let (store, name) = (self.journal.session.store, self.journal.place.plan.as_str());
        let mut next_row = store.next_row(name)?;
        let (mut new_rows, mut row_of) = (Vec::new(), HashMap::new());
        let mut assigned = HashSet::new();
        for segment in &self.segments {
            let mut placed = HashSet::new();
            for entry in segment.content.entries.iter().filter(|entry| placed.insert(entry.id())) {
                let entry = self.redacted.get(&entry.id()).unwrap_or(entry);
                let rows =
                    || self.stored.rows_of(entry.id()).filter(|r| r.entry.hash() == entry.hash());
                let number = match rows().find(|row| row.segment.as_ref() == Some(&segment.name)) {
                    Some(row) => row.number,
                    None => {
                        let owed =
                            rows().find(|r| r.segment.is_none() && assigned.insert(r.number));
                        let number = owed.map_or(next_row, |row| row.number);
                        next_row = next_row.max(number + 1);
                        new_rows.push((number, entry, Some(segment.name.as_str())));
                        number
                    }
                };
                row_of.insert(entry.id(), number);
            }
        }
        row_of.extend(self.owed.iter().map(Entry::id).zip(self.owed_rows.iter().copied()));
        store.put_events(name, new_rows)?;

        let redactions = events.iter().filter_map(|event| Redaction::of(&event.entry));
        let mut blobs = HashSet::new();
        for hash in redactions.flat_map(|made| made.blobs.into_keys()) {
            if store.blob(hash)?.is_some() {
                blobs.insert(hash);
            }
        }
        if !blobs.is_empty()
            || self.stored.rows.iter().any(|row| replaced.contains(&row.entry.hash()))
        {
            store.purge(&[name], &replaced, &blobs)?;
        }
        Ok(RowSet::of(events.iter().filter_map(|e| row_of.get(&e.id()).copied()).collect()))
    }

    /// Notes which version of each redacted event holds, and which are its rivals. It gives the
    /// hashes of the rest, which hide nothing that the one that holds does not.
    fn sort_out_versions(&mut self, events: &[Event], superseded: Vec<Entry>) -> HashSet<EventId> {
        let counted = events.iter().map(|event| &event.entry).filter(|it| it.is_replacement());
        for entry in self.other_versions.iter().chain(counted) {
            self.redacted.insert(entry.id(), entry.clone());
        }
        let mut replaced = HashSet::new();
        for loser in superseded {
            let Some(winner) = self.redacted.get(&loser.id()) else { continue };
            if winner.hash() == loser.hash() {
                continue;
            }
            if !loser.is_replacement() || was_built_on(events, &loser, winner) {
                replaced.insert(loser.hash());
            } else {
                self.repairs.rivals.push(loser);
            }
        }
        // The store has these from a branch that lacks the redaction.
        for EventRow { entry, .. } in &self.stored.rows {
            let has_replacement = || {
                let mut versions = self.stored.rows_of(entry.id());
                self.redacted.contains_key(&entry.id())
                    || versions.any(|row| self.vouched.covers(&row.entry))
            };
            if !entry.is_replacement()
                && self.vouched.hashes.contains_key(&entry.id())
                && has_replacement()
            {
                replaced.insert(entry.hash());
            }
        }
        replaced
    }

    /// Gives the blobs that only the store has.
    pub(super) fn check_blobs(
        &mut self,
        plan: &Plan,
        events: &[Event],
    ) -> Result<BTreeSet<BlobHash>> {
        for blob in self.other_blobs.iter().filter(|blob| !plan.redacted.contains_key(&blob.hash)) {
            self.journal.session.store.put_blob(blob.hash, &blob.bytes)?;
        }
        let mut faults =
            blobs::take_in(self.journal, &self.git_lookup, &mut self.segments, plan, events)?;
        let mut note = |blobs: &[BlobHash], problem: &str| {
            let damage = |hash: &BlobHash| Trouble::Damaged {
                file: old_blob_path(*hash),
                problem: problem.into(),
                has_copy: true,
            };
            self.trouble.extend(blobs.iter().map(damage));
        };
        note(&faults.removed_files, "it is missing or damaged");
        note(&faults.redacted_files, "it holds text that has been redacted");
        if !faults.missing.is_empty() {
            let (_, accepted) = self.accepted();
            faults.missing.retain(|hash| !accepted.contains(hash));
        }
        self.repairs.removed_blob_files = faults.removed_files;
        self.repairs.redacted_blob_files = faults.redacted_files;
        self.repairs.missing_blobs = faults.missing;
        Ok(faults.removed.into_iter().collect())
    }
}
