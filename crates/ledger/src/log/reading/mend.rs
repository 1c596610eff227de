//! The steps that supply what segments have lost, from the store and then from git.

use std::collections::{BTreeSet, HashSet};

use planlog_format::{Entry, EventId};

use super::gone::Gone;
use super::mended::take_from;
use super::vouched::Vouched;
use crate::log::segment_path;

use super::Reading;

impl Reading<'_> {
    pub(super) fn mend_from_store(&mut self) {
        let has_damage = self.segments.iter().any(|segment| !segment.unexplained.is_empty());
        let known = if has_damage { self.stored.ids() } else { BTreeSet::new() };
        for segment in &mut self.segments {
            // The event of a torn append is still owed, or has gone into the next segment since.
            segment.unexplained.retain(|line| {
                let stored = self.stored.rows.iter().map(|row| &row.entry);
                !line.is_torn_from(stored.filter(|entry| self.present.contains(&entry.id())))
            });
            let seen = self.seen.segments.get(&segment.name).cloned().unwrap_or_default();
            let had = self.stored.ids_in(&segment.name, &seen.heads);
            let named: HashSet<_> =
                segment.unexplained.iter().filter_map(|line| line.identify(&known)).collect();
            let mut missing = had.clone();
            missing.retain(|id| !self.present.contains(id) && !named.contains(id));
            let copies = |ids: &mut dyn Iterator<Item = &EventId>| -> Vec<_> {
                ids.filter_map(|id| self.stored.copy_of(*id, &self.vouched)).collect()
            };
            // Any version of format 1's journal that git has is whole, so there the missing events
            // are gone, as those of a segment would be.
            if segment.is_old() && !missing.is_empty() && self.asker.has_version(segment) {
                let (name, entries) = (segment.name.clone(), copies(&mut had.iter()));
                self.gone.push(Gone { segment: name, seen, entries, missing });
                missing = Vec::new();
            }
            let lost = copies(&mut missing.iter().chain(&named));
            segment.restore(lost, &mut self.present);
        }
        self.vouched = Vouched::by(self.entries());
        for id in self.vouched.hashes.keys().filter(|id| self.present.contains(id)) {
            let versions = self.stored.rows_of(*id).map(|row| &row.entry);
            self.other_versions.extend(versions.filter(|it| self.vouched.covers(it)).cloned());
        }
    }

    pub(super) fn mend_from_git(&mut self) {
        for segment in &mut self.segments {
            for bytes in self.asker.staged(&segment_path(&segment.name)) {
                let may_be_longer = !segment.is_old() || !self.asker.has_version(segment);
                let version = self.vouched.parse(&bytes);
                take_from(segment, version, may_be_longer, &self.vouched, &mut self.present);
            }
        }
        // A line that was taken out and committed looks like a gap.
        let has_gap = !self.missing_parents(self.entries()).is_empty();
        let elsewhere = self.versions_not_at_hand();
        for segment in &mut self.segments {
            let wants_versions = segment.ids().any(|id| elsewhere.contains(&id));
            let may_lack_lines = !segment.is_old()
                && (has_gap
                    || segment.lacks_namesake()
                    || self.asker.was_changed_in_git(&segment.name));
            if segment.unexplained.is_empty() && !may_lack_lines && !wants_versions {
                continue;
            }
            for bytes in self.asker.committed(&segment_path(&segment.name)) {
                let version = self.vouched.parse(&bytes);
                let wanted = version.entries.iter().filter(|it| elsewhere.contains(&it.id()));
                self.other_versions.extend(wanted.filter(|it| self.vouched.covers(it)).cloned());
                let replacing =
                    version.blobs.iter().filter(|it| self.vouched.blobs.contains(&it.hash));
                self.other_blobs.extend(replacing.cloned());
                let may_be_longer = !segment.is_old();
                take_from(segment, version, may_be_longer, &self.vouched, &mut self.present);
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
