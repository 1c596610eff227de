//! A plan's whole state, as replay leaves it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use planlog_format::{BlobHash, EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{
    Coverage, CriterionResult, DocName, Documents, Extras, GateKind, PremortemDigest, RecordId,
    StageKey, Turn, Unit, Version,
};
use crate::registry::Extension;
use crate::state::{
    Decision, Finding, Hold, Label, Position, Spec, State, UnitStatus, WorkProgress,
};

/// All that a log says about a plan. [`Plan::replay`] builds one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Where the plan stands.
    pub position: Position,
    /// Every finding, in the order of the labels. The cache stores findings and decisions apart
    /// from the rest, so serde skips both.
    #[serde(skip)]
    pub findings: IndexMap<RecordId, Finding>,
    /// Every role's turn, in every pass.
    pub transcript: Vec<TranscriptEntry>,
    /// Every decision, in the order of the labels.
    #[serde(skip)]
    pub decisions: IndexMap<RecordId, Decision>,
    /// The last recorded version of each document, and when it was recorded.
    pub documents: BTreeMap<DocName, (Version, Timestamp)>,
    /// The last imported version of each file that a generated file replaced.
    pub originals: Documents,
    /// Every blob that the log names, and whether it is private.
    pub blobs: BTreeMap<BlobHash, bool>,
    /// The replacement of each blob that was redacted.
    pub redacted: BTreeMap<BlobHash, BlobHash>,
    /// The spec's versions, history and work graph.
    pub spec: Spec,
    /// How far the work units have come.
    pub work: WorkProgress,
    /// The last verifier's result for each success criterion. Empty if there has been none.
    pub criteria: Vec<CriterionResult>,
    /// The state that only the plan's own workflow has.
    pub extension: Extension,
    /// The gist of the last pre-mortem. Empty if there has been none.
    pub premortem: PremortemDigest,
    /// The text of the newest note of a dead end.
    pub last_dead_end: Option<String>,
    /// The number of the event that used each idempotency key.
    pub keys: BTreeMap<String, usize>,
    /// The unknown keys of imported files.
    pub extras: PlanExtras,
    /// The places where the log lacks an event, in replay order.
    pub gaps: Vec<Gap>,
    /// The moves and answers that a gap has left without effect.
    pub stranded: Vec<EventId>,
}

/// A place in the log where an event's parent is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    /// The event that lacks a parent.
    pub before: EventId,
    /// Whether a later event has agreed to go on without the missing parent.
    pub(crate) is_accepted: bool,
}

/// One role's turn, and when in the plan it was taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TranscriptEntry {
    /// The turn's stage.
    pub stage: StageKey,
    /// The plan's revision at the time.
    pub revision: u32,
    /// The role, and its reply or failure.
    pub turn: Turn,
}

/// What is kept of a plan's import: its unknown keys, by where they stood, and what it left undone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanExtras {
    /// The unknown top-level keys of `state.json`.
    pub state: Extras,
    /// The entries of `stages` in `state.json` that are not stages of the workflow.
    pub stages: Extras,
    /// The unknown keys of `manifest.json`.
    pub manifest: Extras,
    /// The import that brought the plan in, if it recorded no statuses and none has done so since.
    pub import_without_statuses: Option<FirstImport>,
}

/// The import that brought a plan in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FirstImport {
    /// Its event.
    pub event: EventId,
    /// The stage at which the plan arrived. Absent if it arrived complete or archived.
    pub stage: Option<StageKey>,
}

impl Plan {
    /// The plan's condition, in one word.
    pub fn state(&self) -> State {
        let position = &self.position;
        // Until a merge gate is answered, it is not known whether the plan is closed.
        if position.is_contested() && !position.paused {
            return State::Waiting;
        }
        if position.archived {
            return State::Archived;
        }
        if position.abandoned {
            return State::Abandoned;
        }
        if position.paused {
            return State::Paused;
        }
        if let Some(gate) = position.gate() {
            return match gate.kind {
                GateKind::Halt => State::Halted,
                GateKind::Blocked => State::Blocked,
                _ => State::Waiting,
            };
        }
        if position.current.is_none() {
            State::Complete
        } else if self.has_blocking_finding() {
            State::Blocked
        } else {
            State::Active
        }
    }

