//! Checks what `work-graph.json` states against its own dependencies and against the spec.

use std::collections::BTreeSet;

use planlog_workflow::{GraphError, Schedule, Unit, count, list_some};

use super::drift::{DriftKind, DriftLog, GRAPH};
use crate::json;
use crate::spec::WorkUnits;
use crate::units::Listing;
use crate::units::graph_file::{self, Edge, Graph};

/// How many ids one message names.
const MAX_IDS_SHOWN: usize = 8;

/// Logs each figure or list in the graph that its own dependencies or the spec contradict.
pub fn check(graph: &Graph, spec: Option<&WorkUnits>, log: &mut DriftLog) {
    match Schedule::of(&graph.units) {
        Ok(schedule) => {
            check_width(graph, &schedule, log);
            check_critical_path(graph, &schedule, log);
        }
        Err(GraphError::NoUnits) => {
            let message = "it lists no units under `nodes`, `units` or `work_units`";
            log.add(GRAPH, DriftKind::Unreadable, message.into());
            return;
        }
        Err(error) => log.add(GRAPH, DriftKind::InvalidGraph, error.to_string()),
    }
    let own_edges = edges(&graph.units, str::to_owned);
    if let Some(listed) = &graph.separate_edges
        && let Some(sides) = differences(("`edges`", listed), ("the units", &own_edges), arrow)
    {
        let message = format!("`edges` and the units' own dependencies disagree: {sides}");
        log.add(GRAPH, DriftKind::Edges, message);
    }
    if let Some(spec) = spec {
        check_against_spec(graph, own_edges, spec, log);
    }
}

fn check_width(graph: &Graph, schedule: &Schedule, log: &mut DriftLog) {
    let keys = ["max_parallel_width", "max_parallelism", "max_width", "width", "graph_width"];
    let width = schedule.width();
    if let Some(stated) = graph.find(&keys, json::count)
        && stated != width
    {
        let widest = schedule.batches.iter().find(|batch| batch.len() == width);
        let message = format!(
            "it gives the width as {stated}, but by its own dependencies the largest batch has {} ({})",
            count(width, "unit"),
            list_some(widest.into_iter().flatten(), MAX_IDS_SHOWN)
        );
        log.add(GRAPH, DriftKind::Width, message);
    }
}

/// Makes at most one entry, since a wrong length and a wrong list are usually one mistake.
fn check_critical_path(graph: &Graph, schedule: &Schedule, log: &mut DriftLog) {
    let longest = schedule.critical_path.len();
    let mut faults = Vec::new();
    if let Some(stated) = graph.find(&["critical_path_length", "critical_path"], json::count)
        && stated != longest
    {
        faults.push(format!("it gives the critical path's length as {stated}"));
    }
    faults.extend(listed_path_fault(graph, longest));
    if !faults.is_empty() {
        let message = format!(
            "{}; by its own dependencies the longest chain has {} ({})",
            faults.join(", and "),
            count(longest, "unit"),
            path(&schedule.critical_path)
        );
        log.add(GRAPH, DriftKind::CriticalPath, message);
    }
}

/// What is wrong with the units that the graph lists as its critical path. A path with a step such
/// as "any of W1-W3" cannot be checked, and gives `None`.
fn listed_path_fault(graph: &Graph, longest: usize) -> Option<String> {
    let names = graph.find(&["critical_path"], |value| {
        let names = graph_file::chain(value);
        (value.is_array() || names.len() > 1).then_some(names)
    })?;
    let mut units = Vec::new();
    for name in &names {
        units.push(&graph.units[graph.ids.find(&graph.id(name))?]);
    }
    let shown = path(&names);
    if let Some(gap) = units.windows(2).position(|pair| !pair[1].deps.contains(&pair[0].id)) {
        let before = &names[gap];
        let after = &names[gap + 1];
        return Some(format!(
            "its critical path {shown} is not a chain, as {after} does not list {before} as a \
             dependency"
        ));
    }
    if units.is_empty() || units.len() == longest {
        return None;
    }
    Some(format!("its critical path {shown} has {}", count(units.len(), "unit")))
}

fn check_against_spec(
    graph: &Graph,
    mut graph_edges: BTreeSet<Edge>,
    spec: &WorkUnits,
    log: &mut DriftLog,
) {
    let Ok(Listing { units: spec_units, .. }) = &spec.listing else { return };
    let graph_ids: BTreeSet<_> = graph.units.iter().map(|unit| unit.id.clone()).collect();
    let spec_ids: BTreeSet<_> = spec_units.iter().map(|unit| graph.id(&unit.id)).collect();
    if let Some(sides) =
        differences(("the graph", &graph_ids), ("the spec", &spec_ids), String::clone)
    {
        let message = format!(
            "it has {} and spec.md has {}: {sides}",
            count(graph_ids.len(), "unit"),
            spec_ids.len()
        );
        log.add(GRAPH, DriftKind::Units, message);
    }
    if !spec.states_dependencies {
        return;
    }
    // An edge to a unit that only one side has would report that unit a second time.
    let is_in_both = |id: &String| graph_ids.contains(id) && spec_ids.contains(id);
    let joins_shared_units = |edge: &Edge| is_in_both(&edge.from) && is_in_both(&edge.to);
    let mut spec_edges = edges(spec_units, |id| graph.id(id));
    spec_edges.retain(joins_shared_units);
    graph_edges.retain(joins_shared_units);
    if let Some(sides) = differences(("the graph", &graph_edges), ("the spec", &spec_edges), arrow)
    {
        let message = format!("its dependencies are not those of spec.md: {sides}");
        log.add(GRAPH, DriftKind::Units, message);
    }
}

/// The dependencies of `units`, with each id as `spell` writes it.
fn edges(units: &[Unit], spell: impl Fn(&str) -> String) -> BTreeSet<Edge> {
    let mut edges = BTreeSet::new();
    for unit in units {
        edges.extend(unit.deps.iter().map(|from| Edge { from: spell(from), to: spell(&unit.id) }));
    }
    edges
}

/// Says what only one of two named sets has. `None` if the sets are equal.
fn differences<T: Ord>(
    first: (&str, &BTreeSet<T>),
    second: (&str, &BTreeSet<T>),
    show: fn(&T) -> String,
) -> Option<String> {
    let mut sides = Vec::new();
    for ((name, own), (_, other)) in [(first, second), (second, first)] {
        if !own.is_subset(other) {
            let only_here = list_some(own.difference(other).map(show), MAX_IDS_SHOWN);
            sides.push(format!("{only_here} only in {name}"));
        }
    }
    if sides.is_empty() { None } else { Some(sides.join("; ")) }
}

fn arrow(Edge { from, to }: &Edge) -> String {
    format!("{from} → {to}")
}

/// A chain of ids for a message, cut short if it is long.
fn path(ids: &[String]) -> String {
    const MAX_STEPS: usize = 2 * MAX_IDS_SHOWN;
    if ids.len() > MAX_STEPS {
        format!("{} → …", ids[..MAX_STEPS].join(" → "))
    } else {
        ids.join(" → ")
    }
}
