//! Reads the choices that a design or a delegation plan records.

use planlog_workflow::{Choice, clip};

use crate::markdown::source_lines::SourceLines;
use crate::markdown::{self, Block, Line, Marker, Prose, Table};
use crate::text::{Phrase, starts_with_digit};

const TITLES: &[&str] = &[
    "key decisions",
    "key design decisions",
    "design decisions",
    "conflict resolutions",
    "conflict resolution",
];
const MAX_TOPIC_CHARS: usize = 120;

/// The part of a decision that a label or a column introduces.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Chosen,
    Reason,
    Options,
    Rejected,
    /// This part is recognised only so that it ends the part before it.
    Background,
}

pub(super) const LABELS: &[(Part, &[&str])] = &[
    (Part::Chosen, &["decision", "resolution", "resolved", "chosen", "choice", "selected"]),
    (Part::Reason, &["rationale", "reason", "reasoning", "why"]),
    (Part::Rejected, &["over", "rejected", "alternatives", "alternative"]),
    (Part::Options, &["options"]),
    (
        Part::Background,
        &["context", "consequences", "contested", "trade off", "tradeoff", "impact"],
    ),
];

/// The choices under a design's Key Decisions, or a delegation plan's Conflict Resolutions or
/// Decisions.
pub fn read_decisions(text: &str) -> Vec<Choice> {
    let document = SourceLines::of(text);
    let mut reader = Reader::default();
    for section in
        document.sections(|title| title.starts_with_any(TITLES) || title.is_any(&["decisions"]))
    {
        for (index, block) in markdown::parse(document.source(section)).iter().enumerate() {
            match block {
                // The section's own heading may name a topic: `Conflict Resolution: Units`.
                Block::Heading(heading) if index == 0 => {
                    let topic = heading.text.split_once(':').map_or("", |(_, topic)| topic);
                    reader.begin_under_heading(topic);
                }
                Block::Heading(heading) => reader.begin_under_heading(&heading.text),
                Block::Prose(prose) => reader.read_prose(prose),
                Block::Table(table) => reader.finished.extend(table_choices(table)),
                Block::Code(_) => {}
            }
        }
    }
    reader.finish_current();
    reader.finished
}

#[derive(Default)]
struct Reader {
    finished: Vec<Choice>,
    current: OpenDecision,
}

/// The decision that is being read.
#[derive(Default)]
pub(super) struct OpenDecision {
    pub choice: Choice,
    options: Vec<String>,
    /// The topic is a heading, so bold text below it begins no other decision.
    has_heading: bool,
    /// The part that the last label introduced, which any list below that label continues.
    pub open_part: Option<Part>,
}

impl Reader {
    fn finish_current(&mut self) {
        self.finished.extend(std::mem::take(&mut self.current).into_choice());
    }

    fn begin(&mut self, title: &str) {
        self.finish_current();
        self.current.choice.topic = topic(title);
    }

    fn begin_under_heading(&mut self, title: &str) {
        self.begin(title);
        self.current.has_heading = !title.is_empty();
    }

    fn read_prose(&mut self, prose: &Prose) {
        for lines in prose.lines.chunk_by(|_, next| labelled_part(next).is_none()) {
            self.read_passage(prose, &lines[0], markdown::join_lines(lines));
        }
    }

    /// Reads `text`, which is the line `first` of `prose` with the unlabelled lines after it.
    fn read_passage(&mut self, prose: &Prose, first: &Line, text: String) {
        let value = markdown::split_label(&text).map_or("", |(_, value)| value);
        if let Some(part) = labelled_part(first) {
            self.current.add(part, value);
            return;
        }
        let is_item = prose.marker.is_some();
        let current = &mut self.current;
        let may_begin = !current.has_heading
            && prose.depth <= 1
            && (!is_item || current.choice.topic.is_empty() || current.open_part.is_some());
        let is_bold_title = may_begin && first.bold;
        if is_item
            && !(is_bold_title && prose.marker == Some(Marker::Bullet))
            && let Some(part) = current.part_awaiting_items()
        {
            current.add(part, &text);
        } else if is_bold_title {
            // Much text after a colon is the decision's body, and no part of its title.
            match first.text.split_once(": ") {
                Some((title, body)) if body.len() > 80 => {
                    self.begin(title);
                    self.current.find_outcome(value);
                }
                _ => {
                    self.begin(&first.text);
                    self.current.find_outcome(&text[first.text.len()..]);
                }
            }
        } else if may_begin && prose.marker == Some(Marker::Number) {
            self.begin("");
            self.current.choice.chosen = text;
        } else {
            current.find_outcome(&text);
        }
    }
}

impl OpenDecision {
    /// The part that a list item would continue. What was chosen takes only one item.
    fn part_awaiting_items(&self) -> Option<Part> {
        self.open_part.filter(|part| *part != Part::Chosen || self.choice.chosen.is_empty())
    }

