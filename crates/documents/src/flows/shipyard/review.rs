//! Reads the report of a reviewer, verifier, auditor or simplifier.

use planlog_workflow::{FindingReport, Severity, clip};

use super::severity;
use crate::findings::{MAX_FINDING_CHARS, read_findings};
use crate::markdown::{self, Prose};
use crate::reply::labelled;
use crate::text::{Phrase, Scale, says_none};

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
}

impl Report {
    /// Reads a report in Markdown.
    pub fn read(text: &str) -> Self {
        let rated = with_common_severities(text);
        let mut findings = read_findings(&rated);
        findings.extend(findings_in_prose(&rated));
        findings.retain(|finding| finding.resolved.is_none());
        let has_critical = findings.iter().any(|found| found.severity == Some(Severity::Critical));
        let passed =
            if has_critical || has_unmet_criterion(text) { Some(false) } else { verdict(text) };
        Self { passed, findings }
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

/// One finding for each section, such as `## Critical`, that describes a fault but lists none.
fn findings_in_prose(text: &str) -> Vec<FindingReport> {
    let blocks = markdown::parse(text);
    let mut findings = Vec::new();
    for (index, heading) in markdown::headings(&blocks) {
        let Some((_, severity)) = only_severity(&heading.text) else { continue };
        let prose: Vec<_> =
            markdown::prose(markdown::blocks_under(&blocks, index)).map(Prose::text).collect();
        if prose.first().is_some_and(|first| !says_none(first))
            && read_findings(&text[markdown::section_span(text, &blocks, index)]).is_empty()
        {
            let text = clip(&prose.join(" "), MAX_FINDING_CHARS);
            findings.push(FindingReport { text, severity: Some(severity), ..Default::default() });
        }
    }
    findings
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
    if let Some((word, rating)) = only_severity(part)
        && let Some(start) = part.to_ascii_lowercase().find(&word)
    {
        return format!("{}{rating}{}", &part[..start], &part[start + word.len()..]);
    }
    part.into()
}

/// The first word of `title` and the severity that it names, if the title says no more.
fn only_severity(title: &str) -> Option<(String, Severity)> {
    let title = Phrase::of_title(title);
    let mut words = title.words();
    let first = words.next()?;
    let rating = severity(first.trim_end_matches('s'))?;
    words.all(|word| matches!(word, "issues" | "findings")).then(|| (first.into(), rating))
}
