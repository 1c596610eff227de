//! Reads `work-graph.json` in all of its shapes, of which `task-graph.json` is one.

use std::collections::{BTreeSet, HashMap};

use planlog_workflow::{Unit, Verification, clip};
use serde_json::Value;

use super::{Ids, MAX_ID_CHARS};
use crate::json::{self, Entry, Object};
use crate::text::Phrase;

/// The keys under which a unit may list what it waits for.
pub const DEPENDENCY_KEYS: &[&str] = &[
    "depends_on",
    "dependencies",
    "deps",
    "blocked_by",
    "depends",
    "requires",
    "prerequisites",
    "needs",
    "after",
];
/// The keys under which a file may list its units.
pub const UNIT_KEYS: &[&str] = &["nodes", "units", "work_units", "tasks"];
/// The keys under which a file may list dependencies apart from its units.
pub const EDGE_KEYS: &[&str] = &["edges", "dependencies"];
/// The objects that may hold what is not at the top level.
pub const GROUPS: &[&str] =
    &["analysis", "graph", "graph_metrics", "parallel_score", "metrics", "metadata"];

/// One dependency: the unit `to` waits for the unit `from`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: String,
    pub to: String,
}

/// What can be read from a graph file. Whatever cannot be read is left out without an error.
pub struct Graph<'a> {
    file: &'a Object,
    /// The entries under the key for units. An entry with no id gives no unit.
    pub entries: Vec<Entry<'a>>,
    pub units: Vec<Unit>,
    pub ids: Ids,
    /// The file's edges, where the units list their dependencies too and the two might disagree.
    /// These edges are not added to the units.
    pub separate_edges: Option<BTreeSet<Edge>>,
    /// Where the units stand in a map, the id of the unit under each key.
    ids_by_key: HashMap<&'a str, String>,
}

impl<'a> Graph<'a> {
    pub fn read(file: &'a Object) -> Self {
        let entries = find(file, UNIT_KEYS, json::non_empty_entries).unwrap_or_default();
        let no_fields = Object::new();
        let mut units = Vec::new();
        let mut ids_by_key = HashMap::new();
        let mut units_state_dependencies = false;
        for &entry in &entries {
            let Some(id) = unit_id(entry) else { continue };
            let id = shorten_id(id);
            if let Some(key) = entry.key {
                ids_by_key.insert(key, id.clone());
            }
            let fields = entry.value.as_object().unwrap_or(&no_fields);
            units_state_dependencies |= json::has_key(fields, DEPENDENCY_KEYS);
            units.push(read_unit(id, fields));
        }

        let ids = Ids::of_units(&units);
        let mut graph = Self { file, entries, units, ids, separate_edges: None, ids_by_key };
        let edges = graph.edges();
        if !units_state_dependencies {
            for edge in edges {
                if let Some(waiting) = graph.ids.find(&edge.to) {
                    graph.units[waiting].deps.push(edge.from);
                }
            }
        } else if !edges.is_empty() {
            graph.separate_edges = Some(edges.into_iter().collect());
        }
        graph.respell_dependencies();
        graph
    }

    /// The id of the unit that `name` means, or `name` itself if there is none.
    pub fn id(&self, name: &str) -> String {
        if let Some(id) = self.ids_by_key.get(name) {
            return id.clone();
        }
        match self.ids.find(name) {
            Some(index) => self.ids.spelling(index).into(),
            None => name.into(),
        }
    }

