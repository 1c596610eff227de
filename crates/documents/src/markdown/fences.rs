//! Code fences that would hide a document's text: nested ones, and one around the whole of it.
//!
//! CommonMark ends an outer fence at the inner one's close, as in a Markdown template that holds a
//! shell snippet. From there on it takes code for text and text for code.

use std::borrow::Cow;

use crate::text::{Phrase, lines_at};

/// `text` with its inner fences blanked out, at the same offsets. It is left alone unless every
/// fence then closes, since that is the evidence that they were meant to nest.
pub fn flatten(text: &str) -> Cow<'_, str> {
    let mut inner = Vec::new();
    // The outermost fence's mark and indentation, and how many fences are open inside it.
    let mut open: Option<(&str, usize, usize)> = None;
    for (start, line) in lines_at(text) {
        let Some((indent, mark, info)) = fence(line) else { continue };
        match &mut open {
            None => open = Some((mark, indent, 0)),
            Some((outer, margin, _)) if !mark.starts_with(*outer) || indent > *margin + 3 => {}
            Some((_, _, 0)) if info.is_empty() => open = None,
            Some((_, _, depth)) => {
                *depth = if info.is_empty() { *depth - 1 } else { *depth + 1 };
                inner.push(start + indent..start + indent + mark.len());
            }
        }
    }
    if open.is_some() || inner.is_empty() {
        return text.into();
    }
    let (mut flat, mut done) = (String::with_capacity(text.len()), 0);
    for mark in inner {
        flat.extend([&text[done..mark.start], &" ".repeat(mark.len())]);
        done = mark.end;
    }
    (flat + &text[done..]).into()
}

/// A fence line's indentation, mark and language.
fn fence(line: &str) -> Option<(usize, &str, &str)> {
    let body = line.trim_start_matches(' ');
    let symbol = body.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = body.trim_start_matches(symbol);
    let mark = &body[..body.len() - info.len()];
    (mark.len() >= 3 && !info.contains(symbol))
        .then(|| (line.len() - body.len(), mark, info.trim()))
}

/// The language and the inside of a text that is one fence from end to end.
pub fn whole_fence(text: &str) -> Option<(Phrase, &str)> {
    let (opening, rest) = text.trim().strip_prefix("```")?.split_once('\n')?;
    Some((Phrase::of(opening), rest.strip_suffix("```")?.trim_end_matches('`')))
}

/// The inside of a fence that says it holds Markdown, or else all of `text`.
pub fn document(text: &str) -> &str {
    let marked = whole_fence(text).filter(|(language, _)| language.is(&["markdown", "md"]));
    marked.map_or(text, |(_, inside)| inside)
}
