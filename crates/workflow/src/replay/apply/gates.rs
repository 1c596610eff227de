//! Opening gates and settling them.
//!
//! An open gate is made of the questions of one or more events. An answer settles only those that
//! its author had, so the gate stays open for a question that another branch asked.

use planlog_format::EventId;

use super::EventContext;
use crate::event::{Answered, Review};
use crate::model::{Answer, Gate, GateKind, RecordId, StageKey};
use crate::state::{OpenGate, Position, Question};

impl Position {
    pub(super) fn open_gates(
        &mut self,
        context: EventContext,
        gates: impl IntoIterator<Item = Gate>,
    ) {
        for (place, gate) in gates.into_iter().enumerate() {
            self.open_gate_at(context, place, gate);
        }
    }

    /// A gate joins an open one that asks the same.
    pub(super) fn open_gate(&mut self, context: EventContext, gate: Gate) {
        self.open_gate_at(context, 0, gate);
    }

    /// `place` is that of the gate among those of its event.
    fn open_gate_at(&mut self, context: EventContext, place: usize, mut gate: Gate) {
        // Sides exist only at the gates that replay derives, whatever an event claims.
        if gate.kind.is_derived() {
            return;
        }
        gate.options.retain(|option| !Answer::SIDES.contains(option));
        if let Some(stage) = gate.stages.first().and_then(|key| self.stage_mut(key)) {
            if gate.kind.ends_its_stage() {
                stage.pass.approvals.retain(|given| given.gate.subject != gate.subject);
            }
            if gate.kind.is_roster() {
                stage.pass.roster.members.clone_from(&gate.members);
            }
        }
        let (event, at, rank) = (context.id, context.envelope.at, context.rank);
        let known = self.gate_index(gate.kind, &gate.subject, &gate.stages);
        let question = Question { event, at, rank, place, gate };
        match known {
            Some(index) => self.gates[index].add(question),
            None => self.gates.extend(OpenGate::of(vec![question])),
        }
        self.sort_gates();
    }

    /// The gate that a review opens is about the findings of it that have a trigger.
    pub(super) fn open_review_gate(&mut self, context: EventContext, review: &Review) {
        let Some(mut gate) = review.gate.clone() else { return };
        let raised = review.findings.iter().enumerate().filter(|(_, new)| new.trigger.is_some());
        gate.findings.extend(raised.map(|(index, _)| RecordId { event: context.id, index }));
        self.open_gate(context, gate);
    }

    /// Takes the questions that `is_settled` picks from the gate of an answer, and gives them.
    pub(super) fn take_questions(
        &mut self,
        answered: &Answered,
        is_settled: impl Fn(&Question) -> bool,
    ) -> Vec<Question> {
        let Some(index) = self.gate_index(answered.gate, &answered.subject, &answered.stages)
        else {
            return Vec::new();
        };
        if answered.gate.is_derived() {
            return Vec::new();
        }
        let (settled, left) = self.gates.remove(index).questions.into_iter().partition(is_settled);
        self.gates.extend(OpenGate::of(left));
        self.sort_gates();
        settled
    }

    pub(super) fn gate_of(&self, answered: &Answered) -> Option<&OpenGate> {
        Some(&self.gates[self.gate_index(answered.gate, &answered.subject, &answered.stages)?])
    }

    fn gate_index(
        &self,
        kind: GateKind,
        subject: &Option<String>,
        stages: &[StageKey],
    ) -> Option<usize> {
        self.gates.iter().position(|open| open.gate.is(kind, subject, stages))
    }

    /// No id has a say in the order of gates, since `answer` takes the first. Approvals are asked
    /// in the order of the stage table and its roles, and other gates of one kind oldest first.
    pub(super) fn sort_gates(&mut self) {
        let stages = &self.stages;
        let turn = |open: &OpenGate| {
            if open.gate.kind != GateKind::Approval {
                return open.questions.first().map(|first| (first.rank, first.place));
            }
            let stage = stages.iter().position(|it| open.gate.stages.contains(&it.def.key))?;
            let mut roles = stages[stage].def.roles.iter();
            Some((stage, roles.position(|it| Some(it) == open.gate.subject.as_ref()).unwrap_or(0)))
        };
        self.gates
            .sort_by_cached_key(|open| (open.gate.kind, turn(open), open.gate.subject.clone()));
    }
}

impl OpenGate {
    /// The gate that asks these questions, which are in order. Nothing, if there are none.
    fn of(questions: Vec<Question>) -> Option<Self> {
        let first = questions.first()?;
        let mut open = Self::between(first.gate.clone(), first.at, Vec::new());
        questions.into_iter().for_each(|question| open.push(question));
        Some(open)
    }

    fn add(&mut self, question: Question) {
        if self.raised_by.contains(&question.event) {
            return;
        }
        let place = self.questions.partition_point(|known| known.order() < question.order());
        if place == self.questions.len() {
            return self.push(question);
        }
        let mut questions = std::mem::take(&mut self.questions);
        questions.insert(place, question);
        *self = Self::of(questions).expect("a question was just added");
    }

    /// The first question gives the gate its stages and its words, and the last its options.
    fn push(&mut self, question: Question) {
        fn extend<T: Copy + PartialEq>(known: &mut Vec<T>, more: &[T]) {
            for item in more {
                if !known.contains(item) {
                    known.push(*item);
                }
            }
        }
        self.raised_by.push(question.event);
        self.gate.options.clone_from(&question.gate.options);
        extend(&mut self.gate.triggers, &question.gate.triggers);
        extend(&mut self.gate.findings, &question.gate.findings);
        self.questions.push(question);
    }
}

impl Question {
    /// Ancestors come first. The id decides only between questions that ask the same.
    fn order(&self) -> (impl Ord, EventId) {
        let Gate { stages, target, options, triggers, reason, .. } = &self.gate;
        ((self.rank, stages, target, options, triggers, reason), self.event)
    }
}
