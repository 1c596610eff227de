//! Overrides across plans: the report, and `.claude/overrides.json`.

use std::path::Path;

use planlog_documents::decode;
use planlog_format::Timestamp;
use planlog_render::overrides::Overrides;
use planlog_store::{Access, Folder};
use planlog_workflow::{Override, Position, Shelf, StageKey, StageStatus, State};
use serde::Serialize;

use crate::input::is_conflicted;
use crate::session::Session;
use crate::{Fault, Ledger, PlanName, Result, Standing, Target, repo};

pub(crate) const FILE: &str = "overrides.json";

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
        let plans = if one_plan { vec![self.standing(target)?] } else { self.list(None)? };
        let mut rows: Vec<_> = plans.iter().flat_map(rows).collect();
        if !one_plan {
            let file = self
                .session(Access::Read, |_| Ok(folder(&self.repo.checkout)?.read_document(FILE)?))?;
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

fn rows(Standing { name, summary, .. }: &Standing) -> Vec<OverrideRow> {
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

/// How the file differs from the logs, and what would mend it.
struct Mismatch {
    fault: Fault,
    bytes: String,
    displaced: Option<Vec<u8>>,
}

impl Session<'_> {
    pub fn overrides_fault(&self, checkout: &Path) -> Result<Option<Fault>> {
        Ok(self.compare_overrides(checkout)?.map(|mismatch| mismatch.fault))
    }

    /// Writes the file if planlog's entries in it are not those of the logs, and says why.
    pub fn write_overrides(&self, checkout: &Path) -> Result<Option<Fault>> {
        let Some(Mismatch { fault, bytes, displaced }) = self.compare_overrides(checkout)? else {
            return Ok(None);
        };
        if let Some(old) = displaced {
            let kept = self.ledger.display(&self.store().salvage(".claude", FILE, &old)?);
            self.ledger.notice(format!("What {} held is kept as {kept}.", fault.file));
        }
        folder(checkout)?.write(FILE, bytes.as_bytes())?;
        Ok(Some(fault))
    }

    fn compare_overrides(&self, checkout: &Path) -> Result<Option<Mismatch>> {
        let mut plans: Vec<(PlanName, Vec<Override>)> = Vec::new();
        self.each_plan(|open| {
            let Position { overrides, shelf, .. } = open.cache.summary.position;
            plans.extend(
                (open.record.home == checkout && !overrides.is_empty() && shelf == Shelf::Plans)
                    .then_some((open.name, overrides)),
            );
            Ok(())
        })?;
        if !plans.is_empty() {
            let journal = |name: &PlanName| repo::journal_path(Shelf::Plans, name.as_str());
            let journals: Vec<_> = plans.iter().map(|(name, _)| journal(name)).collect();
            let ignored = self.ledger.git(checkout).ignored(journals.iter().map(String::as_str))?;
            plans.retain(|(name, _)| !ignored.contains(&journal(name)));
        }
        let each =
            plans.iter().flat_map(|(name, made)| made.iter().map(|one| (name.as_str(), one)));
        let mut own: Vec<_> = each.collect();
        own.sort_by_key(|(name, made)| (made.at, made.event, *name));
        // A fork shares its earlier overrides with the plan that it came from.
        own.dedup_by_key(|(_, made)| made.event);

        let actual = folder(checkout)?.read_document(FILE)?;
        let has_markers = actual.as_deref().is_some_and(is_conflicted);
        let (parsed, problem, is_lossy) = match actual.as_deref().map(parse) {
            None if own.is_empty() => return Ok(None),
            None => (Overrides::default(), "it is missing", false),
            Some(None) if own.is_empty() => return Ok(None),
            Some(None) => {
                (Overrides::default(), "it is not valid JSON of the documented form", true)
            }
            Some(Some(parsed)) => match parsed.mismatches(&own) {
                (0, 0) if !has_markers => return Ok(None),
                (stray, _) => (parsed, "it does not match the logs", stray > 0),
            },
        };
        let fault = Fault { file: format!(".claude/{FILE}"), problem: problem.into() };
        Ok(Some(Mismatch {
            fault,
            bytes: parsed.render(&own),
            displaced: actual.filter(|_| is_lossy),
        }))
    }
}

pub(crate) fn folder(checkout: &Path) -> Result<Folder> {
    let plans = repo::plans(checkout, Shelf::Plans)?;
    let claude = plans.parent().unwrap_or(checkout);
    Ok(Folder::new(claude.canonicalize().unwrap_or_else(|_| claude.into())))
}

fn parse(bytes: &[u8]) -> Option<Overrides> {
    Overrides::parse(&decode(bytes).ok()?)
}
