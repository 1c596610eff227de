//! The roles' replies, as the generated regions of `debate-log.md` and `premortem.md` show them.

use planlog_documents::decode;
use planlog_workflow::{Plan, Purpose, TranscriptEntry};

use super::{Projection, View};
use crate::text::{fenced, for_markdown};

const TITLE: &str = "## Replies in the ledger";
const TURN_HEADING: &str = "### Revision ";

/// The region's text, or nothing if a reply cannot be read.
pub(super) fn render(view: View, file: Projection) -> Option<String> {
    let mut out = format!("{TITLE}\n");
    for TranscriptEntry { stage, revision, turn } in turns(view.plan, file) {
        let stage = for_markdown(stage.as_str());
        let role = for_markdown(&turn.role);
        out += &format!("\n{TURN_HEADING}{revision}, {stage}: {role}\n\n");
        let text = match (turn.reply, &turn.failure) {
            (Some(reply), _) => decode(&(view.blob)(reply.blob)?).ok()?.into_owned(),
            (None, Some(failure)) => format!("No reply: {}", failure.reason),
            (None, None) => "No reply: ".into(),
        };
        // The reply is quoted, so that none of its lines can pass for a region's or a conflict's marker.
        for line in fenced("text", &text).lines() {
            out += format!("> {line}").trim_end();
            out += "\n";
        }
    }
    Some(out)
}

/// The turns that belong in `file`. The pre-mortem's have their own file, and all others share one.
pub(super) fn turns(plan: &Plan, file: Projection) -> impl Iterator<Item = &TranscriptEntry> {
    let premortem = plan.position.index_for(Purpose::Premortem);
    let wants_premortem = file == Projection::Premortem;
    plan.transcript.iter().filter(move |entry| {
        let is_premortem = plan.position.index_of(&entry.stage) == premortem;
        is_premortem == wants_premortem
    })
}

/// Whether [`render`] could have written this line, whole or cut short.
pub(super) fn looks_generated(line: &str) -> bool {
    [TITLE, TURN_HEADING, ">"]
        .iter()
        .any(|start| line.starts_with(start) || start.starts_with(line))
}
