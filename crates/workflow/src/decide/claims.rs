//! Who may take a work unit, who holds one, and who may end a claim.

use planlog_format::{Actor, EventId, Timestamp};

use super::{refusal, required};
use crate::event::Action;
use crate::model::Unit;
use crate::refusal::{Code, Refusal};
use crate::seam::{Decided, Facts, TakeOver};
use crate::state::UnitStatus::{
    self, AwaitingApproval, Claimed, Deferred, Done, Dropped, Failed, Pending,
};
use crate::state::{Board, Claim, Elsewhere, Hindrance};
use crate::words::list_some;

/// A claim that keeps others from a unit, in this checkout or in another place.
struct Holding<'a> {
    claim: EventId,
    holder: &'a Actor,
    since: Timestamp,
}

fn holdings<'a>(board: &Board<'a>, id: &str) -> Vec<Holding<'a>> {
    let here = board.claims(id);
    let here = here.map(|it| Holding { claim: it.event, holder: &it.holder, since: it.since });
    let elsewhere = board.elsewhere(id);
    let elsewhere =
        elsewhere.map(|it| Holding { claim: it.claim, holder: &it.holder, since: it.since });
    here.chain(elsewhere).collect()
}

/// With no name, the first unit that can be taken over, or else the first that is ready.
pub(super) fn claim(
    board: &Board,
    facts: &Facts,
    named: Option<String>,
    commit: Option<String>,
    take_over: Option<TakeOver>,
) -> Decided {
    let may_take = |unit: &Unit| {
        let Some(TakeOver { older_than, .. }) = &take_over else { return false };
        let Some((age, now)) = older_than.zip(facts.now) else { return true };
        holdings(board, &unit.id).iter().all(|held| now.seconds_since(held.since) >= age)
    };
    let unit = match &named {
        Some(name) => board.plan.unit(name)?,
        None => {
            let can_start = |unit: &&Unit| board.hindrance_from_others(unit).is_none();
            let abandoned = board.running().filter(can_start).find(|unit| may_take(unit));
            abandoned.or_else(|| board.ready_units().next()).ok_or_else(|| none_ready(board))?
        }
    };
    let id = &unit.id;
    if !board.status(id).is_open() {
        return Err(wrong_status(id, board.status(id)));
    }

    let held = holdings(board, id);
    let is_own_outdated =
        |claim: &Claim| claim.outdated && Some(&claim.holder) == facts.actor.as_ref();
    let renews = held.len() == 1 && board.claims(id).any(is_own_outdated);
    let taken_from = if renews { None } else { held.first() };
    if let Some(first) = taken_from
        && !may_take(unit)
    {
        return Err(already_held(board, id, first));
    }
    if let Some(hindrance) = board.hindrance_from_others(unit) {
        return Err(hindered(id, &hindrance));
    }

    let reason = match (taken_from, take_over) {
        (Some(_), Some(how)) => Some(required(how.reason, "--reason")?),
        _ => None,
    };
    let mut replaces: Vec<_> = held.iter().map(|held| held.claim).collect();
    replaces.extend(ended_in_the_way(board, unit));
    let from = taken_from.map(|held| held.holder.clone());
    Ok(Action::UnitClaimed { unit: id.clone(), commit, replaces, from, reason })
}

/// The claims on `unit` or on its files that only another place has ended. The new claim names
/// them, so that this checkout's log makes sense before that place is merged.
fn ended_in_the_way(board: &Board, unit: &Unit) -> Vec<EventId> {
    let plan = board.plan;
    let in_the_way = plan
        .units_that_are(Claimed)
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

pub(super) fn needs_merge(message: String, Elsewhere { unit, place, .. }: &Elsewhere) -> Refusal {
    let hint = format!(
        "Once that work is committed in {place}, bring it here with `git merge` and try again. \
         If it is not wanted, `planlog unit release {unit} --reason TEXT` frees the unit."
    );
    Code::NeedsMerge.because(message, hint)
}

/// A worker's loop needs to know whether to merge, to wait or to stop.
fn none_ready(board: &Board) -> Refusal {
    for unit in board.units_that_are(Pending) {
        if let Some(hindrance @ Hindrance::NeedsMerge(work)) = &board.hindrance(unit) {
            return needs_merge(format!("no unit is ready: {} {hindrance}", unit.id), work);
        }
    }
    let ids = |status| -> Vec<_> { board.units_that_are(status).map(|unit| &unit.id).collect() };
    let mut causes = vec![(Claimed, board.running().map(|unit| &unit.id).collect())];
    causes.extend([AwaitingApproval, Failed, Deferred].map(|status| (status, ids(status))));
    causes.retain(|(_, units)| !units.is_empty());
    let told = causes.iter().map(|(status, units)| format!("{status}: {}", list_some(units, 8)));
    let message = format!("no unit is ready ({})", told.collect::<Vec<_>>().join("; "));

    let unmerged = board.all_elsewhere().iter().find(|work| work.is_finished);
    match (causes.first(), unmerged) {
        (Some((Claimed | AwaitingApproval, _)), _) => {
            Code::NotReady.because(message, "Try again later.")
        }
        (_, Some(work)) => needs_merge(format!("no unit is ready: {} {work}", work.unit), work),
        (Some(_), None) => refusal(board.plan, Code::Blocked, message),
        (None, None) => refusal(board.plan, Code::NoneLeft, "no unit is left"),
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
    /// A unit that `actor` may finish, and their claim on it.
    pub fn held_unit(&self, actor: Option<&Actor>, name: &str) -> Decided<(&'a Unit, &'a Claim)> {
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
    let is_finished = |claim| board.elsewhere(id).any(|it| it.claim == claim && it.is_finished);
    let own = held.iter().find(|held| Some(held.holder) == actor && !is_finished(held.claim));
    let claims = match own {
        Some(own) => vec![own.claim],
        None if held.is_empty() && status == Pending => return Ok(None),
        None if held.is_empty() || reason.is_some() => held.iter().map(|it| it.claim).collect(),
        None => {
            let mut refusal = claim_of(board, actor, id).expect_err("the actor holds no claim");
            if refusal.code == Code::Claimed {
                refusal.hint = "If that worker is dead, run it again with `--reason TEXT`.".into();
            }
            return Err(refusal);
        }
    };
    Ok(Some(Action::UnitReleased { unit: id.clone(), claims, reason }))
}
