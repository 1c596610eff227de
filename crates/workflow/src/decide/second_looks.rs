//! What follows when a reviewer rules on findings that are open from before.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::regression;
use crate::event::Review;
use crate::model::{Purpose, RecordId, SecondLook, Severity, Standing, Trigger};
use crate::seam::{Reply, Stated, Step};
use crate::state::Plan;

/// If `step` asked for rulings, each pressing finding that `reply` passes over counts as still open.
pub(crate) fn count_silence_as_open(plan: &Plan, step: &Step, reply: &mut Reply) {
    if !step.rules_on_open_findings(&plan.position) {
        return;
    }
    let ruled_on: HashSet<_> =
        reply.earlier.iter().filter_map(|stated| plan.find_finding(&stated.name).ok()).collect();
    for (id, finding) in &plan.findings {
        if finding.is_open() && finding.is_pressing() && !ruled_on.contains(id) {
            reply.earlier.push(Stated {
                name: id.to_string(),
                judgement: Standing::Open,
                evidence: "The reply gave no ruling.".into(),
            });
        }
    }
}

/// Adds the `stated` rulings to a review of the stage at `index`. A critical finding that still
/// needs a change of the spec suggests going back, as a new one would.
pub(super) fn add_to_review(
    plan: &Plan,
    index: usize,
    stated: &[Stated<Standing>],
    review: &mut Review,
) {
    let position = &plan.position;
    let purpose = position.stages[index].def.purpose;
    review.earlier = looks(plan, purpose, stated);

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

/// Whether `reply` closes a finding, if it is given at a stage of this `purpose`.
pub(super) fn closes_any(plan: &Plan, purpose: Purpose, reply: &Reply) -> bool {
    looks(plan, purpose, &reply.earlier).iter().any(|look| look.standing != Standing::Open)
}

/// One look for each open finding that is ruled on. Only evidence closes a finding, and of two
/// rulings on it, one that leaves it open counts.
fn looks(plan: &Plan, purpose: Purpose, stated: &[Stated<Standing>]) -> Vec<SecondLook> {
    let mut looks = IndexMap::<RecordId, SecondLook>::new();
    for Stated { name, judgement, evidence } in stated {
        let Ok(id) = plan.find_finding(name) else { continue };
        let finding = &plan.findings[&id];
        let is_left_open = looks.get(&id).is_some_and(|look| look.standing == Standing::Open);
        if !finding.is_open() || is_left_open {
            continue;
        }
        // Before execution, only a change of the spec can have fixed anything.
        let can_be_fixed =
            purpose == Purpose::Execute || finding.spec_versions != plan.spec.versions.len();
        let (standing, evidence) = match judgement {
            Standing::Fixed | Standing::Invalid if evidence.is_empty() => {
                (Standing::Open, format!("The reply calls it {judgement}, but gave no evidence."))
            }
            Standing::Fixed if !can_be_fixed => (Standing::Open, evidence.clone()),
            _ => (*judgement, evidence.clone()),
        };
        looks.insert(id, SecondLook { finding: id, standing, evidence });
    }
    looks.into_values().collect()
}
