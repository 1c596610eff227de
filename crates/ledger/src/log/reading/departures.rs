//! The steps that compare the segments that are here with those that were.

use std::collections::{BTreeMap, HashSet};

use planlog_format::Entry;
use planlog_store::FORMAT_1_SEGMENT;

use super::Reading;
use super::gone::{self, GoneEvents, Verdicts};
use super::repairs::{Rewrite, rewrite_of};
use crate::error::Result;
use crate::log::memory::SeenSegment;
use crate::log::{LEDGER, Trouble, is_segment, segment_path};
use crate::name::PlanName;

impl Reading<'_> {
    pub(super) fn find_gone(&mut self) -> Result<()> {
        let mut expected = std::mem::take(&mut self.seen.segments);
        expected.retain(|name, _| !self.has_segment(name));
        let mut gone = std::mem::take(&mut self.gone);
        gone.extend(expected.iter().map(|(name, seen)| self.gone_from(name, seen)));
        gone.retain(|each| !each.missing.is_empty());
        let mut verdicts = gone::judge(self.journal, &self.git_lookup, gone);
        self.hand_over_moved(&mut verdicts)?;
        verdicts.add_what_lost_events_follow(&self.git_lookup);
        self.watch_stashed(&verdicts.with_git);

        let journal = self.git_lookup.index().map(|index| index.within(LEDGER)).unwrap_or_default();
        self.seen.forgotten.retain(|name| journal.is_deleted(name));
        let mut lost = verdicts.lost;
        for name in journal.tracked().filter(|name| is_segment(name) && journal.is_deleted(name)) {
            let is_judged = expected.contains_key(name) || self.seen.forgotten.contains(name);
            if !is_judged && gone::moved_to(self.journal, name, &[])?.is_none() {
                let (seen, entries, missing) = Default::default();
                lost.push(GoneEvents { segment: name.into(), seen, entries, missing });
            }
        }
        for each in lost {
            let (segment, events) = (each.segment.clone(), each.missing.len());
            if events > 0 {
                self.seen.segments.insert(segment.clone(), each.seen.clone());
            }
            self.trouble.push(Trouble::Lost { segment, events });
            let missing = each.entries.iter().filter(|entry| !self.present.contains(&entry.id()));
            self.repairs.left_out.extend(missing.cloned());
            self.repairs.lost.push(self.restoration(each));
        }

        if !self.segments.is_empty() {
            self.seen.departed.clear();
        } else if !verdicts.with_git.is_empty() {
            let taken = verdicts.with_git.into_iter().map(|each| (each.segment, each.seen));
            self.seen.departed = taken.collect();
        }
        let departed = self.seen.departed.iter().map(|(name, seen)| self.gone_from(name, seen));
        self.repairs.departed = departed.map(|each| self.restoration(each)).collect();
        Ok(())
    }

    /// Segments that another plan's folder has now are that plan's to expect, and to miss.
    fn hand_over_moved(&self, verdicts: &mut Verdicts) -> Result<()> {
        let moved_to =
            |each: &GoneEvents| gone::moved_to(self.journal, &each.segment, &each.missing);
        let (mut moved, mut lost) = (BTreeMap::<PlanName, Vec<GoneEvents>>::new(), Vec::new());
        for each in verdicts.lost.drain(..) {
            match moved_to(&each)? {
                Some(name) => moved.entry(name).or_default().push(each),
                None => lost.push(each),
            }
        }
        // When the whole plan was renamed, what it had lost goes with it.
        if self.segments.is_empty() {
            let in_git = verdicts.with_git.first().map(moved_to).transpose()?.flatten();
            if let Some(name) = in_git.or_else(|| moved.keys().next().cloned()) {
                let files = self.journal.site.checkout.folder(&name)?;
                let is_there =
                    |each: &mut GoneEvents| files.stamp(&segment_path(&each.segment)).is_some();
                let segments = moved.entry(name).or_default();
                segments.extend(verdicts.with_git.extract_if(.., is_there));
                segments.append(&mut lost);
            }
        }
        verdicts.lost = lost;
        for (name, segments) in moved {
            let copies = segments.iter().map(|it| (it.segment.as_str(), &it.seen, &it.entries[..]));
            self.journal.hand_over(&name, copies)?;
        }
        Ok(())
    }

    /// A stash can be dropped, so a segment that only a stash has is expected still.
    fn watch_stashed(&mut self, with_git: &[GoneEvents]) {
        let files: Vec<_> = with_git.iter().map(|each| segment_path(&each.segment)).collect();
        let names: Vec<_> = files.iter().map(String::as_str).collect();
        let stashed = self.git_lookup.ask(|git| git.stashed(&names));
        for (each, file) in with_git.iter().zip(&names) {
            if stashed.contains(file) {
                let seen = SeenSegment { was_tracked: false, ..each.seen.clone() };
                self.seen.segments.insert(each.segment.clone(), seen);
                self.stashed.extend(&each.missing);
            }
        }
    }

    fn has_segment(&self, name: &str) -> bool {
        self.segments.iter().any(|segment| segment.name == name)
    }

    /// What a segment had, by the store's copy.
    fn gone_from(&self, segment: &str, seen: &SeenSegment) -> GoneEvents {
        let mut missing = self.stored.ids_in(segment, &seen.heads);
        let entries = missing.iter().filter_map(|id| self.stored.copy_of(*id, &self.vouched));
        let entries = entries.collect();
        missing.retain(|id| !self.present.contains(id));
        GoneEvents { segment: segment.into(), seen: seen.clone(), entries, missing }
    }

    /// A segment with the events that are gone from it, and with what its file still has.
    fn restoration(&self, gone: GoneEvents) -> Rewrite {
        let Some(file) = self.segments.iter().find(|segment| segment.name == gone.segment) else {
            let GoneEvents { segment, entries, missing: put_back, .. } = gone;
            // Format 1's journal has had its fence since the first later segment was begun.
            let mut known = self.stored.rows.iter().filter_map(|row| row.segment.as_deref());
            let has_fence = known.any(|name| name != FORMAT_1_SEGMENT);
            return Rewrite { segment, entries, put_back, junk: Vec::new(), has_fence };
        };
        let mut rewrite = rewrite_of(file, file.content.entries.clone());
        rewrite.entries.extend(gone.entries.into_iter().filter(|e| gone.missing.contains(&e.id())));
        rewrite.put_back.extend(gone.missing);
        rewrite
    }

    /// Expects the segments that are here, besides the lost ones.
    pub(super) fn remember_segments(&mut self) {
        for segment in &self.segments {
            let file = segment_path(&segment.name);
            let was_tracked = self.git_lookup.index().is_some_and(|index| index.holds(&file));
            let seen = self.seen.segments.entry(segment.name.clone()).or_default();
            seen.was_tracked = was_tracked && segment.put_back.is_empty();
            if segment.name == FORMAT_1_SEGMENT {
                let parents: HashSet<_> =
                    segment.content.entries.iter().flat_map(Entry::parents).collect();
                seen.heads.extend(segment.ids());
                seen.heads.retain(|id| !parents.contains(id));
                seen.heads.sort();
                seen.heads.dedup();
            }
        }
    }
}
