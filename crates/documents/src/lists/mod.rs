//! Reads a task list: checkboxes in any tool's manner, or a plan in its author's own style.
//!
//! `content` sets aside what is only quoted. `boxes` gathers the tasks of a list of checkboxes. In
//! any other plan `outline` finds the headings, items and rows, `series` chooses among them, and
//! `members` gathers those. `files`, `progress` and `stated` read the tasks' text, `order` works out
//! what each task waits for, and `prose` accounts for the paragraphs around them.

mod boxes;
mod content;
mod entry;
mod files;
mod format;
mod ids;
mod item;
mod label;
mod members;
mod names;
mod order;
mod outline;
mod phases;
mod progress;
mod prose;
mod rows;
mod series;
mod stated;
mod topic;
mod waves;
mod words;

use planlog_workflow::{Likeness, Unit, Unread};

pub use format::ListFormat;
pub(crate) use ids::TaskIds;

use crate::markdown::source_lines::SourceLine;
use crate::text::lines_with_offsets;
use crate::units::Flaw;
use content::Content;
use entry::Collected;
use format::Shape;
use outline::Outline;
use stated::Stated;

/// The tasks of a document, in the order in which they are written.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskList {
    /// The tool whose manner the list has.
    pub format: ListFormat,
    /// There is at least one. Their ids are unique, and their dependencies have no cycle.
    pub tasks: Vec<Task>,
    /// The lines that look like a task, a dependency or a file, and were not taken.
    pub unread: Vec<Unread>,
    /// Why the tasks have no dependencies, if the list is too large to be ordered.
    pub flaw: Option<Flaw>,
    /// The document names its tool, or has the name that a tool gives its lists.
    pub(crate) is_unmistakable: bool,
}

/// One task, and where it is written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    /// The task as a work unit. Its description is the task's own words: whole, on one line, and
    /// without markup, id or tags. If no id is written, the unit's id is made from those words.
    pub unit: Unit,
    /// The id that the author wrote, which other tasks may have too.
    pub written_id: Option<String>,
    /// The line, counted from 1, on which the task begins.
    pub line: usize,
    /// The task's own box. A heading, a row and a plain item have none.
    pub checkbox: Option<Checkbox>,
    /// The boxes under a task that has no box of its own.
    pub steps: Vec<Checkbox>,
    /// A mark or a remark, such as `(done)`, says that the task is finished.
    pub is_said_done: bool,
    /// The position in the list of the task that this one is nested in.
    pub parent: Option<usize>,
    /// The task is marked `[P]` or `(P)`.
    pub is_parallel: bool,
    /// The box has a `*` after it.
    pub is_optional: bool,
    /// The number in a tag such as `[US2]`.
    pub story: Option<u32>,
}

/// A box, such as `[ ]` or `[x]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checkbox {
    /// The byte offset of the mark between the brackets, in the text that was read.
    pub offset: usize,
    /// The mark as it is written.
    pub mark: char,
}

impl Checkbox {
    /// Whether the mark is `x` or `X`. Any other mark, such as `-` or `~`, leaves the work open.
    pub fn is_ticked(self) -> bool {
        matches!(self.mark, 'x' | 'X')
    }
}

impl Task {
    /// Whether the task's box is ticked, or else all of its steps. With neither, its text decides.
    pub fn is_done(&self) -> bool {
        match self.checkbox {
            Some(checkbox) => checkbox.is_ticked(),
            None if self.steps.is_empty() => self.is_said_done,
            None => self.steps.iter().all(|step| step.is_ticked()),
        }
    }
}

/// Reads the tasks in `text`, or gives `None` if it has none. `path` is the file's, or empty.
///
/// A caller may edit the file by the offsets, so the text need not go through
/// [`decode`](crate::decode): it may have a byte-order mark and CRLF.
pub fn read_task_list(path: &str, text: &str) -> Option<TaskList> {
    let content = Content::of(text);
    let mut omissions = Omissions::default();
    for line in content.doubtful.iter().filter(|line| item::resembles_task(line)) {
        omissions.add(*line, Likeness::Task);
    }
    let (shape, mut list) = collect(path, text, &content.lines, &mut omissions)?;
    list.complete();
    let waves = waves::read(&content, &list, &mut omissions);
    let format = ListFormat::of(path, &content.lines, shape, &list, !waves.is_empty());
    for entry in &mut list.entries {
        entry.add_files(format.habits(), &mut omissions);
        entry.add_progress(&mut omissions);
    }
    if format == ListFormat::Checklist {
        prose::account(&list, &mut omissions);
    }
    let flaw = Stated::of(&content, &list, format, &mut omissions)
        .and_then(|stated| {
            order::add_dependencies(&mut list, format, &waves, &stated.needs, &mut omissions)?;
            stated.check(&list, &mut omissions);
            Ok(())
        })
        .err();

    let line_starts: Vec<_> = lines_with_offsets(text).map(|(start, _)| start).collect();
    let line_of = |offset: usize| line_starts.partition_point(|&start| start <= offset);
    let is_unmistakable =
        format == ListFormat::Superpowers || (shape == Shape::Boxes && format::is_tools_file(path));
    let tasks = list
        .entries
        .into_iter()
        .map(|entry| Task { line: line_of(entry.line.start), ..entry.task });
    let tasks = tasks.collect();
    Some(TaskList { format, tasks, unread: omissions.into_unread(line_of), flaw, is_unmistakable })
}

/// The tasks among the `lines` of `text`, and what they are written as. `None` if there are none.
fn collect<'a>(
    path: &str,
    text: &'a str,
    lines: &[SourceLine<'a>],
    omissions: &mut Omissions<'a>,
) -> Option<(Shape, Collected<'a>)> {
    let shape = Shape::of(path, lines);
    if shape == Shape::Boxes && format::is_tools_file(path) {
        return Some((shape, boxes::collect(lines, omissions)));
    }
    let outline = Outline::of(lines, rows::rows(text, lines));
    if shape == Shape::TaskHeadings {
        let headings = series::task_headings(&outline);
        let collected = || (shape, members::collect(&outline, lines, &headings, omissions));
        return (!headings.is_empty()).then(collected);
    }
    match series::best(&outline, lines) {
        Some(series) if series.outweighs_boxes(&outline) => {
            Some((Shape::Series, members::collect(&outline, lines, &series.members, omissions)))
        }
        passed_over if shape == Shape::Boxes => {
            for line in passed_over.iter().flat_map(|series| series.apart_from_boxes(&outline)) {
                omissions.add(line, Likeness::Task);
            }
            Some((shape, boxes::collect(lines, omissions)))
        }
        _ => None,
    }
}

/// The lines that were not taken, each with what it looks like.
#[derive(Default)]
struct Omissions<'a>(Vec<(SourceLine<'a>, Likeness)>);

impl<'a> Omissions<'a> {
    fn add(&mut self, line: SourceLine<'a>, kind: Likeness) {
        self.0.push((line, kind));
    }

    fn into_unread(mut self, line_of: impl Fn(usize) -> usize) -> Vec<Unread> {
        self.0.sort_by_key(|(line, _)| line.start);
        self.0.dedup_by_key(|(line, _)| line.start);
        let unread = |(line, kind): (SourceLine, _)| {
            Unread::new(line_of(line.start), kind, line.written.trim())
        };
        self.0.into_iter().map(unread).collect()
    }
}
