//! Reads `task-graph.json` and `work-graph.json` strictly: whatever might be a dependency and
//! cannot be read is an error. [`Graph`] alone, which an import uses, takes what it can.

use std::collections::HashSet;

use planlog_workflow::{Likeness, Placement, ProblemKind};
use serde_json::Value;

use super::WorkFormat;
use super::json_source::{self, Member};
use crate::json::{self, Entry, Object};
use crate::markdown::whole_fence;
use crate::text::{Phrase, offset_in};
use crate::units::accounting::Accountant;
use crate::units::graph_file::{self, DEPENDENCY_KEYS, EDGE_KEYS, Edge, Graph, UNIT_KEYS};
use crate::units::words::{COUNTS, UNORDERED};
use crate::units::{self, Field, Listing, Problem};

/// The JSON, if that is all there is in `text` but for a code fence around it.
pub fn source(text: &str) -> Option<&str> {
    let text = whole_fence(text).map_or(text, |(_, inside)| inside).trim();
    // `{{` and `{%` begin the tags of a template.
    let is_object = text.strip_prefix('{').is_some_and(|rest| !rest.starts_with(['{', '%']));
    let is_list = text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
    let opens_with_comment = text.starts_with('/') && text.ends_with('}');
    (is_object || is_list || opens_with_comment).then_some(text)
}

/// Reads `source`, which is a slice of `text`. The listing is absent if the JSON lists no units.
pub fn read(text: &str, source: &str) -> (WorkFormat, Option<Result<Listing, Problem>>) {
    let file = match serde_json::from_str(source) {
        Ok(Value::Object(file)) => file,
        Ok(_) => return (WorkFormat::WorkGraph, None),
        Err(error) => {
            let at = offset_in(text, source) + json::error_offset(source, &error);
            let cause = json::error_cause(source, &error);
            let message = format!("this is not valid JSON: {cause} at column {}", error.column());
            return (WorkFormat::WorkGraph, Some(Err(Problem { at, message })));
        }
    };
    let format = if json::has_key(&file, &["tasks"]) {
        WorkFormat::TaskGraph
    } else {
        WorkFormat::WorkGraph
    };
    let graph = Graph::read(&file);
    if graph.entries.is_empty() {
        return (format, None);
    }
    (format, Some(listing(graph, &Positions { text, top: json_source::members(source) })))
}

/// Says where in the document the entries of the graph stand.
struct Positions<'t> {
    text: &'t str,
    top: Vec<Member<'t>>,
}

impl Positions<'_> {
    /// The byte offset of each entry under the first of `keys` that has any.
    fn entry_starts(&self, keys: &[&str]) -> Vec<usize> {
        let entries = json_source::locate(&self.top, keys);
        entries.iter().map(|entry| offset_in(self.text, entry.source)).collect()
    }

    /// The byte offset of each unit. A repeated key is refused, since parsing drops a unit for it.
    fn unit_starts(&self) -> Result<Vec<usize>, Problem> {
        let mut starts = Vec::new();
        let mut seen = HashSet::new();
        for Member { key, source } in json_source::locate(&self.top, UNIT_KEYS) {
            let at = offset_in(self.text, source);
            if !key.is_empty() && !seen.insert(key.clone()) {
                return Err(Problem { at, message: format!("two work units have the key {key}") });
            }
            starts.push(at);
        }
        Ok(starts)
    }
}

fn listing(mut graph: Graph, positions: &Positions) -> Result<Listing, Problem> {
    let mut starts = positions.unit_starts()?;
    starts.resize(graph.entries.len(), 0);
    // Once these checks pass, each entry has given a unit, so the two lists are in step.
    for (&entry, &at) in graph.entries.iter().zip(&starts) {
        check_unit(entry).map_err(|message| Problem { at, message })?;
    }
    for (unit, &at) in graph.units.iter().zip(&starts) {
        units::check_id(&unit.id, at)?;
    }

    let edges = stated_edges(&graph, positions)?;
    if !edges.is_empty() || graph.find(&["edges"], Value::as_array).is_some() {
        add_edges(&mut graph, edges)?;
    } else if graph.units.len() > 1 && !graph.entries.iter().any(has_dependency_key) {
        let message = "no unit says what it waits for; give each a `dependencies` list".into();
        return Err(Problem { at: starts[0], message });
    }

    let mut placements = placements_in_units(&graph, &starts);
    placements.extend(placements_in_groups(&graph, "levels", ProblemKind::Level, positions));
    placements.extend(placements_in_groups(&graph, "batches", ProblemKind::Batch, positions));
    let unread = unread_members(&graph, positions);
    Ok(Listing { units: graph.units, starts, placements, unread, ..Listing::default() })
}

