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
        let (at, position) = (context.envelope.at, &mut self.position);
        position.open_gates(context, answered.gates.clone());
        if *gate == GateKind::Halt {
            position.note_override(context, None, reason.as_deref().unwrap_or_default());
        }
        for stage in position.stages.iter_mut().filter(|stage| stages.contains(&stage.def.key)) {
            stage.pass.turns.retain(|turn| turn.failure.is_none() || *option != Answer::Retry);
            stage.pass.low_accepted |= *gate == GateKind::Halt;
            if answered.advance.is_some() {
                stage.complete(at, position.revision);
            }
        }
        answered.advance.iter().for_each(|advance| position.advance(context, advance, Some(at)));
        answered.regression.iter().for_each(|regressed| self.regress(context, regressed));
    }

    /// The part of an answer that concerns its questions and their findings, and moves no stage.
    pub(super) fn settle_questions(&mut self, context: EventContext, answered: &Answered) {
        let Answered { gate, subject, option, findings, .. } = answered;
        let is_on_unit = subject.as_ref().is_some_and(|id| self.spec.has_unit(id));
        match gate {
            // The unit's status goes with this gate, so the two are changed together.
            GateKind::Task if is_on_unit => {}
            _ if answered.approves_documents() => self.approve(context, answered),
            _ => _ = self.position.take_questions(answered, |question| context.answers(question)),
        }
        match option {
            Answer::Block => self.change_findings(findings, |f| f.hold = Some(Hold::Plan)),
            Answer::Amend => self.change_findings(findings, |f| f.hold = Some(Hold::Execution)),
            _ => {}
        }
    }
}
