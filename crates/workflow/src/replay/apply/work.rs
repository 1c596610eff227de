//! What claims and amendments do to the work units.

use planlog_format::EventId;

use super::EventContext;
use crate::event::Action;
use crate::model::{Answer, Gate, GateKind, Unit};
use crate::state::UnitStatus::*;
use crate::state::{Board, Claim, OpenGate, Plan, UnitProgress, UnitStatus};

impl Plan {
    pub(super) fn apply_units(&mut self, context: EventContext, action: &Action) {
        self.end_claims(context, action);
        let Some(id) = action.unit().filter(|id| self.spec.has_unit(id)) else { return };
        if self.work.ended_claims.contains_key(&context.id) {
            // Another branch ended this claim without having it, and came first in replay.
            return;
        }
        self.work.clashes.extend(self.describe_clash(id, action).map(|what| (context.id, what)));
        let outdated = self.is_reworked_elsewhere(context, id);
        let progress = self.work.units.entry(id.into()).or_default();
        // What another branch did to end all claims holds for this one too, in either order.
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
            _ => {}
        }
        self.sync_unit_gates(id);
    }

    /// Ends the claims that `action` names, on whichever unit they are. They are remembered, since
    /// one that was made on another branch may come later in replay.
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
        changed.iter().for_each(|id| self.sync_unit_gates(id));
    }

    /// What is amiss with a claim or a result that its author could not see, as after a merge.
    fn describe_clash(&self, id: &str, action: &Action) -> Option<String> {
        let progress = self.work.units.get(id);
        let is_over = progress.is_some_and(|p| !p.status.is_open());
        match action {
            Action::UnitClaimed { .. } | Action::UnitDone(_) if is_over => {
                Some(format!("{id} had been finished elsewhere"))
            }
            Action::UnitDone(done) => {
                let other = progress?.claims.iter().find(|claim| claim.event != done.claim)?;
                Some(format!("{id} was also held by {}", other.holder))
            }
            Action::UnitClaimed { .. } => {
                let hindrance = Board::alone(self).hindrance(self.unit(id).ok()?)?;
                Some(format!("{id} {hindrance}"))
            }
            _ => None,
        }
    }

    /// Whether an amendment that the author had not seen has made other work of this unit.
    pub(super) fn is_reworked_elsewhere(&self, context: EventContext, id: &str) -> bool {
        self.work.reworked.get(id).into_iter().flatten().any(|edit| !context.has_seen(*edit))
    }

    /// The spec has new units. Whatever was done for one that is the same work still counts.
    pub(super) fn reset_changed_units(&mut self, new: &[Unit]) {
        let old = self.spec.units();
        let find = |units: &[Unit], id: &String| units.iter().position(|unit| unit.id == *id);
        for was in old {
            if find(new, &was.id).is_none_or(|index| !was.is_same_work(&new[index])) {
                self.work.reworked.entry(was.id.clone()).or_default().push(self.position.head);
            }
        }
        let mut changed = Vec::new();
        for (id, progress) in &mut self.work.units {
            match find(old, id).zip(find(new, id)) {
                Some((was, is)) if old[was].is_same_work(&new[is]) => continue,
                Some(_) if progress.status == Claimed => {
                    progress.claims.iter_mut().for_each(|claim| claim.outdated = true);
                }
                _ => *progress = UnitProgress::default(),
            }
            changed.push(id.clone());
        }
        changed.iter().for_each(|id| self.sync_unit_gates(id));
    }

    /// Keeps the gates on a unit in step with it. Two claims on it can only come from a merge,
    /// so that gate is derived and not recorded.
    pub(super) fn sync_unit_gates(&mut self, id: &str) {
        let Some(progress) = self.work.units.get(id) else { return };
        self.position.gates.retain(|open| match open.gate.kind {
            _ if open.gate.subject.as_deref() != Some(id) => true,
            GateKind::Task => progress.status == AwaitingApproval,
            kind => kind != GateKind::Claim,
        });
        if let claims @ [_, _, ..] = &progress.claims[..] {
            let options = Answer::SIDES.into_iter().take(claims.len());
            let gate = Gate { subject: Some(id.into()), ..Gate::new(GateKind::Claim, options) };
            let since = claims.iter().map(|claim| claim.since).max().unwrap_or_default();
            let sides = claims.iter().map(|it| (it.event, format!("{} keeps it", it.holder)));
            self.position.gates.push(OpenGate::between(gate, since, sides.collect()));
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
        (self.status, self.answer) = (status, None);
        self.claims.clear();
        if !self.closed_by.contains(&event) {
            self.closed_by.push(event);
        }
    }

    /// A claimed unit that is left with no claim is pending again.
    pub(super) fn drop_claims(&mut self, claims: &[EventId]) {
        self.claims.retain(|claim| !claims.contains(&claim.event));
        if self.claims.is_empty() && self.status == Claimed {
            self.status = Pending;
        }
    }
}
