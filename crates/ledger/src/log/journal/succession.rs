//! Taking over what the store remembers of a place that no checkout has now, or that was renamed.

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

impl Journal<'_> {
    /// The places whose memory this one takes over: that of format 1, and those of worktrees that
    /// were removed, perhaps with events that no commit holds.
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

    /// Has the plan `name`, in this checkout, expect these segments, and gives it their events.
    pub(in crate::log) fn hand_over<'s>(
        &self,
        name: &PlanName,
        segments: impl Iterator<Item = (&'s str, &'s SeenSegment, &'s [Entry])>,
    ) -> Result<()> {
        let (store, place) = (self.session.store, Site::place_of(name, &self.site.checkout));
        let known = store.all_events(&place.plan)?;
        let known: HashSet<_> =
            known.iter().map(|it| (it.entry.id(), it.segment.as_deref())).collect();
        let mut seen = store.memo::<Seen>(&place, Memo::Segments)?.unwrap_or_default();
        let mut new = Vec::new();
        for (segment, was_seen, entries) in segments {
            seen.segments.entry(segment.into()).or_insert_with(|| was_seen.clone());
            let unknown = entries.iter().filter(|it| !known.contains(&(it.id(), Some(segment))));
            new.extend(unknown.map(|entry| (entry, segment)));
        }
        let rows = (store.next_row(&place.plan)?..).zip(new);
        store.put_events(&place.plan, rows.map(|(row, (entry, name))| (row, entry, Some(name))))?;
        store.set_memo(&place, Memo::Segments, &seen)?;
        store.set_place(&place, true)?;
        if store.memo::<Tail>(&place, Memo::Tail)?.is_none() {
            let tail = match self.site.checkout.root_of(name.as_str()) {
                Some(root) => Tail::default().with_root(&root),
                None => Tail::default(),
            };
            store.set_memo(&place, Memo::Tail, &tail)?;
            // The generated files have moved too, and their stamps show them to be planlog's own.
            if let Some(files) = store.memo::<serde_json::Value>(&self.place, Memo::Files)? {
                store.set_memo(&place, Memo::Files, &files)?;
            }
        }
        let stale = (Cache { is_provisional: true, ..Cache::default() }, None::<Summary>);
        Ok(store.cache(&place, CacheSlot::Summary, CACHE_VERSION, &stale)?)
    }

    /// Where the last plan of this name that the store has began.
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
