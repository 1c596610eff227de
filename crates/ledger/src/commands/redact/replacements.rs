//! Works out which events and blobs a redaction replaces, and with what.

use std::collections::{BTreeMap, HashMap, HashSet};

use planlog_format::{BlobHash, Entry, EventId, Redaction};
use planlog_store::EventRow;
use planlog_workflow::{Action, DocName, Event, Version};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::cannot_be_redacted;
use super::record::redaction_events;
use crate::env::identity::Writer;
use crate::error::Result;
use crate::log::{PlanLog, Session};
use crate::text::input;
use crate::text::patterns::Patterns;
use crate::write::{Transaction, read_draft};

/// The blobs and the event versions that are to be replaced, in any plan.
#[derive(Default)]
pub(super) struct Replacements {
    /// Each blob that has been looked at, with its replacement if it needs one.
    blobs: HashMap<BlobHash, Option<BlobHash>>,
    /// The bytes of those replacements.
    new_blobs: BTreeMap<BlobHash, Vec<u8>>,
    /// Each hash that was made from a replaced blob, with the same kind of hash of its replacement.
    /// They are text, as events hold them.
    pub new_hashes: HashMap<String, String>,
    /// The hashes of the event versions that are replaced.
    pub replaced_events: HashSet<EventId>,
}

/// What a redaction changes in the store under one plan's name.
pub(super) struct PlanChange {
    pub plan: String,
    /// The rows that get other bytes, with those bytes.
    pub rows: Vec<EventRow>,
    /// What the plan's redaction event is to record.
    pub redaction: Redaction,
}

impl Replacements {
    /// Works out the change to all that the store has under `name`, including events that do not
    /// count in this checkout. `log` is the plan that has the name here, if there is one.
    pub(super) fn scrub_plan(
        &mut self,
        session: &Session,
        name: &str,
        log: Option<&PlanLog>,
        patterns: &Patterns,
    ) -> Result<PlanChange> {
        let rows = session.store.all_events(name)?;
        let counted = match log {
            Some(log) => log.events()?,
            None => &[],
        };
        let current = current_versions(&rows, counted);
        let events: Vec<_> = current.values().map(|entry| Event::from((*entry).clone())).collect();

        // Blobs come first, since the events hold their hashes.
        let mut redaction = Redaction::default();
        for action in events.iter().filter_map(Event::action) {
            for (document, version) in named_versions(action) {
                if let Some(new_blob) = self.scrub_blob(session, document, version, patterns)? {
                    redaction.blobs.insert(version.blob, new_blob);
                }
            }
        }
        let mut new_entries = HashMap::new();
        for event in &events {
            if let Some(replacement) = self.scrub_event(event, patterns)? {
                redaction.events.insert(event.id(), replacement.hash());
                new_entries.insert(event.id(), replacement);
            }
        }
        // An older version may hold the text even though the current one does not.
        for EventRow { entry, .. } in &rows {
            let current = current[&entry.id()];
            if entry.hash() != current.hash() && patterns.is_in(entry.json().as_bytes()) {
                new_entries.entry(entry.id()).or_insert_with(|| current.clone());
            }
        }
        let rows = self.replace_rows(rows, &new_entries);
        Ok(PlanChange { plan: name.into(), rows, redaction })
    }

