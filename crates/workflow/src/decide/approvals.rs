//! Approvals: what one is of, when it is asked for, and when it lapses.

use crate::model::{Answer, DocName, Documents, Gate, GateKind};
use crate::refusal::{Code, Refusal};
use crate::seam::{Decided, Facts};
use crate::state::{Plan, Position};

pub(super) fn guards(plan: &Plan, name: &DocName) -> bool {
    plan.position.guarded_documents().any(|guarded| guarded == name)
}

/// One gate for each role of the stage at `index`, or one in all if it names none.
pub(super) fn gates(position: &Position, index: usize) -> Vec<Gate> {
    let def = &position.stages[index].def;
    let gate = |role: Option<&String>| Gate {
        stages: vec![def.key.clone()],
        target: position.source_of(index).map(|source| position.stages[source].def.key.clone()),
        subject: role.cloned(),
        ..Gate::new(GateKind::Approval, [Answer::Approve, Answer::Changes, Answer::Reject])
    };
    if def.roles.is_empty() {
        vec![gate(None)]
    } else {
        def.roles.iter().map(Some).map(gate).collect()
    }
}

/// The gates that open again because `changed` are not what was approved.
pub(super) fn lapsed(position: &Position, changed: &Documents) -> Vec<Gate> {
    let is_changed = |index: &usize| {
        position.under_approval(*index).iter().any(|name| changed.contains_key(name))
    };
    position.asked().filter(is_changed).flat_map(|index| gates(position, index)).collect()
}

/// The versions that an approval at the stage at `index` is of.
pub(super) fn versions(plan: &Plan, index: usize) -> Documents {
    let names = plan.position.under_approval(index).iter();
    names.filter_map(|name| Some((name.clone(), plan.document(name.as_str())?))).collect()
}

/// Refuses while a document on disk is not the one that was put to the approver.
pub(super) fn are_current(plan: &Plan, facts: &Facts) -> Decided<()> {
    for name in plan.position.guarded_documents() {
        let Some(draft) = facts.documents.get(name) else { continue };
        let (draft, known) =
            (draft.as_ref().map_err(Refusal::clone)?, plan.document(name.as_str()));
        if known.map_or(!draft.blank, |known| known.text != draft.version.text) {
            let hint = format!(
                "Run `planlog save` to record that and ask for approval again. `planlog cat {name}` shows the earlier text."
            );
            let message = format!("{name} has changed since it was put up for approval");
            return Err(Code::NotReady.because(message, hint));
        }
    }
    Ok(())
}
