//! The top level of `state.json`.

use planlog_workflow::{LegacyState, Mode, Path, Preference, Workflow, clip};
use serde_json::Value;

use super::drift::{DriftKind, Fate, Log, STATE};
use super::position::{self, Position};
use super::{regressions, stages, triage};
use crate::json::{self, Object};
use crate::markdown::Block;
use crate::spec::{self, MAX_SUMMARY_CHARS};

/// Where a fact about the plan may be found, the most trusted first.
pub struct Sources<'a> {
    pub file: &'a Object,
    pub manifest: Option<&'a Object>,
    pub description: &'a [Block<'a>],
    pub workflow: &'a Workflow,
}

impl<'a> Sources<'a> {
    /// The objects of `state.json` that may hold a setting.
    pub fn in_state(&self) -> impl Iterator<Item = &'a Object> + use<'a> {
        let describe =
            json::child(self.file, "stages").and_then(|all| json::child(all, "describe"));
        let triages = [Some(self.file), describe].map(|place| json::child(place?, "triage"));
        [Some(self.file), describe].into_iter().chain(triages).flatten()
    }

    /// The objects of the manifest that may hold a setting.
    pub fn in_manifest(&self) -> impl Iterator<Item = &'a Object> + use<'a> {
        let within = |name| json::child(self.manifest?, name);
        let describe = within("stage_summaries").and_then(|all| json::child(all, "describe"));
        [within("scope"), self.manifest, within("triage"), describe].into_iter().flatten()
    }

    pub fn setting<T>(&self, names: &[&str], read: impl Fn(&Value) -> Option<T>) -> Option<T> {
        self.in_state().chain(self.in_manifest()).find_map(|place| json::read(place, names, &read))
    }
}

pub fn read(sources: &Sources, log: &mut Log) -> LegacyState {
    let Sources { file, workflow, .. } = *sources;
    let pre_v2 = json::get(file, &["blueprint_version"]).is_none();
    let extras = log.extras(file, "", |key, value| fate(key, value, sources));
    let stages = stages::read(file, workflow, pre_v2, log);
    let (regression_log, regressions) = regressions::read(file, workflow, log);

    let challenge = json::child(file, "stages").and_then(|all| json::child(all, "challenge"));
    let mode = json::read(file, &["challenge_mode", "mode"], json::parsed)
        .or_else(|| json::read(challenge?, &["mode"], json::parsed))
        .or_else(|| sources.setting(&["challenge_mode"], json::parsed));
    let stated_summary =
        |place: &Object| json::read(place, &["summary", "description", "title"], json::text);
    let summary =
        (sources.manifest.and_then(|manifest| json::read(manifest, &["summary"], json::text)))
            .or_else(|| stated_summary(file))
            .or_else(|| stated_summary(sources.manifest?))
            .or_else(|| spec::summary(sources.description));
    let logged_revision = regression_log.iter().filter_map(|entry| entry.revision).max();
    let says = |wanted: Position| {
        let mut stated = json::all(file, &["current_stage", "status"]);
        stated.any(|value| Position::read(value, workflow) == Some(wanted))
    };

    let state = LegacyState {
        pre_v2,
        created: json::read(
            file,
            &["created", "created_at", "started_at", "started"],
            json::parsed,
        ),
        updated: json::all(file, &["updated", "updated_at", "last_updated"])
            .filter_map(json::parsed)
            .max(),
        summary: summary.map(|summary| clip(&summary, MAX_SUMMARY_CHARS)),
        mode: mode.unwrap_or(if pre_v2 { Mode::Vanilla } else { Mode::Debate }),
        preference: sources
            .setting(&["execution_preference"], json::parsed)
            .unwrap_or(Preference::Auto),
        triage: triage::read(sources, &stages.known),
        revision: json::read(file, &["revision"], json::whole).or(logged_revision).unwrap_or(1),
        stages: stages.known.into_iter().collect(),
        other_stages: stages.others,
        regression_log,
        regressions,
        session: json::read(file, &["empirica_session_id", "epistemic_session_id"], json::text),
        preflight_done: json::all(
            file,
            &["empirica_preflight_complete", "epistemic_preflight_complete"],
        )
        .any(|done| json::flag(done) == Some(true)),
        halted: stages.halted || says(Position::Halted),
        blocked: stages.blocked,
        blocking_finding: stages.blocking_finding,
        archived: says(Position::Archived)
            || json::read(file, &["archived"], json::flag) == Some(true),
        extras,
    };
    if stages.stated {
        position::check(file, &state, workflow, log);
    }
    for (flag, subject) in [("manifest_stale", "manifest"), ("work_graph_stale", "work graph")] {
        if json::read(file, &[flag], json::flag) == Some(true) {
            let message = format!(
                "`{flag}` is still true: the {subject} was marked out of date and the mark was never cleared"
            );
            log.add(STATE, DriftKind::StaleFlag, message);
        }
    }
    state
}

fn fate(key: &str, value: &Value, sources: &Sources) -> Fate {
    let workflow = sources.workflow;
    match key {
        "name" | "empirica_session_id" => Fate::own(value.is_string(), "text"),
        "created" | "updated" => Fate::time(value),
        "blueprint_version" => Fate::own(json::whole(value) == Some(2), "2"),
        "recommended_path" | "chosen_path" => {
            Fate::own(json::parsed::<Path>(value).is_some(), "light, standard or full")
        }
        "current_stage" | "stage" => {
            Fate::own(Position::read(value, workflow).is_some(), "a stage")
        }
        "challenge_mode" => Fate::own(json::parsed::<Mode>(value).is_some(), "a known mode"),
        "execution_preference" => {
            Fate::own(json::parsed::<Preference>(value).is_some(), "speed, simplicity or auto")
        }
        "revision" => Fate::own(json::whole(value).is_some(), "a whole number"),
        "empirica_preflight_complete" | "manifest_stale" | "work_graph_stale" => {
            Fate::own(json::flag(value).is_some(), "true or false")
        }
        "stages" => Fate::own(value.is_object(), "an object with a key for each stage"),
        "skipped" => Fate::own(
            stages::all_skipped(value, sources.file, workflow),
            "a list of the skipped stages",
        ),
        "regression_log" => Fate::own(
            regressions::all_readable(value, workflow),
            "a list of entries that each name two stages",
        ),
        "planlog" => Fate::Held,
        _ => Fate::Foreign,
    }
}
