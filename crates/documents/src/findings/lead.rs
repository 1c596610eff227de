//! Reads the line that opens a finding, called its lead: the id, the tags and the text.

use planlog_workflow::FindingReport;

use super::{marks, remarks, severity};
use crate::markdown::Line;
use crate::text::{Phrase, first_chars, has_digit, starts_with_digit};

const SEPARATORS: &[char] = &[':', '：', '—', '–', '-', '.', ')', ']', '|', ' '];
/// The prefixes of things that reviews mention and that are not findings.
const OTHER_IDS: &[&str] =
    &["W", "WU", "AC", "V", "SHA", "UTF", "HTTP", "RFC", "ISO", "WSL", "REV"];

/// What a line that may open a finding says.
pub struct Lead {
    pub report: FindingReport,
    /// The line begins with a plain number, as in `3. No lock`.
    pub is_numbered: bool,
    /// The line calls itself a finding, as in `Finding 3: No lock`.
    calls_itself_finding: bool,
    /// The line has a tag that only findings have, such as `[NEW]` or `(disputed)`.
    pub has_finding_tag: bool,
}

impl Lead {
    /// Reads a heading or a cell, in which no punctuation need follow the id.
    pub fn of_title(first_line: &Line, text: &str) -> Self {
        Self::read(text, true, first_line.struck)
    }

    /// Reads a paragraph or a list item whose `text` begins with `first_line`.
    pub fn of_prose(first_line: &Line, text: &str) -> Self {
        Self::read(text, first_line.bold, first_line.struck)
    }

    fn read(text: &str, stands_out: bool, is_struck: bool) -> Self {
        let mut report = FindingReport::default();
        let text = first_chars(text, 2 * super::MAX_FINDING_CHARS);
        let untagged = marks::take_tags(text, &mut report);
        let is_decoration = |c: char| c == ' ' || (!c.is_ascii() && !c.is_alphanumeric());
        let mut rest = untagged.trim_start_matches(is_decoration);
        // `P1:` may be a priority or an id, so it is read as an id, which gives a default severity.
        if split_id(rest, true).is_none() {
            rest = marks::take_leading_severity(rest, &mut report);
        }

        let mut calls_itself_finding = false;
        if let Some((label, tail)) = split_at_noun(rest) {
            marks::take_leading_severity(&format!("{label}:"), &mut report);
            calls_itself_finding = starts_with_digit(tail);
            if calls_itself_finding || split_id(tail, true).is_some() {
                rest = tail;
            }
        }
        let after_number = strip_number(rest, calls_itself_finding);
        let is_numbered = after_number.is_some();
        rest = after_number.unwrap_or(rest);
        if is_numbered && split_id(rest, true).is_none() {
            rest = marks::take_leading_severity(rest, &mut report);
        }

        let is_marked = report != FindingReport::default();
        if let Some((id, tail)) = split_id(rest, stands_out || is_marked) {
            report.alias = Some(id.into());
            rest = marks::take_leading_severity(tail, &mut report);
        }
        rest = marks::take_trailing_marks(rest, &mut report);
        marks::read_fields(rest, &mut report);
        if report.alias.is_some() && marks::is_outcome(rest) {
            marks::read_status(rest, &mut report);
        }
        if is_struck && report.resolved.is_none() {
            let mut remarks = rest.split(['—', '–']).skip(1);
            report.resolved = remarks.find_map(|remark| marks::resolution(&Phrase::of(remark)));
        }
        report.text = rest.trim().into();

        let has_coverage_tag =
            report.coverage.is_some() && (text.contains("NEW") || text.contains("COVERED"));
        let has_finding_tag = report.convergence.is_some() || has_coverage_tag;
        Self { report, is_numbered, calls_itself_finding, has_finding_tag }
    }

    /// Whether the line states a severity.
    pub fn is_rated(&self) -> bool {
        self.report.severity.is_some()
    }

    /// Whether the `title` that was read only rates what is below it, or says that there is nothing
    /// of some severity.
    pub fn only_rates(&self, title: &str) -> bool {
        let FindingReport { alias, text, .. } = &self.report;
        let is_ranked = alias.as_deref().and_then(severity::of_rank).is_some();
        if alias.is_some() && !is_ranked {
            return false;
        }
        let adds_nothing = remarks::says_nothing_found(text)
            || severity::ratings(&Phrase::of_title(text).words().collect::<Vec<_>>()).is_some();
        severity::only_rates(title)
            || (adds_nothing && !self.calls_itself_finding && severity::of_heading(title).is_some())
    }

