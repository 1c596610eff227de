//! A document line by line. Prompts leave fences unbalanced, and CommonMark would then take the
//! rest of the plan for code; here only the margin counts.

use crate::markdown::{labelled, plain};
use crate::text::{Phrase, lines_at};

pub struct Outline<'a> {
    pub text: &'a str,
    pub lines: Vec<SourceLine<'a>>,
}

#[derive(Clone, Copy)]
pub struct SourceLine<'a> {
    pub start: usize,
    pub text: &'a str,
    /// It is part of a fence that opens and closes at the margin.
    pub fenced: bool,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut lines: Vec<_> =
            lines_at(text).map(|(start, text)| SourceLine { start, text, fenced: false }).collect();
        let mut open: Option<(usize, &str)> = None;
        for index in 0..lines.len() {
            let line = lines[index].text.trim_end();
            let info = line.trim_start_matches(['`', '~']);
            let mark = &line[..line.len() - info.len()];
            match open {
                None if mark.len() >= 3 && !info.contains('`') => open = Some((index, mark)),
                Some((first, opener)) if info.is_empty() && mark.starts_with(opener) => {
                    lines[first..=index].iter_mut().for_each(|line| line.fenced = true);
                    open = None;
                }
                _ => {}
            }
        }
        Self { text, lines }
    }

    /// Each section whose title is wanted, from its heading on.
    pub fn sections(&self, wanted: impl Fn(&Phrase) -> bool) -> Vec<&[SourceLine<'a>]> {
        let (mut sections, mut rest) = (Vec::new(), &self.lines[..]);
        while let [first, tail @ ..] = rest {
            let mut length = 1;
            if let Some((level, title)) = first.heading()
                && wanted(&Phrase::of_title(&title))
            {
                let inside = |line: &&SourceLine| {
                    line.heading().is_none_or(|(next, _)| next > level) && line.task().is_none()
                };
                length += tail.iter().take_while(inside).count();
                sections.push(&rest[..length]);
            }
            rest = &rest[length..];
        }
        sections
    }

    pub fn source(&self, lines: &[SourceLine]) -> &'a str {
        let ends = lines.first().zip(lines.last());
        ends.map_or("", |(first, last)| &self.text[first.start..last.start + last.text.len()])
    }
}

impl<'a> SourceLine<'a> {
    pub fn indent(&self) -> usize {
        let margin = self.text.chars().take_while(|c| c.is_whitespace());
        margin.map(|c| if c == '\t' { 4 } else { 1 }).sum()
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Its level and title, if it is a heading at the margin.
    pub fn heading(&self) -> Option<(usize, String)> {
        self.hashed().filter(|_| !self.fenced && self.indent() < 2)
    }

    fn hashed(&self) -> Option<(usize, String)> {
        let text = self.text.trim();
        let title = text.trim_start_matches('#');
        let level = text.len() - title.len();
        (level > 0).then(|| (level, plain(title.trim_end_matches('#'))))
    }

    /// The level, id and title of `### Task 2: Title`, wherever it stands.
    pub fn task_like(&self) -> Option<(usize, String, String)> {
        let (level, title) = self.hashed()?;
        let (id, rest) = numbered(title.trim_start_matches(|c: char| !c.is_alphabetic()), "task")?;
        let marks = [':', '：', '.', '-', '–', '—', ')'];
        let rest = rest.trim_start();
        (rest.is_empty() || rest.starts_with(marks) || rest.starts_with(['(', '[']))
            .then(|| (level, id, rest.trim_start_matches(marks).trim().into()))
    }

    pub fn task(&self) -> Option<(usize, String, String)> {
        self.task_like().filter(|_| !self.fenced && self.indent() < 2)
    }

    /// The text after any list marker.
    pub fn item(&self) -> &'a str {
        let text = self.text.trim();
        let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let marks: &[char] =
            if after_number == text { &['-', '*', '+', '•'] } else { &['.', ')'] };
        let item =
            after_number.strip_prefix(marks).filter(|it| it.starts_with(char::is_whitespace));
        item.map_or(text, str::trim_start)
    }

    pub fn is_item(&self) -> bool {
        self.item() != self.text.trim()
    }

    /// The label of `- **Label**: value`, and the value's Markdown.
    pub fn field(&self) -> Option<(Phrase, &'a str)> {
        labelled(self.item())
    }
}

/// Divides `Task 02b: x`, given `task`, into `2b` and `: x`.
pub fn numbered<'t>(text: &'t str, word: &str) -> Option<(String, &'t str)> {
    let rest = text.get(word.len()..).filter(|_| text[..word.len()].eq_ignore_ascii_case(word))?;
    let rest = rest.trim_start_matches([' ', '#', '-']);
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '.').unwrap_or(rest.len());
    let id = rest[..end].trim_end_matches('.');
    let short = id.parse::<u32>().map_or_else(|_| id.into(), |number| number.to_string());
    (crate::text::starts_with_digit(id) && id.len() <= 12).then(|| (short, &rest[id.len()..]))
}
