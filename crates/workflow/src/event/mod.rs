//! The stored form of every action. `ledger-format/FORMAT.md` lists these types.
//!
//! An event holds what the rules made of the action, so replay needs no rule.

pub(crate) mod kiln;
mod payload;
pub(crate) mod shipyard;

pub use self::payload::*;

use std::collections::BTreeMap;

use planlog_format::{Actor, BlobHash, Entry, Envelope, EventId, Redaction};
use serde::{Deserialize, Serialize};

use crate::model::{
    Adjustment, Choice, Confidence, Documents, Gate, GateKind, NoteKind, Phase, RecordId,
    ReplyForm, Resolution, Ruling, StageKey, Triage, Turn, Vector, Version,
};

/// An entry of the log, with its meaning if this version knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub entry: Entry,
    action: Option<Action>,
}

impl Event {
    pub fn id(&self) -> EventId {
        self.entry.id()
    }

    /// Nothing, for an event of a newer format or an unknown type.
    pub fn known(&self) -> Option<(&Envelope, &Action)> {
        self.entry.envelope().zip(self.action.as_ref())
    }

    pub fn action(&self) -> Option<&Action> {
        self.known().map(|(_, action)| action)
    }
}

impl From<Entry> for Event {
    fn from(entry: Entry) -> Self {
        Self { action: serde_json::from_str(entry.json()).ok(), entry }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
pub enum Action {
    Created(Box<Created>),
    Imported(Box<Imported>),
    Triaged {
        triage: Triage,
        documents: Documents,
    },
    Completed(Box<Completed>),
    Skipped {
        stage: StageKey,
        reason: String,
        /// Set when the stage was skipped because its time ran out.
        #[serde(skip_serializing_if = "Option::is_none")]
        confidence: Option<Confidence>,
        advance: Advance,
    },
    Regressed(Box<Regressed>),
    Rechecked {
        stage: StageKey,
    },
    Answered(Box<Answered>),
    /// A stage's work is done, and it ends in a question.
    Asked {
        stage: StageKey,
        documents: Documents,
        /// After a roster's re-run, how many the adjustment had added and removed.
        refreshed: Option<(usize, usize)>,
        gates: Vec<Gate>,
    },
    RosterAdjusted(Box<Adjustment>),
    UnitClaimed {
        unit: String,
        /// The commit that the worker starts from.
        commit: Option<String>,
        /// The claims that end with this.
        replaces: Vec<EventId>,
        /// The holder from whom it was taken over, and why.
        from: Option<Actor>,
        reason: Option<String>,
    },
    UnitDone(Box<UnitDone>),
    /// The unit stays claimed.
    CheckFailed {
        unit: String,
        check: Check,
    },
    UnitFailed {
        unit: String,
        claims: Vec<EventId>,
        reason: String,
    },
    UnitReleased {
        unit: String,
        claims: Vec<EventId>,
        reason: Option<String>,
    },
    FindingAdded(Box<Review>),
    Verdict {
        form: ReplyForm,
        ruling: Option<Ruling>,
        /// Why the reply was not valid JSON of a known form.
        problem: Option<String>,
        /// The reply as it was given.
        reply: Version,
        review: Box<Review>,
        /// Present if this was the reply to a step.
        #[serde(skip_serializing_if = "Option::is_none")]
        turn: Option<Turn>,
    },
    /// The reply to a step that asks for notes or for a document.
    Replied {
        stage: StageKey,
        turn: Turn,
        documents: Documents,
    },
    StepFailed {
        stage: StageKey,
        turn: Turn,
    },
    ReviewersChosen {
        stage: StageKey,
        roles: Vec<String>,
    },
    FindingsResolved {
        findings: Vec<RecordId>,
        resolution: Resolution,
        note: String,
    },
    FindingsReopened {
        findings: Vec<RecordId>,
        note: Option<String>,
    },
    Decided {
        choice: Choice,
        #[serde(skip_serializing_if = "Option::is_none")]
        supersedes: Option<RecordId>,
    },
    Noted {
        kind: NoteKind,
        text: String,
        /// The findings that it is about.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        findings: Vec<RecordId>,
    },
    Assessed {
        phase: Phase,
        vectors: BTreeMap<Vector, Confidence>,
        note: Option<String>,
    },
    Saved(Box<Saved>),
    Paused {
        reason: Option<String>,
    },
    Resumed {},
    Abandoned {
        reason: String,
    },
    Archived {
        reason: Option<String>,
    },
    Reopened {
        /// The stage that a complete plan returns to.
        stage: Option<StageKey>,
    },
    /// From here on this is another plan.
    Forked {
        /// The name of the plan whose history it shares.
        from: String,
    },
    Undone {
        event: EventId,
    },
    Redone {
        event: EventId,
    },
    /// The answer to a merge gate. Each side is named by its last move.
    Settled {
        holds: EventId,
        /// What that side did, in words.
        side: String,
        overruled: Vec<EventId>,
        reason: Option<String>,
    },
    /// An SSH signature over the event's parents.
    Sealed {
        signature: String,
    },
    Redaction(Redaction),
    /// The plan goes on without these, which its journal lacks.
    GapsAccepted {
        events: Vec<EventId>,
        blobs: Vec<BlobHash>,
    },
    /// A change to the files of the `phases` workflow.
    Shipyard(Box<shipyard::ShipyardChange>),
}

impl Action {
    pub const TYPES: &[&str] = &[
        "created",
        "imported",
        "triaged",
        "completed",
        "skipped",
        "regressed",
        "rechecked",
        "answered",
        "asked",
        "roster_adjusted",
        "unit_claimed",
        "unit_done",
        "check_failed",
        "unit_failed",
        "unit_released",
        "finding_added",
        "verdict",
        "replied",
        "step_failed",
        "reviewers_chosen",
        "findings_resolved",
        "findings_reopened",
        "decided",
        "noted",
        "assessed",
        "saved",
        "paused",
        "resumed",
        "abandoned",
        "archived",
        "reopened",
        "forked",
        "undone",
        "redone",
        "settled",
        "sealed",
        "redaction",
        "gaps_accepted",
        "shipyard",
    ];

    /// Whether this changes what earlier events mean, so that the plan must be replayed afresh.
    pub fn revises_history(&self) -> bool {
        matches!(self, Self::Undone { .. } | Self::Redone { .. } | Self::Settled { .. })
    }

    /// The earlier findings that this action is about.
    pub fn subjects(&self) -> &[RecordId] {
        match self {
            Self::Answered(answered) => &answered.findings,
            Self::FindingsResolved { findings, .. }
            | Self::FindingsReopened { findings, .. }
            | Self::Noted { findings, .. } => findings,
            Self::Saved(saved) => &saved.fixes,
            _ => self
                .review()
                .and_then(|review| review.gate.as_ref())
                .map_or(&[], |gate| &gate.findings),
        }
    }
    /// The earlier decisions that this action replaces.
    pub fn superseded(&self) -> impl Iterator<Item = RecordId> {
        let own = if let Self::Decided { supersedes, .. } = self { *supersedes } else { None };
        own.into_iter().chain(self.decisions().iter().filter_map(|taken| taken.supersedes))
    }

    /// Whether this only adds to the record, leaving the stages and the spec as they were.
    pub fn only_records(&self) -> bool {
        matches!(
            self,
            Self::FindingAdded(_)
                | Self::Verdict { .. }
                | Self::FindingsResolved { .. }
                | Self::FindingsReopened { .. }
                | Self::Decided { .. }
                | Self::Noted { .. }
                | Self::Assessed { .. }
                | Self::Shipyard(_)
                | Self::Replied { .. }
                | Self::StepFailed { .. }
        )
    }

    /// The findings that this action raised, if it is of a kind that can.
    pub fn review(&self) -> Option<&Review> {
        match self {
            Self::FindingAdded(review) | Self::Verdict { review, .. } => Some(review),
            Self::Completed(completed) => Some(&completed.review),
            Self::Imported(imported) => Some(&imported.review),
            Self::Shipyard(change) => Some(&change.review),
            _ => None,
        }
    }

    /// The step that this action ended, and its stage.
    pub fn turn(&self) -> Option<(&StageKey, &Turn)> {
        match self {
            Self::Replied { stage, turn, .. } | Self::StepFailed { stage, turn } => {
                Some((stage, turn))
            }
            Self::Verdict { review, turn, .. } => review.stage.as_ref().zip(turn.as_ref()),
            _ => None,
        }
    }

    pub fn regression(&self) -> Option<&Regressed> {
        match self {
            Self::Regressed(regressed) => Some(regressed),
            Self::Answered(answered) => answered.regression.as_deref(),
            _ => None,
        }
    }

    pub fn answer(&self) -> Option<&Answered> {
        if let Self::Answered(answered) = self { Some(answered) } else { None }
    }

    /// Where this action took the plan, if it ended a stage.
    pub fn advance(&self) -> Option<&Advance> {
        match self {
            Self::Completed(completed) => Some(&completed.advance),
            Self::Skipped { advance, .. } => Some(advance),
            Self::Answered(answered) => answered.advance.as_ref(),
            _ => None,
        }
    }

    /// The work unit that this action is about.
    pub fn unit(&self) -> Option<&str> {
        match self {
            Self::UnitClaimed { unit, .. }
            | Self::CheckFailed { unit, .. }
            | Self::UnitFailed { unit, .. }
            | Self::UnitReleased { unit, .. } => Some(unit),
            Self::UnitDone(done) => Some(&done.unit),
            Self::Answered(answered) if answered.gate == GateKind::Task => {
                answered.subject.as_deref()
            }
            _ => None,
        }
    }

    /// The claims that this action ends with no result.
    pub fn ended_claims(&self) -> &[EventId] {
        match self {
            Self::UnitClaimed { replaces: claims, .. }
            | Self::UnitFailed { claims, .. }
            | Self::UnitReleased { claims, .. } => claims,
            _ => &[],
        }
    }

    /// The decisions that this action took up from documents.
    pub fn decisions(&self) -> &[Taken] {
        match self {
            Self::Completed(completed) => &completed.decisions,
            Self::Saved(saved) => &saved.decisions,
            Self::Shipyard(change) => &change.decisions,
            _ => &[],
        }
    }

    /// The gates that this action opened.
    pub fn gates(&self) -> impl Iterator<Item = &Gate> {
        let own = match self {
            Self::Completed(completed) => completed.halt.as_slice(),
            Self::Imported(imported) => imported.gates.as_deref().unwrap_or_default(),
            Self::Answered(answered) => &answered.gates,
            Self::Asked { gates, .. } => gates,
            Self::Saved(saved) => &saved.gates,
            Self::RosterAdjusted(adjustment) => adjustment.gate.as_slice(),
            Self::UnitDone(done) => done.gate.as_slice(),
            _ => &[],
        };
        own.iter()
            .chain(self.regression().and_then(|regressed| regressed.halt.as_ref()))
            .chain(self.review().and_then(|review| review.gate.as_ref()))
            .chain(self.advance().into_iter().flat_map(|advance| &advance.gates))
    }

    /// The documents that this action recorded.
    pub fn documents(&self) -> Option<&Documents> {
        match self {
            Self::Triaged { documents, .. }
            | Self::Asked { documents, .. }
            | Self::Replied { documents, .. } => Some(documents),
            Self::Completed(completed) => Some(&completed.documents),
            Self::Saved(saved) => Some(&saved.documents),
            Self::Shipyard(change) => Some(&change.documents),
            Self::Imported(imported) => Some(&imported.documents),
            _ => None,
        }
    }

    /// Every blob that this action brings into the plan.
    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        let (reply, replaced) = match self {
            Self::Verdict { reply, .. } => (Some(reply), None),
            Self::Replied { turn, .. } => (turn.reply.as_ref(), None),
            Self::Imported(imported) => (None, Some(&imported.originals)),
            _ => (None, None),
        };
        self.documents().into_iter().chain(replaced).flat_map(BTreeMap::values).chain(reply)
    }
}
