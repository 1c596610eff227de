//! Finds the tracked files that changed during a stage. The guard cannot see what a shell command
//! writes, so the event that completes a planning stage lists those files.

use std::collections::BTreeSet;

use planlog_workflow::{Plan, StageKey};

use crate::env::tree::Tree;
use crate::error::Result;
use crate::log::PlanLog;

/// The most files that an event names. The rest are only counted.
const MAX_LISTED: usize = 100;

/// A stage, and how the checkout stood when it began or why git could not say. The store keeps it
/// in this form.
type Baseline = (StageKey, Result<Tree, String>);

/// Notes how the checkout stands as the plan's current stage begins. Without git, it does nothing.
pub(super) fn mark_stage_start(log: &PlanLog, plan: &Plan) -> Result<()> {
    let session = log.session();
    if let Some(stage) = plan.position.stage_key()
        && session.env.repo.tree.is_some()
    {
        let tree = session.env.tree(&log.journal.site.checkout.root, false);
        let baseline: Baseline = (stage, tree.map_err(|error| error.to_string()));
        session.store.set_local(&baseline_key(log), &baseline)?;
    }
    Ok(())
}

/// The tracked files that changed during the stage. Empty if it began in another checkout. If git
/// fails, the list says so, and the stage can still be completed.
pub(super) fn changed_during_stage(log: &PlanLog, plan: &Plan) -> Result<Vec<String>> {
    let session = log.session();
    let Some((stage, start)) = session.store.local::<Baseline>(&baseline_key(log))? else {
        return Ok(Vec::new());
    };
    if Some(stage) != plan.position.stage_key() {
        return Ok(Vec::new());
    }
    let changed = match start {
        Ok(start) => changed_since(log, &start).map_err(|error| error.to_string()),
        Err(cause) => Err(cause),
    };
    match changed {
        Ok(files) => Ok(shortened(files)),
        Err(cause) => {
            let warning = format!("Warning: what changed during this stage is unknown: {cause}.");
            session.env.notice(warning);
            Ok(vec!["(unknown, as git failed)".into()])
        }
    }
}

fn changed_since(log: &PlanLog, start: &Tree) -> Result<BTreeSet<String>> {
    let env = log.session().env;
    let now = env.tree(&log.journal.site.checkout.root, false)?;
    now.changed_since(start)
}

fn shortened(files: BTreeSet<String>) -> Vec<String> {
    let more = files.len().saturating_sub(MAX_LISTED);
    let mut listed: Vec<_> = files.into_iter().take(MAX_LISTED).collect();
    if more > 0 {
        listed.push(format!("and {more} more"));
    }
    listed
}

fn baseline_key(log: &PlanLog) -> String {
    format!("stage-start/{}/{}", log.journal.place.checkout, log.name())
}
