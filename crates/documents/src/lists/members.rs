//! Gathers the tasks of a plan from the nodes that were chosen, and accounts for the other nodes.

use std::collections::HashSet;

use planlog_workflow::Likeness;

use super::entry::Collected;
use super::item::{self, BoxItem};
use super::label::{Label, Style};
use super::outline::{Kind, Node, Outline};
use super::phases::Phase;
use super::series::is_named;
use super::topic::Topic;
use super::{Omissions, Task};
use crate::markdown::plain;
use crate::markdown::source_lines::SourceLine;
use crate::units::{Field, Ids};

/// Takes the nodes at the positions `members` for tasks. The boxes below them are their steps.
pub fn collect<'a>(
    outline: &Outline<'a>,
    lines: &[SourceLine<'a>],
    members: &[usize],
    omissions: &mut Omissions<'a>,
) -> Collected<'a> {
    let mut list = Collected::default();
    // For each node, the task that it is or says more about.
    let mut tasks = vec![None; outline.nodes.len()];
    for &member in members {
        let parent = outline.chain(Some(member)).find_map(|above| tasks[above]);
        tasks[member] = Some(add_task(&mut list, outline, member, parent));
    }
    let ids = Ids::new(list.entries.iter().map(|it| it.task.written_id.as_deref().unwrap_or("")));
    let Some(first) = members.first().map(|&first| &outline.nodes[first]) else { return list };
    if let Some(Style::Noun(noun)) = first.style() {
        list.noun = Some(noun.clone());
    }
    let groups: HashSet<_> = members.iter().flat_map(|&it| outline.chain(Some(it))).collect();
    // The forms of the tasks and of what groups them. One more in such a form is likely a task too.
    let places: HashSet<_> = groups.iter().map(|&it| place(&outline.nodes[it])).collect();
    let mut is_reported = vec![false; outline.nodes.len()];
    for (index, node) in outline.nodes.iter().enumerate() {
        let is_covered = |above: usize| tasks[above].is_some() || is_reported[above];
        if groups.contains(&index) || outline.chain(Some(index)).any(is_covered) {
            continue;
        }
        let restated = node.id().and_then(|id| ids.find(id)).filter(|_| restates(node, first));
        if restated.is_some() {
            tasks[index] = restated.filter(|_| matches!(node.kind, Kind::Heading(_) | Kind::Row));
        } else if may_be_task(node, places.contains(&place(node)) && index > members[0]) {
            is_reported[index] = true;
            omissions.add(node.line, Likeness::Task);
        }
    }
    add_lines(&mut list, outline, lines, &tasks, omissions);
    list
}

fn add_task<'a>(
    list: &mut Collected<'a>,
    outline: &Outline<'a>,
    member: usize,
    parent: Option<usize>,
) -> usize {
    let node = &outline.nodes[member];
    let task = match item::numbered_heading(&node.line, "task") {
        Some((id, title)) => item::labelled(Some(id), &title),
        None => item::labelled(node.id().map(String::from), &node.words),
    };
    let mut above = outline.chain(node.parent).map(|above| &outline.nodes[above]);
    let phase = above.find(|above| above.label.is_some()).map_or_else(Phase::default, |group| {
        Phase::titled(&plain(group.line.item()), group.line.start)
    });
    let section = node.parent.map_or(0, |parent| outline.nodes[parent].line.start);
    list.add(Task { parent, ..task }, node.line, section, phase)
}

/// Gives each line to the task that it belongs to. `tasks` has the task of each node, if any.
fn add_lines<'a>(
    list: &mut Collected<'a>,
    outline: &Outline<'a>,
    lines: &[SourceLine<'a>],
    tasks: &[Option<usize>],
    omissions: &mut Omissions<'a>,
) {
    let mut wrapping: Option<usize> = None;
    for (line, &owner) in lines.iter().zip(&outline.owners) {
        wrapping = wrapping.filter(|&task| list.entries[task].line.start != line.start);
        let own_node = owner.filter(|&owner| outline.nodes[owner].line.start == line.start);
        wrapping = wrapping.filter(|&task| own_node.is_none() && list.entries[task].wrap(line));
        if wrapping.is_some() || line.is_blank() {
            continue;
        }
        let mut around = outline.chain(owner).filter_map(|node| tasks[node]).peekable();
        let Some(&task) = around.peek() else {
            if item::resembles_task(line) {
                omissions.add(*line, Likeness::Task);
            }
            list.other_prose.push(*line);
            continue;
        };
        let opened = own_node.filter(|&node| tasks[node].is_some()).map(|it| &outline.nodes[it]);
        if let Some(node) = opened {
            wrapping = (node.kind == Kind::Item).then_some(task);
            for &(field, source) in node.row.iter().flat_map(|row| &row.cells) {
                // An empty cell says that the task waits for nothing.
                let is_none = field == Some(Field::Dependencies) && source.is_empty();
                list.entries[task].add_detail(*line, field, if is_none { "none" } else { source });
            }
        } else if let Some(step) = BoxItem::on(line) {
            for outer in around {
                list.entries[outer].task.steps.push(step.checkbox);
            }
            list.entries[task].add_line(*line);
        } else if item::resembles_task(line) {
            omissions.add(*line, Likeness::Task);
        } else {
            list.entries[task].add_line(*line);
        }
    }
}

fn place(node: &Node) -> (Kind, Option<usize>) {
    (node.kind, node.parent)
}

/// Whether a node with a task's id is about that task, as in a summary. `task` is the first task.
fn restates(node: &Node, task: &Node) -> bool {
    let is_row = |node: &Node| {
        node.row.as_ref().is_some_and(|row| row.topic != Some(Topic::Other))
            && node.style() == Some(&Style::Number)
    };
    let is_alike = is_named(node) && node.style() == task.style();
    let is_other_form = node.kind != task.kind && !(node.kind == Kind::Item && !is_named(node));
    is_alike || (is_other_form && (is_row(node) || is_row(task)))
}

/// Whether a node outside all tasks may be one. `is_beside_tasks` says that it is their sibling.
fn may_be_task(node: &Node, is_beside_tasks: bool) -> bool {
    let topic = node.row.as_ref().and_then(|row| row.topic).or(node.topic).or(node.context);
    let is_called_work = node.label.as_ref().and_then(Label::topic) == Some(Topic::Work);
    if topic == Some(Topic::Other) || node.is_caption() {
        // One word of a long title may have set it aside by mistake.
        return is_beside_tasks && node.is_wordy() && matches!(node.kind, Kind::Heading(_));
    }
    match node.kind {
        Kind::Title => false,
        Kind::Item => true,
        Kind::Row => node.label.is_some() || topic == Some(Topic::Work),
        Kind::Heading(_) | Kind::Lead => {
            is_called_work || is_named(node) || (is_beside_tasks && node.context.is_some())
        }
    }
}
