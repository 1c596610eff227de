//! Works out which events and blobs a redaction replaces, and with what.

use std::collections::{BTreeMap, HashMap, HashSet};

use planlog_format::{BlobHash, Entry, EventId, Redaction};
use planlog_store::EventRow;
use planlog_workflow::{Action, DocName, Event, Version};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{events, structural};
use crate::env::identity::Writer;
use crate::error::Result;
use crate::log::{PlanLog, Session};
use crate::text::input;
use crate::text::patterns::Patterns;
use crate::write::{Transaction, read_draft};

/// The blobs and the event versions that are to be replaced, in any plan.
#[derive(Default)]
pub(super) struct Replacements {
    /// The replacement of each blob that has been looked at, if it needs one.
    pub blobs: HashMap<BlobHash, Option<BlobHash>>,
    new_blobs: BTreeMap<BlobHash, Vec<u8>>,
    /// New hashes for the old ones that events hold.
    pub hashes: HashMap<String, String>,
    /// The hashes of the event versions that must go.
    pub replaced: HashSet<EventId>,
}

/// What changes under one name.
pub(super) struct Change {
    pub name: String,
    /// The rows that get other bytes.
    pub rows: Vec<EventRow>,
    pub made: Redaction,
}

impl Replacements {
    /// What changes under one name. Events that do not count here are redacted too, since the store
    /// has them. `log` is the plan that has the name in this checkout.
    pub(super) fn scrub_plan(
        &mut self,
        session: &Session,
        name: &str,
        log: Option<&PlanLog>,
        patterns: &Patterns,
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
            self.scrub_blob(session, name, version, patterns)?;
            made.blobs.extend(self.blobs[&version.blob].map(|new| (version.blob, new)));
        }
        for event in &events {
            if let Some(replacement) = self.scrub_event(event, patterns)? {
                made.events.insert(event.id(), replacement.hash());
                new.insert(event.id(), replacement);
            }
        }
        for older in stored().filter(|entry| entry.hash() != current[&entry.id()].hash()) {
            if patterns.is_in(older.json().as_bytes()) {
                new.entry(older.id()).or_insert_with(|| current[&older.id()].clone());
            }
        }
        Ok(Change { name: name.into(), rows: self.replace_rows(rows, &new), made })
    }

    /// Those of `rows` that hold another version of an event than `new` has, with that one instead.
    pub(super) fn replace_rows(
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
        patterns: &Patterns,
    ) -> Result<()> {
        if self.blobs.contains_key(&old.blob) {
            return Ok(());
        }
        let bytes = session.store.blob(old.blob)?.unwrap_or_default();
        self.blobs.insert(old.blob, None);
        if let Some(clean) = patterns.scrub(&bytes) {
            self.replace_blob(name, old, &bytes, clean);
        }
        Ok(())
    }

    /// Has `new` take the place of a version's `bytes`, with every hash that is made of them.
    pub(super) fn replace_blob(
        &mut self,
        name: Option<&DocName>,
        old: &Version,
        bytes: &[u8],
        new: Vec<u8>,
    ) {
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

    pub(super) fn doomed_blobs(&self) -> HashSet<BlobHash> {
        self.blobs.iter().filter(|(_, new)| new.is_some()).map(|(old, _)| *old).collect()
    }

    /// The event with its `data` scrubbed, and every other byte as it was.
    fn scrub_event(&self, event: &Event, patterns: &Patterns) -> Result<Option<Entry>> {
        let mut data = data_of(&event.entry);
        let follows_blobs = !event.entry.is_of_type("redaction");
        let changed =
            !event.entry.is_of_type("sealed") && self.scrub(&mut data, patterns, follows_blobs);
        let new = if changed { with_data(&event.entry, &data) } else { Some(event.entry.clone()) };
        if new.as_ref().is_some_and(|entry| patterns.is_in(entry.json().as_bytes())) {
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
    fn scrub(&self, value: &mut Value, patterns: &Patterns, follows_blobs: bool) -> bool {
        let inner: Vec<&mut Value> = match value {
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(fields) => fields.values_mut().collect(),
            Value::String(text) => {
                let new = match self.hashes.get(text) {
                    Some(hash) if follows_blobs && hash != text => Some(hash.clone()),
                    _ => patterns.scrub_text(text),
                };
                return new.map(|new| *text = new).is_some();
            }
            _ => return false,
        };
        let mut changed = false;
        for value in inner {
            changed |= self.scrub(value, patterns, follows_blobs);
        }
        changed
    }

    /// Makes the changes in the store, in one step. Each plan that is `live` gets its redaction.
    pub(super) fn store(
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

pub(super) fn data_of(entry: &Entry) -> Value {
    serde_json::from_str(raw_data(entry)).unwrap_or_default()
}

pub(super) fn with_data(entry: &Entry, data: &Value) -> Option<Entry> {
    let json = entry.json().replacen(raw_data(entry), &data.to_string(), 1);
    Entry::from_parts(entry.id(), EventId::of(json.as_bytes()), &json).ok()
}

/// Each version that an action names, with its name if it is a document.
pub(super) fn named_versions(
    action: &Action,
) -> impl Iterator<Item = (Option<&DocName>, &Version)> {
    action.versions().map(move |version| {
        let mut documents = action.documents().into_iter().flatten();
        (documents.find(|(_, known)| *known == version).map(|(name, _)| name), version)
    })
}
