//! Removes a string from everything that planlog keeps, and records that it did.
//!
//! The store is replaced first, in one step. If the command is interrupted after that, the next
//! write brings the journals in line, and running it again finishes the other files.

mod folders;

use std::collections::{BTreeMap, HashMap, HashSet};

use planlog_format::{BlobHash, Chain, Entry, EventId, Redaction};
use planlog_store::{Access, JOURNAL, Record};
use planlog_workflow::{Action, Code, DocName, Event, Proposal, Version};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::needles::Needles;
use crate::open::{Open, Trust};
use crate::session::Session;
use crate::{Error, Ledger, PlanName, Result, Writer, facts, repo};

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

/// One redaction across all logs.
struct Job<'j, 's> {
    session: &'j Session<'s>,
    needles: &'j Needles,
    /// The replacement of each blob that has been looked at, if it needs one.
    blobs: HashMap<BlobHash, Option<BlobHash>>,
    /// New hashes for the old ones that events hold.
    hashes: HashMap<String, String>,
    /// The hashes of the event versions that must go.
    replaced: HashSet<EventId>,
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
                crate::propose::check_expectation(
                    &session.choose(name)?.cache.summary.position,
                    &writer,
                )?;
            }
            let live = session.open_for_redaction(&needles)?;
            let (blobs, hashes, replaced) = Default::default();
            let (mut job, mut done) =
                (Job { session, needles: &needles, blobs, hashes, replaced }, Redacted::default());
            let records = session.store().all_records()?;
            let changes = records
                .iter()
                .map(|record| job.plan(record, &writer, &reason))
                .collect::<Result<Vec<_>>>()?;
            // Nothing is put in the store until every log is known to be redactable.
            for (record, (next_row, entries, blobs)) in records.iter().zip(changes) {
                blobs
                    .iter()
                    .try_for_each(|bytes| session.store().put_blob(BlobHash::of(bytes), bytes))?;
                session.store().append(record, next_row, &entries)?;
                done.plans.extend((!entries.is_empty()).then(|| record.name.clone()));
            }
            let blobs: HashSet<_> =
                job.blobs.iter().filter(|(_, new)| new.is_some()).map(|(old, _)| *old).collect();
            (done.events, done.blobs) = (job.replaced.len(), blobs.len());
            session.store().purge(&job.replaced, &blobs)?;

            self.scrub_everywhere(session, live, &needles, done)
        })
    }
}

impl<'s> Session<'s> {
    /// Every plan that has a folder, with its journal taken in. One that holds the string must be
    /// writable.
    fn open_for_redaction(&self, needles: &Needles) -> Result<Vec<Open<'_, 's>>> {
        let mut live = Vec::new();
        for name in self.names()? {
            if needles.is_in(name.as_str().as_bytes()) {
                return Err(structural("a plan's name"));
            }
            let matters = match repo::folder(&self.ledger.repo.checkout, &name)?.read(JOURNAL) {
                Err(error @ planlog_store::Error::Io { .. }) => return Err(error.into()),
                journal => journal.ok().flatten().is_some_and(|bytes| needles.is_in(&bytes)),
            };
            let pass_over = |error: Error| {
                if matters {
                    return Err(error);
                }
                self.ledger
                    .notice(format!("Warning: the files of {name} were not searched: {error}"));
                Ok(self.store().check()?)
            };
            match Open::find(self, &name, Trust::Caches) {
                Ok(Some(open)) => match open.obstacle() {
                    Some(error) => pass_over(error)?,
                    None => live.push(open),
                },
                Ok(None) => {}
                Err(error) => pass_over(error)?,
            }
        }
        Ok(live)
    }
}

impl Job<'_, '_> {
    /// What one log gains: its next free row, the replacements with the events that vouch for
    /// them, and new blobs. Events that are set aside are redacted too.
    fn plan(
        &mut self,
        record: &Record,
        writer: &Writer,
        reason: &Option<String>,
    ) -> Result<(u64, Vec<Entry>, Vec<Vec<u8>>)> {
        let (entries, next_row) = self.session.store().entries(record)?;
        let mut chain = Chain::new(entries);
        self.replaced.extend(
            chain
                .superseded
                .iter()
                .filter(|old| self.needles.is_in(old.json().as_bytes()))
                .map(Entry::hash),
        );
        let mut made = Redaction { reason: reason.clone(), ..Redaction::default() };
        let (mut added, mut blobs) = (Vec::new(), Vec::new());
        for event in chain.entries.iter().chain(&chain.orphans).cloned().map(Event::from) {
            for (name, version) in event.action().into_iter().flat_map(named_versions) {
                blobs.extend(self.blob(name, version)?);
                made.blobs.extend(self.blobs[&version.blob].map(|new| (version.blob, new)));
            }
            if let Some(replacement) = self.event(&event)? {
                self.replaced.insert(event.entry.hash());
                made.events.insert(event.id(), replacement.hash());
                added.push(replacement);
            }
        }
        let counted = Chain::new(self.session.store().counted(record)?);
        chain = if counted.entries.is_empty() { chain } else { counted };
        added.extend(
            events(self.session, writer, &chain.heads(), made)?
                .into_iter()
                .map(|event| event.entry),
        );
        Ok((next_row, added, blobs))
    }

