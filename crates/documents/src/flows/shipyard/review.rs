//! Reads the report of a reviewer, verifier, auditor or simplifier.

use planlog_workflow::{FindingReport, Severity};

use super::{severity, statement};
use crate::findings::read_findings;
use crate::markdown;
use crate::text::Phrase;

const PASSING: &[&str] = &["pass", "passed", "minor", "approve", "approved", "yes", "met"];
const FAILING: &[&str] =
    &["critical", "fail", "failed", "no", "not", "unmet", "partial", "partially", "partly"];

/// What a report says of the code.
pub struct Report {
    /// Whether the work may go on. A critical finding or a criterion that is not met decides that
    /// whatever the verdict. It is `None` if nothing in the report tells.
    pub passed: Option<bool>,
    /// The findings that are still open, in order.
    pub findings: Vec<FindingReport>,
}

impl Report {
    /// Reads a report in Markdown.
    pub fn read(text: &str) -> Self {
        let mut findings = read_findings(&with_common_severities(text));
        findings.retain(|finding| finding.resolved.is_none());
        let has_critical = findings.iter().any(|found| found.severity == Some(Severity::Critical));
        let passed = if has_critical || has_unmet_criterion(text) {
            Some(false)
        } else {
            statement(text, "verdict").and_then(|verdict| is_passing(&verdict))
        };
        Self { passed, findings }
    }
}

fn is_passing(words: &Phrase) -> Option<bool> {
    if words.starts_with_any(PASSING) || words.starts_with_any(&["no critical", "no issues"]) {
        Some(true)
    } else if words.starts_with_any(FAILING) {
        Some(false)
    } else {
        None
    }
}

fn has_unmet_criterion(text: &str) -> bool {
    let blocks = markdown::parse(text);
    markdown::tables(&blocks).any(|table| {
        let Some(column) = table.columns().iter().position(|name| name.is_any(&["met"])) else {
            return false;
        };
        table.rows.iter().any(|row| is_passing(&Phrase::of(&row.text(column))) == Some(false))
    })
}

/// `text` with Shipyard's severities in the words that the reader of findings knows. They are
/// replaced only where they rate something: as a heading, as a label or as a table's cell.
fn with_common_severities(text: &str) -> String {
    let mut out = String::new();
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with('|') {
            out.extend(line.split_inclusive('|').map(in_common_words));
        } else {
            let (label, rest) = line.split_at(line.find([':', ']']).unwrap_or(line.len()));
            out += &in_common_words(label);
            out += &if Phrase::of(label).is_any(&["severity"]) {
                in_common_words(rest)
            } else {
                rest.into()
            };
        }
    }
    out
}

/// `part` with its first word replaced, if all that it says is a severity of Shipyard's.
fn in_common_words(part: &str) -> String {
    let title = Phrase::of_title(part);
    let mut words = title.words();
    let Some(first) = words.next() else { return part.into() };
    let says_no_more = words.all(|word| matches!(word, "issues" | "findings"));
    if says_no_more
        && let Some(rating) = severity(first.trim_end_matches('s'))
        && let Some(start) = part.to_ascii_lowercase().find(first)
    {
        return format!("{}{rating}{}", &part[..start], &part[start + first.len()..]);
    }
    part.into()
}
