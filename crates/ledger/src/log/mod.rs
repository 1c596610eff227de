//! A plan's log in one checkout: which events count, and the state that they make.
//!
//! The checkout's journal decides what counts. The store holds a second copy of every event,
//! which mends damage, and the caches that spare an everyday command from reading the journal.
//! Nothing here writes to a plan's folder.

mod blobs;
mod company;
mod folders;
mod journal;
mod lines;
mod memory;
mod other_work;
mod past;
mod reading;
mod redactions;
mod reference;
mod session;
mod site;
mod snapshot;
mod trouble;

use std::cell::{Cell, OnceCell};

use planlog_documents::decode;
use planlog_format::{BlobHash, Chain, Entry};
use planlog_workflow::{Action, Event, Plan, Summary, Version};

use self::memory::RowSet;
use self::snapshot::Snapshot;
use crate::error::{Error, ErrorKind, Result};
use crate::name::PlanName;

pub(crate) use self::blobs::{blob_in_files, blob_in_segment};
pub(crate) use self::folders::{split_date, subfolders};
pub(crate) use self::journal::{Found, Journal, Trust};
pub(crate) use self::lines::{lines, segment_bytes, shared_blobs};
pub(crate) use self::memory::OpenSegment;
pub(crate) use self::reading::{Repairs, Rewrite};
pub(crate) use self::redactions::{last_replacement, supersedes};
pub(crate) use self::reference::MIN_ID_DIGITS;
pub use self::reference::Reference;
pub(crate) use self::session::Session;
pub(crate) use self::site::{
    Listing, Site, chain_of, has_journal, is_segment, old_blob_path, segment_path,
};
pub use self::trouble::Fault;
pub(crate) use self::trouble::Trouble;
pub(crate) use crate::env::roots::LEDGER;

/// The cached state is written again after this many events; until then they are replayed on it.
const EVENTS_PER_SNAPSHOT: u64 = 32;

/// A journal in which some events count.
///
/// The summary is always at hand. The full state and the events are loaded only for the commands
/// that need them.
pub(crate) struct PlanLog<'a> {
    pub journal: Journal<'a>,
    /// Where the plan stands after the events that count.
    pub summary: Summary,
    /// The full state, if something has had to work it out already. [`Self::load`] takes it.
    replayed: Cell<Option<Box<Plan>>>,
    /// The events that count, once they have been loaded.
    events: OnceCell<Vec<Event>>,
    /// Whether this shows an earlier moment, and so must not be written.
    is_rewound: bool,
}

impl<'a> PlanLog<'a> {
    fn new(journal: Journal<'a>, summary: Summary) -> Self {
        Self {
            journal,
            summary,
            replayed: Cell::new(None),
            events: OnceCell::new(),
            is_rewound: false,
        }
    }

    /// The log of a new plan, whose first events are still to be stored.
    pub fn begin(mut journal: Journal<'a>, plan: &Plan) -> Self {
        journal.cache.redacted = plan.redacted.clone();
        Self { events: Vec::new().into(), ..Self::new(journal, plan.summary()) }
    }

    pub fn session(&self) -> &'a Session<'a> {
        self.journal.session
    }

    pub fn name(&self) -> &PlanName {
        &self.journal.site.name
    }

    /// Whether another tool has moved the plan's folder to its archive, and no event says so yet.
    pub fn is_archived_outside(&self) -> bool {
        let position = &self.summary.position;
        let is_due = !position.archived && !position.is_contested();
        is_due && !self.is_rewound && self.journal.site.root.is_archive()
    }

    /// Whether none of the plan's events is stored yet.
    pub fn is_new(&self) -> bool {
        self.journal.cache.rows.is_empty()
    }

    /// The plan's full state. It is the cached state with the newest events applied, or a replay of
    /// all events if the cache is missing or disagrees with the summary.
    pub fn load(&self) -> Result<Plan> {
        if let Some(plan) = self.replayed.take() {
            return Ok(*plan);
        }
        if let Some(mut plan) = self.snapshot().load()? {
            for row in self.journal.rows(&self.journal.cache.since_snapshot)? {
                plan.apply(&row.entry.into());
            }
            if plan.position == self.summary.position {
                return Ok(plan);
            }
        }
        let events = self.events()?;
        Plan::replay(events).ok_or_else(|| unreadable_event(self.name(), 1, events.first()))
    }

