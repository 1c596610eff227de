//! The end of a journal: the events that it is owed, and the segment that they go to.

use planlog_store::{EventRow, FORMAT_1_SEGMENT, Stamp};
use planlog_workflow::Event;

use super::Journal;
use crate::env::repo;
use crate::error::Result;
use crate::log::memory::{OpenSegment, RowSet, SeenSegment};
use crate::log::{LEDGER, segment_path};
use crate::name::quote;

impl Journal<'_> {
    /// Stores events that no segment has yet.
    pub(in crate::log) fn owe(&mut self, events: &[Event]) -> Result<()> {
        let first = self.session.store.next_row(&self.place.plan)?;
        let rows = (first..).zip(events).map(|(number, event)| (number, &event.entry, None));
        self.session.store.put_events(&self.place.plan, rows)?;
        for set in [&mut self.tail.owed, &mut self.cache.rows, &mut self.cache.since_snapshot] {
            set.push(first..first + events.len() as u64);
        }
        Ok(())
    }

    pub fn is_owed_events(&self) -> bool {
        !self.tail.owed.is_empty()
    }

    /// The events that are in the store and in no segment yet.
    pub fn owed(&self) -> Result<Vec<EventRow>> {
        self.rows(&self.tail.owed)
    }

    /// The segment to which events may be added, unless something else has touched it.
    pub fn open_segment(&self) -> Option<&OpenSegment> {
        let open = self.tail.open.as_ref()?;
        (self.site.files.stamp(&segment_path(&open.name)) == Some(open.stamp)).then_some(open)
    }

    /// Notes that the `owed` events are now at the end of `segment`.
    pub fn note_written(&mut self, owed: &[EventRow], segment: OpenSegment) -> Result<()> {
        let rows = owed.iter().map(|row| (row.number, &row.entry, Some(segment.name.as_str())));
        self.session.store.put_events(&self.place.plan, rows)?;
        if !self.listing.segments.contains_key(&segment.name) {
            let mut seen = self.seen()?;
            seen.segments.insert(segment.name.clone(), SeenSegment::default());
            seen.departed.clear();
            self.set_seen(&seen)?;
            if let Some(tree) = &self.session.env.repo.tree {
                self.tail.uncommitted.push(segment.name.clone());
                self.tail.last_commit = tree.commit_stamp();
            }
        }
        self.restamp(&segment.name, segment.stamp);
        // The damage may have been that these very events were cut short.
        self.cache.is_provisional |= self.is_damaged();
        self.tail.owed = RowSet::default();
        self.tail.open = Some(segment);
        Ok(())
    }

    pub fn needs_fence(&self) -> bool {
        self.cache.needs_fence
    }

    /// Notes that the journal of format 1 is closed.
    pub fn note_fence(&mut self, stamp: Stamp) {
        self.cache.needs_fence = false;
        self.restamp(FORMAT_1_SEGMENT, stamp);
    }

    /// Only the segment that planlog itself has changed gets a new stamp, so that the next command
    /// still notices whatever git has done meanwhile.
    pub fn restamp(&mut self, segment: &str, stamp: Stamp) {
        self.listing.segments.insert(segment.into(), stamp);
        self.cache.fingerprint = self.listing.fingerprint();
    }

    /// Says once of each new segment that a commit has left it behind, as `git commit -a` does.
    /// It gives whether the tail has changed.
    pub(super) fn warn_if_commit_missed_segments(&mut self) -> Result<bool> {
        let env = self.session.env;
        if self.tail.uncommitted.is_empty() || !env.shows_notices || self.is_borrowed() {
            return Ok(false);
        }
        let last_commit = env.repo.tree.as_ref().and_then(repo::WorkTree::commit_stamp);
        if last_commit == self.tail.last_commit {
            return Ok(false);
        }
        self.session.store.require_writer()?;
        let uncommitted = std::mem::take(&mut self.tail.uncommitted);
        let index = match self.index() {
            Ok(index) => index,
            Err(error) => {
                env.warn(&error);
                None
            }
        };
        let Some(index) = index else { return Ok(true) };
        let is_plan_tracked = self.is_tracked_in(index);
        let passed_over = uncommitted.iter().map(|segment| segment_path(segment)).find(|file| {
            let is_meant_for_git = index.would_add(file) || is_plan_tracked;
            is_meant_for_git && !index.tracks(file) && self.site.files.stamp(file).is_some()
        });
        if let Some(file) = passed_over {
            let force = if index.would_add(&file) { "" } else { " -f" };
            let journal = quote(&env.display(&self.site.files.path().join(LEDGER)));
            env.notice(format!(
                "`git commit` has passed over new events of {}, which are in an untracked file. `git add{force} {journal}` puts them in the next commit.",
                self.site.name
            ));
        }
        Ok(true)
    }
}
