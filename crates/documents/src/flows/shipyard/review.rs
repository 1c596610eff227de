//! Reads the report of a reviewer, verifier, auditor or simplifier.

use std::ops::Range;

use planlog_workflow::{FindingReport, Severity, Unread};

use super::IMPORTANT;
use crate::findings::{FindingsReading, read_findings_document, severity};
use crate::markdown::{self, split_label};
use crate::reply::labelled;
use crate::text::{Phrase, Scale};

/// Whether the work passes, as a verdict or a column `Met` says it.
const PASSES: Scale<bool> = Scale {
    good: &[
        (true, &["pass", "passed", "approve", "approved", "minor", "no issues", "no problems"]),
        (true, &["yes", "met", "true", "verified"]),
    ],
    bad: &[
        (false, &["critical", "blocking", "blockers", "fail", "failed", "rejected"]),
        (false, &["needs work", "unmet", "false"]),
    ],
    hedged: false,
    cleared: Some(true),
};

/// What a report says of the code.
pub struct Report {
    /// Whether the work may go on. A critical finding or a criterion that is not met decides that
    /// whatever the verdict. It is `None` if nothing in the report tells.
    pub passed: Option<bool>,
    /// The findings that are still open, in order.
    pub findings: Vec<FindingReport>,
    /// The lines that look like findings, and were not taken.
    pub unread: Vec<Unread>,
}

impl Report {
    /// Reads a report in Markdown.
    pub fn read(text: &str) -> Self {
        let FindingsReading { mut findings, lines: numbers, unread, .. } =
            read_findings_document(text);
        let lines: Vec<_> = text.lines().collect();
        for (index, finding) in findings.iter_mut().enumerate() {
            let start = numbers[index] - 1;
            let end = numbers.get(index + 1).map_or(lines.len(), |next| start.max(next - 1));
            if finding.severity == Some(Severity::High) && is_rated_important(&lines, start..end) {
                finding.severity = Some(Severity::Medium);
            }
        }
        findings.retain(|finding| finding.resolved.is_none());
        let has_critical = findings.iter().any(|found| found.severity == Some(Severity::Critical));
        let passed =
            if has_critical || has_unmet_criterion(text) { Some(false) } else { verdict(text) };
        Self { passed, findings, unread }
    }
}

/// The worst of a report's verdicts, of which each of its stages may have one. There is none while
/// one of them is still the form's list of choices.
fn verdict(text: &str) -> Option<bool> {
    let is_bare_failure = |line: &str| {
        let value = if line.starts_with('#') { line.rsplit(' ').next() } else { None };
        value.unwrap_or(line).trim_matches(|c: char| !c.is_alphabetic()) == "CRITICAL_ISSUES"
    };
    if text.lines().map(str::trim).any(is_bare_failure) {
        return Some(false);
    }
    let verdicts = labelled(text, "verdict");
    let passes = PASSES.worst(verdicts.iter().filter_map(|verdict| PASSES.read(verdict)))?;
    let is_unfinished = verdicts.iter().any(|verdict| PASSES.is_unfilled(verdict));
    if passes && is_unfinished { None } else { Some(passes) }
}

/// Whether a column `Met` has a row that is neither met nor marked as not applicable.
fn has_unmet_criterion(text: &str) -> bool {
    let blocks = markdown::parse(text);
    markdown::tables(&blocks).any(|table| {
        let Some(column) = table.columns().iter().position(|name| name.is_any(&["met"])) else {
            return false;
        };
        let mut cells = table.rows.iter().map(|row| row.text(column));
        cells.any(|cell| {
            PASSES.read(&cell) != Some(true) && !Phrase::of(&cell).starts_with_any(&["n a"])
        })
    })
}

/// Whether the high rating of the finding in `lines[own]` is the word `Important`. The rating is on
/// its first line, in a field `Severity` below it, or else the nearest above.
fn is_rated_important(lines: &[&str], own: Range<usize>) -> bool {
    let is_severity =
        |line: &&&str| split_label(line).is_some_and(|(name, _)| name.is_any(&["severity"]));
    let below = lines[own.clone()].iter().skip(1).filter(is_severity);
    let mut nearest_first =
        lines[own.start..].iter().take(1).chain(below).chain(lines[..own.start].iter().rev());
    let rating = nearest_first.find_map(|line| high_rating(line));
    rating.is_some_and(|words| Phrase::of(words).contains_any(&[IMPORTANT]))
}

/// The part of `line` that rates something as high. Outside a heading it must say nothing else.
fn high_rating(line: &str) -> Option<&str> {
    line.split([':', '|', '[', ']', '(', ')', '*', '—', '–']).find(|part| {
        severity::of_heading(part) == Some(Severity::High)
            && (part.starts_with('#') || severity::only_rates(part))
    })
}
