//! `work-graph.json` in all of its shapes, of which `task-graph.json` is one.

use std::collections::{BTreeSet, HashMap};

use planlog_workflow::{Unit, Verification, clip};
use serde_json::Value;

use crate::json::{self, Object};
use crate::units::{self, Ids, MAX_ID_CHARS};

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
pub const UNIT_KEYS: &[&str] = &["nodes", "units", "work_units", "tasks"];
pub const EDGE_KEYS: &[&str] = &["edges", "dependencies"];
/// The objects that may hold what is not at the top level.
pub const GROUPS: &[&str] =
    &["analysis", "graph", "graph_metrics", "parallel_score", "metrics", "metadata"];

/// A prerequisite and the unit that waits for it.
pub type Edge = (String, String);

pub struct Graph<'a> {
    file: &'a Object,
    /// What the units were read from, with their keys if they stand in a map.
    pub entries: Vec<(Option<&'a str>, &'a Value)>,
    pub units: Vec<Unit>,
    /// The edges, where the units list their dependencies too and the two might disagree.
    pub second_opinion: Option<BTreeSet<Edge>>,
    /// Ids by the keys of a map whose units have an `id` of their own.
    slugs: HashMap<&'a str, String>,
}

impl<'a> Graph<'a> {
    pub fn read(file: &'a Object) -> Self {
        let mut graph = Self {
            file,
            entries: Vec::new(),
            units: Vec::new(),
            second_opinion: None,
            slugs: HashMap::new(),
        };
        let entries =
            graph.find(UNIT_KEYS, |all| Some(json::entries(all)).filter(|all| !all.is_empty()));
        let mut states_dependencies = false;
        graph.entries = entries.unwrap_or_default();
        for &(slug, entry) in &graph.entries {
            let empty = Object::new();
            let fields = entry.as_object().unwrap_or(&empty);
            let id = json::read(fields, &["id"], json::text).or(slug.map(String::from));
            let Some(id) = id.or_else(|| json::text(entry)).map(bounded) else { continue };
            graph.slugs.extend(slug.map(|slug| (slug, id.clone())));
            states_dependencies |= json::get(fields, DEPENDENCY_KEYS).is_some();
            graph.units.push(unit(id, fields));
        }

        let mut units = std::mem::take(&mut graph.units);
        let spelt: Vec<_> = units.iter().map(|unit| unit.id.clone()).collect();
        let ids = Ids::new(spelt.iter().map(String::as_str));
        let edges = graph.find(EDGE_KEYS, |all| Some(edges(all)).filter(|all| !all.is_empty()));
        let edges = edges.map(|all| {
            all.into_iter().map(|(from, to)| (graph.id(&from, &ids), graph.id(&to, &ids)))
        });
        match edges {
            Some(edges) if states_dependencies => graph.second_opinion = Some(edges.collect()),
            Some(edges) => {
                for (from, to) in edges {
                    ids.find(&to)
                        .into_iter()
                        .for_each(|index| units[index].deps.push(from.clone()));
                }
            }
            None => {}
        }
        for unit in &mut units {
            let mut seen = BTreeSet::new();
            let named = unit.deps.iter().map(|name| graph.id(name, &ids));
            unit.deps = named.filter(|id| seen.insert(id.clone())).collect();
        }
        Self { units, ..graph }
    }

    /// The id of the unit that `name` means, or `name` itself if there is none.
    pub fn id(&self, name: &str, ids: &Ids) -> String {
        let own = self.slugs.get(name).map(String::as_str);
        own.or_else(|| ids.find(name).map(|index| ids.spelt(index))).unwrap_or(name).into()
    }

