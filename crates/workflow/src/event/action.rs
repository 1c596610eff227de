//! Every type of event, and the parts that several types have in common.
//!
//! To add a type, add a variant, its name in [`Action::TYPES`], and, unless the shared rules must
//! treat it by itself, a place in one of the groups below. The compiler then lists the rest.

use std::collections::BTreeMap;

use planlog_format::{Actor, BlobHash, EventId, Redaction};
use serde::{Deserialize, Serialize};

use super::parts::{Effect, Parts};
use super::shipyard::{ChangeKind, ShipyardChange};
use crate::event::{
    Advance, Answered, Check, Completed, Created, Imported, Regressed, Review, Saved, UnitDone,
};
use crate::model::{
    Adjustment, AssessmentPhase, Choice, Confidence, Documents, Gate, NoteKind, RecordId,
    ReplyForm, Resolution, Ruling, StageKey, Triage, Turn, Vector, Version,
};

/// What an event did. The variant is the event's `type`, and its fields are the `data`.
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
        phase: AssessmentPhase,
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
    Shipyard(Box<ShipyardChange>),
}

// Groups of actions, as patterns. A `match` on an action has no `_` arm. It names a group if it
// has nothing to do for any member, and otherwise names each member.

/// Matches the actions that only add to what the plan has on record.
#[macro_export]
macro_rules! record_actions {
    () => {
        $crate::Action::FindingsResolved { .. }
            | $crate::Action::FindingsReopened { .. }
            | $crate::Action::Decided { .. }
            | $crate::Action::Noted { .. }
            | $crate::Action::Assessed { .. }
    };
}

/// Matches the actions that hand out a step or end one, and raise no finding.
#[macro_export]
macro_rules! step_actions {
    () => {
        $crate::Action::Replied { .. }
            | $crate::Action::StepFailed { .. }
            | $crate::Action::ReviewersChosen { .. }
    };
}

/// Matches the actions on one work unit.
#[macro_export]
macro_rules! unit_actions {
    () => {
        $crate::Action::UnitClaimed { .. }
            | $crate::Action::UnitDone(_)
            | $crate::Action::CheckFailed { .. }
            | $crate::Action::UnitFailed { .. }
            | $crate::Action::UnitReleased { .. }
    };
}

/// Matches the actions that pause, close or reopen a plan.
#[macro_export]
macro_rules! lifecycle_actions {
    () => {
        $crate::Action::Paused { .. }
            | $crate::Action::Resumed {}
            | $crate::Action::Abandoned { .. }
            | $crate::Action::Archived { .. }
            | $crate::Action::Reopened { .. }
    };
}

/// Matches the actions that are about the log itself, and not about the work.
#[macro_export]
macro_rules! log_actions {
    () => {
        $crate::Action::Created(_)
            | $crate::Action::Forked { .. }
            | $crate::Action::Undone { .. }
            | $crate::Action::Redone { .. }
            | $crate::Action::Settled { .. }
            | $crate::Action::Sealed { .. }
            | $crate::Action::Redaction(_)
            | $crate::Action::GapsAccepted { .. }
    };
}

/// Matches the actions that only one workflow has. Shared code knows them by their parts alone.
#[macro_export]
macro_rules! own_actions {
    () => {
        $crate::Action::Shipyard(_)
    };
}

impl Action {
    /// The `type` of each variant.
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

