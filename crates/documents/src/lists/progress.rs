//! Tells from marks and words whether a task that has no box is finished.

use super::words::{
    CONDITIONS, DONE, DONE_MARKS, DONE_OPENINGS, DONE_SEQUELS, OPEN_MARKS, RESERVATIONS,
};
use crate::markdown::plain;
use crate::text::{Phrase, starts_with_digit};

/// What sets off a remark on a task's own line.
const REMARK_MARKS: &str = "()[]（）【】—–:：|。";

/// What a text says of its task. A later variant overrides an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Unsaid,
    /// Something is finished, which may be only a part of the task or something else.
    Doubtful,
    Done,
}

impl Progress {
    /// What the Markdown of a task's own words, or of a title above tasks, says.
    pub fn of_title(source: &str) -> Self {
        let text = plain(source);
        let sentences =
            || text.split(". ").flat_map(|it| it.split(" - ")).flat_map(|it| it.split(" -- "));
        let remarks = || sentences().flat_map(|it| it.split(|c| REMARK_MARKS.contains(c)));
        let is_done = is_struck(source)
            || has_done_mark_apart(&text)
            || sentences().any(|it| it.starts_with("DONE "))
            || remarks().any(is_status);
        let has_reservation =
            remarks().skip(1).any(|it| Phrase::of(it).starts_with_any(RESERVATIONS));
        match (is_done, has_reservation) {
            (true, false) => Self::Done,
            (true, true) => Self::Doubtful,
            // After a comma the word may be one of a list, as in `queued, running, done`.
            _ if text.split([',', ';']).any(is_status) => Self::Doubtful,
            _ => sentences().map(Self::of_note).max().unwrap_or(Self::Unsaid),
        }
    }

    /// What a plain sentence or cell says.
    pub fn of_note(text: &str) -> Self {
        let words = Phrase::of(text);
        let has_mark = DONE_MARKS.iter().any(|mark| text.contains(mark));
        // What follows `Done:` is mostly a criterion.
        let is_label =
            text.split_once(':').is_some_and(|(label, _)| Phrase::of(label).is_any(DONE));
        let is_only_mark = has_mark && words.words().all(|word| DONE_OPENINGS.contains(&word));
        if is_only_mark || (is_status(text) && !is_label && !words.contains_any(RESERVATIONS)) {
            return Self::Done;
        }
        let mut pairs = words.words().zip(words.words().skip(1));
        let tells = pairs.any(|(one, next)| DONE_OPENINGS.contains(&one) && DONE.contains(&next));
        let is_told = (tells || is_status(text)) && !is_label && !words.contains_any(CONDITIONS);
        if has_mark || is_told { Self::Doubtful } else { Self::Unsaid }
    }
}

/// Whether a mark for finished work stands apart, and not inside a clause as in `Show a ✅ beside it`.
fn has_done_mark_apart(text: &str) -> bool {
    DONE_MARKS.iter().filter_map(|mark| text.split_once(mark)).any(|(before, after)| {
        let after = after.trim_start_matches([' ', '\u{fe0f}']);
        !before.trim_end().ends_with(char::is_alphabetic)
            || !after.starts_with(char::is_alphabetic)
            || is_status(after)
    })
}

/// Whether plain `text` only says that something is finished, and perhaps where or when.
pub fn is_status(text: &str) -> bool {
    let words = Phrase::of(text.split([',', ';']).next().unwrap_or(text));
    let mut words = words.words().skip_while(|word| DONE_OPENINGS.contains(word));
    !text.ends_with('?')
        && words.next().is_some_and(|word| DONE.contains(&word))
        && words.next().is_none_or(|word| starts_with_digit(word) || DONE_SEQUELS.contains(&word))
}

/// Whether `text` begins with a mark for work that is still to do.
pub fn is_marked_open(text: &str) -> bool {
    OPEN_MARKS.iter().any(|mark| text.starts_with(mark))
}

/// Plain `text` without a mark of progress at either end, which is no part of a task's words.
pub fn without_marks(text: &str) -> &str {
    let mut rest = text;
    for mark in DONE_MARKS.iter().chain(OPEN_MARKS) {
        rest = rest.strip_prefix(mark).or_else(|| rest.strip_suffix(mark)).unwrap_or(rest);
    }
    rest.strip_prefix("DONE ").unwrap_or(rest).trim_matches([' ', '\u{fe0f}'])
}

/// Whether the words are struck through as a whole, and not only corrected.
fn is_struck(source: &str) -> bool {
    let [before, _, after] = source.splitn(3, "~~").collect::<Vec<_>>()[..] else { return false };
    let after = after.trim_start_matches(['*', ' ']);
    Phrase::of(before).words().all(|word| word.len() < 3 || super::label::is_work_noun(word))
        && (!after.starts_with(char::is_alphanumeric) || is_status(after))
}
