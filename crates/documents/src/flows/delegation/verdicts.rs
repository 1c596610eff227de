//! Reads what a delegation's documents say about their kind and their approval.

use crate::markdown::labelled_values;
use crate::text::Phrase;

/// Whether a document in which no task was found is a report, and not a plan in an unknown form
/// or a stray sentence.
pub fn is_advisory_report(text: &str) -> bool {
    let lists_tasks = |line: &str| {
        Phrase::of(line).starts_with_any(&["blocked by"])
            || (line.starts_with('|')
                && Phrase::of(line).contains_any(&["blocked by", "depends on"]))
    };
    text.lines().any(|line| line.starts_with('#')) && !text.lines().any(lists_tasks)
}

/// Whether the document's first `Status` line says that it is approved.
pub fn says_approved(text: &str) -> bool {
    labelled_values(text, "status")
        .next()
        .is_some_and(|value| Phrase::of(value).starts_with_any(&["approved"]))
}