    /// The replacement of a blob that holds the string, the first time that it is met.
    fn blob(&mut self, name: Option<&DocName>, old: &Version) -> Result<Option<Vec<u8>>> {
        if self.blobs.contains_key(&old.blob) {
            return Ok(None);
        }
        let bytes = self.session.store().blob(old.blob)?.unwrap_or_default();
        let clean = self.needles.scrub(&bytes);
        self.blobs.insert(old.blob, clean.as_deref().map(BlobHash::of));
        let Some(clean) = clean else { return Ok(None) };
        let read = name.and_then(|name| facts::read(name, clean.clone(), None).ok());
        let text = read.map_or_else(|| facts::text_hash(&clean), |(draft, _)| draft.version.text);
        let [old_sum, new_sum] = [&bytes, &clean].map(|bytes| {
            planlog_documents::read_spec(&planlog_documents::decode(bytes).ok()?).checksum
        });
        self.hashes.extend(old_sum.zip(new_sum).filter(|(old, new)| old != new));
        self.hashes.extend(
            [(old.text, text), (old.blob, BlobHash::of(&clean))]
                .map(|(a, b)| (a.to_string(), b.to_string())),
        );
        Ok(Some(clean))
    }

    /// The event with its `data` scrubbed, and every other byte as it was.
    fn event(&self, event: &Event) -> Result<Option<Entry>> {
        #[derive(Deserialize)]
        struct Body<'a> {
            #[serde(borrow)]
            data: &'a RawValue,
        }
        let json = event.entry.json();
        let raw = serde_json::from_str::<Body>(json).map_or("null", |body| body.data.get());
        let mut data: Value = serde_json::from_str(raw).unwrap_or_default();
        let changed = !event.entry.is_of_type("sealed")
            && self.scrub(&mut data, !event.entry.is_of_type("redaction"));
        let json = if changed { json.replacen(raw, &data.to_string(), 1) } else { json.into() };
        if self.needles.is_in(json.as_bytes()) {
            return Err(structural("an actor, a key, a file's name or an id"));
        }
        if !changed {
            return Ok(None);
        }
        let entry = Entry::from_parts(event.id(), EventId::of(json.as_bytes()), &json).ok();
        let is_whole = |entry: &Entry| {
            Event::from(entry.clone()).action().is_some() == event.action().is_some()
        };
        entry
            .filter(is_whole)
            .map(Some)
            .ok_or_else(|| structural("one of the workflow's own words"))
    }

    fn scrub(&self, value: &mut Value, follow_blobs: bool) -> bool {
        let all = |values: &mut dyn Iterator<Item = &mut Value>| {
            values.fold(false, |any, v| self.scrub(v, follow_blobs) | any)
        };
        match value {
            Value::Array(items) => all(&mut items.iter_mut()),
            Value::Object(fields) => all(&mut fields.values_mut()),
            Value::String(text) => {
                let hash = self.hashes.get(text).filter(|_| follow_blobs).cloned();
                hash.or_else(|| self.needles.scrub_text(text)).map(|new| *text = new).is_some()
            }
            _ => false,
        }
    }
}

/// Each version that an action names, with its name if it is a document.
fn named_versions(action: &Action) -> impl Iterator<Item = (Option<&DocName>, &Version)> {
    action.versions().map(move |version| {
        let mut documents = action.documents().into_iter().flatten();
        (documents.find(|(_, known)| *known == version).map(|(name, _)| name), version)
    })
}

/// The events that record `made`, on top of `heads`. There are none if it replaced nothing.
pub(crate) fn events(
    session: &Session,
    writer: &Writer,
    heads: &[EventId],
    made: Redaction,
) -> Result<Vec<Event>> {
    let Redaction { events: mut left, mut blobs, reason } = made;
    let (mut recorded, writer) = (Vec::<Event>::new(), writer.unkeyed());
    fn some<K: Ord, V>(map: &mut BTreeMap<K, V>) -> BTreeMap<K, V> {
        std::iter::from_fn(|| map.pop_first()).take(MAPPINGS_PER_EVENT).collect()
    }
    while !left.is_empty() || !blobs.is_empty() {
        let part =
            Redaction { events: some(&mut left), blobs: some(&mut blobs), reason: reason.clone() };
        let parents = recorded.last().map_or(heads.to_vec(), |last| vec![last.id()]);
        recorded.push(session.seal(
            &writer,
            &parents,
            Proposal { action: Action::Redaction(part), causes: Vec::new() },
            &[],
        )?);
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
