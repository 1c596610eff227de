//! Reads the decisions in the research and the design of another tool's plan.
//!
//! Neither has a fixed form. A decision is whatever has the label `Decision`, anywhere, and each
//! heading, item or paragraph directly in a section on decisions.

use std::collections::HashMap;

use planlog_workflow::{Choice, Likeness, Unread, clip};

use super::clarifications;
use super::decisions::{LABELS, OpenDecision, Part, labelled_part, table_choices, topic};
use crate::markdown::{self, Block, Heading, Line, Prose, Table};
use crate::text::{Phrase, has_digit, unread_at};

/// The labels that mean a decision wherever they stand. Others, such as `Resolution`, do so only in a
/// section on decisions.
const PLAIN_LABELS: &[&str] = &["decision", "final decision", "chosen", "chosen approach"];
/// The headings that begin a part of the decision above them, and no decision of their own.
const PART_TITLES: &[&str] = &[
    "decision",
    "rationale",
    "reasoning",
    "alternatives",
    "alternatives considered",
    "alternative considered",
    "alternatives rejected",
    "options",
    "options considered",
    "context",
    "consequences",
];
/// A section with one of these words in its title is about decisions that are still to be made.
const UNDECIDED: &[&str] = &["open", "pending", "deferred", "needed", "unresolved"];
/// How much of an explanation stands for what was chosen, where no label says that.
const MAX_LEAD_CHARS: usize = 600;

/// The decisions in one document.
#[derive(Clone, Debug, Default)]
pub struct DecisionsReading {
    /// In the document's order. No two have the same topic.
    pub choices: Vec<Choice>,
    /// The lines that look like a decision, and were not taken.
    pub unread: Vec<Unread>,
}

/// The decisions in the document `name` of a spec-kit, OpenSpec or Kiro folder. Only `research.md`,
/// `design.md` and the Clarifications of `spec.md` have any.
pub fn read_decisions_of_file(name: &str, text: &str) -> DecisionsReading {
    let mut reading = match name.to_lowercase().as_str() {
        "research.md" | "design.md" => read(text),
        "spec.md" => clarifications::read(text),
        _ => DecisionsReading::default(),
    };
    // A decision replaces an earlier one on its topic, which those of one document must not do.
    let mut counts = HashMap::new();
    for choice in &mut reading.choices {
        let count = counts.entry(choice.topic.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            choice.topic += &format!(" ({count})");
        }
    }
    reading
}

fn read(text: &str) -> DecisionsReading {
    let blocks = markdown::parse(text);
    let mut reader = Reader::default();
    for (index, block) in blocks.iter().enumerate() {
        match block {
            Block::Heading(heading) => reader.read_heading(heading, &blocks[index + 1..]),
            Block::Prose(prose) => reader.read_prose(prose),
            Block::Table(table) => reader.read_table(table),
            Block::Code(_) => {}
        }
    }
    reader.finish_note();
    reader.leave_section();
    let Reader { mut choices, summaries, unread, .. } = reader;
    // A table beside decisions that are written out only repeats them.
    if choices.is_empty() {
        choices = summaries;
    }
    DecisionsReading { choices, unread: unread_at(text, unread, Likeness::Decision) }
}

#[derive(Default)]
struct Reader {
    choices: Vec<Choice>,
    /// The rows of the tables that sum decisions up.
    summaries: Vec<Choice>,
    /// Where the lines begin that were not taken.
    unread: Vec<usize>,
    /// The section on decisions that is being read.
    section: Option<Section>,
    /// The title of the last heading that began a topic.
    title: String,
    /// Whether that heading is one that sums decisions up.
    is_summary: bool,
    note: Note,
}

struct Section {
    level: usize,
    offset: usize,
    /// Whether a heading below it has been met. The text before that lists decisions, if none follows.
    has_headings: bool,
    /// How many decisions had been read before it.
    earlier: usize,
}

/// The text that may come to be one decision.
#[derive(Default)]
struct Note {
    decision: OpenDecision,
    /// The level of its heading, if its place makes it a decision whether or not it has a label.
    stated_at: Option<usize>,
    /// Whether it began as an item of a list.
    is_item: bool,
    /// Whether what was chosen ended in a colon, so that a list goes on with it.
    has_listed_choice: bool,
    lead: Lead,
    /// Whether the open part has a heading, so that all text up to the next one belongs to it.
    is_under_part_heading: bool,
    /// Where the first label is that only a decision would have.
    sign: Option<usize>,
}

/// The text before a note's first label, as far as the end of its first whole paragraph.
#[derive(Default)]
struct Lead {
    text: String,
    /// Whether it has such a paragraph.
    is_whole: bool,
}

