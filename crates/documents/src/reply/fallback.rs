//! The last resort for a reply: nothing is dropped, and a person is to look at it.

use planlog_workflow::{Convergence, Report, Severity, clip};

use crate::findings::MAX_FINDING_CHARS;
use crate::markdown::plain;
use crate::text::{Phrase, head};

/// The findings salvaged from JSON, else the list items, else the whole text.
pub fn findings(text: &str, salvaged: Vec<Report>) -> Vec<Report> {
    let mut found = if salvaged.is_empty() { list_items(text) } else { salvaged };
    if found.is_empty() && !text.trim().is_empty() {
        found.push(Report { text: clip(text, MAX_FINDING_CHARS), ..Report::default() });
    }
    for report in &mut found {
        report.severity = Some(Severity::Medium);
        report.convergence = Some(Convergence::NewlyIdentified);
    }
    found
}

fn list_items(text: &str) -> Vec<Report> {
    let mut items: Vec<Report> = Vec::new();
    // The indentation of the item that is still being read.
    let mut open = None;
    for line in text.lines() {
        let body = line.trim_start();
        let indent = line.len() - body.len();
        match (item(body).filter(|_| open.is_none_or(|open| indent <= open)), items.last_mut()) {
            (Some(report), _) => {
                items.push(report);
                open = Some(indent);
            }
            (None, Some(last))
                if open.is_some() && !body.is_empty() && !body.starts_with(['#', '`']) =>
            {
                last.text.extend([" ", body]);
            }
            _ => open = None,
        }
    }
    for item in &mut items {
        item.text = clip(&plain(head(&item.text, 2 * MAX_FINDING_CHARS)), MAX_FINDING_CHARS);
    }
    items.retain(|item| item.text.contains(char::is_alphanumeric));
    items
}

/// A line that begins with `F1`, `1.` or `-`.
fn item(line: &str) -> Option<Report> {
    let digit = |c: char| c.is_ascii_digit();
    let unnumbered = line.trim_start_matches(digit);
    let marks: &[&str] =
        if unnumbered.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "• "] };
    let listed = marks.iter().find_map(|mark| unnumbered.strip_prefix(mark));
    let text = plain(head(listed.unwrap_or(line).trim_start_matches('#'), 2 * MAX_FINDING_CHARS));
    let after_id = text.strip_prefix(['F', 'f']).filter(|rest| rest.starts_with(digit));
    let after_id = after_id.map(|rest| rest.trim_start_matches(digit));
    match after_id.filter(|rest| !rest.starts_with(char::is_alphanumeric)) {
        Some(rest) => Some(Report {
            alias: Some(clip(&text[..text.len() - rest.len()], 64)),
            text: rest.trim_start_matches([' ', ':', '.', ')', '-', '–', '—']).into(),
            ..Report::default()
        }),
        None => listed.map(|_| Report { text, ..Report::default() }),
    }
}

/// Whether the text speaks of a critical finding or says `REGRESS`, other than to deny it.
pub fn is_alarming(text: &str) -> bool {
    let is_meant = |(before, after): (&str, &str)| {
        let after = after.strip_prefix('s').unwrap_or(after);
        stands_alone(before, after) && !is_denied(before) && !is_empty_count(after)
    };
    surroundings(&text.to_ascii_lowercase(), "critical").any(is_meant) || says_regress(text)
}

pub fn says_regress(text: &str) -> bool {
    surroundings(text, "REGRESS").any(|(before, after)| {
        stands_alone(before, after) && !is_denied(&before.to_ascii_lowercase())
    })
}

/// The text just before and just after each occurrence of `word`.
fn surroundings<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    text.match_indices(word).map(|(at, word)| {
        (
            &text[text.ceil_char_boundary(at.saturating_sub(60))..at],
            head(&text[at + word.len()..], 60),
        )
    })
}

/// It is a whole word, and not one choice in a template's `high|critical|low`.
fn stands_alone(before: &str, after: &str) -> bool {
    let choice = |mut side: std::str::Chars| {
        side.next() == Some('|') && side.next().is_some_and(char::is_alphabetic)
    };
    let reversed: String = before.chars().rev().take(2).collect();
    let in_template = (choice(reversed.chars()) && !after.starts_with('|'))
        || (choice(after.chars()) && !before.ends_with('|'));
    let letter = |c: char| c.is_ascii_alphabetic();
    !before.ends_with(letter) && !after.starts_with(letter) && !in_template
}

fn is_denied(before: &str) -> bool {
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
    ];
    let clause = Phrase::of(
        before.rsplit(['.', ',', ';', ':', '\n', '(', '|', '—']).next().unwrap_or(before),
    );
    let word = clause.words().rev().find(|word| !BETWEEN.contains(word));
    word.is_some_and(|word| {
        matches!(word, "no" | "not" | "non" | "none" | "nothing" | "zero" | "0" | "without" | "t")
    })
}

/// What follows is `: 0`, `_count": 0`, `findings: none`, or makes it a critical path.
fn is_empty_count(after: &str) -> bool {
    let line = after.lines().next().unwrap_or("");
    let Some((label, value)) = line.split_once([':', '=', '|', '(']) else {
        return Phrase::of(line).starts(&["path"]);
    };
    let label = Phrase::of(label);
    let counts = label.is(&["", "count", "findings", "issues", "findings count"]);
    let value = Phrase::of(value.split([',', ';', '|', '}', ')']).next().unwrap_or(value));
    label.starts(&["path"])
        || (counts && value.is(&["0", "none", "zero", "none found", "false", "null"]))
}
