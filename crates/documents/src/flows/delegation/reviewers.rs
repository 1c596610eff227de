//! The reviewers that a delegation plan asks for.

use std::collections::HashSet;

use crate::markdown::outline::{Outline, SourceLine};
use crate::markdown::plain;
use crate::text::{Phrase, split_comment, without_remarks};

/// The discretionary picks under Architecture Review Agents.
pub fn read_reviewer_picks(text: &str) -> Vec<String> {
    let outline = Outline::of(text);
    let section = outline.sections(|title| title.starts(&["architecture review"])).concat();
    let is_label =
        |line: &SourceLine| line.field().is_some_and(|(it, _)| it.starts(&["discretionary"]));
    let Some(at) = section.iter().position(is_label) else { return Vec::new() };
    let (label, first) = (section[at], plain(section[at].field().map_or("", |field| field.1)));
    if Phrase::of(&first).starts(&["none", "no", "n a"]) {
        return Vec::new();
    }
    let below = section[at + 1..].iter().filter(|line| !line.is_blank());
    let inside =
        |line: &&SourceLine| line.indent() > label.indent() || (line.is_item() && !label.is_item());
    let items =
        below.take_while(inside).filter(|line| line.is_item()).map(|line| plain(line.item()));
    let mut picks = Vec::new();
    for entry in std::iter::once(first).chain(items) {
        let entry = without_remarks(&entry).unwrap_or(entry).to_lowercase();
        let (names, comment) = split_comment(&entry);
        if Phrase::of(comment).starts(&["not selected", "not needed", "no"]) {
            continue;
        }
        let names = names.split([',', ';']).flat_map(|part| part.split(" and "));
        let names = names.map(|name| name.trim_matches([' ', '.', ':']));
        let is_name = |name: &&str| !matches!(*name, "" | "none") && !name.contains(' ');
        picks.extend(names.filter(is_name).map(String::from));
    }
    let mut seen = HashSet::new();
    picks.retain(|name| seen.insert(name.clone()));
    picks
}
