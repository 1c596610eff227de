//! Every type of event, and the parts that several types have in common.
//!
//! To add a type, add a variant, its name in [`Action::TYPES`], and, unless the shared rules must
//! treat it by itself, a place in one of the groups below. The compiler then lists the rest.

use std::collections::BTreeMap;

use planlog_format::{Actor, BlobHash, EventId, Redaction};
use serde::{Deserialize, Serialize};

use super::checklist::{CodeChanged, TasksChanged};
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
    /// A plan begins. This is the first event of every log.
    Created(Box<Created>),
    /// The state of a hand-kept folder is taken over.
    Imported(Box<Imported>),
    /// The change was sized up, and a path was chosen.
    Triaged {
        /// The outcome, which replaces any earlier triage.
        triage: Triage,
        /// The documents recorded with the triage.
        documents: Documents,
    },
    /// A stage was completed.
    Completed(Box<Completed>),
    /// A stage was skipped.
    Skipped {
        /// The stage that was skipped.
        stage: StageKey,
        /// Why the stage was skipped.
        reason: String,
        /// Set when the stage was skipped because its time ran out.
        #[serde(skip_serializing_if = "Option::is_none")]
        confidence: Option<Confidence>,
        /// Where the plan goes next.
        advance: Advance,
    },
    /// The plan went back to an earlier stage.
    Regressed(Box<Regressed>),
    /// The plan returned to one earlier stage, without a regression.
    Rechecked {
        /// The stage that begins a new pass.
        stage: StageKey,
    },
    /// A gate was answered. A merge gate's answer is [`Self::Settled`] instead.
    Answered(Box<Answered>),
    /// A stage's work is done, and the stage ends in a question.
    Asked {
        /// The stage that asks.
        stage: StageKey,
        /// The documents recorded with the question.
        documents: Documents,
        /// After a roster's re-run, how many names the adjustment had added and how many removed.
        refreshed: Option<(usize, usize)>,
        /// The gates that open.
        gates: Vec<Gate>,
    },
    /// A person changed a proposed roster.
    RosterAdjusted(Box<Adjustment>),
    /// A worker, the event's actor, took a unit. The event's id names the claim.
    UnitClaimed {
        /// The unit's id.
        unit: String,
        /// The commit that the worker starts from, if known.
        commit: Option<String>,
        /// The earlier claims that this claim ends.
        replaces: Vec<EventId>,
        /// The holder from whom the unit was taken over, if it was.
        from: Option<Actor>,
        /// Why the unit was taken over.
        reason: Option<String>,
    },
    /// A worker finished a unit.
    UnitDone(Box<UnitDone>),
    /// A unit's verification command failed. The unit stays claimed.
    CheckFailed {
        /// The unit's id.
        unit: String,
        /// The run that failed.
        check: Check,
    },
    /// A worker gave a unit up as failed.
    UnitFailed {
        /// The unit's id.
        unit: String,
        /// The claims that end.
        claims: Vec<EventId>,
        /// What went wrong, which the unit's next worker is told.
        reason: String,
    },
    /// A unit was handed back, so that it can be claimed again.
    UnitReleased {
        /// The unit's id.
        unit: String,
        /// The claims that end. Empty if a failed unit is made pending again.
        claims: Vec<EventId>,
        /// Why the unit was handed back, if stated.
        reason: Option<String>,
    },
    /// Findings were added by hand.
    FindingAdded(Box<Review>),
    /// A reviewer's reply was read for findings.
    Verdict {
        /// How the reply could be read.
        form: ReplyForm,
        /// The reviewer's overall ruling, if the reply has one.
        ruling: Option<Ruling>,
        /// Why the reply was not valid JSON of a known form.
        problem: Option<String>,
        /// The reply as it was given.
        reply: Version,
        /// The reply's findings, and the gate that they open.
        review: Box<Review>,
        /// Present if the reply was to a step. Absent for a verdict on the whole stage.
        #[serde(skip_serializing_if = "Option::is_none")]
        turn: Option<Turn>,
    },
    /// The reply to a step that asks for notes or for a document.
    Replied {
        /// The step's stage.
        stage: StageKey,
        /// The role and its reply.
        turn: Turn,
        /// The documents that the reply became. Empty for notes.
        documents: Documents,
    },
    /// A step ended with no reply.
    StepFailed {
        /// The step's stage.
        stage: StageKey,
        /// The role and its failure.
        turn: Turn,
    },
    /// The reviewers of a stage were chosen.
    ReviewersChosen {
        /// The review stage.
        stage: StageKey,
        /// The chosen roles, which replace any earlier choice.
        roles: Vec<String>,
    },
    /// Findings were closed.
    FindingsResolved {
        /// The findings. One that is already closed keeps its resolution.
        findings: Vec<RecordId>,
        /// How the findings were closed.
        resolution: Resolution,
        /// Why, which each finding keeps as a remark.
        note: String,
    },
    /// Closed findings were opened again.
    FindingsReopened {
        /// The findings.
        findings: Vec<RecordId>,
        /// Why, if stated.
        note: Option<String>,
    },
    /// A decision was recorded.
    Decided {
        /// What was decided, and why.
        choice: Choice,
        /// The earlier decision that this decision replaces, if any.
        #[serde(skip_serializing_if = "Option::is_none")]
        supersedes: Option<RecordId>,
        /// The work units that it belongs to. Empty if it belongs to the whole plan.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        units: Vec<String>,
    },
    /// A note was recorded.
    Noted {
        /// What sort of note this is.
        kind: NoteKind,
        /// The note.
        text: String,
        /// The findings that the note is about. Each keeps the note as a remark.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        findings: Vec<RecordId>,
        /// The work units that it belongs to. Empty if it belongs to the whole plan.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        units: Vec<String>,
    },
    /// A self-assessment was made.
    Assessed {
        /// Whether the assessment comes before or after the work.
        phase: AssessmentPhase,
        /// Each rating that was given, from 0 to 1.
        vectors: BTreeMap<Vector, Confidence>,
        /// A comment on the ratings, if any.
        note: Option<String>,
    },
    /// New versions of documents were recorded, and no stage moved.
    Saved(Box<Saved>),
    /// The plan was paused.
    Paused {
        /// Why, if stated.
        reason: Option<String>,
    },
    /// A paused plan goes on.
    Resumed {},
    /// The plan was given up. Its files are kept.
    Abandoned {
        /// Why the plan was given up.
        reason: String,
    },
    /// The plan was archived.
    Archived {
        /// Why, if stated.
        reason: Option<String>,
    },
    /// A closed plan was taken up again.
    Reopened {
        /// The stage that a complete plan returns to. If absent, the plan stays at its stage, and
        /// is no longer paused, abandoned or archived.
        stage: Option<StageKey>,
    },
    /// A new plan branches off. From here on, this event's id identifies the plan.
    Forked {
        /// The name of the plan whose history the new plan shares.
        from: String,
    },
    /// An earlier event was taken back.
    Undone {
        /// The event that replay leaves out.
        event: EventId,
    },
    /// An undo was taken back.
    Redone {
        /// The event that replay takes in again.
        event: EventId,
    },
    /// The answer to a merge gate. Each side is named by its last move.
    Settled {
        /// The side whose moves count.
        holds: EventId,
        /// What that side did, in words.
        side: String,
        /// The sides whose moves do not count.
        overruled: Vec<EventId>,
        /// Why that side was chosen, if stated.
        reason: Option<String>,
    },
    /// The history so far was signed.
    Sealed {
        /// An armoured SSH signature over the event's parents.
        signature: String,
    },
    /// Earlier events or blobs were replaced, to take text out of the log.
    Redaction(Redaction),
    /// The plan goes on without events or blobs that its journal lacks.
    GapsAccepted {
        /// The missing events.
        events: Vec<EventId>,
        /// The missing blobs.
        blobs: Vec<BlobHash>,
    },
    /// A change to the files of the `phases` workflow.
    Shipyard(Box<ShipyardChange>),
    /// A checklist's files were edited.
    TasksChanged(Box<TasksChanged>),
    /// Code was changed for a checklist, and no tick has it as its own.
    CodeChanged(Box<CodeChanged>),
}

