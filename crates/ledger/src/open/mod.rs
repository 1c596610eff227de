//! One plan, found and brought up to date with its journal.
//!
//! The usual case costs two rows of the store and a `stat` of the journal. The full state and the
//! events are loaded only for the commands that need them.

mod past;
mod snapshot;

use std::collections::BTreeMap;
use std::path::Path;

use planlog_format::{BlobHash, EventId};
use planlog_render::Mark;
use planlog_store::{
    Committed, Counted, Folder, JOURNAL, JournalState, Record, Slot, Stamp, reconcile,
};
use planlog_workflow::{Action, Code, Event, Plan, Summary};
use serde::{Deserialize, Serialize};

use self::snapshot::{Snapshot, VERSION};
use crate::name::quote;
use crate::overtaken::Overtaken;
use crate::session::Session;
use crate::{Error, PlanName, Result, redact, repo};

/// The cached state is written again after this many events; until then they are replayed on it.
const EVENTS_PER_SNAPSHOT: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trust {
    /// Believe stamps and cached states.
    Caches,
    /// Read and compare everything.
    Nothing,
}

pub(crate) struct Open<'s, 'a> {
    pub session: &'s Session<'a>,
    pub name: PlanName,
    pub folder: Folder,
    pub record: Record,
    pub cache: Cache,
    /// The state, if finding the plan has already meant replaying it.
    plan: Option<Plan>,
    events: Option<Vec<Event>>,
}

/// Everything about a plan that can be worked out again.
#[derive(Serialize, Deserialize)]
pub(crate) struct Cache {
    pub summary: Summary,
    rows: u64,
    /// How many rows the cached state covers.
    snapshot_rows: u64,
    pub journal: JournalState,
    pub files: Files,
    /// The blob that stands for each redacted one.
    redacted: BTreeMap<BlobHash, BlobHash>,
}

/// What planlog knows about the files that it last wrote or checked.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Files {
    /// The point in the log that all of them showed.
    pub written: Option<(EventId, Mark)>,
    /// A file that still has its stamp has not been touched since.
    pub stamps: BTreeMap<String, Stamp>,
    /// Why the last attempt to write them failed. The plan is held meanwhile.
    pub failure: Option<String>,
    pub overtaken: Vec<Overtaken>,
}

impl<'s, 'a> Open<'s, 'a> {
    /// Nothing if no folder of that name holds a plan.
    pub fn find(session: &'s Session<'a>, name: &PlanName, trust: Trust) -> Result<Option<Self>> {
        let mut found = Self::locate(session, name, trust)?;
        found.iter_mut().try_for_each(Self::accept_set_aside)?;
        Ok(found)
    }

    fn locate(session: &'s Session<'a>, name: &PlanName, trust: Trust) -> Result<Option<Self>> {
        let record = session.store().record(name.as_str())?;
        let Some((home, folder)) = session.home(name, record.as_ref())? else { return Ok(None) };
        let mut files = Files::default();
        match record {
            Some(record) => {
                let cache = session.store().cached::<Cache>(&record, Slot::Summary, VERSION)?;
                if let Some(cache) = cache.filter(|_| record.home == home) {
                    if trust == Trust::Caches
                        && !cache.journal.is_short
                        && cache.journal.stamp == folder.stamp(JOURNAL)
                    {
                        let (name, folder) = (name.clone(), session.with_memory(folder));
                        return Ok(Some(Self {
                            session,
                            name,
                            folder,
                            record,
                            cache,
                            plan: None,
                            events: None,
                        }));
                    }
                    files = cache.files;
                }
            }
            // A file system that ignores letter case would otherwise match another spelling.
            None if !repo::folder_names(&home)?.iter().any(|found| found == name.as_str()) => {
                return Ok(None);
            }
            None => {}
        }
        Self::reconciled(session, name, &home, files, &session.ledger.git(folder.path()))
    }

