//! Removes code fences that would hide a document's text: nested ones, and one around the whole.
//!
//! A Markdown parser ends an outer fence at the inner one's close, as in a template that holds a
//! shell snippet. From there on the parser takes code for text and text for code.

use std::borrow::Cow;
use std::ops::Range;

use super::source_lines::without_marker;
use crate::text::{Phrase, lines_with_offsets, split_while};

/// `text` with its inner fences blanked out, at the same offsets. The text is left alone unless
/// every fence then closes, since that is the evidence that the fences were meant to nest.
pub fn flatten(text: &str) -> Cow<'_, str> {
    let mut flat = Cow::Borrowed(text);
    for mark in inner_marks(text) {
        let spaces = " ".repeat(mark.len());
        flat.to_mut().replace_range(mark, &spaces);
    }
    flat
}

/// The bytes of the marks of nested fences. There are none if a fence is left open.
fn inner_marks(text: &str) -> Vec<Range<usize>> {
    let mut marks = Vec::new();
    let mut outermost: Option<Fence> = None;
    let mut open_inside = 0;
    for (start, line) in lines_with_offsets(text) {
        let Some(fence) = Fence::on(line) else { continue };
        let Some(outer) = &outermost else {
            outermost = Some(fence);
            continue;
        };
        let could_end_outer =
            fence.mark.starts_with(outer.mark) && fence.indent <= outer.indent + 3;
        if !could_end_outer {
            continue;
        }
        if !fence.language.is_empty() {
            open_inside += 1;
        } else if open_inside > 0 {
            open_inside -= 1;
        } else {
            outermost = None;
            continue;
        }
        let mark_start = start + fence.indent;
        marks.push(mark_start..mark_start + fence.mark.len());
    }
    if outermost.is_some() { Vec::new() } else { marks }
}

/// A line that opens or closes a code block.
pub struct Fence<'a> {
    indent: usize,
    /// The run of backticks or tildes.
    pub mark: &'a str,
    pub language: &'a str,
}

impl<'a> Fence<'a> {
    /// Whether this line ends the block that `opener` began.
    pub fn closes(&self, opener: &Self) -> bool {
        self.language.is_empty() && self.mark.starts_with(opener.mark)
    }

    pub fn is_at_margin(&self) -> bool {
        self.indent == 0
    }

    /// As [`Self::on`], but at any indentation, and also right after a list's marker.
    pub fn opened_by(line: &'a str) -> Option<Self> {
        Self::on(without_marker(line))
    }

    pub fn on(line: &'a str) -> Option<Self> {
        let (indent, body) = split_while(line, |c| c == ' ');
        let symbol = body.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let (mark, language) = split_while(body, |c| c == symbol);
        if mark.len() < 3 || language.contains(symbol) {
            return None;
        }
        Some(Self { indent: indent.len(), mark, language: language.trim() })
    }
}

/// The language and the inside of a text that is one fence from end to end.
pub fn whole_fence(text: &str) -> Option<(Phrase, &str)> {
    let (opening, rest) = text.trim().strip_prefix("```")?.split_once('\n')?;
    Some((Phrase::of(opening), rest.strip_suffix("```")?.trim_end_matches('`')))
}

/// The inside of a fence that says it holds Markdown, or else all of `text`.
pub fn document(text: &str) -> &str {
    match whole_fence(text) {
        Some((language, inside)) if language.is_any(&["markdown", "md"]) => inside,
        _ => text,
    }
}
