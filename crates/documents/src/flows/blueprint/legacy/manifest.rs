//! Picks what is worth keeping of `manifest.json`, and finds where that file has fallen behind.

use planlog_workflow::{Extras, LegacyState, Mode, count, list};
use serde_json::Value;

use super::drift::{DriftKind, DriftLog, GRAPH, MANIFEST, STATE};
use super::sources::Sources;
use super::{decisions, position, triage};
use crate::json::{self, Object};
use crate::spec::WorkUnits;
use crate::text::Phrase;
use crate::units::graph_file::Graph;

const MAX_EXTRAS_BYTES: usize = 8_000;
const REQUIRED: &[&str] = &["v", "name", "summary", "scope"];
/// The other keys that planlog writes, and undocumented ones that say the same.
const WRITTEN: &[&str] = &[
    "revision",
    "empirica_session_id",
    "epistemic_session_id",
    "spec_digest",
    "adversarial_digest",
    "edge_cases_digest",
    "premortem_digest",
    "work_units",
    "parallel_score",
    "confidence",
    "artifact_timestamps",
    "last_regression",
    "planlog",
    "blueprint",
    "path",
    "chosen_path",
    "recommended_path",
    "challenge_mode",
    "mode",
    "execution_preference",
    "stage",
    "status",
    "completed",
    "regressions",
    "regression_log",
    "work_graph",
];
/// The words of a key that restates a position, a figure or a time.
const PERISHABLE: &[&str] = &[
    "current",
    "next",
    "stages",
    "width",
    "count",
    "total",
    "length",
    "critical path",
    "parallelism",
    "parallelization",
    "version",
    "updated",
    "created",
    "generated",
    "timestamp",
    "at",
    "stale",
    "checksum",
    "progress",
];

/// The keys that planlog neither writes nor expects to go stale, as far as they fit the budget.
pub fn extras(manifest: &Object) -> Extras {
    let mut kept = Object::new();
    let mut room_bytes = MAX_EXTRAS_BYTES;
    for (key, value) in manifest {
        let mut known_keys = REQUIRED.iter().chain(WRITTEN).chain(decisions::KEYS);
        let is_known = known_keys.any(|name| json::same_key(key, name));
        if is_known || value.is_number() || Phrase::of(key).contains_any(PERISHABLE) {
            continue;
        }
        let bytes = key.len() + value.to_string().len() + "\"\":,".len();
        if bytes <= room_bytes {
            room_bytes -= bytes;
            kept.insert(key.clone(), value.clone());
        }
    }
    Extras(kept)
}

/// Logs the required keys that the manifest lacks, and where it contradicts `state.json`.
pub fn check(manifest: &Object, sources: &Sources, state: &LegacyState, log: &mut DriftLog) {
    let missing: Vec<_> = REQUIRED.iter().filter(|key| !json::has_key(manifest, &[key])).collect();
    if !missing.is_empty() {
        let noun = if missing.len() == 1 { "key" } else { "keys" };
        let keys = list(missing.iter().map(|key| format!("`{key}`")));
        log.add(MANIFEST, DriftKind::MissingKeys, format!("it lacks the required {noun} {keys}"));
    }
    if let Some(stated) = json::get(manifest, &["current_stage", "stage"])
        && let Some(actual) = position::contradiction(stated, state, sources.workflow)
    {
        let message =
            format!("it gives the stage as {}, but in {STATE} {actual}", json::quoted(stated));
        log.add(MANIFEST, DriftKind::ManifestMismatch, message);
    }
    compare_setting(sources, "revision", &["revision"], json::whole_number, log);
    compare_setting(sources, "challenge mode", &["challenge_mode"], json::parsed::<Mode>, log);
    compare_setting(sources, "path", triage::PATH_KEYS, triage::path, log);
}

/// Logs a setting that both the manifest and `state.json` have, with different values.
fn compare_setting<T: PartialEq + std::fmt::Display>(
    sources: &Sources,
    subject: &str,
    keys: &[&str],
    read: fn(&Value) -> Option<T>,
    log: &mut DriftLog,
) {
    if let Some(stated) =
        sources.in_manifest().find_map(|place| json::read_first(place, keys, read))
        && let Some(actual) =
            sources.in_state().find_map(|place| json::read_first(place, keys, read))
        && stated != actual
    {
        let message = format!("it gives the {subject} as {stated}, but {STATE} has {actual}");
        log.add(MANIFEST, DriftKind::ManifestMismatch, message);
    }
}

/// Compares the manifest's number of work units with the spec's, or failing that with the graph's.
pub fn check_unit_count(
    manifest: &Object,
    spec: Option<&WorkUnits>,
    graph: Option<&Graph>,
    log: &mut DriftLog,
) {
    const KEYS: &[&str] = &["work_units", "work_unit_count", "work_units_count", "total_units"];
    let (file, actual) = match (spec, graph) {
        (Some(WorkUnits { listing: Ok(listing), .. }), _) => ("spec.md", listing.units.len()),
        (_, Some(graph)) if !graph.units.is_empty() => (GRAPH, graph.units.len()),
        _ => return,
    };
    let stated = json::read_first(manifest, KEYS, |value| match value {
        Value::Array(units) => Some(units.len()),
        number => json::count(number),
    });
    if let Some(stated) = stated
        && stated != actual
    {
        let message = format!("it has {}, but {file} has {actual}", count(stated, "work unit"));
        log.add(MANIFEST, DriftKind::ManifestMismatch, message);
    }
}
