//! Gathers the tasks of a plan from the nodes that were chosen, and accounts for the other nodes.

use std::collections::HashSet;

use planlog_workflow::Likeness;

use super::entry::Collected;
use super::item::{self, BoxItem};
use super::label::Style;
use super::outline::{Kind, Node, Outline};
use super::phases::Phase;
use super::progress::without_marks;
use super::series::{is_named, place};
use super::topic::{Topic, is_action, is_aside};
use super::{Omissions, Task};
use crate::markdown::plain;
use crate::markdown::source_lines::SourceLine;
use crate::text::Phrase;
use crate::units::{Field, Ids};

/// Takes the nodes at the positions `members`, at least one, for tasks. The boxes below them are their steps.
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
    // Markdown counts up the items of a list in which all have the number 1.
    if list.entries.iter().all(|it| it.line.is_item() && it.task.written_id.as_deref() == Some("1"))
    {
        for (entry, number) in list.entries.iter_mut().zip(1_usize..) {
            entry.task.written_id.replace(number.to_string());
        }
    }
    // What is already finished may be written unlike the rest.
    let nodes = || members.iter().map(|&member| &outline.nodes[member]);
    let model = nodes().find(|it| !outline.is_under_finished(it));
    let model = model.unwrap_or(&outline.nodes[members[0]]);
    if let Some(Style::Noun(noun)) = model.style() {
        list.noun = Some(noun.clone());
    }
    account_for_others(outline, members, model, &list, &mut tasks, omissions);
    add_lines(&mut list, outline, lines, &tasks, omissions);
    list
}

/// Gives each node that says more about a task that task, and reports those that may be tasks.
/// `first` is the first of the tasks that are written alike.
fn account_for_others<'a>(
    outline: &Outline<'a>,
    members: &[usize],
    first: &Node,
    list: &Collected,
    tasks: &mut [Option<usize>],
    omissions: &mut Omissions<'a>,
) {
    let ids = Ids::new(list.entries.iter().map(|it| it.task.written_id.as_deref().unwrap_or("")));
    let groups: HashSet<_> = members.iter().flat_map(|&it| outline.chain(Some(it))).collect();
    // One more node beside the tasks, or beside their phases, is likely a task too.
    let phases = groups.iter().filter(|&&group| is_named(&outline.nodes[group]));
    let places: HashSet<_> = phases.chain(members).map(|&it| place(&outline.nodes[it])).collect();
    let mut is_reported = vec![false; outline.nodes.len()];
    for (index, node) in outline.nodes.iter().enumerate() {
        let is_covered = |above: usize| tasks[above].is_some() || is_reported[above];
        // A task that is written unlike the others only seems to group those below it.
        let is_odd_task = match node.style() {
            Some(_) => is_named(node) && node.style() == first.style() && node.kind != first.kind,
            None => place(node) == place(first) && node.topic.is_none() && index > members[0],
        };
        let is_group = groups.contains(&index) && !is_odd_task;
        if is_group || outline.chain(Some(index)).any(is_covered) {
            continue;
        }
        let is_counted_before = !is_aside(node.topic.or(node.context))
            && node.number().is_some_and(|number| Some(number) < first.number());
        let restated = node.id().and_then(|id| ids.find(id)).filter(|_| restates(node, first));
        if restated.is_some() {
            tasks[index] = restated.filter(|_| matches!(node.kind, Kind::Heading(_) | Kind::Row));
        } else if is_counted_before
            || may_be_task(node, places.contains(&place(node)), index > members[0])
        {
            is_reported[index] = true;
            omissions.add(node.line, Likeness::Task);
        }
    }
}

fn add_task<'a>(
    list: &mut Collected<'a>,
    outline: &Outline<'a>,
    member: usize,
    parent: Option<usize>,
) -> usize {
    let node = &outline.nodes[member];
    let task = match item::numbered_heading(&node.line, "task") {
        Some((id, title)) => item::labelled(Some(id), without_marks(&title)),
        None => item::labelled(node.id().map(String::from), &node.words),
    };
    let mut above = outline.chain(node.parent).map(|above| &outline.nodes[above]);
    let phase = above.find(|above| above.label.is_some()).map_or_else(Phase::default, |group| {
        Phase::titled(&plain(group.line.item()), group.line.start)
    });
    let section = node.parent.map_or(0, |parent| outline.nodes[parent].line.start);
    let is_said_done = outline.is_under_finished(node);
    let index = list.add(Task { is_said_done, parent, ..task }, node.line, section, phase);
    if let Some(row) = &node.row {
        list.entries[index].source.clone_from(&row.source);
    }
    index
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
            let above =
                owner.map(|owner| &outline.nodes[owner]).filter(|it| it.kind != Kind::Title);
            let is_set_aside =
                above.is_some_and(|it| it.topic.or(it.context) == Some(Topic::Other));
            let kind = own_node.map(|node| outline.nodes[node].kind);
            if !matches!(kind, Some(Kind::Title | Kind::Heading(_))) && !is_set_aside {
                list.loose_lines.push(*line);
            }
            continue;
        };
        let opened = own_node.filter(|&node| tasks[node].is_some()).map(|it| &outline.nodes[it]);
        if let Some(node) = opened {
            let description = &mut list.entries[task].task.unit.description;
            if description.is_empty() {
                description.clone_from(&node.words);
            }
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

/// Whether a node with a task's id is about that task, as in a summary. `task` is the first task.
fn restates(node: &Node, task: &Node) -> bool {
    let is_row = |node: &Node| {
        node.row.as_ref().is_some_and(|row| row.topic != Some(Topic::Other))
            && node.style() == Some(&Style::Number)
    };
    let is_alike = is_named(node) && node.style() == task.style();
    let is_other_form = node.kind != task.kind && (node.kind != Kind::Item || is_named(node));
    is_alike || (is_other_form && (is_row(node) || is_row(task)))
}

/// Whether a node outside all tasks may be one. It may be a sibling of theirs, and may stand below
/// the first.
fn may_be_task(node: &Node, is_sibling: bool, is_below_first: bool) -> bool {
    let topic = node.row.as_ref().and_then(|row| row.topic).or(node.topic).or(node.context);
    let is_under_work = node.context == Some(Topic::Work);
    if is_aside(topic) || node.is_caption() {
        // Under `Test plan` stand checks to run, but also tests to write.
        let makes_something = node.kind == Kind::Item
            && topic == Some(Topic::Other)
            && Phrase::of(&node.words).starts_with_any(&["add", "write"])
            && Phrase::of(&node.words).contains_any(&["test", "tests"]);
        // One word of a title may have set it aside by mistake.
        return makes_something
            || (is_sibling && is_under_work && matches!(node.kind, Kind::Heading(_)));
    }
    match node.kind {
        Kind::Title => false,
        Kind::Item => true,
        Kind::Row => {
            node.label.is_some() || topic == Some(Topic::Work) || (is_sibling && is_below_first)
        }
        Kind::Heading(_) | Kind::Lead => {
            let is_like_tasks = is_sibling && (is_below_first || is_under_work);
            is_named(node) || is_like_tasks || is_action(&Phrase::of(&node.words))
        }
    }
}
