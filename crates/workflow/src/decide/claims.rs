//! Who may take a work unit, who holds one, and who may end a claim.

use planlog_format::{Actor, EventId, Timestamp};

use super::{check_executing, refusal, required};
use crate::event::Action;
use crate::model::Unit;
use crate::refusal::{Code, Refusal};
use crate::seam::{Decided, Facts, TakeOver};
use crate::state::UnitStatus::{
    self, AwaitingApproval, Claimed, Deferred, Done, Dropped, Failed, Pending,
};
use crate::state::{Board, Claim, Elsewhere, Hindrance};
use crate::words::{clip, list_some};

/// A claim that keeps others from a unit, in this checkout or in another place.
struct Holding<'a> {
    claim: EventId,
    holder: &'a Actor,
    since: Timestamp,
}

/// Every claim on the unit `id`, with this checkout's first.
fn holdings<'a>(board: &Board<'a>, id: &str) -> Vec<Holding<'a>> {
    let here = board.claims(id);
    let here =
        here.map(|claim| Holding { claim: claim.event, holder: &claim.holder, since: claim.since });
    let elsewhere = board.elsewhere(id);
    let elsewhere = elsewhere.map(|work| Holding {
        claim: work.claim,
        holder: &work.holder,
        since: work.since,
    });
    here.chain(elsewhere).collect()
}

/// Claims the `named` unit. With no name, it claims the first unit that can be taken over, or else
/// the first that is ready.
pub(super) fn claim(
    board: &Board,
    facts: &Facts,
    named: Option<&str>,
    commit: Option<String>,
    take_over: Option<&TakeOver>,
) -> Decided {
    let unit = match named {
        Some(name) => board.plan.unit(name)?,
        None => first_available(board, take_over, facts.now)?,
    };
    let id = &unit.id;
    if !board.status(id).is_open() {
        return Err(wrong_status(id, board.status(id)));
    }

    let held = holdings(board, id);
    let is_own_and_outdated =
        |claim: &Claim| claim.outdated && Some(&claim.holder) == facts.actor.as_ref();
    let is_renewal = held.len() == 1 && board.claims(id).any(is_own_and_outdated);
    let taken_from = if is_renewal { None } else { held.first() };
    if let Some(first) = taken_from
        && !may_take_over(&held, take_over, facts.now)
    {
        return Err(already_held(board, id, first));
    }
    if let Some(hindrance) = board.hindrance_from_others(unit) {
        return Err(hindered(id, &hindrance));
    }

    let reason = match (taken_from, take_over) {
        (Some(_), Some(take_over)) => Some(required(&take_over.reason, "--reason")?),
        _ => None,
    };
    let mut replaces: Vec<_> = held.iter().map(|holding| holding.claim).collect();
    replaces.extend(claims_ended_elsewhere(board, unit));
    let from = taken_from.map(|holding| holding.holder.clone());
    Ok(Action::UnitClaimed { unit: id.clone(), commit, replaces, from, reason })
}

fn first_available<'a>(
    board: &Board<'a>,
    take_over: Option<&TakeOver>,
    now: Option<Timestamp>,
) -> Decided<&'a Unit> {
    for unit in board.running() {
        if take_over.is_some()
            && board.hindrance_from_others(unit).is_none()
            && may_take_over(&holdings(board, &unit.id), take_over, now)
        {
            return Ok(unit);
        }
    }
    board.ready_units().next().ok_or_else(|| none_ready(board))
}

/// Whether the worker has asked to take claims over, and all of `held` are old enough for that.
fn may_take_over(held: &[Holding], take_over: Option<&TakeOver>, now: Option<Timestamp>) -> bool {
    let Some(take_over) = take_over else { return false };
    let (Some(least_age), Some(now)) = (take_over.older_than, now) else { return true };
    held.iter().all(|holding| now.seconds_since(holding.since) >= least_age)
}

/// The claims on `unit` or on its files that only another place has ended. The new claim names
/// them, so that this checkout's log makes sense before that place is merged.
fn claims_ended_elsewhere(board: &Board, unit: &Unit) -> Vec<EventId> {
    let plan = board.plan;
    let in_the_way = plan
        .spec
        .units_among(plan.work.claimed.iter())
        .into_iter()
        .filter(|other| other.id == unit.id || unit.file_shared_with(other).is_some());
    let claims = in_the_way.flat_map(|other| plan.work.claims(&other.id));
    claims.map(|claim| claim.event).filter(|claim| board.has_ended(claim)).collect()
}