/// What was not taken: a second list of units, and each member of a unit that names another unit
/// with which it has no order, or files that it does not own.
fn unread_members(graph: &Graph, positions: &Positions) -> Vec<(usize, Likeness)> {
    let at = |member: &Member| offset_in(positions.text, member.source);
    let parsed = |member: &Member| serde_json::from_str(member.source).unwrap_or(Value::Null);
    let mut unread = Vec::new();
    let mut accountant = Accountant::new(&graph.units);
    let entries = json_source::locate(&positions.top, UNIT_KEYS);
    for (index, entry) in entries.iter().enumerate().take(graph.units.len()) {
        for member in json_source::members(entry.source) {
            let key = Phrase::of(&member.key);
            if key.is_any(&["id"]) || is_dependency_key(&member.key) || key.contains_any(UNORDERED)
            {
                continue;
            }
            let value = parsed(&member);
            // A lone number is a count or a level, even where ids are numbers.
            let names = if value.is_number() { Vec::new() } else { json::texts(&value) };
            let mut others = names.iter().filter_map(|name| graph.ids.find(name));
            let is_about_files = Field::named(&key) == Some(Field::Files);
            let mut paths = names.iter().flat_map(|name| units::files(name));
            if !key.contains_any(COUNTS)
                && others.any(|other| !accountant.are_ordered(index, other))
            {
                unread.push((at(&member), Likeness::Dependency));
            } else if is_about_files && paths.any(|path| !accountant.owns(index, &path)) {
                unread.push((at(&member), Likeness::File));
            }
            if UNIT_KEYS.contains(&key.as_str()) || key.is_any(&["subtasks"]) {
                let nested = json_source::members(member.source);
                unread.extend(nested.iter().map(|task| (at(task), Likeness::Task)));
            }
        }
    }
    let first_taken = entries.first().map(at);
    for list in positions
        .top
        .iter()
        .filter(|list| UNIT_KEYS.iter().any(|key| json::same_key(&list.key, key)))
    {
        let members = json_source::members(list.source);
        if members.first().map(at) != first_taken {
            unread.extend(members.iter().map(|task| (at(task), Likeness::Task)));
        }
    }
    unread
}

/// Refuses an entry that is no unit, or whose dependencies might be misread.
fn check_unit(entry: Entry) -> Result<(), String> {
    let Some(fields) = entry.value.as_object() else {
        let is_bare_id = entry.key.is_none() && json::text(entry.value).is_some();
        if is_bare_id {
            return Ok(());
        }
        return Err(format!("{} is not a work unit", json::quoted(entry.value)));
    };
    let id = graph_file::unit_id(entry).ok_or("this work unit has no `id`")?;
    for (key, value) in fields {
        let lower = key.to_lowercase();
        if is_dependency_key(key) || json::same_key(key, "blocks") {
            if !holds_names(value) {
                let value = json::quoted(value);
                return Err(format!("cannot read `{key}` of {id}, {value}; write a list of ids"));
            }
        } else if lower.starts_with("depend") && !lower.starts_with("dependents") {
            return Err(format!("{id} has the key `{key}`; call it `dependencies`"));
        }
    }
    Ok(())
}

fn is_dependency_key(key: &str) -> bool {
    DEPENDENCY_KEYS.iter().any(|name| json::same_key(key, name))
}

/// A key whose value is null counts too, since it says that the unit waits for nothing.
fn has_dependency_key(entry: &Entry) -> bool {
    entry.value.as_object().into_iter().flat_map(Object::keys).any(|key| is_dependency_key(key))
}

/// Whether `value` is a name, a list of names, or null.
fn holds_names(value: &Value) -> bool {
    let is_name = |value: &Value| value.is_string() || value.is_number();
    match value {
        Value::Null => true,
        Value::Array(items) => items.iter().all(is_name),
        single => is_name(single),
    }
}

/// An edge, with the byte offset at which to report a problem with it.
struct StatedEdge {
    edge: Edge,
    at: usize,
}

