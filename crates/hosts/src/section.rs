//! A marked section in a Markdown file. The text around it is the user's.

use std::ops::Range;

use crate::part::Edited;

const BEGIN: &str = "<!-- planlog:begin";
const NOTICE: &str = " (`planlog setup` replaces the text from here to planlog:end) -->";
const END: &str = "<!-- planlog:end -->";

/// What stands before the section, and what stands between its markers.
pub(crate) fn split(text: &str) -> Option<(&str, &str)> {
    let (head, rest) = text.split_once(BEGIN)?;
    Some((head, rest.split_once('\n')?.1.split_once(END)?.0))
}

pub(crate) fn add(text: &str, head: &str, body: &str) -> Edited {
    let section = format!("{BEGIN}{NOTICE}\n{body}{END}\n");
    Ok(match find(text)? {
        Some(old) => format!("{}{section}{}", &text[..old.start], &text[old.end..]),
        None if text.is_empty() => format!("{head}{section}"),
        None if text.ends_with('\n') => format!("{text}\n{section}"),
        None => format!("{text}\n\n{section}"),
    })
}

pub(crate) fn remove(text: &str, head: &str) -> Edited {
    let Some(section) = find(text)? else { return Ok(text.into()) };
    let (before, after) = (&text[..section.start], &text[section.end..]);
    if before == head && after.is_empty() {
        return Ok(String::new());
    }
    let before = if before.ends_with("\n\n") { &before[..before.len() - 1] } else { before };
    Ok(format!("{before}{after}"))
}

/// The section's lines, markers included.
fn find(text: &str) -> Result<Option<Range<usize>>, String> {
    let (mut begins, mut ends, mut offset) = (Vec::new(), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        if line.starts_with(BEGIN) {
            begins.push(offset);
        }
        offset += line.len();
        if line.trim_end() == END {
            ends.push(offset);
        }
    }
    match (&begins[..], &ends[..]) {
        ([], []) => Ok(None),
        (&[begin], &[end]) if begin < end => Ok(Some(begin..end)),
        _ => {
            Err("it needs one planlog:begin line and then one planlog:end line, or neither".into())
        }
    }
}
