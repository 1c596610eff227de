//! Holds a list's tasks with the lines that belong to them, and takes their fields from those.

use planlog_workflow::{Likeness, Unit};

use super::format::Habits;
use super::item::{self, BoxItem};
use super::phases::Phase;
use super::progress::Progress;
use super::{Omissions, Task, TaskIds, files};
use crate::markdown::source_lines::SourceLine;
use crate::markdown::{plain, split_label, unstruck};
use crate::text::Phrase;
use crate::units::{self, Field, split_fields};

/// Tasks that are nested more deeply count as being at this depth, which bounds the recursion.
pub const MAX_DEPTH: usize = 32;

/// A list's tasks, before they are ordered.
#[derive(Default)]
pub struct Collected<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The phases that have tasks, in order. Every task that has no parent is in one.
    pub phases: Vec<Phase>,
    /// The lines that belong to no task, under a heading about dependencies.
    pub order_prose: Vec<SourceLine<'a>>,
    /// The other lines that belong to no task.
    pub other_prose: Vec<SourceLine<'a>>,
    /// Those of the other lines that no title sets aside as background, risks or the like.
    pub loose_lines: Vec<SourceLine<'a>>,
    /// What the tasks are called before their ids, in lower case.
    pub noun: Option<String>,
}

/// A task, with what its dependencies are worked out from.
pub struct Entry<'a> {
    pub task: Task,
    pub line: SourceLine<'a>,
    pub children: Vec<usize>,
    /// The offset of the nearest heading above that is no task.
    pub section: usize,
    /// The task's other lines.
    pub details: Vec<Detail<'a>>,
    /// The Markdown of the task's label and words, on its first line.
    pub source: String,
    /// The Markdown of the lines that the task's words are wrapped over.
    wrapped: String,
    /// A label with no value, whose values are the items that follow.
    open_field: Option<Field>,
}

/// A line under a task, or a part of one.
pub struct Detail<'a> {
    pub line: SourceLine<'a>,
    /// The field that the text is labelled with, or that it is listed under.
    pub field: Option<Field>,
    /// The Markdown, without that field's label.
    pub source: &'a str,
    /// The same as plain text.
    pub text: String,
}

impl<'a> Collected<'a> {
    /// Adds a task that begins on `line`, and returns its position. One with no parent is in `phase`.
    pub fn add(&mut self, task: Task, line: SourceLine<'a>, section: usize, phase: Phase) -> usize {
        let index = self.entries.len();
        match (task.parent, self.phases.last_mut()) {
            (Some(parent), _) => self.entries[parent].children.push(index),
            (None, Some(last)) if last.start == phase.start => last.tasks.push(index),
            (None, _) => self.phases.push(Phase { tasks: vec![index], ..phase }),
        }
        self.entries.push(Entry {
            task,
            line,
            children: Vec::new(),
            section,
            details: Vec::new(),
            source: line.item().trim_start_matches(['#', ' ']).into(),
            wrapped: String::new(),
            open_field: None,
        });
        index
    }

    pub fn units(&self) -> Vec<Unit> {
        self.entries.iter().map(|entry| entry.task.unit.clone()).collect()
    }

    /// Gives each task its whole words, its estimate and an id of its own.
    pub fn complete(&mut self) {
        let mut ids = TaskIds::default();
        for entry in &mut self.entries {
            entry.complete();
            let task = &mut entry.task;
            task.unit.id = ids.give(task.written_id.as_deref(), &task.unit.description);
        }
        for phase in &mut self.phases {
            phase.add_tagged_story(&self.entries);
        }
    }
}

impl<'a> Entry<'a> {
    /// Takes in a `line` right below the task's words, if it goes on with them.
    pub fn wrap(&mut self, line: &SourceLine) -> bool {
        let text = line.text.trim();
        let is_labelled = line.field().is_some_and(|(label, _)| {
            text.starts_with(['*', '_']) || Field::of_label(&label).is_some()
        });
        // Below a title in bold, the next line is a note.
        let is_title = self.line.text.ends_with("**");
        let goes_on = text.contains(char::is_alphanumeric)
            && (self.task.checkbox.is_some() || !is_title)
            && !(line.is_item() || is_labelled || text.starts_with(['|', '>']))
            && !item::resembles_task(line);
        if goes_on {
            self.wrapped.push(' ');
            self.wrapped.push_str(text);
        }
        goes_on
    }

