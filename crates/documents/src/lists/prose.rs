//! Accounts for the paragraphs of a plan that belong to no task.

use planlog_workflow::Likeness;

use super::Omissions;
use super::entry::Collected;
use super::progress::Progress;
use super::topic::is_action;
use super::words::SEQUENCE;
use crate::markdown::plain;
use crate::text::Phrase;

/// Reports the lines that seem to tell one more task, or that some tasks are finished.
pub fn account<'a>(list: &Collected<'a>, omissions: &mut Omissions<'a>) {
    let has_progress =
        list.entries.iter().any(|it| it.task.checkbox.is_some() || it.task.is_done());
    let tells_progress =
        |sentence: &str| !has_progress && Progress::of_note(sentence) != Progress::Unsaid;
    for line in &list.paragraphs {
        let text = plain(line.text);
        let words = Phrase::of(&text);
        // A line in lower case may go on with the sentence above, and one with a colon leads in.
        let is_whole = !text.starts_with(char::is_lowercase) && !text.ends_with(':');
        let tells_task = is_whole && (is_action(&words) || words.starts_with_any(SEQUENCE));
        if tells_task || text.split(". ").any(tells_progress) {
            omissions.add(*line, Likeness::Task);
        }
    }
}
