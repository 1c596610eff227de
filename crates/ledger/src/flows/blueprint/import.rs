//! Adopts a hand-kept `state.json`, and later edits to the generated one.

use std::borrow::Cow;
use std::collections::BTreeMap;

use planlog_documents::legacy::{self, Drift};
use planlog_documents::{conflict_line, decode};
use planlog_workflow::{Adoption, Code, Command, DocName, Documents, Plan, blueprint};

use crate::commands::import::{ImportJob, ImportReport, STATE};
use crate::error::{Error, Result};
use crate::log::Reference;
use crate::text::input::decoded;

/// Imports a Blueprint folder, and reports where its files contradict each other.
pub(crate) fn import(job: ImportJob) -> Result<ImportReport> {
    let replaced = job.replaced_files()?;
    let (mut adoption, drift) = adoption(&job, &replaced)?;
    adoption.finished = job.finished_units(&replaced);
    let migrated = adoption.state.as_ref().is_some_and(|state| state.pre_v2);
    let report = job.finish(Command::Import(Box::new(adoption)), replaced)?;
    Ok(ImportReport { drift, migrated, ..report })
}

/// What the hand-kept files, which generated ones will replace, add to the plan.
fn adoption(
    job: &ImportJob,
    replaced: &BTreeMap<DocName, Vec<u8>>,
) -> Result<(Adoption, Vec<Drift>)> {
    if replaced.is_empty() {
        return Ok((Adoption::default(), Vec::new()));
    }
    check_no_conflicts(job, replaced)?;
    let originals = job.originals(replaced)?;
    let texts = texts_to_read(job, replaced, &originals)?;
    let text = |name| texts.get(name).map(AsRef::as_ref);

    let edited_state = if job.is_new() { None } else { text(STATE) };
    let unedited_state = unedited_state(job, edited_state)?;
    let folder = job.transaction.folder();
    let spec = decoded(&folder.files, DocName::SPEC).ok().flatten();
    let description = decoded(&folder.files, DocName::DESCRIPTION).ok().flatten();
    let is_private = folder.is_private(DocName::DESCRIPTION, job.writer)?;
    let files = legacy::PlanFiles {
        state: text(STATE).unwrap_or(&unedited_state),
        manifest: text("manifest.json"),
        work_graph: text("work-graph.json"),
        spec: spec.as_deref(),
        description: if job.is_new() && !is_private { description.as_deref() } else { None },
    };
    let read =
        |files| legacy::read(files, &blueprint::table()).map_err(|error| unreadable(job, error.0));
    let reading = read(files)?;
    // The rules compare the two states to see what the edit changed.
    let mut unedited = None;
    if !job.is_new() {
        unedited = Some(read(legacy::PlanFiles { state: &unedited_state, ..files })?.state);
    }
    let adoption = Adoption {
        state: if texts.contains_key(STATE) { Some(reading.state) } else { None },
        unedited,
        originals,
        decisions: reading.decisions,
        manifest_extras: reading.manifest_extras,
        graph_units: reading.graph_units,
        finished: Vec::new(),
    };
    Ok((adoption, reading.drift))
}

fn check_no_conflicts(job: &ImportJob, replaced: &BTreeMap<DocName, Vec<u8>>) -> Result<()> {
    for (name, bytes) in replaced {
        if let Ok(text) = decode(bytes)
            && let Some(line) = conflict_line(&text)
        {
            let message = format!("{name} has merge-conflict markers, from line {line}");
            return Err(unreadable(job, message));
        }
    }
    Ok(())
}

/// The texts from which the plan is read. The state is the plan itself, so it is always among them.
/// Nothing of any other file that git ignores may reach the log.
fn texts_to_read<'a>(
    job: &ImportJob,
    replaced: &'a BTreeMap<DocName, Vec<u8>>,
    originals: &Documents,
) -> Result<BTreeMap<&'a str, Cow<'a, str>>> {
    let mut texts = BTreeMap::new();
    for (name, bytes) in replaced {
        if name.as_str() == STATE {
            let text =
                decode(bytes).map_err(|error| unreadable(job, format!("{name}: {error}")))?;
            texts.insert(STATE, text);
        } else if !originals[name].private
            && let Ok(text) = decode(bytes)
        {
            texts.insert(name.as_str(), text);
        }
    }
    Ok(texts)
}

/// The generated `state.json` from which `edited` was made. A file that is merely out of date, as
/// after a reset, must not be taken for an edit that moves the plan back.
fn unedited_state(job: &ImportJob, edited: Option<&str>) -> Result<String> {
    let log = job.transaction.log();
    let mut earlier_plan = None;
    if let Some(id) = edited.and_then(last_move_named_in)
        && id != job.plan.position.last_move.short()
        && let Ok(events) = Reference::IdPrefix(id).cut(log.events()?.to_vec())
    {
        earlier_plan = Plan::replay(&events);
    }
    let plan = earlier_plan.as_ref().unwrap_or(&job.plan);
    let bytes = job.transaction.folder().expected(log, plan, STATE)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// A generated state has the start of the id of the plan's last move.
fn last_move_named_in(state: &str) -> Option<String> {
    let json: serde_json::Value = serde_json::from_str(state).ok()?;
    json["planlog"]["last_move"].as_str().map(String::from)
}

fn unreadable(job: &ImportJob, message: String) -> Error {
    let hint = if job.is_new() {
        "Correct the file, then run `planlog import`."
    } else {
        "Correct the file, or run `planlog rebuild`, which keeps a copy of it."
    };
    Error::new(Code::Invalid, message, hint)
}
