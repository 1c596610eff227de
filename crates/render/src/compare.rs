//! How two versions of a document differ, by section and by line.

use std::fmt;

use indexmap::IndexMap;
use planlog_documents::sections;
use planlog_workflow::Difference;
use serde::Serialize;
use similar::{Algorithm, DiffTag, TextDiff};

/// What became of one section between two versions of a document.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SectionChange {
    /// The section's heading, by which the two versions are matched.
    pub title: String,
    /// Absent if the section is as it was.
    pub change: Option<Difference>,
    /// How many lines only the new version has.
    pub lines_added: usize,
    /// How many lines only the old version has.
    pub lines_removed: usize,
}

impl fmt::Display for SectionChange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (+{} −{} lines)", self.title, self.lines_added, self.lines_removed)
    }
}

/// Compares each section of `new`, in order, and then lists the sections that only `old` has.
pub fn section_changes(old: &str, new: &str) -> Vec<SectionChange> {
    // A body is taken out once it is matched, so that a repeated title counts as an addition.
    let mut unmatched: IndexMap<_, _> =
        titles_and_bodies(old).map(|(title, body)| (title, Some(body))).collect();
    let mut changes = Vec::new();
    for (title, new_body) in titles_and_bodies(new) {
        let old_body = unmatched.get_mut(&title).and_then(Option::take);
        changes.push(compare_section(title, old_body.as_deref(), Some(&new_body)));
    }
    for (title, old_body) in unmatched {
        if let Some(old_body) = old_body {
            changes.push(compare_section(title, Some(&old_body), None));
        }
    }
    changes
}

/// Two texts' differences, as the hunks of a unified diff.
pub fn line_diff(old: &str, new: &str) -> String {
    diff_lines(old, new).unified_diff().context_radius(2).missing_newline_hint(false).to_string()
}

fn titles_and_bodies(text: &str) -> impl Iterator<Item = (String, String)> {
    sections(text).into_iter().map(|section| (section.title, format!("{}\n", section.body.trim())))
}

/// A body is absent if its version lacks the section.
fn compare_section(title: String, old: Option<&str>, new: Option<&str>) -> SectionChange {
    let change = match (old, new) {
        (None, _) => Some(Difference::Added),
        (_, None) => Some(Difference::Removed),
        (Some(old), Some(new)) if old == new => None,
        (Some(_), Some(_)) => Some(Difference::Modified),
    };
    let diff = diff_lines(old.unwrap_or_default(), new.unwrap_or_default());
    let equal = diff.ops().iter().filter(|op| op.tag() == DiffTag::Equal);
    let lines_kept: usize = equal.map(|op| op.new_range().len()).sum();
    SectionChange {
        title,
        change,
        lines_added: diff.new_len() - lines_kept,
        lines_removed: diff.old_len() - lines_kept,
    }
}

fn diff_lines<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().algorithm(Algorithm::Myers).diff_lines(old, new)
}
