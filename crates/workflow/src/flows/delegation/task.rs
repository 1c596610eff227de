//! The task that a team is consulted about. No role can work without it.

use crate::model::{DocName, Purpose};
use crate::seam::{Due, Next};
use crate::state::Summary;

/// The document that states the task in full. A plan that has a summary can do without it.
pub(super) fn document() -> DocName {
    DocName::known("task.md")
}

/// Asks the author to state the task, if the plan has a team and does not say what it is for. A
/// plan that was imported with its tasks says so in those.
pub(crate) fn ask_for_task(summary: &Summary) -> Option<Next> {
    let position = &summary.position;
    let is_stated = summary.about.is_some() || summary.documents.contains(&document());
    if is_stated || position.is_specified() || position.index_for(Purpose::Team).is_none() {
        return None;
    }
    let instruction = "State the task in full, in the words of the person who asked for it, with \
        any limits that they set. The agents that plan and review it have seen none of your \
        conversation.";
    Some(Next { output: Some(document()), ..Next::new(Due::Write, instruction, "save") })
}