// Groups of actions, as patterns. A `match` that must consider every type has no `_` arm. It names
// a group where any new member of the group would rightly be treated the same way.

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
            | $crate::Action::TasksChanged(_)
            | $crate::Action::CodeChanged(_)
    };
}

impl Action {
    /// The `type` of each variant, in the same order.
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
        "tasks_changed",
        "code_changed",
    ];

    /// Takes the action apart. Storing, redacting and showing an action all use these parts, so a
    /// blob that is not named here would be neither stored nor redacted.
    #[deny(clippy::wildcard_enum_match_arm)]
    #[inline]
    pub(crate) fn parts(&self) -> Parts<'_> {
        let change = Parts::of(Effect::Changes);
        let record = Parts::of(Effect::Records);
        let review_or_move = Parts { is_review_or_move: true, ..change };
        let permanent = Parts { can_be_undone: false, ..change };
        match self {
            Self::Imported(imported) => Parts {
                documents: Some(&imported.documents),
                originals: Some(&imported.originals),
                spec: imported.spec.as_ref(),
                review: Some(&imported.review),
                gates: imported.gates.as_deref().unwrap_or_default(),
                ..review_or_move
            },
            Self::Triaged { documents, .. } => Parts { documents: Some(documents), ..change },
            Self::Completed(completed) => Parts {
                documents: Some(&completed.documents),
                review: Some(&completed.review),
                decisions: &completed.decisions,
                advance: Some(&completed.advance),
                gates: completed.halt.as_slice(),
                spec: completed.spec.as_ref(),
                evidence: completed.evidence.as_deref(),
                ..review_or_move
            },
            Self::Skipped { advance, .. } => Parts { advance: Some(advance), ..review_or_move },
            Self::Regressed(regressed) => Parts { regression: Some(regressed), ..review_or_move },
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
                spec: saved.amendment.as_ref(),
                ..change
            },
            Self::Rechecked { .. }
            | Self::Abandoned { .. }
            | Self::Archived { .. }
            | Self::Reopened { .. } => review_or_move,
            Self::ReviewersChosen { .. } | Self::Paused { .. } | Self::Resumed {} => change,

            Self::UnitClaimed { unit, replaces: claims, .. }
            | Self::UnitFailed { unit, claims, .. }
            | Self::UnitReleased { unit, claims, .. } => {
                Parts { unit: Some(unit), ended_claims: claims, ..change }
            }
            Self::UnitDone(done) => Parts {
                unit: Some(&done.unit),
                gates: done.gate.as_slice(),
                evidence: Some(&done.evidence),
                ..change
            },
            Self::CheckFailed { unit, .. } => Parts { unit: Some(unit), ..change },

            Self::FindingAdded(review) => {
                Parts { review: Some(review), belongs_to: &review.units, ..record }
            }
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
            Self::FindingsResolved { findings, .. } | Self::FindingsReopened { findings, .. } => {
                Parts { subjects: Some(findings), ..record }
            }
            Self::Noted { findings, units, .. } => {
                Parts { subjects: Some(findings), belongs_to: units, ..record }
            }
            Self::Decided { supersedes, units, .. } => {
                Parts { supersedes: *supersedes, belongs_to: units, ..record }
            }
            Self::Assessed { .. } => record,

            Self::Undone { .. } | Self::Redone { .. } | Self::Settled { .. } => {
                Parts { effect: Effect::RevisesHistory, ..review_or_move }
            }
            Self::Created(_)
            | Self::Forked { .. }
            | Self::Sealed { .. }
            | Self::Redaction(_)
            | Self::GapsAccepted { .. } => permanent,

            Self::Shipyard(change) => Parts {
                // Undoing a change that was taken in would take away lines that others wrote.
                can_be_undone: change.kind != ChangeKind::TakenIn,
                documents: Some(&change.documents),
                review: Some(&change.review),
                decisions: &change.decisions,
                fixed: Some((&change.resolved, "moved in ISSUES.md")),
                ..record
            },
            Self::CodeChanged(code) => {
                Parts { unit: code.unit.as_deref(), evidence: Some(&code.evidence), ..record }
            }
            Self::TasksChanged(edit) => Parts {
                documents: Some(&edit.documents),
                decisions: &edit.decisions,
                spec: edit.list.as_ref(),
                ..change
            },
        }
    }
}
