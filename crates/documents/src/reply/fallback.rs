//! Reads a reply that is neither valid JSON nor rated Markdown, for a person to look at.

use planlog_workflow::{Convergence, FindingReport, Severity, clip};

use crate::findings::{MAX_ALIAS_CHARS, MAX_FINDING_CHARS};
use crate::markdown::plain;
use crate::text::{Phrase, first_chars, starts_with_digit};

/// The findings salvaged from JSON, else the list items, else the whole text.
pub fn findings(text: &str, salvaged: Vec<FindingReport>) -> Vec<FindingReport> {
    let mut found = if salvaged.is_empty() { list_items(text) } else { salvaged };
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

fn list_items(text: &str) -> Vec<FindingReport> {
    let mut items: Vec<FindingReport> = Vec::new();
    // The indentation of the item that is still being read.
    let mut open_indent = None;
    for line in text.lines() {
        let body = line.trim_start();
        let indent = line.len() - body.len();
        let is_nested = open_indent.is_some_and(|open| indent > open);
        if !is_nested && let Some(report) = item(body) {
            items.push(report);
            open_indent = Some(indent);
        } else if open_indent.is_some()
            && !body.is_empty()
            && !body.starts_with(['#', '`'])
            && let Some(last) = items.last_mut()
        {
            last.text.push(' ');
            last.text.push_str(body);
        } else {
            open_indent = None;
        }
    }
    for item in &mut items {
        item.text = clip(&plain(first_chars(&item.text, 2 * MAX_FINDING_CHARS)), MAX_FINDING_CHARS);
    }
    items.retain(|item| item.text.contains(char::is_alphanumeric));
    items
}

/// The finding on a line that begins with `F1`, `1.` or `-`.
fn item(line: &str) -> Option<FindingReport> {
    let after_marker = strip_list_marker(line);
    let source = after_marker.unwrap_or(line).trim_start_matches('#');
    let text = plain(first_chars(source, 2 * MAX_FINDING_CHARS));
    if let Some((id, rest)) = split_id(&text) {
        return Some(FindingReport {
            alias: Some(clip(id, MAX_ALIAS_CHARS)),
            text: rest.trim_start_matches([' ', ':', '.', ')', '-', '–', '—']).into(),
            ..FindingReport::default()
        });
    }
    if after_marker.is_some() {
        Some(FindingReport { text, ..FindingReport::default() })
    } else {
        None
    }
}

fn strip_list_marker(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[&str] =
        if starts_with_digit(line) { &[". ", ") "] } else { &["- ", "* ", "• "] };
    marks.iter().find_map(|mark| after_number.strip_prefix(mark))
}

/// Splits off a leading id of the form `F1`.
fn split_id(text: &str) -> Option<(&str, &str)> {
    let after_letter = text.strip_prefix(['F', 'f'])?;
    let rest = after_letter.trim_start_matches(|c: char| c.is_ascii_digit());
    if !starts_with_digit(after_letter) || rest.starts_with(char::is_alphanumeric) {
        return None;
    }
    Some(text.split_at(text.len() - rest.len()))
}

/// Whether the text speaks of a critical finding or says `REGRESS`, other than to deny it.
pub fn is_alarming(text: &str) -> bool {
    says_critical(text) || says_regress(text)
}

fn says_critical(text: &str) -> bool {
    const WORDS: [&str; 6] = ["critical", "blocker", "showstopper", "must fix", "must-fix", "p0"];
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