    /// The rows whose event has another version in `new`, each with that version put in.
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
                self.replaced_events.insert(row.entry.hash());
                changed.push(EventRow { entry: entry.clone(), ..row });
            }
        }
        changed
    }

    /// Returns the hash of the blob's replacement, if it needs one. Each blob is read only once.
    fn scrub_blob(
        &mut self,
        session: &Session,
        name: Option<&DocName>,
        old: &Version,
        patterns: &Patterns,
    ) -> Result<Option<BlobHash>> {
        if let Some(known) = self.blobs.get(&old.blob) {
            return Ok(*known);
        }
        let bytes = session.store.blob(old.blob)?.unwrap_or_default();
        self.blobs.insert(old.blob, None);
        if let Some(clean) = patterns.scrub(&bytes) {
            self.replace_blob(name, old, &bytes, clean);
        }
        Ok(self.blobs[&old.blob])
    }

    /// Notes that `new_bytes` replace the version `old`, and works out every hash that changes with
    /// them. `name` is absent unless the version is a document's.
    pub(super) fn replace_blob(
        &mut self,
        name: Option<&DocName>,
        old: &Version,
        old_bytes: &[u8],
        new_bytes: Vec<u8>,
    ) {
        let new_blob = BlobHash::of(&new_bytes);
        let document = name.and_then(|name| read_draft(name, new_bytes.clone(), None).ok());
        let new_text_hash = match document {
            Some((facts, _)) => facts.version.text,
            None => input::text_hash(&new_bytes),
        };
        if let (Some(old), Some(new)) = (spec_checksum(old_bytes), spec_checksum(&new_bytes)) {
            self.new_hashes.insert(old, new);
        }
        self.new_hashes.insert(old.text.to_string(), new_text_hash.to_string());
        self.new_hashes.insert(old.blob.to_string(), new_blob.to_string());
        if new_blob != old.blob {
            self.blobs.insert(old.blob, Some(new_blob));
            self.new_blobs.insert(new_blob, new_bytes);
        }
    }

    /// Each blob that is replaced, with its replacement.
    pub(super) fn blob_mappings(&self) -> impl Iterator<Item = (BlobHash, BlobHash)> {
        self.blobs.iter().filter_map(|(old, new)| Some((*old, (*new)?)))
    }

    pub(super) fn replaced_blobs(&self) -> HashSet<BlobHash> {
        self.blob_mappings().map(|(old, _)| old).collect()
    }

    /// The event with its `data` scrubbed and every other byte as it was, or `None` if it needs no
    /// change. It fails if the text would remain, or if the event could no longer be read.
    fn scrub_event(&self, event: &Event, patterns: &Patterns) -> Result<Option<Entry>> {
        let entry = &event.entry;
        let mut data = data_of(entry);
        // An earlier redaction must go on naming the blobs that it replaced.
        let renews_hashes = !entry.is_of_type("redaction");
        let is_changed =
            !entry.is_of_type("sealed") && self.scrub_value(&mut data, patterns, renews_hashes);
        if !is_changed {
            check_text_is_gone(entry, patterns)?;
            return Ok(None);
        }
        if let Some(replacement) = with_data(entry, &data) {
            check_text_is_gone(&replacement, patterns)?;
            let is_known_type = Event::from(replacement.clone()).action().is_some();
            if is_known_type == event.action().is_some() {
                return Ok(Some(replacement));
            }
        }
        Err(cannot_be_redacted("one of the workflow's own words"))
    }

    /// Scrubs every string in `value`, and returns whether any was changed.
    fn scrub_value(&self, value: &mut Value, patterns: &Patterns, renews_hashes: bool) -> bool {
        let mut is_changed = false;
        match value {
            Value::Array(items) => {
                for item in items {
                    is_changed |= self.scrub_value(item, patterns, renews_hashes);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    is_changed |= self.scrub_value(field, patterns, renews_hashes);
                }
            }
            Value::String(text) => {
                let replacement = match self.new_hashes.get(text) {
                    Some(hash) if renews_hashes && hash != text => Some(hash.clone()),
                    _ => patterns.scrub_text(text),
                };
                if let Some(replacement) = replacement {
                    *text = replacement;
                    is_changed = true;
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
        is_changed
    }

    /// Makes the changes in the store, in one step. Each changed plan that is open in one of
    /// `transactions` also gets its redaction event.
    pub(super) fn store(
        self,
        session: &Session,
        changes: &[PlanChange],
        transactions: &mut [Transaction],
        writer: &Writer,
    ) -> Result<()> {
        // Nothing is put in the store until every event has been made.
        let mut recorded = Vec::new();
        for transaction in transactions {
            let name = transaction.name().as_str();
            if let Some(change) = changes.iter().find(|change| change.plan == name) {
                let plan = transaction.log().load()?;
                let tip = plan.position.tip();
                let events = redaction_events(session, writer, &tip, change.redaction.clone())?;
                recorded.push((transaction, plan, events));
            }
        }
        for (transaction, plan, events) in recorded {
            transaction.stage(plan, &events, &BTreeMap::new())?;
        }
        for (hash, bytes) in &self.new_blobs {
            session.store.put_blob(*hash, bytes)?;
        }
        for PlanChange { plan, rows, .. } in changes {
            let rows = rows.iter().map(|row| (row.number, &row.entry, row.segment.as_deref()));
            session.store.put_events(plan, rows)?;
        }
        let names: Vec<_> = changes.iter().map(|change| change.plan.as_str()).collect();
        // No event is purged by hash: the rows are replaced already, and one plan's old version
        // may be another plan's new one.
        Ok(session.store.purge(&names, &HashSet::new(), &self.replaced_blobs())?)
    }
}

/// The version of each event that is to be scrubbed: the one that counts in this checkout, or else
/// one that an earlier redaction made, or else the last that was stored.
fn current_versions<'a>(
    rows: &'a [EventRow],
    counted: &'a [Event],
) -> BTreeMap<EventId, &'a Entry> {
    let stored = rows.iter().map(|row| &row.entry);
    let redacted = stored.clone().filter(|entry| entry.is_replacement());
    let mut current = BTreeMap::new();
    for entry in stored.chain(redacted).chain(counted.iter().map(|event| &event.entry)) {
        current.insert(entry.id(), entry);
    }
    current
}

/// Refuses an entry that holds the text outside the strings that can be scrubbed.
fn check_text_is_gone(entry: &Entry, patterns: &Patterns) -> Result<()> {
    if patterns.is_in(entry.json().as_bytes()) {
        return Err(cannot_be_redacted("an actor, a key, a file's name or an id"));
    }
    Ok(())
}

/// The checksum of the work units, if the bytes are a spec that has any.
fn spec_checksum(bytes: &[u8]) -> Option<String> {
    let text = planlog_documents::decode(bytes).ok()?;
    planlog_documents::read_spec(&text).checksum
}

/// The JSON of an entry's `data`, exactly as it is written.
fn raw_data(entry: &Entry) -> &str {
    #[derive(Deserialize)]
    struct Body<'a> {
        #[serde(borrow)]
        data: &'a RawValue,
    }
    serde_json::from_str::<Body>(entry.json()).map_or("null", |body| body.data.get())
}

pub(super) fn data_of(entry: &Entry) -> Value {
    serde_json::from_str(raw_data(entry)).unwrap_or_default()
}

/// The entry with the same id and other `data`, or `None` if that is no valid entry.
pub(super) fn with_data(entry: &Entry, data: &Value) -> Option<Entry> {
    let json = entry.json().replacen(raw_data(entry), &data.to_string(), 1);
    Entry::from_parts(entry.id(), EventId::of(json.as_bytes()), &json).ok()
}

/// Each version that an action brings into the plan, with its name if it is a document.
pub(super) fn named_versions(
    action: &Action,
) -> impl Iterator<Item = (Option<&DocName>, &Version)> {
    action.versions().map(move |version| {
        let mut documents = action.documents().into_iter().flatten();
        (documents.find(|(_, known)| *known == version).map(|(name, _)| name), version)
    })
}
