//! Reads a document line by line, for plans that hold prompts.
//!
//! Prompts leave fences unbalanced, and a Markdown parser would then take the rest of the plan for
//! code. Here only the fences and headings at the left margin count.

use super::asides::Asides;
use super::fences::{Fence, document, flatten};
use super::{plain, split_label};
use crate::text::{Phrase, lines_with_offsets, offset_in, split_while, starts_with_digit};

/// A document's lines.
pub struct SourceLines<'a> {
    text: &'a str,
    pub lines: Vec<SourceLine<'a>>,
    /// A fence is never closed, so any of the others may be paired wrongly.
    pub has_open_fence: bool,
}

/// One line, without its line end.
#[derive(Clone, Copy)]
pub struct SourceLine<'a> {
    /// The byte offset in the document.
    pub start: usize,
    /// The line's content, which leaves out front matter and comments.
    pub text: &'a str,
    /// The whole line, for quoting it.
    pub written: &'a str,
    /// The line is part of a fence that opens and closes at the margin.
    pub fenced: bool,
}

/// A heading such as `### Task 2: Title`.
pub struct TaskHeading {
    pub level: usize,
    /// The task's number, without leading zeros.
    pub id: String,
    pub title: String,
}

impl<'a> SourceLines<'a> {
    /// The lines of `text`. Those of its front matter and comments are blank.
    pub fn of(text: &'a str) -> Self {
        let body = document(text);
        let skipped = offset_in(text, body);
        let unnested = flatten(body);
        let asides = Asides::of(&unnested);
        let mut lines = Vec::new();
        let mut open_fence: Option<(usize, Fence)> = None;
        for (start, unnested_line) in lines_with_offsets(&unnested) {
            let written = &body[start..start + unnested_line.len()];
            let text = asides.trim(start, written);
            lines.push(SourceLine { start: skipped + start, text, written, fenced: false });
            let fence =
                Fence::on(unnested_line).filter(|fence| fence.is_at_margin() && !text.is_empty());
            match (&open_fence, fence) {
                (None, Some(fence)) => open_fence = Some((lines.len() - 1, fence)),
                (Some((first, opener)), Some(fence)) if fence.closes(opener) => {
                    for line in &mut lines[*first..] {
                        line.fenced = true;
                    }
                    open_fence = None;
                }
                _ => {}
            }
        }
        Self { text, lines, has_open_fence: open_fence.is_some() }
    }

    /// Each section whose title is wanted, from its heading on. A task's heading ends any section.
    pub fn sections(&self, wanted: impl Fn(&Phrase) -> bool) -> Vec<&[SourceLine<'a>]> {
        let mut sections = Vec::new();
        let mut rest = self.lines.as_slice();
        while let [first, tail @ ..] = rest {
            let mut length = 1;
            if let Some((level, title)) = first.heading()
                && wanted(&Phrase::of_title(&title))
            {
                length += tail.iter().take_while(|line| !line.ends_section(level)).count();
                sections.push(&rest[..length]);
            }
            rest = &rest[length..];
        }
        sections
    }

    /// The text of a run of this document's lines.
    pub fn source(&self, lines: &[SourceLine]) -> &'a str {
        match (lines.first(), lines.last()) {
            (Some(first), Some(last)) => &self.text[first.start..last.start + last.written.len()],
            _ => "",
        }
    }
}

impl<'a> SourceLine<'a> {
    /// The width of the leading white space, in which a tab counts as four.
    pub fn indent(&self) -> usize {
        let margin = self.text.chars().take_while(|c| c.is_whitespace());
        margin.map(|c| if c == '\t' { 4 } else { 1 }).sum()
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// The level and the plain title, if the line is a heading at the margin.
    pub fn heading(&self) -> Option<(usize, String)> {
        if self.is_at_margin() { self.heading_anywhere() } else { None }
    }

    /// The task that the line opens, if it is a task's heading at the margin.
    pub fn task(&self) -> Option<TaskHeading> {
        if self.is_at_margin() { self.task_anywhere() } else { None }
    }

    /// As [`Self::task`], but the line may be indented or inside a fence.
    pub fn task_anywhere(&self) -> Option<TaskHeading> {
        const MARKS: [char; 7] = [':', '：', '.', '-', '–', '—', ')'];
        let (level, title) = self.heading_anywhere()?;
        let (id, rest) = numbered(title.trim_start_matches(|c: char| !c.is_alphabetic()), "task")?;
        let rest = rest.trim_start();
        // `Task 2 results` is about a task, and opens none.
        if !rest.is_empty() && !rest.starts_with(MARKS) && !rest.starts_with(['(', '[']) {
            return None;
        }
        Some(TaskHeading { level, id, title: rest.trim_start_matches(MARKS).trim().into() })
    }

    /// The text after any list marker.
    pub fn item(&self) -> &'a str {
        without_marker(self.text)
    }

    pub fn is_item(&self) -> bool {
        self.item() != self.text.trim()
    }

    /// The label of `- **Label**: value`, and the value's Markdown.
    pub fn field(&self) -> Option<(Phrase, &'a str)> {
        split_label(self.item())
    }

    fn is_at_margin(&self) -> bool {
        !self.fenced && self.indent() < 2
    }

    fn heading_anywhere(&self) -> Option<(usize, String)> {
        let (hashes, title) = split_while(self.text.trim(), |c| c == '#');
        if hashes.is_empty() {
            return None;
        }
        Some((hashes.len(), plain(title.trim_end_matches('#'))))
    }

    fn ends_section(&self, level: usize) -> bool {
        self.heading().is_some_and(|(own_level, _)| own_level <= level) || self.task().is_some()
    }
}

/// The text of `line` after any list marker.
pub(super) fn without_marker(line: &str) -> &str {
    let text = line.trim();
    let (number, rest) = split_while(text, |c| c.is_ascii_digit());
    let marks: &[char] = if number.is_empty() { &['-', '*', '+', '•'] } else { &['.', ')'] };
    match rest.strip_prefix(marks) {
        Some(item) if item.starts_with(char::is_whitespace) => item.trim_start(),
        _ => text,
    }
}

/// Divides `Task 02: x`, given the `word` `task`, into the id `2` and the rest `: x`. An id may
/// have letters and dots too, as `2b` does.
pub fn numbered<'t>(text: &'t str, word: &str) -> Option<(String, &'t str)> {
    let (first, rest) = text.split_at_checked(word.len())?;
    if !first.eq_ignore_ascii_case(word) {
        return None;
    }
    let rest = rest.trim_start_matches([' ', '#', '-']);
    let (id, _) = split_while(rest, |c| c.is_ascii_alphanumeric() || c == '.');
    let id = id.trim_end_matches('.');
    if !starts_with_digit(id) || id.len() > 12 {
        return None;
    }
    let without_zeros = match id.parse::<u32>() {
        Ok(number) => number.to_string(),
        Err(_) => id.into(),
    };
    Some((without_zeros, &rest[id.len()..]))
}
