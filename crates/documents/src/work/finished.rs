//! Reads which units a graph file calls finished.

use serde_json::Value;

use super::graph_json;
use crate::json::{self, Object};
use crate::text::Phrase;
use crate::units::graph_file::{self, Graph};

const FINISHED: &[&str] = &["complete", "completed", "done", "finished", "merged", "shipped"];

/// The ids of the units that `task-graph.json` or `work-graph.json` calls finished. Any other text
/// has none.
pub fn finished_units(text: &str) -> Vec<String> {
    let file = graph_json::source(text).and_then(|source| serde_json::from_str(source).ok());
    let Some(Value::Object(file)) = file else { return Vec::new() };
    let mut entries = Graph::read(&file).entries;
    entries.retain(|entry| entry.value.as_object().is_some_and(is_finished));
    entries.into_iter().filter_map(graph_file::unit_id).collect()
}

fn is_finished(unit: &Object) -> bool {
    match json::read_first(unit, &["status", "state"], json::text) {
        Some(status) => Phrase::of_title(&status).is_any(FINISHED),
        None => json::read_first(unit, &["done", "completed"], json::flag) == Some(true),
    }
}
