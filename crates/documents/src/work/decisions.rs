//! The choices that a design or a delegation plan records.

use planlog_workflow::{Choice, clip};

use crate::markdown::outline::Outline;
use crate::markdown::{self, Block, Line, Prose, Table};
use crate::text::{Phrase, starts_with_digit};

const TITLES: &[&str] = &[
    "key decisions",
    "key design decisions",
    "design decisions",
    "conflict resolutions",
    "conflict resolution",
];
const MAX_TOPIC_CHARS: usize = 120;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Chosen,
    Reason,
    Options,
    Rejected,
    Background,
}

const LABELS: &[(Part, &[&str])] = &[
    (Part::Chosen, &["decision", "resolution", "resolved", "chosen", "choice", "selected"]),
    (Part::Reason, &["rationale", "reason", "reasoning", "why"]),
    (Part::Rejected, &["over", "rejected", "alternatives", "alternative"]),
    (Part::Options, &["options"]),
    (
        Part::Background,
        &["context", "consequences", "contested", "trade off", "tradeoff", "impact"],
    ),
];

/// A design's Key Decisions, or a delegation plan's Conflict Resolutions or Decisions.
pub fn read_decisions(text: &str) -> Vec<Choice> {
    let outline = Outline::of(text);
    let mut reader = Reader::default();
    for section in outline.sections(|title| title.starts(TITLES) || title.is(&["decisions"])) {
        for (index, block) in markdown::parse(outline.source(section)).iter().enumerate() {
            match block {
                Block::Heading(heading) if index == 0 => {
                    reader.open(heading.text.split_once(':').map_or("", |(_, topic)| topic), true);
                }
                Block::Heading(heading) => reader.open(&heading.text, true),
                Block::Prose(prose) => reader.prose(prose),
                Block::Table(table) => reader.done.extend(rows(table)),
                Block::Code(_) => {}
            }
        }
    }
    reader.open("", false);
    reader.done
}

#[derive(Default)]
struct Reader {
    done: Vec<Choice>,
    choice: Choice,
    options: Vec<String>,
    /// The topic is a heading, so that bold text below it opens no other.
    headed: bool,
    /// What the last label was, which any list below it continues.
    part: Option<Part>,
}

impl Reader {
    /// Ends the current decision, which counts only if something was chosen.
    fn open(&mut self, title: &str, headed: bool) {
        let (mut choice, options) =
            (std::mem::take(&mut self.choice), std::mem::take(&mut self.options));
        if self.headed && choice.chosen.is_empty() && !choice.reason.is_empty() {
            choice.chosen = choice.topic.clone();
        }
        if !choice.chosen.is_empty() {
            if let Some(taken) = taken(&choice.chosen, &options) {
                if Phrase::of(&choice.chosen).words().count() == 2
                    && Phrase::of(&choice.chosen).starts(&["option"])
                {
                    choice.chosen = format!("{}: {}", choice.chosen, options[taken]);
                }
                let others = options.into_iter().enumerate().filter(|(at, _)| *at != taken);
                choice.rejected.extend(others.map(|(_, option)| option));
            }
            if choice.topic.is_empty() {
                choice.topic = topic(&choice.chosen);
            }
            self.done.push(choice);
        }
        self.choice.topic = topic(title);
        (self.headed, self.part) = (headed && !title.is_empty(), None);
    }

    fn prose(&mut self, prose: &Prose) {
        let label = |line: &Line| {
            let (name, _) = markdown::labelled(&line.text)?;
            name.pick(LABELS).filter(|_| name.words().count() <= 4)
        };
        for lines in prose.lines.chunk_by(|_, next| label(next).is_none()) {
            let (text, is_item) = (markdown::join(lines), prose.marker.is_some());
            let value = markdown::labelled(&text).map_or("", |(_, value)| value);
            let continues = matches!(self.part, Some(part) if part != Part::Chosen || self.choice.chosen.is_empty());
            let opens = !self.headed
                && prose.depth <= 1
                && (!is_item || self.choice.topic.is_empty() || self.part.is_some());
            if let Some(part) = label(&lines[0]) {
                self.add(part, value);
            } else if let Some(part) = self.part.filter(|_| {
                continues
                    && is_item
                    && !(opens && lines[0].bold && prose.marker == Some(markdown::Marker::Bullet))
            }) {
                self.add(part, &text);
            } else if opens && lines[0].bold {
                let (title, rest) = lines[0]
                    .text
                    .split_once(": ")
                    .filter(|(_, rest)| rest.len() > 80)
                    .unwrap_or((&lines[0].text, ""));
                self.open(title, false);
                self.settle(if rest.is_empty() { &text[lines[0].text.len()..] } else { value });
            } else if opens && prose.marker == Some(markdown::Marker::Number) {
                self.open("", false);
                self.choice.chosen = text;
            } else {
                self.settle(&text);
            }
        }
    }

