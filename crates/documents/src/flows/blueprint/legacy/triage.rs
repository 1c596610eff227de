//! Reads a plan's path and risks, from wherever they were written down.

use planlog_workflow::{
    LegacyStage, Purpose, Risk, StageKey, StageStatus, Triage, TriagePath, Workflow,
};
use serde_json::Value;

use super::sources::Sources;
use crate::json;
use crate::markdown::{self, Block};
use crate::text::Phrase;

/// The keys under which a plan's chosen path may stand.
pub const PATH_KEYS: &[&str] = &["chosen_path", "path"];

const RISK_WORDS: &[(Risk, &[&str])] = &[
    (
        Risk::DataMigration,
        &["migration", "migrations", "database", "db schema", "schema change", "schema changes"],
    ),
    (
        Risk::Auth,
        &[
            "auth",
            "authentication",
            "authorization",
            "authorisation",
            "authn",
            "authz",
            "oauth",
            "login",
        ],
    ),
    (Risk::Deletion, &["delete", "deletes", "deleting", "deletion", "destructive"]),
    (
        Risk::ExternalApi,
        &[
            "external api",
            "external apis",
            "api contract",
            "api contracts",
            "third party api",
            "public api",
        ],
    ),
    (Risk::Production, &["production", "prod"]),
    (Risk::Financial, &["financial", "payment", "payments", "billing"]),
    (Risk::UserFacing, &["user facing", "user visible", "customer facing"]),
    (Risk::Security, &["security", "secrets", "credentials"]),
];

/// `None` for a plan that has neither a stated path nor a finished stage.
pub fn read(sources: &Sources, stages: &[(StageKey, LegacyStage)]) -> Option<Triage> {
    let described = label_value_pairs(sources.description);
    let in_description = |labels: &[&str]| values_of(&described, labels).find_map(path_in);
    let chosen = sources
        .setting(PATH_KEYS, path)
        .or_else(|| in_description(&["path", "chosen path", "selected path", "planning path"]));
    let recommended = sources
        .in_state()
        .find_map(|place| json::read_first(place, &["recommended_path"], path))
        .or_else(|| in_description(&["recommended path"]));
    let path = chosen.or(recommended).or_else(|| infer_path(stages, sources.workflow))?;

    let flags = sources
        .setting(&["risk_flags"], |flags| Some(flag_texts(flags)).filter(|flags| !flags.is_empty()))
        .unwrap_or_else(|| values_of(&described, &["risk flags"]).map(String::from).collect());
    Some(Triage {
        steps: None,
        risks: risks(&flags),
        recommended: recommended.unwrap_or(path),
        path,
        reason: sources
            .setting(&["override_reason", "path_override_reason", "path_reason"], json::text),
        with: Vec::new(),
    })
}

fn values_of<'a>(pairs: &'a [(Phrase, String)], labels: &[&str]) -> impl Iterator<Item = &'a str> {
    pairs.iter().filter(|(label, _)| label.is_any(labels)).map(|(_, value)| value.as_str())
}

/// The path that a string begins with, as in `Light (2 steps)`.
pub fn path(value: &Value) -> Option<TriagePath> {
    path_in(value.as_str()?)
}

fn path_in(text: &str) -> Option<TriagePath> {
    Phrase::of(text).words().next()?.parse().ok()
}

/// The shortest path that has every stage which ran or is still to come. `None` until a stage is
/// complete.
fn infer_path(stages: &[(StageKey, LegacyStage)], workflow: &Workflow) -> Option<TriagePath> {
    if !stages.iter().any(|(_, stage)| stage.status == StageStatus::Complete) {
        return None;
    }
    let stated_status = |wanted: &StageKey| {
        stages.iter().find(|(key, _)| key == wanted).map(|(_, stage)| stage.status)
    };
    let last_named = workflow.stages.iter().rposition(|def| stated_status(&def.key).is_some())?;
    let mut statuses = Vec::new();
    for (index, def) in workflow.stages.iter().enumerate() {
        // The file has not ruled out the stages after the last one that it names.
        let assumed = if index < last_named { StageStatus::Skipped } else { StageStatus::Pending };
        statuses.push((def, stated_status(&def.key).unwrap_or(assumed)));
    }
    let has_reached_execution = statuses
        .iter()
        .any(|(def, status)| def.purpose == Purpose::Execute && *status != StageStatus::Pending);
    statuses.retain(|(_, status)| match status {
        StageStatus::Skipped => false,
        StageStatus::Pending => !has_reached_execution,
        _ => true,
    });
    let shortest_for_each_stage = statuses.iter().filter_map(|(def, _)| def.paths.iter().min());
    shortest_for_each_stage.max().copied()
}

/// The `Label: value` pairs of a description, from its lines, headings and tables.
fn label_value_pairs(blocks: &[Block]) -> Vec<(Phrase, String)> {
    let pair =
        |text: &str| markdown::split_label(text).map(|(label, value)| (label, value.to_owned()));
    let mut pairs = Vec::new();
    for block in blocks {
        match block {
            Block::Heading(heading) => pairs.extend(pair(&heading.text)),
            Block::Prose(prose) => {
                pairs.extend(prose.lines.iter().filter_map(|line| pair(&line.text)));
            }
            Block::Table(table) => {
                pairs.extend(table.rows.iter().map(|row| (Phrase::of(&row.text(0)), row.text(1))));
                // A table with more rows states the triage rule, and not its outcome.
                if let [row] = &table.rows[..] {
                    pairs.extend(
                        table.columns().into_iter().zip((0..).map(|column| row.text(column))),
                    );
                }
            }
            Block::Code(_) => {}
        }
    }
    pairs
}

/// The flags in a list, or the keys that are true in a map.
fn flag_texts(flags: &Value) -> Vec<String> {
    match flags {
        Value::Object(flags) => flags
            .iter()
            .filter(|(_, set)| json::flag(set) == Some(true))
            .map(|(name, _)| name.clone())
            .collect(),
        flags => json::texts(flags),
    }
}

/// The risks that the flags name. A clause such as "no database work" names none.
fn risks(flags: &[String]) -> Vec<Risk> {
    let raised = flags.iter().filter(|flag| !Phrase::of(flag).starts_with_any(&["none", "0"]));
    let clauses = raised.flat_map(|flag| flag.split([',', ';', '(', '—'])).map(Phrase::of);
    let clauses: Vec<_> =
        clauses.filter(|clause| !clause.starts_with_any(&["no", "not", "non"])).collect();
    let named = RISK_WORDS
        .iter()
        .filter(|(_, words)| clauses.iter().any(|clause| clause.contains_any(words)));
    named.map(|(risk, _)| *risk).collect()
}
