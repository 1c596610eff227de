//! The events that record a redaction.
//!
//! A redacted event keeps its id but has other bytes, which would look like damage. A redaction
//! event vouches for such a replacement by listing the event's id with the hash of the new bytes.

use std::collections::{BTreeMap, HashMap};

use planlog_format::{Entry, EventId, Redaction, Tip};
use planlog_workflow::{Action, Event, Proposal};

use super::replacements::{PlanChange, Replacements};
use super::rivals;
use crate::env::identity::Writer;
use crate::error::Result;
use crate::folder;
use crate::log::{Found, PlanLog, Session};
use crate::open::PlanReader;
use crate::write::{Transaction, make_event};

/// How many events, and how many blobs, one event lists, to stay within the limit on its size.
const MAPPINGS_PER_EVENT: usize = 3_000;

/// The events that record `redaction`, on top of `tip`. There are none if it replaced nothing.
pub(crate) fn redaction_events(
    session: &Session,
    writer: &Writer,
    tip: &Tip,
    mut redaction: Redaction,
) -> Result<Vec<Event>> {
    let writer = writer.unkeyed();
    let mut tip = tip.clone();
    let mut events = Vec::new();
    while !redaction.events.is_empty() || !redaction.blobs.is_empty() {
        let part = Redaction {
            events: take_batch(&mut redaction.events),
            blobs: take_batch(&mut redaction.blobs),
            reason: redaction.reason.clone(),
        };
        let proposal = Proposal { action: Action::Redaction(part), causes: Vec::new() };
        let event = make_event(session, &writer, &tip, proposal, &[])?;
        tip = tip.after(&event.entry);
        events.push(event);
    }
    Ok(events)
}

/// Removes as many of the first mappings as fit in one event.
fn take_batch<K: Ord, V>(mappings: &mut BTreeMap<K, V>) -> BTreeMap<K, V> {
    std::iter::from_fn(|| mappings.pop_first()).take(MAPPINGS_PER_EVENT).collect()
}

/// The replacements in `log` that no redaction in `log` vouches for. A copy of a plan's early
/// history has such replacements if the redaction came later.
pub(crate) fn unvouched(log: &[Event]) -> Redaction {
    let replacements = log.iter().filter(|event| event.entry.is_replacement());
    let mut events: BTreeMap<_, _> =
        replacements.map(|event| (event.id(), event.entry.hash())).collect();
    for redaction in log.iter().filter_map(|event| Redaction::of(&event.entry)) {
        events.retain(|id, hash| redaction.events.get(id) != Some(hash));
    }
    let reason = Some("carried over from a later redaction".into());
    Redaction { events, reason, ..Redaction::default() }
}

/// Merges the versions of an event that two clones redacted differently, and vouches for every
/// replacement. A damaged journal needs both before its segments can be written again.
pub(crate) fn complete_redactions<'a>(log: PlanLog<'a>, writer: &Writer) -> Result<Found<'a>> {
    let session = log.session();
    let has_rivals = !log.journal.repairs().rivals.is_empty();
    let mut redaction = unvouched(log.events()?);
    if !has_rivals && redaction.events.is_empty() {
        return Ok(Found::Plan(log));
    }
    if has_rivals {
        redaction.reason = Some("redactions from two clones were combined".into());
    }
    let mut replacements = Replacements::default();
    let merged = merge_rivals(&log, &mut replacements)?;
    redaction.events.extend(merged.iter().map(|(id, entry)| (*id, entry.hash())));
    redaction.blobs.extend(replacements.blob_mappings());

    let plan = log.name().to_string();
    let rows = replacements.replace_rows(session.store.all_events(&plan)?, &merged);
    let mut transaction = Transaction::for_repair(PlanReader::new(log)?)?;
    let changes = [PlanChange { plan, rows, redaction }];
    replacements.store(session, &changes, std::slice::from_mut(&mut transaction), writer)?;
    reopen_redacted(transaction)
}

/// For each event that has rival versions, one version that masks all that any of them masks.
fn merge_rivals(log: &PlanLog, replacements: &mut Replacements) -> Result<HashMap<EventId, Entry>> {
    let mut merged = HashMap::new();
    for rival in &log.journal.repairs().rivals {
        let counted = log.events()?.iter().find(|event| event.id() == rival.id());
        if let Some(winner) = merged.get(&rival.id()).or(counted.map(|event| &event.entry)) {
            let combined = rivals::merge(&log.journal, winner, rival, replacements);
            merged.insert(rival.id(), combined);
        }
    }
    Ok(merged)
}

/// Opens a plan again after its events were redacted in the store. This appends the redaction event
/// to the journal, where it must be before any line that it vouches for is rewritten.
pub(super) fn reopen_redacted(transaction: Transaction<'_>) -> Result<Found<'_>> {
    match transaction.into_reader().log.journal.reopen()? {
        Found::Plan(mut log) if log.journal.is_owed_events() => {
            folder::write_owed(&mut log)?;
            log.save()?;
            log.journal.reopen()
        }
        found => Ok(found),
    }
}
