//! Divides a document into blocks.
//!
//! pulldown-cmark decides what is a heading, a list item, a fence or a comment. Table rows are
//! split here, because that parser ends a table at a blank line and silently drops surplus cells.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::asides::Asides;
use super::{Block, Heading, Marker, Prose, document, fences, inline, plain, table};
use crate::text::{lines_with_offsets, offset_in};

/// The markers of pasted text, and Markdown of as many bytes, so that offsets stay true.
const PASTED_MARKERS: [(&str, &str); 5] =
    [("#\u{a0}", "#  "), ("-\u{a0}", "-  "), ("*\u{a0}", "*  "), (".\u{a0}", ".  "), ("•", "-  ")];

/// The blocks of a document, without its front matter and comments. Every offset in them is one in `text`.
pub fn parse(text: &str) -> Vec<Block<'_>> {
    let body = document(text);
    let skipped = offset_in(text, body);
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    let unnested = fences::flatten(body);
    let asides = Asides::of(&unnested);
    let mut flat = asides.blank(&unnested);
    let mut scanner = Scanner { text, skipped, asides, ..Scanner::default() };
    for (pasted, typed) in PASTED_MARKERS {
        if flat.contains(pasted) {
            flat = flat.replace(pasted, typed).into();
        }
    }
    let mut events = Parser::new_ext(&flat, options).into_offset_iter();
    while let Some((event, span)) = events.next() {
        let start = text.floor_char_boundary(skipped + span.start);
        let span = start..text.ceil_char_boundary(skipped + span.end);
        match event {
            Event::Start(
                tag @ (Tag::Heading { .. } | Tag::Table(_) | Tag::CodeBlock(_) | Tag::HtmlBlock),
            ) => {
                // These blocks are read from their source, so the events inside them are skipped.
                let end = Event::End(tag.to_end());
                events.find(|(event, _)| *event == end);
                scanner.finish_pending();
                scanner.add_whole_block(&tag, span);
            }
            event => scanner.add_event(&event, span),
        }
    }
    scanner.finish_pending();
    scanner.blocks
}

/// Builds blocks from the parser's events.
#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    /// The bytes of `text` before the document, from which the offsets of `asides` count.
    skipped: usize,
    asides: Asides,
    blocks: Vec<Block<'a>>,
    /// The marker of each list that is open, the outermost first.
    lists: Vec<Marker>,
    /// The marker of an item whose text has not come yet.
    marker: Option<Marker>,
    /// Whether that list item has a box that is ticked.
    is_ticked: bool,
    /// The source of the inline events since the last block began or ended.
    pending: Option<Range<usize>>,
    /// The position in `blocks` of the latest table.
    last_table: Option<usize>,
}

/// What the parser took a run of lines for.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Table,
    Text,
}

impl Scanner<'_> {
    fn add_event(&mut self, event: &Event, span: Range<usize>) {
        match event {
            Event::Start(Tag::List(first)) => {
                self.finish_pending();
                self.lists.push(if first.is_some() { Marker::Number } else { Marker::Bullet });
            }
            Event::End(TagEnd::List(_)) => {
                self.lists.pop();
                self.marker = None;
            }
            Event::Start(Tag::Item) => self.marker = self.lists.last().copied(),
            Event::Start(Tag::Paragraph | Tag::BlockQuote(_))
            | Event::End(TagEnd::Paragraph | TagEnd::BlockQuote(_) | TagEnd::Item)
            | Event::Rule => self.finish_pending(),
            Event::TaskListMarker(is_ticked) => {
                self.finish_pending();
                self.is_ticked = *is_ticked;
            }
            _ => {
                let pending = self.pending.get_or_insert(span.clone());
                pending.end = pending.end.max(span.end);
            }
        }
    }

    fn finish_pending(&mut self) {
        if let Some(span) = self.pending.take() {
            self.add_lines(span, Context::Text);
        }
    }

    fn add_whole_block(&mut self, tag: &Tag, span: Range<usize>) {
        let source = &self.text[span.clone()];
        match tag {
            Tag::Heading { level, .. } => self.add_heading(*level as usize, span),
            Tag::Table(_) => self.add_lines(span, Context::Table),
            Tag::CodeBlock(CodeBlockKind::Indented) if source.starts_with('|') => {
                self.add_lines(span, Context::Text);
            }
            Tag::CodeBlock(_) => self.blocks.push(Block::Code(source)),
            _ => self.add_lines(span, Context::Text),
        }
    }

    fn add_heading(&mut self, level: usize, span: Range<usize>) {
        let source = self.text[span.clone()].trim();
        let title = match source.rsplit_once('\n') {
            None => without_hashes(source),
            // A rule typed right below a row or a sentence was not meant as an underline.
            Some((above, _)) if level == 2 && is_body_text(above) => {
                self.add_lines(span.start..span.start + above.len(), Context::Text);
                return;
            }
            Some((above, _)) => above,
        };
        let start = self.text[..span.start].rfind('\n').map_or(0, |end| end + 1);
        self.blocks.push(Block::Heading(Heading {
            level,
            text: plain(title),
            span: start..span.end,
        }));
    }

    /// Divides a run of source lines into table rows and prose.
    fn add_lines(&mut self, span: Range<usize>, context: Context) {
        let lines: Vec<_> = lines_with_offsets(&self.text[span.clone()])
            .map(|(at, line)| {
                let line = self.asides.trim(span.start + at - self.skipped, line);
                (span.start + at, line.trim_start_matches(['>', ' ', '\t']).trim())
            })
            .filter(|(_, line)| !line.is_empty())
            .collect();
        // A table with no outer pipes goes on with any line that has as many cells.
        let open_width = match self.blocks.last() {
            Some(Block::Table(table)) if self.marker.is_none() => table.width_without_outer_pipes(),
            _ => None,
        };
        // The parser does not let a table with no outer pipes interrupt a paragraph.
        let in_table =
            context == Context::Table || lines.iter().any(|(_, line)| is_table_rule(line));
        let is_row = |line: &str| {
            line.starts_with('|')
                || (in_table && line.contains('|'))
                || open_width == Some(line.split('|').count())
        };
        for run in lines.chunk_by(|(_, line), (_, next)| is_row(line) == is_row(next)) {
            let (_, first_line) = run[0];
            if is_row(first_line) {
                table::add_rows(&mut self.blocks, &mut self.last_table, run);
                continue;
            }
            let lines = inline::lines(run);
            if !lines.is_empty() {
                let depth = self.lists.len();
                let marker = self.marker.take();
                let is_ticked = std::mem::take(&mut self.is_ticked);
                self.blocks.push(Block::Prose(Prose { lines, depth, marker, is_ticked }));
            }
        }
    }
}

/// The title in `## Title` or `## Title ##`. A hash that touches the title, as in `C#`, stays.
fn without_hashes(heading: &str) -> &str {
    let title = heading.trim_start_matches('#');
    let without_closing = title.trim_end_matches('#');
    if without_closing.ends_with([' ', '\t']) { without_closing } else { title }
}

/// Whether `text` is several lines, a row, a labelled value or a sentence, and so no title.
fn is_body_text(text: &str) -> bool {
    text.contains(['\n', '|']) || text.replace('*', "").contains(": ") || text.ends_with('.')
}

fn is_table_rule(line: &str) -> bool {
    (line.contains("-|") || line.contains("- |")) && !line.contains(char::is_alphanumeric)
}