    /// Compares the journal in `home` with the store, and replays what counts.
    pub fn reconciled(
        session: &'s Session<'a>,
        name: &PlanName,
        home: &Path,
        files: Files,
        committed: &dyn Committed,
    ) -> Result<Option<Self>> {
        let folder = repo::folder(home, name)?;
        let Counted { record, entries, rows, journal } =
            reconcile(&mut session.store(), name.as_str(), home, &folder, committed)?;
        let events: Vec<_> = entries.into_iter().map(Event::from).collect();
        let Some((record, plan)) = record.zip(Plan::replay(&events)) else {
            return match journal.loss {
                Some(loss) => Err(loss_error(session, name, &folder, &loss, None)),
                None if events.is_empty() => Ok(None),
                None => Err(newer_format(name, 1)),
            };
        };
        let is_there = repo::MARKS.iter().any(|mark| folder.stamp(mark).is_some());
        let folder =
            if is_there { folder } else { repo::folder_on(home, plan.position.shelf, name)? };
        let mut open = Self::new(session, name, folder, record, &plan);
        open.cache = Cache { rows, journal, files, ..open.cache };
        // The recorded spec may have changed, even if the file has not.
        open.cache.files.stamps.remove(plan.position.spec_file.as_str());
        open.take_in_blobs(&plan)?;
        open.save_snapshot(&plan)?;
        open.save_cache()?;
        Ok(Some(Self { plan: Some(plan), events: Some(events), ..open }))
    }

    /// A plan of which nothing has been stored yet.
    pub fn new(
        session: &'s Session<'a>,
        name: &PlanName,
        folder: Folder,
        record: Record,
        plan: &Plan,
    ) -> Self {
        let (journal, files) = Default::default();
        let cache = Cache {
            summary: plan.summary(),
            rows: 0,
            snapshot_rows: 0,
            journal,
            files,
            redacted: plan.redacted.clone(),
        };
        let folder = session.with_memory(folder);
        Self { session, name: name.clone(), folder, record, cache, plan: None, events: None }
    }

    /// The state at the head: the cached one with the newest events on top, else a full replay.
    pub fn load(&mut self) -> Result<Plan> {
        if let Some(plan) = self.plan.take() {
            return Ok(plan);
        }
        let snapshot =
            Snapshot { store: &mut self.session.store(), record: &self.record }.load()?;
        if let Some(mut plan) = snapshot {
            let (newer, _) = self
                .session
                .store()
                .entries_in(&self.record, self.cache.snapshot_rows..u64::MAX)?;
            newer.into_iter().for_each(|entry| plan.apply(&entry.into()));
            if plan.position == self.cache.summary.position {
                return Ok(plan);
            }
        }
        let name = self.name.clone();
        Plan::replay(self.events()?).ok_or_else(|| newer_format(&name, 1))
    }

    /// The events that count, in replay order. Rows that the store has lost come from the journal.
    pub fn events(&mut self) -> Result<&[Event]> {
        if self.events.is_none() {
            let entries = self.session.store().counted(&self.record)?;
            let position = &self.cache.summary.position;
            if (entries.len(), entries.last().map(|e| e.id()))
                != (position.events, Some(position.head))
            {
                return Err(self.session.store().mistrust("some of its rows are missing").into());
            }
            self.events = Some(entries.into_iter().map(Event::from).collect());
        }
        Ok(self.events.as_deref().unwrap_or_default())
    }

    /// Brings the folder in line with the log, trusting only the stamps of planlog's own files.
    pub fn write_out(&mut self) -> Result<Plan> {
        let plan = self.load()?;
        self.align(&plan, &[], Trust::Nothing)?;
        self.save_cache()?;
        Ok(plan)
    }

    pub fn take_events(&mut self) -> Result<Vec<Event>> {
        self.events()?;
        Ok(self.events.take().unwrap_or_default())
    }

    /// A blob, from whichever copy is sound.
    pub fn blob(&self, hash: BlobHash) -> Option<Vec<u8>> {
        let hash = redact::last_replacement(&self.cache.redacted, hash);
        let stored = self.session.store().blob(hash).ok().flatten();
        stored.or_else(|| self.folder.blob(hash))
    }

    fn take_in_blobs(&self, plan: &Plan) -> Result<()> {
        for &hash in plan.blobs.keys() {
            if self.session.store().blob(hash)?.is_some() {
                continue;
            }
            let in_place = || {
                let (name, _) =
                    plan.documents.iter().find(|(_, (version, _))| version.blob == hash)?;
                self.folder
                    .read_document(name.as_str())
                    .ok()?
                    .filter(|bytes| BlobHash::of(bytes) == hash)
            };
            if let Some(bytes) = self.folder.blob(hash).or_else(in_place) {
                self.session.store().put_blob(hash, &bytes)?;
            }
        }
        Ok(())
    }

