//! Reads a task list as a plan, and changes its boxes without touching any other byte.

use std::collections::{HashMap, HashSet};

use planlog_workflow::{SpecReading, Unit, Unread, WrittenTask, clip};

use super::{WorkDocument, WorkFormat};
use crate::lists::{Checkbox, ListFormat, Task, TaskIds, read_task_list};
use crate::markdown;
use crate::spec::{self, MAX_SUMMARY_CHARS};
use crate::text::{conflict_line, sha256};
use crate::units::Flaw;

/// A task list, in the form that a plan records.
#[derive(Clone, Debug, Default)]
pub struct Checklist {
    /// The tasks and the gist. A document with no tasks has no units, and no problem either.
    pub reading: SpecReading,
    /// How each unit is written.
    pub tasks: Vec<WrittenTask>,
    /// The lines that look like a task, a dependency or a file, and were not taken.
    pub unread: Vec<Unread>,
    /// The tool whose manner the list has. Absent if there are no tasks.
    format: Option<ListFormat>,
    /// The line on which each unit begins.
    lines: Vec<usize>,
    /// Each unit's boxes.
    boxes: Vec<Vec<Checkbox>>,
}

impl Checklist {
    /// Reads `text` just as it is in its file, whose `path` may tell which tool made it.
    pub fn read(path: &str, text: &str) -> Self {
        let blocks = markdown::parse(text.trim_start_matches('\u{feff}'));
        let mut digest = spec::digest(&blocks);
        if digest.summary.is_none() {
            let title = markdown::headings(&blocks).next().filter(|(_, title)| title.level == 1);
            digest.summary = title.map(|(_, title)| clip(&title.text, MAX_SUMMARY_CHARS));
        }
        let mut reading = SpecReading { digest, ..SpecReading::default() };
        let Some(list) = read_task_list(path, text) else {
            return Self { reading, ..Self::default() };
        };

        let boxes: Vec<_> = list.tasks.iter().map(boxes_of).collect();
        let is_position = |task: &Task| list.format == ListFormat::Checklist && is_numbered(task);
        let parents: HashSet<_> = list.tasks.iter().filter_map(|task| task.parent).collect();
        let written = |(index, (task, boxes)): (usize, (&Task, &Vec<Checkbox>))| WrittenTask {
            is_parent: parents.contains(&index),
            // A task that has no box, and is said to be finished, counts as ticked.
            marks: if boxes.is_empty() && task.is_done() {
                "x".into()
            } else {
                boxes.iter().map(|checkbox| checkbox.mark).collect()
            },
            has_own_id: task.written_id.is_some() && !is_position(task),
        };
        let tasks = list.tasks.iter().zip(&boxes).enumerate().map(written).collect();
        reading.units = units_of(&list.tasks, is_position);
        reading.problem = list.flaw.map(|flaw| flaw.message);
        // It leaves the words out, since a redaction of them could not renew it.
        let ids: Vec<_> = reading.units.iter().map(|unit| unit.id.as_str()).collect();
        reading.checksum = Some(sha256(ids.join("\n")));
        let lines = list.tasks.iter().map(|task| task.line).collect();
        Self { reading, tasks, unread: list.unread, format: Some(list.format), lines, boxes }
    }

    /// The `text` that was read as a graph shows it, given which of its tasks are `done`.
    pub fn into_work(self, text: &str, done: Vec<bool>) -> WorkDocument {
        let SpecReading { units, problem, checksum, digest } = self.reading;
        let problem = match self.format {
            Some(_) => problem,
            None => Some("it has no tasks; write each as `- [ ] what to do`".into()),
        };
        let flaw = problem.map(|message| Flaw { line: None, message });
        WorkDocument {
            format: WorkFormat::List(self.format.unwrap_or(ListFormat::Checklist)),
            units,
            lines: self.lines,
            done,
            placements: Vec::new(),
            unread: self.unread,
            flaw: conflict_line(text).map(super::conflict_flaw).or(flaw),
            checksum,
            digest,
        }
    }

    /// The `text` that was read, with other marks in its boxes. `mark` is given the position of a
    /// task, and that of one of its boxes; where it gives nothing, the box stays as it is.
    pub fn with_marks(&self, text: &str, mark: impl Fn(usize, usize) -> Option<char>) -> String {
        let mut changes = Vec::new();
        for (task, boxes) in self.boxes.iter().enumerate() {
            for (index, checkbox) in boxes.iter().enumerate() {
                changes.extend(mark(task, index).map(|new| (*checkbox, new)));
            }
        }
        changes.sort_by_key(|(checkbox, _)| checkbox.offset);
        // A step of a nested task is one of the outer task's too.
        changes.dedup_by_key(|(checkbox, _)| checkbox.offset);
        let mut marked = String::with_capacity(text.len());
        let mut copied = 0;
        for (Checkbox { offset, mark }, new) in changes {
            marked += &text[copied..offset];
            marked.push(new);
            copied = offset + mark.len_utf8();
        }
        marked + &text[copied..]
    }

    /// The `text` that was read, with every task's boxes empty.
    pub fn without_marks(&self, text: &str) -> String {
        self.with_marks(text, |_, _| Some(' '))
    }
}

fn boxes_of(task: &Task) -> Vec<Checkbox> {
    match task.checkbox {
        Some(own) => vec![own],
        None => task.steps.clone(),
    }
}

fn is_numbered(task: &Task) -> bool {
    task.written_id.as_ref().is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_digit()))
}

/// A number that only gives a task's position changes whenever a task is put in above it. So such a
/// task gets an id from its words, and keeps the number as its label.
fn units_of(tasks: &[Task], is_position: impl Fn(&Task) -> bool) -> Vec<Unit> {
    let mut made = TaskIds::default();
    let mut ids = HashMap::new();
    for task in tasks {
        let own = task.written_id.as_deref().filter(|_| !is_position(task));
        ids.insert(&task.unit.id, made.give(own, &task.unit.description));
    }
    let unit = |task: &Task| Unit {
        id: ids[&task.unit.id].clone(),
        label: is_position(task).then(|| task.unit.id.clone()),
        deps: task.unit.deps.iter().map(|dependency| ids[dependency].clone()).collect(),
        ..task.unit.clone()
    };
    tasks.iter().map(unit).collect()
}
