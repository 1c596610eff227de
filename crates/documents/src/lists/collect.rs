//! Gathers a list's tasks, with their nesting, their phases and the lines that belong to them.

use std::collections::{HashMap, HashSet};

use planlog_workflow::Likeness;

use super::content::Content;
use super::format::Shape;
use super::item::{self, BoxItem};
use super::{Omissions, Task, files};
use crate::markdown::source_lines::{SourceLine, numbered};
use crate::markdown::{plain, split_label};
use crate::text::{Phrase, sha256};
use crate::units::{self, Field};

/// Tasks that are nested more deeply count as being at this depth, which bounds the recursion.
const MAX_DEPTH: usize = 32;
/// Headings above numbered items that are the work.
const WORK_TITLES: &[&str] =
    &["steps", "tasks", "plan", "implementation", "todo", "to do", "checklist", "phase", "work"];
/// Headings above numbered items that are something else.
const OTHER_TITLES: &[&str] = &[
    "requirements",
    "criteria",
    "risks",
    "questions",
    "notes",
    "goals",
    "decisions",
    "references",
    "findings",
    "assumptions",
    "alternatives",
    "options",
    "constraints",
    "contents",
    "scope",
    "background",
    "context",
    "reproduce",
    "strategy",
    "summary",
    "example",
];
/// Headings above prose that tells the order of the tasks.
const ORDER_TITLES: &[&str] = &["dependencies", "dependency", "execution order"];
/// Phases that serve every story, though their titles may name some.
const SHARED_PHASES: &[&str] = &["setup", "foundational", "foundation", "polish", "convergence"];

/// A list's tasks, before they are ordered.
#[derive(Default)]
pub struct Collected<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The phases that have tasks, in order. Every task that has no parent is in one.
    pub phases: Vec<Phase>,
    /// The lines that belong to no task, under a heading about dependencies.
    pub order_prose: Vec<SourceLine<'a>>,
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
    /// The item's Markdown, with the lines that it is wrapped over.
    source: String,
}

/// A line under a task.
pub struct Detail<'a> {
    pub line: SourceLine<'a>,
    /// The field that the line is labelled with, or that it is listed under.
    pub field: Option<Field>,
    /// The plain text, without that field's label.
    pub text: String,
}

/// The tasks under one main heading.
#[derive(Default)]
pub struct Phase {
    /// The number in a heading such as `Phase 3`.
    pub number: Option<String>,
    /// The user stories that the phase is for.
    pub stories: Vec<u32>,
    /// The tasks that have no parent.
    pub tasks: Vec<usize>,
    start: usize,
    is_shared: bool,
}

/// A heading that is no task.
struct Section {
    level: usize,
    start: usize,
    words: Phrase,
    phase_number: Option<String>,
    stories: Vec<u32>,
}

/// A task that the next line may still belong to.
struct OpenTask {
    index: usize,
    /// An item's indentation, or a heading's level.
    depth: usize,
}

