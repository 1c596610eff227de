//! The work graph: units, the order that their dependencies allow, and what that suggests.

use std::collections::{BTreeMap, HashMap};

use petgraph::Direction::Incoming;
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use serde::{Deserialize, Serialize};

use crate::Preference;
use crate::words::{list_some, words};

/// The most work units that a plan may have.
pub const MAX_PLAN_UNITS: usize = 2_000;

words! {
    Complexity { Low = "low", Medium = "medium", High = "high" }
}

words! {
    /// How strongly to suggest running units in parallel.
    Advice { None = "none", Moderate = "moderate", Strong = "strong" }
}

/// A piece of work that one worker can take.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// As the plan spells it.
    pub id: String,
    pub description: String,
    pub files: Vec<String>,
    /// The ids of the units that must finish first.
    pub deps: Vec<String>,
    pub complexity: Option<Complexity>,
    /// The plan's estimate.
    pub minutes: Option<u32>,
    pub verification: Option<Verification>,
    pub assignment: Option<Box<Assignment>>,
    /// Why its result needs a person's approval, if it does. The reason may be empty.
    pub gate: Option<String>,
}

/// The command that shows whether a unit is done. Only `--check` runs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verification {
    pub command: String,
    pub timeout_seconds: Option<u32>,
}

/// Who is to do a unit, and what they are told.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub agent: Option<String>,
    pub model: Option<String>,
    pub prompt: Option<String>,
    pub deliverables: Option<String>,
    pub success_criteria: Option<String>,
}

/// Why some units make no graph.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GraphError {
    #[error("there are no work units")]
    NoUnits,
    #[error("two work units have the id {0}")]
    DuplicateId(String),
    #[error("{unit} depends on {dependency}, which is not a work unit")]
    UnknownDependency { unit: String, dependency: String },
    #[error("the dependencies form a cycle: {}", list_some(.0, 50))]
    Cycle(Vec<String>),
}

/// A file that several units of one batch own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    pub file: String,
    pub units: Vec<String>,
}

/// The earliest order in which units can run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// Each unit stands in the first batch after all of its dependencies.
    pub batches: Vec<Vec<String>>,
    /// The units of a longest chain of dependencies, first to last.
    pub critical_path: Vec<String>,
    pub conflicts: Vec<Conflict>,
}

impl Schedule {
    pub fn of(units: &[Unit]) -> Result<Self, GraphError> {
        let graph = link(units)?;
        let id = |index: usize| units[index].id.clone();
        let order = toposort(&graph, None).map_err(|cycle| {
            let mut components = kosaraju_scc(&graph).into_iter();
            let mut members = components.find(|c| c.contains(&cycle.node_id())).unwrap_or_default();
            members.sort();
            GraphError::Cycle(members.into_iter().map(|node| id(node.index())).collect())
        })?;

        // Ties go to the unit that is listed first, so the path does not depend on the sort.
        let mut depth = vec![0; units.len()];
        let deepest = |depth: &[usize], among: &mut dyn Iterator<Item = usize>| {
            among.max_by_key(|&index| (depth[index], std::cmp::Reverse(index)))
        };
        let mut before = vec![None; units.len()];
        for node in order {
            let mut deps = graph.neighbors_directed(node, Incoming).map(NodeIndex::index);
            before[node.index()] = deepest(&depth, &mut deps);
            depth[node.index()] = before[node.index()].map_or(0, |dep| depth[dep] + 1);
        }
        let last = deepest(&depth, &mut (0..units.len()));
        let mut critical_path: Vec<_> =
            std::iter::successors(last, |&index| before[index]).map(id).collect();
        critical_path.reverse();

        let mut batches = vec![Vec::new(); critical_path.len()];
        let mut owners: BTreeMap<(usize, &str), Vec<String>> = BTreeMap::new();
        for (unit, &depth) in units.iter().zip(&depth) {
            batches[depth].push(unit.id.clone());
            for file in &unit.files {
                let owners = owners.entry((depth, file)).or_default();
                if owners.last() != Some(&unit.id) {
                    owners.push(unit.id.clone());
                }
            }
        }
        let shared = owners.into_iter().filter(|(_, units)| units.len() > 1);
        let conflicts = shared.map(|((_, file), units)| Conflict { file: file.into(), units });
        Ok(Self { batches, critical_path, conflicts: conflicts.collect() })
    }

