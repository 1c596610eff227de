//! Reads the batches in a delegation plan's Execution Order.

use planlog_workflow::{Placement, ProblemKind};

use crate::markdown::plain;
use crate::markdown::source_lines::{SourceLines, numbered};
use crate::text::{Phrase, without_remarks};

#[derive(Clone, Copy)]
struct Batch {
    number: u32,
    sequential: bool,
}

/// Reads `Batch 2: Task 2 + Task 3`, and `Batch 2 (remark):` with a task on each line below. The
/// `line` of each placement is a byte offset.
pub fn read(document: &SourceLines) -> Vec<Placement> {
    let mut placements = Vec::new();
    let mut batch = None;
    for line in document.sections(|title| title.starts_with_any(&["execution order"])).concat() {
        let text = plain(line.item());
        let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let listed = if let Some((number, rest)) = numbered(text, "batch") {
            let sequential = Phrase::of(rest).contains_any(&["sequential", "sequentially", "then"])
                || rest.contains(['→', '>']);
            batch = number.parse().ok().map(|number| Batch { number, sequential });
            let rest = without_remarks(rest).unwrap_or_default();
            rest.strip_prefix(':').unwrap_or("").to_owned()
        } else {
            let is_prose =
                !line.is_blank() && !line.fenced && !line.is_item() && line.indent() == 0;
            if is_prose {
                batch = None;
            }
            without_remarks(text).unwrap_or_default()
        };
        let Some(Batch { number, sequential }) = batch else { continue };
        for unit in listed_tasks(&listed) {
            placements.push(Placement {
                unit,
                kind: ProblemKind::Batch,
                number,
                sequential,
                guessed: false,
                line: line.start,
            });
        }
    }
    placements
}

/// The ids of the tasks that `text` begins with.
fn listed_tasks(text: &str) -> Vec<String> {
    let mut ids = Vec::new();
    for part in text.split(['+', ',', '|', '&', '→', '>']).flat_map(|part| part.split(" and ")) {
        let Some((id, after)) = numbered(part.trim(), "task") else { break };
        let is_sentence = after.trim_start().starts_with(char::is_alphabetic);
        if !is_sentence {
            ids.push(id);
        }
        // What follows a title or a dash is commentary, whatever tasks it names.
        if after.contains(char::is_alphabetic) {
            break;
        }
    }
    ids
}
