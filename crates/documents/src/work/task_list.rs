//! Decides whether a document is a task list, or one of the kinds that may also have checkboxes.

use super::{WorkDocument, WorkFormat, read_work};
use crate::flows::delegation::tasks as delegation;
use crate::lists::{ListFormat, Task, TaskList, read_task_list};
use crate::markdown::source_lines::{SourceLine, SourceLines};
use crate::text::{Phrase, conflict_line, sha256, split_comment};
use crate::units::Flaw;

/// Titles that make a document a design or a spec, even if it lists no work.
const OTHER_TITLES: &[&str] =
    &["technical design", "design", "design document", "spec", "specification"];

const NO_TASKS: &str = "nothing in it was recognised as a list of tasks, and prose and code fences \
    are not read; under a heading such as `## Steps`, give each task a numbered item, a checkbox, \
    a heading or a table's row";

/// Reads all that [`read_work`] does, and task lists too. `path` is the file's, or empty.
///
/// A plan's own spec is not read this way, since its boxes are criteria and not work.
pub fn read_work_file(path: &str, text: &str) -> WorkDocument {
    let work = read_work(text);
    if matches!(work.format, WorkFormat::WorkGraph | WorkFormat::TaskGraph) {
        return work;
    }
    let document = SourceLines::of(text);
    if has_section(&document, "work units") || delegation::announces_itself(&document) {
        return work;
    }
    let list = match read_task_list(path, text) {
        Some(list) if is_list(&document, &work, &list) => list,
        None if work.format == WorkFormat::Spec
            && work.flaw.as_ref().is_some_and(|it| it.line.is_none()) =>
        {
            return WorkDocument {
                flaw: Some(Flaw { line: None, message: NO_TASKS.into() }),
                ..work
            };
        }
        _ => return work,
    };
    let TaskList { format, tasks, unread, flaw, .. } = list;
    let empty = WorkDocument {
        format: WorkFormat::List(format),
        checksum: Some(sha256(text)),
        digest: work.digest,
        ..WorkDocument::default()
    };
    if let Some(flaw) = conflict_line(text).map(super::conflict_flaw).or(flaw) {
        return WorkDocument { flaw: Some(flaw), ..empty };
    }
    WorkDocument {
        lines: tasks.iter().map(|task| task.line).collect(),
        done: tasks.iter().map(Task::is_done).collect(),
        units: tasks.into_iter().map(|task| task.unit).collect(),
        unread,
        ..empty
    }
}

/// Whether `list` is the better reading of a text that was also read as `work`.
fn is_list(document: &SourceLines, work: &WorkDocument, list: &TaskList) -> bool {
    let has_units = !work.units.is_empty();
    let has_ownership = || has_section(document, "file ownership");
    if work.format == WorkFormat::Delegation {
        let is_delegated = has_delegated_tasks(document);
        return if list.is_unmistakable {
            !(is_delegated && has_units)
        } else {
            // One task is read as a delegation though it has none of a delegation's fields.
            !is_delegated && work.units.len() <= 1
        };
    }
    if list.is_unmistakable {
        return !(has_units && has_ownership());
    }
    if has_units || has_ownership() {
        return false;
    }
    let title = document.lines.iter().find_map(SourceLine::heading);
    let is_titled_otherwise =
        title.is_some_and(|(_, title)| Phrase::of(split_comment(&title).0).is_any(OTHER_TITLES));
    !is_titled_otherwise && (work.checksum.is_none() || list.format == ListFormat::SpecKit)
}

fn has_section(document: &SourceLines, name: &str) -> bool {
    !document.sections(|title| title.starts_with_any(&[name])).is_empty()
}

/// Whether tasks have the fields with which a delegation hands them out.
fn has_delegated_tasks(document: &SourceLines) -> bool {
    let mut fields =
        document.lines.iter().filter(|line| !line.fenced).filter_map(SourceLine::field);
    fields.any(|(label, _)| label.is_any(&["blocked by", "agent", "prompt"]))
}
