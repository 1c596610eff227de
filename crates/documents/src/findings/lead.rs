//! The line that opens a finding: its id, its tags and its text.

use planlog_workflow::Report;

use super::marks;
use crate::markdown::Line;
use crate::text::{Phrase, has_digit, head, starts_with_digit};

const SEPARATORS: &[char] = &[':', '：', '—', '–', '-', '.', ')', ']', '|', ' '];
/// The prefixes of things that reviews mention and that are not findings.
const OTHER_IDS: &[&str] =
    &["W", "WU", "AC", "V", "SHA", "UTF", "HTTP", "RFC", "ISO", "WSL", "REV"];

pub struct Lead {
    pub report: Report,
    /// It has a number, but no lettered id.
    pub numbered: bool,
    /// It calls itself a finding: `Finding 3: …`.
    named: bool,
    /// It has a tag that only findings have.
    pub tagged: bool,
}

impl Lead {
    /// Reads `text`, which begins with `first`. In a title, nothing need follow the id.
    pub fn of(first: &Line, text: &str, is_title: bool) -> Self {
        let mut report = Report::default();
        let text = head(text, 2 * super::MAX_FINDING_CHARS);
        let untagged = marks::take_tags(text, &mut report);
        let mut rest = untagged
            .trim_start_matches(|c: char| !c.is_alphanumeric() && !c.is_ascii() || c == ' ');
        rest = marks::take_leading_severity(rest, &mut report);

        let (mut numbered, mut named) = (false, false);
        if let Some((label, tail)) = split_noun(rest) {
            marks::take_leading_severity(&format!("{label}: x"), &mut report);
            named = starts_with_digit(tail);
            if named || split_id(tail, true).is_some() {
                rest = tail;
            }
        }
        if let Some(tail) = strip_number(rest, named) {
            (numbered, rest) = (true, tail);
        }
        let emphatic = is_title || first.bold || report != Report::default();
        if let Some((id, tail)) = split_id(rest, emphatic) {
            report.alias = Some(id.into());
            rest = marks::take_leading_severity(tail, &mut report);
        }
        rest = marks::take_trailing_marks(rest, &mut report);
        marks::read_fields(rest, &mut report);
        if report.alias.is_some() && marks::is_outcome(rest) {
            marks::read_status(rest, &mut report);
        }
        if first.struck {
            let verdict = rest
                .split(['—', '–'])
                .skip(1)
                .find_map(|part| marks::resolution(&Phrase::of(part)));
            report.resolved = report.resolved.or(verdict);
        }
        report.text = rest.trim().into();
        let shouted = text.contains("NEW") || text.contains("COVERED");
        let tagged = report.convergence.is_some() || (report.coverage.is_some() && shouted);
        Self { report, numbered, named, tagged }
    }

    pub fn rated(&self) -> bool {
        self.report.severity.is_some()
    }

    /// Whether it is clearly a finding, even with no id.
    pub fn is_finding(&self) -> bool {
        let says_more = self.report.text.contains(char::is_alphabetic);
        self.named || (says_more && (self.rated() || (self.numbered && self.tagged)))
    }
}

/// Splits `Finding 3: …` or `Critical Finding: F6 …` around the noun.
fn split_noun(text: &str) -> Option<(&str, &str)> {
    let lower = head(text, 20).to_ascii_lowercase();
    let (at, noun) =
        ["finding", "issue"].iter().find_map(|noun| Some((lower.find(noun)?, noun)))?;
    let (label, tail) = (text[..at].trim(), &text[at + noun.len()..]);
    let plain = label.is_empty() || marks::severity(label).is_some();
    (plain && tail.starts_with([' ', ':']))
        .then(|| (label, tail.trim_start_matches([' ', ':', '#'])))
}

fn strip_number(text: &str, named: bool) -> Option<&str> {
    let tail = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let marked = [". ", ") ", ": ", " — "].iter().any(|mark| tail.starts_with(mark));
    (tail.len() < text.len() && (marked || named)).then(|| after_separators(tail))
}

/// Splits off a leading id such as `F1`, `M-NEW-1` or `F1/NEW-3`. Unless the line is `emphatic`,
/// punctuation must follow it, or the sentence `F1 and F2 overlap` would be a finding.
pub fn split_id(text: &str, emphatic: bool) -> Option<(&str, &str)> {
    let text = text.strip_prefix('[').unwrap_or(text);
    let in_id = |c: char| c.is_alphanumeric() || matches!(c, '-' | '/' | '_' | '.');
    let end = text.find(|c| !in_id(c)).unwrap_or(text.len());
    let id = text[..end].trim_end_matches(['.', '-']);
    let tail = &text[id.len()..];
    let marked = tail.trim_start().starts_with([':', '：', '—', '–', '(', '[', ']', ')'])
        || tail.starts_with(" - ")
        || tail.starts_with(". ");
    let joined = Phrase::of(head(tail, 10)).starts(&["and", "through", "to", "is", "was"]);
    let spaced = emphatic && (tail.is_empty() || (tail.starts_with(' ') && !joined));
    (is_id(id) && (marked || spaced)).then(|| (id, after_separators(tail)))
}

/// Punctuation that touches the text is part of it, as in `.gitignore` or `--force`.
fn after_separators(tail: &str) -> &str {
    let rest = tail.trim_start_matches(SEPARATORS);
    let skipped = &tail[..tail.len() - rest.len()];
    skipped.rfind(' ').map_or(rest, |space| &tail[space + 1..])
}

pub fn is_id(id: &str) -> bool {
    let prefix = id.split(|c: char| !c.is_alphabetic()).next().unwrap_or("");
    let number = id.trim_end_matches(|c: char| c.is_ascii_lowercase());
    let is_range = id.split_once('-').is_some_and(|(a, b)| has_digit(a) && b.starts_with(prefix));
    let short = prefix.chars().count() <= 2;
    let capitals =
        !number.contains(char::is_lowercase) && prefix.chars().count() <= "FINDING".len();
    !prefix.is_empty()
        && id.len() <= 24
        && id.len() - number.len() <= 1
        && number.ends_with(|c: char| c.is_ascii_digit())
        && (capitals || short)
        && !is_range
        && !id.contains(' ')
        && !OTHER_IDS.iter().any(|other| other.eq_ignore_ascii_case(prefix))
}
