//! `task-graph.json` and `work-graph.json`. Import takes what it can from these; here, whatever
//! might be a dependency and cannot be read is an error.

use std::collections::HashSet;
use std::fmt;

use planlog_workflow::{Placement, ProblemKind};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Format;
use crate::json::{self, Object};
use crate::markdown::whole_fence;
use crate::text::{Phrase, offset_in};
use crate::units::graph_file::{self, DEPENDENCY_KEYS, EDGE_KEYS, GROUPS, Graph, UNIT_KEYS};
use crate::units::{self, Ids, Listing, Problem};

const BATCH_KEYS: &[&str] = &["levels", "batches"];

/// The JSON, if that is all there is in `text` but for a code fence around it.
pub fn source(text: &str) -> Option<&str> {
    let text = whole_fence(text).map_or(text, |(_, inside)| inside).trim();
    let is_json = text.strip_prefix('{').is_some_and(|rest| !rest.starts_with(['{', '%']))
        || text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'))
        || (text.starts_with('/') && text.ends_with('}'));
    is_json.then_some(text)
}

pub(super) fn read(text: &str, source: &str) -> (Format, Option<Result<Listing, Problem>>) {
    let file = match serde_json::from_str(source) {
        Ok(Value::Object(file)) => file,
        Ok(_) => return (Format::WorkGraph, None),
        Err(error) => {
            let at = offset_in(text, source) + json::offset(source, &error);
            let cause = json::cause(source, &error);
            let message = format!("this is not valid JSON: {cause} at column {}", error.column());
            return (Format::WorkGraph, Some(Err(Problem { at, message })));
        }
    };
    let format = json::get(&file, &["tasks"]).map_or(Format::WorkGraph, |_| Format::TaskGraph);
    let graph = Graph::read(&file);
    (format, (!graph.entries.is_empty()).then(|| listing(text, source, graph)))
}

fn listing(text: &str, source: &str, mut graph: Graph) -> Result<Listing, Problem> {
    let top = children(source);
    let sources = locate(&top, UNIT_KEYS);
    let mut keys = HashSet::new();
    if let Some((key, source)) =
        sources.iter().find(|(key, _)| !key.is_empty() && !keys.insert(key))
    {
        let message = format!("two work units have the key {key}");
        return Err(Problem { at: offset_in(text, source), message });
    }
    let offsets = |sources: Vec<(String, &str)>| -> Vec<_> {
        sources.iter().map(|(_, source)| offset_in(text, source)).collect()
    };
    let mut starts = offsets(sources);
    starts.resize(graph.entries.len(), 0);
    for (&(slug, entry), &at) in graph.entries.iter().zip(&starts) {
        check(slug, entry).map_err(|message| Problem { at, message })?;
    }
    for (unit, &at) in graph.units.iter().zip(&starts) {
        units::check_id(&unit.id, at)?;
    }
    let spelt: Vec<_> = graph.units.iter().map(|unit| unit.id.clone()).collect();
    let ids = Ids::new(spelt.iter().map(String::as_str));
    let has_edges = add_edges(&mut graph, &ids, &offsets(locate(&top, EDGE_KEYS)))?;
    let fields = || graph.entries.iter().map(|(_, entry)| entry.as_object());
    let is_ordering = |key: &String| DEPENDENCY_KEYS.iter().any(|name| json::same_key(key, name));
    if spelt.len() > 1 && !has_edges && !fields().flatten().flat_map(Object::keys).any(is_ordering)
    {
        let message = "no unit says what it waits for; give each a `dependencies` list".into();
        return Err(Problem { at: starts[0], message });
    }

    let mut placements = Vec::new();
    let mut place = |unit, kind, number, line| {
        placements.push(Placement { unit, kind, number, sequential: false, guessed: false, line });
    };
    for ((fields, id), &start) in fields().zip(&spelt).zip(&starts) {
        for (key, kind) in [("level", ProblemKind::Level), ("batch", ProblemKind::Batch)] {
            if let Some(number) = fields.and_then(|it| json::read(it, &[key], json::whole)) {
                place(id.clone(), kind, number, start);
            }
        }
    }
    for (key, kind) in BATCH_KEYS.iter().zip([ProblemKind::Level, ProblemKind::Batch]) {
        let groups = graph.find(&[key], |all| Some(json::entries(all))).unwrap_or_default();
        for (((name, group), at), position) in
            groups.into_iter().zip(offsets(locate(&top, &[key]))).zip(1..)
        {
            let field = |keys| group.as_object().and_then(|fields| json::get(fields, keys));
            let number = field(&["level", "batch"]).and_then(json::whole);
            let number = number.or_else(|| name?.parse().ok()).unwrap_or(position);
            for member in json::texts(field(UNIT_KEYS).unwrap_or(group)) {
                place(graph.id(&member, &ids), kind, number, at);
            }
        }
    }
    Ok(Listing { units: graph.units, starts, placements })
}

