//! Records what other programs have written into a `phases` plan's generated files.
//!
//! Shipyard's agents and scripts edit those files directly. Their edits become events before every
//! write, so that writing the files again from the log loses nothing.

use std::borrow::Cow;

use planlog_documents::conflict_line;
use planlog_documents::shipyard::{Issues, Roadmap, read_state_md};
use planlog_format::Channel;
use planlog_render::shipyard::File;
use planlog_workflow::shipyard::{self, ShipyardCommand, StateFile, TextEdit};
use planlog_workflow::{Command, DocName, Event, Plan};

use super::commands::{commit, time_only};
use super::files::{STATE_MD, raw_text, state_flaw};
use super::tasks::ROADMAP;
use crate::commands::import::{ImportCounts, ImportJob, ImportOutcome, ImportReport};
use crate::env::identity::Writer;
use crate::error::Result;
use crate::folder::PlanFolder;
use crate::text::input::decoded;
use crate::text::secrets;
use crate::write::{Gathered, Transaction, UnreadLine};

/// Even if every byte is escaped, this much text fits in an event.
const PIECE_BYTES: usize = 128 << 10;

/// Why the files are being read, which decides how much of an edit is believed.
#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    /// Lines that were appended and edits to the issues count. A state counts only if the log has
    /// none.
    BeforeWrite,
    /// The user has asked for it, so a rewritten history, notes or state counts too.
    Import,
}

/// Stores the edits that are due before a write, and returns the plan after them. `first_event` is
/// present for a plan that has no ledger yet, and is stored with them.
pub(super) fn record_outside_edits(
    transaction: &mut Transaction,
    plan: Plan,
    writer: &Writer,
    first_event: Option<Event>,
) -> Result<Plan> {
    let (_, events) = propose_edits(transaction, &plan, writer, Occasion::BeforeWrite)?;
    if events.is_empty() && first_event.is_none() {
        return Ok(plan);
    }
    let events = first_event.into_iter().chain(events).collect();
    commit(transaction, plan, events, &Gathered::default())
}

/// `planlog import`, which also adopts an edited state and records the documents.
pub(crate) fn import(job: ImportJob) -> Result<ImportReport> {
    let ImportJob { mut transaction, plan, first_event, writer, dry_run, .. } = job;
    let (after, mut events) = propose_edits(&mut transaction, &plan, writer, Occasion::Import)?;
    let mut after = after.into_owned();
    let gathered = transaction.gather(&after, &Command::SAVE, writer)?;
    for event in transaction.propose(&after, writer, Command::SAVE, &gathered)? {
        after.apply(&event);
        events.push(event);
    }
    let outcome = if first_event.is_some() {
        ImportOutcome::Imported
    } else if events.is_empty() {
        ImportOutcome::Unchanged
    } else {
        ImportOutcome::Adopted
    };
    let counts = ImportCounts {
        files: events.iter().filter_map(|event| event.action()?.documents()).flatten().count(),
        findings: after.findings.len() - plan.findings.len(),
        decisions: 0,
        ..ImportCounts::default()
    };
    let mut unread = Vec::new();
    if outcome != ImportOutcome::Unchanged {
        let roadmap = decoded(&transaction.folder().files, ROADMAP).ok().flatten();
        let roadmap = Roadmap::read(&roadmap.unwrap_or_default());
        unread.extend(UnreadLine::in_file(&DocName::known(ROADMAP), roadmap.unread));
        let issues = Issues::read(&File::Issues.text(&after).unwrap_or_default());
        unread
            .extend(UnreadLine::in_file(&DocName::known(File::Issues.name()), issues.loose.unread));
    }
    let mut unwritten = None;
    if !dry_run {
        let events = first_event.into_iter().chain(events).collect();
        unwritten = transaction.commit(plan, events, &gathered)?.unwritten;
    }
    let status = transaction.reader().status_with(after.summary());
    Ok(ImportReport { unread, ..counts.report(outcome, status, unwritten) })
}

/// The events that would bring the log up to the files, and the plan as it would be after them.
fn propose_edits<'p>(
    transaction: &mut Transaction,
    plan: &'p Plan,
    writer: &Writer,
    occasion: Occasion,
) -> Result<(Cow<'p, Plan>, Vec<Event>)> {
    // The edits are not the caller's request, and their secrets are masked as they are read.
    let writer = Writer {
        channel: Channel::Import,
        key: None,
        expect: None,
        not_a_secret: true,
        quoted_files: Vec::new(),
        ..writer.clone()
    };
    transaction.apply_pending_edits(plan)?;
    let mut after = Cow::Borrowed(plan);
    let mut events = Vec::new();
    for command in commands_for_edits(transaction, plan, occasion) {
        let gathered = time_only(transaction);
        for event in transaction.propose(&after, &writer, command.into(), &gathered)? {
            after.to_mut().apply(&event);
            events.push(event);
        }
    }
    Ok((after, events))
}