struct Collector<'a, 'o> {
    shape: Shape,
    list: Collected<'a>,
    omissions: &'o mut Omissions<'a>,
    /// The headings above the line, the outermost first.
    sections: Vec<Section>,
    open: Vec<OpenTask>,
    heading_ids: HashSet<String>,
    /// Items that are omissions if there turn out to be tasks under their heading, at this offset.
    strays: Vec<(usize, SourceLine<'a>)>,
    /// The last line was a task's item, whose words may go on.
    may_wrap: bool,
    /// A label with no value, whose values are the items that follow.
    open_field: Option<Field>,
    /// Some heading says that the numbered items under it are the work.
    has_work_section: bool,
    /// A task's heading that only groups boxes, and has none so far.
    empty_group: Option<(usize, SourceLine<'a>)>,
}

impl<'a> Collected<'a> {
    pub fn of(content: &Content<'a>, shape: Shape, omissions: &mut Omissions<'a>) -> Self {
        for line in content.doubtful.iter().filter(|line| item::resembles_task(line)) {
            omissions.add(*line, Likeness::Task);
        }
        let mut collector = Collector {
            shape,
            list: Self::default(),
            omissions,
            sections: Vec::new(),
            open: Vec::new(),
            heading_ids: HashSet::new(),
            strays: Vec::new(),
            may_wrap: false,
            open_field: None,
            has_work_section: has_work_section(&content.lines),
            empty_group: None,
        };
        for line in &content.lines {
            collector.add_line(*line);
        }
        collector.end_group(0);
        let Collector { mut list, strays, .. } = collector;
        let with_tasks: HashSet<_> = list.entries.iter().map(|entry| entry.section).collect();
        for (_, line) in strays.into_iter().filter(|(section, _)| with_tasks.contains(section)) {
            omissions.add(line, Likeness::Task);
        }
        for entry in &mut list.entries {
            entry.add_fields(shape, omissions);
        }
        list.give_ids();
        list.add_tagged_stories();
        list
    }

    /// Gives each task an id of its own. A repeat of `2.1` becomes `2.1~2`.
    fn give_ids(&mut self) {
        let mut counts = HashMap::new();
        for Entry { task, .. } in &mut self.entries {
            let id = task.written_id.clone().unwrap_or_else(|| {
                format!("t-{}", &sha256(task.unit.description.to_lowercase())[..6])
            });
            let count = counts.entry(id.clone()).or_insert(0);
            *count += 1;
            task.unit.id = if *count == 1 { id } else { format!("{id}~{count}") };
        }
    }

    /// A phase whose heading names no story is for one if all of its tasks have that story's tag.
    fn add_tagged_stories(&mut self) {
        for phase in self.phases.iter_mut().filter(|p| p.stories.is_empty() && !p.is_shared) {
            let story_of = |index: &usize| self.entries[*index].task.story;
            let first = story_of(&phase.tasks[0]);
            if phase.tasks.iter().all(|index| story_of(index) == first) {
                phase.stories.extend(first);
            }
        }
    }
}

impl<'a> Collector<'a, '_> {
    fn add_line(&mut self, line: SourceLine<'a>) {
        let may_wrap = std::mem::take(&mut self.may_wrap);
        if line.is_blank() {
            return;
        }
        if let Some((level, title)) = heading(&line) {
            self.add_heading(line, level, &title);
        } else if let Some(item) = BoxItem::on(&line) {
            self.add_box(line, &item);
        } else if self.shape == Shape::Numbers && self.is_step(&line) {
            self.open.clear();
            self.add_item(line, line.item());
        } else if may_wrap && is_wrapped_text(&line) {
            if let Some(entry) = self.list.entries.last_mut() {
                entry.source.push(' ');
                entry.source.push_str(line.text.trim());
            }
            self.may_wrap = true;
        } else {
            self.add_other(line, may_wrap);
        }
    }

    fn has_heading_tasks(&self) -> bool {
        matches!(self.shape, Shape::TaskHeadings | Shape::StepHeadings)
    }

    fn add_heading(&mut self, line: SourceLine<'a>, level: usize, title: &str) {
        let has_heading_tasks = self.has_heading_tasks();
        self.open.retain(|open| has_heading_tasks && open.depth < level);
        self.sections.retain(|section| section.level < level);
        self.end_group(level);
        let task = match self.shape {
            // `Task 2 results` is about a task, unless there has been none of that number.
            Shape::TaskHeadings => item::numbered_heading(&line, "task")
                .filter(|(id, _)| self.heading_ids.insert(id.clone()) || line.task().is_some()),
            Shape::StepHeadings => item::numbered_heading(&line, "step"),
            Shape::Boxes | Shape::Numbers => None,
        };
        if let Some((id, title)) = task {
            let task = item::labelled(Some(id), title.trim());
            self.add_task(line, level, task, String::new());
            return;
        }
        let is_group = line.task().is_some() || item::numbered_heading(&line, "step").is_some();
        if self.shape == Shape::Boxes && is_group {
            self.end_group(0);
            self.empty_group = Some((level, line));
        } else if item::resembles_task(&line) {
            self.omissions.add(line, Likeness::Task);
        }
        if self.open.is_empty() {
            self.sections.push(Section::new(level, line.start, title));
        } else {
            self.open_field = Field::of_label(&Phrase::of_title(title));
        }
    }

    /// Reports a task's heading that a heading of this `level` ends before it has had a box.
    fn end_group(&mut self, level: usize) {
        if let Some((_, line)) = self.empty_group.take_if(|(own, _)| level <= *own) {
            self.omissions.add(line, Likeness::Task);
        }
    }

    fn add_box(&mut self, line: SourceLine<'a>, item: &BoxItem) {
        if self.shape == Shape::Boxes {
            self.empty_group = None;
            self.close_items_above(&line, item);
            let task = self.add_item(line, item.source);
            task.checkbox = Some(item.checkbox);
            task.is_optional = item.is_optional;
            return;
        }
        self.open_field = None;
        for open in &self.open {
            self.list.entries[open.index].task.steps.push(item.checkbox);
        }
        match self.open.last() {
            Some(open) => {
                let detail = Detail { line, field: None, text: plain(item.source) };
                self.list.entries[open.index].details.push(detail);
            }
            None => self.omissions.add(line, Likeness::Task),
        }
    }

    /// Ends the tasks that a box is not nested in. `2.1` is nested in `2` even if it is not indented.
    fn close_items_above(&mut self, line: &SourceLine, item: &BoxItem) {
        let id = item::task_of(&plain(item.source)).written_id.unwrap_or_default();
        while let Some(open) = self.open.last() {
            let outer_id = self.list.entries[open.index].task.written_id.as_deref();
            let extends_id = outer_id
                .and_then(|outer| id.strip_prefix(outer))
                .is_some_and(|rest| rest.starts_with('.'));
            if line.indent() >= open.depth + 2 || (extends_id && line.indent() >= open.depth) {
                break;
            }
            self.open.pop();
        }
    }

    /// Whether a line is a numbered item that is nested in no other, and is part of the work.
    fn is_step(&self, line: &SourceLine) -> bool {
        let is_nested = self.open.last().is_some_and(|open| line.indent() >= open.depth + 2);
        let is_work = if self.has_work_section {
            let mut innermost_first = self.sections.iter().rev().filter(|s| s.level > 1);
            innermost_first.find_map(|section| is_about_work(&section.words)) == Some(true)
        } else {
            self.sections.iter().all(|s| s.level == 1 || is_about_work(&s.words).is_none())
        };
        item::item_number(line).is_some() && line.indent() < 4 && !is_nested && is_work
    }

    fn add_item(&mut self, line: SourceLine<'a>, source: &str) -> &mut Task {
        let mut task = item::task_of(&plain(source));
        task.written_id = task.written_id.or(item::item_number(&line).map(String::from));
        self.may_wrap = true;
        self.add_task(line, line.indent(), task, source.into())
    }

    fn add_task(
        &mut self,
        line: SourceLine<'a>,
        depth: usize,
        task: Task,
        source: String,
    ) -> &mut Task {
        self.open.truncate(MAX_DEPTH);
        self.open_field = None;
        let index = self.list.entries.len();
        let parent = self.open.last().map(|open| open.index);
        match parent {
            Some(parent) => self.list.entries[parent].children.push(index),
            None => self.add_to_phase(index),
        }
        self.open.push(OpenTask { index, depth });
        self.list.entries.push(Entry {
            task: Task { parent, ..task },
            line,
            children: Vec::new(),
            section: self.section_start(),
            details: Vec::new(),
            source,
        });
        &mut self.list.entries[index].task
    }

    fn add_to_phase(&mut self, index: usize) {
        let below_title = || self.sections.iter().filter(|section| section.level > 1);
        let numbered = self.sections.iter().rfind(|section| section.phase_number.is_some());
        let heading = numbered
            .or_else(|| below_title().find(|section| !section.stories.is_empty()))
            .or_else(|| below_title().next());
        let phase = heading.map_or_else(Phase::default, Section::phase);
        match self.list.phases.last_mut() {
            Some(last) if last.start == phase.start => last.tasks.push(index),
            _ => self.list.phases.push(Phase { tasks: vec![index], ..phase }),
        }
    }

    /// Takes in a line that opens no task. `follows_item` says that it is right below one that does.
    fn add_other(&mut self, line: SourceLine<'a>, follows_item: bool) {
        // A label right below a task is that task's, even if it is not indented.
        if !self.has_heading_tasks() && (line.is_item() || !follows_item) {
            self.open.retain(|open| open.depth < line.indent());
        }
        let tells_order =
            self.sections.iter().any(|s| s.level > 1 && s.words.contains_any(ORDER_TITLES));
        if self.open.is_empty() && !tells_order {
            self.note_stray(line);
        }
        if item::resembles_task(&line) {
            self.omissions.add(line, Likeness::Task);
        } else if let Some(index) = self.open.last().map(|open| open.index) {
            let detail = self.detail(line);
            self.list.entries[index].details.push(detail);
        } else if tells_order {
            self.list.order_prose.push(line);
        }
    }

    /// Notes an item outside every task that has a number or an id, and so may lack only its box.
    fn note_stray(&mut self, line: SourceLine<'a>) {
        let is_numbered = item::item_number(&line).is_some() && line.indent() < 4;
        if !(is_numbered || (line.is_item() && item::split_id(&plain(line.item())).is_some())) {
            return;
        }
        let kinds =
            || self.sections.iter().filter(|s| s.level > 1).map(|s| is_about_work(&s.words));
        let is_under_work =
            kinds().any(|kind| kind == Some(true)) && !kinds().any(|kind| kind == Some(false));
        if is_under_work || kinds().next().is_none() || self.shape == Shape::Numbers {
            self.omissions.add(line, Likeness::Task);
        } else {
            self.strays.push((self.section_start(), line));
        }
    }

    fn section_start(&self) -> usize {
        self.sections.last().map_or(0, |section| section.start)
    }

    fn detail(&mut self, line: SourceLine<'a>) -> Detail<'a> {
        let text = plain(line.item());
        let labelled = split_label(&text)
            .and_then(|(label, value)| Some((Field::of_label(&label)?, value.to_owned())));
        if let Some((field, value)) = labelled {
            self.open_field = value.is_empty().then_some(field);
            return Detail { line, field: Some(field), text: value };
        }
        if !line.is_item() {
            self.open_field = None;
        }
        Detail { line, field: self.open_field, text }
    }
}

impl<'a> Entry<'a> {
    /// Completes the task's words, and takes its files and its estimate from its lines.
    fn add_fields(&mut self, shape: Shape, omissions: &mut Omissions<'a>) {
        if !self.source.is_empty() {
            let whole = item::task_of(&plain(&self.source));
            self.task.is_parallel = whole.is_parallel;
            self.task.unit.description = whole.unit.description;
        }
        let unit = &mut self.task.unit;
        let listed = self.details.iter().filter(|detail| detail.field == Some(Field::Files));
        unit.files = files::listed(listed, omissions);
        if unit.files.is_empty() {
            // The notes under a heading are long, and mention many files that are only read.
            let notes = self.details.iter().filter(|d| d.field.is_none() && shape == Shape::Boxes);
            let notes = notes.map(|detail| detail.text.as_str());
            unit.files = files::mentioned(std::iter::once(unit.description.as_str()).chain(notes));
        }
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
}

impl Section {
    fn new(level: usize, start: usize, title: &str) -> Self {
        let lettered = title.trim_start_matches(|c: char| !c.is_alphabetic());
        let phase_number = numbered(lettered, "phase").map(|(number, _)| number);
        Self { level, start, words: Phrase::of(title), phase_number, stories: item::stories(title) }
    }

    fn phase(&self) -> Phase {
        let name =
            self.words.words().skip_while(|w| *w == "phase" || w.starts_with(char::is_numeric));
        let is_shared = name.take(1).any(|word| SHARED_PHASES.contains(&word));
        Phase {
            number: self.phase_number.clone(),
            stories: if is_shared { Vec::new() } else { self.stories.clone() },
            tasks: Vec::new(),
            start: self.start,
            is_shared,
        }
    }
}

/// The level and the title of a heading. `#12 is fixed` is none.
fn heading(line: &SourceLine) -> Option<(usize, String)> {
    let title = line.text.trim_start().trim_start_matches('#');
    line.heading().filter(|(level, _)| *level > 1 || title.starts_with(char::is_whitespace))
}

/// Whether a line right below an item goes on with that item's words.
fn is_wrapped_text(line: &SourceLine) -> bool {
    let text = line.text.trim_start();
    let is_labelled = line.field().is_some_and(|(label, _)| {
        text.starts_with(['*', '_']) || Field::of_label(&label).is_some()
    });
    text.contains(char::is_alphanumeric)
        && !(line.is_item() || is_labelled || text.starts_with(['|', '>']))
        && !item::resembles_task(line)
}

/// Whether the numbered items under a heading are the work. `None` if the heading does not say.
fn is_about_work(title: &Phrase) -> Option<bool> {
    if title.contains_any(OTHER_TITLES) && !title.starts_with_any(&["phase"]) {
        Some(false)
    } else {
        title.contains_any(WORK_TITLES).then_some(true)
    }
}

/// Whether a numbered item stands under a heading, other than the title, that is about work.
fn has_work_section(lines: &[SourceLine]) -> bool {
    let mut work_level = None;
    for line in lines {
        if let Some((level, title)) = heading(line) {
            work_level = work_level.filter(|outer| *outer < level);
            if level > 1 && is_about_work(&Phrase::of(&title)) == Some(true) {
                work_level.get_or_insert(level);
            }
        } else if work_level.is_some() && item::item_number(line).is_some() {
            return true;
        }
    }
    false
}
