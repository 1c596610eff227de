//! Text into blocks.
//!
//! pulldown-cmark decides what is a heading, a list item, a fence or a comment. Table rows are
//! split here, because CommonMark ends a table at a blank line and silently drops surplus cells.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::{Block, Heading, Marker, Prose, document, fences, inline, plain, table};
use crate::text::{lines_at, offset_in};

/// The markers of pasted text, and Markdown of as many bytes, so that offsets stay true.
const PASTED_MARKERS: [(&str, &str); 5] =
    [("#\u{a0}", "#  "), ("-\u{a0}", "-  "), ("*\u{a0}", "*  "), (".\u{a0}", ".  "), ("•", "-  ")];

pub fn parse(text: &str) -> Vec<Block<'_>> {
    let body = document(text);
    let body = &body[front_matter_len(body)..];
    let skipped = offset_in(text, body);
    let mut scanner = Scanner { text, ..Scanner::default() };
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    let mut flat = fences::flatten(body);
    for (pasted, typed) in PASTED_MARKERS {
        if flat.contains(pasted) {
            flat = flat.replace(pasted, typed).into();
        }
    }
    let mut events = Parser::new_ext(&flat, options).into_offset_iter();
    while let Some((event, span)) = events.next() {
        let (start, end) = (span.start + skipped, span.end + skipped);
        let span = text.floor_char_boundary(start)..text.ceil_char_boundary(end);
        match event {
            Event::Start(
                tag @ (Tag::Heading { .. } | Tag::Table(_) | Tag::CodeBlock(_) | Tag::HtmlBlock),
            ) => {
                let end = Event::End(tag.to_end());
                events.find(|(event, _)| *event == end);
                scanner.flush();
                scanner.leaf(&tag, span);
            }
            event => scanner.step(&event, span),
        }
    }
    scanner.flush();
    scanner.blocks
}

/// pulldown-cmark's own option would also take any later pair of rules for front matter.
fn front_matter_len(text: &str) -> usize {
    let mut lines = lines_at(text).skip_while(|(_, line)| line.trim().is_empty());
    if lines.next().is_none_or(|(_, line)| line.trim_end() != "---") {
        return 0;
    }
    let mut keyed = false;
    for (start, line) in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return if keyed { start + line.len() } else { 0 };
        }
        let key = line.split_once(':').is_some_and(|(key, _)| !key.contains(['*', '#', '|']));
        if !(key || keyed || line.starts_with('#')) {
            break;
        }
        keyed |= key;
    }
    0
}

#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    blocks: Vec<Block<'a>>,
    lists: Vec<Marker>,
    /// The marker of an item whose text has not come yet.
    marker: Option<Marker>,
    /// The source of the inline events since the last block began or ended.
    pending: Option<Range<usize>>,
    /// The position in `blocks` of the latest table.
    last_table: Option<usize>,
}

impl Scanner<'_> {
    fn step(&mut self, event: &Event, span: Range<usize>) {
        match event {
            Event::Start(Tag::List(first)) => {
                self.flush();
                self.lists.push(if first.is_some() { Marker::Number } else { Marker::Bullet });
            }
            Event::End(TagEnd::List(_)) => {
                self.lists.pop();
                self.marker = None;
            }
            Event::Start(Tag::Item) => self.marker = self.lists.last().copied(),
            Event::Start(Tag::Paragraph | Tag::BlockQuote(_))
            | Event::End(TagEnd::Paragraph | TagEnd::BlockQuote(_) | TagEnd::Item)
            | Event::TaskListMarker(_)
            | Event::Rule => self.flush(),
            _ => {
                let pending = self.pending.get_or_insert(span.clone());
                pending.end = pending.end.max(span.end);
            }
        }
    }

    fn flush(&mut self) {
        if let Some(span) = self.pending.take() {
            self.lines(span, false);
        }
    }

    fn leaf(&mut self, tag: &Tag, span: Range<usize>) {
        let source = &self.text[span.clone()];
        match tag {
            Tag::Heading { level, .. } => self.heading(*level as usize, span),
            Tag::Table(_) => self.lines(span, true),
            Tag::CodeBlock(CodeBlockKind::Indented) if source.starts_with('|') => {
                self.lines(span, false);
            }
            Tag::CodeBlock(_) => self.blocks.push(Block::Code(source)),
            _ if source.contains("<!--") => {}
            _ => self.lines(span, false),
        }
    }

    fn heading(&mut self, level: usize, span: Range<usize>) {
        let source = self.text[span.clone()].trim();
        let title = match source.rsplit_once('\n') {
            None => {
                let title = source.trim_start_matches('#');
                let open = title.trim_end_matches('#');
                if open.ends_with([' ', '\t']) { open } else { title }
            }
            // A rule typed right below a row or a sentence was not meant as an underline.
            Some((above, _))
                if level == 2
                    && (above.contains(['\n', '|'])
                        || above.replace('*', "").contains(": ")
                        || above.ends_with('.')) =>
            {
                return self.lines(span.start..span.start + above.len(), false);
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
    fn lines(&mut self, span: Range<usize>, in_table: bool) {
        let lines: Vec<_> = lines_at(&self.text[span.clone()])
            .map(|(at, line)| (span.start + at, line.trim_start_matches(['>', ' ', '\t']).trim()))
            .collect();
        let open_width = match self.blocks.last() {
            Some(Block::Table(table)) if self.marker.is_none() => table.unfenced_width(),
            _ => None,
        };
        // CommonMark does not let a table with no outer pipes interrupt a paragraph.
        let ruled = |line: &str| line.contains("-|") || line.contains("- |");
        let in_table = in_table
            || lines.iter().any(|(_, line)| ruled(line) && !line.contains(char::is_alphanumeric));
        let is_row = |line: &str| {
            line.starts_with('|')
                || (in_table && line.contains('|'))
                || open_width == Some(line.split('|').count())
        };
        for run in lines.chunk_by(|a, b| is_row(a.1) == is_row(b.1)) {
            if is_row(run[0].1) {
                table::add_rows(&mut self.blocks, &mut self.last_table, run);
                continue;
            }
            let lines = inline::lines(run);
            if !lines.is_empty() {
                let (depth, marker) = (self.lists.len(), self.marker.take());
                self.blocks.push(Block::Prose(Prose { lines, depth, marker }));
            }
        }
    }
}