    /// Takes in a line that belongs to the task.
    pub fn add_line(&mut self, line: SourceLine<'a>) {
        if let Some((_, title)) = item::heading(&line) {
            self.open_field = Field::of_label(&Phrase::of_title(&title));
            return;
        }
        let step = BoxItem::on(&line);
        if step.is_some() || !line.is_item() {
            self.open_field = None;
        }
        if let Some(step) = step {
            return self.add_detail(line, None, step.source);
        }
        for part in parts(line.item()) {
            match labelled(part) {
                Some((field, value)) => {
                    self.open_field = value.is_empty().then_some(field);
                    self.add_detail(line, Some(field), value);
                }
                None => self.add_detail(line, self.open_field, part),
            }
        }
    }

    pub fn add_detail(&mut self, line: SourceLine<'a>, field: Option<Field>, source: &'a str) {
        self.details.push(Detail { line, field, source, text: unstruck(source) });
    }

    /// Completes the task's words, and takes its estimate from its lines.
    fn complete(&mut self) {
        if !self.wrapped.is_empty() {
            // Emphasis may span the lines, so they are read together.
            let first = BoxItem::on(&self.line).map_or(self.line.item(), |item| item.source);
            let whole = plain(&format!("{first}{}", self.wrapped));
            let label_length = plain(first).rfind(&self.task.unit.description).unwrap_or(0);
            let is_box = self.task.checkbox.is_some();
            let words = whole.get(label_length..).filter(|_| !is_box).unwrap_or(&whole);
            let whole = item::labelled((!is_box).then(String::new), words);
            self.task.is_parallel |= whole.is_parallel;
            self.task.unit.description = whole.unit.description;
        }
        let unit = &mut self.task.unit;
        for Detail { field, text, .. } in &self.details {
            match field {
                Some(Field::Estimate) => unit.minutes = unit.minutes.or(units::minutes(text, 1.0)),
                Some(Field::Complexity) => {
                    unit.complexity = unit.complexity.or(units::complexity(text));
                }
                _ => {}
            }
        }
    }

    /// Takes the task's files from its `Files` field, or else from its words and notes.
    pub fn add_files(&mut self, habits: Habits, omissions: &mut Omissions<'a>) {
        let listed = self.details.iter().filter(|detail| detail.field == Some(Field::Files));
        let mut files = files::listed(listed, omissions);
        if files.is_empty() {
            let words = format!("{}{}", self.source, self.wrapped);
            let mut texts = vec![(self.line, words.as_str())];
            texts.extend(self.notes().map(|note| (note.line, note.source)));
            files = if habits.is_prose {
                files::worked_on(&texts, omissions)
            } else {
                files::mentioned(&texts)
            };
        }
        self.task.unit.files = files;
    }

    /// Takes from its words and notes whether a task with no box is finished.
    pub fn add_progress(&mut self, omissions: &mut Omissions<'a>) {
        if self.task.checkbox.is_some() {
            return;
        }
        let own = Progress::of_title(&format!("{}{}", self.source, self.wrapped));
        let notes = self.notes().filter(|note| BoxItem::on(&note.line).is_none());
        let mut said = vec![(self.line, own)];
        said.extend(notes.map(|note| (note.line, Progress::of_note(&note.text))));
        self.task.is_said_done |= said.iter().any(|(_, progress)| *progress == Progress::Done);
        // Boxes settle a doubt, so beside them only a plain contradiction is reported.
        let least = if self.task.steps.is_empty() { Progress::Doubtful } else { Progress::Done };
        if !self.task.is_done()
            && let Some((line, _)) = said.iter().find(|(_, it)| *it >= least)
        {
            omissions.add(*line, Likeness::Task);
        }
    }

    /// The details that are in no field.
    fn notes(&self) -> impl Iterator<Item = &Detail<'a>> {
        self.details.iter().filter(|detail| detail.field.is_none())
    }
}

/// Whether a line has a field that says what its task waits for.
pub fn states_dependencies(line: &SourceLine) -> bool {
    let is_stated = |part| labelled(part).is_some_and(|(field, _)| field == Field::Dependencies);
    line.text.contains([':', '：']) && parts(line.item()).any(is_stated)
}

/// Divides a line's Markdown before each field and each sentence.
fn parts(source: &str) -> impl Iterator<Item = &str> {
    split_fields(source).into_iter().flat_map(|part| part.split_inclusive(". ")).map(str::trim)
}

/// The field and the Markdown of its value.
fn labelled(part: &str) -> Option<(Field, &str)> {
    let (label, value) = split_label(part)?;
    Some((Field::of_label(&label)?, value.trim_end_matches('_')))
}
