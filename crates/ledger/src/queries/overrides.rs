//! The choices against a workflow's advice, across plans.

use planlog_format::Timestamp;
use planlog_render::overrides::Overrides;
use planlog_store::Access;
use planlog_workflow::{StageKey, StageStatus, State};
use serde::Serialize;

use crate::error::Result;
use crate::folder::overrides::{FILE, folder, parse};
use crate::open::{Ledger, PlanStatus, Target};

/// A choice against the workflow's advice: another path, going on past HALT, or a skipped stage.
#[derive(Clone, Debug, Serialize)]
pub struct OverrideRow {
    pub plan: String,
    /// Unknown for a skip that was imported.
    pub date: Option<Timestamp>,
    pub recommended: String,
    pub chosen: String,
    pub reason: String,
    pub stage: Option<StageKey>,
    /// What has become of the plan. Absent for an entry that another tool wrote.
    pub outcome: Option<State>,
}

impl Ledger {
    /// The overrides of the target, or of every plan, oldest first.
    pub fn overrides(&self, target: &Target) -> Result<Vec<OverrideRow>> {
        let one_plan = target.plan.is_some() || target.at.is_some();
        let plans = if one_plan { vec![self.status(target)?] } else { self.list(None)? };
        let mut rows: Vec<_> = plans.iter().flat_map(rows).collect();
        if !one_plan {
            let file = self.session(Access::Read, |session| {
                Ok(folder(session, &session.here)?.read_document(FILE)?)
            })?;
            rows.extend(file.as_deref().and_then(parse).iter().flat_map(Overrides::foreign).map(
                |entry| {
                    let text = |key: &str| entry[key].as_str().unwrap_or_default().to_owned();
                    OverrideRow {
                        plan: text("plan"),
                        date: text("date").parse().ok(),
                        recommended: text("recommended"),
                        chosen: text("chosen"),
                        reason: text("reason"),
                        stage: text("stage_at_override").parse().ok(),
                        outcome: None,
                    }
                },
            ));
        }
        rows.sort_by_key(|row| row.date);
        Ok(rows)
    }
}

fn rows(PlanStatus { name, summary, .. }: &PlanStatus) -> Vec<OverrideRow> {
    let row = |date: Option<Timestamp>,
               (recommended, chosen): (&str, &str),
               reason: &str,
               stage| OverrideRow {
        plan: name.to_string(),
        date: date.map(Timestamp::to_second),
        recommended: recommended.into(),
        chosen: chosen.into(),
        reason: reason.into(),
        stage,
        outcome: Some(summary.state),
    };
    let position = &summary.position;
    let overrides =
        position.overrides.iter().map(|o| row(Some(o.at), o.words(), &o.reason, o.stage.clone()));
    let skipped =
        position.stages.iter().filter(|s| s.status == StageStatus::Skipped && !s.off_path);
    let skips = skipped.map(|stage| {
        let reason = stage.skip_reason.as_deref().unwrap_or_default();
        row(stage.skipped, ("run", "skip"), reason, Some(stage.def.key.clone()))
    });
    overrides.chain(skips).collect()
}
