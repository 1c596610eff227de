//! How far the work units have come: who holds which, and what has become of each.

use std::collections::BTreeMap;

use planlog_format::{Actor, EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{Answer, Purpose, Unit};
use crate::refusal::{Code, Refusal};
use crate::state::Plan;
use crate::words::words;

words! {
    #[derive(Default)]
    UnitStatus {
        #[default]
        Pending = "pending",
        Claimed = "in_progress",
        /// Its worker has finished, and its gate is open.
        AwaitingApproval = "awaiting_approval",
        /// Its gate was skipped, and is asked again before execution ends.
        Deferred = "deferred",
        Done = "complete",
        Failed = "failed",
        /// It was rejected at its gate, or depends on a unit that was.
        Dropped = "dropped",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkProgress {
    /// By unit. One that nobody has touched has no entry.
    pub units: BTreeMap<String, UnitProgress>,
    /// Each claim that ended with no result to keep, and the event that ended it. The claim
    /// itself may be on a branch that has not been merged yet.
    pub ended_claims: BTreeMap<EventId, EventId>,
    /// For each unit, the events that changed its work.
    pub reworked: BTreeMap<String, Vec<EventId>>,
    /// Task gates approved in a row, with no change asked for.
    pub approvals_in_a_row: usize,
    /// Work that merged histories did twice, or at once on one file.
    pub clashes: Vec<(EventId, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UnitProgress {
    pub status: UnitStatus,
    /// More than one only after a merge, until a gate has been answered.
    pub claims: Vec<Claim>,
    /// Empty while the unit is open. More than one only if merged histories each finished it.
    pub results: Vec<UnitResult>,
    /// The results and the disputed answers, each of which ended all claims that had not seen it.
    pub closed_by: Vec<EventId>,
    /// The answer at its gate, until it is finished again.
    pub answer: Option<Answer>,
    /// How often its gate has sent it back.
    pub revisions: usize,
    /// The answers that did so, on any branch.
    pub sent_back_by: Vec<EventId>,
    /// What its next worker should know: why it failed, or the changes that were asked for.
    pub feedback: Option<String>,
    /// When its worker finished, and at which commit.
    pub finished: Option<Timestamp>,
    pub commit: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub event: EventId,
    pub holder: Actor,
    pub since: Timestamp,
    /// The commit that the holder started from.
    pub commit: Option<String>,
    /// The spec has changed the unit since its brief was handed out.
    pub outdated: bool,
}

/// One worker's report that a unit is finished.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnitResult {
    pub event: EventId,
    pub claim: EventId,
    pub worker: Actor,
    pub at: Timestamp,
}

impl WorkProgress {
    /// The claims on a unit that this log has not ended.
    pub fn claims(&self, id: &str) -> &[Claim] {
        self.units.get(id).map_or(&[], |progress| &progress.claims)
    }
}

impl Plan {
    /// The unit that a person means: by its id in any letter case, or as `Task 2`.
    pub fn unit(&self, name: &str) -> Result<&Unit, Refusal> {
        let (units, folded) = (self.spec.units(), name.to_lowercase());
        let bare = folded.strip_prefix("task").map(|rest| rest.trim_start_matches([' ', '-']));
        let found = (units.iter().find(|unit| unit.id == name))
            .or_else(|| units.iter().find(|unit| unit.id.to_lowercase() == folded))
            .or_else(|| units.iter().find(|unit| Some(unit.id.as_str()) == bare));
        found.ok_or_else(|| {
            let message = format!("there is no work unit `{name}`");
            Code::NotFound.because(message, "`planlog graph` shows the units.")
        })
    }

    /// Where nobody tracked the units, they are all done when `execute` is.
    pub fn unit_status(&self, id: &str) -> UnitStatus {
        let execute = self.position.index_for(Purpose::Execute);
        match self.work.units.get(id) {
            Some(progress) => progress.status,
            None if self.work.units.is_empty()
                && execute.is_some_and(|index| self.position.stages[index].status.is_done()) =>
            {
                UnitStatus::Done
            }
            None => UnitStatus::Pending,
        }
    }

    pub fn units_that_are(&self, status: UnitStatus) -> impl Iterator<Item = &Unit> {
        self.spec.units().iter().filter(move |unit| self.unit_status(&unit.id) == status)
    }

    /// Every unit that depends on this one, at any remove.
    pub fn dependents(&self, id: &str) -> Vec<String> {
        let Some(graph) = &self.spec.graph else { return Vec::new() };
        let by_id: BTreeMap<_, _> = graph.units.iter().map(|unit| (&unit.id, unit)).collect();
        let mut reached = indexmap::IndexSet::from([id]);
        for unit in graph.schedule.batches.iter().flatten().map(|id| by_id[id]) {
            if unit.deps.iter().any(|dep| reached.contains(dep.as_str())) {
                reached.insert(&unit.id);
            }
        }
        reached.into_iter().skip(1).map(String::from).collect()
    }
}

impl UnitStatus {
    /// Whether a worker can still take it up or finish it.
    pub(crate) fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Claimed | Self::Failed)
    }
}

impl Unit {
    /// Whether work done on `other` would do for this. A new estimate or gate changes no work.
    pub(crate) fn is_same_work(&self, other: &Self) -> bool {
        (&self.description, &self.files, &self.deps, &self.verification)
            == (&other.description, &other.files, &other.deps, &other.verification)
            && self.orders() == other.orders()
    }

    fn orders(&self) -> Option<[&Option<String>; 3]> {
        self.assignment.as_ref().map(|a| [&a.prompt, &a.deliverables, &a.success_criteria])
    }
}
