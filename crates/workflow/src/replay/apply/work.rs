//! Applies claims and amendments to the progress of the work units.

use std::collections::HashSet;

use planlog_format::EventId;

use super::EventContext;
use crate::event::Action;
use crate::model::{Answer, Gate, GateKind, Unit};
use crate::state::UnitStatus::{AwaitingApproval, Claimed, Failed, Pending};
use crate::state::{Board, Claim, OpenGate, Plan, UnitProgress, UnitStatus};
use crate::{lifecycle_actions, log_actions, own_actions, record_actions, step_actions};

impl Plan {
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(super) fn apply_units(&mut self, context: EventContext, action: &Action) {
        self.end_claims(context, action);
        let Some(id) = action.unit() else { return };
        if !self.spec.has_unit(id) {
            return;
        }
        if self.work.ended_claims.contains_key(&context.id) {
            // Another branch ended this claim without having it, and came first in replay.
            return;
        }
        if let Some(clash) = self.describe_clash(id, action) {
            self.work.clashes.push((context.id, clash));
        }
        let outdated = self.is_reworked_elsewhere(context, id);
        let progress = self.work.units.entry(id.into()).or_default();
        // If another branch has closed the unit, that holds for this event too, in either order.
        let is_open = progress.status.is_open()
            && progress.closed_by.iter().all(|event| context.has_seen(*event));
        match action {
            Action::UnitClaimed { commit, .. } if is_open => {
                progress.status = Claimed;
                progress.claims.push(Claim {
                    event: context.id,
                    holder: context.envelope.actor.clone(),
                    since: context.envelope.at,
                    commit: commit.clone(),
                    outdated,
                });
            }
            Action::UnitDone(done) => self.finish_unit(context, done),
            Action::CheckFailed { .. } if is_open => progress.has_failed_check = true,
            Action::UnitFailed { reason, .. } if is_open => {
                if progress.claims.is_empty() {
                    progress.status = Failed;
                }
                progress.feedback = Some(format!("An earlier attempt failed: {reason}"));
            }
            Action::UnitReleased { claims, .. }
                if claims.is_empty() && progress.status == Failed =>
            {
                progress.status = Pending;
            }
            Action::Answered(answered) => self.answer_task(context, id, answered),
            // The first four come here if the unit's state leaves them nothing to change.
            Action::UnitClaimed { .. }
            | Action::UnitFailed { .. }
            | Action::UnitReleased { .. }
            | Action::CheckFailed { .. }
            | Action::Imported(_)
            | Action::Triaged { .. }
            | Action::Completed(_)
            | Action::Skipped { .. }
            | Action::Regressed(_)
            | Action::Rechecked { .. }
            | Action::Asked { .. }
            | Action::RosterAdjusted(_)
            | Action::FindingAdded(_)
            | Action::Verdict { .. }
            | Action::Saved(_)
            | record_actions!()
            | step_actions!()
            | lifecycle_actions!()
            | log_actions!()
            | own_actions!() => {}
        }
        self.sync_unit_gates(id);
    }

    /// Ends the claims that `action` names, whichever unit they are on. The ended claims are
    /// remembered, since a claim made on another branch may come later in replay.
    fn end_claims(&mut self, context: EventContext, action: &Action) {
        let ended = action.ended_claims();
        if ended.is_empty() {
            return;
        }
        self.work.ended_claims.extend(ended.iter().map(|claim| (*claim, context.id)));
        let mut changed = Vec::new();
        for (id, progress) in &mut self.work.units {
            if progress.claims.iter().any(|claim| ended.contains(&claim.event)) {
                progress.drop_claims(ended);
                changed.push(id.clone());
            }
        }
        for id in &changed {
            self.sync_unit_gates(id);
        }
    }

    /// Describes how a claim or a result conflicts with work that its author could not see, as
    /// after a merge. `None` if there is no conflict, or if `action` is of another type.
    fn describe_clash(&self, id: &str, action: &Action) -> Option<String> {
        if !matches!(action, Action::UnitClaimed { .. } | Action::UnitDone(_)) {
            return None;
        }
        let progress = self.work.units.get(id);
        if progress.is_some_and(|progress| !progress.status.is_open()) {
            // Each branch records a tick that was committed before it had been recorded.
            let is_tick = matches!(action, Action::UnitDone(done) if done.ticked.is_some());
            if is_tick && progress?.results.iter().all(|result| result.claim == result.event) {
                return None;
            }
            return Some(format!("{id} had been finished elsewhere"));
        }
        if let Action::UnitDone(done) = action {
            let other = progress?.claims.iter().find(|claim| Some(claim.event) != done.claim)?;
            return Some(format!("{id} was also held by {}", other.holder));
        }
        let unit = self.unit(id).ok()?;
        let hindrance = Board::alone(self).hindrance(unit)?;
        Some(format!("{id} {hindrance}"))
    }

    /// Whether an amendment that the author had not seen has changed this unit's work.
    pub(super) fn is_reworked_elsewhere(&self, context: EventContext, id: &str) -> bool {
        self.work.reworked.get(id).into_iter().flatten().any(|edit| !context.has_seen(*edit))
    }

