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
mod stages;
mod state;
mod triage;

use planlog_workflow::{Choice, Extras, LegacyState, Unit, Workflow};
use serde_json::Value;

pub use drift::{Drift, DriftKind};

use crate::json::{self, Object};
use crate::markdown;
use crate::spec::WorkUnits;
use crate::text::Unreadable;
use crate::units::graph_file::Graph;
use drift::{GRAPH, Log, MANIFEST, STATE};

/// The texts of a plan's files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Folder<'a> {
    pub state: &'a str,
    pub manifest: Option<&'a str>,
    pub work_graph: Option<&'a str>,
    pub spec: Option<&'a str>,
    pub description: Option<&'a str>,
}

/// What a plan's files say.
#[derive(Clone, Debug)]
pub struct Reading {
    pub state: LegacyState,
    pub decisions: Vec<Choice>,
    /// The manifest's undocumented keys, except those that would go stale.
    pub manifest_extras: Extras,
    /// The units of `work-graph.json`; empty if it cannot be read.
    pub graph_units: Vec<Unit>,
    pub drift: Vec<Drift>,
}

/// Fails only if `state.json` is not a JSON object, or says nothing about stages.
pub fn read(folder: Folder, workflow: &Workflow) -> Result<Reading, Unreadable> {
    let file = object(folder.state).map_err(|why| Unreadable(format!("{STATE} {why}")))?;
    if json::get(&file, &["stages", "current_stage"]).is_none() {
        return Err(Unreadable(format!(
            "{STATE} has neither `stages` nor `current_stage` in the object at {}, \
             so it does not say where the plan stands",
            opening(folder.state)
        )));
    }
    let mut log = Log::default();
    let mut side_file = |name, text: Option<&str>| {
        object(text?).map_err(|why| log.add(name, DriftKind::Unreadable, format!("it {why}"))).ok()
    };
    let manifest = side_file(MANIFEST, folder.manifest);
    let graph_file = side_file(GRAPH, folder.work_graph);

    let description = markdown::parse(folder.description.unwrap_or(""));
    let sources = state::Sources {
        file: &file,
        manifest: manifest.as_ref(),
        description: &description,
        workflow,
    };
    let state = state::read(&sources, &mut log);

    let spec =
        folder.spec.and_then(|text| Some((text, WorkUnits::find(text, &markdown::parse(text))?)));
    let spec_units = spec.as_ref().and_then(|(_, found)| found.units.as_deref().ok());
    let graph = graph_file.as_ref().map(Graph::read);
    if let Some(manifest) = &manifest {
        let listed = graph.as_ref().map(|graph| &graph.units[..]).filter(|units| !units.is_empty());
        let units = spec_units
            .map(|units| ("spec.md", units.len()))
            .or(listed.map(|units| (GRAPH, units.len())));
        manifest::check(manifest, &sources, &state, units, &mut log);
    }
    if let Some(graph) = &graph {
        graph_drift::check(graph, spec.as_ref().map(|(_, found)| found), &mut log);
        checksum::check(graph, spec.as_ref().map(|(text, found)| (*text, found)), &mut log);
    }
    Ok(Reading {
        decisions: decisions::read([Some(&file), manifest.as_ref()].into_iter().flatten()),
        manifest_extras: manifest.as_ref().map(manifest::extras).unwrap_or_default(),
        graph_units: graph.map(|graph| graph.units).unwrap_or_default(),
        drift: log.into_entries(),
        state,
    })
}

fn object(text: &str) -> Result<Object, String> {
    match serde_json::from_str(text) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(other) => {
            Err(format!("is not a JSON object: {} holds {}", opening(text), json::quoted(&other)))
        }
        Err(error) => Err(match crate::text::conflict_line(text) {
            Some(line) => format!("has an unresolved git conflict at line {line} column 1"),
            None => format!(
                "is not valid JSON: {} at line {} column {}",
                json::cause(text, &error),
                error.line(),
                error.column()
            ),
        }),
    }
}

/// Where the first value begins.
fn opening(text: &str) -> String {
    let blank = &text[..text.len() - text.trim_start().len()];
    let column = blank.rsplit('\n').next().map_or(0, str::len) + 1;
    format!("line {} column {column}", crate::text::line_at(text, blank.len()))
}
