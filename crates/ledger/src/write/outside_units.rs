//! Records the work that execution does outside any unit, as all work on the light path is.

use planlog_workflow::{Action, Event, Evidence, FileChange, Plan, Purpose};

use crate::code::{Baseline, Baselines, Start, Work, evidence_since};
use crate::env::Env;
use crate::env::git::Git;
use crate::error::Result;
use crate::log::PlanLog;

/// Notes how the checkout stands, if `events` have taken the plan to execution. Work that was
/// interrupted by a regression, or whose end was undone, keeps its first start.
pub(super) fn mark_start(log: &PlanLog, plan: &Plan, events: &[Event]) {
    let env = log.session().env;
    if !plan.position.is_in(Purpose::Execute) || env.repo.tree.is_none() {
        return;
    }
    let baselines = Baselines::of(env);
    let is_undo = matches!(events.last().and_then(Event::action), Some(Action::Undone { .. }));
    if let Some(earlier) = baselines.get(plan.position.origin, None)
        && earlier.stage == plan.position.current
        && (is_undo || !earlier.is_finished)
    {
        return baselines.put(&Baseline { is_finished: false, ..earlier });
    }
    match Start::now(env) {
        Ok(start) => baselines.begin(&Baseline::new(log.name(), &plan.position, start)),
        Err(error) => env.warn(&error),
    }
}

/// Notes how the checkout stands when execution is paused. When it goes on, whatever was committed
/// in between is set aside as other work.
pub(crate) fn follow_pause(env: &Env, plan: &Plan) {
    let baselines = Baselines::of(env);
    let Some(mut baseline) = baselines.get(plan.position.origin, None) else { return };
    if baseline.is_finished || baseline.pause.is_some() == plan.position.paused {
        return;
    }
    let result = match baseline.pause.take() {
        Some(pause) => committed_since(env, pause).map(|other| baselines.tell(&baseline, &other)),
        None => Start::now(env).map(|now| baseline.pause = Some(now)),
    };
    match result {
        Ok(()) => baselines.put(&baseline),
        Err(error) => env.warn(&error),
    }
}

/// The changes since `start`, to the files that have no uncommitted ones.
fn committed_since(env: &Env, start: Start) -> Result<Vec<FileChange>> {
    let mut changes = evidence_since(env, &Work { start, ..Work::default() })?.changes;
    let uncommitted = env.tree(env.checkout(), true)?.changed;
    changes.retain(|change| !uncommitted.contains_key(&change.path));
    Ok(changes)
}

/// What has changed in this checkout since execution began, and is no unit's work. It is absent if
/// nothing has.
pub(super) fn evidence(log: &PlanLog, plan: &Plan) -> Result<Option<Evidence>> {
    let env = log.session().env;
    let origin = plan.position.origin;
    let baselines = Baselines::of(env);
    let start = match baselines.get(origin, None) {
        Some(own) => Some(own.start),
        None => start_elsewhere(log, plan)?,
    };
    let Some(start) = start else { return Ok(None) };
    // A unit that was built in another checkout may have been squashed into a commit made here.
    let mut changes_of_others = Vec::new();
    let actions = log.events()?.iter().filter_map(Event::action);
    for evidence in actions.filter(|action| action.unit().is_some()).filter_map(Action::evidence) {
        changes_of_others.extend(evidence.changes.iter().cloned());
    }
    changes_of_others.extend(baselines.changes_of_others(origin, None));
    let company = log.session().company(plan, None)?;
    let work = Work { start, company, changes_of_others, ..Work::default() };
    Ok(Some(evidence_since(env, &work)?).filter(|evidence| !evidence.files.is_empty()))
}

/// The start of an execution that began in another checkout. There is none if the plan has units,
/// which record their own work, or if someone else began it, whose work is not here.
fn start_elsewhere(log: &PlanLog, plan: &Plan) -> Result<Option<Start>> {
    let env = log.session().env;
    let git = Git::at(env.checkout());
    if env.repo.tree.is_none() || !plan.spec.units().is_empty() || git.commit("HEAD")?.is_none() {
        return Ok(None);
    }
    let site = &log.journal.site;
    let folder = site.root.folder(site.name.as_str());
    let event = plan.position.last_move.to_string();
    let commit = match git.arrival_of(&event, &[folder], None, "HEAD")? {
        Some(commit) if !commit.is_by(git.setting("user.email")?.as_deref()) => None,
        Some(commit) => Some(commit),
        None => match plan.position.stage().and_then(|stage| stage.started) {
            Some(started) if log.journal.is_borrowed() => git.commit_as_of(started)?,
            _ => None,
        },
    };
    if commit.is_none() {
        env.notice("No code is recorded, since execution began in another checkout.".into());
    }
    Ok(commit.map(|commit| Start::at_commit(Some(commit.id))))
}
