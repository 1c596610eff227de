//! Compares where a plan says that it stands with where its stages' statuses put it.

use planlog_workflow::{LegacyStage, LegacyState, StageDef, StageStatus, Workflow, list};
use serde_json::Value;

use super::drift::{DriftKind, DriftLog, STATE};
use crate::json::{self, Object};

/// What `current_stage` may say.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    /// The position of a stage in the workflow's list.
    Stage(usize),
    Complete,
    Halted,
    Archived,
}

impl Position {
    /// `None` if the value names neither a stage nor an end.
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

/// The position in the workflow's list of the stage that a key or number names.
pub fn stage_index(name: &str, workflow: &Workflow) -> Option<usize> {
    let def = workflow.find(name.strip_suffix(".0").unwrap_or(name))?;
    workflow.stages.iter().position(|other| other.key == def.key)
}

/// Checks the statuses against the stated position and against the workflow's rules.
pub fn check(file: &Object, state: &LegacyState, workflow: &Workflow, log: &mut DriftLog) {
    if let Some(stated) = json::get(file, &["current_stage"])
        && let Some(actual) = contradiction(stated, state, workflow)
    {
        let message = format!("`current_stage` is {}, but {actual}", json::quoted(stated));
        log.add(STATE, DriftKind::Position, message);
    }
    if json::read_first(file, &["completed"], Value::as_bool) == Some(true)
        && let Some(actual) = contradiction(&"complete".into(), state, workflow)
    {
        log.add(STATE, DriftKind::Position, format!("`completed` is true, but {actual}"));
    }
    check_rules(&planned_stages(state, workflow), log);
}

/// Where the statuses put the plan, in words, if the `stated` position contradicts them.
pub fn contradiction(stated: &Value, state: &LegacyState, workflow: &Workflow) -> Option<String> {
    let stages = planned_stages(state, workflow);
    let next = stages.iter().find(|planned| !planned.stage.status.is_done());
    let agrees = match Position::read(stated, workflow)? {
        Position::Halted | Position::Archived => true,
        Position::Complete => next.is_none(),
        Position::Stage(index) => {
            let def = &workflow.stages[index];
            let status = state.stages.get(&def.key).map(|stage| stage.status);
            let is_next = next.is_some_and(|next| next.index == index);
            // A whole number cannot say 4.5, so 4 stands for both.
            let rounds_to_next = json::whole_number(stated).is_some()
                && next.is_some_and(|next| next.def.number.split('.').next() == Some(&def.number));
            // Between two stages, the stage just finished is as fair an answer as the next.
            let is_just_finished = next.is_none_or(|next| next.index > index)
                && !stages.iter().any(|later| later.index > index && later.has_begun());
            is_next || rounds_to_next || is_just_finished || status == Some(StageStatus::InProgress)
        }
    };
    if agrees || stages.is_empty() {
        return None;
    }
    Some(match next {
        Some(next) => format!("{} is {}", next.def.key, in_words(next.stage.status)),
        None => "every stage is complete or skipped".into(),
    })
}

/// A stage that the plan goes through.
struct PlannedStage<'a> {
    /// The position in the workflow's list.
    index: usize,
    def: &'a StageDef,
    stage: &'a LegacyStage,
    on_path: bool,
}

impl PlannedStage<'_> {
    fn is_complete(&self) -> bool {
        self.stage.status == StageStatus::Complete
    }

    fn has_begun(&self) -> bool {
        !matches!(self.stage.status, StageStatus::Pending | StageStatus::Skipped)
    }

    /// Whether the value under `key` could not be read, which has been reported already.
    fn has_unreadable(&self, key: &str) -> bool {
        self.stage.extras.0.contains_key(&format!("imported_{key}"))
    }
}

/// The plan's stages, without the pending ones that its path leaves out.
fn planned_stages<'a>(plan: &'a LegacyState, workflow: &'a Workflow) -> Vec<PlannedStage<'a>> {
    let mut planned = Vec::new();
    for (index, def) in workflow.stages.iter().enumerate() {
        let Some(stage) = plan.stages.get(&def.key) else { continue };
        let on_path = match &plan.triage {
            Some(triage) => def.paths.contains(&triage.path),
            None => !def.paths.is_empty(),
        };
        if on_path || stage.status != StageStatus::Pending {
            planned.push(PlannedStage { index, def, stage, on_path });
        }
    }
    planned
}

fn check_rules(stages: &[PlannedStage], log: &mut DriftLog) {
    let unrated = stages.iter().filter(|planned| {
        planned.is_complete()
            && planned.stage.confidence.is_none()
            && !planned.has_unreadable("confidence")
    });
    report(unrated, "complete with no confidence", DriftKind::MissingConfidence, log);

    let unexplained = stages.iter().filter(|planned| {
        planned.on_path
            && planned.stage.status == StageStatus::Skipped
            && planned.stage.skip_reason.is_none()
    });
    report(unexplained, "skipped with no reason", DriftKind::MissingSkipReason, log);

    let first_open = stages
        .iter()
        .find(|planned| !planned.stage.status.is_done() && !planned.has_unreadable("status"));
    if let Some(open) = first_open {
        let too_early =
            stages.iter().filter(|later| later.index > open.index && later.is_complete());
        let fault = format!(
            "complete, but the earlier stage {} is {}",
            open.def.key,
            in_words(open.stage.status)
        );
        report(too_early, &fault, DriftKind::StageOrder, log);
    }
}

/// Logs one entry for all the `stages` that have a fault, if there are any.
fn report<'a>(
    stages: impl Iterator<Item = &'a PlannedStage<'a>>,
    fault: &str,
    kind: DriftKind,
    log: &mut DriftLog,
) {
    let keys: Vec<_> = stages.map(|planned| &planned.def.key).collect();
    let verb = match keys.len() {
        0 => return,
        1 => "is",
        _ => "are",
    };
    log.add(STATE, kind, format!("{} {verb} {fault}", list(keys)));
}

fn in_words(status: StageStatus) -> String {
    match status {
        StageStatus::NeedsRevalidation => "waiting for revalidation".into(),
        status => status.as_str().replace('_', " "),
    }
}