    fn has_blocking_finding(&self) -> bool {
        self.findings_holding(Hold::Plan).next().is_some()
    }

    /// Whether work may go on. A gate on one unit does not stop the work.
    pub(crate) fn is_working(&self) -> bool {
        let is_held = self.position.gate().is_some_and(|gate| gate.kind.holds_plan());
        matches!(self.state(), State::Active | State::Waiting)
            && !is_held
            && !self.has_blocking_finding()
    }

    /// Whether the plan has work units, and has finished none of them.
    pub(crate) fn has_units_and_none_done(&self) -> bool {
        let units = self.spec.units();
        let is_unfinished = |unit: &Unit| {
            let status = self.unit_status(&unit.id);
            matches!(status, UnitStatus::Pending | UnitStatus::Claimed | UnitStatus::Failed)
        };
        !units.is_empty() && units.iter().all(is_unfinished)
    }

    /// The last recorded version of the document `name`.
    pub fn document(&self, name: &str) -> Option<Version> {
        self.documents.get(name).map(|(version, _)| *version)
    }

    /// Whether the log names a blob with just these bytes.
    pub fn has_recorded(&self, bytes: &[u8]) -> bool {
        self.blobs.contains_key(&BlobHash::of(bytes))
    }

    /// The documents that are recorded, or that a stage expects.
    pub fn document_names(&self) -> BTreeSet<&DocName> {
        let expected = self.position.stages.iter().flat_map(|stage| &stage.def.documents);
        self.documents.keys().chain(expected).collect()
    }

    /// Every finding with its label, oldest first.
    pub fn labelled_findings(&self) -> impl DoubleEndedIterator<Item = (Label, &Finding)> {
        self.findings.values().enumerate().map(|(index, finding)| (Label::finding(index), finding))
    }

    /// Every decision with its label, oldest first.
    pub fn labelled_decisions(&self) -> impl DoubleEndedIterator<Item = (Label, &Decision)> {
        self.decisions
            .values()
            .enumerate()
            .map(|(index, decision)| (Label::decision(index), decision))
    }

    /// The decisions that no later decision has replaced, oldest first.
    pub fn standing_decisions(&self) -> impl DoubleEndedIterator<Item = (Label, &Decision)> {
        self.labelled_decisions().filter(|(_, decision)| decision.superseded_by.is_none())
    }

    /// The spec's open questions on which no decision stands.
    pub fn open_questions(&self) -> impl Iterator<Item = &String> {
        self.spec.digest.open_questions.iter().filter(|question| {
            self.standing_decisions().rev().all(|(_, made)| made.choice.topic != **question)
        })
    }

    /// The label of each finding in `ids`. An id that names no finding is left out.
    pub fn labels<'a>(&'a self, ids: &'a [RecordId]) -> impl Iterator<Item = Label> + 'a {
        ids.iter().filter_map(|id| self.findings.get_index_of(id)).map(Label::finding)
    }

    /// The open findings that have this hold.
    pub fn findings_holding(&self, hold: Hold) -> impl Iterator<Item = Label> {
        self.labelled_findings()
            .filter(move |(_, finding)| finding.is_open() && finding.hold == Some(hold))
            .map(|(label, _)| label)
    }

    /// Whether the work graph no longer follows from the spec.
    pub fn is_graph_stale(&self) -> bool {
        self.spec.problem.is_some() || (self.spec.graph.is_some() && !self.position.is_specified())
    }

    /// How many pre-mortem findings were new, and how many already covered.
    pub fn premortem_counts(&self) -> (usize, usize) {
        let count =
            |kind| self.findings.values().filter(|finding| finding.coverage == Some(kind)).count();
        (count(Coverage::New), count(Coverage::Covered))
    }

    /// Whether over four fifths of the pre-mortem's findings were already covered.
    pub fn has_high_overlap(&self) -> bool {
        let (new, covered) = self.premortem_counts();
        covered * 5 > (new + covered) * 4
    }
}