    /// The most units that can run at once.
    pub fn width(&self) -> usize {
        self.batches.iter().map(Vec::len).max().unwrap_or(0)
    }

    pub fn advice(&self, preference: Preference) -> Advice {
        match (self.width(), self.critical_path.len(), preference) {
            (..=1, _, _) | (_, _, Preference::Simplicity) => Advice::None,
            (2, ..=5, Preference::Auto) => Advice::Moderate,
            _ => Advice::Strong,
        }
    }
}

/// A node for each unit, in the units' order, and an edge from each dependency.
fn link(units: &[Unit]) -> Result<DiGraph<(), ()>, GraphError> {
    if units.is_empty() {
        return Err(GraphError::NoUnits);
    }
    let mut graph = DiGraph::with_capacity(units.len(), units.len());
    let mut nodes = HashMap::with_capacity(units.len());
    for unit in units {
        if nodes.insert(unit.id.as_str(), graph.add_node(())).is_some() {
            return Err(GraphError::DuplicateId(unit.id.clone()));
        }
    }
    for (index, unit) in units.iter().enumerate() {
        for dependency in &unit.deps {
            let Some(&from) = nodes.get(dependency.as_str()) else {
                let (unit, dependency) = (unit.id.clone(), dependency.clone());
                return Err(GraphError::UnknownDependency { unit, dependency });
            };
            graph.add_edge(from, NodeIndex::new(index), ());
        }
    }
    Ok(graph)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Units written as `ID:DEP,DEP:FILE`.
    fn schedule(units: &str) -> Result<Schedule, GraphError> {
        let unit = |text: &str| {
            let mut parts = text.split(':');
            let id = parts.next().unwrap().into();
            let mut items = || parts.next().unwrap_or("").split_terminator(',').map(String::from);
            Unit { id, deps: items().collect(), files: items().collect(), ..Unit::default() }
        };
        Schedule::of(&units.split_whitespace().map(unit).collect::<Vec<_>>())
    }

    #[test]
    fn a_diamond_keeps_the_listed_order() {
        let diamond = schedule("W1 W2:W1 W10:W1 W4:W2,W10").unwrap();
        assert_eq!(diamond.batches, [vec!["W1"], vec!["W2", "W10"], vec!["W4"]]);
        assert_eq!(diamond.critical_path, ["W1", "W2", "W4"]);
        assert_eq!(diamond.width(), 2);
    }

    #[test]
    fn errors_name_their_units() {
        let message = |units| schedule(units).unwrap_err().to_string();
        assert_eq!(message("A B:D C:B D:C E:D"), "the dependencies form a cycle: B, C, D");
        assert_eq!(message("A:A"), "the dependencies form a cycle: A");
        assert_eq!(message("A:Z"), "A depends on Z, which is not a work unit");
        assert_eq!(message("A A"), "two work units have the id A");
    }

    #[test]
    fn only_units_of_one_batch_conflict() {
        let conflicts = schedule("A::x,x B::x C:A:x D::y,y").unwrap().conflicts;
        assert_eq!(conflicts, [Conflict { file: "x".into(), units: vec!["A".into(), "B".into()] }]);
    }

    #[test]
    fn advice_follows_width_path_and_preference() {
        use Preference::*;
        for (units, preference, advice) in [
            ("A B:A C:B D:C E:D F:E", Auto, Advice::None),
            ("A B:A", Speed, Advice::None),
            ("A B", Auto, Advice::Moderate),
            ("A Z B:A C:B D:C E:D", Auto, Advice::Moderate),
            ("A Z B:A C:B D:C E:D F:E", Auto, Advice::Strong),
            ("A B C", Auto, Advice::Strong),
            ("A B", Speed, Advice::Strong),
            ("A B C", Simplicity, Advice::None),
        ] {
            assert_eq!(schedule(units).unwrap().advice(preference), advice, "{units}");
        }
    }
}
