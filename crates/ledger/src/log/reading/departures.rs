//! The steps that compare the segments that are here with the segments that were expected.

use std::collections::{BTreeMap, HashSet};

use planlog_format::Entry;
use planlog_store::FORMAT_1_SEGMENT;

use super::Reading;
use super::gone::{self, GoneEvents, Verdicts};
use super::repairs::{Rewrite, rewrite_of};
use crate::error::Result;
use crate::log::journal::MovedSegment;
use crate::log::memory::SeenSegment;
use crate::log::{LEDGER, Trouble, is_segment, segment_path};
use crate::name::PlanName;

impl Reading<'_> {
    /// Finds out what became of each expected segment that is not here: git took it, it moved to
    /// another plan's folder, or it is lost.
    pub(super) fn find_gone(&mut self) -> Result<()> {
        let mut absent = std::mem::take(&mut self.seen.segments);
        absent.retain(|name, _| !self.has_segment(name));
        let mut gone = std::mem::take(&mut self.gone);
        gone.extend(absent.iter().map(|(name, seen)| self.gone_from(name, seen)));
        gone.retain(|each| !each.missing.is_empty());

        let mut verdicts = gone::judge(self.journal, &self.git_lookup, gone);
        self.hand_over_moved(&mut verdicts)?;
        verdicts.add_what_lost_events_follow(&self.git_lookup);
        self.watch_stashed(&verdicts.with_git);

        let Verdicts { with_git, mut lost } = verdicts;
        lost.append(&mut self.deleted_before_seen(&absent)?);
        for each in lost {
            self.note_lost(each);
        }
        self.note_departure(with_git);
        Ok(())
    }

    /// The segments that git tracks, and that were deleted before planlog ever saw them. `absent`
    /// are the segments that planlog has seen, and has judged already.
    fn deleted_before_seen(
        &mut self,
        absent: &BTreeMap<String, SeenSegment>,
    ) -> Result<Vec<GoneEvents>> {
        let index = self.git_lookup.index().map(|index| index.within(LEDGER)).unwrap_or_default();
        self.seen.forgotten.retain(|name| index.is_deleted(name));
        let mut deleted = Vec::new();
        for name in index.tracked().filter(|name| is_segment(name) && index.is_deleted(name)) {
            let is_judged = absent.contains_key(name) || self.seen.forgotten.contains(name);
            if !is_judged && gone::moved_to(self.journal, name, &[])?.is_none() {
                deleted.push(GoneEvents {
                    segment: name.into(),
                    seen: SeenSegment::default(),
                    entries: Vec::new(),
                    missing: Vec::new(),
                });
            }
        }
        Ok(deleted)
    }

    /// Reports a lost segment, goes on expecting it, and notes how `rebuild` can bring it back.
    fn note_lost(&mut self, lost: GoneEvents) {
        let events = lost.missing.len();
        if events > 0 {
            self.seen.segments.insert(lost.segment.clone(), lost.seen.clone());
        }
        self.trouble.push(Trouble::Lost { segment: lost.segment.clone(), events });
        let missing = lost.entries.iter().filter(|entry| !self.present.contains(&entry.id()));
        self.repairs.left_out.extend(missing.cloned());
        self.repairs.lost.push(self.restoration(lost));
    }

    /// If git has taken the whole plan away, notes its segments for `rebuild -p`.
    fn note_departure(&mut self, with_git: Vec<GoneEvents>) {
        if !self.segments.is_empty() {
            self.seen.departed.clear();
        } else if !with_git.is_empty() {
            self.seen.departed =
                with_git.into_iter().map(|each| (each.segment, each.seen)).collect();
        }
        let departed = self.seen.departed.iter().map(|(name, seen)| self.gone_from(name, seen));
        self.repairs.departed = departed.map(|each| self.restoration(each)).collect();
    }

    /// Takes the segments that are now in another plan's folder out of `verdicts`, and makes that
    /// plan expect them.
    fn hand_over_moved(&self, verdicts: &mut Verdicts) -> Result<()> {
        let mut moved = BTreeMap::<PlanName, Vec<GoneEvents>>::new();
        for each in std::mem::take(&mut verdicts.lost) {
            match gone::moved_to(self.journal, &each.segment, &each.missing)? {
                Some(name) => moved.entry(name).or_default().push(each),
                None => verdicts.lost.push(each),
            }
        }

        // When the whole plan was renamed, what it had lost goes with it.
        if let Some(name) = self.new_name(verdicts, &moved)? {
            let files = self.journal.site.checkout.folder(&name)?;
            let is_there =
                |each: &mut GoneEvents| files.stamp(&segment_path(&each.segment)).is_some();
            let segments = moved.entry(name).or_default();
            segments.extend(verdicts.with_git.extract_if(.., is_there));
            segments.append(&mut verdicts.lost);
        }

        for (name, segments) in moved {
            let segments: Vec<_> = segments
                .iter()
                .map(|each| MovedSegment {
                    name: &each.segment,
                    seen: &each.seen,
                    entries: &each.entries,
                })
                .collect();
            self.journal.hand_over(&name, &segments)?;
        }
        Ok(())
    }

    /// The plan's new name, if no segment is left here and some are in another plan's folder.
    fn new_name(
        &self,
        verdicts: &Verdicts,
        moved: &BTreeMap<PlanName, Vec<GoneEvents>>,
    ) -> Result<Option<PlanName>> {
        if !self.segments.is_empty() {
            return Ok(None);
        }
        if let Some(first) = verdicts.with_git.first()
            && let Some(name) = gone::moved_to(self.journal, &first.segment, &first.missing)?
        {
            return Ok(Some(name));
        }
        Ok(moved.keys().next().cloned())
    }

    /// Goes on expecting each segment that only a stash has, since a stash can be dropped.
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

    /// The events that the store has seen in `segment`, and which of them the journal now lacks.
    fn gone_from(&self, segment: &str, seen: &SeenSegment) -> GoneEvents {
        let mut missing = self.stored.ids_in(segment, &seen.heads);
        let entries = self.stored.copies_of(&missing, &self.vouched);
        missing.retain(|id| !self.present.contains(id));
        GoneEvents { segment: segment.into(), seen: seen.clone(), entries, missing }
    }

    /// How to write a segment with its `gone` events put back, beside whatever its file still has.
    fn restoration(&self, gone: GoneEvents) -> Rewrite {
        let Some(file) = self.segments.iter().find(|segment| segment.name == gone.segment) else {
            let GoneEvents { segment, entries, missing: put_back, .. } = gone;
            // Format 1's journal has had its fence since the first later segment was begun.
            let mut known = self.stored.rows.iter().filter_map(|row| row.segment.as_deref());
            let has_fence = known.any(|name| name != FORMAT_1_SEGMENT);
            return Rewrite { segment, entries, put_back, junk: Vec::new(), has_fence };
        };
        let mut rewrite = rewrite_of(file, file.content.entries.clone());
        rewrite
            .entries
            .extend(gone.entries.into_iter().filter(|entry| gone.missing.contains(&entry.id())));
        rewrite.put_back.extend(gone.missing);
        rewrite
    }

    /// Adds the segments that are here to those that the next reading will expect.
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