    /// Stores `events`, which led to `plan`, and makes them durable.
    pub fn commit(&mut self, plan: &Plan, events: &[Event]) -> Result<()> {
        if self.cache.rows == 0 {
            self.session.store().set_record(&self.record)?;
        }
        let entries = events.iter().map(|event| &event.entry);
        self.cache.rows = self.session.store().append(&self.record, self.cache.rows, entries)?;
        self.cache.summary = plan.summary();
        let revised = events.iter().filter_map(Event::action).any(Action::revises_history);
        if revised
            || self.cache.snapshot_rows == 0
            || self.cache.rows - self.cache.snapshot_rows >= EVENTS_PER_SNAPSHOT
        {
            self.save_snapshot(plan)?;
        }
        // If the process ends before the journal has these events, the next one must know.
        let exact = std::mem::take(&mut self.cache.journal.exact);
        self.save_cache()?;
        self.cache.journal.exact = exact;
        self.session.store().commit()?;
        self.events.iter_mut().for_each(|known| known.extend_from_slice(events));
        Ok(())
    }

    fn save_snapshot(&mut self, plan: &Plan) -> Result<()> {
        self.cache.snapshot_rows = self.cache.rows;
        Ok(Snapshot { store: &mut self.session.store(), record: &self.record }.save(plan)?)
    }

    pub fn save_cache(&self) -> Result<()> {
        Ok(self.session.store().cache(&self.record, Slot::Summary, VERSION, &self.cache)?)
    }

    /// What stops every write to this plan, if anything does.
    pub fn obstacle(&self) -> Option<Error> {
        let position = &self.cache.summary.position;
        let loss = self.cache.journal.loss.as_ref();
        let loss = loss.map(|loss| {
            loss_error(self.session, &self.name, &self.folder, loss, Some(position.events))
        });
        loss.or_else(|| position.unknown_event.map(|number| newer_format(&self.name, number)))
    }

    pub fn check_writable(&self) -> Result<()> {
        self.obstacle().map_or(Ok(()), Err)
    }

    /// Tells a reader what a writer would be refused for.
    pub fn warn(&self) {
        let ledger = self.session.ledger;
        if let Some(Error(refusal)) = self.obstacle() {
            ledger.notice(format!("Warning: {}. {}", refusal.message, refusal.hint));
        }
        if self.cache.journal.has_strangers {
            let name = &self.name;
            ledger.notice(format!("Warning: two plans named {name} were merged. `planlog rebuild` gives one of them another name."));
        }
        if let Some(failure) = &self.cache.files.failure {
            let (name, rebuild) = (&self.name, self.name.command("rebuild"));
            ledger.notice(format!("Warning: {name} is held until its files can be written ({failure}). Then run `{rebuild}`."));
        }
    }
}

fn loss_error(
    session: &Session,
    name: &PlanName,
    folder: &Folder,
    loss: &str,
    sound: Option<usize>,
) -> Error {
    let journal = session.ledger.display(&folder.path().join(JOURNAL));
    let message =
        format!("{journal} cannot be read whole, and the store has no other copy: {loss}");
    let path = quote(&journal);
    let mut hint = format!(
        "If git has a sound copy (`git log -- {path}`), add it with `git show REV:{path} >> {path}` and run `{}`.",
        name.command("rebuild")
    );
    if let Some(sound) = sound {
        let fork = name.command(&format!("fork NEW --at {sound}"));
        hint += &format!(" Or go on from the last sound event with `{fork}`.");
    }
    Error::new(Code::Damaged, message, hint)
}

fn newer_format(name: &PlanName, number: usize) -> Error {
    let (program, format) = (env!("CARGO_PKG_VERSION"), planlog_format::VERSION);
    let message = format!(
        "event {number} of {name} has a newer format or an unknown type; this is planlog {program}, which knows format {format}"
    );
    Error::new(
        Code::NewerFormat,
        message,
        "The event is kept. Upgrade planlog to write to this plan.",
    )
}
