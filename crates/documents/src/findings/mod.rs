//! Reads the findings of a review in Markdown: table rows, headings, bold leads and list items.
//!
//! The reader first collects every place that may name a finding, called a mention. It then merges
//! the mentions that are about the same finding.

mod lead;
pub(crate) mod marks;
mod merge;
mod outline;
mod table;

use planlog_workflow::FindingReport;

use crate::markdown::{self, Block, Heading, Line, Marker, Prose};
use crate::text::{Phrase, has_digit, starts_with_digit};
use lead::Lead;
use merge::{Mention, Style};
use outline::Outline;

/// The most characters of one finding's text. The document itself is kept whole elsewhere.
pub(crate) const MAX_FINDING_CHARS: usize = 4_000;
/// The most characters of the id that a reviewer gives to a finding.
pub(crate) const MAX_ALIAS_CHARS: usize = 64;

/// The findings of a review, in order, each once however often it is mentioned.
pub fn read_findings(text: &str) -> Vec<FindingReport> {
    let mut reader = Reader::default();
    for block in markdown::parse(text) {
        match block {
            Block::Heading(heading) => reader.read_heading(&heading),
            Block::Prose(prose) => reader.read_prose(&prose),
            Block::Table(table) => reader.read_table(&table),
            Block::Code(_) => {}
        }
    }
    merge::merge(reader.mentions)
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    mentions: Vec<Mention>,
    /// The mention that the lines now being read belong to.
    open: Option<OpenMention>,
}

#[derive(Clone, Copy)]
struct OpenMention {
    /// The position in [`Reader::mentions`].
    index: usize,
    reach: Reach,
}

/// How far the text that belongs to a mention extends.
#[derive(Clone, Copy)]
enum Reach {
    /// To the next heading of this level or a higher one.
    Heading(usize),
    /// To the next finding or heading.
    Paragraph,
    /// To the end of a list item of this depth.
    Item(usize),
}

/// A list item, or a line of a paragraph together with the lines that wrap it.
struct Passage<'a> {
    first_line: &'a Line,
    text: &'a str,
    marker: Option<Marker>,
    /// How many lists the passage stands in.
    depth: usize,
}

impl Reader {
    fn read_heading(&mut self, heading: &Heading) {
        let lead = Lead::of_title(&Line::default(), &heading.text);
        let has_id = lead.report.alias.is_some();
        if let Some(OpenMention { index, reach: Reach::Heading(level) }) = self.open
            && level < heading.level
        {
            let parent = &mut self.mentions[index];
            let is_part_of_parent =
                parent.is_certain && !has_id && (parent.has_id() || !lead.is_finding());
            if is_part_of_parent {
                return;
            }
            // A heading with findings below it and no id of its own only groups those findings.
            if !parent.has_id() {
                parent.is_certain = false;
            }
        }
        self.outline.leave(heading.level);
        self.open = None;

        let rates_group = outline::group_severity(&heading.text).is_some() && !lead.is_rated();
        let is_group = outline::names_group(&heading.text) || rates_group || heading.level == 1;
        if has_id || !is_group {
            // An uncertain mention still becomes a finding if a severity is stated below it.
            let is_certain =
                has_id || lead.is_finding() || (lead.is_numbered && self.outline.gives_severity());
            let cannot_be_group = has_id || (is_certain && lead.is_numbered);
            self.open_mention(lead, Style::Heading, is_certain, Reach::Heading(heading.level));
            if cannot_be_group {
                return;
            }
        }
        self.outline.enter(heading.level, &heading.text);
    }

    fn read_prose(&mut self, prose: &Prose) {
        if let Some(OpenMention { reach: Reach::Item(depth), .. }) = self.open
            && (prose.depth < depth || (prose.depth == depth && prose.marker.is_some()))
        {
            self.open = None;
        }
        let mut marker = prose.marker;
        for lines in prose.lines.chunk_by(|_, next| !begins_passage(next)) {
            self.read_passage(&Passage {
                first_line: &lines[0],
                text: &markdown::join_lines(lines),
                marker: marker.take(),
                depth: prose.depth,
            });
        }
    }

