//! Removes a string from everything that planlog keeps, and records that it did.
//!
//! The store is replaced first, in one step. If the command is interrupted after that, every
//! command warns that the journal still holds the text, and running it again finishes the files.

mod folders;
mod rivals;

use std::collections::{BTreeMap, HashMap, HashSet};

use planlog_format::{BlobHash, Entry, EventId, Redaction, Tip, ancestry};
use planlog_store::{Access, EventRow};
use planlog_workflow::{Action, Code, DocName, Event, Proposal, Version};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::log::{Found, Listing, PlanLog, Trust};
use crate::needles::Needles;
use crate::reader::PlanReader;
use crate::session::Session;
use crate::write::{Transaction, check_expectation, read_draft, seal};
use crate::{Error, Ledger, PlanName, Result, Writer, input, repair, repo};

/// How many replacements one event lists, to stay within the limit on its size.
const MAPPINGS_PER_EVENT: usize = 3_000;

/// Where a string was, and is no longer.
#[derive(Debug, Default, Serialize)]
pub struct Redacted {
    pub plans: Vec<String>,
    pub events: usize,
    pub blobs: usize,
    /// Files that held it apart from what is recorded.
    pub files: Vec<String>,
}

/// The blobs and the event versions that are to be replaced, in any plan.
#[derive(Default)]
struct Replacements {
    /// The replacement of each blob that has been looked at, if it needs one.
    blobs: HashMap<BlobHash, Option<BlobHash>>,
    new_blobs: BTreeMap<BlobHash, Vec<u8>>,
    /// New hashes for the old ones that events hold.
    hashes: HashMap<String, String>,
    /// The hashes of the event versions that must go.
    replaced: HashSet<EventId>,
}

/// What changes under one name.
struct Change {
    name: String,
    /// The rows that get other bytes.
    rows: Vec<EventRow>,
    made: Redaction,
}

impl Ledger {
    /// `name` says only which plan the writer's expectation is about.
    pub fn redact(
        &self,
        name: Option<&PlanName>,
        secret: &str,
        reason: Option<&str>,
        writer: &Writer,
    ) -> Result<Redacted> {
        let needles = Needles::new(secret)?;
        let writer = writer.unkeyed();
        let reason =
            reason.map(|reason| needles.scrub_text(reason).unwrap_or_else(|| reason.into()));
        self.session(Access::Write, |session| {
            if writer.expect.is_some() {
                check_expectation(&session.choose(name)?.summary.position, &writer)?;
            }
            let mut live = session.open_for_redaction(&needles)?;
            let (mut replacements, mut changes) = (Replacements::default(), Vec::new());
            for name in session.store.names()? {
                let log = live.iter().find(|it| it.name().as_str() == name).map(Transaction::log);
                let mut change = replacements.scrub_plan(session, &name, log, &needles)?;
                change.made.reason.clone_from(&reason);
                if !change.rows.is_empty() || !change.made.blobs.is_empty() {
                    changes.push(change);
                }
            }
            let done = Redacted {
                plans: changes.iter().map(|change| change.name.clone()).collect(),
                events: replacements.replaced.len(),
                blobs: replacements.doomed_blobs().len(),
                files: Vec::new(),
            };
            replacements.store(session, changes, &mut live, &writer)?;
            self.scrub_everywhere(session, live, &needles, &writer, done)
        })
    }
}

