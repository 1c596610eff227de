//! The roles' replies, as the generated regions of `debate-log.md` and `premortem.md` show them.

use planlog_documents::decode;
use planlog_workflow::{Plan, Purpose, TranscriptEntry};

use super::{Projection, View};
use crate::text::{fenced, for_markdown};

const TITLE: &str = "## Replies in the ledger";
const TURN_HEADING: &str = "### Revision ";

/// How many bytes of replies the region shows. Quoting can make them three times as long, and the
/// file must stay within the limit of a document.
const SHOWN_BYTES: usize = 4 << 20;

/// The region's text, or nothing if a reply cannot be read.
pub(super) fn render(view: View, file: Projection) -> Option<String> {
    let mut room = SHOWN_BYTES;
    let mut sections = Vec::new();
    // The newest replies get room first, since the next role is sent here to read them.
    for TranscriptEntry { stage, revision, turn } in turns(view.plan, file).rev() {
        let stage = for_markdown(stage.as_str());
        let role = for_markdown(&turn.role);
        let mut out = format!("\n{TURN_HEADING}{revision}, {stage}: {role}\n\n");
        let mut text = match (turn.reply, &turn.failure) {
            (Some(reply), _) => decode(&(view.blob)(reply.blob)?).ok()?.into_owned(),
            (None, Some(failure)) => format!("No reply: {}", failure.reason),
            (None, None) => "No reply: ".into(),
        };
        let shown = text.floor_char_boundary(room);
        room -= shown;
        if shown < text.len() {
            let left_out = text.len() - shown;
            text.truncate(shown);
            text += &format!("\n[{left_out} more bytes are only in the journal.]");
        }
        // The reply is quoted, so that none of its lines can pass for a region's or a conflict's marker.
        for line in fenced("text", &text).lines() {
            out += format!("> {line}").trim_end();
            out += "\n";
        }
        sections.push(out);
    }
    sections.reverse();
    Some(format!("{TITLE}\n{}", sections.concat()))
}

/// The turns that belong in `file`. The pre-mortem's have their own file, and all others share one.
pub(super) fn turns(
    plan: &Plan,
    file: Projection,
) -> impl DoubleEndedIterator<Item = &TranscriptEntry> {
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
