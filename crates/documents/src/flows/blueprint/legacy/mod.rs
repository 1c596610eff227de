//! Reads a plan that was kept by hand, and reports where its files contradict each other.
//!
//! Reading is lenient and loses nothing: a value that planlog cannot represent is kept among the
//! extras as `imported_<key>`, and shows in the drift.

mod checksum;
mod decisions;
mod drift;
mod graph_drift;
mod manifest;
mod position;
mod regressions;
mod sources;
mod stages;
mod state;
mod triage;

use planlog_workflow::{Choice, Extras, LegacyState, Unit, Workflow};
use serde_json::Value;

pub use drift::{Drift, DriftKind};

use crate::json::{self, Object};
use crate::markdown;
use crate::spec::WorkUnits;
use crate::text::{ReadError, conflict_line, line_number_at};
use crate::units::graph_file::Graph;
use drift::{DriftLog, GRAPH, MANIFEST, STATE};
use sources::Sources;

/// The decoded texts of a plan's files. A text is absent if the plan lacks that file.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlanFiles<'a> {
    /// The text of `state.json`.
    pub state: &'a str,
    /// The text of `manifest.json`.
    pub manifest: Option<&'a str>,
    /// The text of `work-graph.json`.
    pub work_graph: Option<&'a str>,
    /// The text of `spec.md`.
    pub spec: Option<&'a str>,
    /// The text of `describe.md`.
    pub description: Option<&'a str>,
}

/// What a plan's files say.
#[derive(Clone, Debug)]
pub struct Reading {
    /// What `state.json` says, with its gaps filled from the manifest and the description.
    pub state: LegacyState,
    /// The decisions of `state.json` and then those of the manifest, each once.
    pub decisions: Vec<Choice>,
    /// The manifest's undocumented keys, except those that would go stale or are too large.
    pub manifest_extras: Extras,
    /// The units of `work-graph.json`. There are none if that file is absent or cannot be read.
    pub graph_units: Vec<Unit>,
    /// What is wrong with the files: first `state.json`, then the manifest, then the graph.
    pub drift: Vec<Drift>,
}

/// Reads a plan's files against the stages of `workflow`. This fails only if `state.json` is not a
/// JSON object, or says nothing about stages. Any other fault is reported as drift.
pub fn read(folder: PlanFiles, workflow: &Workflow) -> Result<Reading, ReadError> {
    let file = read_state_file(folder.state)?;
    let mut log = DriftLog::default();
    let manifest = read_optional_file(MANIFEST, folder.manifest, &mut log);
    let graph_file = read_optional_file(GRAPH, folder.work_graph, &mut log);
    let description = markdown::parse(folder.description.unwrap_or(""));
    let sources =
        Sources { file: &file, manifest: manifest.as_ref(), description: &description, workflow };
    let state = state::read(&sources, &mut log);

    let spec = folder.spec.and_then(|text| WorkUnits::find(text, &markdown::parse(text)));
    let graph = graph_file.as_ref().map(Graph::read);
    if let Some(manifest) = &manifest {
        manifest::check(manifest, &sources, &state, &mut log);
        manifest::check_unit_count(manifest, spec.as_ref(), graph.as_ref(), &mut log);
    }
    if let Some(graph) = &graph {
        graph_drift::check(graph, spec.as_ref(), &mut log);
        checksum::check(graph, folder.spec.zip(spec.as_ref()), &mut log);
    }
    Ok(Reading {
        decisions: decisions::read(std::iter::once(&file).chain(&manifest)),
        manifest_extras: manifest.as_ref().map(manifest::extras).unwrap_or_default(),
        graph_units: graph.map(|graph| graph.units).unwrap_or_default(),
        drift: log.into_entries(),
        state,
    })
}

fn read_state_file(text: &str) -> Result<Object, ReadError> {
    let file = parse_object(text).map_err(|why| ReadError(format!("{STATE} {why}")))?;
    if !json::has_key(&file, &["stages", "current_stage"]) {
        return Err(ReadError(format!(
            "{STATE} has neither `stages` nor `current_stage` in the object at {}, \
             so it does not say where the plan stands",
            start_position(text)
        )));
    }
    Ok(file)
}

/// A file that cannot be read is reported as drift, and then treated as absent.
fn read_optional_file(
    name: &'static str,
    text: Option<&str>,
    log: &mut DriftLog,
) -> Option<Object> {
    match parse_object(text?) {
        Ok(file) => Some(file),
        Err(why) => {
            log.add(name, DriftKind::Unreadable, format!("it {why}"));
            None
        }
    }
}

/// The error is the rest of a sentence that begins with the file's name.
fn parse_object(text: &str) -> Result<Object, String> {
    match serde_json::from_str(text) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(other) => Err(format!(
            "is not a JSON object: {} holds {}",
            start_position(text),
            json::quoted(&other)
        )),
        Err(error) => Err(match conflict_line(text) {
            Some(line) => format!("has an unresolved git conflict at line {line} column 1"),
            None => format!(
                "is not valid JSON: {} at line {} column {}",
                json::error_cause(text, &error),
                error.line(),
                error.column()
            ),
        }),
    }
}

/// The line and the column at which the first value begins, in words.
fn start_position(text: &str) -> String {
    let blank = &text[..text.len() - text.trim_start().len()];
    let column = blank.rsplit('\n').next().map_or(0, str::len) + 1;
    format!("line {} column {column}", line_number_at(text, blank.len()))
}
