//! How far the work units have come: who holds which, and what has become of each.

use std::collections::{BTreeMap, BTreeSet};

use planlog_format::{Actor, EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{Answer, Purpose, Shortfall, Unit};
use crate::refusal::{Code, Refusal};
use crate::state::Plan;
use crate::words::words;

words! {
    /// Where one work unit stands.
    #[derive(Default)]
    UnitStatus {
        #[default]
        Pending = "pending",
        Claimed = "in_progress",
        /// The unit's worker has finished, and its gate is open.
        AwaitingApproval = "awaiting_approval",
        /// The unit's gate was skipped, and is asked again before execution ends.
        Deferred = "deferred",
        Done = "complete",
        Failed = "failed",
        /// The unit was rejected at its gate, or depends on a unit that was.
        Dropped = "dropped",
    }
}

/// How far all of a plan's units have come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkProgress {
    /// The progress of each unit, by id. A unit that nobody has touched has no entry.
    pub units: BTreeMap<String, UnitProgress>,
    /// Each claim that ended with no result to keep, and the event that ended it. The claim
    /// itself may be on a branch that has not been merged yet.
    pub ended_claims: BTreeMap<EventId, EventId>,
    /// For each unit, the events that changed its work.
    pub(crate) reworked: BTreeMap<String, Vec<EventId>>,
    /// How many task gates were approved in a row, with no change asked for.
    pub(crate) approvals_in_a_row: usize,
    /// Work that merged histories did twice, or at once on one file: the event, and the clash in
    /// words.
    pub(crate) clashes: Vec<(EventId, String)>,
    /// The ids of the units that are claimed. Replay asks for them at every claim, which must not
    /// take a pass over all units.
    pub(crate) claimed: BTreeSet<String>,
}

/// What has become of one unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UnitProgress {
    /// Where the unit stands.
    pub status: UnitStatus,
    /// The claims in force. There are several only after a merge, until the claim gate is answered.
    pub claims: Vec<Claim>,
    /// The reports that the unit is finished. Empty while the unit is open, and several only if
    /// merged histories each finished it.
    pub results: Vec<UnitResult>,
    /// The results and the disputed answers that closed the unit. Each also ends any claim whose
    /// author had not seen it.
    pub(crate) closed_by: Vec<EventId>,
    /// The answer at the unit's gate. Absent once the unit is finished again.
    pub answer: Option<Answer>,
    /// How often the unit's gate has sent it back.
    pub revisions: usize,
    /// The answers that sent the unit back, on any branch.
    pub(crate) sent_back_by: Vec<EventId>,
    /// What the unit's next worker should know: why it failed, or the changes that were asked for.
    pub feedback: Option<String>,
    /// Whether a check of the unit has failed, and the unit has not been finished since.
    pub(crate) has_failed_check: bool,
    /// When a worker last finished the unit.
    pub finished: Option<Timestamp>,
    /// The commit at which that worker finished, if known.
    pub commit: Option<String>,
    /// What that worker wanted the later workers to know, shortened.
    pub note: Option<String>,
}

/// One worker's hold on a unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// The event that made the claim, and by which the claim is named.
    pub event: EventId,
    /// The worker.
    pub holder: Actor,
    /// When the claim was made.
    pub since: Timestamp,
    /// The commit that the holder started from.
    pub commit: Option<String>,
    /// Whether the spec has changed the unit since its brief was handed out.
    pub outdated: bool,
}

/// One worker's report that a unit is finished.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnitResult {
    /// The event that reported the result.
    pub event: EventId,
    /// The claim under which the work was done. If there was none, this is `event` again.
    pub claim: EventId,
    /// Who reported the result.
    pub worker: Actor,
    /// When the result was reported.
    pub at: Timestamp,
}

impl WorkProgress {
    /// The claims on a unit that this log has not ended.
    pub fn claims(&self, id: &str) -> &[Claim] {
        self.units.get(id).map_or(&[], |progress| &progress.claims)
    }

