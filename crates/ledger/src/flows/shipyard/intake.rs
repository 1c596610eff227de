//! Records what other programs have written into a `phases` plan's generated files.

use std::borrow::Cow;

use planlog_documents::conflict_line;
use planlog_documents::shipyard::{Issues, read_state_md};
use planlog_format::Channel;
use planlog_render::shipyard::File;
use planlog_workflow::shipyard::{self, ShipyardCommand, StateFile, TextEdit};
use planlog_workflow::*;

use super::{state_flaw, text};
use crate::commands::import::{ImportJob, ImportOutcome, ImportReport};
use crate::env::identity::Writer;
use crate::error::Result;
use crate::text::input::decoded;
use crate::text::secrets;
use crate::write::{Gathered, Transaction};

/// Even if every byte is escaped, this much text fits in an event.
const PIECE_BYTES: usize = 128 << 10;

/// Stores the edits. A new plan, whose `first` event is given, also adopts its state.
pub(super) fn take_in(
    transaction: &mut Transaction,
    plan: Plan,
    writer: &Writer,
    first: Option<Event>,
) -> Result<Plan> {
    let (_, events) = intake(transaction, &plan, writer, false)?;
    if events.is_empty() && first.is_none() {
        return Ok(plan);
    }
    let events = first.into_iter().chain(events).collect();
    commit(transaction, plan, events, &Gathered::default())
}

pub(super) fn order(
    transaction: &mut Transaction,
    plan: Plan,
    writer: &Writer,
    order: ShipyardCommand,
) -> Result<Plan> {
    let gathered = now(transaction);
    order_with(transaction, plan, writer, order, &gathered)
}

pub(super) fn order_with(
    transaction: &mut Transaction,
    plan: Plan,
    writer: &Writer,
    order: ShipyardCommand,
    gathered: &Gathered,
) -> Result<Plan> {
    let events = transaction.propose(&plan, writer, order.into(), gathered)?;
    transaction.repair_before_write(&plan)?;
    commit(transaction, plan, events, gathered)
}

/// Shipyard's agents read the files, so as in its scripts, a command fails unless they are written.
fn commit(
    transaction: &mut Transaction,
    plan: Plan,
    events: Vec<Event>,
    gathered: &Gathered,
) -> Result<Plan> {
    let outcome = transaction.commit(plan, events, gathered)?;
    outcome.require_files()?;
    Ok(outcome.plan)
}

/// `planlog import`, which also adopts an edited state and records the documents.
pub(crate) fn import(job: ImportJob) -> Result<ImportReport> {
    let ImportJob { mut transaction, plan, created: first, writer, dry_run, .. } = job;
    let (after, mut events) = intake(&mut transaction, &plan, writer, true)?;
    let mut after = after.into_owned();
    let save = Command::SAVE;
    let gathered = transaction.gather(&after, &save, writer)?;
    for event in transaction.propose(&after, writer, save, &gathered)? {
        after.apply(&event);
        events.push(event);
    }
    let outcome = match first {
        Some(_) => ImportOutcome::Imported,
        None if events.is_empty() => ImportOutcome::Unchanged,
        None => ImportOutcome::Adopted,
    };
    let files = events.iter().filter_map(|e| e.action()?.documents()).flatten().count();
    let findings = after.findings.len() - plan.findings.len();
    let mut unwritten = None;
    if !dry_run {
        unwritten = transaction
            .commit(plan, first.into_iter().chain(events).collect(), &gathered)?
            .unwritten;
    }
    let status = transaction.reader().status_with(after.summary());
    let (drift, migrated, decisions) = Default::default();
    Ok(ImportReport { outcome, status, drift, migrated, files, findings, decisions, unwritten })
}

