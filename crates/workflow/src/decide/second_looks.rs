//! What follows when a reviewer rules on findings that are open from before.

use indexmap::IndexMap;

use super::regression;
use crate::event::Review;
use crate::model::{Purpose, SecondLook, Severity, Standing, Trigger};
use crate::seam::{Reply, Stated};
use crate::state::Plan;

/// Adds the `stated` rulings to a review of the stage at `index`. A critical finding that still
/// needs a change of the spec suggests going back, as a new one would.
pub(super) fn add_to_review(
    plan: &Plan,
    index: usize,
    stated: Vec<Stated<Standing>>,
    review: &mut Review,
) {
    let position = &plan.position;
    let purpose = position.stages[index].def.purpose;
    let mut looks = IndexMap::new();
    for Stated { name, judgement: mut standing, evidence } in stated {
        let Ok(id) = plan.find_finding(&name) else { continue };
        let finding = &plan.findings[&id];
        // Before execution, only a change of the spec can have fixed anything.
        let is_spec_unchanged = finding.spec_versions == plan.spec.versions.len();
        if standing == Standing::Fixed && purpose != Purpose::Execute && is_spec_unchanged {
            standing = Standing::Open;
        }
        if finding.is_open() {
            looks.insert(id, SecondLook { finding: id, standing, evidence });
        }
    }
    review.earlier = looks.into_values().collect();

    let mut unmended = Vec::new();
    for look in review.earlier.iter().filter(|look| look.standing == Standing::Open) {
        let finding = &plan.findings[&look.finding];
        let has_been_put_to_person = finding.is_waved_through || finding.hold.is_some();
        if finding.severity == Severity::Critical
            && finding.needs_spec_change()
            && !has_been_put_to_person
        {
            unmended.push(look.finding);
        }
    }
    let opens_gates = purpose.needs_verdict() || purpose == Purpose::Premortem;
    if opens_gates
        && !unmended.is_empty()
        && let Some(target) = position.index_for(Purpose::Specify)
    {
        let suggest = || regression::suggest(position, index, target, Vec::new());
        let gate = review.gate.get_or_insert_with(suggest);
        if !gate.triggers.contains(&Trigger::CriticalFinding) {
            gate.triggers.insert(0, Trigger::CriticalFinding);
        }
        gate.findings = unmended;
    }
}

/// Whether `reply` says of a finding that is open that it need not be.
pub(super) fn closes_any(plan: &Plan, reply: &Reply) -> bool {
    let closing = reply.earlier.iter().filter(|stated| stated.judgement != Standing::Open);
    let mut ids = closing.filter_map(|stated| plan.find_finding(&stated.name).ok());
    ids.any(|id| plan.findings[&id].is_open())
}
