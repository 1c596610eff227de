//! A plan's whole state, as replay leaves it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use planlog_format::{BlobHash, EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{
    Coverage, DocName, Documents, Extras, GateKind, PremortemDigest, RecordId, StageKey, Turn,
    Version,
};
use crate::registry::Extension;
use crate::state::{Decision, Finding, Hold, Label, Position, Spec, State, WorkProgress};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub position: Position,
    /// In the order of their labels. A cache keeps these and the decisions apart from the rest.
    #[serde(skip)]
    pub findings: IndexMap<RecordId, Finding>,
    /// Every role's turn, in every pass.
    pub transcript: Vec<TranscriptEntry>,
    #[serde(skip)]
    pub decisions: IndexMap<RecordId, Decision>,
    /// The last recorded version of each document, and when it was recorded.
    pub documents: BTreeMap<DocName, (Version, Timestamp)>,
    /// The last imported version of each file that a generated one replaced.
    pub originals: Documents,
    /// Every blob that the log names, and whether it is private.
    pub blobs: BTreeMap<BlobHash, bool>,
    /// The blob that stands for each one that was redacted.
    pub redacted: BTreeMap<BlobHash, BlobHash>,
    pub spec: Spec,
    pub work: WorkProgress,
    /// What the plan's workflow keeps besides all this.
    pub extension: Extension,
    pub premortem: PremortemDigest,
    /// The number of the event that used each idempotency key.
    pub keys: BTreeMap<String, usize>,
    pub extras: PlanExtras,
    pub gaps: Vec<Gap>,
    /// The moves and answers that a gap has left without effect.
    pub stranded: Vec<EventId>,
}

/// A place in the log where an event's parent is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    /// The event that follows it.
    pub before: EventId,
    pub is_accepted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TranscriptEntry {
    pub stage: StageKey,
    pub revision: u32,
    pub turn: Turn,
}

/// An imported plan's unknown keys, by where they stood.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanExtras {
    pub state: Extras,
    pub stages: Extras,
    pub manifest: Extras,
}

impl Plan {
    pub fn state(&self) -> State {
        let position = &self.position;
        match position.gate().map(|gate| gate.kind) {
            Some(GateKind::Merge) if !position.paused => State::Waiting,
            _ if position.archived => State::Archived,
            _ if position.abandoned => State::Abandoned,
            _ if position.paused => State::Paused,
            Some(GateKind::Halt) => State::Halted,
            Some(GateKind::Blocked) => State::Blocked,
            Some(_) => State::Waiting,
            None if position.current.is_none() => State::Complete,
            None if self.findings_holding(Hold::Plan).next().is_some() => State::Blocked,
            None => State::Active,
        }
    }

    /// Whether work may go on. A gate on one unit does not stop it.
    pub fn is_working(&self) -> bool {
        let is_held = self.position.gate().is_some_and(|gate| gate.kind.holds_plan());
        matches!(self.state(), State::Active | State::Waiting)
            && !is_held
            && self.findings_holding(Hold::Plan).next().is_none()
    }

    pub fn document(&self, name: &str) -> Option<Version> {
        self.documents.get(name).map(|(version, _)| *version)
    }

    /// Whether the log names a blob with just these bytes.
    pub fn has_recorded(&self, bytes: &[u8]) -> bool {
        self.blobs.contains_key(&BlobHash::of(bytes))
    }

    /// The documents that are recorded, or that a stage expects.
    pub fn document_names(&self) -> BTreeSet<&DocName> {
        let staged = self.position.stages.iter().flat_map(|stage| &stage.def.documents);
        self.documents.keys().chain(staged).collect()
    }

    pub fn labelled_findings(&self) -> impl DoubleEndedIterator<Item = (Label, &Finding)> {
        self.findings.values().enumerate().map(|(index, found)| (Label::finding(index), found))
    }

    pub fn labelled_decisions(&self) -> impl DoubleEndedIterator<Item = (Label, &Decision)> {
        self.decisions.values().enumerate().map(|(index, made)| (Label::decision(index), made))
    }

    /// Those that no later one has replaced.
    pub fn standing_decisions(&self) -> impl DoubleEndedIterator<Item = (Label, &Decision)> {
        self.labelled_decisions().filter(|(_, made)| made.superseded_by.is_none())
    }

    /// The labels of those of `ids` that name a finding.
    pub fn labels<'a>(&'a self, ids: &'a [RecordId]) -> impl Iterator<Item = Label> + 'a {
        ids.iter().filter_map(|id| self.findings.get_index_of(id)).map(Label::finding)
    }

    /// The open findings that have this hold.
    pub fn findings_holding(&self, hold: Hold) -> impl Iterator<Item = Label> {
        let holds = move |finding: &Finding| finding.is_open() && finding.hold == Some(hold);
        self.labelled_findings().filter(move |(_, finding)| holds(finding)).map(|(label, _)| label)
    }

    /// Whether the work graph no longer follows from the spec.
    pub fn is_graph_stale(&self) -> bool {
        self.spec.problem.is_some() || (self.spec.graph.is_some() && !self.position.is_specified())
    }

    /// How many pre-mortem findings were new, and how many already covered.
    pub fn premortem_counts(&self) -> (usize, usize) {
        let count = |kind| self.findings.values().filter(|f| f.coverage == Some(kind)).count();
        (count(Coverage::New), count(Coverage::Covered))
    }

    /// Whether over four fifths of the pre-mortem's findings were already covered.
    pub fn has_high_overlap(&self) -> bool {
        let (new, covered) = self.premortem_counts();
        covered * 5 > (new + covered) * 4
    }
}
