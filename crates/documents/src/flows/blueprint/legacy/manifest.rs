//! What is worth keeping of `manifest.json`, and where it has fallen behind.

use planlog_workflow::{Extras, LegacyState, Mode, count, list};
use serde_json::Value;

use super::drift::{DriftKind, Log, MANIFEST, STATE};
use super::state::Sources;
use super::{decisions, position, triage};
use crate::json::{self, Object};
use crate::text::Phrase;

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

pub fn extras(manifest: &Object) -> Extras {
    let mut room = MAX_EXTRAS_BYTES;
    let keep = |(key, value): &(&String, &Value)| {
        let known = [REQUIRED, WRITTEN, decisions::KEYS]
            .concat()
            .iter()
            .any(|name| json::same_key(key, name));
        if known || value.is_number() || Phrase::of(key).has(PERISHABLE) {
            return false;
        }
        let size = key.len() + value.to_string().len() + "\"\":,".len();
        room.checked_sub(size).map(|left| room = left).is_some()
    };
    Extras(manifest.iter().filter(keep).map(|(key, value)| (key.clone(), value.clone())).collect())
}

/// `units` is the true number of work units, with the file that it comes from.
pub fn check(
    manifest: &Object,
    sources: &Sources,
    state: &LegacyState,
    units: Option<(&str, usize)>,
    log: &mut Log,
) {
    let missing: Vec<_> =
        REQUIRED.iter().filter(|key| json::get(manifest, &[key]).is_none()).collect();
    if !missing.is_empty() {
        let keys = if missing.len() == 1 { "key" } else { "keys" };
        let message = format!(
            "it lacks the required {keys} {}",
            list(missing.iter().map(|key| format!("`{key}`")))
        );
        log.add(MANIFEST, DriftKind::MissingKeys, message);
    }
    let mut report = |message| log.add(MANIFEST, DriftKind::ManifestMismatch, message);

    if let Some(stated) = json::get(manifest, &["current_stage", "stage"])
        && let Some(actual) = position::contradiction(stated, state, sources.workflow)
    {
        report(format!("it gives the stage as {}, but in {STATE} {actual}", json::quoted(stated)));
    }
    let mut compare = |subject: &str, keys: &[&str], read: &dyn Fn(&Value) -> Option<String>| {
        let stated = sources.in_manifest().find_map(|place| json::read(place, keys, read));
        let actual = sources.in_state().find_map(|place| json::read(place, keys, read));
        if let Some((stated, actual)) =
            stated.zip(actual).filter(|(stated, actual)| stated != actual)
        {
            report(format!("it gives the {subject} as {stated}, but {STATE} has {actual}"));
        }
    };
    compare("revision", &["revision"], &|value| Some(json::whole(value)?.to_string()));
    compare("challenge mode", &["challenge_mode"], &|value| {
        Some(json::parsed::<Mode>(value)?.to_string())
    });
    compare("path", triage::PATH_KEYS, &|value| Some(triage::path(value)?.to_string()));

    let size =
        |value: &Value| value.as_array().map(Vec::len).or(json::whole(value).map(|n| n as usize));
    let stated = json::read(
        manifest,
        &["work_units", "work_unit_count", "work_units_count", "total_units"],
        size,
    );
    if let Some((stated, (file, actual))) =
        stated.zip(units).filter(|(stated, (_, actual))| stated != actual)
    {
        report(format!("it has {}, but {file} has {actual}", count(stated, "work unit")));
    }
}
