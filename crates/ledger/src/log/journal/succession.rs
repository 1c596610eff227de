//! Passes on what the store remembers about a journal, when its worktree is removed or its folder
//! is renamed.

use std::collections::HashSet;

use planlog_format::Entry;
use planlog_store::{CacheSlot, FORMAT_1_SEGMENT, Format1Plan, Memo, Place};
use planlog_workflow::{Plan, Summary};

use super::Journal;
use crate::env::roots::Root;
use crate::error::Result;
use crate::log::memory::{CACHE_VERSION, Cache, Seen, SeenSegment, Tail};
use crate::log::{LEDGER, Site};
use crate::name::PlanName;

/// A segment that has moved to another plan's folder.
pub(in crate::log) struct MovedSegment<'s> {
    pub name: &'s str,
    pub seen: &'s SeenSegment,
    /// The events that the segment had.
    pub entries: &'s [Entry],
}

impl Journal<'_> {
    /// The places whose memory this journal is to take over: the place of format 1, and those of
    /// removed worktrees, which may have had events that no commit holds.
    pub(super) fn predecessors(&self) -> Result<Vec<Place>> {
        let mut places = self.session.store.places_of(&self.place.plan)?;
        places.retain(|place| *place != self.place);
        let mut taken = Vec::new();
        for place in places {
            if self.session.inherits(&self.site.checkout, &place)? {
                taken.push(place);
            }
        }
        Ok(taken)
    }

    /// Makes this journal expect the segments that `predecessor` was expected to have, and empties
    /// the store's memory of `predecessor`.
    pub(super) fn take_over(&mut self, predecessor: &Place) -> Result<()> {
        let store = self.session.store;
        let mut seen = self.seen()?;
        let mut theirs = store.memo::<Seen>(predecessor, Memo::Segments)?.unwrap_or_default();
        let mut their_tail = store.memo::<Tail>(predecessor, Memo::Tail)?.unwrap_or_default();
        if let Some(Format1Plan { heads, .. }) = store.memo(predecessor, Memo::Inherited)? {
            let segment = SeenSegment { was_tracked: false, heads };
            // Format 1 counted nothing in a folder that was gone.
            if self.site.files.has(LEDGER)? {
                theirs.segments.insert(FORMAT_1_SEGMENT.into(), segment);
            } else {
                seen.departed.insert(FORMAT_1_SEGMENT.into(), segment);
                their_tail = their_tail.with_root(&self.first_root()?);
            }
        }
        for (name, segment) in theirs.segments {
            let own = seen.segments.entry(name).or_insert_with(|| segment.clone());
            own.heads.extend(segment.heads);
        }
        if self.tail.root.is_none()
            && !self.site.files.exists()
            && let Some(root) = their_tail.root(&self.site.checkout, &self.site.name)
        {
            self.site = Site::new(self.session, &self.site.name, &self.site.checkout, root)?;
        }
        store.set_memo(predecessor, Memo::Segments, &Seen::default())?;
        store.set_memo(predecessor, Memo::Tail, &Tail::default())?;
        store.set_place(predecessor, false)?;
        self.set_seen(&seen)
    }

    /// Makes the plan called `name` in this checkout expect `segments`, and gives it the store's
    /// copy of their events.
    pub(in crate::log) fn hand_over(
        &self,
        name: &PlanName,
        segments: &[MovedSegment],
    ) -> Result<()> {
        let store = self.session.store;
        let place = Site::place_of(name, &self.site.checkout);
        let rows = store.all_events(&place.plan)?;
        let known: HashSet<_> =
            rows.iter().map(|row| (row.entry.id(), row.segment.as_deref())).collect();
        let mut seen = store.memo::<Seen>(&place, Memo::Segments)?.unwrap_or_default();

        let mut next_row = store.next_row(&place.plan)?;
        let mut new_rows = Vec::new();
        for segment in segments {
            seen.segments.entry(segment.name.into()).or_insert_with(|| segment.seen.clone());
            for entry in segment.entries {
                if !known.contains(&(entry.id(), Some(segment.name))) {
                    new_rows.push((next_row, entry, Some(segment.name)));
                    next_row += 1;
                }
            }
        }
        store.put_events(&place.plan, new_rows)?;
        store.set_memo(&place, Memo::Segments, &seen)?;
        store.set_place(&place, true)?;
        if store.memo::<Tail>(&place, Memo::Tail)?.is_none() {
            self.start_memory_of(name, &place)?;
        }

        // A provisional cache makes the next opening of that journal read it in full.
        let cache = Cache { is_provisional: true, ..Cache::default() };
        Ok(store.cache(&place, CacheSlot::Summary, CACHE_VERSION, &(cache, None::<Summary>))?)
    }

    /// Gives the store a first memory of the plan `name`, which is this plan after a rename.
    fn start_memory_of(&self, name: &PlanName, place: &Place) -> Result<()> {
        let store = self.session.store;
        let tail = match self.site.checkout.root_of(name.as_str()) {
            Some(root) => Tail::default().with_root(&root),
            None => Tail::default(),
        };
        store.set_memo(place, Memo::Tail, &tail)?;
        // The generated files have moved too, and their stamps show them to be planlog's own.
        if let Some(files) = store.memo::<serde_json::Value>(&self.place, Memo::Files)? {
            store.set_memo(place, Memo::Files, &files)?;
        }
        Ok(())
    }

    /// The root in which the store's newest plan of this name was created.
    fn first_root(&self) -> Result<Root> {
        let mut rows = self.session.store.all_events(&self.place.plan)?.into_iter();
        let first = rows.rfind(|row| row.entry.parents().is_empty()).map(|row| row.entry.into());
        let roots = &self.site.checkout.roots;
        Ok(match Plan::replay(first.as_slice()) {
            Some(plan) => roots.for_plan(&plan.position.root, &self.place.plan),
            None => roots.usual(),
        })
    }
}