    /// The events by which a unit is done.
    pub(crate) fn closing_events(&self, id: &str) -> Vec<EventId> {
        let Some(progress) = self.units.get(id) else { return Vec::new() };
        let results = progress.results.iter().map(|result| result.event);
        let events: BTreeSet<_> = results.chain(progress.closed_by.iter().copied()).collect();
        events.into_iter().collect()
    }
}

impl Plan {
    /// The unit that a person means: by its id in any letter case, as `Task 2`, or by its label.
    pub fn unit(&self, name: &str) -> Result<&Unit, Refusal> {
        let units = self.spec.units();
        let lower_case = name.to_lowercase();
        let task_number =
            lower_case.strip_prefix("task").map(|rest| rest.trim_start_matches([' ', '-']));
        let found = self
            .spec
            .unit(name)
            .or_else(|| units.iter().find(|unit| unit.id.to_lowercase() == lower_case))
            .or_else(|| units.iter().find(|unit| Some(unit.id.as_str()) == task_number))
            .or_else(|| self.unit_now_called(task_number.unwrap_or(name)));
        found.ok_or_else(|| {
            let message = format!("there is no work unit `{name}`");
            Code::NotFound.because(message, "`planlog graph` shows the units.")
        })
    }

    /// The unit that has `label`, in any letter case.
    pub(crate) fn unit_now_called(&self, label: &str) -> Option<&Unit> {
        let mut units = self.spec.units().iter();
        units.find(|unit| unit.label.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(label)))
    }

    /// The status of the unit `id`, by this log alone. If nobody tracked any unit, all units are
    /// done once the stage of execution is, unless that ended with nothing built.
    pub fn unit_status(&self, id: &str) -> UnitStatus {
        if let Some(progress) = self.work.units.get(id) {
            return progress.status;
        }
        let execution = self.position.index_for(Purpose::Execute);
        let is_executed = execution.is_some_and(|index| {
            let stage = &self.position.stages[index];
            stage.status.is_done() && stage.pass.shortfall != Some(Shortfall::NothingBuilt)
        });
        let is_tracked = !self.work.units.is_empty() || self.position.is_task_list();
        if is_executed && !is_tracked { UnitStatus::Done } else { UnitStatus::Pending }
    }

    /// The units that have `status` by this log alone, in the plan's order.
    pub(crate) fn units_that_are(&self, status: UnitStatus) -> impl Iterator<Item = &Unit> {
        self.spec.units().iter().filter(move |unit| self.unit_status(&unit.id) == status)
    }

    /// The ids of all units that depend on the unit `id`, directly or not.
    pub(crate) fn dependents(&self, id: &str) -> Vec<String> {
        let Some(graph) = &self.spec.graph else { return Vec::new() };
        let by_id: BTreeMap<_, _> = graph.units.iter().map(|unit| (&unit.id, unit)).collect();
        let mut reached = indexmap::IndexSet::from([id]);
        // The batches put each unit after its dependencies, so one pass is enough.
        for unit in graph.schedule.batches.iter().flatten().map(|id| by_id[id]) {
            if unit.deps.iter().any(|dep| reached.contains(dep.as_str())) {
                reached.insert(&unit.id);
            }
        }
        reached.into_iter().skip(1).map(String::from).collect()
    }
}

impl UnitStatus {
    /// Whether a worker can still take the unit up or finish it.
    pub(crate) fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Claimed | Self::Failed)
    }
}

impl Unit {
    /// Whether work done for `other` would do for this unit. A new estimate or gate changes no
    /// work.
    pub(crate) fn is_same_work(&self, other: &Self) -> bool {
        self.description == other.description
            && self.files == other.files
            && self.deps == other.deps
            && self.verification == other.verification
            && self.instructions() == other.instructions()
    }

    /// The parts of the assignment that say what is to be done, and not who does it.
    fn instructions(&self) -> Option<[&Option<String>; 3]> {
        let assignment = self.assignment.as_ref()?;
        Some([&assignment.prompt, &assignment.deliverables, &assignment.success_criteria])
    }
}
