//! Finds the order that a list states, on a task's lines or in prose about its tasks.

use planlog_workflow::Likeness;

use super::content::Content;
use super::entry::{Collected, Detail};
use super::names::{Names, is_waiting};
use super::words::{APART, OTHER_ORDERS};
use super::{ListFormat, Omissions, order};
use crate::markdown::plain;
use crate::markdown::source_lines::SourceLine;
use crate::text::{Phrase, has_digit, without_remarks};
use crate::units::accounting::Accountant;
use crate::units::{Field, Flaw};

/// What a list's text says about the order of its tasks, which are given by their positions.
#[derive(Default)]
pub struct Stated<'a> {
    pub needs: Vec<Need<'a>>,
    mentions: Vec<Mention<'a>>,
}

/// A statement that some tasks wait for others.
pub struct Need<'a> {
    pub line: SourceLine<'a>,
    pub waiting: Vec<usize>,
    pub awaited: Vec<usize>,
    /// The statement takes the place of the order in which the tasks are written.
    pub is_complete: bool,
}

/// A line that speaks of two tasks and was not read. It is an omission unless the order suits it.
struct Mention<'a> {
    line: SourceLine<'a>,
    tasks: (usize, usize),
    /// The line says that the two need no order.
    says_apart: bool,
}

impl<'a> Stated<'a> {
    /// Reads the statements of `list`. A line that seems to make one more is an omission.
    pub fn of(
        content: &Content<'a>,
        list: &Collected<'a>,
        format: ListFormat,
        omissions: &mut Omissions<'a>,
    ) -> Result<Self, Flaw> {
        let mut reader = Reader {
            names: Names::of(list, format),
            format,
            task_count: list.entries.len(),
            has_repeats: list
                .entries
                .iter()
                .any(|it| it.task.written_id.is_some() && it.task.unit.id.contains('~')),
            stated: Self::default(),
            remarks: Vec::new(),
            size: 0,
            omissions,
        };
        for (index, entry) in list.entries.iter().enumerate() {
            reader.read_words(index, entry.line, &entry.task.unit.description)?;
            for detail in &entry.details {
                reader.read_detail(index, detail)?;
            }
        }
        // Where most tasks have such a remark, it is the author's way to give the whole order.
        let remarks = std::mem::take(&mut reader.remarks);
        let are_most = 2 * remarks.len() >= list.entries.len().max(3);
        if format == ListFormat::Checklist && are_most && !reader.has_repeats {
            for need in remarks {
                reader.stated.needs[need].is_complete = true;
            }
        }
        let other_prose = list.other_prose.iter().filter(|_| format == ListFormat::Checklist);
        for line in list.order_prose.iter().chain(other_prose) {
            let text = plain(line.item());
            for sentence in text.split_inclusive(". ").flat_map(|it| it.split("; ")) {
                reader.read_prose(*line, sentence)?;
            }
        }
        // A drawing is not read, so one that may tell more than the prose is pointed out.
        let is_arrow = |line: &&SourceLine| {
            let joins_numbers = line
                .text
                .split_once("-->")
                .is_some_and(|(from, to)| has_digit(from) && has_digit(to));
            (joins_numbers && format == ListFormat::Checklist)
                || (line.text.contains(['→', '>', '►', '▶', '─'])
                    && reader.names.named_in(&reader.names.words(line.text)).len() > 1)
        };
        let drawings = content.fences.iter().filter(|_| format != ListFormat::Superpowers);
        for line in drawings.filter_map(|fence| fence.iter().find(is_arrow)) {
            reader.omissions.add(*line, Likeness::Dependency);
        }
        Ok(reader.stated)
    }

