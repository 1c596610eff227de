//! The units as numbers, in an order that their dependencies allow.

use std::collections::HashMap;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::GraphError;
use crate::model::Unit;

/// How many units one sweep of [`Order::reaches`] follows, in words of 64.
const LANES: usize = 4;

/// A reason why there is no graph, and the position of the unit to mend.
pub type Obstacle = (usize, GraphError);

pub(super) struct Order {
    graph: DiGraph<(), ()>,
    /// Each unit's earliest batch, from 0.
    pub depth: Vec<usize>,
    /// The units by batch, and within one as they are listed.
    pub sorted: Vec<usize>,
    /// Each unit's position in `sorted`.
    pub place: Vec<usize>,
}

impl Order {
    /// On failure, gives every obstacle: at least one.
    pub fn of(units: &[Unit]) -> Result<Self, Vec<Obstacle>> {
        let (graph, mut obstacles) = link(units);
        let Ok(mut sorted) = toposort(&graph, None) else {
            obstacles.extend(cycles(units, &graph));
            return Err(obstacles);
        };
        if !obstacles.is_empty() {
            return Err(obstacles);
        }
        let mut depth = vec![0; units.len()];
        for &node in &sorted {
            let deps = graph.neighbors_directed(node, Incoming);
            depth[node.index()] = deps.map(|dep| depth[dep.index()] + 1).max().unwrap_or(0);
        }
        sorted.sort_unstable_by_key(|node| (depth[node.index()], *node));
        let sorted: Vec<_> = sorted.into_iter().map(NodeIndex::index).collect();
        let mut place = vec![0; units.len()];
        sorted.iter().enumerate().for_each(|(at, &unit)| place[unit] = at);
        Ok(Self { graph, depth, sorted, place })
    }

    pub fn deps(&self, unit: usize) -> impl Iterator<Item = usize> {
        self.graph.neighbors_directed(NodeIndex::new(unit), Incoming).map(NodeIndex::index)
    }

    pub fn dependents(&self, unit: usize) -> impl Iterator<Item = usize> {
        self.graph.neighbors_directed(NodeIndex::new(unit), Outgoing).map(NodeIndex::index)
    }

    /// For each pair of places, the earlier first: whether the later unit waits for the earlier,
    /// directly or not. A sweep follows 256 units at once, and only as far as it is asked to.
    pub fn reaches(&self, pairs: &[(usize, usize)]) -> Vec<bool> {
        let depth = |place: usize| self.depth[self.sorted[place]];
        let mut open: Vec<_> =
            (0..pairs.len()).filter(|&at| depth(pairs[at].0) != depth(pairs[at].1)).collect();
        open.sort_unstable_by_key(|&at| pairs[at].0);
        let by_source: Vec<_> = open.chunk_by(|&a, &b| pairs[a].0 == pairs[b].0).collect();
        let (mut answers, mut seen) = (vec![false; pairs.len()], Vec::new());
        for sweep in by_source.chunks(64 * LANES) {
            let first = pairs[sweep[0][0]].0;
            let last = sweep.iter().copied().flatten().map(|&at| pairs[at].1).max();
            seen.clear();
            seen.resize(last.unwrap_or(first) + 1 - first, [0u64; LANES]);
            for (bit, asked) in sweep.iter().enumerate() {
                seen[pairs[asked[0]].0 - first][bit / 64] |= 1 << (bit % 64);
            }
            for at in 0..seen.len() {
                let deps = self.deps(self.sorted[first + at]);
                for from in deps.filter_map(|dep| self.place[dep].checked_sub(first)) {
                    seen[at] = std::array::from_fn(|lane| seen[at][lane] | seen[from][lane]);
                }
            }
            for (bit, asked) in sweep.iter().enumerate() {
                for &at in *asked {
                    answers[at] = seen[pairs[at].1 - first][bit / 64] >> (bit % 64) & 1 == 1;
                }
            }
        }
        answers
    }
}

/// A node for each unit, in the units' order, and an edge from each dependency.
fn link(units: &[Unit]) -> (DiGraph<(), ()>, Vec<Obstacle>) {
    let mut obstacles = Vec::from_iter(units.is_empty().then_some((0, GraphError::NoUnits)));
    let mut graph = DiGraph::with_capacity(units.len(), units.len());
    let mut nodes = HashMap::with_capacity(units.len());
    for (index, unit) in units.iter().enumerate() {
        let node = graph.add_node(());
        if *nodes.entry(unit.id.as_str()).or_insert(node) != node {
            obstacles.push((index, GraphError::DuplicateId(unit.id.clone())));
        }
    }
    for (index, unit) in units.iter().enumerate() {
        for dependency in &unit.deps {
            if let Some(&from) = nodes.get(dependency.as_str()) {
                graph.add_edge(from, NodeIndex::new(index), ());
            } else {
                let (unit, dependency) = (unit.id.clone(), dependency.clone());
                obstacles.push((index, GraphError::UnknownDependency { unit, dependency }));
            }
        }
    }
    (graph, obstacles)
}

fn cycles(units: &[Unit], graph: &DiGraph<(), ()>) -> Vec<Obstacle> {
    let mut cycles = kosaraju_scc(graph);
    cycles.retain(|members| members.len() > 1 || graph.contains_edge(members[0], members[0]));
    cycles.iter_mut().for_each(|members| members.sort());
    cycles.sort();
    let id = |node: &NodeIndex| units[node.index()].id.clone();
    let named = |members: &Vec<_>| GraphError::Cycle(members.iter().map(id).collect());
    cycles.iter().map(|members| (members[0].index(), named(members))).collect()
}