    /// Takes a passage as a caption, as a finding, or as part of the open finding.
    fn read_passage(&mut self, passage: &Passage) {
        let Passage { first_line, text, marker, depth } = *passage;
        let enclosing = self.open_finding_reach();
        if marker.is_none()
            && !matches!(enclosing, Some(Reach::Heading(_)))
            && (first_line.bold || text.ends_with(':'))
            && outline::is_caption(text)
        {
            self.open = None;
            self.outline.enter(outline::CAPTION_LEVEL, text);
            return;
        }
        if depth == 0 && enclosing.is_none() && text.ends_with(':') {
            self.outline.leave(outline::CAPTION_LEVEL);
        }

        let mut lead = Lead::of_prose(first_line, text);
        lead.is_numbered |= marker == Some(Marker::Number);
        let is_certain = self.is_certain_finding(passage, &lead);
        if is_certain || (enclosing.is_none() && lead.is_numbered && !marks::opens_with_field(text))
        {
            if depth > 0 {
                self.open_mention(lead, Style::Item, is_certain, Reach::Item(depth));
            } else {
                self.open_mention(lead, Style::Paragraph, is_certain, Reach::Paragraph);
            }
        } else if let Some(open) = self.open {
            self.mentions[open.index].read_body_line(text);
        }
    }

    /// Whether a passage is a finding of its own. Inside another finding that takes more evidence.
    fn is_certain_finding(&self, passage: &Passage, lead: &Lead) -> bool {
        let enclosing = self.open_finding_reach();
        let is_item = passage.marker.is_some();
        if lead.report.alias.is_some() {
            return match enclosing {
                Some(Reach::Heading(_)) => lead.is_rated(),
                Some(Reach::Item(_)) => lead.is_rated() || !is_item,
                Some(Reach::Paragraph) | None => true,
            };
        }
        if marks::opens_with_field(passage.text) || is_tally(&lead.report.text) {
            return false;
        }
        match enclosing {
            None if is_item => {
                lead.is_finding() || (passage.depth == 1 && self.outline.gives_severity())
            }
            None | Some(Reach::Paragraph) if !is_item => {
                let line = passage.first_line;
                lead.is_rated() || (line.bold && lead.has_finding_tag && !marks::is_labelled(line))
            }
            _ => false,
        }
    }

    fn read_table(&mut self, table: &markdown::Table) {
        let row_mentions = table::read(table, &self.outline);
        // A heading with a table of findings below it and no id of its own only groups them.
        if let Some(OpenMention { index, reach: Reach::Heading(_) }) = self.open
            && row_mentions.iter().any(|row| row.is_certain)
            && !self.mentions[index].has_id()
        {
            self.mentions[index].is_certain = false;
        }
        let lists_fields = row_mentions.is_empty() && table.header.cells.len() == 2;
        if lists_fields && let Some(open) = self.open {
            for row in &table.rows {
                let field = format!("{}: {}", row.text(0), row.text(1));
                self.mentions[open.index].read_body_line(&field);
            }
        } else if !matches!(self.open_finding_reach(), Some(Reach::Heading(_))) {
            self.open = None;
        }
        self.mentions.extend(row_mentions);
    }

    fn open_mention(&mut self, lead: Lead, style: Style, is_certain: bool, reach: Reach) {
        self.open = Some(OpenMention { index: self.mentions.len(), reach });
        self.mentions.push(Mention::new(lead.report, style, is_certain, &self.outline));
    }

    /// The reach of the open mention, if that mention is known to be a finding.
    fn open_finding_reach(&self) -> Option<Reach> {
        let open = self.open?;
        self.mentions[open.index].is_certain.then_some(open.reach)
    }
}

fn begins_passage(line: &Line) -> bool {
    lead::split_id(&line.text, line.bold).is_some() || marks::is_labelled(line)
}

/// Whether `text` is what remains of a summary line, such as `Critical: 3` or `Low: F1, F2`, once
/// the severity is taken off.
fn is_tally(text: &str) -> bool {
    const NOTHING: &[&str] =
        &["none", "n a", "no findings", "no issues", "no critical", "nothing found"];
    const COUNTED: &[&str] = &["finding", "findings", "issue", "issues", "high", "medium", "low"];

    let words = Phrase::of(text);
    let lists_only_ids = words.words().all(|word| has_id_shape(word) || word == "and");
    if lists_only_ids || words.starts_with_any(NOTHING) {
        return true;
    }
    if !starts_with_digit(text) {
        return false;
    }
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let second_word = words.words().nth(1);
    after_number.starts_with(" (")
        || second_word.is_none_or(|word| has_id_shape(word) || COUNTED.contains(&word))
}

fn has_id_shape(word: &str) -> bool {
    word.len() <= 4 && has_digit(word)
}
