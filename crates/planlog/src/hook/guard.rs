//! The answers to a tool call that has not run yet.

use std::path::{Path, PathBuf};

use planlog_ledger::{Ledger, Result};

use super::input::Flaw;
use super::payload::Payload;
use super::reply::Reply;
use super::shell::planlog_commands;
use crate::arguments::command_name;

/// Claude Code treats all of `.claude` as its own settings, and so asks before each edit of a plan.
const PLANS_AMONG_SETTINGS: &str = ".claude/plans";

/// Denies a tool call that would change a file to which the ledger objects.
pub fn judge_edit(ledger: &Ledger, payload: &Payload, directory: &Path) -> Result<Option<Reply>> {
    // One file that cannot be judged must not let the others through.
    let mut failure = None;
    for path in edited_paths(ledger, payload, directory) {
        match ledger.objection(payload.conversation(), &path) {
            Ok(Some(reason)) => return Ok(Some(Reply::Deny(reason))),
            Ok(None) => {}
            Err(error) => failure = Some(error),
        }
    }
    if payload.may_hide_a_file() {
        let reason = if payload.flaw == Some(Flaw::TooLarge) {
            "is over 64 MiB. Make the change in smaller parts."
        } else {
            "is not valid JSON. Make the call again."
        };
        let reason = format!("planlog cannot tell which files this call changes, as it {reason}");
        return Ok(Some(Reply::Deny(reason)));
    }
    failure.map_or(Ok(None), Err)
}

/// Spares the person a question about an edit that changes only a plan's own documents.
pub fn grant_documents(
    ledger: &Ledger,
    payload: &Payload,
    directory: &Path,
) -> Result<Option<Reply>> {
    let paths = edited_paths(ledger, payload, directory);
    // In plan mode, the person has asked that nothing be edited.
    if paths.is_empty() || payload.flaw.is_some() || payload.is_planning() {
        return Ok(None);
    }
    for path in paths {
        if !ledger.is_document_in(PLANS_AMONG_SETTINGS, &path)?
            || ledger.objection(payload.conversation(), &path)?.is_some()
        {
            return Ok(None);
        }
    }
    Ok(Some(Reply::Grant))
}

/// Asks the person before a shell script answers a gate.
pub fn judge_script(ledger: &Ledger, payload: &Payload) -> Option<Reply> {
    let names: Vec<_> =
        planlog_commands(&payload.command()).into_iter().filter_map(command_that_runs).collect();
    if names.iter().any(|name| name == "doctor") && ledger.has_plans() {
        ledger.note_doctor_call(payload.conversation());
    }
    // The script may go to another directory first, so it does not matter whether this one has plans.
    let reason = "This command answers a planlog gate, which is a person's decision.";
    names.iter().any(|name| name == "answer").then(|| Reply::Ask(reason.into()))
}

/// The whole paths of the files that a tool call changes.
pub fn edited_paths(ledger: &Ledger, payload: &Payload, directory: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for file in payload.edited_files() {
        let path = directory.join(&file);
        let mut found = Vec::new();
        if payload.searches_for_file() && file.is_relative() && !path.exists() {
            // If git fails, the path is judged as it is written.
            found = ledger.files_ending_with(directory, &file).unwrap_or_default();
        }
        if found.is_empty() {
            found.push(path);
        }
        paths.extend(found);
    }
    paths
}

/// The name of a command line's command, unless the line only asks for help.
fn command_that_runs(words: Vec<String>) -> Option<String> {
    let mut options = words.iter().take_while(|word| *word != "--");
    if options.any(|word| word == "--help" || word == "-h") {
        return None;
    }
    command_name(words.into_iter().skip(1))
}
