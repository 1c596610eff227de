//! Which tracked files changed during a stage. A shell command escapes the guard, so completing a
//! planning stage records them.

use planlog_workflow::{Plan, StageKey};

use crate::env::tree::Tree;
use crate::error::Result;
use crate::log::PlanLog;

const LISTED: usize = 100;

/// How a checkout stood when a stage began, or why git could not say.
type Baseline = (StageKey, Result<Tree, String>);

pub(crate) fn mark_stage_start(log: &PlanLog, plan: &Plan) -> Result<()> {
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
pub(crate) fn changed_during_stage(log: &PlanLog, plan: &Plan) -> Result<Vec<String>> {
    let (session, root) = (log.session(), &log.journal.site.checkout.root);
    let then = match session.store.local::<Baseline>(&baseline_key(log))? {
        Some((stage, then)) if Some(&stage) == plan.position.stage_key().as_ref() => then,
        _ => return Ok(Vec::new()),
    };
    let env = session.env;
    let compare = |then: Tree| env.changed_between(&then, &env.tree(root, false)?);
    let files = match then.and_then(|then| compare(then).map_err(|error| error.to_string())) {
        Ok(files) => files,
        Err(cause) => {
            env.notice(format!("Warning: what changed during this stage is unknown: {cause}."));
            return Ok(vec!["(unknown, as git failed)".into()]);
        }
    };
    let more = files.len().saturating_sub(LISTED);
    let mut listed: Vec<_> = files.into_iter().take(LISTED).collect();
    if more > 0 {
        listed.push(format!("and {more} more"));
    }
    Ok(listed)
}

fn baseline_key(log: &PlanLog) -> String {
    format!("stage-start/{}/{}", log.journal.place.checkout, log.name())
}