/// The events that bring the log up to the files, and the plan after them.
fn intake<'p>(
    transaction: &mut Transaction,
    plan: &'p Plan,
    writer: &Writer,
    all: bool,
) -> Result<(Cow<'p, Plan>, Vec<Event>)> {
    let writer = Writer {
        channel: Channel::Import,
        key: None,
        expect: None,
        not_a_secret: true,
        quoted_files: Vec::new(),
        ..writer.clone()
    };
    transaction.apply_pending_edits(plan)?;
    let (mut after, mut events) = (Cow::Borrowed(plan), Vec::new());
    for order in orders(transaction, plan, all) {
        for event in transaction.propose(&after, &writer, order.into(), &now(transaction))? {
            after.to_mut().apply(&event);
            events.push(event);
        }
    }
    Ok((after, events))
}

/// With `all`, a rewritten file counts too, and not only one that has grown.
fn orders(transaction: &Transaction, plan: &Plan, all: bool) -> Vec<ShipyardCommand> {
    let Some(record) = shipyard::state(plan) else { return Vec::new() };
    let read = |file: &str| {
        let text =
            text(&transaction.folder().files, file).filter(|text| conflict_line(text).is_none())?;
        Some(secrets::mask(&text))
    };
    let edited = |file: File| {
        (!transaction.folder().is_untouched(file.name())).then(|| read(file.name()))?
    };
    let is_state = |text: &String| StateFile::read(text).is_some();
    let backup = edited(File::Backup).filter(|_| record.state.is_none()).filter(is_state);
    // As in the scripts, a sound backup stands in for a state that fails its checks.
    let falls_back = backup.as_deref().is_some_and(|text| StateFile::flaw(text).is_none())
        && state_flaw(&transaction.folder().files).is_some();
    let adopts = all || (record.state.is_none() && !falls_back);
    let state = edited(File::State).filter(|_| adopts).filter(is_state);
    let wants_legacy =
        record.state.is_none() && transaction.folder().files.stamp(File::State.name()).is_none();
    let legacy =
        || read_state_md(&secrets::mask(&decoded(&transaction.folder().files, "STATE.md").ok()??));
    let legacy = wants_legacy.then(legacy).flatten();

    let mut orders = Vec::new();
    let mut add = |file: File, clears: bool, text: &str| {
        for (index, adds) in pieces(text).enumerate() {
            let mut edit = Some(TextEdit { clears: clears && index == 0, adds: adds.into() });
            let mut of = |wanted| edit.take_if(|_| file == wanted).unwrap_or_default();
            let read = (file == File::Issues && index == 0).then(|| Issues::read(text));
            orders.push(ShipyardCommand::TakeIn {
                history: of(File::History),
                notes: of(File::Notes),
                issues: of(File::Issues),
                rows: read.into_iter().flat_map(|read| read.entries).map(|i| i.report).collect(),
            });
        }
    };
    for file in [File::History, File::Notes, File::Issues] {
        let Some(actual) = edited(file) else { continue };
        let logged = file.text(plan).unwrap_or_default();
        match actual.strip_prefix(&logged) {
            // A file that is cut short is damaged, and has nothing new.
            _ if logged.starts_with(&actual) => {}
            Some(added) if file != File::Issues => add(file, false, added),
            _ if all || file == File::Issues => add(file, true, &actual),
            _ => {}
        }
    }
    legacy.iter().for_each(|(_, history)| add(File::History, false, history));
    let states = backup.into_iter().chain(state.filter(|s| Some(s) != record.state.as_ref()));
    orders.extend(states.map(|state| ShipyardCommand::Adopt { state, migrated: false }));
    if let Some((state, _)) = legacy {
        if !all {
            transaction.session().env.notice("Migrated STATE.md -> STATE.json + HISTORY.md".into());
        }
        orders.push(ShipyardCommand::Adopt { state: state.text(), migrated: true });
    }
    orders
}

/// The facts for a command that needs only the time.
fn now(transaction: &Transaction) -> Gathered {
    let facts = Facts { now: Some(transaction.session().env.now()), ..Facts::default() };
    Gathered { facts, ..Gathered::default() }
}

fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}
