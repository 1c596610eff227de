//! The roles' replies, as the generated regions of `debate-log.md` and `premortem.md` show them.

use std::fmt::Write;

use planlog_documents::decode;
use planlog_workflow::{Plan, Purpose, TranscriptEntry};

use crate::text::{fenced, for_markdown};
use crate::{Projection, View};

const TITLE: &str = "## Replies in the ledger";
const TURN: &str = "### Revision ";

/// The turns that belong in one of the two files.
pub(crate) fn turns(plan: &Plan, file: Projection) -> impl Iterator<Item = &TranscriptEntry> {
    let premortem = plan.position.index_for(Purpose::Premortem);
    plan.transcript.iter().filter(move |spoken| {
        (plan.position.index_of(&spoken.stage) == premortem) == (file == Projection::Premortem)
    })
}

pub(crate) fn render(view: View, file: Projection) -> Option<String> {
    let mut out = format!("{TITLE}\n");
    for TranscriptEntry { stage, revision, turn } in turns(view.plan, file) {
        let _ = write!(
            out,
            "\n{TURN}{revision}, {}: {}\n\n",
            for_markdown(stage.as_str()),
            for_markdown(&turn.role)
        );
        let text = match (turn.reply, &turn.failure) {
            (Some(reply), _) => decode(&(view.blob)(reply.blob)?).ok()?.into_owned(),
            (None, failure) => {
                format!("No reply: {}", failure.as_ref().map_or("", |failure| &failure.reason))
            }
        };
        // Quoted, so that no line of a reply can pass for a region's or a conflict's marker.
        out.extend(
            fenced("text", &text)
                .lines()
                .map(|line| format!("> {line}").trim_end().to_owned() + "\n"),
        );
    }
    Some(out)
}

/// Whether a line could be one of the region's, or what is left of one that was cut short.
pub(crate) fn could_start(line: &str) -> bool {
    [TITLE, TURN, ">"].iter().any(|start| line.starts_with(start) || start.starts_with(line))
}
