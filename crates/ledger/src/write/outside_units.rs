//! Records the work that execution does outside any unit, as all work on the light path is.

use planlog_workflow::{Action, Event, Evidence, Plan, Purpose};

use crate::code::{Baseline, Baselines, Start, Work, evidence_since};
use crate::env::Env;
use crate::error::Result;
use crate::log::PlanLog;

/// Notes how the checkout stands, if the stage that the plan has just entered is execution.
pub(super) fn mark_start(env: &Env, plan: &Plan) {
    if !plan.position.is_in(Purpose::Execute) || env.repo.tree.is_none() {
        return;
    }
    match Start::now(env) {
        Ok(start) => Baselines::of(env).put(&Baseline {
            plan: plan.position.origin,
            unit: None,
            owned: Vec::new(),
            claim: None,
            start,
            first_start: None,
        }),
        Err(error) => env.warn(&error),
    }
}

/// What has changed in this checkout since execution began here, and is no unit's work. It is absent
/// if nothing has, and after a warning, if git cannot say.
pub(super) fn evidence(log: &PlanLog, plan: &Plan) -> Result<Option<Evidence>> {
    let env = log.session().env;
    let origin = plan.position.origin;
    let baselines = Baselines::of(env);
    let Some(own) = baselines.get(origin, None) else { return Ok(None) };
    let running =
        baselines.all().into_iter().filter(|other| other.claim.is_some() && other.plan != origin);
    let owned_by_others = running.flat_map(|other| other.owned).collect();
    // A unit that was built in another checkout may have been squashed into a commit made here.
    let mut changes_of_others = Vec::new();
    for evidence in log.events()?.iter().filter_map(Event::action).filter_map(Action::evidence) {
        changes_of_others.extend(evidence.changes.iter().cloned());
    }
    changes_of_others.extend(baselines.changes_of_others(origin, None));
    let work = Work {
        unit: None,
        start: own.start,
        first_start: None,
        owned_by_others,
        has_company: false,
        changes_of_others,
    };
    match evidence_since(env, &work) {
        Ok(evidence) => Ok(Some(evidence).filter(|evidence| !evidence.files.is_empty())),
        Err(error) => {
            env.warn(&error);
            Ok(None)
        }
    }
}
