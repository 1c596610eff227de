//! Chooses the nodes that are a plan's tasks: its one best series of like headings, items or rows.

use std::collections::{HashMap, HashSet};

use planlog_workflow::path_words;

use super::entry::states_dependencies;
use super::label::Style;
use super::outline::{Kind, Node, Outline};
use super::progress::is_marked_open;
use super::topic::{Topic, gives_order, is_action, is_aside};
use super::words::{EXTRAS, GROUP_NOUNS};
use super::{files, item};
use crate::markdown::source_lines::SourceLine;
use crate::text::Phrase;
use crate::units::Field;

/// Nodes that are written alike.
pub struct Series {
    /// The nodes' positions, in order.
    pub members: Vec<usize>,
    /// Most members say what they wait for.
    pub has_dependencies: bool,
    /// How much speaks for the members being the tasks.
    weight: usize,
}

/// What the members of a series have in common.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'o> {
    kind: Kind,
    style: Option<&'o Style>,
    is_aside: bool,
    /// Absent if the labels tell the members wherever they stand.
    parent: Option<usize>,
}

/// The series that is most likely the work, if any is likely at all.
pub fn best(outline: &Outline, lines: &[SourceLine]) -> Option<Series> {
    let with_dependencies = nodes_with_dependencies(outline, lines);
    let weighed = |members| Series::weigh(members, outline, &with_dependencies);
    let mut all: Vec<_> = group(outline).into_iter().filter_map(weighed).collect();
    let mut series_of = vec![None; outline.nodes.len()];
    for (index, series) in all.iter().enumerate() {
        for &member in &series.members {
            series_of[member] = Some(index);
        }
    }
    let outer_member = |node: usize| {
        outline.chain(outline.nodes[node].parent).find(|&above| series_of[above].is_some())
    };
    let heaviest = |within: Option<usize>, fits: &dyn Fn(&Series) -> bool| {
        let is_within = |series: &Series| {
            outer_member(series.members[0]).and_then(|outer| series_of[outer]) == within
        };
        let fitting = (0..all.len()).filter(|&index| is_within(&all[index]) && fits(&all[index]));
        // Of two that weigh the same, the longer wins, and then the earlier.
        fitting.rev().max_by_key(|&index| (all[index].weight, all[index].members.len()))
    };

    let first = |series: &Series| &outline.nodes[series.members[0]];
    let is_finished = |series: &Series| {
        series.members.iter().all(|&it| outline.is_under_finished(&outline.nodes[it]))
    };
    let mut chosen =
        heaviest(None, &|it| !is_finished(it)).or_else(|| heaviest(None, &|_| true))?;
    // Phases give way to what they hold, if that is numbered throughout the plan.
    loop {
        let outer = &all[chosen];
        let divides_outer = |inner: &Series| {
            let holders: HashSet<_> = inner.members.iter().map(|&it| outer_member(it)).collect();
            let ids: HashSet<_> =
                inner.members.iter().filter_map(|&it| outline.nodes[it].id()).collect();
            let is_spread = 2 * holders.len() > outer.members.len();
            let is_numbered_throughout = ids.len() == inner.members.len();
            is_spread
                && is_numbered_throughout
                && (inner.has_dependencies || !outer.has_dependencies)
        };
        match heaviest(Some(chosen), &divides_outer) {
            Some(inner) => chosen = inner,
            None => break,
        }
    }

    let is_list = |it: &Series| first(it).kind == Kind::Item && !is_named(first(it));
    let section = |it: &Series| first(it).parent.map(|parent| &outline.nodes[parent]);
    // The work may be spread over several lists, with what is finished in its own.
    let goes_with = |series: &&Series| {
        let is_beside = is_list(&all[chosen])
            && section(series).map(place) == section(&all[chosen]).map(place)
            && section(series).is_some_and(|it| !Phrase::of(&it.words).contains_any(EXTRAS));
        let is_work =
            first(series).context == Some(Topic::Work) || are_actions(outline, &series.members);
        is_list(series)
            && outer_member(series.members[0]).is_none()
            && !is_aside(first(series).context)
            && ((is_beside && is_work) || is_finished(series))
    };
    let more: Vec<_> = all.iter().filter(goes_with).flat_map(|it| it.members.clone()).collect();
    let mut series = all.swap_remove(chosen);
    series.members.extend(more);
    series.members.sort_unstable();
    series.members.dedup();
    series.open_groups(outline);
    Some(series)
}

/// Whether several of the `nodes`, and at least half, tell someone to do something, or where.
fn are_actions(outline: &Outline, nodes: &[usize]) -> bool {
    let is_one = |node: &&usize| {
        let Node { words, context, .. } = &outline.nodes[**node];
        gives_order(words) || (!is_aside(*context) && path_words(words).skip(1).any(files::is_path))
    };
    let actions = nodes.iter().filter(is_one).count();
    actions > 1 && 2 * actions >= nodes.len()
}

