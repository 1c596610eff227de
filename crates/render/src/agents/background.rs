//! What anyone who works on a plan is told first.

use planlog_workflow::{Position, Summary};

use crate::text::fenced;

/// What the plan is for and what its earlier stages found. It is empty if neither is known.
pub fn background(summary: &Summary) -> String {
    purpose(summary) + &earlier_notes(&summary.position)
}

/// What the plan is for. It is empty if nobody has said.
fn purpose(summary: &Summary) -> String {
    // The summary's own `about` is shortened, so the stated words come first.
    match summary.position.summary.as_ref().or(summary.about.as_ref()) {
        Some(about) => {
            format!("\nWhat the plan is for, in its author's words:\n{}", fenced("", about))
        }
        None => String::new(),
    }
}

fn earlier_notes(position: &Position) -> String {
    let mut out = String::new();
    for (stage, note) in position.notes_of_work() {
        out += &format!("\nWhat came of the stage {}:\n{}", stage.def.key, fenced("", note));
    }
    out
}