impl Reader {
    fn read_heading(&mut self, heading: &Heading, rest: &[Block]) {
        let title = Phrase::of_title(&heading.text);
        if self.section.as_ref().is_some_and(|section| heading.level <= section.level) {
            self.finish_note();
            self.leave_section();
        }
        if let Some((part, value)) = part_heading(heading, rest) {
            self.add(part, value, heading.span.start);
            self.note.is_under_part_heading = true;
            return;
        }
        if self.note.stated_at.is_some_and(|level| heading.level > level) && !has_label(rest) {
            // A heading within a decision only divides its explanation.
            self.note.decision.open_part = Some(Part::Background);
            self.note.is_under_part_heading = true;
            return;
        }

        self.finish_note();
        self.title = topic(without_id(&heading.text));
        self.is_summary = title.contains_any(&["summary"]);
        self.note.decision.choice.topic.clone_from(&self.title);
        let is_on_decisions = title.contains_any(&["decisions"]) && !title.contains_any(UNDECIDED);
        match &self.section {
            Some(section) if heading.level == section.level + 1 && !is_on_decisions => {
                let is_group =
                    subheadings(heading, rest).any(|below| is_titled_decision(&below.text));
                self.note.stated_at = (!is_group && !self.is_summary).then_some(heading.level);
            }
            None if is_on_decisions && heading.level > 1 && !self.is_summary => {
                self.section = Some(Section {
                    level: heading.level,
                    offset: heading.span.start,
                    has_headings: subheadings(heading, rest).next().is_some(),
                    earlier: self.choices.len() + self.summaries.len(),
                });
                self.title.clear();
                self.note.decision.choice.topic.clear();
            }
            _ if is_titled_decision(&heading.text) => self.note.stated_at = Some(heading.level),
            _ => {}
        }
    }

    fn read_prose(&mut self, prose: &Prose) {
        let has_label = |line: &Line| line.bold || labelled_part(line).is_some();
        for lines in prose.lines.chunk_by(|_, next| !has_label(next)) {
            self.read_passage(prose, &lines[0], &markdown::join_lines(lines));
        }
    }

    /// Reads `text`, which is the line `first` of `prose` with the unlabelled lines after it.
    fn read_passage(&mut self, prose: &Prose, first: &Line, text: &str) {
        let (label, value) = markdown::split_label(text).unwrap_or((Phrase::of(""), text));
        let is_item = prose.marker.is_some() && first.start == prose.lines[0].start;
        let is_in_list = self.section.as_ref().is_some_and(|section| !section.has_headings);
        let note = &mut self.note;
        let open_part = note.decision.open_part;
        // Each alternative may have a reason of its own.
        let is_in_alternative =
            prose.depth > 1 && matches!(open_part, Some(Part::Rejected | Part::Options));

        if is_plain_label(&label) {
            self.add(Part::Chosen, value, first.start);
            self.note.is_item |= is_item;
        } else if let Some(part) = labelled_part(first).filter(|_| !is_in_alternative) {
            let is_meant = part != Part::Chosen || self.section.is_some();
            self.add(if is_meant { part } else { Part::Background }, value, first.start);
        } else if let Some(part) = open_part.filter(|part| note.goes_on(*part, prose, is_item))
            && !(is_in_list && is_item && note.is_whole_item(prose))
        {
            note.has_listed_choice |= part == Part::Chosen && is_item;
            match part {
                Part::Chosen => add_to_list(&mut note.decision.choice.chosen, text),
                Part::Reason => add_to_list(&mut note.decision.choice.reason, text),
                _ if is_in_alternative => {}
                _ => note.decision.add(part, text),
            }
        } else if is_in_list && prose.depth <= 1 && (is_item || first.bold) {
            self.begin_listed(first, text, is_item);
        } else if open_part.is_some() {
            note.decision.open_part = Some(Part::Background);
        } else if !note.lead.is_whole {
            note.lead.is_whole = prose.depth == 0 && !first.bold && !text.ends_with(':');
            add_to_list(&mut note.lead.text, text);
        }
    }

    /// Begins a decision that is an item or a bold paragraph, in a section that has no headings.
    fn begin_listed(&mut self, first: &Line, text: &str, is_item: bool) {
        self.finish_note();
        self.note.stated_at = Some(usize::MAX);
        self.note.is_item = is_item;
        let title = first.source.split("**").nth(1).filter(|_| first.bold).map(markdown::plain);
        match title.as_ref().and_then(|title| Some((title, text.strip_prefix(title.as_str())?))) {
            Some((title, body)) => {
                self.note.decision.choice.topic = topic(without_id(title));
                self.note.lead.text =
                    body.trim_start_matches([' ', ':', '-', '–', '—', '.']).into();
            }
            None => self.note.lead.text = text.into(),
        }
        self.note.lead.is_whole =
            !self.note.lead.text.is_empty() && !self.note.lead.text.ends_with(':');
    }

    fn read_table(&mut self, table: &Table) {
        if self.note.decision.open_part == Some(Part::Rejected) {
            for row in &table.rows {
                let cells = (0..table.columns().len()).map(|column| row.text(column));
                self.note.decision.add(Part::Rejected, &cells.collect::<Vec<_>>().join(": "));
            }
        } else if self.section.is_some() && self.note.stated_at.is_none() && !self.is_summary {
            self.choices.extend(table_choices(table));
        } else if table.columns().iter().any(is_plain_label) {
            self.summaries.extend(table_choices(table));
        }
    }