    /// The first readable value under one of `keys`, at the top level or among the figures.
    pub fn find<T>(&self, keys: &[&str], read: impl Fn(&'a Value) -> Option<T>) -> Option<T> {
        let groups = GROUPS.iter().filter_map(|name| json::child(self.file, name));
        std::iter::once(self.file).chain(groups).find_map(|place| json::read(place, keys, &read))
    }
}

/// An id is copied once for each edge, so one that is far too long is cut.
fn bounded(id: String) -> String {
    if id.chars().count() > MAX_ID_CHARS { clip(&id, MAX_ID_CHARS + 1) } else { id }
}

fn unit(id: String, fields: &Object) -> Unit {
    let names = |value: &Value| match value.as_str() {
        Some(list) => list.split(',').map(|name| name.trim().to_owned()).collect(),
        None => json::texts(value),
    };
    let mut deps: Vec<String> = json::all(fields, DEPENDENCY_KEYS).flat_map(names).collect();
    deps.retain(|name| !crate::text::Phrase::of(name).is(&["", "none"]));
    Unit {
        id,
        description: json::read(
            fields,
            &["label", "title", "description", "desc", "name"],
            json::text,
        )
        .unwrap_or_default(),
        files: json::all(
            fields,
            &["files", "file", "files_created", "files_modified", "files_owned"],
        )
        .flat_map(owned)
        .collect(),
        deps,
        complexity: json::read(fields, &["complexity", "estimated_complexity", "size"], |size| {
            units::complexity(size.as_str()?)
        }),
        minutes: json::read(
            fields,
            &["estimate_minutes", "estimated_minutes", "minutes", "estimate"],
            |time| units::minutes(&json::text(time)?, 1.0),
        ),
        verification: json::read(fields, &["verification"], |check| {
            let field = |name| json::get(check.as_object()?, &[name]);
            let command = json::text(field("command").unwrap_or(check))?;
            Some(Verification {
                command,
                timeout_seconds: field("timeout_seconds").and_then(json::whole),
            })
        }),
        ..Unit::default()
    }
}

/// A list of files, or lists by operation. A file that is only read is not owned.
fn owned(files: &Value) -> Vec<String> {
    let Some(lists) = files.as_object() else { return json::texts(files) };
    let moves = json::all(lists, &["move"]).filter_map(Value::as_array).flatten();
    let ends = moves.filter_map(Value::as_object).flat_map(|ends| json::all(ends, &["from", "to"]));
    json::all(lists, &["create", "modify", "delete", "move"])
        .chain(ends)
        .flat_map(json::texts)
        .collect()
}

/// Reads a list of edges, or a map from each unit to its dependencies.
fn edges(all: &Value) -> Vec<Edge> {
    json::entries(all).into_iter().flat_map(edges_of).collect()
}

pub fn edges_of(entry: (Option<&str>, &Value)) -> Vec<Edge> {
    let mut edges = Vec::new();
    match entry {
        (Some(unit), needs) => {
            let unit = bounded(unit.into());
            edges.extend(json::texts(needs).into_iter().map(|from| (from, unit.clone())))
        }
        (None, Value::Object(edge)) => {
            let end = |names: &[&str]| {
                Vec::from_iter(
                    json::get(edge, names).into_iter().flat_map(json::texts).map(bounded),
                )
            };
            let (mut from, mut to) = (end(&["from", "source"]), end(&["to", "target"]));
            if json::read(edge, &["type"], Value::as_str)
                .is_some_and(|kind| json::same_key(kind, "depends_on"))
            {
                std::mem::swap(&mut from, &mut to);
            }
            // One end may be a list. Two would multiply.
            if from.len().min(to.len()) == 1 {
                edges.extend(
                    from.iter().flat_map(|from| to.iter().map(|to| (from.clone(), to.clone()))),
                );
            }
        }
        (None, pair) => edges.extend(<[String; 2]>::try_from(chain(pair)).map(Edge::from)),
    }
    edges
}

/// The names in `["A", "B"]` or `"A → B"`.
pub fn chain(value: &Value) -> Vec<String> {
    match value.as_str() {
        Some(text) => text.replace("->", "→").split('→').map(|name| name.trim().into()).collect(),
        None => json::texts(value),
    }
}
