//! Approvals: what one is of, when it is asked for, and when it lapses.

use crate::model::{Answer, DocName, Documents, Gate, GateKind};
use crate::refusal::{Code, Refusal};
use crate::seam::{Decided, Facts};
use crate::state::{Plan, Position};

/// Whether this document has been put up for approval, so that a change would end that approval.
pub(super) fn is_guarded(plan: &Plan, name: &DocName) -> bool {
    plan.position.guarded_documents().any(|guarded| guarded == name)
}

/// One gate for each role of the stage at `index`, or a single gate if the stage names no role.
pub(super) fn gates(position: &Position, index: usize) -> Vec<Gate> {
    let def = &position.stages[index].def;
    let gate = Gate {
        stages: vec![def.key.clone()],
        target: position.source_of(index).map(|source| position.stages[source].def.key.clone()),
        ..Gate::new(GateKind::Approval, [Answer::Approve, Answer::Changes, Answer::Reject])
    };
    if def.roles.is_empty() {
        return vec![gate];
    }
    def.roles.iter().map(|role| Gate { subject: Some(role.clone()), ..gate.clone() }).collect()
}

/// The gates that open again because the `changed` documents are not what was approved.
pub(super) fn lapsed(position: &Position, changed: &Documents) -> Vec<Gate> {
    let mut lapsed = Vec::new();
    for index in position.stages_asking_approval() {
        if position.under_approval(index).iter().any(|name| changed.contains_key(name)) {
            lapsed.extend(gates(position, index));
        }
    }
    lapsed
}

/// The versions that an approval at the stage at `index` is of.
pub(super) fn versions(plan: &Plan, index: usize) -> Documents {
    let names = plan.position.under_approval(index).iter();
    names.filter_map(|name| Some((name.clone(), plan.document(name.as_str())?))).collect()
}

/// Refuses while a document on disk differs from the version that was put to the approver.
pub(super) fn check_unchanged(plan: &Plan, facts: &Facts) -> Decided<()> {
    for name in plan.position.guarded_documents() {
        let Some(document) = facts.documents.get(name) else { continue };
        let document = document.as_ref().map_err(Refusal::clone)?;
        let has_changed = match plan.document(name.as_str()) {
            Some(recorded) => recorded.text != document.version.text,
            None => !document.blank,
        };
        if has_changed {
            let hint = format!(
                "Run `planlog save` to record that and ask for approval again. \
                 `planlog cat {name}` shows the earlier text."
            );
            let message = format!("{name} has changed since it was put up for approval");
            return Err(Code::NotReady.because(message, hint));
        }
    }
    Ok(())
}
