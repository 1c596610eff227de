//! The steps that supply what segments have lost, from the store and then from git.

use std::collections::{BTreeSet, HashSet};

use planlog_format::{Entry, EventId};

use super::Reading;
use super::gone::GoneEvents;
use super::segment_file::SegmentFile;
use super::vouched::VouchedVersions;
use crate::log::segment_path;

impl Reading<'_> {
    /// Puts back, in memory, the events that segments have lost and that the store still has.
    pub(super) fn mend_from_store(&mut self) {
        let has_damage = self.segments.iter().any(|segment| !segment.lines_without_copy.is_empty());
        let stored_ids = if has_damage { self.stored.ids() } else { BTreeSet::new() };
        let mut segments = std::mem::take(&mut self.segments);
        for segment in &mut segments {
            self.excuse_torn_appends(segment);
            self.mend_segment_from_store(segment, &stored_ids);
        }
        self.segments = segments;

        // The events that were put back may include redactions.
        self.vouched = VouchedVersions::by(self.entries());
        for id in self.vouched.hashes.keys().filter(|id| self.present.contains(id)) {
            for row in self.stored.rows_of(*id) {
                if self.vouched.covers(&row.entry) {
                    self.other_versions.push(row.entry.clone());
                }
            }
        }
    }

    /// A line that an interrupted append cut short has lost nothing, if its event is still owed or
    /// has gone into the next segment since.
    fn excuse_torn_appends(&self, segment: &mut SegmentFile) {
        segment.lines_without_copy.retain(|line| {
            let stored = self.stored.rows.iter().map(|row| &row.entry);
            !line.is_torn_from(stored.filter(|entry| self.present.contains(&entry.id())))
        });
    }

    fn mend_segment_from_store(
        &mut self,
        segment: &mut SegmentFile,
        stored_ids: &BTreeSet<EventId>,
    ) {
        let seen = self.seen.segments.get(&segment.name).cloned().unwrap_or_default();
        let once_had = self.stored.ids_in(&segment.name, &seen.heads);
        let damaged = segment.damaged_among(stored_ids);
        let mut missing = once_had.clone();
        missing.retain(|id| !self.present.contains(id) && !damaged.contains(id));

        // A version of format 1's journal that git has is whole. The events that it lacks were
        // taken by a switch or a reset, as a whole segment would be, and are not put back.
        if segment.is_format_1() && !missing.is_empty() && self.git_lookup.has_version(segment) {
            self.gone.push(GoneEvents {
                segment: segment.name.clone(),
                seen,
                entries: self.stored.copies_of(&once_had, &self.vouched),
                missing: std::mem::take(&mut missing),
            });
        }
        let lost = self.stored.copies_of(missing.iter().chain(&damaged), &self.vouched);
        segment.restore(lost, &mut self.present);
    }

    /// Puts back, in memory, the events that segments have lost and that git still has.
    pub(super) fn mend_from_git(&mut self) {
        self.mend_from_index();
        self.mend_from_commits();
    }

    fn mend_from_index(&mut self) {
        for segment in &mut self.segments {
            for bytes in self.git_lookup.staged(&segment_path(&segment.name)) {
                let may_be_longer = !segment.is_format_1() || !self.git_lookup.has_version(segment);
                let version = self.vouched.parse(&bytes);
                segment.mend_from_version(version, may_be_longer, &self.vouched, &mut self.present);
            }
        }
    }

    /// Searching git's history is slow, so it is done only for a segment that gives a reason.
    fn mend_from_commits(&mut self) {
        // A line that was taken out and committed looks like a gap.
        let has_gap = !self.missing_parents(self.entries()).is_empty();
        let lacking_version = self.events_lacking_a_version();
        for segment in &mut self.segments {
            let needs_versions = segment.ids().any(|id| lacking_version.contains(&id));
            let may_lack_lines = !segment.is_format_1()
                && (has_gap
                    || segment.lacks_namesake()
                    || self.git_lookup.was_changed_in_git(&segment.name));
            if segment.lines_without_copy.is_empty() && !may_lack_lines && !needs_versions {
                continue;
            }
            for bytes in self.git_lookup.committed(&segment_path(&segment.name)) {
                let version = self.vouched.parse(&bytes);
                for entry in &version.entries {
                    if lacking_version.contains(&entry.id()) && self.vouched.covers(entry) {
                        self.other_versions.push(entry.clone());
                    }
                }
                for blob in &version.blobs {
                    if self.vouched.blobs.contains(&blob.hash) {
                        self.other_blobs.push(blob.clone());
                    }
                }
                let may_be_longer = !segment.is_format_1();
                segment.mend_from_version(version, may_be_longer, &self.vouched, &mut self.present);
            }
        }
    }

    /// The events of which a redaction names a version that neither the files nor the store has.
    fn events_lacking_a_version(&self) -> HashSet<EventId> {
        if self.vouched.hashes.is_empty() {
            return HashSet::new();
        }
        let at_hand: HashSet<_> =
            self.entries().chain(&self.other_versions).map(Entry::hash).collect();
        let mut events = HashSet::new();
        for (id, hashes) in &self.vouched.hashes {
            if self.present.contains(id) && !hashes.iter().all(|hash| at_hand.contains(hash)) {
                events.insert(*id);
            }
        }
        events
    }
}
