//! Finds what is never a document's content: its front matter and its comments.

use std::borrow::Cow;
use std::ops::Range;

use super::fences::Fence;
use crate::text::lines_with_offsets;

const OPEN: &str = "<!--";
const CLOSE: &str = "-->";

/// The bytes of a text's front matter and HTML comments, in order.
#[derive(Default)]
pub struct Asides(Vec<Range<usize>>);

impl Asides {
    /// The fences of `text` must not be nested, since a comment inside one is only code.
    pub fn of(text: &str) -> Self {
        let mut done = front_matter_len(text);
        let mut ranges = Vec::new();
        if done > 0 {
            ranges.push(0..done);
        }
        let closes: Vec<_> = text.match_indices(CLOSE).map(|(at, _)| at + CLOSE.len()).collect();
        let breaks: Vec<_> = paragraph_breaks(text).collect();
        let mut open_fence: Option<Fence> = None;
        for (start, line) in lines_with_offsets(text) {
            if let Some(opener) = &open_fence {
                if Fence::on(line.trim_start()).is_some_and(|fence| fence.closes(opener)) {
                    open_fence = None;
                }
                continue;
            }
            if start >= done {
                open_fence = Fence::opened_by(line);
                if open_fence.is_some() {
                    continue;
                }
            }
            let indent = line.len() - line.trim_start().len();
            for column in openings(line) {
                let at = start + column;
                if at < done {
                    continue;
                }
                let close = first_after(&closes, at);
                let paragraph_end = first_after(&breaks, at).unwrap_or(text.len());
                done = match close {
                    // A comment that begins after other text must end within its paragraph.
                    Some(close) if column == indent || close <= paragraph_end => close,
                    // A mark that is never closed must not hide the rest of the document.
                    None if column == indent => at + OPEN.len(),
                    _ => continue,
                };
                ranges.push(at..done);
            }
        }
        Self(ranges)
    }

    /// The `line` that begins at the offset `start`, without the asides at its two ends. A comment
    /// in the middle stays, and is taken out with the other inline markup.
    pub fn trim<'t>(&self, start: usize, line: &'t str) -> &'t str {
        let mut kept = 0..line.len();
        while let Some(aside) =
            self.around(start + kept.end - line[kept.clone()].trim_start().len())
            && !kept.is_empty()
        {
            let after = line.get(aside.end - start..).unwrap_or("");
            kept.start = line.len() - after.trim_start().len();
        }
        while let Some(last) = line[kept.clone()].trim_end().len().checked_sub(1)
            && let Some(aside) = self.around(start + kept.start + last)
        {
            kept.end = aside.start.saturating_sub(start).max(kept.start);
        }
        &line[kept]
    }

    /// `text` with white space for each aside that a Markdown parser would take for a block, at the
    /// same offsets.
    pub fn blank<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut blanked = Cow::Borrowed(text);
        for aside in &self.0 {
            let before = text[..aside.start].trim_end_matches([' ', '\t']);
            if before.is_empty() || before.ends_with('\n') {
                // Spaces would indent whatever follows on the same line, and so make it code.
                blanked.to_mut().replace_range(aside.clone(), &"\n".repeat(aside.len()));
            }
        }
        blanked
    }

    fn around(&self, offset: usize) -> Option<&Range<usize>> {
        let index = self.0.partition_point(|aside| aside.end <= offset);
        self.0.get(index).filter(|aside| aside.contains(&offset))
    }
}

fn first_after(offsets: &[usize], at: usize) -> Option<usize> {
    offsets.get(offsets.partition_point(|&offset| offset <= at)).copied()
}

fn paragraph_breaks(text: &str) -> impl Iterator<Item = usize> {
    lines_with_offsets(text).filter(|(_, line)| line.trim().is_empty()).map(|(start, _)| start)
}

/// Where comments open in `line`, outside its code spans.
fn openings(line: &str) -> Vec<usize> {
    let mut found = Vec::new();
    let mut ticks = 0;
    let mut counted = 0;
    for (at, _) in line.match_indices(OPEN) {
        ticks += line[counted..at].matches('`').count();
        counted = at;
        if ticks % 2 == 0 {
            found.push(at);
        }
    }
    found
}

/// The bytes of YAML front matter at the start of `text`, or 0 if there is none.
///
/// pulldown-cmark's own option would also take any later pair of rules for front matter.
pub fn front_matter_len(text: &str) -> usize {
    let mut lines = lines_with_offsets(text).skip_while(|(_, line)| line.trim().is_empty());
    if lines.next().is_none_or(|(_, line)| line.trim_end() != "---") {
        return 0;
    }
    let mut has_key = false;
    for (start, line) in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return if has_key { start + line.len() } else { 0 };
        }
        let is_key = line.split_once(':').is_some_and(|(key, _)| !key.contains(['*', '#', '|']));
        if !is_key && !has_key && !line.starts_with('#') {
            break;
        }
        has_key |= is_key;
    }
    0
}
