//! The steps that give the store what it lacks, and take from it what has been redacted.

use std::collections::{BTreeSet, HashMap, HashSet};

use planlog_format::{BlobHash, Entry, EventId, Redaction};
use planlog_store::EventRow;
use planlog_workflow::{Event, Plan};

use super::{Reading, blobs};
use crate::error::Result;
use crate::log::memory::RowSet;
use crate::log::{Trouble, old_blob_path, supersedes};

impl Reading<'_> {
    /// Gives the store each event with the name of its segment, and has the store drop what
    /// redactions have replaced. Returns the rows of `events`, which are the events that count.
    pub(super) fn take_in_events(
        &mut self,
        events: &[Event],
        superseded: Vec<Entry>,
    ) -> Result<RowSet> {
        let replaced = self.sort_out_versions(events, superseded);
        let row_of = self.store_events()?;
        self.purge_redacted(events, &replaced)?;
        let rows = events.iter().filter_map(|event| row_of.get(&event.id()).copied());
        Ok(RowSet::of(rows.collect()))
    }

    /// Makes sure that the store has a row for each event of each segment, and returns the row
    /// number of every present event.
    fn store_events(&self) -> Result<HashMap<EventId, u64>> {
        let store = self.journal.session.store;
        let plan_name = self.journal.place.plan.as_str();
        let mut next_row = store.next_row(plan_name)?;
        let mut rows_to_write = Vec::new();
        let mut reused_rows = HashSet::new();
        let mut row_of = HashMap::new();
        for segment in &self.segments {
            for entry in segment.current_entries(&self.redacted) {
                let mut rows = self.stored.rows_of_version(entry);
                if let Some(row) = rows.find(|row| row.segment.as_ref() == Some(&segment.name)) {
                    row_of.insert(entry.id(), row.number);
                    continue;
                }
                // A row that has no segment yet is reused, but for only one segment.
                let mut rows = self.stored.rows_of_version(entry);
                let spare =
                    rows.find(|row| row.segment.is_none() && !reused_rows.contains(&row.number));
                let number = match spare {
                    Some(row) => {
                        reused_rows.insert(row.number);
                        row.number
                    }
                    None => next_row,
                };
                next_row = next_row.max(number + 1);
                rows_to_write.push((number, entry, Some(segment.name.as_str())));
                row_of.insert(entry.id(), number);
            }
        }
        row_of.extend(self.owed.iter().map(Entry::id).zip(self.owed_rows.iter().copied()));
        store.put_events(plan_name, rows_to_write)?;
        Ok(row_of)
    }

    /// Has the store drop the versions whose hashes are `replaced`, and the blobs that `events`
    /// redact. A purge is costly, so it is asked for only if the store has any of them.
    fn purge_redacted(&self, events: &[Event], replaced: &HashSet<EventId>) -> Result<()> {
        let store = self.journal.session.store;
        let redactions = events.iter().filter_map(|event| Redaction::of(&event.entry));
        let mut blobs = HashSet::new();
        for hash in redactions.flat_map(|redaction| redaction.blobs.into_keys()) {
            if store.blob(hash)?.is_some() {
                blobs.insert(hash);
            }
        }
        if !blobs.is_empty()
            || self.stored.rows.iter().any(|row| replaced.contains(&row.entry.hash()))
        {
            store.purge(&[self.journal.place.plan.as_str()], replaced, &blobs)?;
        }
        Ok(())
    }

    /// Notes which version of each redacted event counts, and which other versions are rivals, made
    /// by a redaction in another clone. Returns the hashes of the remaining versions, which can be
    /// dropped because the version that counts hides everything that they hide.
    fn sort_out_versions(&mut self, events: &[Event], superseded: Vec<Entry>) -> HashSet<EventId> {
        let counted =
            events.iter().map(|event| &event.entry).filter(|entry| entry.is_replacement());
        for entry in self.other_versions.iter().chain(counted) {
            self.redacted.insert(entry.id(), entry.clone());
        }
        let mut replaced = HashSet::new();
        for loser in superseded {
            let Some(winner) = self.redacted.get(&loser.id()) else { continue };
            if winner.hash() == loser.hash() {
                continue;
            }
            if !loser.is_replacement() || supersedes(events, winner, &loser) {
                replaced.insert(loser.hash());
            } else {
                self.repairs.rivals.push(loser);
            }
        }
        // The store may also have originals from a branch that lacks the redaction.
        for EventRow { entry, .. } in &self.stored.rows {
            if self.is_original_with_replacement(entry) {
                replaced.insert(entry.hash());
            }
        }
        replaced
    }

    /// Whether `entry` is the original of a redacted event whose replacement is at hand.
    fn is_original_with_replacement(&self, entry: &Entry) -> bool {
        if entry.is_replacement() || !self.vouched.hashes.contains_key(&entry.id()) {
            return false;
        }
        self.redacted.contains_key(&entry.id())
            || self.stored.rows_of(entry.id()).any(|row| self.vouched.covers(&row.entry))
    }

    /// Gives the store the blobs that it lacks, and notes what is wrong with the journal's blobs.
    /// Returns the blobs that only the store has.
    pub(super) fn take_in_blobs(
        &mut self,
        plan: &Plan,
        events: &[Event],
    ) -> Result<BTreeSet<BlobHash>> {
        for blob in self.other_blobs.iter().filter(|blob| !plan.redacted.contains_key(&blob.hash)) {
            self.journal.session.store.put_blob(blob.hash, &blob.bytes)?;
        }
        let mut faults = blobs::record_outside_edits(
            self.journal,
            &self.git_lookup,
            &mut self.segments,
            plan,
            events,
        )?;
        self.note_damaged_blob_files(&faults.removed_files, "it is missing or damaged");
        self.note_damaged_blob_files(
            &faults.redacted_files,
            "it holds text that has been redacted",
        );
        if !faults.missing.is_empty() {
            let accepted = self.accepted_gaps().blobs;
            faults.missing.retain(|hash| !accepted.contains(hash));
        }
        self.repairs.removed_blob_files = faults.removed_files;
        self.repairs.redacted_blob_files = faults.redacted_files;
        self.repairs.missing_blobs = faults.missing;
        Ok(faults.removed.into_iter().collect())
    }

    fn note_damaged_blob_files(&mut self, blobs: &[BlobHash], problem: &str) {
        for hash in blobs {
            let file = old_blob_path(*hash);
            self.trouble.push(Trouble::Damaged { file, problem: problem.into(), has_copy: true });
        }
    }
}
