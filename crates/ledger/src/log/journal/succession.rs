//! Taking over what the store remembers of a place that no checkout has now.

use planlog_store::{Inherited, Memo, OLD_SEGMENT, Place};
use planlog_workflow::{Plan, Shelf};

use crate::Result;
use crate::log::memory::{Seen, SeenSegment, Tail};
use crate::log::{LEDGER, Site};

use super::Journal;

impl Journal<'_> {
    /// The places whose memory this one takes over: that of format 1, and those of worktrees that
    /// were removed, perhaps with events that no commit holds.
    pub(super) fn predecessors(&self) -> Result<Vec<Place>> {
        let mut places = self.session.store.places_of(&self.place.plan)?;
        places.retain(|place| *place != self.place);
        let mut taken = Vec::new();
        for place in places {
            if self.session.heir_is(&self.site.checkout, &place)? {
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
        if let Some(Inherited { heads, .. }) = store.memo(predecessor, Memo::Inherited)? {
            let segment = SeenSegment { was_tracked: false, heads };
            // Format 1 counted nothing in a folder that was gone.
            if self.site.files.has(LEDGER)? {
                theirs.segments.insert(OLD_SEGMENT.into(), segment);
            } else {
                seen.departed.insert(OLD_SEGMENT.into(), segment);
                their_tail.shelf = self.stored_shelf()?;
            }
        }
        for (name, segment) in theirs.segments {
            let own = seen.segments.entry(name).or_insert_with(|| segment.clone());
            own.heads.extend(segment.heads);
        }
        if self.tail.shelf.is_none()
            && !self.site.files.exists()
            && let Some(shelf) = their_tail.shelf
        {
            self.site = Site::new(self.session, &self.site.name, &self.site.checkout, shelf)?;
        }
        store.set_memo(predecessor, Memo::Segments, &Seen::default())?;
        store.set_memo(predecessor, Memo::Tail, &Tail::default())?;
        store.set_place(predecessor, false)?;
        self.set_seen(&seen)
    }

    /// The shelf of the last plan of this name that the store has.
    fn stored_shelf(&self) -> Result<Option<Shelf>> {
        let mut rows = self.session.store.all_events(&self.place.plan)?.into_iter();
        let first = rows.rfind(|row| row.entry.parents().is_empty()).map(|row| row.entry.into());
        Ok(Plan::replay(first.as_slice()).map(|plan| plan.position.shelf))
    }
}
