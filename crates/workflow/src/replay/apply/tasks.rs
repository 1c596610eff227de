//! Applies a unit's result, and the answers at its gate.

use super::EventContext;
use crate::event::{Answered, UnitDone};
use crate::model::{Answer, Gate, GateKind};
use crate::state::UnitStatus::{AwaitingApproval, Deferred, Done, Dropped, Pending};
use crate::state::{Plan, UnitProgress, UnitResult};
use crate::words::clip;

/// How much of a worker's note the state keeps, for the briefs of later units.
const NOTE_CHARS: usize = 600;

impl Plan {
    /// Records a unit's result. After a merge a unit may have several results, and each result that
    /// has a gate needs an answer.
    pub(super) fn finish_unit(&mut self, context: EventContext, done: &UnitDone) {
        let is_outdated = self.is_reworked_elsewhere(context, &done.unit);
        let progress = self.work.units.entry(done.unit.clone()).or_default();
        let claim = done.claim.unwrap_or(context.id);
        if is_outdated {
            // Had the amendment come second, it would have set this result aside too.
            progress.drop_claims(&[claim]);
            return;
        }
        let at = context.envelope.at;
        let worker = context.envelope.actor.clone();
        progress.results.push(UnitResult { event: context.id, claim, worker, at });
        if progress.status.is_open() {
            progress.close(context.id, Done);
            progress.commit.clone_from(&done.evidence.commit);
            progress.finished = Some(at);
            progress.feedback = None;
            progress.has_failed_check = false;
            progress.note = done.note.as_deref().map(|note| clip(note, NOTE_CHARS));
        }
        if let Some(gate) = &done.gate {
            self.await_approval(context, &done.unit, gate.clone());
        }
    }

    /// Applies an answer at the gate of the task `id`.
    pub(super) fn answer_task(&mut self, context: EventContext, id: &str, answered: &Answered) {
        let settled = self.position.take_questions(answered, |question| context.answers(question));
        if answered.option == Answer::Changes {
            self.count_revision(context, id);
        }

        // Where merged histories answered differently, neither holds and the gate is asked again.
        let mut is_disputed = false;
        for (other_context, action) in context.unseen() {
            if action.unit() == Some(id)
                && action.answer().is_some_and(|other| other.option != answered.option)
            {
                is_disputed = true;
                self.await_approval(other_context, id, disputed_gate(id));
            }
        }
        if is_disputed {
            self.await_approval(context, id, disputed_gate(id));
        } else if !settled.is_empty() && self.position.gate_of(answered).is_none() {
            self.settle_task(context, id, answered);
        }
    }

    /// Notes that a task was sent back. If two branches each send it back once, that counts once.
    fn count_revision(&mut self, context: EventContext, id: &str) {
        let progress = self.work.units.entry(id.into()).or_default();
        let earlier =
            progress.sent_back_by.iter().filter(|event| context.has_seen(**event)).count();
        progress.revisions = progress.revisions.max(earlier + 1);
        progress.sent_back_by.push(context.id);
    }

    /// Opens a task's gate. If the task had been rejected, its dropped dependents are restored.
    fn await_approval(&mut self, context: EventContext, id: &str, gate: Gate) {
        if self.unit_status(id) == Dropped {
            let dependents = self.dependents(id);
            let units = &mut self.work.units;
            units.retain(|id, progress| progress.status != Dropped || !dependents.contains(id));
        }
        self.work.units.entry(id.into()).or_default().close(context.id, AwaitingApproval);
        self.position.open_gate(context, gate);
    }

    /// Gives a task the status that follows from the answer which closed its gate.
    fn settle_task(&mut self, context: EventContext, id: &str, answered: &Answered) {
        let Answered { option, reason, dropped, .. } = answered;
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
            work.ended_claims.extend(sent_back.map(|result| (result.claim, context.id)));
            progress.feedback =
                reason.as_ref().map(|text| format!("Changes were asked for: {text}"));
        }
        for dependent in dropped {
            let progress = UnitProgress { status: Dropped, ..UnitProgress::default() };
            self.work.units.insert(dependent.clone(), progress);
            self.sync_unit_gates(dependent);
        }
    }

    /// Makes each task that has a gate in `gates` wait for approval again.
    pub(super) fn reopen_deferred_tasks(&mut self, gates: &[Gate]) {
        for gate in gates {
            if gate.kind == GateKind::Task
                && let Some(id) = &gate.subject
                && let Some(progress) = self.work.units.get_mut(id)
            {
                progress.status = AwaitingApproval;
            }
        }
    }
}

fn disputed_gate(id: &str) -> Gate {
    Gate {
        subject: Some(id.into()),
        reason: Some("The merged histories answered this differently.".into()),
        ..Gate::new(GateKind::Task, [Answer::Approve, Answer::Changes, Answer::Reject])
    }
}