/// Every dependency that is stated apart from the unit that waits: among the edges, or under
/// another unit's `blocks`.
fn stated_edges(graph: &Graph, positions: &Positions) -> Result<Vec<StatedEdge>, Problem> {
    let starts = positions.entry_starts(EDGE_KEYS);
    let mut stated = Vec::new();
    let entries = graph.find(EDGE_KEYS, json::non_empty_entries).unwrap_or_default();
    for (index, entry) in entries.into_iter().enumerate() {
        let edges = graph_file::edges_of(entry);
        let at = starts.get(index).copied().unwrap_or(0);
        // In a map, a unit may well have no dependencies.
        let is_read =
            if entry.key.is_some() { holds_names(entry.value) } else { !edges.is_empty() };
        if !is_read {
            let edge = json::quoted(entry.value);
            let message = format!("cannot read the edge {edge}; give it a `from` and a `to`");
            return Err(Problem { at, message });
        }
        stated.extend(edges.into_iter().map(|edge| StatedEdge { edge, at }));
    }
    let sources = json_source::locate(&positions.top, UNIT_KEYS);
    for ((entry, unit), written) in graph.entries.iter().zip(&graph.units).zip(sources) {
        let Some(blocked) = field(entry.value, &["blocks"]) else { continue };
        let members = json_source::members(written.source);
        let member = members.iter().find(|member| json::same_key(&member.key, "blocks"));
        let at = offset_in(positions.text, member.unwrap_or(&written).source);
        for to in json::texts(blocked) {
            if !Phrase::of(&to).is_any(&["none", "nothing"]) {
                stated.push(StatedEdge { edge: Edge { from: unit.id.clone(), to }, at });
            }
        }
    }
    Ok(stated)
}

/// Adds the edges to the units' own dependencies, so that a dependency holds if either place has
/// it.
fn add_edges(graph: &mut Graph, edges: Vec<StatedEdge>) -> Result<(), Problem> {
    for StatedEdge { edge: Edge { from, to }, at } in edges {
        let Some(waiting) = graph.ids.find(&graph.id(&to)) else {
            let message = format!("{from} comes before {to}, which is not a work unit");
            return Err(Problem { at, message });
        };
        let dependency = graph.id(&from);
        graph.units[waiting].deps.push(dependency);
    }
    for unit in &mut graph.units {
        let mut seen = HashSet::new();
        unit.deps.retain(|id| seen.insert(id.clone()));
    }
    Ok(())
}

/// The `level` and `batch` that each unit states for itself.
fn placements_in_units(graph: &Graph, starts: &[usize]) -> Vec<Placement> {
    let mut placements = Vec::new();
    for ((entry, unit), &at) in graph.entries.iter().zip(&graph.units).zip(starts) {
        let Some(fields) = entry.value.as_object() else { continue };
        for (key, kind) in [("level", ProblemKind::Level), ("batch", ProblemKind::Batch)] {
            if let Some(number) = json::read_first(fields, &[key], json::whole_number) {
                placements.push(placement(unit.id.clone(), kind, number, at));
            }
        }
    }
    placements
}

/// The members of each group under `key`. A group's number is in a field of the group, or is its
/// key, or else its position.
fn placements_in_groups(
    graph: &Graph,
    key: &str,
    kind: ProblemKind,
    positions: &Positions,
) -> Vec<Placement> {
    let mut placements = Vec::new();
    let groups = graph.find(&[key], |groups| Some(json::entries(groups))).unwrap_or_default();
    for (position, (group, at)) in (1..).zip(groups.into_iter().zip(positions.entry_starts(&[key])))
    {
        let stated = field(group.value, &["level", "batch"]).and_then(json::whole_number);
        let number = stated.or_else(|| group.key?.parse().ok()).unwrap_or(position);
        for member in json::texts(field(group.value, UNIT_KEYS).unwrap_or(group.value)) {
            placements.push(placement(graph.id(&member), kind, number, at));
        }
    }
    placements
}

fn placement(unit: String, kind: ProblemKind, number: u32, at: usize) -> Placement {
    Placement { unit, kind, number, sequential: false, guessed: false, line: at }
}

fn field<'v>(value: &'v Value, keys: &[&str]) -> Option<&'v Value> {
    json::get(value.as_object()?, keys)
}
