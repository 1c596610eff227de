//! Reads `ROADMAP.md`, whose phases are headings, or else list items or a table's rows.

use std::collections::HashMap;

use planlog_workflow::{Likeness, Unread};

use super::trim_separators;
use crate::markdown::source_lines::numbered;
use crate::markdown::{self, Block, Table};
use crate::text::{Phrase, has_digit, starts_with_digit, unread_at};

/// What sets a phase's title off from its number.
const TITLE_MARKS: [char; 7] = [':', '：', '-', '–', '—', '.', '('];

/// The phases of a project.
#[derive(Debug, Default)]
pub struct Roadmap {
    /// The number and the title of each phase, in the order of the file.
    pub phases: Vec<(u64, String)>,
    /// The lines that seem to give another phase. The state can only hold a whole number, so
    /// `Phase 2.1` is among them.
    pub unread: Vec<Unread>,
}

/// A line that gives a phase, perhaps one that another line gives too.
struct Mention {
    start: usize,
    number: String,
    title: String,
    is_heading: bool,
    /// A colon or a dash follows the number. `Phase 2 notes` may only be about a phase.
    is_titled: bool,
}

impl Roadmap {
    /// Reads a roadmap's text.
    pub fn read(text: &str) -> Self {
        let mentions = mentions(&markdown::parse(text));
        let has_headings = mentions.iter().any(|it| it.is_heading && it.whole_number().is_some());
        let (own, others): (Vec<_>, Vec<_>) =
            mentions.into_iter().partition(|mention| mention.is_heading || !has_headings);
        let mut phases = Vec::new();
        let mut titles = HashMap::new();
        let mut left = Vec::new();
        for mention in own {
            let words = Phrase::of_title(&mention.title);
            match mention.whole_number().map(|number| (number, titles.get(&number))) {
                Some((number, None)) => {
                    titles.insert(number, words);
                    phases.push((number, mention.title));
                }
                Some((_, Some(first)))
                    if !mention.is_heading || !mention.is_titled || *first == words => {}
                _ => left.push(mention.start),
            }
        }
        // A list beside the headings is their summary, unless it has a phase that they lack.
        let is_new = |it: &&Mention| it.whole_number().is_none_or(|n| !titles.contains_key(&n));
        left.extend(others.iter().filter(is_new).map(|mention| mention.start));
        Self { phases, unread: unread_at(text, left, Likeness::Task) }
    }
}

impl Mention {
    /// The phase in `text`, which may begin with a tick, a box or a number of its own.
    fn of(start: usize, text: &str, is_heading: bool) -> Option<Self> {
        let text = text.trim_start_matches("[x]").trim_start_matches("[X]");
        let text = text.trim_start_matches(|c: char| !c.is_alphabetic());
        let text = text.replacen(": ", " : ", 1);
        let (number, rest) = numbered(&text, "phase").or_else(|| lettered(&text))?;
        let is_titled = rest.trim_start().starts_with(TITLE_MARKS);
        let title = trim_separators(rest.trim_start_matches('.')).replacen(" : ", ": ", 1);
        (is_heading || is_titled).then_some(Self { start, number, title, is_heading, is_titled })
    }

    fn whole_number(&self) -> Option<u64> {
        self.number.parse().ok()
    }
}

/// Divides `Phase B : Title` or `Phase Two - Title` after the word that stands for a number.
fn lettered(text: &str) -> Option<(String, &str)> {
    let (_, rest) = text.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("phase"))?;
    let (name, rest) = rest.trim_start_matches([':', ' ']).split_once(' ').unwrap_or((rest, ""));
    let is_number = name.len() <= 5 && rest.starts_with(TITLE_MARKS);
    is_number.then(|| (name.into(), rest))
}

fn mentions(blocks: &[Block]) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for block in blocks {
        match block {
            Block::Heading(heading) => {
                mentions.extend(Mention::of(heading.span.start, &heading.text, true));
            }
            Block::Prose(prose) if prose.depth <= 1 => {
                let is_item = |index| index == 0 && prose.marker.is_some();
                let leads =
                    prose.lines.iter().enumerate().filter(|(at, line)| is_item(*at) || line.bold);
                mentions.extend(
                    leads.filter_map(|(_, line)| Mention::of(line.start, &line.text, false)),
                );
            }
            Block::Table(table) => mentions.extend(row_mentions(table)),
            Block::Prose(_) | Block::Code(_) => {}
        }
    }
    mentions
}

/// The rows of a table whose first column is `Phase`.
fn row_mentions(table: &Table) -> Vec<Mention> {
    if !table.columns().first().is_some_and(|name| name.is_any(&["phase"])) {
        return Vec::new();
    }
    let mention = |row: &markdown::Row| {
        let cell = row.text(0);
        let cell = if starts_with_digit(&cell) { format!("Phase {cell}") } else { cell };
        let mut mention = Mention::of(row.start, &cell, true).filter(|_| has_digit(&cell))?;
        if mention.title.is_empty() {
            mention.title = row.text(1);
        }
        Some(Mention { is_heading: false, ..mention })
    };
    table.rows.iter().filter_map(mention).collect()
}
