//! Sets aside a list's front matter, comments and fences.
//!
//! Lists are indented too freely for a Markdown parser, which takes a deep box for code. So a fence
//! counts at any indentation, and ends at the next bare mark that is at least as long.

use crate::markdown::source_lines::SourceLine;
use crate::markdown::{self, Asides, Fence};
use crate::text::{lines_with_offsets, offset_in};

/// A document's lines, by whether they are its own.
#[derive(Default)]
pub struct Content<'a> {
    /// The lines that are the document's own. A fence or a comment leaves a blank line.
    pub lines: Vec<SourceLine<'a>>,
    /// The lines inside each fence.
    pub fences: Vec<Vec<SourceLine<'a>>>,
    /// The lines that may be hidden by mistake, by fences that do not pair up.
    pub doubtful: Vec<SourceLine<'a>>,
}

impl<'a> Content<'a> {
    pub fn of(text: &'a str) -> Self {
        let body = markdown::document(text.trim_start_matches('\u{feff}'));
        let asides = Asides::of(body);
        let all: Vec<_> = lines_with_offsets(body)
            .map(|(start, written)| SourceLine {
                start: offset_in(text, written),
                text: asides.trim(start, written).trim_end(),
                written,
                fenced: false,
            })
            .collect();

        let mut content = Self::default();
        let mut are_fences_uneven = false;
        let mut rest = all.as_slice();
        while let [line, tail @ ..] = rest {
            rest = tail;
            if let Some(opener) = Fence::opened_by(line.text) {
                let end = tail.iter().position(|line| {
                    rival(line, &opener).is_some_and(|fence| fence.language.is_empty())
                });
                let inside = &tail[..end.unwrap_or(tail.len())];
                // The mark that ended this fence was meant for one inside it, so from here on a
                // bare mark that seems to open a fence may be meant to close one.
                let is_nested = inside.iter().any(|line| rival(line, &opener).is_some());
                are_fences_uneven |= is_nested;
                if end.is_none() || is_nested || (are_fences_uneven && opener.language.is_empty()) {
                    content.doubtful.extend(inside);
                }
                content.fences.push(inside.to_vec());
                content.lines.push(SourceLine { text: "", ..*line });
                rest = tail.get(inside.len() + 1..).unwrap_or_default();
            } else {
                content.lines.push(*line);
            }
        }
        content
    }
}

/// The fence on `line`, if its mark is long enough to end the one that `opener` began.
fn rival<'a>(line: &SourceLine<'a>, opener: &Fence) -> Option<Fence<'a>> {
    Fence::on(line.text.trim_start()).filter(|fence| fence.mark.starts_with(opener.mark))
}
