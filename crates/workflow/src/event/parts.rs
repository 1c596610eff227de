//! The questions that can be asked of an action of any type. [`Action::parts`] answers them all.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use planlog_format::EventId;

use super::shipyard::ChangeKind;
use crate::event::{Action, Advance, Answered, Evidence, Regressed, Review, WrittenDecision};
use crate::model::{Documents, Gate, RecordId, SpecReading, StageKey, Turn, Version};

/// How much of a plan an action can change.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    /// The action adds to the record, and leaves the stages and the spec as they were.
    Records,
    /// The action may change anything in the plan.
    Changes,
    /// The action changes what earlier events mean.
    RevisesHistory,
}

/// What an action holds. Each field is explained at the method of [`Action`] that gives it.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'a> {
    pub effect: Effect,
    pub can_be_undone: bool,
    pub is_review_or_move: bool,
    pub documents: Option<&'a Documents>,
    /// The files that an import replaced.
    pub originals: Option<&'a Documents>,
    /// A role's reply, as it was given.
    pub reply: Option<&'a Version>,
    pub review: Option<&'a Review>,
    pub subjects: Option<&'a [RecordId]>,
    /// Findings that a workflow's own action resolves, and the note that they get.
    pub fixed: Option<(&'a [RecordId], &'a str)>,
    pub decisions: &'a [WrittenDecision],
    /// The earlier decision that a `decided` action replaces.
    pub supersedes: Option<RecordId>,
    pub turn: Option<(&'a StageKey, &'a Turn)>,
    pub regression: Option<&'a Regressed>,
    pub advance: Option<&'a Advance>,
    /// The gates that the action opens, besides the gates of its review, regression and advance.
    pub gates: &'a [Gate],
    pub unit: Option<&'a str>,
    pub ended_claims: &'a [EventId],
    pub belongs_to: &'a [String],
    pub evidence: Option<&'a Evidence>,
    pub spec: Option<&'a SpecReading>,
}

impl Parts<'_> {
    /// The parts of an action that holds none of these things.
    #[inline]
    pub fn of(effect: Effect) -> Self {
        Self {
            effect,
            can_be_undone: true,
            is_review_or_move: false,
            documents: None,
            originals: None,
            reply: None,
            review: None,
            subjects: None,
            fixed: None,
            decisions: &[],
            supersedes: None,
            turn: None,
            regression: None,
            advance: None,
            gates: &[],
            unit: None,
            ended_claims: &[],
            belongs_to: &[],
            evidence: None,
            spec: None,
        }
    }
}

impl Action {
    /// Whether this changes what earlier events mean, so that the plan must be replayed afresh.
    pub fn revises_history(&self) -> bool {
        self.parts().effect == Effect::RevisesHistory
    }

    /// Whether this only adds to the record, leaving the stages and the spec as they were.
    pub fn only_records(&self) -> bool {
        self.parts().effect == Effect::Records
    }

    /// Whether `undo` may take this action back. It may not take back the plan's creation, a fork,
    /// a seal, a redaction, accepted gaps, or text that other programs wrote.
    pub(crate) fn can_be_undone(&self) -> bool {
        self.parts().can_be_undone
    }

    /// Whether this is a review or a move between stages. Only such actions bring the findings in
    /// `adversarial.md` up to date.
    pub fn is_review_or_move(&self) -> bool {
        self.parts().is_review_or_move
    }

    /// The earlier findings that this action is about.
    pub fn subjects(&self) -> Vec<RecordId> {
        let parts = self.parts();
        if let Some(named) = parts.subjects {
            return named.to_vec();
        }
        let Some(review) = parts.review else { return Vec::new() };
        let at_gate = review.gate.iter().flat_map(|gate| &gate.findings);
        let looked_at = review.earlier.iter().map(|look| &look.finding);
        let subjects: IndexSet<_> = at_gate.chain(looked_at).copied().collect();
        subjects.into_iter().collect()
    }

    /// The earlier decisions that this action replaces.
    pub fn superseded(&self) -> impl Iterator<Item = RecordId> {
        let Parts { supersedes, decisions, .. } = self.parts();
        supersedes.into_iter().chain(decisions.iter().filter_map(|written| written.supersedes))
    }

    /// The findings that this action raised, if it is of a type that can raise any.
    pub fn review(&self) -> Option<&Review> {
        self.parts().review
    }

    /// The findings that the action only took in from files that others wrote.
    pub(crate) fn review_from_files(&self) -> Option<&Review> {
        match self {
            Self::Imported(imported) => Some(&imported.review),
            Self::Shipyard(change) if change.kind == ChangeKind::TakenIn => Some(&change.review),
            _ => None,
        }
    }

    /// The step that this action ended, and its stage.
    pub fn turn(&self) -> Option<(&StageKey, &Turn)> {
        self.parts().turn
    }

    /// The way back to an earlier stage, if this action took one.
    pub fn regression(&self) -> Option<&Regressed> {
        self.parts().regression
    }

    /// The answer, if this action is one.
    pub fn answer(&self) -> Option<&Answered> {
        if let Self::Answered(answered) = self { Some(answered) } else { None }
    }

    /// Where this action took the plan, if it ended a stage.
    pub fn advance(&self) -> Option<&Advance> {
        self.parts().advance
    }

    /// The work unit that this action is about.
    pub fn unit(&self) -> Option<&str> {
        self.parts().unit
    }

    /// The work units that this decision, note or finding belongs to.
    pub fn belongs_to(&self) -> &[String] {
        self.parts().belongs_to
    }

    /// What the work that this action ends had changed: a unit's, or execution's outside any unit.
    pub fn evidence(&self) -> Option<&Evidence> {
        self.parts().evidence
    }

    /// Whether its evidence was worked out with no claim to go by. A later event that has the very
    /// same change to a file then takes that change over.
    pub fn has_inferred_evidence(&self) -> bool {
        matches!(self, Self::CodeChanged(_))
            || matches!(self, Self::UnitDone(done) if done.claim.is_none())
    }

    /// The reading of the spec that this action settles or amends.
    pub fn spec(&self) -> Option<&SpecReading> {
        self.parts().spec
    }

    /// The claims that this action ends with no result.
    pub fn ended_claims(&self) -> &[EventId] {
        self.parts().ended_claims
    }

    /// The decisions that this action took up from documents.
    pub fn decisions(&self) -> &[WrittenDecision] {
        self.parts().decisions
    }

    /// The gates that this action opened.
    pub fn gates(&self) -> impl Iterator<Item = &Gate> {
        let Parts { gates, regression, review, advance, .. } = self.parts();
        gates
            .iter()
            .chain(regression.and_then(|regressed| regressed.halt.as_ref()))
            .chain(review.and_then(|review| review.gate.as_ref()))
            .chain(advance.into_iter().flat_map(|advance| &advance.gates))
    }

    /// The documents that this action recorded.
    pub fn documents(&self) -> Option<&Documents> {
        self.parts().documents
    }

    /// Every blob that this action brings into the plan.
    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        let Parts { documents, originals, reply, .. } = self.parts();
        documents.into_iter().chain(originals).flat_map(BTreeMap::values).chain(reply)
    }
}