    /// Adds `value` to a part of the decision. A second `Decision` label begins another one.
    fn add(&mut self, part: Part, value: &str, offset: usize) {
        let is_listed = self.note.is_item && !self.note.lead.text.is_empty();
        if part == Part::Chosen && (!self.note.decision.choice.chosen.is_empty() || is_listed) {
            self.finish_note();
            self.note.decision.choice.topic.clone_from(&self.title);
        }
        if matches!(part, Part::Chosen | Part::Rejected) {
            self.note.sign.get_or_insert(offset);
        }
        self.note.is_under_part_heading = false;
        self.note.decision.add(part, value);
    }

    fn finish_note(&mut self) {
        let Note { mut decision, stated_at, lead: Lead { text: lead, .. }, sign, .. } =
            std::mem::take(&mut self.note);
        let choice = &mut decision.choice;
        if choice.chosen.is_empty() && stated_at.is_some() {
            // A paragraph that leads up to an example says less than the heading.
            let is_whole = !lead.is_empty() && (!lead.ends_with(':') || choice.topic.is_empty());
            choice.chosen =
                if is_whole { clip(&lead, MAX_LEAD_CHARS) } else { choice.topic.clone() };
        }
        match decision.into_choice() {
            Some(choice) => self.choices.push(choice),
            None => self.unread.extend(sign),
        }
    }

    fn leave_section(&mut self) {
        if let Some(section) = self.section.take()
            && section.earlier == self.choices.len() + self.summaries.len()
        {
            self.unread.push(section.offset);
        }
    }
}

impl Note {
    /// Whether text without a label belongs to `part`, which is the open one.
    fn goes_on(&self, part: Part, prose: &Prose, is_item: bool) -> bool {
        let choice = &self.decision.choice;
        let is_waiting = |text: &str| text.is_empty() || text.ends_with(':');
        match part {
            Part::Chosen if is_item => is_waiting(&choice.chosen) || self.has_listed_choice,
            Part::Chosen => choice.chosen.is_empty(),
            Part::Reason => is_item || choice.reason.is_empty() || self.is_under_part_heading,
            Part::Rejected | Part::Options => {
                is_item || (prose.depth == 0 && self.is_under_part_heading)
            }
            Part::Background => is_item || self.is_under_part_heading,
        }
    }

    /// Whether `prose` stands beside this decision, which is an item of a list, and not within it.
    fn is_whole_item(&self, prose: &Prose) -> bool {
        self.is_item && prose.depth <= 1
    }
}

/// The part that `heading` begins, and what the heading itself says of it. `Decision: X` is such a
/// heading only if the next one is a part too, and on the same level.
fn part_heading<'h>(heading: &'h Heading, rest: &[Block]) -> Option<(Part, &'h str)> {
    let title = Phrase::of_title(&heading.text);
    if title.is_any(PART_TITLES) {
        return Some((title.look_up(LABELS)?, ""));
    }
    let (label, value) = markdown::split_label(&heading.text)?;
    let (_, next) = markdown::headings(rest).next()?;
    let has_parts = next.level == heading.level && Phrase::of_title(&next.text).is_any(PART_TITLES);
    (label.is_any(&["decision"]) && has_parts).then_some((Part::Chosen, value))
}

/// Adds a paragraph or an item to `text`, so that the items of a list can still be told apart.
fn add_to_list(text: &mut String, item: &str) {
    if !text.is_empty() {
        text.push_str(if text.ends_with(['.', ':', ';', ',', '!', '?']) { " " } else { "; " });
    }
    text.push_str(item);
}

/// The headings within the section of `heading`, which `rest` follows.
fn subheadings<'b>(heading: &Heading, rest: &'b [Block]) -> impl Iterator<Item = &'b Heading> {
    let level = heading.level;
    markdown::headings(rest).map(|(_, below)| below).take_while(move |below| below.level > level)
}

/// Whether the text before the next heading has the label `Decision`.
fn has_label(rest: &[Block]) -> bool {
    let end = markdown::headings(rest).next().map_or(rest.len(), |(index, _)| index);
    let mut lines = markdown::prose(&rest[..end]).flat_map(|prose| &prose.lines);
    lines.any(|line| markdown::split_label(&line.text).is_some_and(|(it, _)| is_plain_label(&it)))
}

/// Whether a title is of the form `Decision: X` or `Decision 2: X`.
fn is_titled_decision(title: &str) -> bool {
    markdown::split_label(title).is_some_and(|(label, _)| is_plain_label(&label))
}

/// Whether `label` is one of [`PLAIN_LABELS`], with or without a number after it.
fn is_plain_label(label: &Phrase) -> bool {
    let words: Vec<_> = label.words().filter(|word| !has_digit(word)).collect();
    PLAIN_LABELS.contains(&words.join(" ").as_str())
}

/// A title without an id such as `R1:` or `TD-004.`, which changes when decisions are put in above.
fn without_id(title: &str) -> &str {
    match title.split_once(' ') {
        Some((id, rest)) if has_digit(id) && id.len() <= 8 && id.ends_with([':', '.', ')']) => rest,
        _ => title,
    }
}
