//! Reads a journal whose files have changed, and works out which events count.
//!
//! A segment that is there is whole: what it has lost is supplied from a sound copy. A segment that
//! is gone is left out, whatever the store has.

mod blobs;
mod choice;
mod departures;
mod git_lookup;
mod gone;
mod intake;
mod mend;
mod repairs;
mod segment_file;
mod stored;
mod strays;
mod vouched;

use std::collections::{BTreeSet, HashMap, HashSet};

use planlog_format::{Blob, BlobHash, Entry, EventId, Segment};
use planlog_workflow::{Action, Event, Plan};

use self::git_lookup::GitLookup;
use self::gone::GoneEvents;
use self::segment_file::SegmentFile;
use self::stored::StoredEvents;
use self::vouched::VouchedVersions;
use super::memory::{Cache, RowSet, Seen};
use super::{Found, Journal, PlanLog, Trouble, newer_format};
use crate::env::git::GitFolder;
use crate::error::Result;

pub(crate) use self::repairs::{Repairs, Rewrite};

/// One reading, step by step.
struct Reading<'j> {
    journal: &'j Journal<'j>,
    git_lookup: GitLookup<'j>,
    stored: StoredEvents,
    seen: Seen,
    segments: Vec<SegmentFile>,
    /// The owed events that no segment has.
    owed: Vec<Entry>,
    owed_rows: Vec<u64>,
    /// The ids in `segments` and `owed`.
    present: HashSet<EventId>,
    vouched: VouchedVersions,
    /// Vouched versions of present events that the segments lack.
    other_versions: Vec<Entry>,
    /// The blobs of those that only git has.
    other_blobs: Vec<Blob>,
    /// The version that holds, for each present event that was redacted.
    redacted: HashMap<EventId, Entry>,
    gone: Vec<GoneEvents>,
    /// The events that are gone into a stash.
    stashed: HashSet<EventId>,
    trouble: Vec<Trouble>,
    repairs: Repairs,
}

