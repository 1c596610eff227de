//! Opens gates and settles them.
//!
//! An open gate is made of the questions of one or more events. An answer settles only the
//! questions that its author had seen, so the gate stays open for a question from another branch.

use planlog_format::EventId;

use super::EventContext;
use crate::event::{Answered, Review};
use crate::model::{Answer, Gate, GateKind, RecordId, StageKey};
use crate::state::{OpenGate, Position, Question, Stage};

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

    /// Opens `gate`, or adds its question to an open gate of the same kind and subject.
    pub(super) fn open_gate(&mut self, context: EventContext, gate: Gate) {
        self.open_gate_at(context, 0, gate);
    }

    /// `place` is the gate's index among the gates that its event opens.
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
                stage.pass.roster.unasked.clone_from(&gate.unasked);
            }
        }
        let known = self.gate_index(gate.kind, gate.subject.as_deref(), &gate.stages);
        let question = Question {
            event: context.id,
            at: context.envelope.at,
            rank: context.rank,
            place,
            gate,
        };
        match known {
            Some(index) => self.gates[index].add(question),
            None => self.gates.extend(OpenGate::of(vec![question])),
        }
        self.sort_gates();
    }

    /// Opens a review's gate, adding to it each finding of the review that has a trigger.
    pub(super) fn open_review_gate(&mut self, context: EventContext, review: &Review) {
        let Some(mut gate) = review.gate.clone() else { return };
        for (index, raised) in review.findings.iter().enumerate() {
            if raised.trigger.is_some() {
                gate.findings.push(RecordId { event: context.id, index });
            }
        }
        self.open_gate(context, gate);
    }

    /// Removes and returns the questions at the answer's gate for which `is_settled` is true. The
    /// gate closes if no question is left.
    pub(super) fn take_questions(
        &mut self,
        answered: &Answered,
        is_settled: impl Fn(&Question) -> bool,
    ) -> Vec<Question> {
        let Some(index) =
            self.gate_index(answered.gate, answered.subject.as_deref(), &answered.stages)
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

    /// The open gate that `answered` is an answer to.
    pub(super) fn gate_of(&self, answered: &Answered) -> Option<&OpenGate> {
        Some(
            &self.gates
                [self.gate_index(answered.gate, answered.subject.as_deref(), &answered.stages)?],
        )
    }

    fn gate_index(
        &self,
        kind: GateKind,
        subject: Option<&str>,
        stages: &[StageKey],
    ) -> Option<usize> {
        self.gates.iter().position(|open| open.gate.has_identity(kind, subject, stages))
    }

    /// Puts the gates in the order in which they are asked. That order depends on no event's id,
    /// since `answer` takes the first gate and must mean the same however a tie fell.
    pub(super) fn sort_gates(&mut self) {
        self.gates.sort_by_cached_key(|open| {
            (open.gate.kind, open.order_within_kind(&self.stages), open.gate.subject.clone())
        });
    }
}

impl OpenGate {
    /// The gate that asks `questions`, which must be in order. `None` if there is no question.
    fn of(questions: Vec<Question>) -> Option<Self> {
        let first = questions.first()?;
        let mut open = Self::between(first.gate.clone(), first.at, Vec::new());
        for question in questions {
            open.push(question);
        }
        Some(open)
    }

    /// Approvals are asked in the order of the stage table and its roles. Other gates of one kind
    /// are asked oldest first.
    fn order_within_kind(&self, stages: &[Stage]) -> Option<(usize, usize)> {
        if self.gate.kind != GateKind::Approval {
            let first = self.questions.first()?;
            return Some((first.rank, first.place));
        }
        let stage = stages.iter().position(|stage| self.gate.stages.contains(&stage.def.key))?;
        let roles = &stages[stage].def.roles;
        let role = roles.iter().position(|role| Some(role) == self.gate.subject.as_ref());
        Some((stage, role.unwrap_or(0)))
    }

    /// Inserts a question in order, unless its event has already asked at this gate.
    fn add(&mut self, question: Question) {
        if self.raised_by.contains(&question.event) {
            return;
        }
        let place = self.questions.partition_point(|known| known.order() < question.order());
        if place == self.questions.len() {
            self.push(question);
            return;
        }
        let mut questions = std::mem::take(&mut self.questions);
        questions.insert(place, question);
        *self = Self::of(questions).expect("a question was just added");
    }

    /// Appends a question. The first question gives the gate its stages and its words, and the last
    /// question gives the options.
    fn push(&mut self, question: Question) {
        self.raised_by.push(question.event);
        self.gate.options.clone_from(&question.gate.options);
        add_missing(&mut self.gate.triggers, &question.gate.triggers);
        add_missing(&mut self.gate.findings, &question.gate.findings);
        self.questions.push(question);
    }
}

impl Question {
    /// Ancestors come first. The id decides only between questions that ask the same.
    fn order(&self) -> (impl Ord, EventId) {
        let Gate { stages, target, options, triggers, reason, summary, .. } = &self.gate;
        ((self.rank, stages, target, options, triggers, reason, summary), self.event)
    }
}

/// Appends each item of `more` that `known` lacks.
fn add_missing<T: Copy + PartialEq>(known: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !known.contains(item) {
            known.push(*item);
        }
    }
}