impl<'a> Session<'a> {
    /// Every plan that is here, with its journal taken in. One that holds the string must be
    /// writable.
    fn open_for_redaction(&'a self, needles: &Needles) -> Result<Vec<Transaction<'a>>> {
        let mut live = Vec::new();
        for name in self.names()? {
            if needles.is_in(name.as_str().as_bytes()) {
                return Err(structural("a plan's name"));
            }
            let obstacle = match self.journal(&name, Trust::Nothing) {
                Ok(Found::Plan(log)) => match log.obstacle() {
                    Some(obstacle) => obstacle,
                    None => {
                        live.push(Transaction::for_repair(PlanReader::new(log)?)?);
                        continue;
                    }
                },
                Ok(Found::Nothing(journal)) => match journal.trouble().first() {
                    Some(trouble) if !journal.listing.segments.is_empty() => {
                        trouble.error(&journal)
                    }
                    _ => continue,
                },
                Err(error) => error,
            };
            self.store.check()?;
            let files = repo::folder(&self.here.root, &name)?;
            let holds_it = match Listing::of(&files).and_then(|listing| listing.read(&files)) {
                Ok(segments) => segments.iter().any(|(_, bytes)| needles.is_in(bytes)),
                Err(error) => error.0.code == Code::Io,
            };
            if holds_it {
                return Err(obstacle);
            }
            self.ledger
                .notice(format!("Warning: the files of {name} were not searched: {obstacle}"));
        }
        Ok(live)
    }
}

/// Records what a journal's redactions still need before its files can be written whole: that rival
/// versions are merged, and that each replacement is vouched for.
pub(crate) fn complete_redactions<'a>(log: PlanLog<'a>, writer: &Writer) -> Result<Found<'a>> {
    let (session, rivals) = (log.session(), &repair::repairs(&log.journal).rivals);
    let mut made = unvouched(log.events()?);
    if rivals.is_empty() && made.events.is_empty() {
        return Ok(Found::Plan(log));
    }
    let mut replacements = Replacements::default();
    let mut merged = HashMap::<EventId, Entry>::new();
    for rival in rivals {
        let counted = log.events()?.iter().find(|event| event.id() == rival.id());
        if let Some(winner) = merged.get(&rival.id()).or(counted.map(|event| &event.entry)) {
            let both = rivals::merge(&log.journal, winner, rival, &mut replacements);
            merged.insert(rival.id(), both);
        }
        made.reason = Some("redactions from two clones were combined".into());
    }
    made.events.extend(merged.iter().map(|(id, entry)| (*id, entry.hash())));
    made.blobs.extend(replacements.blobs.iter().filter_map(|(old, new)| Some((*old, (*new)?))));

    let name = log.name().to_string();
    let rows = replacements.replace_rows(session.store.all_events(&name)?, &merged);
    let mut live = [Transaction::for_repair(PlanReader::new(log)?)?];
    replacements.store(session, vec![Change { name, rows, made }], &mut live, writer)?;
    let [transaction] = live;
    write_redaction(transaction)
}

