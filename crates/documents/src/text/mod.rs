//! Decodes bytes, and answers the small questions that every reader asks about text.

mod conflicts;
mod decode;
mod judgement;
mod phrase;
mod sentence;

use planlog_workflow::{Confidence, Likeness, Unread};
use sha2::{Digest, Sha256};

pub use conflicts::{conflict_line, conflict_sides};
pub use decode::{ReadError, decode};
pub(crate) use judgement::{Scale, clauses, says_none};
pub(crate) use phrase::Phrase;
pub(crate) use sentence::Sentence;

/// Advice, if a line that would not parse has what a word processor puts in for plain characters.
pub fn lookalike_advice(line: &str) -> Option<&'static str> {
    if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        Some("the line has a no-break space, so type its spaces again")
    } else if line.contains(['“', '”', '„', '‘', '’']) {
        Some("the line has curly quotes, so type them again as straight ones")
    } else {
        None
    }
}

/// The SHA-256 of `bytes`, in lower-case hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Sha256::digest(bytes))
}

/// Reads `0.8`, `0,8` or `80%`. A bare 85 is refused, since nothing says that its scale is 100.
pub(crate) fn confidence(text: &str) -> Option<Confidence> {
    let text = text.replace(',', ".");
    match text.strip_suffix('%') {
        Some(percent) => (percent.trim().parse::<f64>().ok()? / 100.0).try_into().ok(),
        None => text.parse().ok(),
    }
}

/// The line, counted from 1, that holds a byte. This takes linear time, so it is for messages.
pub(crate) fn line_number_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The lines that hold these bytes, in order and each once, as lines that were not taken.
pub(crate) fn unread_at(text: &str, mut offsets: Vec<usize>, kind: Likeness) -> Vec<Unread> {
    offsets.sort_unstable();
    let mut unread = Vec::new();
    for ((start, line), number) in lines_with_offsets(text).zip(1..) {
        let next = offsets.get(offsets.partition_point(|&offset| offset < start));
        if next.is_some_and(|&offset| offset <= start + line.len()) {
            unread.push(Unread::new(number, kind, line.trim()));
        }
    }
    unread
}

/// Where `part`, which is a slice of `text`, begins in it.
pub(crate) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The lines of `text` without their line ends, each after its byte offset.
pub(crate) fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_terminator('\n').map(move |line| (offset_in(text, line), line))
}

/// At most the first `limit` characters.
pub(crate) fn first_chars(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

pub(crate) fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

pub(crate) fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Divides `text` after the leading characters that `accepts` is true of.
pub(crate) fn split_while(text: &str, accepts: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !accepts(c)).unwrap_or(text.len()))
}

/// Divides an id before its first digit.
pub(crate) fn split_at_digit(id: &str) -> (&str, &str) {
    split_while(id, |c| !c.is_ascii_digit())
}

/// Divides `text` at its first dash or colon. What follows is empty if it has neither.
pub(crate) fn split_comment(text: &str) -> (&str, &str) {
    let splits =
        [" — ", " – ", " - ", " -- ", ": "].iter().filter_map(|mark| text.split_once(mark));
    splits.min_by_key(|(before, _)| before.len()).unwrap_or((text, ""))
}

/// `text` without its bracketed remarks, or `None` if a bracket is never closed.
pub(crate) fn without_remarks(text: &str) -> Option<String> {
    let mut kept = String::new();
    let mut depth = 0usize;
    for c in text.chars() {
        match c {
            '(' | '[' | '（' => depth += 1,
            ')' | ']' | '）' if depth > 0 => {
                depth -= 1;
                kept.push(' ');
            }
            _ if depth == 0 => kept.push(c),
            _ => {}
        }
    }
    if depth == 0 { Some(kept.trim().into()) } else { None }
}
