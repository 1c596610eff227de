//! Gathers the tasks of a list of checkboxes, with their nesting and the lines that belong to them.

use std::collections::HashSet;

use planlog_workflow::Likeness;

use super::entry::{Collected, MAX_DEPTH};
use super::item::{self, BoxItem};
use super::phases::Phase;
use super::topic::{Topic, is_aside};
use super::words::ORDER_TITLES;
use super::{Omissions, Task};
use crate::markdown::plain;
use crate::markdown::source_lines::SourceLine;
use crate::text::Phrase;

/// A heading.
struct Section {
    level: usize,
    topic: Option<Topic>,
    tells_order: bool,
    phase: Phase,
}

struct Collector<'a, 'o> {
    list: Collected<'a>,
    omissions: &'o mut Omissions<'a>,
    /// The headings above the line, the outermost first.
    sections: Vec<Section>,
    /// The tasks that the next line may still belong to, the outermost first.
    open: Vec<usize>,
    /// Items that are omissions if there turn out to be tasks under their heading, at this offset.
    strays: Vec<(usize, SourceLine<'a>)>,
    /// The last line was a task's item, whose words may go on.
    may_wrap: bool,
    /// A task's heading that only groups boxes, and has none so far.
    empty_group: Option<(usize, SourceLine<'a>)>,
}

/// Takes every box among `lines` for a task.
pub fn collect<'a>(lines: &[SourceLine<'a>], omissions: &mut Omissions<'a>) -> Collected<'a> {
    let mut collector = Collector {
        list: Collected::default(),
        omissions,
        sections: Vec::new(),
        open: Vec::new(),
        strays: Vec::new(),
        may_wrap: false,
        empty_group: None,
    };
    for line in lines {
        collector.add_line(*line);
    }
    collector.end_group(0);
    let Collector { list, strays, .. } = collector;
    let with_tasks: HashSet<_> = list.entries.iter().map(|entry| entry.section).collect();
    for (_, line) in strays.into_iter().filter(|(section, _)| with_tasks.contains(section)) {
        omissions.add(line, Likeness::Task);
    }
    list
}

impl<'a> Collector<'a, '_> {
    fn add_line(&mut self, line: SourceLine<'a>) {
        let may_wrap = std::mem::take(&mut self.may_wrap);
        if line.is_blank() {
            return;
        }
        if let Some((level, title)) = item::heading(&line) {
            self.add_heading(line, level, &title);
        } else if let Some(item) = BoxItem::on(&line) {
            self.add_box(line, &item);
        } else if may_wrap && self.list.entries.last_mut().is_some_and(|last| last.wrap(&line)) {
            self.may_wrap = true;
        } else {
            self.add_other(line, may_wrap);
        }
    }

    fn add_heading(&mut self, line: SourceLine<'a>, level: usize, title: &str) {
        self.open.clear();
        self.sections.retain(|section| section.level < level);
        self.end_group(level);
        if line.task().is_some() || item::numbered_heading(&line, "step").is_some() {
            self.end_group(0);
            self.empty_group = Some((level, line));
        } else if item::resembles_task(&line) {
            self.omissions.add(line, Likeness::Task);
        }
        self.sections.push(Section {
            level,
            topic: Topic::of(title),
            tells_order: Phrase::of(title).contains_any(ORDER_TITLES),
            phase: Phase::titled(title, line.start),
        });
    }

    /// Reports a task's heading that a heading of this `level` ends before it has had a box.
    fn end_group(&mut self, level: usize) {
        if let Some((_, line)) = self.empty_group.take_if(|(own, _)| level <= *own) {
            self.omissions.add(line, Likeness::Task);
        }
    }

    fn add_box(&mut self, line: SourceLine<'a>, item: &BoxItem) {
        let task = item::labelled(None, &plain(item.source));
        self.close_items_above(&line, task.written_id.as_deref().unwrap_or(""));
        let task = Task {
            written_id: task.written_id.or(item::item_number(&line).map(String::from)),
            checkbox: Some(item.checkbox),
            is_optional: item.is_optional,
            parent: self.open.last().copied(),
            ..task
        };
        self.open.push(self.list.add(task, line, self.section_start(), self.phase()));
        self.empty_group = None;
        self.may_wrap = true;
    }

    /// Ends the tasks that a box is not nested in. `2.1` is nested in `2` even if it is not indented.
    fn close_items_above(&mut self, line: &SourceLine, id: &str) {
        while let Some(outer) = self.open.last().map(|&open| &self.list.entries[open]) {
            let rest = outer.task.written_id.as_deref().and_then(|outer| id.strip_prefix(outer));
            let extends_id = rest.is_some_and(|rest| rest.starts_with('.'));
            if line.indent() >= outer.line.indent() + if extends_id { 0 } else { 2 } {
                break;
            }
            self.open.pop();
        }
        self.open.truncate(MAX_DEPTH);
    }

    fn below_title(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| section.level > 1)
    }

    fn phase(&self) -> Phase {
        let numbered = self.sections.iter().rfind(|section| section.phase.is_numbered());
        let heading = numbered
            .or_else(|| self.below_title().find(|section| !section.phase.stories.is_empty()))
            .or_else(|| self.below_title().next());
        heading.map(|section| section.phase.clone()).unwrap_or_default()
    }

    /// Takes in a line that opens no task. `follows_item` says that it is right below one that does.
    fn add_other(&mut self, line: SourceLine<'a>, follows_item: bool) {
        // A label right below a task is that task's, even if it is not indented.
        if line.is_item() || !follows_item {
            self.open.retain(|&open| self.list.entries[open].line.indent() < line.indent());
        }
        let tells_order = self.below_title().any(|section| section.tells_order);
        if self.open.is_empty() && !tells_order {
            self.note_stray(line);
        }
        if item::resembles_task(&line) {
            self.omissions.add(line, Likeness::Task);
        } else if let Some(&open) = self.open.last() {
            self.list.entries[open].add_line(line);
        } else if tells_order {
            self.list.order_prose.push(line);
        } else {
            self.list.other_prose.push(line);
            if !self.below_title().any(|it| it.topic == Some(Topic::Other)) {
                self.list.loose_lines.push(line);
            }
        }
    }

    /// Notes an item outside every task that has a number or an id, and so may lack only its box.
    fn note_stray(&mut self, line: SourceLine<'a>) {
        let is_numbered = item::item_number(&line).is_some() && line.indent() < 4;
        if !(is_numbered || (line.is_item() && item::split_id(&plain(line.item())).is_some())) {
            return;
        }
        let is_under = |topic| self.below_title().any(|section| section.topic == Some(topic));
        if (is_under(Topic::Work) && !self.below_title().any(|it| is_aside(it.topic)))
            || self.below_title().count() == 0
        {
            self.omissions.add(line, Likeness::Task);
        } else {
            self.strays.push((self.section_start(), line));
        }
    }

    fn section_start(&self) -> usize {
        self.sections.last().map_or(0, |section| section.phase.start)
    }
}