pub(super) fn read(mut journal: Journal<'_>) -> Result<Found<'_>> {
    // Taken first, so that whatever git does during the reading makes the result stale.
    let index = journal.git()?.and_then(GitFolder::index_stamp);
    let stash = journal.git()?.and_then(GitFolder::stash_stamp);
    let mut reading = Reading::begin(&journal)?;
    reading.mend_from_store();
    reading.mend_from_git();
    reading.find_gone()?;
    let (events, superseded) = reading.choose_events()?;
    let plan = Plan::replay(&events);
    let rows = reading.take_in(&events, superseded)?;
    let mut cache =
        Cache { fingerprint: journal.listing.fingerprint(), index, rows, ..Cache::default() };
    if let Some(plan) = &plan {
        cache.redacted = plan.redacted.clone();
        cache.removed_blobs = reading.check_blobs(plan, &events)?;
    }
    reading.list_damage();
    cache.needs_fence = reading.needs_fence();
    reading.remember_segments();
    if !reading.stashed.is_empty() {
        cache.stash = stash;
    }

    let Reading { git_lookup, seen, owed_rows, mut trouble, mut repairs, .. } = reading;
    repairs.git_failure = git_lookup.failure.into_inner();
    if let Some(failure) = &repairs.git_failure {
        journal.session.env.warn(failure);
    }
    trouble.sort_by_key(|trouble| !trouble.is_damage());
    cache.is_provisional = repairs.git_failure.is_some();
    journal.cache = Cache { trouble, ..cache };
    journal.tail.owed = RowSet::of(owed_rows);
    journal.repairs = Some(Box::new(repairs));
    if plan.is_none() && !events.is_empty() {
        return Err(newer_format(&journal.site.name, 1));
    }

    // A name that was only mistyped leaves nothing in the store.
    let is_worth_keeping = journal.tail.root.is_some()
        || journal.site.files.exists()
        || !journal.trouble().is_empty()
        || !seen.departed.is_empty();
    if is_worth_keeping {
        journal.session.store.set_place(&journal.place, true)?;
        journal.set_seen(&seen)?;
    }
    let Some(plan) = plan else {
        if is_worth_keeping {
            journal.save(None)?;
        }
        return Ok(Found::Nothing(journal));
    };
    let mut log = PlanLog::new(journal, plan.summary());
    log.save_snapshot(&plan)?;
    log.save()?;
    Ok(Found::Plan(PlanLog { replayed: Some(Box::new(plan)).into(), events: events.into(), ..log }))
}

impl<'j> Reading<'j> {
    fn begin(journal: &'j Journal<'j>) -> Result<Self> {
        let files = journal.listing.read(&journal.site.files)?;
        let parsed = Segment::parse_all(&Vec::from_iter(files.iter().map(|(_, b)| &b[..])));
        let segments: Vec<_> = files
            .into_iter()
            .zip(parsed)
            .map(|((name, bytes), content)| SegmentFile::new(name, bytes, content))
            .collect();
        let mut present: HashSet<_> = segments.iter().flat_map(SegmentFile::ids).collect();

        let stored = StoredEvents::new(journal.session.store.all_events(&journal.place.plan)?);
        let (mut owed, mut owed_rows) = (Vec::new(), Vec::new());
        for row in stored.rows.iter().filter(|row| journal.tail.owed.contains(row.number)) {
            if present.insert(row.entry.id()) {
                owed.push(row.entry.clone());
                owed_rows.push(row.number);
            }
        }
        let entries = || segments.iter().flat_map(|segment| &segment.content.entries).chain(&owed);
        // If the first event is the damaged one, nothing says when the plan began.
        let has_first = entries().any(|entry| entry.parents().is_empty());
        let since = if has_first { gone::earliest(entries()) } else { None };
        Ok(Self {
            journal,
            git_lookup: GitLookup::new(journal, since),
            vouched: VouchedVersions::by(entries()),
            seen: journal.seen()?,
            stored,
            segments,
            owed,
            owed_rows,
            present,
            other_versions: Vec::new(),
            other_blobs: Vec::new(),
            redacted: HashMap::new(),
            gone: Vec::new(),
            stashed: HashSet::new(),
            trouble: Vec::new(),
            repairs: Repairs::default(),
        })
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.segments.iter().flat_map(|segment| &segment.content.entries).chain(&self.owed)
    }

    /// The events and blobs that the journal's users have agreed to do without.
    fn accepted(&self) -> (HashSet<EventId>, HashSet<BlobHash>) {
        let (mut all_events, mut all_blobs) = (HashSet::new(), HashSet::new());
        for entry in self.entries().filter(|entry| entry.is_of_type("gaps_accepted")) {
            if let Some(Action::GapsAccepted { events, blobs }) =
                Event::from(entry.clone()).action()
            {
                all_events.extend(events);
                all_blobs.extend(blobs);
            }
        }
        (all_events, all_blobs)
    }

    /// The parents of `entries` that are neither here nor accepted as missing.
    fn missing_parents<'e>(&self, entries: impl Iterator<Item = &'e Entry>) -> BTreeSet<EventId> {
        let parents = entries.flat_map(Entry::parents).copied();
        let mut missing: BTreeSet<_> = parents.filter(|id| !self.present.contains(id)).collect();
        if !missing.is_empty() {
            let (accepted, _) = self.accepted();
            missing.retain(|id| !accepted.contains(id));
        }
        missing
    }

    /// A damaged file is left as it is until `rebuild` has mended it.
    fn needs_fence(&self) -> bool {
        let old = self.segments.iter().find(|segment| segment.is_format_1());
        old.is_some_and(|old| {
            !old.content.has_fence
                && old.mendable_problem().is_none()
                && old.unmendable_problem().is_none()
        })
    }
}
