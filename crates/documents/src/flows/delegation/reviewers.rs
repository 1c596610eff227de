//! Reads the reviewers that a delegation plan asks for.

use std::collections::HashSet;

use crate::markdown::plain;
use crate::markdown::source_lines::{SourceLine, SourceLines};
use crate::text::{Phrase, split_comment, without_remarks};

/// The names of the discretionary reviewers under Architecture Review Agents, in lower case and
/// each once.
pub fn read_reviewer_picks(text: &str) -> Vec<String> {
    let document = SourceLines::of(text);
    let section =
        document.sections(|title| title.starts_with_any(&["architecture review"])).concat();
    let entries = discretionary_entries(&section);
    let mut picks: Vec<_> = entries.iter().flat_map(|entry| picked_names(entry)).collect();
    let mut seen = HashSet::new();
    picks.retain(|name| seen.insert(name.clone()));
    picks
}

/// The plain text beside the `Discretionary` label, and that of each list item below the label.
fn discretionary_entries(section: &[SourceLine]) -> Vec<String> {
    for (index, label) in section.iter().enumerate() {
        let Some((name, value)) = label.field() else { continue };
        if !name.starts_with_any(&["discretionary"]) {
            continue;
        }
        let beside = plain(value);
        if Phrase::of(&beside).starts_with_any(&["none", "no", "n a"]) {
            break;
        }
        let mut entries = vec![beside];
        for line in section[index + 1..].iter().filter(|line| !line.is_blank()) {
            let is_below = line.indent() > label.indent() || (line.is_item() && !label.is_item());
            if !is_below {
                break;
            }
            if line.is_item() {
                entries.push(plain(line.item()));
            }
        }
        return entries;
    }
    Vec::new()
}

/// The names before an entry's comment, unless the comment turns those reviewers down.
fn picked_names(entry: &str) -> Vec<String> {
    let entry = without_remarks(entry).as_deref().unwrap_or(entry).to_lowercase();
    let (names, comment) = split_comment(&entry);
    if Phrase::of(comment).starts_with_any(&["not selected", "not needed", "no"]) {
        return Vec::new();
    }
    names
        .split([',', ';'])
        .flat_map(|part| part.split(" and "))
        .map(|name| name.trim_matches([' ', '.', ':']))
        .filter(|name| !matches!(*name, "" | "none") && !name.contains(' '))
        .map(String::from)
        .collect()
}
