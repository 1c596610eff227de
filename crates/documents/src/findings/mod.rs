//! Reads the findings of a review in Markdown: table rows, headings, bold leads and list items.
//!
//! The reader first collects every place that may name a finding, called a mention. It then settles
//! the doubtful ones, and merges the mentions that are about the same finding.

mod account;
mod lead;
pub(crate) mod marks;
mod merge;
mod outline;
mod passage;
mod reader;
mod remarks;
pub(crate) mod severity;
mod stance;
mod table;
mod tone;
mod topic;

use planlog_workflow::FindingReport;

pub use account::FindingsReading;
pub(crate) use remarks::{read_byline, says_nothing_found};

/// The most characters of one finding's text. The document itself is kept whole elsewhere.
pub(crate) const MAX_FINDING_CHARS: usize = 4_000;
/// The most characters of the id that a reviewer gives to a finding.
pub(crate) const MAX_ALIAS_CHARS: usize = 64;

/// The kind of text in which findings are looked for.
#[derive(Clone, Copy, PartialEq)]
enum Genre {
    /// A reviewer's reply, which is there to list findings.
    Reply,
    /// A plan's document, which also tells how the reviews went.
    Document,
}

/// Reads a document in which findings are written, such as `adversarial.md`.
pub fn read_findings_document(text: &str) -> FindingsReading {
    reader::read(text, Genre::Document)
}

/// Only the findings of [`read_findings_document`].
pub fn read_findings(text: &str) -> Vec<FindingReport> {
    read_findings_document(text).findings
}

/// Reads a reviewer's reply as Markdown.
pub(crate) fn read_review(text: &str) -> FindingsReading {
    reader::read(text, Genre::Reply)
}
