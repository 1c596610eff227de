//! Accounts for the lines of a plan that belong to no task.

use std::collections::HashSet;

use planlog_workflow::Likeness;

use super::entry::Collected;
use super::progress::Progress;
use super::topic::is_action;
use super::words::SEQUENCE;
use super::{Omissions, files};
use crate::markdown::plain;
use crate::text::Phrase;

/// Reports the lines that seem to tell one more task or file, or that some tasks are finished.
pub fn account<'a>(list: &Collected<'a>, omissions: &mut Omissions<'a>) {
    let tasks = || list.entries.iter().map(|entry| &entry.task);
    let knows_progress = tasks().any(|task| task.checkbox.is_some() || task.is_done());
    let owned: HashSet<_> = tasks().flat_map(|task| &task.unit.files).map(|it| name(it)).collect();
    for line in &list.loose_lines {
        let text = plain(line.item());
        let is_listed = line.is_item() || text.starts_with('|');
        let tells_progress = |sentence| Progress::of_note(sentence) != Progress::Unsaid;
        // The paragraphs above the first task tell how things are, and not what will change.
        let may_have_files = is_listed || line.start > list.entries[0].line.start;
        let is_new = |path: &String| !owned.contains(name(path));
        if tells_task(&text) || (!knows_progress && text.split(". ").any(tells_progress)) {
            omissions.add(*line, Likeness::Task);
        } else if may_have_files && files::mentioned(&[(*line, line.item())]).iter().any(is_new) {
            omissions.add(*line, Likeness::File);
        }
    }
}

fn tells_task(text: &str) -> bool {
    let words = Phrase::of_title(text);
    // A line in lower case may go on with the sentence above, and one with a colon leads in.
    let is_whole = !text.starts_with(char::is_lowercase) && !text.ends_with(':');
    is_whole && !text.starts_with('|') && (is_action(&words) || words.starts_with_any(SEQUENCE))
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