/// The headings such as `### Task 2: Title`, at any level.
pub fn task_headings(outline: &Outline) -> Vec<usize> {
    let mut ids = HashSet::new();
    let mut is_task = |line: &SourceLine| {
        // `Task 2 results` is about a task, unless there has been none of that number.
        item::numbered_heading(line, "task")
            .is_some_and(|(id, _)| ids.insert(id) || line.task().is_some())
    };
    (0..outline.nodes.len()).filter(|&node| is_task(&outline.nodes[node].line)).collect()
}

/// Divides the nodes that may be tasks into series.
fn group(outline: &Outline) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut places = HashMap::new();
    // The series that each number would go on with, as `4.` does under the next heading.
    let mut awaited = HashMap::new();
    let mut first_works = HashMap::new();
    for (index, node) in outline.nodes.iter().enumerate() {
        if node.kind == Kind::Title || node.is_caption() || node.is_box {
            continue;
        }
        let is_aside = is_aside(node.context);
        let mut parent = node.parent.filter(|_| !is_named(node));
        // The bullets under `Server changes` go on under `Client changes`.
        if let Some(above) = parent.map(|parent| &outline.nodes[parent])
            && node.kind == Kind::Item
            && node.label.is_none()
            && above.label.is_none()
            && above.topic == Some(Topic::Work)
        {
            let noun = Phrase::of(&above.words).words().last().map(String::from);
            parent = *first_works.entry((above.kind, above.parent, noun)).or_insert(parent);
        }
        let likeness = Likeness { kind: node.kind, style: node.style(), is_aside, parent };
        let number = node.number();
        let run = |number: u32| (node.kind, node.line.indent(), is_aside, number);
        let place = *places.entry(likeness).or_insert_with(|| {
            number.and_then(|number| awaited.remove(&run(number))).unwrap_or(groups.len())
        });
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(index);
        if let Some(number) = number {
            awaited.remove(&run(number));
            awaited.insert(run(number.saturating_add(1)), place);
        }
    }
    groups
}

/// What nodes that stand side by side have in common.
pub fn place(node: &Node) -> (Kind, Option<usize>) {
    (node.kind, node.parent)
}

/// Whether a node has a label that is more than a number.
pub fn is_named(node: &Node) -> bool {
    node.style().is_some_and(|style| *style != Style::Number)
}

/// The nodes that say what they wait for, in a field of their own or of an item right below them.
fn nodes_with_dependencies(outline: &Outline, lines: &[SourceLine]) -> HashSet<usize> {
    let mut nodes = HashSet::new();
    for (line, &owner) in lines.iter().zip(&outline.owners) {
        let Some(node) = owner.map(|owner| &outline.nodes[owner]) else { continue };
        if let Some(row) = &node.row {
            let has_column = row.cells.iter().any(|(field, _)| *field == Some(Field::Dependencies));
            nodes.extend(owner.filter(|_| has_column));
        } else if states_dependencies(line) {
            let is_only_field = node.line.start == line.start && node.label.is_none();
            nodes.extend(if is_only_field { node.parent } else { owner });
        }
    }
    nodes
}

impl Series {
    /// Whether the members are the tasks, and the plan's boxes, if any, only steps or criteria.
    pub fn outweighs_boxes(&self, outline: &Outline) -> bool {
        let mut boxes = outline.nodes.iter().filter(|node| node.is_box);
        let first = &outline.nodes[self.members[0]];
        let is_ticket = match first.style() {
            Some(Style::Noun(noun)) => matches!(noun.as_str(), "pr" | "ticket"),
            style => style == Some(&Style::Ticket),
        };
        let are_steps = is_ticket && first.kind != Kind::Item && first.kind != Kind::Row;
        boxes.all(|node| {
            let is_criterion = node.context == Some(Topic::Other) && self.weight > 1;
            let is_step = are_steps && outline.chain(node.parent).any(|above| self.has(above));
            node.label.is_none() && (is_criterion || is_step)
        })
    }

