//! Reads the top level of `state.json`.

use planlog_workflow::{LegacyState, Mode, Preference, TriagePath, clip};
use serde_json::Value;

use super::drift::{DriftKind, DriftLog, Fate, STATE};
use super::position::{self, Position};
use super::sources::Sources;
use super::{regressions, stages, triage};
use crate::json::{self, Object};
use crate::spec::{self, MAX_SUMMARY_CHARS};

/// Reads the state, and logs where `state.json` contradicts itself.
pub fn read(sources: &Sources, log: &mut DriftLog) -> LegacyState {
    const CREATED: &[&str] = &["created", "created_at", "started_at", "started"];
    const UPDATED: &[&str] = &["updated", "updated_at", "last_updated"];
    const PREFLIGHT: &[&str] = &["empirica_preflight_complete", "epistemic_preflight_complete"];

    let Sources { file, workflow, .. } = *sources;
    let pre_v2 = !json::has_key(file, &["blueprint_version"]);
    let extras = log.extras(file, "", |key, value| fate(key, value, sources));
    let stages = stages::read(file, workflow, pre_v2, log);
    let regressions = regressions::read(file, workflow, log);
    let logged_revision = regressions.entries.iter().filter_map(|entry| entry.revision).max();
    let default_mode = if pre_v2 { Mode::Vanilla } else { Mode::Debate };

    let state = LegacyState {
        pre_v2,
        created: json::read_first(file, CREATED, json::parsed),
        updated: json::all(file, UPDATED).filter_map(json::parsed).max(),
        summary: summary(sources).map(|summary| clip(&summary, MAX_SUMMARY_CHARS)),
        mode: challenge_mode(sources).unwrap_or(default_mode),
        preference: sources
            .setting(&["execution_preference"], json::parsed)
            .unwrap_or(Preference::Auto),
        triage: triage::read(sources, &stages.known),
        revision: json::read_first(file, &["revision"], json::whole_number)
            .or(logged_revision)
            .unwrap_or(1),
        stages: stages.known.into_iter().collect(),
        other_stages: stages.others,
        regression_log: regressions.entries,
        regressions: regressions.spent,
        session: json::read_first(
            file,
            &["empirica_session_id", "epistemic_session_id"],
            json::text,
        ),
        preflight_done: json::all(file, PREFLIGHT).any(|done| json::flag(done) == Some(true)),
        halted: stages.halted || states_position(sources, Position::Halted),
        blocked: stages.blocked,
        blocking_finding: stages.blocking_finding,
        archived: states_position(sources, Position::Archived) || is_set(file, "archived"),
        extras,
    };
    if stages.has_statuses {
        position::check(file, &state, workflow, log);
    }
    check_stale_flags(file, log);
    state
}

fn summary(sources: &Sources) -> Option<String> {
    const KEYS: &[&str] = &["summary", "description", "title"];
    let in_manifest = |keys: &[&str]| json::read_first(sources.manifest?, keys, json::text);
    in_manifest(&["summary"])
        .or_else(|| json::read_first(sources.file, KEYS, json::text))
        .or_else(|| in_manifest(KEYS))
        .or_else(|| spec::summary(sources.description))
}

fn challenge_mode(sources: &Sources) -> Option<Mode> {
    json::read_first(sources.file, &["challenge_mode", "mode"], json::parsed)
        .or_else(|| json::read_first(sources.stage("challenge")?, &["mode"], json::parsed))
        .or_else(|| sources.setting(&["challenge_mode"], json::parsed))
}

fn states_position(sources: &Sources, wanted: Position) -> bool {
    json::all(sources.file, &["current_stage", "status"])
        .any(|value| Position::read(value, sources.workflow) == Some(wanted))
}

fn is_set(file: &Object, flag: &str) -> bool {
    json::read_first(file, &[flag], json::flag) == Some(true)
}

fn check_stale_flags(file: &Object, log: &mut DriftLog) {
    for (flag, subject) in [("manifest_stale", "manifest"), ("work_graph_stale", "work graph")] {
        if is_set(file, flag) {
            let message = format!(
                "`{flag}` is still true: the {subject} was marked out of date and the mark was \
                 never cleared"
            );
            log.add(STATE, DriftKind::StaleFlag, message);
        }
    }
}

/// What becomes of a key at the top level.
fn fate(key: &str, value: &Value, sources: &Sources) -> Fate {
    let workflow = sources.workflow;
    match key {
        "name" | "empirica_session_id" => Fate::of_own_key(value.is_string(), "text"),
        "created" | "updated" => Fate::of_time(value),
        "blueprint_version" => Fate::of_own_key(json::whole_number(value) == Some(2), "2"),
        "recommended_path" | "chosen_path" => {
            Fate::of_own_key(json::parsed::<TriagePath>(value).is_some(), "light, standard or full")
        }
        "current_stage" | "stage" => {
            Fate::of_own_key(Position::read(value, workflow).is_some(), "a stage")
        }
        "challenge_mode" => Fate::of_own_key(json::parsed::<Mode>(value).is_some(), "a known mode"),
        "execution_preference" => Fate::of_own_key(
            json::parsed::<Preference>(value).is_some(),
            "speed, simplicity or auto",
        ),
        "revision" => Fate::of_own_key(json::whole_number(value).is_some(), "a whole number"),
        "empirica_preflight_complete" | "manifest_stale" | "work_graph_stale" => {
            Fate::of_own_key(json::flag(value).is_some(), "true or false")
        }
        "stages" => Fate::of_own_key(value.is_object(), "an object with a key for each stage"),
        "skipped" => Fate::of_own_key(
            stages::all_skipped(value, sources.file, workflow),
            "a list of the skipped stages",
        ),
        "regression_log" => Fate::of_own_key(
            regressions::all_readable(value, workflow),
            "a list of entries that each name two stages",
        ),
        "planlog" => Fate::Read,
        _ => Fate::Foreign,
    }
}