    /// Drops the progress of each unit whose work is different or gone in `new_units`. A claim on a
    /// changed unit is kept, and marked as outdated.
    pub(super) fn reset_changed_units(&mut self, new_units: &[Unit]) {
        if self.position.is_task_list() {
            return self.forget_removed_units(new_units);
        }
        let old_units = self.spec.units();
        for old in old_units {
            if find_unit(new_units, &old.id).is_none_or(|new| !old.is_same_work(new)) {
                self.work.reworked.entry(old.id.clone()).or_default().push(self.position.head);
            }
        }
        let mut changed = Vec::new();
        for (id, progress) in &mut self.work.units {
            match (find_unit(old_units, id), find_unit(new_units, id)) {
                (Some(old), Some(new)) if old.is_same_work(new) => continue,
                (Some(_), Some(_)) if progress.status == Claimed => {
                    for claim in &mut progress.claims {
                        claim.outdated = true;
                    }
                }
                _ => *progress = UnitProgress::default(),
            }
            changed.push(id.clone());
        }
        for id in &changed {
            self.sync_unit_gates(id);
        }
    }

    fn forget_removed_units(&mut self, new_units: &[Unit]) {
        let kept: HashSet<_> = new_units.iter().map(|unit| &unit.id).collect();
        let removed: Vec<_> =
            self.work.units.keys().filter(|id| !kept.contains(id)).cloned().collect();
        for id in removed {
            self.work.units.insert(id.clone(), UnitProgress::default());
            self.sync_unit_gates(&id);
        }
    }

    /// Marks a unit as done by the present event, which says that it was finished outside the log.
    pub(crate) fn close_unit(&mut self, id: &str) {
        if self.spec.has_unit(id) && self.unit_status(id).is_open() {
            let progress = self.work.units.entry(id.into()).or_default();
            progress.close(self.position.head, UnitStatus::Done);
            self.sync_unit_gates(id);
        }
    }

    /// Takes back the `events` by which a unit was done. It is open again unless another has
    /// finished it too.
    pub(crate) fn reopen_unit(&mut self, id: &str, events: &[EventId]) {
        let Some(progress) = self.work.units.get_mut(id) else { return };
        // The claims of these results must not pass for work that is still going on elsewhere.
        let taken_back = progress.results.extract_if(.., |result| events.contains(&result.event));
        self.work.ended_claims.extend(taken_back.map(|result| (result.claim, self.position.head)));
        progress.closed_by.retain(|event| !events.contains(event));
        if progress.status == UnitStatus::Done
            && progress.results.is_empty()
            && progress.closed_by.is_empty()
        {
            self.work.units.remove(id);
        }
    }

    /// Makes a unit's gates and the set of claimed units agree with its progress, and forgets the
    /// progress if nothing is left of it.
    pub(super) fn sync_unit_gates(&mut self, id: &str) {
        if self.unit_status(id) == Claimed {
            self.work.claimed.insert(id.into());
        } else {
            self.work.claimed.remove(id);
        }
        let Some(progress) = self.work.units.get(id) else { return };
        self.position.gates.retain(|open| {
            let is_stale = match open.gate.kind {
                GateKind::Task => progress.status != AwaitingApproval,
                GateKind::Claim => true,
                _ => false,
            };
            !(is_stale && open.gate.subject.as_deref() == Some(id))
        });
        if progress.claims.len() > 1 {
            self.position.gates.push(claim_gate(id, &progress.claims));
            self.position.sort_gates();
        }
        if *progress == UnitProgress::default() {
            self.work.units.remove(id);
        }
    }
}

impl UnitProgress {
    /// Ends all claims, since the unit has a result that is done or waits for its answer.
    pub(super) fn close(&mut self, event: EventId, status: UnitStatus) {
        self.status = status;
        self.answer = None;
        self.claims.clear();
        if !self.closed_by.contains(&event) {
            self.closed_by.push(event);
        }
    }

    /// Removes `claims`. A claimed unit that is left with no claim is pending again.
    pub(super) fn drop_claims(&mut self, claims: &[EventId]) {
        self.claims.retain(|claim| !claims.contains(&claim.event));
        if self.claims.is_empty() && self.status == Claimed {
            self.status = Pending;
        }
    }
}

/// The gate that asks which of several claims keeps the unit. Only a merge can give one unit
/// several claims, so replay derives this gate and no event records it.
fn claim_gate(id: &str, claims: &[Claim]) -> OpenGate {
    let options = Answer::SIDES.into_iter().take(claims.len());
    let gate = Gate { subject: Some(id.into()), ..Gate::new(GateKind::Claim, options) };
    let since = claims.iter().map(|claim| claim.since).max().unwrap_or_default();
    let sides = claims.iter().map(|claim| (claim.event, format!("{} keeps it", claim.holder)));
    OpenGate::between(gate, since, sides.collect())
}

fn find_unit<'a>(units: &'a [Unit], id: &str) -> Option<&'a Unit> {
    units.iter().find(|unit| unit.id == id)
}
