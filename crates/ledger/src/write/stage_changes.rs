//! Finds the files that changed during a stage. The guard cannot see what a shell command
//! writes, so the event that completes a planning stage lists those files. For execution, they show
//! whether anything was built, and there new files count too.

use std::collections::BTreeSet;

use planlog_workflow::{Facts, Plan, Purpose, StageKey};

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
        let tree = tree_now(log, plan);
        let baseline: Baseline = (stage, tree.map_err(|error| error.to_string()));
        session.store.set_local(&baseline_key(log), &baseline)?;
    }
    Ok(())
}

/// Tells the rules what changed during the stage that is to be completed. If git fails, the list
/// says so, and the stage can still be completed.
pub(super) fn add_to_facts(log: &PlanLog, plan: &Plan, facts: &mut Facts) -> Result<()> {
    match changed_during_stage(log, plan)?.map(|changes| changes.files) {
        Some(files) if plan.position.is_in(Purpose::Execute) => {
            let is_owned = |file: &String| {
                plan.spec.units().iter().any(|unit| unit.files.is_empty() || unit.owns(file))
            };
            facts.unit_files_are_untouched = !files.iter().any(is_owned);
            facts.outside = shortened(files);
        }
        Some(files) => facts.outside = shortened(files),
        None => {
            facts.unit_files_are_untouched = true;
            facts.outside = vec!["(unknown, as git failed)".into()];
        }
    }
    Ok(())
}

/// What has changed in this checkout since a stage began.
#[derive(Default)]
pub(crate) struct StageChanges {
    /// The commit that was checked out then, if there was one.
    pub commit_at_start: Option<String>,
    pub files: BTreeSet<String>,
}

/// What changed during the stage, which is nothing if the stage began in another checkout. If git
/// cannot say, the user is warned and the result is absent.
pub(crate) fn changed_during_stage(log: &PlanLog, plan: &Plan) -> Result<Option<StageChanges>> {
    let baseline = log.session().store.local::<Baseline>(&baseline_key(log))?;
    let Some((_, start)) =
        baseline.filter(|(key, _)| Some(key) == plan.position.stage_key().as_ref())
    else {
        return Ok(Some(StageChanges::default()));
    };
    let changes = start.and_then(|start| {
        let files = tree_now(log, plan).and_then(|now| now.changed_since(&start));
        let files = files.map_err(|error| error.to_string())?;
        Ok(StageChanges { commit_at_start: start.commit, files })
    });
    if let Err(cause) = &changes {
        let warning = format!("Warning: what changed during this stage is unknown: {cause}.");
        log.session().env.notice(warning);
    }
    Ok(changes.ok())
}

fn tree_now(log: &PlanLog, plan: &Plan) -> Result<Tree> {
    let with_untracked = plan.position.is_in(Purpose::Execute);
    log.session().env.tree(&log.journal.site.checkout.root, with_untracked)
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
