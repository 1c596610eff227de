//! Adopts a hand-kept `state.json`, and later edits to the generated one.

use std::collections::BTreeMap;

use planlog_documents::legacy::{self, Drift};
use planlog_documents::{conflict_line, decode};
use planlog_workflow::{Adoption, Code, Command, DocName, Plan, blueprint};

use crate::commands::import::{ImportJob, ImportReport, STATE};
use crate::error::{Error, Result};
use crate::log::Reference;
use crate::text::input::decoded;

pub(crate) fn import(job: ImportJob) -> Result<ImportReport> {
    let replaced = job.replaced_files()?;
    let (adoption, drift) = adoption(&job, &replaced)?;
    let migrated = adoption.state.as_ref().is_some_and(|state| state.pre_v2);
    let report = job.finish(Command::Import(Box::new(adoption)), replaced)?;
    Ok(ImportReport { drift, migrated, ..report })
}

/// The `state.json` from which `edited` was made, which it names. A file that is merely out
/// of date, as after a reset, must not be taken for an edit that moves the plan back.
fn unedited_state(job: &ImportJob, edited: Option<&str>) -> Result<String> {
    let plan = &job.plan;
    let named = edited.and_then(|text| serde_json::from_str::<serde_json::Value>(text).ok());
    let named = named.as_ref().and_then(|file| file["planlog"]["last_move"].as_str());
    let mut then = None;
    if let Some(id) = named.filter(|id| *id != plan.position.last_move.short()) {
        let events = job.transaction.log().events()?;
        then = Reference::IdPrefix(id.into())
            .cut(events.to_vec())
            .ok()
            .and_then(|events| Plan::replay(&events));
    }
    Ok(String::from_utf8_lossy(&job.transaction.folder().expected(
        job.transaction.log(),
        then.as_ref().unwrap_or(plan),
        STATE,
    )?)
    .into())
}

/// What the hand-kept files that generated ones will replace add to the plan.
fn adoption(
    job: &ImportJob,
    replaced: &BTreeMap<DocName, Vec<u8>>,
) -> Result<(Adoption, Vec<Drift>)> {
    let (is_new, writer) = (job.is_new(), job.writer);
    if replaced.is_empty() {
        return Ok(Default::default());
    }
    let hint = if is_new {
        "Correct the file, then run `planlog import`."
    } else {
        "Correct the file, or run `planlog rebuild`, which keeps a copy of it."
    };
    let unreadable = |message: String| Error::new(Code::Invalid, message, hint);
    let mut texts = BTreeMap::new();
    for (name, bytes) in replaced {
        if let Some(line) = decode(bytes).as_deref().ok().and_then(conflict_line) {
            return Err(unreadable(format!("{name} has merge-conflict markers, from line {line}")));
        }
    }
    let originals = job.originals(replaced)?;
    for (name, bytes) in replaced {
        let (text, private) = (decode(bytes), originals[name].private);
        match text {
            Err(error) if name.as_str() == STATE => {
                return Err(unreadable(format!("{name}: {error}")));
            }
            // The state is the plan itself; of other ignored files nothing may reach the log.
            Ok(text) if !private || name.as_str() == STATE => _ = texts.insert(name.as_str(), text),
            _ => {}
        }
    }

    let edited = texts.get(STATE).filter(|_| !is_new);
    let own_state = unedited_state(job, edited.map(AsRef::as_ref))?;
    let document = |name| decoded(&job.transaction.folder().files, name).ok().flatten();
    let (spec, description) = (document(DocName::SPEC), document(DocName::DESCRIPTION));
    let is_private = job.transaction.folder().is_private(DocName::DESCRIPTION, writer)?;
    let text = |name| texts.get(name).map(AsRef::as_ref);
    let read =
        |folder| legacy::read(folder, &blueprint::table()).map_err(|error| unreadable(error.0));
    let folder = legacy::PlanFiles {
        state: text(STATE).unwrap_or(&own_state),
        manifest: text("manifest.json"),
        work_graph: text("work-graph.json"),
        spec: spec.as_deref(),
        description: description.as_deref().filter(|_| is_new && !is_private),
    };
    let reading = read(folder)?;
    let unedited = (!is_new).then(|| read(legacy::PlanFiles { state: &own_state, ..folder }));
    let adoption = Adoption {
        state: text(STATE).map(|_| reading.state),
        unedited: unedited.transpose()?.map(|reading| reading.state),
        originals,
        decisions: reading.decisions,
        manifest_extras: reading.manifest_extras,
        graph_units: reading.graph_units,
    };
    Ok((adoption, reading.drift))
}
