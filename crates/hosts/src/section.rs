//! A marked section in a Markdown file. The text around the section is the user's.

use std::ops::Range;

use crate::error::Malformed;

const BEGIN: &str = "<!-- planlog:begin";
const NOTICE: &str = " (`planlog setup` replaces the text from here to planlog:end) -->";
const END: &str = "<!-- planlog:end -->";

/// What stands before the section, and what stands between its markers.
pub(crate) fn split(text: &str) -> Option<(&str, &str)> {
    let (head, rest) = text.split_once(BEGIN)?;
    let (_notice, rest) = rest.split_once('\n')?;
    let (body, _) = rest.split_once(END)?;
    Some((head, body))
}

/// Replaces the section, or appends a section if the text has none. An empty text gets `head`
/// first.
pub(crate) fn add(text: &str, head: &str, body: &str) -> Result<String, Malformed> {
    let section = format!("{BEGIN}{NOTICE}\n{body}{END}\n");
    Ok(match find(text)? {
        Some(old) => format!("{}{section}{}", &text[..old.start], &text[old.end..]),
        None if text.is_empty() => format!("{head}{section}"),
        None if text.ends_with('\n') => format!("{text}\n{section}"),
        None => format!("{text}\n\n{section}"),
    })
}

/// Takes the section out. If only `head` would be left, the result is empty.
pub(crate) fn remove(text: &str, head: &str) -> Result<String, Malformed> {
    let Some(section) = find(text)? else { return Ok(text.into()) };
    let mut before = &text[..section.start];
    let after = &text[section.end..];
    if before == head && after.is_empty() {
        return Ok(String::new());
    }
    // The blank line that `add` put before the section goes with the section.
    if before.ends_with("\n\n") {
        before = &before[..before.len() - 1];
    }
    Ok(format!("{before}{after}"))
}

/// The byte range of the section's lines, markers included.
fn find(text: &str) -> Result<Option<Range<usize>>, Malformed> {
    let mut begins = Vec::new();
    let mut ends = Vec::new();
    let mut offset = 0;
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
        _ => Err(Malformed::Markers),
    }
}