fn already_held(board: &Board, id: &str, held: &Holding) -> Refusal {
    let elsewhere = board.elsewhere(id).find(|work| work.claim == held.claim);
    let since = held.since.to_second();
    let message = match elsewhere {
        Some(work) if work.is_finished => return needs_merge(format!("{id} {work}"), work),
        Some(work) => format!("{id} {work} since {since}"),
        None => format!("{id} is held by {} since {since}", held.holder),
    };
    let hint = "Run `planlog unit claim` for another unit. If that worker is dead, \
                `--take-over --reason TEXT` takes its claim.";
    Code::Claimed.because(message, hint)
}

fn hindered(id: &str, hindrance: &Hindrance) -> Refusal {
    let message = format!("{id} {hindrance}");
    match hindrance {
        Hindrance::NeedsMerge(work) => needs_merge(message, work),
        _ => Code::NotReady.because(message, "Run `planlog unit claim` for a unit that is ready."),
    }
}

/// The refusal for work that was finished in another place and is not merged here.
pub(super) fn needs_merge(message: String, Elsewhere { unit, place, .. }: &Elsewhere) -> Refusal {
    let hint = format!(
        "Once that work is committed in {place}, bring it here with `git merge` and try again. \
         If it is not wanted, `planlog unit release {unit} --reason TEXT` frees the unit."
    );
    Code::NeedsMerge.because(message, hint)
}

/// The refusal when no unit can be claimed. Its code tells a worker's loop whether to merge, to
/// wait or to stop.
fn none_ready(board: &Board) -> Refusal {
    for unit in board.units_that_are(Pending) {
        if let Some(hindrance @ Hindrance::NeedsMerge(work)) = &board.hindrance(unit) {
            return needs_merge(format!("no unit is ready: {} {hindrance}", unit.id), work);
        }
    }
    let mut unfinished = Vec::new();
    let mut can_change_by_waiting = false;
    for status in [Claimed, AwaitingApproval, Failed, Deferred] {
        // A unit that is claimed in another place is pending here, and counts as running.
        let ids: Vec<_> = if status == Claimed {
            board.running().map(|unit| &unit.id).collect()
        } else {
            board.units_that_are(status).map(|unit| &unit.id).collect()
        };
        if !ids.is_empty() {
            unfinished.push(format!("{status}: {}", list_some(ids, 8)));
            can_change_by_waiting |= matches!(status, Claimed | AwaitingApproval);
        }
    }
    let message = format!("no unit is ready ({})", unfinished.join("; "));

    if can_change_by_waiting {
        Code::NotReady.because(message, "Try again later.")
    } else if let Some(work) = board.all_elsewhere().iter().find(|work| work.is_finished) {
        needs_merge(format!("no unit is ready: {} {work}", work.unit), work)
    } else if unfinished.is_empty() {
        refusal(board.plan, Code::NoneLeft, "no unit is left")
    } else {
        refusal(board.plan, Code::Blocked, message)
    }
}

fn wrong_status(id: &str, status: UnitStatus) -> Refusal {
    let words = match status {
        Pending => "is not claimed",
        Claimed => "is claimed",
        AwaitingApproval | Deferred => "is finished and waits for approval",
        Done => "is already done",
        Failed => "has failed",
        Dropped => "was dropped at a gate",
    };
    let hint = "`planlog unit ready` shows what `planlog unit claim` can take.";
    Code::NotReady.because(format!("{id} {words}"), hint)
}

