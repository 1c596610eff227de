//! Keeps each approval tied to the texts that it names.
//!
//! An edit that knows of an approval asks for it again in its own event. One from another branch
//! cannot, so replay reopens the gate, whichever of the two it meets first.

use super::EventContext;
use crate::event::{Action, Answered, Saved};
use crate::model::{DocName, Documents};
use crate::state::{Approval, Plan, Position, Question};

impl Plan {
    /// Applies an answer that approves documents.
    pub(super) fn approve(&mut self, context: EventContext, answered: &Answered) {
        let Some(index) = answered.stages.first().and_then(|key| self.position.index_of(key))
        else {
            self.position.take_questions(answered, |question| context.answers(question));
            return;
        };
        if !context.knows_pass(&self.position.stages[index].pass) {
            return;
        }
        let guarded = self.position.under_approval(index).to_vec();
        let (mut rivals, mut alike) = (Vec::new(), Vec::new());
        for (edit, action) in context.unseen() {
            match compare(&answered.approved, &guarded, action) {
                Texts::Differ => rivals.push(edit),
                Texts::Agree => alike.push(edit.id),
                Texts::Untouched => {}
            }
        }
        if rivals.is_empty() && !self.has_approved_texts(answered) {
            return;
        }

        // What the author had seen, and edits that gave the same texts, need no further answer.
        let is_settled = |question: &Question| {
            context.answers(question)
                || context.has_seen(question.event)
                || alike.contains(&question.event)
        };
        let Some(Question { gate, .. }) = self.position.take_questions(answered, is_settled).pop()
        else {
            return;
        };
        for edit in rivals {
            self.position.open_gate(edit, gate.clone());
        }
        if self.position.gate_of(answered).is_none() {
            let versions = answered.approved.clone();
            let approval = Approval { event: context.id, gate, versions };
            self.position.stages[index].pass.approvals.push(approval);
        }
    }

    /// Whether the texts that an answer approves are those that the plan has put up for it.
    pub(super) fn has_approved_texts(&self, answered: &Answered) -> bool {
        answered.approved.iter().all(|(name, approved)| {
            let current = self.position.flow.rules().up_for_approval(self, name);
            current.is_some_and(|current| current.text == approved.text)
        })
    }

    /// Reopens the gate of each approval that does not name the texts that `action` records.
    pub(super) fn lapse_approvals(&mut self, context: EventContext, action: &Action) {
        if action.documents().is_none_or(Documents::is_empty) {
            return;
        }
        let position = &mut self.position;
        let mut lapsed = Vec::new();
        for (index, stage) in position.stages.iter().enumerate() {
            for given in &stage.pass.approvals {
                // An import states which gates are open, as far as it could see.
                let is_stated =
                    matches!(action, Action::Imported(_)) && context.has_seen(given.event);
                let texts = compare(&given.versions, position.under_approval(index), action);
                if texts == Texts::Differ && !is_stated {
                    lapsed.push(given.clone());
                }
            }
        }
        for Approval { gate, .. } in lapsed {
            position.open_gate(context, gate);
        }
    }
}

impl Position {
    /// Opens the gates that an edit asks for again, where other branches have left a need for them.
    pub(super) fn ask_approvals_again(&mut self, context: EventContext, saved: &Saved) {
        for gate in &saved.gates {
            let Some(index) = gate.stages.first().and_then(|key| self.index_of(key)) else {
                continue;
            };
            let pass = &self.stages[index].pass;
            // An approval that the edit had not seen lapses only if the texts differ.
            let is_answered_elsewhere = (pass.approvals.iter())
                .any(|given| given.gate.subject == gate.subject && !context.has_seen(given.event));
            if context.knows_pass(pass) && self.is_asked(index) && !is_answered_elsewhere {
                self.open_gate(context, gate.clone());
            }
        }
    }
}

/// How the documents that an action records stand to those of an approval.
#[derive(PartialEq)]
enum Texts {
    Untouched,
    Agree,
    Differ,
}

/// A `guarded` document that did not exist yet is under the approval too, as an absent one.
fn compare(approved: &Documents, guarded: &[DocName], action: &Action) -> Texts {
    let mut texts = Texts::Untouched;
    for (name, version) in action.documents().into_iter().flatten() {
        match approved.get(name) {
            Some(named) if named.text == version.text => texts = Texts::Agree,
            None if !guarded.contains(name) => {}
            _ => return Texts::Differ,
        }
    }
    texts
}