    /// Takes back what [`Self::load`] returned, so that its next caller need not load it again.
    pub fn keep_replayed(&self, plan: Plan) {
        self.replayed.set(Some(Box::new(plan)));
    }

    /// The events that count, in replay order.
    pub fn events(&self) -> Result<&[Event]> {
        if let Some(events) = self.events.get() {
            return Ok(events);
        }
        let rows = self.journal.rows(&self.journal.cache.rows)?;
        let entries = Chain::new(rows.into_iter().map(|row| row.entry).collect()).entries;
        let position = &self.summary.position;
        let last = entries.last().map(Entry::id);
        if entries.len() != position.events || last != Some(position.head) {
            return Err(self.session().store.report_damage("some of its rows are missing").into());
        }
        Ok(self.events.get_or_init(|| entries.into_iter().map(Event::from).collect()))
    }

    /// As [`Self::events`], but moves the events out.
    pub fn take_events(&mut self) -> Result<Vec<Event>> {
        self.events()?;
        Ok(self.events.take().unwrap_or_default())
    }

    /// The bytes of a blob, or of what a redaction has put in its place. Absent if no copy has
    /// them.
    pub fn blob(&self, hash: BlobHash) -> Option<Vec<u8>> {
        self.journal.blob(hash).map(|blob| blob.bytes)
    }

    /// The text of a recorded version. A version that is absent, lost or not text reads as empty.
    pub fn text(&self, version: Option<Version>) -> String {
        let bytes = version.and_then(|version| self.blob(version.blob)).unwrap_or_default();
        decode(&bytes).map(String::from).unwrap_or_default()
    }

    /// Puts `events`, which led to `plan`, in the store as owed to the journal. They are not
    /// durable until the store commits.
    pub fn add(&mut self, plan: &Plan, events: &[Event]) -> Result<()> {
        assert!(!self.is_rewound, "a past plan is never written");
        self.replayed.take();
        let is_new = self.is_new();
        self.journal.owe(events)?;
        self.summary = plan.summary();
        self.journal.cache.redacted.clone_from(&plan.redacted);
        let is_snapshot_old = self.journal.cache.since_snapshot.len() >= EVENTS_PER_SNAPSHOT;
        if is_new || is_snapshot_old || revises_history(events) {
            self.save_snapshot(plan)?;
        }
        if let Some(known) = self.events.get_mut() {
            known.extend_from_slice(events);
        }
        self.save()
    }

    /// Puts the summary, and what is known about the journal, in the store's open transaction.
    pub fn save(&self) -> Result<()> {
        self.journal.save(Some(&self.summary))
    }

    fn save_snapshot(&mut self, plan: &Plan) -> Result<()> {
        self.journal.cache.since_snapshot = RowSet::default();
        Ok(self.snapshot().save(plan)?)
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot { store: self.session().store, place: &self.journal.place }
    }

    /// What stops every write to this plan, if anything does.
    pub fn obstacle(&self) -> Option<Error> {
        let mut trouble = self.journal.trouble().iter();
        match trouble.find(|trouble| matches!(trouble, Trouble::Unreadable { .. })) {
            Some(unreadable) => Some(unreadable.error(&self.journal)),
            None => self.first_unreadable_event(),
        }
    }

    /// The error for the first event that this version cannot read, if there is such an event.
    pub fn first_unreadable_event(&self) -> Option<Error> {
        let number = self.summary.position.unknown_event?;
        Some(match self.events() {
            Ok(events) => unreadable_event(self.name(), number, events.get(number - 1)),
            Err(failure) => failure,
        })
    }

    /// Fails with [`Self::obstacle`], if there is any.
    pub fn check_writable(&self) -> Result<()> {
        match self.obstacle() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Warns the user of whatever is wrong with the log.
    pub fn warn(&self) {
        self.journal.warn();
        if let Some(error) = self.first_unreadable_event() {
            self.session().env.warn(&error);
        }
    }
}

/// The error for an `event` that cannot be read, which has this `number` in its log.
fn unreadable_event(name: &PlanName, number: usize, event: Option<&Event>) -> Error {
    let plan = name.clone();
    match event.and_then(Event::malformation) {
        Some(source) => ErrorKind::MalformedEvent { plan, number, source }.into(),
        None => ErrorKind::NewerEvent { plan, number }.into(),
    }
}

/// Whether any of `events` changes what earlier events count for, as an undo does.
pub(crate) fn revises_history(events: &[Event]) -> bool {
    events.iter().filter_map(Event::action).any(Action::revises_history)
}
