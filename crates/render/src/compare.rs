//! How two versions of a document differ, by section and by line.

use std::fmt;

use indexmap::IndexMap;
use planlog_documents::sections;
use planlog_workflow::Difference;
use serde::Serialize;
use similar::{Algorithm, DiffTag, TextDiff};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SectionChange {
    pub title: String,
    /// Absent if the section is as it was.
    pub change: Option<Difference>,
    pub lines_added: usize,
    pub lines_removed: usize,
}

impl fmt::Display for SectionChange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (+{} −{} lines)", self.title, self.lines_added, self.lines_removed)
    }
}

/// Each section of `new` in order, and then those that only `old` has.
pub fn section_changes(old: &str, new: &str) -> Vec<SectionChange> {
    let bodies =
        |text| sections(text).into_iter().map(|s| (s.title, format!("{}\n", s.body.trim())));
    let mut old: IndexMap<_, _> = bodies(old).map(|(title, body)| (title, Some(body))).collect();
    let compare = |title, was: Option<String>, is: Option<String>| {
        let change = match (&was, &is) {
            (None, _) => Some(Difference::Added),
            (_, None) => Some(Difference::Removed),
            _ => (was != is).then_some(Difference::Modified),
        };
        let (was, is) = (was.unwrap_or_default(), is.unwrap_or_default());
        let diff = lines(&was, &is);
        let equal = diff.ops().iter().filter(|op| op.tag() == DiffTag::Equal);
        let same: usize = equal.map(|op| op.new_range().len()).sum();
        SectionChange {
            title,
            change,
            lines_added: diff.new_len() - same,
            lines_removed: diff.old_len() - same,
        }
    };
    let mut changes = Vec::new();
    for (title, body) in bodies(new) {
        let was = old.get_mut(&title).and_then(Option::take);
        changes.push(compare(title, was, Some(body)));
    }
    let removed = old.into_iter().filter(|(_, body)| body.is_some());
    changes.extend(removed.map(|(title, body)| compare(title, body, None)));
    changes
}

/// Two texts' differences, as the hunks of a unified diff.
pub fn line_diff(old: &str, new: &str) -> String {
    lines(old, new).unified_diff().context_radius(2).missing_newline_hint(false).to_string()
}

fn lines<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().algorithm(Algorithm::Myers).diff_lines(old, new)
}
