//! Checks what `work-graph.json` states against its own dependencies and against the spec.

use std::collections::BTreeSet;

use planlog_workflow::{GraphError, Schedule, Unit, count, list_some};
use serde_json::Value;

use super::drift::{DriftKind, GRAPH, Log};
use crate::json;
use crate::spec::WorkUnits;
use crate::units::Ids;
use crate::units::graph_file::{self, Edge, Graph};

/// How many ids one message names.
const SHOWN: usize = 8;

pub fn check(graph: &Graph, spec: Option<&WorkUnits>, log: &mut Log) {
    let ids = Ids::new(graph.units.iter().map(|unit| unit.id.as_str()));
    match Schedule::of(&graph.units) {
        Ok(schedule) => {
            check_width(graph, &schedule, log);
            check_critical_path(graph, &ids, &schedule, log);
        }
        Err(GraphError::NoUnits) => {
            let message = "it lists no units under `nodes`, `units` or `work_units`";
            return log.add(GRAPH, DriftKind::Unreadable, message.into());
        }
        Err(error) => log.add(GRAPH, DriftKind::InvalidGraph, error.to_string()),
    }
    let own = edges(&graph.units, str::to_owned);
    if let Some(listed) = &graph.second_opinion
        && let Some(sides) = differences(("`edges`", listed), ("the units", &own), arrow)
    {
        log.add(
            GRAPH,
            DriftKind::Edges,
            format!("`edges` and the units' own dependencies disagree: {sides}"),
        );
    }
    if let Some(spec) = spec {
        check_units(graph, &ids, &own, spec, log);
    }
}

fn check_width(graph: &Graph, schedule: &Schedule, log: &mut Log) {
    let keys = ["max_parallel_width", "max_parallelism", "max_width", "width", "graph_width"];
    let width = schedule.width();
    if let Some(stated) = graph.find(&keys, json::whole).filter(|stated| *stated as usize != width)
    {
        let widest =
            schedule.batches.iter().find(|batch| batch.len() == width).into_iter().flatten();
        let message = format!(
            "it gives the width as {stated}, but by its own dependencies the largest batch has {} ({})",
            count(width, "unit"),
            list_some(widest, SHOWN)
        );
        log.add(GRAPH, DriftKind::Width, message);
    }
}

/// Makes at most one entry, since a wrong length and a wrong list are usually one mistake.
fn check_critical_path(graph: &Graph, ids: &Ids, schedule: &Schedule, log: &mut Log) {
    let longest = schedule.critical_path.len();
    let length = graph.find(&["critical_path_length", "critical_path"], json::whole);
    let listed = graph.find(&["critical_path"], |path: &Value| {
        Some(graph_file::chain(path)).filter(|names| path.is_array() || names.len() > 1)
    });
    let listed = listed.unwrap_or_default();
    // A step such as "any of W1-W3" cannot be checked.
    let places: Option<Vec<usize>> =
        listed.iter().map(|name| ids.find(&graph.id(name, ids))).collect();

    let mut faults = Vec::new();
    if let Some(stated) = length.filter(|stated| *stated as usize != longest) {
        faults.push(format!("it gives the critical path's length as {stated}"));
    }
    if let Some(places) = places.filter(|places| !places.is_empty()) {
        let linked = |pair: &[usize]| graph.units[pair[1]].deps.contains(&graph.units[pair[0]].id);
        if let Some(gap) = places.windows(2).position(|pair| !linked(pair)) {
            let (path, before, after) = (path(&listed), &listed[gap], &listed[gap + 1]);
            faults.push(format!("its critical path {path} is not a chain, as {after} does not list {before} as a dependency"));
        } else if places.len() != longest {
            faults.push(format!(
                "its critical path {} has {}",
                path(&listed),
                count(places.len(), "unit")
            ));
        }
    }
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

fn check_units(graph: &Graph, ids: &Ids, own: &BTreeSet<Edge>, spec: &WorkUnits, log: &mut Log) {
    let Ok(units) = &spec.units else { return };
    let here: BTreeSet<_> = graph.units.iter().map(|unit| unit.id.clone()).collect();
    let there: BTreeSet<_> = units.iter().map(|unit| graph.id(&unit.id, ids)).collect();
    if let Some(sides) = differences(("the graph", &here), ("the spec", &there), String::clone) {
        let message = format!(
            "it has {} and spec.md has {}: {sides}",
            count(here.len(), "unit"),
            there.len()
        );
        log.add(GRAPH, DriftKind::Units, message);
    }
    let shared =
        |(from, to): &Edge| [from, to].iter().all(|id| here.contains(*id) && there.contains(*id));
    let own: BTreeSet<_> = own.iter().filter(|edge| shared(edge)).cloned().collect();
    let specified: BTreeSet<_> =
        edges(units, |id| graph.id(id, ids)).into_iter().filter(shared).collect();
    if spec.states_dependencies
        && let Some(sides) = differences(("the graph", &own), ("the spec", &specified), arrow)
    {
        log.add(
            GRAPH,
            DriftKind::Units,
            format!("its dependencies are not those of spec.md: {sides}"),
        );
    }
}

fn edges(units: &[Unit], spell: impl Fn(&str) -> String) -> BTreeSet<Edge> {
    let pairs = units.iter().flat_map(|unit| unit.deps.iter().map(move |from| (from, &unit.id)));
    pairs.map(|(from, to)| (spell(from), spell(to))).collect()
}

/// What only one of two named sets has, if they differ.
fn differences<T: Ord>(
    a: (&str, &BTreeSet<T>),
    b: (&str, &BTreeSet<T>),
    show: fn(&T) -> String,
) -> Option<String> {
    let sides = [(a, b), (b, a)].into_iter().filter(|((_, own), (_, other))| !own.is_subset(other));
    let sides = sides.map(|((name, own), (_, other))| {
        format!("{} only in {name}", list_some(own.difference(other).map(show), SHOWN))
    });
    Some(sides.collect::<Vec<_>>().join("; ")).filter(|sides| !sides.is_empty())
}

fn arrow((from, to): &Edge) -> String {
    format!("{from} → {to}")
}

fn path(ids: &[String]) -> String {
    let shown = ids.iter().take(2 * SHOWN).map(String::as_str);
    shown.chain((ids.len() > 2 * SHOWN).then_some("…")).collect::<Vec<_>>().join(" → ")
}
