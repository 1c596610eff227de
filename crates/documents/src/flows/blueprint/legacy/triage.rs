//! A plan's path and risks, from wherever they were written down.

use planlog_workflow::{
    LegacyStage, Path, Purpose, Risk, StageDef, StageKey, StageStatus, Triage, Workflow,
};
use serde_json::Value;

use super::state::Sources;
use crate::json;
use crate::markdown::{self, Block};
use crate::text::Phrase;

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
    let described = labelled_values(sources.description);
    let in_description = |labels: &[&str]| {
        described.iter().filter(|(label, _)| label.is(labels)).find_map(|(_, value)| path_in(value))
    };
    let in_state =
        |keys: &[&str]| sources.in_state().find_map(|place| json::read(place, keys, path));
    let recommended = in_state(&["recommended_path"]);
    let chosen = (in_state(PATH_KEYS).or_else(|| sources.setting(PATH_KEYS, path)))
        .or_else(|| in_description(&["path", "chosen path", "selected path", "planning path"]));
    let recommended = recommended.or_else(|| in_description(&["recommended path"]));
    let path = chosen.or(recommended).or_else(|| infer(stages, sources.workflow))?;

    let flags = sources
        .setting(&["risk_flags"], |flags| Some(flag_texts(flags)).filter(|all| !all.is_empty()));
    let flags = flags.unwrap_or_else(|| {
        described
            .iter()
            .filter(|(label, _)| label.is(&["risk flags"]))
            .map(|(_, value)| value.clone())
            .collect()
    });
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

pub fn path(value: &Value) -> Option<Path> {
    path_in(value.as_str()?)
}

fn path_in(text: &str) -> Option<Path> {
    Phrase::of(text).words().next()?.parse().ok()
}

/// The shortest path that explains the stages. While a stage is still to come, it counts.
fn infer(stages: &[(StageKey, LegacyStage)], workflow: &Workflow) -> Option<Path> {
    stages.iter().find(|(_, stage)| stage.status == StageStatus::Complete)?;
    // The file has not ruled out the stages after the last one that it names.
    let stated = |def: &StageDef| {
        stages.iter().find(|(key, _)| *key == def.key).map(|(_, stage)| stage.status)
    };
    let last = workflow.stages.iter().rposition(|def| stated(def).is_some())?;
    let unnamed = |index| if index < last { StageStatus::Skipped } else { StageStatus::Pending };
    let defined = || {
        workflow
            .stages
            .iter()
            .enumerate()
            .map(|(index, def)| (def, stated(def).unwrap_or(unnamed(index))))
    };
    let executing = defined()
        .any(|(def, status)| def.purpose == Purpose::Execute && status != StageStatus::Pending);
    let runs =
        |status| status != StageStatus::Skipped && (status != StageStatus::Pending || !executing);
    let shortest =
        defined().filter(|(_, status)| runs(*status)).filter_map(|(def, _)| def.paths.iter().min());
    shortest.max().copied()
}

/// The `Label: value` pairs of a description, from its lines, headings and tables.
fn labelled_values(blocks: &[Block]) -> Vec<(Phrase, String)> {
    let pair =
        |text: &str| markdown::labelled(text).map(|(label, value)| (label, value.to_owned()));
    let mut pairs = Vec::new();
    for block in blocks {
        match block {
            Block::Heading(heading) => pairs.extend(pair(&heading.text)),
            Block::Prose(prose) => {
                pairs.extend(prose.lines.iter().filter_map(|line| pair(&line.text)))
            }
            Block::Table(table) => {
                pairs.extend(table.rows.iter().map(|row| (Phrase::of(&row.text(0)), row.text(1))));
                // With more rows it is the triage rule, and not its outcome.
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

fn risks(flags: &[String]) -> Vec<Risk> {
    let raised = flags.iter().filter(|flag| !Phrase::of(flag).starts(&["none", "0"]));
    let clauses = raised.flat_map(|flag| flag.split([',', ';', '(', '—'])).map(Phrase::of);
    let clauses: Vec<_> = clauses.filter(|clause| !clause.starts(&["no", "not", "non"])).collect();
    let named =
        RISK_WORDS.iter().filter(|(_, words)| clauses.iter().any(|clause| clause.has(words)));
    named.map(|(risk, _)| *risk).collect()
}
