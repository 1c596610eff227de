//! The steps that supply what segments have lost, from the store and then from git.

use std::collections::{BTreeSet, HashSet};

use planlog_format::{Entry, EventId};

use super::gone::GoneEvents;
use super::segment_file::mend_from_version;
use super::vouched::VouchedVersions;
use crate::log::segment_path;

use super::Reading;

impl Reading<'_> {
    pub(super) fn mend_from_store(&mut self) {
        let has_damage = self.segments.iter().any(|segment| !segment.lines_without_copy.is_empty());
        let known = if has_damage { self.stored.ids() } else { BTreeSet::new() };
        for segment in &mut self.segments {
            // The event of a torn append is still owed, or has gone into the next segment since.
            segment.lines_without_copy.retain(|line| {
                let stored = self.stored.rows.iter().map(|row| &row.entry);
                !line.is_torn_from(stored.filter(|entry| self.present.contains(&entry.id())))
            });
            let seen = self.seen.segments.get(&segment.name).cloned().unwrap_or_default();
            let had = self.stored.ids_in(&segment.name, &seen.heads);
            let named: HashSet<_> = segment
                .lines_without_copy
                .iter()
                .filter_map(|line| line.identify(&known))
                .collect();
            let mut missing = had.clone();
            missing.retain(|id| !self.present.contains(id) && !named.contains(id));
            let copies = |ids: &mut dyn Iterator<Item = &EventId>| -> Vec<_> {
                ids.filter_map(|id| self.stored.copy_of(*id, &self.vouched)).collect()
            };
            // Any version of format 1's journal that git has is whole, so there the missing events
            // are gone, as those of a segment would be.
            if segment.is_format_1() && !missing.is_empty() && self.git_lookup.has_version(segment)
            {
                let (name, entries) = (segment.name.clone(), copies(&mut had.iter()));
                self.gone.push(GoneEvents { segment: name, seen, entries, missing });
                missing = Vec::new();
            }
            let lost = copies(&mut missing.iter().chain(&named));
            segment.restore(lost, &mut self.present);
        }
        self.vouched = VouchedVersions::by(self.entries());
        for id in self.vouched.hashes.keys().filter(|id| self.present.contains(id)) {
            let versions = self.stored.rows_of(*id).map(|row| &row.entry);
            self.other_versions.extend(versions.filter(|it| self.vouched.covers(it)).cloned());
        }
    }

    pub(super) fn mend_from_git(&mut self) {
        for segment in &mut self.segments {
            for bytes in self.git_lookup.staged(&segment_path(&segment.name)) {
                let may_be_longer = !segment.is_format_1() || !self.git_lookup.has_version(segment);
                let version = self.vouched.parse(&bytes);
                mend_from_version(
                    segment,
                    version,
                    may_be_longer,
                    &self.vouched,
                    &mut self.present,
                );
            }
        }
        // A line that was taken out and committed looks like a gap.
        let has_gap = !self.missing_parents(self.entries()).is_empty();
        let elsewhere = self.versions_not_at_hand();
        for segment in &mut self.segments {
            let wants_versions = segment.ids().any(|id| elsewhere.contains(&id));
            let may_lack_lines = !segment.is_format_1()
                && (has_gap
                    || segment.lacks_namesake()
                    || self.git_lookup.was_changed_in_git(&segment.name));
            if segment.lines_without_copy.is_empty() && !may_lack_lines && !wants_versions {
                continue;
            }
            for bytes in self.git_lookup.committed(&segment_path(&segment.name)) {
                let version = self.vouched.parse(&bytes);
                let wanted = version.entries.iter().filter(|it| elsewhere.contains(&it.id()));
                self.other_versions.extend(wanted.filter(|it| self.vouched.covers(it)).cloned());
                let replacing =
                    version.blobs.iter().filter(|it| self.vouched.blobs.contains(&it.hash));
                self.other_blobs.extend(replacing.cloned());
                let may_be_longer = !segment.is_format_1();
                mend_from_version(
                    segment,
                    version,
                    may_be_longer,
                    &self.vouched,
                    &mut self.present,
                );
            }
        }
    }

    /// The events of which a redaction names a version that neither the files nor the store has.
    fn versions_not_at_hand(&self) -> HashSet<EventId> {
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
