//! Where a plan says that it stands, against where its stages' statuses put it.

use planlog_workflow::{LegacyStage, LegacyState, StageDef, StageStatus, Workflow, list};
use serde_json::Value;

use super::drift::{DriftKind, Log, STATE};
use crate::json::{self, Object};

/// What `current_stage` may say.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    /// A row of the stage table.
    Stage(usize),
    Complete,
    Halted,
    Archived,
}

impl Position {
    pub fn read(value: &Value, workflow: &Workflow) -> Option<Self> {
        let text = json::text(value)?;
        match text.to_lowercase().as_str() {
            "complete" | "completed" | "done" => Some(Self::Complete),
            "halted" => Some(Self::Halted),
            "archived" => Some(Self::Archived),
            _ => stage_index(&text, workflow).map(Self::Stage),
        }
    }
}

/// The row of the stage that a key or number names.
pub fn stage_index(name: &str, workflow: &Workflow) -> Option<usize> {
    let def = workflow.find(name.strip_suffix(".0").unwrap_or(name))?;
    workflow.stages.iter().position(|other| other.key == def.key)
}

/// A stage that the plan goes through.
struct Step<'a> {
    index: usize,
    def: &'a StageDef,
    stage: &'a LegacyStage,
    on_path: bool,
}

/// The plan's stages, without the pending ones that its path leaves out.
fn steps<'a>(state: &'a LegacyState, workflow: &'a Workflow) -> Vec<Step<'a>> {
    let step = |(index, def): (usize, &'a StageDef)| {
        let stage = state.stages.get(&def.key)?;
        let path = state.triage.as_ref().map(|triage| triage.path);
        let on_path = path.map_or(!def.paths.is_empty(), |path| def.paths.contains(&path));
        (on_path || stage.status != StageStatus::Pending).then_some(Step {
            index,
            def,
            stage,
            on_path,
        })
    };
    workflow.stages.iter().enumerate().filter_map(step).collect()
}

/// Where the statuses put the plan, if `stated` contradicts them.
pub fn contradiction(stated: &Value, state: &LegacyState, workflow: &Workflow) -> Option<String> {
    let steps = steps(state, workflow);
    let next = steps.iter().find(|step| !step.stage.status.is_done());
    let agrees = match Position::read(stated, workflow)? {
        Position::Halted | Position::Archived => true,
        Position::Complete => next.is_none(),
        Position::Stage(index) => {
            let def = &workflow.stages[index];
            let status = state.stages.get(&def.key).map(|stage| stage.status);
            // A whole number cannot say 4.5, so 4 stands for both.
            let is_next = next.is_some_and(|next| {
                next.index == index
                    || (next.def.number.split('.').next() == Some(&def.number)
                        && json::whole(stated).is_some())
            });
            // Between two stages, the one just finished and the one not yet begun are both fair.
            let begun = |step: &Step| {
                !matches!(step.stage.status, StageStatus::Pending | StageStatus::Skipped)
            };
            let is_latest = !steps.iter().any(|step| step.index > index && begun(step))
                && next.is_none_or(|next| next.index > index);
            is_next || is_latest || status == Some(StageStatus::InProgress)
        }
    };
    (!agrees && !steps.is_empty()).then(|| match next {
        Some(next) => format!("{} is {}", next.def.key, spoken(next.stage.status)),
        None => "every stage is complete or skipped".into(),
    })
}

fn spoken(status: StageStatus) -> String {
    match status {
        StageStatus::NeedsRevalidation => "waiting for revalidation".into(),
        status => status.as_str().replace('_', " "),
    }
}

/// Checks the statuses against the stated position and against today's rules.
pub fn check(file: &Object, state: &LegacyState, workflow: &Workflow, log: &mut Log) {
    if let Some(stated) = json::get(file, &["current_stage"])
        && let Some(actual) = contradiction(stated, state, workflow)
    {
        let message = format!("`current_stage` is {}, but {actual}", json::quoted(stated));
        log.add(STATE, DriftKind::Position, message);
    }
    if json::read(file, &["completed"], Value::as_bool) == Some(true)
        && let Some(actual) = contradiction(&"complete".into(), state, workflow)
    {
        log.add(STATE, DriftKind::Position, format!("`completed` is true, but {actual}"));
    }

    let steps = steps(state, workflow);
    let is_complete = |step: &&Step| step.stage.status == StageStatus::Complete;
    let mut report = |kind, breaking: Vec<&Step>, breach: &str| {
        if !breaking.is_empty() {
            let verb = if breaking.len() == 1 { "is" } else { "are" };
            log.add(
                STATE,
                kind,
                format!("{} {verb} {breach}", list(breaking.iter().map(|step| &step.def.key))),
            );
        }
    };
    // A confidence that could not be read has been reported already.
    let unrated = |step: &&Step| {
        step.stage.confidence.is_none() && !step.stage.extras.0.contains_key("imported_confidence")
    };
    report(
        DriftKind::MissingConfidence,
        steps.iter().filter(is_complete).filter(unrated).collect(),
        "complete with no confidence",
    );
    let unexplained = |step: &&Step| {
        step.on_path
            && step.stage.status == StageStatus::Skipped
            && step.stage.skip_reason.is_none()
    };
    report(
        DriftKind::MissingSkipReason,
        steps.iter().filter(unexplained).collect(),
        "skipped with no reason",
    );
    let is_open = |step: &&Step| {
        !step.stage.status.is_done() && !step.stage.extras.0.contains_key("imported_status")
    };
    if let Some(open) = steps.iter().find(is_open) {
        let later = steps.iter().filter(|step| step.index > open.index).filter(is_complete);
        let breach = format!(
            "complete, but the earlier stage {} is {}",
            open.def.key,
            spoken(open.stage.status)
        );
        report(DriftKind::StageOrder, later.collect(), &breach);
    }
}