/// Opens a plan again whose store has been redacted. The redaction goes into the journal before any
/// line that it vouches for.
fn write_redaction(transaction: Transaction<'_>) -> Result<Found<'_>> {
    match transaction.into_reader().log.journal.reopen()? {
        Found::Plan(mut log) if log.journal.is_owed_events() => {
            crate::folder::write_owed(&mut log)?;
            log.save()?;
            log.journal.reopen()
        }
        found => Ok(found),
    }
}

impl Replacements {
    /// What changes under one name. Events that do not count here are redacted too, since the store
    /// has them. `log` is the plan that has the name in this checkout.
    fn scrub_plan(
        &mut self,
        session: &Session,
        name: &str,
        log: Option<&PlanLog>,
        needles: &Needles,
    ) -> Result<Change> {
        let rows = session.store.all_events(name)?;
        // Of an event's versions, the one that counts is scrubbed, or else one that was redacted.
        let mut current = BTreeMap::new();
        let counted = log.map(PlanLog::events).transpose()?.unwrap_or_default();
        let stored = || rows.iter().map(|row| &row.entry);
        let replaced = stored().filter(|entry| entry.is_replacement());
        for entry in stored().chain(replaced).chain(counted.iter().map(|event| &event.entry)) {
            current.insert(entry.id(), entry);
        }

        let (mut made, mut new) = (Redaction::default(), HashMap::new());
        let events: Vec<_> = current.values().map(|entry| Event::from((*entry).clone())).collect();
        for (name, version) in events.iter().filter_map(Event::action).flat_map(named_versions) {
            self.scrub_blob(session, name, version, needles)?;
            made.blobs.extend(self.blobs[&version.blob].map(|new| (version.blob, new)));
        }
        for event in &events {
            if let Some(replacement) = self.scrub_event(event, needles)? {
                made.events.insert(event.id(), replacement.hash());
                new.insert(event.id(), replacement);
            }
        }
        for older in stored().filter(|entry| entry.hash() != current[&entry.id()].hash()) {
            if needles.is_in(older.json().as_bytes()) {
                new.entry(older.id()).or_insert_with(|| current[&older.id()].clone());
            }
        }
        Ok(Change { name: name.into(), rows: self.replace_rows(rows, &new), made })
    }

    /// Those of `rows` that hold another version of an event than `new` has, with that one instead.
    fn replace_rows(
        &mut self,
        rows: Vec<EventRow>,
        new: &HashMap<EventId, Entry>,
    ) -> Vec<EventRow> {
        let mut changed = Vec::new();
        for row in rows {
            if let Some(entry) = new.get(&row.entry.id())
                && entry.hash() != row.entry.hash()
            {
                self.replaced.insert(row.entry.hash());
                changed.push(EventRow { entry: entry.clone(), ..row });
            }
        }
        changed
    }

    fn scrub_blob(
        &mut self,
        session: &Session,
        name: Option<&DocName>,
        old: &Version,
        needles: &Needles,
    ) -> Result<()> {
        if self.blobs.contains_key(&old.blob) {
            return Ok(());
        }
        let bytes = session.store.blob(old.blob)?.unwrap_or_default();
        self.blobs.insert(old.blob, None);
        if let Some(clean) = needles.scrub(&bytes) {
            self.replace_blob(name, old, &bytes, clean);
        }
        Ok(())
    }

    /// Has `new` take the place of a version's `bytes`, with every hash that is made of them.
    fn replace_blob(&mut self, name: Option<&DocName>, old: &Version, bytes: &[u8], new: Vec<u8>) {
        let blob = BlobHash::of(&new);
        let draft = name.and_then(|name| read_draft(name, new.clone(), None).ok());
        let text = draft.map_or_else(|| input::text_hash(&new), |(draft, _)| draft.version.text);
        let [old_sum, new_sum] = [bytes, &new].map(|bytes| {
            planlog_documents::read_spec(&planlog_documents::decode(bytes).ok()?).checksum
        });
        self.hashes.extend(old_sum.zip(new_sum));
        self.hashes.insert(old.text.to_string(), text.to_string());
        self.hashes.insert(old.blob.to_string(), blob.to_string());
        if blob != old.blob {
            self.blobs.insert(old.blob, Some(blob));
            self.new_blobs.insert(blob, new);
        }
    }

    fn doomed_blobs(&self) -> HashSet<BlobHash> {
        self.blobs.iter().filter(|(_, new)| new.is_some()).map(|(old, _)| *old).collect()
    }

    /// The event with its `data` scrubbed, and every other byte as it was.
    fn scrub_event(&self, event: &Event, needles: &Needles) -> Result<Option<Entry>> {
        let mut data = data_of(&event.entry);
        let follows_blobs = !event.entry.is_of_type("redaction");
        let changed =
            !event.entry.is_of_type("sealed") && self.scrub(&mut data, needles, follows_blobs);
        let new = if changed { with_data(&event.entry, &data) } else { Some(event.entry.clone()) };
        if new.as_ref().is_some_and(|entry| needles.is_in(entry.json().as_bytes())) {
            return Err(structural("an actor, a key, a file's name or an id"));
        }
        let is_whole = |entry: &Entry| {
            Event::from(entry.clone()).action().is_some() == event.action().is_some()
        };
        match new {
            _ if !changed => Ok(None),
            Some(entry) if is_whole(&entry) => Ok(Some(entry)),
            _ => Err(structural("one of the workflow's own words")),
        }
    }

    /// Says whether anything in `value` was changed.
    fn scrub(&self, value: &mut Value, needles: &Needles, follows_blobs: bool) -> bool {
        let inner: Vec<&mut Value> = match value {
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(fields) => fields.values_mut().collect(),
            Value::String(text) => {
                let new = match self.hashes.get(text) {
                    Some(hash) if follows_blobs && hash != text => Some(hash.clone()),
                    _ => needles.scrub_text(text),
                };
                return new.map(|new| *text = new).is_some();
            }
            _ => return false,
        };
        let mut changed = false;
        for value in inner {
            changed |= self.scrub(value, needles, follows_blobs);
        }
        changed
    }

    /// Makes the changes in the store, in one step. Each plan that is `live` gets its redaction.
    fn store(
        self,
        session: &Session,
        changes: Vec<Change>,
        live: &mut [Transaction],
        writer: &Writer,
    ) -> Result<()> {
        // Nothing is put in the store until every event has been made.
        let mut recorded = Vec::new();
        for transaction in live {
            if let Some(change) = changes.iter().find(|it| it.name == transaction.name().as_str()) {
                let plan = transaction.log().load()?;
                let events = events(session, writer, &plan.position.tip(), change.made.clone())?;
                recorded.push((transaction, plan, events));
            }
        }
        for (transaction, plan, events) in recorded {
            transaction.stage(plan, &events, &BTreeMap::new())?;
        }
        for (hash, bytes) in &self.new_blobs {
            session.store.put_blob(*hash, bytes)?;
        }
        for Change { name, rows, .. } in &changes {
            let rows = rows.iter().map(|row| (row.number, &row.entry, row.segment.as_deref()));
            session.store.put_events(name, rows)?;
        }
        let names: Vec<_> = changes.iter().map(|change| change.name.as_str()).collect();
        // The rows are replaced already. One plan's old version may be another's new one.
        Ok(session.store.purge(&names, &HashSet::new(), &self.doomed_blobs())?)
    }
}

#[derive(Deserialize)]
struct Body<'a> {
    #[serde(borrow)]
    data: &'a RawValue,
}

