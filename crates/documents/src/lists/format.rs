//! Tells what a list's tasks are written as, and whose manner it has.

use super::entry::Collected;
use super::item::{self, BoxItem};
use crate::markdown::plain;
use crate::markdown::source_lines::{SourceLine, numbered};
use crate::text::{Phrase, split_at_digit, starts_with_digit};

/// The tools whose task lists are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ListFormat {
    /// Checkboxes, or a plan in any other style, of no particular tool.
    Checklist,
    /// Boxes such as `T012 [P] [US1]`, in phases.
    SpecKit,
    /// Boxes such as `2.1`, in numbered groups.
    OpenSpec,
    /// Nested boxes that cite requirements, perhaps with waves.
    Kiro,
    /// Task headings, whose boxes are steps.
    Superpowers,
}

/// How a format departs from "one task after another".
#[derive(Clone, Copy)]
pub struct Habits {
    /// Phases for different user stories run side by side.
    pub has_stories: bool,
    /// A line such as `Depends on: 2` names all that a task waits for, and not only something more.
    pub fields_are_complete: bool,
    /// A task is told at length, and may cite files that it does not change.
    pub is_prose: bool,
}

/// What the tasks of a list are written as.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Boxes,
    /// `### Task 2: Title`, with boxes as its steps.
    TaskHeadings,
    /// Any other headings, items or rows that are alike.
    Series,
}

impl Shape {
    /// The shape, as far as single lines tell it. Boxes may still turn out to be only criteria.
    pub fn of(path: &str, lines: &[SourceLine]) -> Self {
        let boxes: Vec<_> = lines.iter().filter_map(BoxItem::on).collect();
        if !lines.iter().any(|line| item::numbered_heading(line, "task").is_some()) {
            return if boxes.is_empty() { Self::Series } else { Self::Boxes };
        }
        // The tools that keep a `tasks.md` run its boxes, so there a heading only groups them.
        let has_id = |item: &&BoxItem| {
            let text = plain(item.source);
            numbered(&text, "step").is_none() && item::split_id(&text).is_some()
        };
        let are_boxes_tasks = !boxes.is_empty()
            && !names_superpowers(path, lines)
            && (is_tools_file(path) || 2 * boxes.iter().filter(has_id).count() > boxes.len());
        if are_boxes_tasks { Self::Boxes } else { Self::TaskHeadings }
    }
}

impl ListFormat {
    pub(super) fn of(
        path: &str,
        lines: &[SourceLine],
        shape: Shape,
        list: &Collected,
        has_waves: bool,
    ) -> Self {
        if shape == Shape::TaskHeadings && names_superpowers(path, lines) {
            return Self::Superpowers;
        }
        if shape != Shape::Boxes {
            return Self::Checklist;
        }
        let tasks = || list.entries.iter().map(|entry| &entry.task);
        let most_ids = |fits: fn(&str) -> bool| {
            let ids = tasks().filter_map(|task| task.written_id.as_deref());
            2 * ids.filter(|id| fits(id)).count() > list.entries.len()
        };
        let cites_requirements =
            lines.iter().any(|line| line.item().to_lowercase().starts_with("_requirements:"));
        let has_numbered_groups = lines
            .iter()
            .filter_map(SourceLine::heading)
            .any(|(_, title)| starts_with_digit(&title));
        if has_folder(path, ".kiro") || has_waves {
            Self::Kiro
        } else if has_folder(path, "openspec") {
            Self::OpenSpec
        } else if most_ids(|id| split_at_digit(id).0 == "T") || tasks().any(|t| t.story.is_some()) {
            Self::SpecKit
        } else if cites_requirements || tasks().any(|task| task.is_optional) {
            Self::Kiro
        } else if has_numbered_groups && most_ids(|id| id.contains('.')) {
            Self::OpenSpec
        } else {
            Self::Checklist
        }
    }

    pub(super) fn habits(self) -> Habits {
        Habits {
            has_stories: self == Self::SpecKit,
            fields_are_complete: !matches!(self, Self::SpecKit | Self::Kiro),
            is_prose: matches!(self, Self::Checklist | Self::Superpowers),
        }
    }
}

/// Whether the file has the name under which spec-kit, `OpenSpec` and Kiro keep their boxes.
pub fn is_tools_file(path: &str) -> bool {
    path.rsplit(['/', '\\']).next().is_some_and(|name| name.eq_ignore_ascii_case("tasks.md"))
}

fn has_folder(path: &str, name: &str) -> bool {
    path.split(['/', '\\']).any(|folder| folder == name)
}

/// Whether the plan is in that tool's folder, or names one of its skills above the first task.
fn names_superpowers(path: &str, lines: &[SourceLine]) -> bool {
    let mut preamble = lines.iter().take_while(|line| line.task().is_none());
    let names_skill = |line: &SourceLine| {
        line.text.to_lowercase().contains("superpowers:")
            || Phrase::of(line.text).starts_with_any(&["for agentic workers"])
    };
    !is_tools_file(path) && (has_folder(path, "superpowers") || preamble.any(names_skill))
}
