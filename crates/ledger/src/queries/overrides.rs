//! The choices against a workflow's advice, across plans.

use planlog_format::Timestamp;
use planlog_render::overrides::Overrides;
use planlog_store::Access;
use planlog_workflow::{StageKey, StageStatus, State};
use serde::Serialize;
use serde_json::Value;

use crate::error::Result;
use crate::folder::overrides::{FILE, folder, parse};
use crate::open::{Ledger, PlanStatus, Target};

/// A choice against the workflow's advice: another path, going on past HALT, or a skipped stage.
#[derive(Clone, Debug, Serialize)]
pub struct OverrideRow {
    /// The plan's name.
    pub plan: String,
    /// When the choice was made. It is absent for a skip that was imported, and for another tool's
    /// entry that has no readable date.
    pub date: Option<Timestamp>,
    /// What the workflow advised, such as `run` for a stage that was skipped.
    pub recommended: String,
    /// What was done instead, such as `skip`.
    pub chosen: String,
    /// The reason that was given. It may be empty.
    pub reason: String,
    /// The stage at which the choice was made, if that is known.
    pub stage: Option<StageKey>,
    /// What has become of the plan. Absent for an entry that another tool wrote.
    pub outcome: Option<State>,
}

impl Ledger {
    /// The overrides in the target's plan, oldest first. If the target names neither a plan nor a
    /// moment, it lists those of every plan, and those that other tools wrote in `overrides.json`.
    pub fn overrides(&self, target: &Target) -> Result<Vec<OverrideRow>> {
        let one_plan = target.plan.is_some() || target.at.is_some();
        let plans = if one_plan { vec![self.status(target)?] } else { self.list(None)? };
        let mut rows: Vec<_> = plans.iter().flat_map(rows_of_plan).collect();
        if !one_plan {
            let file = self.session(Access::Read, |session| {
                Ok(folder(session, &session.here)?.read_document(FILE)?)
            })?;
            if let Some(overrides) = file.as_deref().and_then(parse) {
                rows.extend(Overrides::foreign(&overrides).map(row_of_foreign_entry));
            }
        }
        rows.sort_by_key(|row| row.date);
        Ok(rows)
    }
}

fn rows_of_plan(status: &PlanStatus) -> Vec<OverrideRow> {
    let position = &status.summary.position;
    let outcome = Some(status.summary.state);
    let mut rows = Vec::new();
    for choice in &position.overrides {
        let (recommended, chosen) = choice.words();
        rows.push(OverrideRow {
            plan: status.name.to_string(),
            date: Some(choice.at.to_second()),
            recommended: recommended.into(),
            chosen: chosen.into(),
            reason: choice.reason.clone(),
            stage: choice.stage.clone(),
            outcome,
        });
    }
    for stage in &position.stages {
        if stage.status == StageStatus::Skipped && !stage.off_path {
            rows.push(OverrideRow {
                plan: status.name.to_string(),
                date: stage.skipped.map(Timestamp::to_second),
                recommended: "run".into(),
                chosen: "skip".into(),
                reason: stage.skip_reason.clone().unwrap_or_default(),
                stage: Some(stage.def.key.clone()),
                outcome,
            });
        }
    }
    rows
}

/// Reads an entry of `overrides.json` that another tool wrote. A missing field reads as empty.
fn row_of_foreign_entry(entry: &Value) -> OverrideRow {
    let text = |key: &str| entry[key].as_str().unwrap_or_default();
    OverrideRow {
        plan: text("plan").into(),
        date: text("date").parse().ok(),
        recommended: text("recommended").into(),
        chosen: text("chosen").into(),
        reason: text("reason").into(),
        stage: text("stage_at_override").parse().ok(),
        outcome: None,
    }
}
