//! Bytes into text, and the small questions that every reader asks about text.

use std::borrow::Cow;

use planlog_workflow::Confidence;
use sha2::{Digest, Sha256};

use crate::Unreadable;

/// The text of a file, with LF line ends, and without a byte-order mark or a terminal's colours.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Unreadable> {
    let (mut text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if text.contains("\u{1b}[") {
        // Line by line, so that a sequence that never ends cannot take the rest with it.
        let lines = text.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
        text = lines.collect::<Vec<_>>().join("\n").into();
    }
    // UTF-16 with no byte-order mark is often valid UTF-8, in which every other byte is NUL.
    let suspect = |c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER);
    match text.find(suspect) {
        None => Ok(text),
        Some(offset) => Err(Unreadable(format!(
            "line {} is not {} text; save the file as UTF-8",
            line_at(&text, offset),
            encoding.name()
        ))),
    }
}

/// The line, counted from 1, on which the first unresolved git conflict begins.
pub fn conflict_line(text: &str) -> Option<usize> {
    let marks = |line: &str, marker: &str| {
        line.strip_prefix(marker).is_some_and(|label| label.is_empty() || label.starts_with(' '))
    };
    let (mut opened, mut divided) = (None, false);
    for (index, line) in text.lines().enumerate() {
        if marks(line, "<<<<<<<") && !divided {
            opened = Some(index + 1);
        } else if line.trim_end() == "=======" {
            divided = opened.is_some();
        } else if divided && marks(line, ">>>>>>>") {
            return opened;
        }
    }
    None
}

/// Advice, if a line that would not parse has what a word processor puts in for plain characters.
pub fn lookalike(line: &str) -> Option<&'static str> {
    if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        Some("the line has a no-break space, so type its spaces again")
    } else {
        line.contains(['“', '”', '„', '‘', '’'])
            .then_some("the line has curly quotes, so type them again as straight ones")
    }
}

/// In lower-case hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Sha256::digest(bytes))
}

/// `0.8`, `0,8` or `80%`. A bare 85 is refused, since nothing says that its scale is 100.
pub(crate) fn confidence(text: &str) -> Option<Confidence> {
    let text = text.replace(',', ".");
    match text.strip_suffix('%') {
        Some(percent) => (percent.trim().parse::<f64>().ok()? / 100.0).try_into().ok(),
        None => text.parse().ok(),
    }
}

/// The line, counted from 1, that holds a byte. This takes linear time, so it is for messages.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// Where `part`, which is a slice of `text`, begins in it.
pub(crate) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The lines of `text` with their offsets.
pub(crate) fn lines_at(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, line.trim_end_matches('\n')))
    })
}

/// At most the first `limit` characters.
pub(crate) fn head(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

pub(crate) fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

pub(crate) fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Divides an id before its first digit.
pub(crate) fn split_at_digit(id: &str) -> (&str, &str) {
    id.split_at(id.find(|c: char| c.is_ascii_digit()).unwrap_or(id.len()))
}

/// Divides `text` at its first dash or colon. What follows is empty if it has neither.
pub(crate) fn split_comment(text: &str) -> (&str, &str) {
    let splits = [" — ", " – ", " - ", " -- ", ": "].iter().filter_map(|it| text.split_once(it));
    splits.min_by_key(|(before, _)| before.len()).unwrap_or((text, ""))
}

/// `text` without its bracketed remarks, or `None` if a bracket is never closed.
pub(crate) fn without_remarks(text: &str) -> Option<String> {
    let (mut kept, mut depth) = (String::new(), 0usize);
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
    (depth == 0).then(|| kept.trim().into())
}

/// The opening words of a title, label or value, for matching whatever their letter case and
/// punctuation. Patterns are lower-case words with one space between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Phrase(String);

impl Phrase {
    const MAX_CHARS: usize = 200;

    pub fn of(text: &str) -> Self {
        let text = head(text, Self::MAX_CHARS).to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Self(words.collect::<Vec<_>>().join(" "))
    }

    /// The words of a heading or column's name, without numbering or remarks.
    pub fn of_title(text: &str) -> Self {
        let text = head(text, Self::MAX_CHARS);
        let whole = Self::of(without_remarks(text).as_deref().unwrap_or(text));
        let numbering = |word: &&str| {
            starts_with_digit(word)
                || matches!(*word, "section" | "part" | "appendix")
                || word.chars().all(|c| matches!(c, 'i' | 'v' | 'x'))
                || word.len() == 1
        };
        Self(whole.words().skip_while(numbering).collect::<Vec<_>>().join(" "))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split_terminator(' ')
    }

    pub fn is(&self, patterns: &[&str]) -> bool {
        patterns.contains(&self.as_str())
    }

    pub fn starts(&self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| begins(&self.0, pattern))
    }

    pub fn has(&self, patterns: &[&str]) -> bool {
        let later = self.0.match_indices(' ').map(|(space, _)| &self.0[space + 1..]);
        let mut tails = std::iter::once(self.as_str()).chain(later);
        tails.any(|tail| patterns.iter().any(|pattern| begins(tail, pattern)))
    }

    /// The value of the first entry with a pattern that these words start with.
    pub fn pick<T: Copy>(&self, entries: &[(T, &[&str])]) -> Option<T> {
        entries.iter().find(|(_, patterns)| self.starts(patterns)).map(|(value, _)| *value)
    }
}

fn begins(words: &str, pattern: &str) -> bool {
    words.strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}