impl<'a> Board<'a> {
    /// A unit that `actor` may finish, and their claim on it. A checklist's task needs no claim while
    /// nobody holds it, just as its box can be ticked at any time.
    pub fn unit_to_finish(
        &self,
        actor: Option<&Actor>,
        name: &str,
    ) -> Decided<(&'a Unit, Option<&'a Claim>)> {
        if !self.plan.position.is_task_list() {
            return self.held_unit(actor, name).map(|(unit, claim)| (unit, Some(claim)));
        }
        let unit = self.plan.unit(name)?;
        let is_free = matches!(self.status(&unit.id), Pending | Failed)
            && self.elsewhere(&unit.id).next().is_none();
        if !is_free {
            return claim_of(self, actor, name).map(|(unit, claim)| (unit, Some(claim)));
        }
        if let Some(other) = self.plan.unit_now_called(name).filter(|other| other.id != unit.id) {
            let file = &self.plan.position.spec_file;
            let message = format!(
                "{name} is the id of “{}”, but {file} now gives that number to {}, “{}”",
                clip(&unit.description, 60),
                other.id,
                clip(&other.description, 60),
            );
            let hint = "Tick the box itself, or claim the task first. `planlog graph` has the ids.";
            return Err(Code::Invalid.because(message, hint));
        }
        check_executing(self.plan)?;
        Ok((unit, None))
    }

    fn held_unit(&self, actor: Option<&Actor>, name: &str) -> Decided<(&'a Unit, &'a Claim)> {
        let (unit, claim) = claim_of(self, actor, name)?;
        if claim.outdated {
            let message = format!("{} has changed since it was claimed", unit.id);
            let hint = "Run `planlog unit claim ID` for its new brief; the claim is still yours.";
            return Err(Code::Moved.because(message, hint));
        }
        match self.unmet_dependencies(unit) {
            None => Ok((unit, claim)),
            Some(hindrance @ Hindrance::NeedsMerge(_)) => Err(hindered(&unit.id, &hindrance)),
            Some(hindrance) => {
                let hint = "What it builds on has changed. Wait for that, or run \
                            `planlog unit release ID`.";
                Err(Code::NotReady.because(format!("{} {hindrance}", unit.id), hint))
            }
        }
    }
}

/// A unit, and the claim that `actor` has on it in this checkout.
pub(super) fn claim_of<'a>(
    board: &Board<'a>,
    actor: Option<&Actor>,
    name: &str,
) -> Decided<(&'a Unit, &'a Claim)> {
    let unit = board.plan.unit(name)?;
    let id = &unit.id;
    if let Some(own) = board.claims(id).find(|claim| Some(&claim.holder) == actor) {
        return Ok((unit, own));
    }
    if let Some(other) = board.claims(id).next() {
        let hint = "Use the `--actor` that claimed it. If it was taken over, stop work on it.";
        return Err(Code::Claimed.because(format!("{id} is held by {}", other.holder), hint));
    }
    Err(match board.elsewhere(id).next() {
        Some(work) if work.is_finished => needs_merge(format!("{id} {work}"), work),
        Some(work) => {
            let hint = format!(
                "If that claim is yours, run the command there, or move the claim here with \
                 `planlog unit claim {id} --take-over --reason TEXT`. Otherwise stop work on it."
            );
            Code::Claimed.because(format!("{id} {work}"), hint)
        }
        None if board.plan.unit_status(id) == Claimed => {
            let message = format!("the claim on {id} was ended in another worktree or branch");
            Code::NotReady.because(message, format!("`planlog unit claim {id}` takes it again."))
        }
        None => wrong_status(id, board.status(id)),
    })
}

/// A worker may give up a claim of their own. Ending someone else's, or setting finished work
/// aside, takes a reason.
pub(super) fn release(
    board: &Board,
    actor: Option<&Actor>,
    name: &str,
    reason: Option<String>,
) -> Decided<Option<Action>> {
    let id = &board.plan.unit(name)?.id;
    let status = board.status(id);
    if !status.is_open() {
        return Err(wrong_status(id, status));
    }
    let held = holdings(board, id);
    if held.is_empty() && status == Pending {
        return Ok(None);
    }
    let is_finished =
        |claim| board.elsewhere(id).any(|work| work.claim == claim && work.is_finished);
    let own =
        held.iter().find(|holding| Some(holding.holder) == actor && !is_finished(holding.claim));
    let claims = if let Some(own) = own {
        vec![own.claim]
    } else if held.is_empty() || reason.is_some() {
        held.iter().map(|holding| holding.claim).collect()
    } else {
        let mut refusal = claim_of(board, actor, id).expect_err("the actor holds no claim");
        if refusal.code == Code::Claimed {
            refusal.hint = "If that worker is dead, run it again with `--reason TEXT`.".into();
        }
        return Err(refusal);
    };
    Ok(Some(Action::UnitReleased { unit: id.clone(), claims, reason }))
}
