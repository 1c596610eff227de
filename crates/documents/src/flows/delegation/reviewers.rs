//! Reads the reviewers that a delegation plan asks for.

use std::collections::HashSet;

use planlog_workflow::{MAX_ROLES, Pick};

use super::agents::{is_nobody, paragraph};
use crate::markdown::plain;
use crate::markdown::source_lines::{SourceLine, SourceLines};
use crate::text::{Phrase, split_comment, without_remarks};

/// The discretionary reviewers under Architecture Review Agents, each once and with its name in
/// lower case.
pub fn read_reviewer_picks(text: &str) -> Vec<Pick> {
    let document = SourceLines::of(text);
    let section =
        document.sections(|title| title.starts_with_any(&["architecture review"])).concat();
    let entries = discretionary_entries(&section);
    let mut picks: Vec<_> = entries.iter().flat_map(|entry| picks_in(entry)).collect();
    let mut seen = HashSet::new();
    picks.retain(|pick| seen.insert(pick.name.clone()));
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
            } else if let [_, .., wrapped] = &mut entries[..] {
                wrapped.push(' ');
                wrapped.push_str(&plain(line.text.trim()));
            }
        }
        return entries;
    }
    Vec::new()
}

/// The reviewers before an entry's comment, unless the comment turns them down. Their reason is
/// the comment, or else a remark in brackets.
fn picks_in(entry: &str) -> Vec<Pick> {
    let bare = without_remarks(entry).as_deref().unwrap_or(entry).to_lowercase();
    let (names, comment) = split_comment(&bare);
    if Phrase::of(comment).starts_with_any(&["not selected", "not needed", "no"]) {
        return Vec::new();
    }
    let mut picks = Vec::new();
    for name in names.split([',', ';']).flat_map(|part| part.split(" and ")).take(MAX_ROLES) {
        let name = name.trim_matches([' ', '.', ':']);
        if !is_nobody(name) && !name.contains(' ') {
            let reason =
                if comment.is_empty() { remark_on(name, entry) } else { split_comment(entry).1 };
            picks.push(Pick { reason: paragraph(reason, &[]), ..Pick::named(name) });
        }
    }
    picks
}

/// The text in the brackets that follow `name` in `entry`. It is empty if there are none.
fn remark_on<'e>(name: &str, entry: &'e str) -> &'e str {
    for part in entry.split(')') {
        if let Some((before, remark)) = part.split_once('(')
            && before.trim_end().to_lowercase().ends_with(name)
        {
            return remark;
        }
    }
    ""
}
