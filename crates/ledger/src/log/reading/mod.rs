//! Reads a journal whose files have changed, and works out which events count.
//!
//! A segment whose file is there counts in full: any line that it has lost is supplied from a sound
//! copy. A segment whose file is gone is left out, whatever the store has.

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

use self::choice::Choice;
use self::git_lookup::GitLookup;
use self::gone::GoneEvents;
use self::segment_file::SegmentFile;
use self::stored::StoredEvents;
use self::vouched::VouchedVersions;
use super::memory::{Cache, RowSet, Seen};
use super::{Found, Journal, PlanLog, Trouble, unreadable_event};
use crate::env::git::GitFolder;
use crate::error::Result;

pub(crate) use self::repairs::{Repairs, Rewrite};

/// What one reading of a journal has found so far. Each of its steps is in a file of its own.
struct Reading<'j> {
    journal: &'j Journal<'j>,
    git_lookup: GitLookup<'j>,
    stored: StoredEvents,
    /// The segments that the checkout is expected to have.
    seen: Seen,
    segments: Vec<SegmentFile>,
    /// The events that planlog has stored and not yet written to any segment.
    owed: Vec<Entry>,
    /// The store's row number for each of `owed`.
    owed_rows: Vec<u64>,
    /// The ids of the events in `segments` and `owed`.
    present: HashSet<EventId>,
    vouched: VouchedVersions,
    /// Redacted versions of present events, found in the store or in git.
    other_versions: Vec<Entry>,
    /// The replacement blobs that were found in git.
    other_blobs: Vec<Blob>,
    /// The version that counts, for each present event that was redacted.
    redacted: HashMap<EventId, Entry>,
    /// The events that are gone from the journal of format 1 while its file is still there.
    gone: Vec<GoneEvents>,
    /// The events that have gone into a stash.
    stashed: HashSet<EventId>,
    trouble: Vec<Trouble>,
    repairs: Repairs,
}

/// What a finished reading has concluded.
struct Conclusion {
    /// The events that count, in replay order.
    events: Vec<Event>,
    /// Absent if no event counts, or if this version cannot read the first event.
    plan: Option<Plan>,
    cache: Cache,
    seen: Seen,
    owed_rows: RowSet,
    repairs: Repairs,
}

/// Reads every segment of `journal`, and has the store remember the result.
pub(super) fn read(mut journal: Journal<'_>) -> Result<Found<'_>> {
    let Conclusion { events, plan, cache, seen, owed_rows, repairs } = conclude(&journal)?;
    if let Some(failure) = &repairs.git_failure {
        journal.session.env.warn(failure);
    }
    journal.cache = cache;
    journal.tail.owed = owed_rows;
    journal.repairs = Some(Box::new(repairs));
    if plan.is_none() && !events.is_empty() {
        return Err(unreadable_event(&journal.site.name, 1, events.first()));
    }

    // A name that was only mistyped leaves nothing in the store.
    let is_worth_remembering = journal.tail.root.is_some()
        || journal.site.files.exists()
        || !journal.trouble().is_empty()
        || !seen.departed.is_empty();
    if is_worth_remembering {
        journal.session.store.set_place(&journal.place, true)?;
        journal.set_seen(&seen)?;
    }
    let Some(plan) = plan else {
        if is_worth_remembering {
            journal.save(None)?;
        }
        return Ok(Found::Nothing(journal));
    };
    let mut log = PlanLog::new(journal, plan.summary());
    log.save_snapshot(&plan)?;
    log.save()?;
    log.keep_replayed(plan);
    log.events = events.into();
    Ok(Found::Plan(log))
}

/// Runs the steps of a reading, in their order.
fn conclude(journal: &Journal) -> Result<Conclusion> {
    // The stamps are taken first, so that whatever git does during the reading makes it stale.
    let index_stamp = journal.git()?.and_then(GitFolder::index_stamp);
    let stash_stamp = journal.git()?.and_then(GitFolder::stash_stamp);
    let fingerprint = journal.listing.fingerprint();
    let mut cache = Cache { fingerprint, index: index_stamp, ..Cache::default() };

    let mut reading = Reading::begin(journal)?;
    reading.mend_from_store();
    reading.mend_from_git();
    reading.find_gone()?;
    let Choice { events, superseded } = reading.choose_events()?;
    let plan = Plan::replay(&events);
    cache.rows = reading.take_in_events(&events, superseded)?;
    if let Some(plan) = &plan {
        cache.redacted = plan.redacted.clone();
        cache.removed_blobs = reading.take_in_blobs(plan, &events)?;
    }
    reading.list_damage();
    cache.needs_fence = reading.needs_fence();
    reading.remember_segments();

    let Reading { git_lookup, seen, owed_rows, stashed, mut trouble, mut repairs, .. } = reading;
    if !stashed.is_empty() {
        cache.stash = stash_stamp;
    }
    repairs.git_failure = git_lookup.into_failure();
    cache.is_provisional = repairs.git_failure.is_some();
    // Damage comes first, since a command warns of only the first few troubles.
    trouble.sort_by_key(|trouble| !trouble.is_damage());
    cache.trouble = trouble;
    Ok(Conclusion { events, plan, cache, seen, owed_rows: RowSet::of(owed_rows), repairs })
}

/// Reads and parses the journal's segments.
fn read_segments(journal: &Journal) -> Result<Vec<SegmentFile>> {
    let files = journal.listing.read(&journal.site.files)?;
    let all_bytes: Vec<_> = files.iter().map(|(_, bytes)| &bytes[..]).collect();
    let contents = Segment::parse_all(&all_bytes);
    let mut segments = Vec::new();
    for ((name, bytes), content) in files.into_iter().zip(contents) {
        segments.push(SegmentFile::new(name, bytes, content));
    }
    Ok(segments)
}

/// The events in `segments`, followed by the `owed` events.
fn entries_of<'e>(
    segments: &'e [SegmentFile],
    owed: &'e [Entry],
) -> impl Iterator<Item = &'e Entry> {
    segments.iter().flat_map(|segment| &segment.content.entries).chain(owed)
}