    /// The lines of the members that have no box in them, and are in none.
    pub fn apart_from_boxes<'a>(&self, outline: &Outline<'a>) -> Vec<SourceLine<'a>> {
        let boxes = (0..outline.nodes.len()).filter(|&node| outline.nodes[node].is_box);
        let with_boxes: HashSet<_> = boxes.flat_map(|node| outline.chain(Some(node))).collect();
        let is_apart = |member: &&usize| {
            !with_boxes.contains(member)
                && !outline.chain(Some(**member)).any(|above| outline.nodes[above].is_box)
        };
        self.members.iter().filter(is_apart).map(|&member| outline.nodes[member].line).collect()
    }

    /// Puts the items in the place of members such as `Week 1` or `Backend`, which only group them.
    fn open_groups(&mut self, outline: &Outline) {
        let is_group = |member: usize| {
            let node = &outline.nodes[member];
            match node.style() {
                Some(Style::Noun(noun)) => GROUP_NOUNS.contains(&noun.as_str()),
                Some(_) => false,
                None => !node.is_wordy() && !is_action(&Phrase::of(&node.words)),
            }
        };
        let holder = |node: &Node| node.parent.filter(|&above| self.has(above) && is_group(above));
        let is_held =
            |node: &Node| node.kind == Kind::Item && !node.is_box && holder(node).is_some();
        let items: Vec<_> =
            (0..outline.nodes.len()).filter(|&it| is_held(&outline.nodes[it])).collect();
        let holders: HashSet<_> = items.iter().filter_map(|&it| outline.nodes[it].parent).collect();
        let are_untitled = holders.iter().all(|&it| outline.nodes[it].words.is_empty());
        let is_field = |&item: &usize| {
            let label = outline.nodes[item].line.field().map(|(label, _)| label);
            label.is_some_and(|it| {
                Field::of_label(&it).is_some() || is_aside(Topic::of(it.as_str()))
            })
        };
        if 2 * holders.len() > self.members.len()
            && !items.iter().any(is_field)
            && !self.has_dependencies
            && !are_actions(outline, &self.members)
            && (are_untitled || are_actions(outline, &items))
        {
            self.members.retain(|member| !holders.contains(member));
            self.members.extend(items);
            self.members.sort_unstable();
        }
    }

    fn has(&self, node: usize) -> bool {
        self.members.binary_search(&node).is_ok()
    }

    /// `None` if nothing says that the members are work.
    fn weigh(
        mut members: Vec<usize>,
        outline: &Outline,
        with_dependencies: &HashSet<usize>,
    ) -> Option<Self> {
        let node = |index: &usize| &outline.nodes[*index];
        let first = node(&members[0]);
        let is_under_work = first.context == Some(Topic::Work);
        let is_title = matches!(first.kind, Kind::Heading(_) | Kind::Lead);
        if is_title && !is_named(first) {
            // Beside a heading such as `Steps`, the others are the document's sections too.
            let is_steps = |member: &usize| node(member).topic == Some(Topic::Work);
            if !is_under_work && members.iter().any(is_steps) {
                return None;
            }
            let is_step = |it: &Node| is_under_work && (it.label.is_some() || it.is_wordy());
            members.retain(|it| is_step(node(it)) || !is_aside(node(it).topic));
            // Among titles that give orders, a bare name such as `Timing` is a section's.
            if first.label.is_none() && !is_under_work && are_actions(outline, &members) {
                members.retain(|it| node(it).is_wordy() || gives_order(&node(it).words));
            }
        } else {
            members.retain(|it| !is_named(node(it)) || node(it).topic != Some(Topic::Other));
        }
        let most = |fits: &dyn Fn(&usize) -> bool| {
            2 * members.iter().filter(|member| fits(member)).count() > members.len()
        };
        let has_dependencies = most(&|member| with_dependencies.contains(member));
        let own_topic = match &first.row {
            Some(row) => row.topic.or(first.topic),
            None => first.topic.filter(|_| is_named(first)),
        };
        let is_called_work = own_topic == Some(Topic::Work);
        let is_other = own_topic.or(first.context) == Some(Topic::Other);
        let is_below_title = first.parent.is_some_and(|parent| {
            node(&parent).kind == Kind::Title && node(&parent).topic == Some(Topic::Work)
        });
        // Any table may have ids, and any paragraph may begin with something like one.
        let is_labelled = first.label.is_some()
            && (first.kind == Kind::Item || (first.kind != Kind::Row && members.len() > 1));
        let has_progress = members.iter().any(|it| is_marked_open(node(it).line.item()));
        let signs = [
            (3, has_dependencies),
            (3, has_progress),
            (3, is_called_work),
            (2, is_under_work && (first.kind != Kind::Row || first.label.is_some())),
            (1, is_under_work && first.kind == Kind::Row && first.label.is_none()),
            (1, is_below_title && first.kind == Kind::Item),
            (1, is_labelled),
            (1, is_labelled && is_named(first)),
            (1, are_actions(outline, &members)),
        ];
        let mut weight: usize = signs.iter().filter(|(_, holds)| *holds).map(|(it, _)| it).sum();
        // What is said of tasks under `Dependencies` or `Summary` is said better elsewhere.
        if is_aside(first.context) || members.len() == 1 {
            weight = weight.min(1);
        }
        let is_stray = members.len() == 1 && is_title && !is_called_work;
        let is_likely = weight > 0 && !is_stray && (!is_other || has_dependencies || has_progress);
        (is_likely && !members.is_empty()).then_some(Self { members, has_dependencies, weight })
    }
}
