//! Findings in Markdown: table rows, headings, bold leads and list items.

mod lead;
pub(crate) mod marks;
mod merge;
mod outline;
mod table;

use planlog_workflow::Report;

use crate::markdown::{self, Block, Heading, Line, Marker, Prose};
use crate::text::{Phrase, starts_with_digit};
use lead::Lead;
use merge::{Mention, Style};
use outline::Outline;

/// The most characters of one finding's text. The document itself is kept whole elsewhere.
pub(crate) const MAX_FINDING_CHARS: usize = 4_000;

/// The findings of a review, in order, each once however often it is mentioned.
pub fn read_findings(text: &str) -> Vec<Report> {
    let mut reader = Reader::default();
    for block in markdown::parse(text) {
        match block {
            Block::Heading(heading) => reader.heading(&heading),
            Block::Prose(prose) => reader.prose(&prose),
            Block::Table(table) => reader.table(&table),
            Block::Code(_) => {}
        }
    }
    merge::merge(reader.mentions)
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    mentions: Vec<Mention>,
    /// The mention that the lines now being read belong to, and how far it reaches.
    open: Option<(usize, Reach)>,
}

#[derive(Clone, Copy)]
enum Reach {
    /// To the next heading of this level or a higher one.
    Heading(usize),
    /// To the next finding or heading.
    Paragraph,
    /// To the end of a list item of this depth.
    Item(usize),
}

impl Reader {
    fn heading(&mut self, heading: &Heading) {
        let lead = Lead::of(&Line::default(), &heading.text, true);
        let has_id = lead.report.alias.is_some();
        if let Some((parent, Reach::Heading(level))) = self.open
            && level < heading.level
        {
            let parent = &mut self.mentions[parent];
            if parent.certain && !has_id && (parent.has_id() || !lead.is_finding()) {
                return;
            }
            // What has findings below it and no id of its own only groups them.
            parent.certain &= parent.has_id();
        }
        self.outline.leave(heading.level);
        self.open = None;
        let grouped = self.outline.defaults().severity.is_some();
        let rates_group = outline::severity(&heading.text).is_some() && !lead.rated();
        let is_group = outline::names_group(&heading.text) || rates_group || heading.level == 1;
        if has_id || !is_group {
            // One that is not plainly a finding becomes one if a severity is stated below it.
            let certain = has_id || lead.is_finding() || (grouped && lead.numbered);
            let is_plain = has_id || (certain && lead.numbered);
            self.add(lead, Style::Heading, certain, Reach::Heading(heading.level));
            if is_plain {
                return;
            }
        }
        self.outline.enter(heading.level, &heading.text);
    }

    fn prose(&mut self, prose: &Prose) {
        if let Some((_, Reach::Item(depth))) = self.open
            && (prose.depth < depth || (prose.depth == depth && prose.marker.is_some()))
        {
            self.open = None;
        }
        let wraps = |_: &Line, next: &Line| {
            lead::split_id(&next.text, next.bold).is_none() && !marks::is_labelled(next)
        };
        for (index, lines) in prose.lines.chunk_by(wraps).enumerate() {
            let marker = prose.marker.filter(|_| index == 0);
            self.passage(&lines[0], &markdown::join(lines), marker, prose.depth);
        }
    }

    /// Takes a list item, or a line with those that wrap it, as a finding or as part of one.
    fn passage(&mut self, first: &Line, text: &str, marker: Option<Marker>, depth: usize) {
        let within = self.certain();
        if marker.is_none()
            && !matches!(within, Some(Reach::Heading(_)))
            && (first.bold || text.ends_with(':'))
            && outline::is_caption(text)
        {
            self.open = None;
            return self.outline.enter(outline::CAPTION_LEVEL, text);
        }
        if depth == 0 && within.is_none() && text.ends_with(':') {
            self.outline.leave(outline::CAPTION_LEVEL);
        }
        let mut lead = Lead::of(first, text, false);
        lead.numbered |= marker == Some(Marker::Number);
        let field = marks::opens_with_field(text);
        let grouped = self.outline.defaults().severity.is_some();
        let certain = match (&lead.report.alias, within) {
            (Some(_), Some(Reach::Heading(_))) => lead.rated(),
            (Some(_), Some(Reach::Item(_))) => lead.rated() || marker.is_none(),
            (Some(_), _) => true,
            (None, _) if field || is_tally(&lead.report.text) => false,
            (None, None) if marker.is_some() => lead.is_finding() || (grouped && depth == 1),
            (None, None | Some(Reach::Paragraph)) if marker.is_none() => {
                lead.rated() || (first.bold && lead.tagged && !marks::is_labelled(first))
            }
            (None, _) => false,
        };
        let reach = if depth > 0 { Reach::Item(depth) } else { Reach::Paragraph };
        let style = if depth > 0 { Style::Item } else { Style::Paragraph };
        if certain || (within.is_none() && !field && lead.numbered) {
            self.add(lead, style, certain, reach);
        } else if let Some((index, _)) = self.open {
            self.mentions[index].absorb(text);
        }
    }

    fn table(&mut self, table: &markdown::Table) {
        let found = table::read(table, &self.outline);
        if let Some((index, Reach::Heading(_))) = self.open
            && found.iter().any(|row| row.certain)
            && !self.mentions[index].has_id()
        {
            self.mentions[index].certain = false;
        }
        match self.open {
            Some((index, _)) if found.is_empty() && table.header.cells.len() == 2 => {
                for row in &table.rows {
                    self.mentions[index].absorb(&format!("{}: {}", row.text(0), row.text(1)));
                }
            }
            _ if !matches!(self.certain(), Some(Reach::Heading(_))) => self.open = None,
            _ => {}
        }
        self.mentions.extend(found);
    }

    fn add(&mut self, lead: Lead, style: Style, certain: bool, reach: Reach) {
        self.open = Some((self.mentions.len(), reach));
        self.mentions.push(Mention::new(lead.report, style, certain, &self.outline));
    }

    /// The reach of the open mention, if that is known to be a finding.
    fn certain(&self) -> Option<Reach> {
        self.open.filter(|(index, _)| self.mentions[*index].certain).map(|(_, reach)| reach)
    }
}

/// A line of a summary, such as `Critical: 3` or `None found`, after its severity is taken off.
fn is_tally(text: &str) -> bool {
    let words = Phrase::of(text);
    let counted = words.words().nth(1).is_none_or(|next| {
        has_id_shape(next)
            || matches!(
                next,
                "finding" | "findings" | "issue" | "issues" | "high" | "medium" | "low"
            )
    });
    let only_ids = words.words().all(|word| has_id_shape(word) || word == "and");
    let empty =
        words.starts(&["none", "n a", "no findings", "no issues", "no critical", "nothing found"]);
    empty
        || only_ids
        || (starts_with_digit(text)
            && (counted || text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" (")))
}

fn has_id_shape(word: &str) -> bool {
    word.len() <= 4 && crate::text::has_digit(word)
}