/// The events and blobs that a journal's users have agreed to do without.
#[derive(Default)]
struct AcceptedGaps {
    events: HashSet<EventId>,
    blobs: HashSet<BlobHash>,
}

impl<'j> Reading<'j> {
    fn begin(journal: &'j Journal<'j>) -> Result<Self> {
        let segments = read_segments(journal)?;
        let mut present: HashSet<_> = segments.iter().flat_map(SegmentFile::ids).collect();

        let stored = StoredEvents::new(journal.session.store.all_events(&journal.place.plan)?);
        let mut owed = Vec::new();
        let mut owed_rows = Vec::new();
        for row in stored.rows.iter().filter(|row| journal.tail.owed.contains(row.number)) {
            if present.insert(row.entry.id()) {
                owed.push(row.entry.clone());
                owed_rows.push(row.number);
            }
        }
        let entries = || entries_of(&segments, &owed);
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
        entries_of(&self.segments, &self.owed)
    }

    fn accepted_gaps(&self) -> AcceptedGaps {
        let mut accepted = AcceptedGaps::default();
        for entry in self.entries().filter(|entry| entry.is_of_type("gaps_accepted")) {
            let event = Event::from(entry.clone());
            if let Some(Action::GapsAccepted { events, blobs }) = event.action() {
                accepted.events.extend(events);
                accepted.blobs.extend(blobs);
            }
        }
        accepted
    }

    /// The parents of `entries` that are neither here nor accepted as missing.
    fn missing_parents<'e>(&self, entries: impl Iterator<Item = &'e Entry>) -> BTreeSet<EventId> {
        let parents = entries.flat_map(Entry::parents).copied();
        let mut missing: BTreeSet<_> = parents.filter(|id| !self.present.contains(id)).collect();
        if !missing.is_empty() {
            let accepted = self.accepted_gaps().events;
            missing.retain(|id| !accepted.contains(id));
        }
        missing
    }

    /// Whether there is a journal of format 1 without its fence. A damaged file gets no fence until
    /// `rebuild` has mended it.
    fn needs_fence(&self) -> bool {
        let old = self.segments.iter().find(|segment| segment.is_format_1());
        old.is_some_and(|old| {
            !old.content.has_fence
                && old.mendable_problem().is_none()
                && old.unmendable_problem().is_none()
        })
    }
}