    /// Takes what was chosen from the middle of a paragraph, if the paragraph says so.
    fn find_outcome(&mut self, text: &str) {
        if let Some((_, outcome)) = text.split_once("Resolution:") {
            self.add(Part::Chosen, outcome);
        } else if let Some(at) = text.find("Resolved in favo") {
            self.add(Part::Chosen, &text[at..]);
        } else if let Some((_, outcome)) = text.split_once("Resolved:") {
            self.add(Part::Chosen, outcome);
        }
    }

    pub fn add(&mut self, part: Part, text: &str) {
        self.open_part = Some(part);
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        match part {
            Part::Chosen if let Some((chosen, reason)) = text.split_once("Rationale:") => {
                self.add(Part::Chosen, chosen);
                self.add(Part::Reason, reason);
            }
            Part::Chosen => append_sentence(&mut self.choice.chosen, text),
            Part::Reason => append_sentence(&mut self.choice.reason, text),
            Part::Options => self.options.push(text.into()),
            Part::Rejected => self.choice.rejected.push(text.into()),
            Part::Background => {}
        }
    }

    /// `None` if nothing was chosen.
    pub fn into_choice(self) -> Option<Choice> {
        let Self { mut choice, mut options, has_heading, .. } = self;
        // A heading with only a reason below it states the choice itself.
        if has_heading && choice.chosen.is_empty() && !choice.reason.is_empty() {
            choice.chosen.clone_from(&choice.topic);
        }
        if choice.chosen.is_empty() {
            return None;
        }
        if let Some(index) = chosen_option(&choice.chosen, &options) {
            let option = options.remove(index);
            let words = Phrase::of(&choice.chosen);
            let only_names_option =
                words.starts_with_any(&["option"]) && words.words().count() == 2;
            if only_names_option {
                choice.chosen = format!("{}: {option}", choice.chosen);
            }
            choice.rejected.extend(options);
        }
        if choice.topic.is_empty() {
            choice.topic = topic(&choice.chosen);
        }
        Some(choice)
    }
}

pub(super) fn labelled_part(line: &Line) -> Option<Part> {
    let (label, _) = markdown::split_label(&line.text)?;
    if label.words().count() <= 4 { label.look_up(LABELS) } else { None }
}

fn append_sentence(text: &mut String, sentence: &str) {
    if !text.is_empty() {
        text.push(' ');
    }
    text.push_str(sentence);
}

/// The position of the option that a decision names, by number or by its opening words.
fn chosen_option(chosen: &str, options: &[String]) -> Option<usize> {
    let words = Phrase::of(chosen);
    if let Some(number) = words.words().skip_while(|word| *word != "option").nth(1)
        && let Ok(number) = number.parse::<usize>()
        && (1..=options.len()).contains(&number)
    {
        return Some(number - 1);
    }
    options.iter().position(|option| {
        let name = Phrase::of_title(option.split([':', '—']).next().unwrap_or(option));
        words.contains_any(&[name.as_str()])
            || Phrase::of(option).starts_with_any(&[words.as_str()])
    })
}

/// A title without `4.1`, `Decision:` or `Conflict 2:`.
pub(super) fn topic(mut title: &str) -> String {
    if let Some((number, rest)) = title.split_once(' ')
        && starts_with_digit(number)
        && number.contains('.')
    {
        title = rest;
    }
    if let Some((label, rest)) = markdown::split_label(title)
        && label.starts_with_any(&["decision", "conflict"])
        && label.words().count() <= 2
    {
        title = rest;
    }
    clip(title.trim_matches([' ', ':', '.']), MAX_TOPIC_CHARS)
}

/// One choice for each row. There are none if no column says what was chosen.
pub(super) fn table_choices(table: &Table) -> Vec<Choice> {
    let names = table.columns();
    let topic_column = table.first_column_after_id();
    let holds = |column: usize, part| names[column].look_up(LABELS) == Some(part);
    let column_of = |part| (topic_column + 1..names.len()).find(|&column| holds(column, part));
    let chosen_column = match column_of(Part::Chosen) {
        Some(column) => column,
        None if topic_column < names.len() && holds(topic_column, Part::Chosen) => topic_column,
        None => return Vec::new(),
    };
    let choices = table.rows.iter().map(|row| {
        let cell = |part| column_of(part).map(|at| row.text(at)).filter(|text| !text.is_empty());
        Choice {
            topic: topic(&row.text(topic_column)),
            chosen: row.text(chosen_column),
            reason: cell(Part::Reason).unwrap_or_default(),
            rejected: cell(Part::Rejected).into_iter().collect(),
        }
    });
    choices.filter(|choice| !choice.chosen.is_empty()).collect()
}