fn check(slug: Option<&str>, entry: &Value) -> Result<(), String> {
    let Some(fields) = entry.as_object() else {
        let is_id = slug.is_none() && json::text(entry).is_some();
        return is_id
            .then_some(())
            .ok_or_else(|| format!("{} is not a work unit", json::quoted(entry)));
    };
    let id = json::read(fields, &["id"], json::text).or(slug.map(String::from));
    let id = id.ok_or("this work unit has no `id`")?;
    for (key, value) in fields {
        let is_known = DEPENDENCY_KEYS.iter().chain(&["blocks"]).any(|it| json::same_key(key, it));
        let lower = key.to_lowercase();
        if is_known && !is_names(value) {
            let value = json::quoted(value);
            return Err(format!("cannot read `{key}` of {id}, {value}; write a list of ids"));
        } else if !is_known && lower.starts_with("depend") && !lower.starts_with("dependents") {
            return Err(format!("{id} has the key `{key}`; call it `dependencies`"));
        }
    }
    Ok(())
}

fn is_names(value: &Value) -> bool {
    let is_name = |value: &Value| value.is_string() || value.is_number();
    value.as_array().map_or(is_name(value) || value.is_null(), |all| all.iter().all(is_name))
}

/// Adds every dependency that is stated apart from the unit that waits, so that one holds if
/// either place has it. Returns whether there is such a place.
fn add_edges(graph: &mut Graph, ids: &Ids, starts: &[usize]) -> Result<bool, Problem> {
    let mut edges = Vec::new();
    let stated = graph.find(EDGE_KEYS, |all| Some(json::entries(all)).filter(|it| !it.is_empty()));
    for (index, entry) in stated.into_iter().flatten().enumerate() {
        let (found, at) = (graph_file::edges_of(entry), starts.get(index).copied().unwrap_or(0));
        let is_read = if entry.0.is_some() { is_names(entry.1) } else { !found.is_empty() };
        if !is_read {
            let edge = json::quoted(entry.1);
            let message = format!("cannot read the edge {edge}; give it a `from` and a `to`");
            return Err(Problem { at, message });
        }
        edges.extend(found.into_iter().map(|edge| (edge, at)));
    }
    for ((_, entry), unit) in graph.entries.iter().zip(&graph.units) {
        let blocked = entry.as_object().and_then(|fields| json::get(fields, &["blocks"]));
        let blocked = blocked.map(json::texts).unwrap_or_default().into_iter();
        let blocked = blocked.filter(|to| !Phrase::of(to).is(&["none", "nothing"]));
        edges.extend(blocked.map(|to| ((unit.id.clone(), to), 0)));
    }
    let is_stated = !edges.is_empty() || graph.find(&["edges"], Value::as_array).is_some();
    for ((from, to), at) in edges {
        let Some(waiting) = ids.find(&graph.id(&to, ids)) else {
            let message = format!("{from} comes before {to}, which is not a work unit");
            return Err(Problem { at, message });
        };
        let from = graph.id(&from, ids);
        graph.units[waiting].deps.push(from);
    }
    for unit in graph.units.iter_mut().filter(|_| is_stated) {
        let mut seen = HashSet::new();
        unit.deps.retain(|id| seen.insert(id.clone()));
    }
    Ok(is_stated)
}

/// The source of each entry that [`Graph::find`] gives for `keys`.
fn locate<'t>(top: &[(String, &'t str)], keys: &[&str]) -> Vec<(String, &'t str)> {
    fn named<'t>(all: &[(String, &'t str)], keys: &[&str]) -> Vec<Vec<(String, &'t str)>> {
        let under = |key| all.iter().filter(move |(name, _)| json::same_key(name, key));
        keys.iter().copied().flat_map(under).map(|(_, source)| children(source)).collect()
    }
    let first = |all: &[_]| named(all, keys).into_iter().find(|entries| !entries.is_empty());
    first(top).or_else(|| named(top, GROUPS).iter().find_map(|it| first(it))).unwrap_or_default()
}

/// The keys and sources of an object's members, or the sources of an array's.
fn children(source: &str) -> Vec<(String, &str)> {
    struct Children;
    impl<'t> Visitor<'t> for Children {
        type Value = Vec<(String, &'t str)>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object or an array")
        }

        fn visit_seq<A: SeqAccess<'t>>(self, mut all: A) -> Result<Self::Value, A::Error> {
            let next = std::iter::from_fn(|| all.next_element::<&RawValue>().transpose());
            next.map(|raw| Ok((String::new(), raw?.get()))).collect()
        }

        fn visit_map<A: MapAccess<'t>>(self, mut all: A) -> Result<Self::Value, A::Error> {
            let next = std::iter::from_fn(|| all.next_entry::<String, &RawValue>().transpose());
            next.map(|entry| entry.map(|(key, raw)| (key, raw.get()))).collect()
        }
    }
    serde_json::Deserializer::from_str(source).deserialize_any(Children).unwrap_or_default()
}