fn raw_data(entry: &Entry) -> &str {
    serde_json::from_str::<Body>(entry.json()).map_or("null", |body| body.data.get())
}

fn data_of(entry: &Entry) -> Value {
    serde_json::from_str(raw_data(entry)).unwrap_or_default()
}

fn with_data(entry: &Entry, data: &Value) -> Option<Entry> {
    let json = entry.json().replacen(raw_data(entry), &data.to_string(), 1);
    Entry::from_parts(entry.id(), EventId::of(json.as_bytes()), &json).ok()
}

/// Whether the redaction that made `newer` had seen the one that made `older`.
pub(crate) fn was_built_on(events: &[Event], older: &Entry, newer: &Entry) -> bool {
    let makers = |version: &Entry| -> Vec<_> {
        let makes = |made: Redaction| made.events.get(&version.id()) == Some(&version.hash());
        events
            .iter()
            .filter(|it| Redaction::of(&it.entry).is_some_and(makes))
            .map(Event::id)
            .collect()
    };
    let seen = ancestry(events.iter().map(|event| &event.entry), &makers(newer));
    makers(older).iter().all(|maker| seen.contains(maker))
}

/// The replacements in `log` that no redaction in it vouches for, as in a copy that was cut off
/// before the redaction came.
pub(crate) fn unvouched(log: &[Event]) -> Redaction {
    let entries = || log.iter().map(|event| &event.entry);
    let replacements = entries().filter(|entry| entry.is_replacement());
    let mut events: BTreeMap<_, _> = replacements.map(|it| (it.id(), it.hash())).collect();
    for made in entries().filter_map(Redaction::of) {
        events.retain(|id, hash| made.events.get(id) != Some(hash));
    }
    let reason = Some("carried over from a later redaction".into());
    Redaction { events, reason, ..Redaction::default() }
}

/// Each version that an action names, with its name if it is a document.
fn named_versions(action: &Action) -> impl Iterator<Item = (Option<&DocName>, &Version)> {
    action.versions().map(move |version| {
        let mut documents = action.documents().into_iter().flatten();
        (documents.find(|(_, known)| *known == version).map(|(name, _)| name), version)
    })
}

/// The events that record `made`, on top of `tip`. There are none if it replaced nothing.
pub(crate) fn events(
    session: &Session,
    writer: &Writer,
    tip: &Tip,
    made: Redaction,
) -> Result<Vec<Event>> {
    let Redaction { events: mut left, mut blobs, reason } = made;
    let (mut recorded, mut tip, writer) = (Vec::new(), tip.clone(), writer.unkeyed());
    fn some<K: Ord, V>(map: &mut BTreeMap<K, V>) -> BTreeMap<K, V> {
        std::iter::from_fn(|| map.pop_first()).take(MAPPINGS_PER_EVENT).collect()
    }
    while !left.is_empty() || !blobs.is_empty() {
        let part =
            Redaction { events: some(&mut left), blobs: some(&mut blobs), reason: reason.clone() };
        let proposal = Proposal { action: Action::Redaction(part), causes: Vec::new() };
        let event = seal(session, &writer, &tip, proposal, &[])?;
        tip = tip.after(&event.entry);
        recorded.push(event);
    }
    Ok(recorded)
}

fn structural(what: &str) -> Error {
    let message =
        format!("that text is also part of {what}, which cannot be redacted; nothing was changed");
    Error::new(
        Code::Invalid,
        message,
        "Give a longer stretch of the text, which occurs only where it should go.",
    )
}

/// The blob that stands for `hash` after every redaction. A forged map may go in a circle.
pub(crate) fn last_replacement(map: &BTreeMap<BlobHash, BlobHash>, hash: BlobHash) -> BlobHash {
    let replacements = std::iter::successors(Some(hash), |hash| map.get(hash).copied());
    replacements.take(map.len() + 1).last().unwrap_or(hash)
}
