//! What events do to the work units.

use super::Origin;
use crate::UnitStatus::*;
use crate::*;

impl Plan {
    pub(super) fn track(&mut self, origin: Origin, action: &Action) {
        self.end_claims(origin, action);
        let Some(id) = action.unit().filter(|id| self.spec.has_unit(id)) else { return };
        if self.work.ended_claims.contains_key(&origin.id) {
            // Another branch ended this claim without having it, and came first in replay.
            return;
        }
        self.work.clashes.extend(self.clash(id, action).map(|what| (origin.id, what)));
        let progress = self.work.units.entry(id.into()).or_default();
        // After a merge, a claim may follow the unit's end on the other side.
        let is_open = progress.status.is_open();
        match action {
            Action::UnitClaimed { commit, .. } if is_open => {
                progress.status = Claimed;
                progress.claims.push(Claim {
                    event: origin.id,
                    holder: origin.envelope.actor.clone(),
                    since: origin.envelope.at,
                    commit: commit.clone(),
                    outdated: false,
                });
            }
            Action::UnitDone(done) if is_open => {
                progress.status = if done.gate.is_some() { AwaitingApproval } else { Done };
                progress.commit.clone_from(&done.evidence.commit);
                progress.finished = Some(origin.envelope.at);
                progress.claims.clear();
                progress.results = vec![UnitResult {
                    event: origin.id,
                    claim: done.claim,
                    worker: origin.envelope.actor.clone(),
                    at: origin.envelope.at,
                }];
                (progress.feedback, progress.answer) = (None, None);
                self.position.open_gates(origin, done.gate.clone());
            }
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
            Action::Answered(answered) if progress.status == AwaitingApproval => {
                self.judge(origin, id, answered);
            }
            Action::Answered(answered)
                if progress.answer.is_some_and(|first| first != answered.option) =>
            {
                self.dispute(origin, id);
            }
            _ => {}
        }
        self.tidy(id);
    }

    /// Ends the claims that `action` names, on whichever unit they are. They are remembered, since
    /// one that was made on another branch may come later in replay.
    fn end_claims(&mut self, origin: Origin, action: &Action) {
        let ended = action.ended_claims();
        if ended.is_empty() {
            return;
        }
        self.work.ended_claims.extend(ended.iter().map(|claim| (*claim, origin.id)));
        let mut changed = Vec::new();
        for (id, progress) in &mut self.work.units {
            if progress.claims.iter().any(|claim| ended.contains(&claim.event)) {
                progress.claims.retain(|claim| !ended.contains(&claim.event));
                if progress.claims.is_empty() {
                    progress.status = Pending;
                }
                changed.push(id.clone());
            }
        }
        changed.iter().for_each(|id| self.tidy(id));
    }

    /// What is amiss with a claim or a result that its author could not see, as after a merge.
    fn clash(&self, id: &str, action: &Action) -> Option<String> {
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

    /// Merged histories answered a task's gate differently, so neither holds and it is asked again.
    fn dispute(&mut self, origin: Origin, id: &str) {
        for dependent in self.dependents(id) {
            self.work.units.retain(|id, progress| *id != dependent || progress.status != Dropped);
        }
        let progress = self.work.units.entry(id.into()).or_default();
        (progress.status, progress.answer, progress.claims) = (AwaitingApproval, None, Vec::new());
        let gate = Gate {
            subject: Some(id.into()),
            reason: Some("The merged histories answered this differently.".into()),
            ..Gate::new(GateKind::Task, [Answer::Approve, Answer::Changes, Answer::Reject])
        };
        self.position.open_gates(origin, [gate]);
    }

    fn judge(
        &mut self,
        origin: Origin,
        id: &str,
        Answered { option, reason, dropped, .. }: &Answered,
    ) {
        let work = &mut self.work;
        work.approvals_in_a_row =
            if *option == Answer::Approve { work.approvals_in_a_row + 1 } else { 0 };
        let progress = work.units.entry(id.into()).or_default();
        progress.answer = Some(*option);
        progress.status = match option {
            Answer::Approve => Done,
            Answer::Changes => Pending,
            Answer::Reject => Dropped,
            _ => Deferred,
        };
        if *option == Answer::Changes {
            let sent_back = progress.results.drain(..);
            work.ended_claims.extend(sent_back.map(|result| (result.claim, origin.id)));
            progress.revisions += 1;
            progress.feedback =
                reason.as_ref().map(|text| format!("Changes were asked for: {text}"));
        }
        for id in dropped {
            self.work.units.insert(id.clone(), Progress { status: Dropped, ..Progress::default() });
            self.tidy(id);
        }
    }

    /// The spec has new units. Whatever was done for one that is the same work still counts.
    pub(super) fn rework(&mut self, new: &[Unit]) {
        let old = self.spec.units();
        let find = |units: &[Unit], id: &String| units.iter().position(|unit| unit.id == *id);
        let mut changed = Vec::new();
        for (id, progress) in &mut self.work.units {
            match find(old, id).zip(find(new, id)) {
                Some((was, is)) if old[was].is_same_work(&new[is]) => continue,
                Some(_) if progress.status == Claimed => {
                    progress.claims.iter_mut().for_each(|claim| claim.outdated = true);
                }
                _ => *progress = Progress::default(),
            }
            changed.push(id.clone());
        }
        changed.iter().for_each(|id| self.tidy(id));
    }

    /// Keeps the gates on a unit in step with it. Two claims on it can only come from a merge,
    /// so that gate is derived and not recorded.
    fn tidy(&mut self, id: &str) {
        let Some(progress) = self.work.units.get(id) else { return };
        self.position.gates.retain(|open| match open.gate.kind {
            _ if open.gate.subject.as_deref() != Some(id) => true,
            GateKind::Task => progress.status == AwaitingApproval,
            kind => kind != GateKind::Claim,
        });
        if let claims @ [_, .., last] = &progress.claims[..] {
            let options = Answer::SIDES.into_iter().take(claims.len());
            self.position.gates.push(OpenGate {
                gate: Gate { subject: Some(id.into()), ..Gate::new(GateKind::Claim, options) },
                since: last.since,
                raised_by: claims.iter().map(|claim| claim.event).collect(),
                sides: claims.iter().map(|claim| format!("{} keeps it", claim.holder)).collect(),
            });
            self.position.gates.sort_by_key(|open| open.gate.kind);
        }
        if *progress == Progress::default() {
            self.work.units.remove(id);
        }
    }

    /// Skipped task gates are asked again.
    pub(super) fn ask_again(&mut self, gates: &[Gate]) {
        for id in gates.iter().filter(|g| g.kind == GateKind::Task).flat_map(|g| &g.subject) {
            if let Some(progress) = self.work.units.get_mut(id) {
                progress.status = AwaitingApproval;
            }
        }
    }
}