/// The commands that record the edits: first those to the text files, and then the states.
fn commands_for_edits(
    transaction: &Transaction,
    plan: &Plan,
    occasion: Occasion,
) -> Vec<ShipyardCommand> {
    let Some(logged) = shipyard::state(plan) else { return Vec::new() };
    let folder = transaction.folder();
    let states = states_to_adopt(folder, logged.state.as_deref(), occasion);
    let migration = if logged.state.is_none() { state_md_to_migrate(folder) } else { None };

    let mut commands = Vec::new();
    for file in [File::History, File::Notes, File::Issues] {
        if let Some(edit) = text_edit(folder, plan, file, occasion) {
            commands.extend(commands_for_text(file, &edit));
        }
    }
    if let Some((_, history)) = &migration {
        let edit = TextEdit { clears: false, adds: history.clone() };
        commands.extend(commands_for_text(File::History, &edit));
    }
    for state in states {
        commands.push(ShipyardCommand::Adopt { state, migrated: false });
    }
    if let Some((state, _)) = migration {
        if occasion == Occasion::BeforeWrite {
            transaction.session().env.notice("Migrated STATE.md -> STATE.json + HISTORY.md".into());
        }
        commands.push(ShipyardCommand::Adopt { state: state.text(), migrated: true });
    }
    commands
}

/// The texts of the backup and of `STATE.json`, in that order, as far as each is to be adopted.
fn states_to_adopt(folder: &PlanFolder, logged: Option<&str>, occasion: Occasion) -> Vec<String> {
    let mut states = Vec::new();
    let mut backup_stands_in = false;
    if let Some(backup) = edited_state(folder, File::Backup)
        && logged.is_none()
    {
        // As in the scripts, a sound backup stands in for a state that fails its checks.
        backup_stands_in =
            StateFile::flaw(&backup).is_none() && state_flaw(&folder.files).is_some();
        states.push(backup);
    }
    let is_first_state = logged.is_none() && !backup_stands_in;
    if let Some(state) = edited_state(folder, File::State)
        && (is_first_state || occasion == Occasion::Import)
        && logged != Some(state.as_str())
    {
        states.push(state);
    }
    states
}

/// The state and the history in `STATE.md`, if the folder has that file and no `STATE.json`.
fn state_md_to_migrate(folder: &PlanFolder) -> Option<(StateFile, String)> {
    if folder.files.stamp(File::State.name()).is_some() {
        return None;
    }
    let text = decoded(&folder.files, STATE_MD).ok().flatten()?;
    read_state_md(&secrets::mask(&text))
}

/// How the history, the notes or the issues differ from the log, if that is to be recorded.
fn text_edit(folder: &PlanFolder, plan: &Plan, file: File, occasion: Occasion) -> Option<TextEdit> {
    let actual = edited_text(folder, file)?;
    let logged = file.text(plan).unwrap_or_default();
    // A file that is cut short is damaged, and has nothing new.
    if logged.starts_with(&actual) {
        return None;
    }
    // Issues are edited in place, so that file is always taken whole.
    if file == File::Issues {
        let adds = Issues::with_appended_rows_open(&actual, &logged);
        return Some(TextEdit { clears: true, adds });
    }
    if let Some(appended) = actual.strip_prefix(&logged) {
        return Some(TextEdit { clears: false, adds: appended.into() });
    }
    match occasion {
        Occasion::Import => Some(TextEdit { clears: true, adds: actual }),
        Occasion::BeforeWrite => None,
    }
}

/// One command for each piece of the edit that fits in an event. Only the first clears the file,
/// and it carries all the rows of `ISSUES.md`.
fn commands_for_text(file: File, edit: &TextEdit) -> Vec<ShipyardCommand> {
    let mut commands = Vec::new();
    let mut rest = edit.adds.as_str();
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        rest = after;
        let is_first = commands.is_empty();
        let edit_of = |wanted: File| {
            if file == wanted {
                TextEdit { clears: edit.clears && is_first, adds: piece.into() }
            } else {
                TextEdit::default()
            }
        };
        let mut rows = Vec::new();
        if file == File::Issues && is_first {
            rows.extend(Issues::read(&edit.adds).entries.into_iter().map(|issue| issue.report));
        }
        commands.push(ShipyardCommand::TakeIn {
            history: edit_of(File::History),
            notes: edit_of(File::Notes),
            issues: edit_of(File::Issues),
            rows,
        });
    }
    commands
}

/// As [`edited_text`], but only if the text can be read as a state.
fn edited_state(folder: &PlanFolder, file: File) -> Option<String> {
    edited_text(folder, file).filter(|text| StateFile::read(text).is_some())
}

/// The file's text with its secrets masked. It is `None` if the file is as planlog wrote it, cannot
/// be read, or has the markers of a merge conflict.
fn edited_text(folder: &PlanFolder, file: File) -> Option<String> {
    if folder.is_untouched(file.name()) {
        return None;
    }
    let text = raw_text(&folder.files, file.name())?;
    if conflict_line(&text).is_some() {
        return None;
    }
    Some(secrets::mask(&text))
}