    /// Whether the line is clearly a finding, even with no id.
    pub fn is_finding(&self) -> bool {
        let has_text = self.report.text.contains(char::is_alphabetic);
        let is_marked = self.is_rated() || (self.is_numbered && self.has_finding_tag);
        self.calls_itself_finding || (has_text && is_marked)
    }
}

/// The text before and after the noun in `Finding 3: …` or `Critical Issue: F6 …`.
fn split_at_noun(text: &str) -> Option<(&str, &str)> {
    let opening = first_chars(text, 20).to_ascii_lowercase();
    let noun = ["finding", "issue"].into_iter().find(|noun| opening.contains(noun))?;
    let at = opening.find(noun)?;
    let label = text[..at].trim();
    let tail = &text[at + noun.len()..];
    let label_fits = label.is_empty() || severity::exactly(label).is_some();
    if !label_fits || !tail.starts_with([' ', ':']) {
        return None;
    }
    Some((label, tail.trim_start_matches([' ', ':', '#'])))
}

/// The text after a leading number. Punctuation must follow the number, unless the word "finding"
/// or "issue" came before it.
pub fn strip_number(text: &str, follows_noun: bool) -> Option<&str> {
    if !starts_with_digit(text) {
        return strip_letter(text);
    }
    let tail = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_punctuated = [". ", ") ", ": ", " — "].iter().any(|mark| tail.starts_with(mark));
    if is_punctuated || follows_noun { Some(after_separators(tail)) } else { None }
}

/// The text after a letter that numbers it, as `B.`, `b)`, `(b)` or `(2)` does.
fn strip_letter(text: &str) -> Option<&str> {
    let is_counter = |c| matches!(c, 'a'..='h' | 'A'..='H' | '1'..='9');
    let tail = text.trim_start_matches('(').strip_prefix(is_counter)?;
    tail.strip_prefix(". ").or_else(|| tail.strip_prefix(") "))
}

/// Splits off a leading id such as `F1`, `M-NEW-1` or `F1/NEW-3`. Unless the line `stands_out`,
/// punctuation must follow the id, or the sentence `F1 and F2 overlap` would be a finding.
pub fn split_id(text: &str, stands_out: bool) -> Option<(&str, &str)> {
    let text = text.strip_prefix('[').unwrap_or(text);
    let in_id = |c: char| c.is_alphanumeric() || matches!(c, '-' | '/' | '_' | '.');
    let end = text.find(|c| !in_id(c)).unwrap_or(text.len());
    let id = text[..end].trim_end_matches(['.', '-']);
    if !is_id(id) {
        return None;
    }
    let tail = &text[id.len()..];
    let is_punctuated = tail.trim_start().starts_with([':', '：', '—', '–', '(', '[', ']', ')'])
        || tail.starts_with(" - ")
        || tail.starts_with(". ");
    let is_sentence =
        Phrase::of(first_chars(tail, 10)).starts_with_any(&["and", "through", "to", "is", "was"]);
    let is_set_apart = tail.is_empty() || (tail.starts_with(' ') && !is_sentence);
    if is_punctuated || (stands_out && is_set_apart) {
        Some((id, after_separators(tail)))
    } else {
        None
    }
}

/// Skips the punctuation after an id. Punctuation that touches the next word is part of that word,
/// as in `.gitignore` or `--force`.
fn after_separators(tail: &str) -> &str {
    let rest = tail.trim_start_matches(SEPARATORS);
    let skipped = &tail[..tail.len() - rest.len()];
    match skipped.rfind(' ') {
        Some(space) => &tail[space + 1..],
        None => rest,
    }
}

/// Whether `id` has the shape of a finding's id: letters, a number, and at most one more letter.
pub fn is_id(id: &str) -> bool {
    let prefix = id.split(|c: char| !c.is_alphabetic()).next().unwrap_or("");
    let without_suffix = id.trim_end_matches(|c: char| c.is_ascii_lowercase());
    let is_range =
        id.split_once('-').is_some_and(|(from, to)| has_digit(from) && to.starts_with(prefix));
    let prefix_chars = prefix.chars().count();
    let is_in_capitals = !without_suffix.contains(char::is_lowercase);
    let prefix_fits = prefix_chars <= 2 || (is_in_capitals && prefix_chars <= "FINDING".len());
    !prefix.is_empty()
        && prefix_fits
        && id.len() <= 24
        && id.len() - without_suffix.len() <= 1
        && without_suffix.ends_with(|c: char| c.is_ascii_digit())
        && !is_range
        && !id.contains(' ')
        && !OTHER_IDS.iter().any(|other| other.eq_ignore_ascii_case(prefix))
}
