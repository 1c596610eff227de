//! Removes a string from everything that planlog keeps, and records that it did.
//!
//! The store is replaced first, in one step. If the command is interrupted after that, every
//! command warns that the journal still holds the text, and running it again finishes the files.

mod folders;
mod replacements;
mod rivals;

use std::collections::{BTreeMap, HashMap};

use planlog_format::{Entry, EventId, Redaction, Tip};
use planlog_store::Access;
use planlog_workflow::{Action, Code, Event, Proposal};
use serde::Serialize;

use self::replacements::{Change, Replacements};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::log::{Found, Listing, PlanLog, Session, Trust};
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader};
use crate::text::patterns::Patterns;
use crate::write::{Transaction, check_expectation, make_event};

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

impl Ledger {
    /// `name` says only which plan the writer's expectation is about.
    pub fn redact(
        &self,
        name: Option<&PlanName>,
        secret: &str,
        reason: Option<&str>,
        writer: &Writer,
    ) -> Result<Redacted> {
        let patterns = Patterns::new(secret)?;
        let writer = writer.unkeyed();
        let reason =
            reason.map(|reason| patterns.scrub_text(reason).unwrap_or_else(|| reason.into()));
        self.session(Access::Write, |session| {
            if writer.expect.is_some() {
                check_expectation(&session.choose(name)?.summary.position, &writer)?;
            }
            let mut live = session.open_for_redaction(&patterns)?;
            let (mut replacements, mut changes) = (Replacements::default(), Vec::new());
            for name in session.store.names()? {
                let log = live.iter().find(|it| it.name().as_str() == name).map(Transaction::log);
                let mut change = replacements.scrub_plan(session, &name, log, &patterns)?;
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
            self.scrub_everywhere(session, live, &patterns, &writer, done)
        })
    }
}

impl<'a> Session<'a> {
    /// Every plan that is here, with its journal taken in. One that holds the string must be
    /// writable.
    fn open_for_redaction(&'a self, patterns: &Patterns) -> Result<Vec<Transaction<'a>>> {
        let mut live = Vec::new();
        for name in self.names()? {
            if patterns.is_in(name.as_str().as_bytes()) {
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
            let files = self.here.folder(&name)?;
            let holds_it = match Listing::of(&files).and_then(|listing| listing.read(&files)) {
                Ok(segments) => segments.iter().any(|(_, bytes)| patterns.is_in(bytes)),
                Err(error) => error.code() == Code::Io,
            };
            if holds_it {
                return Err(obstacle);
            }
            self.env.notice(format!("Warning: the files of {name} were not searched: {obstacle}"));
        }
        Ok(live)
    }
}

/// Records what a journal's redactions still need before its files can be written whole: that rival
/// versions are merged, and that each replacement is vouched for.
pub(crate) fn complete_redactions<'a>(log: PlanLog<'a>, writer: &Writer) -> Result<Found<'a>> {
    let (session, rivals) = (log.session(), &log.journal.repairs().rivals);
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
        let event = make_event(session, &writer, &tip, proposal, &[])?;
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