    /// Reports the lines that speak of an order which the finished `list` does not have.
    pub fn check(&self, list: &Collected, omissions: &mut Omissions<'a>) {
        if self.mentions.is_empty() {
            return;
        }
        let units = list.units();
        let mut accountant = Accountant::new(&units);
        for &Mention { line, tasks: (one, other), says_apart } in &self.mentions {
            if accountant.are_ordered(one, other) == says_apart {
                omissions.add(line, Likeness::Dependency);
            }
        }
    }
}

struct Reader<'a, 'o> {
    names: Names,
    format: ListFormat,
    task_count: usize,
    /// Some id is written twice, so a statement may mean another task than the one it is taken for.
    has_repeats: bool,
    stated: Stated<'a>,
    /// The positions of the needs that are set off as `(after 1)` is.
    remarks: Vec<usize>,
    /// How many tasks the statements name in all, once their ranges are spelt out.
    size: usize,
    omissions: &'o mut Omissions<'a>,
}

impl<'a> Reader<'a, '_> {
    fn read_detail(&mut self, task: usize, detail: &Detail<'a>) -> Result<(), Flaw> {
        let Detail { line, field, text, .. } = detail;
        let Some(field @ (Field::Dependencies | Field::Blocks)) = field else {
            return self.read_words(task, *line, text);
        };
        if text.is_empty() {
            return Ok(());
        }
        let is_complete = self.format.habits().fields_are_complete && !self.has_repeats;
        match self.names.read_field(text) {
            Some(named) if *field == Field::Blocks => self.add(*line, &named, &[task], false)?,
            Some(named) => self.add(*line, &[task], &named, is_complete)?,
            None => self.omissions.add(*line, Likeness::Dependency),
        }
        Ok(())
    }

    /// Reads a task's own words, or a part of its notes.
    fn read_words(&mut self, task: usize, line: SourceLine<'a>, text: &str) -> Result<(), Flaw> {
        let words = self.names.words_if_named(text);
        let Some(awaited) = self.names.awaited_in(&words) else {
            self.omissions.add(line, Likeness::Dependency);
            return Ok(());
        };
        let named = self.names.named_in(&words);
        if named.is_empty() && awaited.is_empty() {
            self.mention_unnamed(task, line, text);
        }
        for name in named.into_iter().filter(|name| !awaited.contains(name)) {
            let (first, last) = &self.names.ends[name];
            let last = last[last.len() - 1];
            if !(first[0]..=last).contains(&task) {
                let tasks = if self.says_before(text) { (last, task) } else { (task, last) };
                self.mention_other(line, tasks, says_apart(text));
            }
        }
        if awaited.is_empty() {
            return Ok(());
        }
        let before_clause = words.iter().take_while(|word| !is_waiting(word)).last();
        if before_clause.is_none_or(|word| word.ends_with(['(', '-', '–', '—', '.'])) {
            self.remarks.push(self.stated.needs.len());
        }
        self.add(line, &[task], &awaited, false)
    }

    /// Notes a task's words that have no id, and may still tell its place in the order.
    fn mention_unnamed(&mut self, task: usize, line: SourceLine<'a>, text: &str) {
        if self.format != ListFormat::Checklist {
            return;
        }
        if let Some(other) = self.names.titled_in(text, task) {
            let tasks = if self.says_before(text) { (other, task) } else { (task, other) };
            self.mention_other(line, tasks, false);
        } else if task > 0
            && says_apart(text)
            && Phrase::of(text).contains_any(&["can", "independent"])
        {
            self.mention_other(line, (task, task - 1), true);
        }
    }

    /// Whether a task's `text` may put it ahead of the one that it names.
    fn says_before(&self, text: &str) -> bool {
        self.format == ListFormat::Checklist
            && Phrase::of(text).contains_any(&["before", "ahead of"])
    }

    /// Notes that a line of one task speaks of another. If that comes later, it may be awaited.
    fn mention_other(&mut self, line: SourceLine<'a>, tasks: (usize, usize), says_apart: bool) {
        if tasks.1 < tasks.0 || says_apart {
            self.stated.mentions.push(Mention { line, tasks, says_apart });
        } else {
            self.omissions.add(line, Likeness::Dependency);
        }
    }

    /// Reads a sentence such as `User Story 3 (P2): depends on US1`.
    fn read_prose(&mut self, line: SourceLine<'a>, text: &str) -> Result<(), Flaw> {
        let words = self.names.words_if_named(text);
        let colon = words.iter().position(|word| word.ends_with(':')).map(|at| at + 1);
        let waiting = words.iter().position(|word| is_waiting(word));
        let head = &words[..colon.into_iter().chain(waiting).min().unwrap_or(0)];
        let named = self.names.named_in(head);
        let subjects = match named[..] {
            [_] if self.names.numbered_in(head).len() == 1 => Some(named),
            _ => without_remarks(&head.join(" "))
                .and_then(|head| self.names.read(&self.names.words(head.trim_end_matches(':')))),
        };
        match (subjects, self.names.awaited_in(&words)) {
            (_, Some(awaited)) if awaited.is_empty() => self.mention(line, text, &words),
            (Some(subjects), Some(awaited)) if !subjects.is_empty() => {
                self.mention_apart(line, text, &subjects);
                self.add(line, &subjects, &awaited, false)?;
            }
            _ => self.omissions.add(line, Likeness::Dependency),
        }
        Ok(())
    }

    /// Notes a sentence that has no clause such as `depends on`, and may still tell an order.
    fn mention(&mut self, line: SourceLine<'a>, text: &str, words: &[String]) {
        let is_plain = self.format == ListFormat::Checklist;
        let named =
            if is_plain { self.names.numbered_in(words) } else { self.names.named_in(words) };
        self.mention_apart(line, text, &named);
        let lower = text.to_lowercase();
        let tells_order = OTHER_ORDERS.iter().any(|sign| lower.contains(sign));
        let first_task = |name: &usize| self.names.ends[*name].0[0];
        let is_put_first = is_plain
            && Phrase::of(text).contains_any(&["first"])
            && self.names.named_in(words).first().is_some_and(|name| first_task(name) > 0);
        let names_several = self.names.named_in(words).len() > 1 || (is_plain && named.len() > 1);
        if (tells_order && names_several) || is_put_first {
            self.omissions.add(line, Likeness::Dependency);
        }
    }

    fn mention_apart(&mut self, line: SourceLine<'a>, text: &str, named: &[usize]) {
        if !says_apart(text) {
            return;
        }
        let tasks: Vec<_> = named.iter().map(|&name| self.names.ends[name].0[0]).collect();
        let is_plain = self.format == ListFormat::Checklist && self.task_count > 1;
        let pairs = match tasks[..] {
            [] | [0] if is_plain => vec![(0, 1)],
            [alone] if is_plain => vec![(alone, alone - 1)],
            _ => tasks.windows(2).map(|pair| (pair[0], pair[1])).collect(),
        };
        for tasks in pairs.into_iter().filter(|(one, other)| one != other) {
            self.stated.mentions.push(Mention { line, tasks, says_apart: true });
        }
    }

    fn add(
        &mut self,
        line: SourceLine<'a>,
        waiting: &[usize],
        awaited: &[usize],
        is_complete: bool,
    ) -> Result<(), Flaw> {
        let ends = &self.names.ends;
        let need = Need {
            line,
            waiting: waiting.iter().flat_map(|&name| &ends[name].0).copied().collect(),
            awaited: awaited.iter().flat_map(|&name| &ends[name].1).copied().collect(),
            is_complete,
        };
        self.size += need.waiting.len() + need.awaited.len();
        self.stated.needs.push(need);
        order::check_size(self.size)
    }
}

/// Whether `text` says that tasks need no order.
fn says_apart(text: &str) -> bool {
    let words = Phrase::of(text);
    words.contains_any(APART) && !words.contains_any(&["no", "not", "cannot", "can t", "without"])
}
