//! Applies an answer at a gate to the gate, its findings and its stages.

use super::EventContext;
use crate::event::Answered;
use crate::model::{Answer, GateKind};
use crate::state::{Hold, Plan};

impl Plan {
    pub(super) fn apply_answer(&mut self, context: EventContext, answered: &Answered) {
        let Answered { gate, option, reason, stages, .. } = answered;
        // Giving up leaves the question open, in case the plan is taken up again.
        if answered.gives_up() {
            self.position.abandoned = true;
            self.position.archived |= *option == Answer::Restart;
            return;
        }
        self.settle_questions(context, answered);
        let at = context.envelope.at;
        let position = &mut self.position;
        position.open_gates(context, answered.gates.clone());
        if *gate == GateKind::Halt {
            position.note_override(context, None, reason.as_deref().unwrap_or_default());
        }
        for stage in position.stages.iter_mut().filter(|stage| stages.contains(&stage.def.key)) {
            if *option == Answer::Retry {
                stage.pass.turns.retain(|turn| turn.failure.is_none());
            }
            stage.pass.low_accepted |= *gate == GateKind::Halt;
            if answered.advance.is_some() {
                stage.complete(at, position.revision);
            }
        }
        if let Some(advance) = &answered.advance {
            position.advance(context, advance, Some(at));
        }
        if let Some(regressed) = &answered.regression {
            self.regress(context, regressed);
        }
    }

    /// Applies the part of an answer that concerns its questions and their findings. No stage
    /// moves.
    pub(super) fn settle_questions(&mut self, context: EventContext, answered: &Answered) {
        let Answered { gate, subject, option, findings, .. } = answered;
        // A task's gate changes together with the unit's status, in `answer_task`.
        let is_task_gate =
            *gate == GateKind::Task && subject.as_ref().is_some_and(|id| self.spec.has_unit(id));
        if answered.approves_documents() {
            self.approve(context, answered);
        } else if !is_task_gate {
            self.position.take_questions(answered, |question| context.answers(question));
        }
        if *option == Answer::Continue {
            self.change_findings(findings, |finding| finding.is_waved_through = true);
        }
        let hold = match option {
            Answer::Block => Hold::Plan,
            Answer::Amend => Hold::Execution,
            _ => return,
        };
        self.change_findings(findings, |finding| finding.hold = Some(hold));
    }
}
