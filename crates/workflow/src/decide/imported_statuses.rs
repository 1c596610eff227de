//! What an import makes of the statuses that a hand-kept folder gives, or fails to give.

use std::collections::HashMap;

use crate::event::{ClosedFinding, Statuses};
use crate::model::{FindingReport, Purpose, Resolution, SpecReading, StageKey};
use crate::seam::Facts;
use crate::state::{Plan, Position, UnitStatus};

/// Whether a plan that arrives at `stage` has its reviews behind it, so that its files tell of
/// findings that were dealt with long ago, or not. `stage` is absent for a closed plan.
pub(super) fn is_past_reviews(position: &Position, stage: Option<&StageKey>) -> bool {
    let Some(index) = stage.and_then(|key| position.index_of(key)) else { return true };
    position.stages[index..].iter().all(|stage| !stage.def.purpose.is_review())
}

/// How a finding of a plan that is past its reviews stands. It is open only if its file says so.
pub(super) fn past_resolution(report: &FindingReport) -> Option<Resolution> {
    if report.still_open { report.resolved } else { report.resolved.or(Some(Resolution::Unknown)) }
}

/// The findings that an earlier import left open and should not have. Any that someone has held up
/// or remarked on since is left alone.
pub(super) fn corrections(plan: &Plan, facts: &Facts) -> Vec<ClosedFinding> {
    let Some(import) = &plan.extras.import_without_statuses else { return Vec::new() };
    let is_past = is_past_reviews(&plan.position, import.stage.as_ref());
    let written: HashMap<_, _> = facts
        .readable()
        .flat_map(|document| &document.findings)
        .map(|report| ((&report.alias, &report.text), report))
        .collect();
    let mut closed = Vec::new();
    for (id, finding) in &plan.findings {
        let is_untouched = finding.hold.is_none() && finding.remarks.is_empty();
        if id.event != import.event || !finding.is_open() || !is_untouched {
            continue;
        }
        let resolution = match written.get(&(&finding.alias, &finding.text)) {
            Some(report) if is_past => past_resolution(report),
            Some(report) => report.resolved,
            None => is_past.then_some(Resolution::Unknown),
        };
        closed.extend(resolution.map(|resolution| ClosedFinding { finding: *id, resolution }));
    }
    closed
}

/// The statuses that an import records. Of the `finished` ids, those count that are units of `spec`
/// or of the plan, and that nobody has worked on. `position` is the plan's after the import.
pub(super) fn statuses(
    plan: &Plan,
    position: &Position,
    spec: Option<&SpecReading>,
    mut finished: Vec<String>,
    closed: Vec<ClosedFinding>,
) -> Statuses {
    let units = spec.map_or(plan.spec.units(), |reading| &reading.units);
    // All units of an executed plan are done, unless some are tracked one by one.
    let is_executed = position
        .index_for(Purpose::Execute)
        .is_some_and(|index| position.stages[index].status.is_done());
    finished.retain(|id| {
        !is_executed
            && units.iter().any(|unit| unit.id == *id)
            && plan.unit_status(id) == UnitStatus::Pending
    });
    Statuses { finished, closed }
}
