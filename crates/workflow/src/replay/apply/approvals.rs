//! Keeps each approval tied to the texts that it names.
//!
//! An edit whose author knew of an approval asks for the approval again in its own event. An edit
//! from another branch cannot do so. Replay therefore reopens the gate, whether it meets the edit
//! or the approval first.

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
        let mut differing_edits = Vec::new();
        let mut agreeing_edits = Vec::new();
        for (edit, action) in context.unseen() {
            match compare_texts(&answered.approved, &guarded, action) {
                TextMatch::Differ => differing_edits.push(edit),
                TextMatch::Agree => agreeing_edits.push(edit.id),
                TextMatch::Untouched => {}
            }
        }
        if differing_edits.is_empty() && !self.has_approved_texts(answered) {
            return;
        }

        // What the author had seen, and edits that gave the same texts, need no further answer.
        let is_settled = |question: &Question| {
            context.answers(question)
                || context.has_seen(question.event)
                || agreeing_edits.contains(&question.event)
        };
        let Some(Question { gate, .. }) = self.position.take_questions(answered, is_settled).pop()
        else {
            return;
        };
        for edit in differing_edits {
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
            for approval in &stage.pass.approvals {
                // An import states which gates are open, as far as it could see.
                let is_stated =
                    matches!(action, Action::Imported(_)) && context.has_seen(approval.event);
                let texts =
                    compare_texts(&approval.versions, position.under_approval(index), action);
                if texts == TextMatch::Differ && !is_stated {
                    lapsed.push(approval.clone());
                }
            }
        }
        for Approval { gate, .. } in lapsed {
            position.open_gate(context, gate);
        }
    }
}

impl Position {
    /// Opens the approval gates that `saved` asks for, unless another branch has answered them or
    /// begun a new pass of their stage.
    pub(super) fn ask_approvals_again(&mut self, context: EventContext, saved: &Saved) {
        for gate in &saved.gates {
            let Some(index) = gate.stages.first().and_then(|key| self.index_of(key)) else {
                continue;
            };
            let pass = &self.stages[index].pass;
            // An approval that the edit had not seen lapses only if the texts differ.
            let is_answered_elsewhere = pass.approvals.iter().any(|approval| {
                approval.gate.subject == gate.subject && !context.has_seen(approval.event)
            });
            if context.knows_pass(pass) && self.is_asked(index) && !is_answered_elsewhere {
                self.open_gate(context, gate.clone());
            }
        }
    }
}

/// How the documents that an action records compare with the documents of an approval.
#[derive(PartialEq)]
enum TextMatch {
    /// The action records no document that the approval covers.
    Untouched,
    /// Each covered document that the action records has the approved text.
    Agree,
    /// The action gives a covered document another text.
    Differ,
}

/// An approval covers the `approved` documents, and also any `guarded` document that did not exist
/// at the time.
fn compare_texts(approved: &Documents, guarded: &[DocName], action: &Action) -> TextMatch {
    let mut texts = TextMatch::Untouched;
    for (name, version) in action.documents().into_iter().flatten() {
        match approved.get(name) {
            Some(named) if named.text == version.text => texts = TextMatch::Agree,
            Some(_) => return TextMatch::Differ,
            None if guarded.contains(name) => return TextMatch::Differ,
            None => {}
        }
    }
    texts
}
