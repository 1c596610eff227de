//! Reads a reply that is neither valid JSON nor rated Markdown, for a person to look at.

use planlog_workflow::{Convergence, FindingReport, Severity, clip};

use crate::findings::MAX_FINDING_CHARS;
use crate::text::{Phrase, first_chars};

/// What was `found` in `text` with a placeholder for its severity, or else the whole text.
pub fn findings(text: &str, mut found: Vec<FindingReport>) -> Vec<FindingReport> {
    if found.is_empty() && !text.trim().is_empty() {
        found.push(FindingReport {
            text: clip(text, MAX_FINDING_CHARS),
            ..FindingReport::default()
        });
    }
    for report in &mut found {
        report.severity = Some(Severity::Medium);
        report.convergence = Some(Convergence::NewlyIdentified);
    }
    found
}

/// Whether the text speaks of a critical finding, says `REGRESS` or requests changes.
pub fn is_alarming(text: &str) -> bool {
    says_critical(text) || says_regress(text) || requests_changes(text)
}

/// Whether the text has the verdict of a code host's review, as a value of JSON.
fn requests_changes(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.contains("\"request_changes\"") || text.contains("\"changes_requested\"")
}

fn says_critical(text: &str) -> bool {
    // In a sentence, "blocker" is weighed with the words around it. In quotes it is a value of JSON.
    const WORDS: [&str; 6] =
        ["critical", "p0", "🔴", "\"blocker\"", "\"must fix\"", "\"must-fix\""];
    let text = text.to_ascii_lowercase();
    WORDS.iter().flat_map(|word| surroundings(&text, word)).any(|(before, after)| {
        let after = after.strip_prefix('s').unwrap_or(after);
        stands_alone(before, after) && !is_denied(before) && !is_harmless_ending(after)
    })
}

/// Whether the text says `REGRESS` in capitals, other than to deny it.
pub fn says_regress(text: &str) -> bool {
    surroundings(text, "REGRESS").any(|(before, after)| {
        stands_alone(before, after) && !is_denied(&before.to_ascii_lowercase())
    })
}

/// The text just before and just after each occurrence of `word`.
fn surroundings<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    text.match_indices(word).map(|(at, word)| {
        let before = &text[text.ceil_char_boundary(at.saturating_sub(60))..at];
        let after = first_chars(&text[at + word.len()..], 60);
        (before, after)
    })
}

/// Whether the text between `before` and `after` is a whole word, and not the first or last choice
/// in a template such as `critical|high|low`.
fn stands_alone(before: &str, after: &str) -> bool {
    let follows_choice =
        before.strip_suffix('|').is_some_and(|choice| choice.ends_with(char::is_alphabetic));
    let precedes_choice =
        after.strip_prefix('|').is_some_and(|choice| choice.starts_with(char::is_alphabetic));
    // With a pipe on both sides, the word may be a table's cell.
    let is_in_template =
        (follows_choice && !after.starts_with('|')) || (precedes_choice && !before.ends_with('|'));
    let is_letter = |c: char| c.is_ascii_alphabetic();
    !before.ends_with(is_letter) && !after.starts_with(is_letter) && !is_in_template
}

/// Whether the lower-case text before a word denies that word, as `no new or` does.
fn is_denied(before: &str) -> bool {
    /// The words that may stand between a denial and the word that is denied.
    const BETWEEN: &[&str] = &[
        "new",
        "remaining",
        "open",
        "other",
        "further",
        "more",
        "any",
        "a",
        "high",
        "or",
        "nor",
        "is",
        "are",
        "of",
        "them",
        "these",
        "need",
        "to",
        "find",
        "found",
        "findings",
        "issues",
        "truly",
        "longer",
        "here",
        "see",
        "real",
        "critical",
        "blockers",
    ];
    let clause = Phrase::of(
        before.rsplit(['.', ',', ';', ':', '\n', '(', '|', '—']).next().unwrap_or(before),
    );
    let word = clause.words().rev().find(|word| !BETWEEN.contains(word));
    // The "t" is the end of "isn't" or "don't".
    word.is_some_and(|word| {
        matches!(word, "no" | "not" | "non" | "none" | "nothing" | "zero" | "0" | "without" | "t")
    })
}

/// Whether the text after "critical" makes it harmless: `: 0`, `_count": 0`, `findings: none` or
/// `path`.
fn is_harmless_ending(after: &str) -> bool {
    let line = after.lines().next().unwrap_or("");
    let Some((label, value)) = line.split_once([':', '=', '|', '(']) else {
        return Phrase::of(line).starts_with_any(&["path", "paths", "section", "sections"]);
    };
    let label = Phrase::of(label);
    let is_count = label.is_any(&["", "count", "findings", "issues", "findings count"]);
    let value = Phrase::of(value.split([',', ';', '|', '}', ')']).next().unwrap_or(value));
    label.starts_with_any(&["path"])
        || (is_count && value.is_any(&["0", "none", "zero", "none found", "false", "null"]))
}
