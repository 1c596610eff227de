//! Puts the units in an order that their dependencies allow.
//!
//! Here a *unit* is an index into the plan's list of units, and a *place* is an index into the
//! sorted order.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::iter;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::GraphError;
use crate::model::Unit;

/// How many words of 64 bits a [`SourceSet`] has.
const SET_WORDS: usize = 4;
/// How many units one sweep of [`Order::reaches`] follows.
const SOURCES_PER_SWEEP: usize = 64 * SET_WORDS;

/// One bit for each unit that a sweep follows.
type SourceSet = [u64; SET_WORDS];

/// The index of the unit to correct, and a reason why the units make no graph.
pub type Obstacle = (usize, GraphError);

/// The dependencies of the units, and the order that follows from them.
pub(super) struct Order {
    graph: DiGraph<(), ()>,
    /// Each unit's earliest batch, from 0.
    pub depth: Vec<usize>,
    /// The units by batch, and within a batch in the order in which they are listed.
    pub sorted: Vec<usize>,
    /// Each unit's position in `sorted`.
    pub place: Vec<usize>,
}

impl Order {
    /// Orders `units`. On failure, returns every obstacle, of which there is at least one.
    pub fn of(units: &[Unit]) -> Result<Self, Vec<Obstacle>> {
        let (graph, mut obstacles) = build_graph(units);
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
        for (at, &unit) in sorted.iter().enumerate() {
            place[unit] = at;
        }
        Ok(Self { graph, depth, sorted, place })
    }

    pub fn deps(&self, unit: usize) -> impl Iterator<Item = usize> {
        self.graph.neighbors_directed(NodeIndex::new(unit), Incoming).map(NodeIndex::index)
    }

    pub fn dependents(&self, unit: usize) -> impl Iterator<Item = usize> {
        self.graph.neighbors_directed(NodeIndex::new(unit), Outgoing).map(NodeIndex::index)
    }

    /// The units of each batch, first batch first.
    pub fn batches(&self) -> impl Iterator<Item = &[usize]> {
        self.sorted.chunk_by(|&a, &b| self.depth[a] == self.depth[b])
    }

    /// The units of a longest chain of dependencies, first to last. Ties go to the unit that is
    /// listed first.
    pub fn longest_chain(&self) -> Vec<usize> {
        let rank = |&unit: &usize| (self.depth[unit], Reverse(unit));
        let last = (0..self.depth.len()).max_by_key(rank);
        let mut chain: Vec<_> =
            iter::successors(last, |&unit| self.deps(unit).max_by_key(rank)).collect();
        chain.reverse();
        chain
    }

    /// The batch of the unit at `place`.
    pub fn depth_at(&self, place: usize) -> usize {
        self.depth[self.sorted[place]]
    }

    /// For each pair of places, whether the later unit waits for the earlier, directly or not. The
    /// earlier place, called the source, must come first in each pair.
    pub fn reaches(&self, pairs: &[(usize, usize)]) -> Vec<bool> {
        let source = |pair: usize| pairs[pair].0;
        let target = |pair: usize| pairs[pair].1;
        // Units of one batch never wait for each other, so such pairs need no search.
        let mut to_search: Vec<_> = (0..pairs.len())
            .filter(|&pair| self.depth_at(source(pair)) != self.depth_at(target(pair)))
            .collect();
        to_search.sort_unstable_by_key(|&pair| source(pair));
        let by_source: Vec<_> = to_search.chunk_by(|&a, &b| source(a) == source(b)).collect();

        let mut answers = vec![false; pairs.len()];
        // For each place from a sweep's first source to its last target, the sources that reach it.
        let mut reached: Vec<SourceSet> = Vec::new();
        for sweep in by_source.chunks(SOURCES_PER_SWEEP) {
            let first = source(sweep[0][0]);
            let last =
                sweep.iter().copied().flatten().map(|&pair| target(pair)).max().unwrap_or(first);
            reached.clear();
            reached.resize(last + 1 - first, [0; SET_WORDS]);
            for (bit, group) in sweep.iter().enumerate() {
                reached[source(group[0]) - first][bit / 64] |= 1 << (bit % 64);
            }
            self.spread_to_dependents(first, &mut reached);
            for (bit, group) in sweep.iter().enumerate() {
                for &pair in *group {
                    let word = reached[target(pair) - first][bit / 64];
                    answers[pair] = word & (1 << (bit % 64)) != 0;
                }
            }
        }
        answers
    }

    /// Adds to each unit's set the sets of its dependencies. `sets` starts at the place `first`.
    fn spread_to_dependents(&self, first: usize, sets: &mut [SourceSet]) {
        for at in 0..sets.len() {
            for dep in self.deps(self.sorted[first + at]) {
                if let Some(from) = self.place[dep].checked_sub(first) {
                    sets[at] = std::array::from_fn(|word| sets[at][word] | sets[from][word]);
                }
            }
        }
    }
}

/// A node for each unit, in the units' order, and an edge from each dependency.
fn build_graph(units: &[Unit]) -> (DiGraph<(), ()>, Vec<Obstacle>) {
    let mut obstacles = Vec::new();
    if units.is_empty() {
        obstacles.push((0, GraphError::NoUnits));
    }
    let mut graph = DiGraph::with_capacity(units.len(), units.len());
    let mut nodes = HashMap::with_capacity(units.len());
    for (index, unit) in units.iter().enumerate() {
        let node = graph.add_node(());
        let first_with_id = *nodes.entry(unit.id.as_str()).or_insert(node);
        if first_with_id != node {
            obstacles.push((index, GraphError::DuplicateId(unit.id.clone())));
        }
    }
    for (index, unit) in units.iter().enumerate() {
        for dependency in &unit.deps {
            if let Some(&from) = nodes.get(dependency.as_str()) {
                graph.add_edge(from, NodeIndex::new(index), ());
            } else {
                let error = GraphError::UnknownDependency {
                    unit: unit.id.clone(),
                    dependency: dependency.clone(),
                };
                obstacles.push((index, error));
            }
        }
    }
    (graph, obstacles)
}

/// One obstacle for each group of units that wait for each other.
fn cycles(units: &[Unit], graph: &DiGraph<(), ()>) -> Vec<Obstacle> {
    let mut cycles = kosaraju_scc(graph);
    cycles.retain(|members| members.len() > 1 || graph.contains_edge(members[0], members[0]));
    for members in &mut cycles {
        members.sort();
    }
    cycles.sort();
    let mut obstacles = Vec::new();
    for members in cycles {
        let ids = members.iter().map(|node| units[node.index()].id.clone()).collect();
        obstacles.push((members[0].index(), GraphError::Cycle(ids)));
    }
    obstacles
}