    /// The first readable value under one of `keys`, at the top level or in one of the [`GROUPS`].
    pub fn find<T>(&self, keys: &[&str], read: impl Fn(&'a Value) -> Option<T>) -> Option<T> {
        find(self.file, keys, read)
    }

    /// The edges in a list of edges, or in a map from each unit to its dependencies.
    fn edges(&self) -> Vec<Edge> {
        let stated = self.find(EDGE_KEYS, |collection| {
            let edges: Vec<_> = json::entries(collection).into_iter().flat_map(edges_of).collect();
            if edges.is_empty() { None } else { Some(edges) }
        });
        let respell = |edge: Edge| Edge { from: self.id(&edge.from), to: self.id(&edge.to) };
        stated.into_iter().flatten().map(respell).collect()
    }

    /// Spells each dependency as its unit spells its id, and drops the repeats.
    fn respell_dependencies(&mut self) {
        for index in 0..self.units.len() {
            let mut seen = BTreeSet::new();
            let respelt = self.units[index].deps.iter().map(|name| self.id(name));
            self.units[index].deps = respelt.filter(|id| seen.insert(id.clone())).collect();
        }
    }
}

fn find<'a, T>(
    file: &'a Object,
    keys: &[&str],
    read: impl Fn(&'a Value) -> Option<T>,
) -> Option<T> {
    let groups = GROUPS.iter().filter_map(|name| json::child(file, name));
    std::iter::once(file).chain(groups).find_map(|place| json::read_first(place, keys, &read))
}

/// A unit's `id` field, else its key in the map, else the text that is the whole entry.
pub fn unit_id(entry: Entry) -> Option<String> {
    let stated =
        entry.value.as_object().and_then(|fields| json::read_first(fields, &["id"], json::text));
    stated.or_else(|| entry.key.map(String::from)).or_else(|| json::text(entry.value))
}

/// An id is copied once for each edge, so one that is too long is cut. It stays one character too
/// long, so that a strict reader still refuses it.
fn shorten_id(id: String) -> String {
    if id.chars().count() > MAX_ID_CHARS { clip(&id, MAX_ID_CHARS + 1) } else { id }
}

fn read_unit(id: String, fields: &Object) -> Unit {
    const DESCRIPTION: &[&str] = &["label", "title", "description", "desc", "name"];
    const FILES: &[&str] = &["files", "file", "files_created", "files_modified", "files_owned"];
    const COMPLEXITY: &[&str] = &["complexity", "estimated_complexity", "size"];
    const ESTIMATE: &[&str] = &["estimate_minutes", "estimated_minutes", "minutes", "estimate"];

    let mut deps: Vec<_> = json::all(fields, DEPENDENCY_KEYS).flat_map(listed_names).collect();
    deps.retain(|name| !Phrase::of(name).is_any(&["", "none"]));
    Unit {
        id,
        description: json::read_first(fields, DESCRIPTION, json::text).unwrap_or_default(),
        files: json::all(fields, FILES)
            .flat_map(owned_files)
            .flat_map(|entry| paths_of(&entry))
            .collect(),
        deps,
        complexity: json::read_first(fields, COMPLEXITY, |size| super::complexity(size.as_str()?)),
        minutes: json::read_first(fields, ESTIMATE, |time| super::minutes(&json::text(time)?, 1.0)),
        verification: json::read_first(fields, &["verification"], read_verification),
        ..Unit::default()
    }
}

/// The names in `["A", "B"]` or `"A, B"`.
fn listed_names(value: &Value) -> Vec<String> {
    match value.as_str() {
        Some(list) => list.split(',').map(|name| name.trim().to_owned()).collect(),
        None => json::texts(value),
    }
}

/// Reads a command, or an object with a command and a timeout.
fn read_verification(value: &Value) -> Option<Verification> {
    let field = |name| json::get(value.as_object()?, &[name]);
    Some(Verification {
        command: json::text(field("command").unwrap_or(value))?,
        timeout_seconds: field("timeout_seconds").and_then(json::whole_number),
    })
}

/// A string is one path, whatever its name, unless it reads as a list or has a label or a remark.
fn paths_of(entry: &str) -> Vec<String> {
    let is_annotated = [", ", ": ", " (", " — ", "`"].iter().any(|mark| entry.contains(mark));
    let listed = if is_annotated { super::files(entry) } else { Vec::new() };
    if listed.is_empty() { vec![super::paths::without_place(entry).into()] } else { listed }
}

/// Reads a list of files, or lists by operation. A file that is only read is not owned.
fn owned_files(files: &Value) -> Vec<String> {
    let Some(lists) = files.as_object() else { return json::texts(files) };
    let mut owned: Vec<_> =
        json::all(lists, &["create", "modify", "delete", "move"]).flat_map(json::texts).collect();
    let moves = json::all(lists, &["move"]).filter_map(Value::as_array).flatten();
    for ends in moves.filter_map(Value::as_object) {
        owned.extend(json::all(ends, &["from", "to"]).flat_map(json::texts));
    }
    owned
}

/// The edges that one entry states: a unit with its dependencies, an object, or a pair.
pub fn edges_of(entry: Entry) -> Vec<Edge> {
    if let Some(unit) = entry.key {
        let to = shorten_id(unit.into());
        let dependencies = json::texts(entry.value).into_iter();
        return dependencies.map(|from| Edge { from, to: to.clone() }).collect();
    }
    if let Some(fields) = entry.value.as_object() {
        return edges_of_object(fields);
    }
    match <[String; 2]>::try_from(chain(entry.value)) {
        Ok([from, to]) => vec![Edge { from, to }],
        Err(_) => Vec::new(),
    }
}

fn edges_of_object(fields: &Object) -> Vec<Edge> {
    let mut sources = edge_end(fields, &["from", "source"]);
    let mut targets = edge_end(fields, &["to", "target"]);
    let kind = json::read_first(fields, &["type"], Value::as_str);
    if kind.is_some_and(|kind| json::same_key(kind, "depends_on")) {
        std::mem::swap(&mut sources, &mut targets);
    }
    // Only one end may be a list, since two lists would multiply the number of edges.
    if sources.len() > 1 && targets.len() > 1 {
        return Vec::new();
    }
    let mut edges = Vec::new();
    for from in &sources {
        edges.extend(targets.iter().map(|to| Edge { from: from.clone(), to: to.clone() }));
    }
    edges
}

fn edge_end(fields: &Object, keys: &[&str]) -> Vec<String> {
    json::get(fields, keys).into_iter().flat_map(json::texts).map(shorten_id).collect()
}

/// The names in `["A", "B"]` or `"A → B"`.
pub fn chain(value: &Value) -> Vec<String> {
    match value.as_str() {
        Some(text) => text.replace("->", "→").split('→').map(|name| name.trim().into()).collect(),
        None => json::texts(value),
    }
}
