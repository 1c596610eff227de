//! The end of a journal: the events that are stored and not yet in a segment, which the journal is
//! said to be owed, and the segment that they go to.

use planlog_store::{EventRow, FORMAT_1_SEGMENT, Stamp};
use planlog_workflow::Event;

use super::{Journal, tracks_any_segment};
use crate::env::git::Index;
use crate::env::repo::WorkTree;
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
        let numbers = first..first + events.len() as u64;
        self.tail.owed.push(numbers.clone());
        self.cache.rows.push(numbers.clone());
        self.cache.since_snapshot.push(numbers);
        Ok(())
    }

    /// Whether the store has events that no segment has yet.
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
        let is_untouched = self.site.files.stamp(&segment_path(&open.name)) == Some(open.stamp);
        if is_untouched { Some(open) } else { None }
    }

    /// Notes that the `owed` events are now at the end of `segment`.
    pub fn note_written(&mut self, owed: &[EventRow], segment: OpenSegment) -> Result<()> {
        let rows = owed.iter().map(|row| (row.number, &row.entry, Some(segment.name.as_str())));
        self.session.store.put_events(&self.place.plan, rows)?;
        if !self.listing.segments.contains_key(&segment.name) {
            self.note_new_segment(&segment.name)?;
        }
        self.restamp(&segment.name, segment.stamp);
        // The damage may have been that these very events were cut short.
        self.cache.is_provisional |= self.is_damaged();
        self.tail.owed = RowSet::default();
        self.tail.open = Some(segment);
        Ok(())
    }

    fn note_new_segment(&mut self, name: &str) -> Result<()> {
        let mut seen = self.seen()?;
        seen.segments.insert(name.into(), SeenSegment::default());
        seen.departed.clear();
        self.set_seen(&seen)?;
        if let Some(tree) = &self.session.env.repo.tree {
            self.tail.uncommitted.push(name.into());
            self.tail.last_commit = tree.commit_stamp();
        }
        Ok(())
    }

    /// Whether there is a journal of format 1 that must be closed before a segment is begun.
    pub fn needs_fence(&self) -> bool {
        self.cache.needs_fence
    }

    /// Notes that the journal of format 1 is closed.
    pub fn note_fence(&mut self, stamp: Stamp) {
        self.cache.needs_fence = false;
        self.restamp(FORMAT_1_SEGMENT, stamp);
    }

    /// Notes the stamp of a segment that planlog has just written. The other segments keep their
    /// old stamps, so that the next command still notices whatever git has done meanwhile.
    pub fn restamp(&mut self, segment: &str, stamp: Stamp) {
        self.listing.segments.insert(segment.into(), stamp);
        self.cache.fingerprint = self.listing.fingerprint();
    }

    /// Whether `git commit` has run since the last new segment was begun here, and the user could
    /// be told if it left a segment out.
    pub(super) fn has_commit_to_check(&self) -> bool {
        let env = self.session.env;
        if self.tail.uncommitted.is_empty() || !env.shows_notices || self.is_borrowed() {
            return false;
        }
        env.repo.tree.as_ref().and_then(WorkTree::commit_stamp) != self.tail.last_commit
    }

    /// Tells the user if a commit has left a new segment untracked, as `git commit -a` does. It
    /// empties the tail's list of new segments, so that each is mentioned at most once.
    pub(super) fn warn_if_commit_missed_segments(&mut self) -> Result<()> {
        let env = self.session.env;
        self.session.store.require_writer()?;
        let new_segments = std::mem::take(&mut self.tail.uncommitted);
        let index = match self.index() {
            Ok(Some(index)) => index,
            Ok(None) => return Ok(()),
            Err(error) => {
                env.warn(&error);
                return Ok(());
            }
        };
        if let Some(file) = self.first_missed_file(&new_segments, index) {
            let force = if index.would_add(&file) { "" } else { " -f" };
            let journal = quote(&env.display(&self.site.files.path().join(LEDGER)));
            env.notice(format!(
                "`git commit` has passed over new events of {}, which are in an untracked file. `git add{force} {journal}` puts them in the next commit.",
                self.site.name
            ));
        }
        Ok(())
    }

    /// The path of the first of `segments` that is untracked, though it is meant to be committed.
    fn first_missed_file(&self, segments: &[String], index: &Index) -> Option<String> {
        let is_plan_tracked = tracks_any_segment(index);
        segments.iter().map(|segment| segment_path(segment)).find(|file| {
            let is_meant_for_git = index.would_add(file) || is_plan_tracked;
            is_meant_for_git && !index.tracks(file) && self.site.files.stamp(file).is_some()
        })
    }
}