    /// Takes the outcome from a paragraph that has no label.
    fn settle(&mut self, text: &str) {
        let marks = ["Resolution:", "Resolved in favo", "Resolved:"];
        if let Some(at) = marks.iter().find_map(|mark| text.find(mark)) {
            let outcome = &text[at..];
            self.add(
                Part::Chosen,
                marks
                    .iter()
                    .filter(|it| it.ends_with(':'))
                    .find_map(|it| outcome.strip_prefix(it))
                    .unwrap_or(outcome),
            );
        }
    }

    fn add(&mut self, part: Part, text: &str) {
        self.part = Some(part);
        let text = text.trim();
        let append = |to: &mut String| to.extend([if to.is_empty() { "" } else { " " }, text]);
        match part {
            Part::Chosen if let Some((chosen, reason)) = text.split_once("Rationale:") => {
                self.add(Part::Chosen, chosen);
                self.add(Part::Reason, reason);
            }
            _ if text.is_empty() => {}
            Part::Chosen => append(&mut self.choice.chosen),
            Part::Reason => append(&mut self.choice.reason),
            Part::Options => self.options.push(text.into()),
            Part::Rejected => self.choice.rejected.push(text.into()),
            Part::Background => {}
        }
    }
}

/// Which option a decision names, by number or by its opening words.
fn taken(chosen: &str, options: &[String]) -> Option<usize> {
    let words = Phrase::of(chosen);
    let number = words.words().skip_while(|word| *word != "option").nth(1);
    let by_number = number.and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
    by_number.filter(|at| *at < options.len()).or_else(|| {
        options.iter().position(|option| {
            let name = Phrase::of_title(option.split([':', '—']).next().unwrap_or(option));
            words.has(&[name.as_str()]) || Phrase::of(option).starts(&[words.as_str()])
        })
    })
}

/// A title without `4.1`, `Decision:` or `Conflict 2:`.
fn topic(title: &str) -> String {
    let numbered =
        title.split_once(' ').filter(|(first, _)| starts_with_digit(first) && first.contains('.'));
    let title = numbered.map_or(title, |(_, rest)| rest);
    let named = markdown::labelled(title)
        .filter(|(name, _)| name.starts(&["decision", "conflict"]) && name.words().count() <= 2);
    clip(named.map_or(title, |(_, rest)| rest).trim_matches([' ', ':', '.']), MAX_TOPIC_CHARS)
}

fn rows(table: &Table) -> Vec<Choice> {
    let names = table.columns();
    let first = usize::from(names.first().is_some_and(|name| name.is(&["id"])));
    let column = |part| (first + 1..names.len()).find(|&at| names[at].pick(LABELS) == Some(part));
    let leads = names.get(first).is_some_and(|name| name.pick(LABELS) == Some(Part::Chosen));
    let Some(chosen) = column(Part::Chosen).or(leads.then_some(first)) else { return Vec::new() };
    let choices = table.rows.iter().map(|row| {
        let cell = |part| column(part).map(|at| row.text(at)).filter(|text| !text.is_empty());
        Choice {
            topic: topic(&row.text(first)),
            chosen: row.text(chosen),
            reason: cell(Part::Reason).unwrap_or_default(),
            rejected: Vec::from_iter(cell(Part::Rejected)),
        }
    });
    choices.filter(|choice| !choice.chosen.is_empty()).collect()
}