    /// Takes the action apart. Storing, redacting and showing an action all go by this, so a blob
    /// that is not named here would be neither stored nor redacted.
    #[deny(clippy::wildcard_enum_match_arm)]
    #[inline]
    pub(crate) fn parts(&self) -> Parts<'_> {
        let change = Parts::of(Effect::Changes);
        let record = Parts::of(Effect::Records);
        let reviewed_move = Parts { is_review_or_move: true, ..change };
        let on_the_log = Parts { can_be_undone: false, ..change };
        match self {
            Self::Imported(imported) => Parts {
                documents: Some(&imported.documents),
                originals: Some(&imported.originals),
                review: Some(&imported.review),
                gates: imported.gates.as_deref().unwrap_or_default(),
                ..reviewed_move
            },
            Self::Triaged { documents, .. } => Parts { documents: Some(documents), ..change },
            Self::Completed(completed) => Parts {
                documents: Some(&completed.documents),
                review: Some(&completed.review),
                decisions: &completed.decisions,
                advance: Some(&completed.advance),
                gates: completed.halt.as_slice(),
                ..reviewed_move
            },
            Self::Skipped { advance, .. } => Parts { advance: Some(advance), ..reviewed_move },
            Self::Regressed(regressed) => Parts { regression: Some(regressed), ..reviewed_move },
            Self::Answered(answered) => Parts {
                is_review_or_move: answered.gate.holds_plan(),
                subjects: Some(&answered.findings),
                regression: answered.regression.as_deref(),
                advance: answered.advance.as_ref(),
                gates: &answered.gates,
                unit: answered.unit(),
                ..change
            },
            Self::Asked { documents, gates, .. } => {
                Parts { documents: Some(documents), gates, ..change }
            }
            Self::RosterAdjusted(adjustment) => {
                Parts { gates: adjustment.gate.as_slice(), ..change }
            }
            Self::Saved(saved) => Parts {
                documents: Some(&saved.documents),
                subjects: Some(&saved.fixes),
                decisions: &saved.decisions,
                gates: &saved.gates,
                ..change
            },
            Self::Rechecked { .. }
            | Self::Abandoned { .. }
            | Self::Archived { .. }
            | Self::Reopened { .. } => reviewed_move,
            Self::ReviewersChosen { .. } | Self::Paused { .. } | Self::Resumed {} => change,

            Self::UnitClaimed { unit, replaces: claims, .. }
            | Self::UnitFailed { unit, claims, .. }
            | Self::UnitReleased { unit, claims, .. } => {
                Parts { unit: Some(unit), ended_claims: claims, ..change }
            }
            Self::UnitDone(done) => {
                Parts { unit: Some(&done.unit), gates: done.gate.as_slice(), ..change }
            }
            Self::CheckFailed { unit, .. } => Parts { unit: Some(unit), ..change },

            Self::FindingAdded(review) => Parts { review: Some(review), ..record },
            Self::Verdict { reply, review, turn, .. } => Parts {
                is_review_or_move: true,
                reply: Some(reply),
                review: Some(review),
                turn: review.stage.as_ref().zip(turn.as_ref()),
                ..record
            },
            Self::Replied { stage, turn, documents } => Parts {
                is_review_or_move: true,
                documents: Some(documents),
                reply: turn.reply.as_ref(),
                turn: Some((stage, turn)),
                ..record
            },
            Self::StepFailed { stage, turn } => Parts { turn: Some((stage, turn)), ..record },
            Self::FindingsResolved { findings, .. }
            | Self::FindingsReopened { findings, .. }
            | Self::Noted { findings, .. } => Parts { subjects: Some(findings), ..record },
            Self::Decided { supersedes, .. } => Parts { supersedes: *supersedes, ..record },
            Self::Assessed { .. } => record,

            Self::Undone { .. } | Self::Redone { .. } | Self::Settled { .. } => {
                Parts { effect: Effect::RevisesHistory, ..reviewed_move }
            }
            Self::Created(_)
            | Self::Forked { .. }
            | Self::Sealed { .. }
            | Self::Redaction(_)
            | Self::GapsAccepted { .. } => on_the_log,

            Self::Shipyard(change) => Parts {
                // Undoing it would take away lines that others wrote.
                can_be_undone: change.kind != ChangeKind::TakenIn,
                documents: Some(&change.documents),
                review: Some(&change.review),
                decisions: &change.decisions,
                fixed: Some((&change.resolved, "moved in ISSUES.md")),
                ..record
            },
        }
    }
}
