//! Reads a document as a flat list of headings, prose and tables, which is all the readers need.

mod asides;
mod fences;
mod inline;
mod parse;
mod sections;
pub mod source_lines;
mod table;

use std::ops::Range;

pub use asides::{Asides, front_matter_len};
pub use fences::{Fence, document, whole_fence};
pub use inline::{Line, plain, unstruck};
pub use parse::parse;
pub use sections::sections;
pub use table::{Row, Table};

use crate::text::{Phrase, first_chars};

/// One part of a document. Lists and quotations are not blocks; their contents are.
#[derive(Debug)]
pub enum Block<'a> {
    Heading(Heading),
    Prose(Prose),
    Table(Table<'a>),
    /// A code block with its fences, as a slice of the document.
    Code(&'a str),
}

/// A heading, with its title as plain text.
#[derive(Debug)]
pub struct Heading {
    pub level: usize,
    pub text: String,
    /// The bytes of the heading's whole lines, with the last line end.
    pub span: Range<usize>,
}

/// A paragraph, or a list item's own text.
#[derive(Debug)]
pub struct Prose {
    /// There is always at least one line.
    pub lines: Vec<Line>,
    /// How many lists the text stands in.
    pub depth: usize,
    /// Absent unless the text opens a list item.
    pub marker: Option<Marker>,
    /// Whether the text follows a box that is ticked.
    pub is_ticked: bool,
}

/// What a list item begins with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    Bullet,
    Number,
}

impl Prose {
    /// The plain text, on one line.
    pub fn text(&self) -> String {
        join_lines(&self.lines)
    }
}

/// Joins wrapped lines with spaces.
pub fn join_lines(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Splits `Label: value`, which may still have its emphasis: `**Label:** value`.
pub fn split_label(text: &str) -> Option<(Phrase, &str)> {
    let (at, colon) = first_chars(text, 60).match_indices([':', '：']).next()?;
    let label = &text[..at];
    // A quoted name is a key of some JSON.
    if label.ends_with('"') {
        return None;
    }
    let value = &text[at + colon.len()..];
    let mut unclosed_emphasis =
        ["**", "__", "*", "_"].into_iter().filter(|mark| label.matches(mark).count() == 1);
    let value = unclosed_emphasis.find_map(|mark| value.strip_prefix(mark)).unwrap_or(value);
    Some((Phrase::of_title(label), value.trim()))
}

/// The Markdown beside `label` on each line of `text` that has it, unless that is empty.
pub fn labelled_values<'t>(text: &'t str, label: &str) -> impl Iterator<Item = &'t str> {
    let named = text.lines().filter_map(split_label).filter(move |(name, _)| name.is_any(&[label]));
    named.map(|(_, value)| value).filter(|value| !value.is_empty())
}

/// The headings among `blocks`, with their positions.
pub fn headings<'b>(blocks: &'b [Block]) -> impl Iterator<Item = (usize, &'b Heading)> {
    blocks.iter().enumerate().filter_map(|(index, block)| match block {
        Block::Heading(heading) => Some((index, heading)),
        _ => None,
    })
}

/// The blocks below the heading at `index`, up to the next one of the same or a higher level.
pub fn blocks_under<'b, 'a>(blocks: &'b [Block<'a>], index: usize) -> &'b [Block<'a>] {
    let Some([Block::Heading(own), rest @ ..]) = blocks.get(index..) else { return &[] };
    let end = headings(rest).find(|(_, next)| next.level <= own.level);
    &rest[..end.map_or(rest.len(), |(end, _)| end)]
}

/// Where the heading at `index` and all below it stand in `text`.
pub fn section_span(text: &str, blocks: &[Block], index: usize) -> Range<usize> {
    let start_of = |index: usize| match blocks.get(index) {
        Some(Block::Heading(heading)) => heading.span.start,
        _ => text.len(),
    };
    start_of(index)..start_of(index + 1 + blocks_under(blocks, index).len())
}

/// The body of the highest heading whose title is wanted; the first, if there are several. It
/// is empty if there is none.
pub fn section<'b, 'a>(
    blocks: &'b [Block<'a>],
    wanted: impl Fn(&Phrase) -> bool,
) -> &'b [Block<'a>] {
    let found = headings(blocks).filter(|(_, heading)| wanted(&Phrase::of_title(&heading.text)));
    // A level-1 heading is more often the document's title than a section.
    let best = found.min_by_key(|(_, heading)| (heading.level == 1, heading.level));
    match best {
        Some((index, _)) => blocks_under(blocks, index),
        None => &[],
    }
}

/// The tables among `blocks`.
pub fn tables<'b, 'a>(blocks: &'b [Block<'a>]) -> impl Iterator<Item = &'b Table<'a>> {
    blocks.iter().filter_map(|block| match block {
        Block::Table(table) => Some(table),
        _ => None,
    })
}

/// The paragraphs and list items among `blocks`.
pub fn prose<'b>(blocks: &'b [Block]) -> impl Iterator<Item = &'b Prose> {
    blocks.iter().filter_map(|block| match block {
        Block::Prose(prose) => Some(prose),
        _ => None,
    })
}
