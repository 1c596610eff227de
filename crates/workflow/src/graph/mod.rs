//! The work graph: units, the order that their dependencies allow, and what that suggests.

mod analysis;
mod order;
mod ownership;
mod paths;
mod workers;

use serde::{Deserialize, Serialize};

use self::order::Order;
use crate::model::{Preference, Unit};
use crate::words::{list_some, words};

pub use analysis::{Analysis, GraphProblem, Placement, ProblemKind};
pub use order::Obstacle;
pub use paths::overlaps;
pub use workers::{ASSUMED_MINUTES, Forecast, Workers};

/// The most work units that a plan may have.
pub const MAX_PLAN_UNITS: usize = 2_000;

words! {
    /// How strongly to suggest running units in parallel.
    Advice { None = "none", Moderate = "moderate", Strong = "strong" }
}

impl Unit {
    /// Whether one of its files, directories or globs covers the file at `path`.
    pub fn owns(&self, path: &str) -> bool {
        self.files.iter().any(|owned| paths::covers(owned, path))
    }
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

/// A file that several units own, with no dependency to keep them apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    pub file: String,
    pub units: Vec<String>,
    /// The other paths that `file` meets, if it is a glob or a directory.
    pub overlapping: Vec<String>,
}

/// The earliest order in which units can run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// Each unit stands in the first batch after all of its dependencies.
    pub batches: Vec<Vec<String>>,
    /// The units of a longest chain of dependencies, first to last.
    pub critical_path: Vec<String>,
    pub conflicts: Vec<Conflict>,
    /// How many globs were too costly to compare with the other paths.
    pub unchecked_globs: usize,
}

impl Schedule {
    pub fn of(units: &[Unit]) -> Result<Self, GraphError> {
        let order = Order::of(units).map_err(|mut obstacles| obstacles.swap_remove(0).1)?;
        Ok(Self::in_order(units, &order))
    }

    fn in_order(units: &[Unit], order: &Order) -> Self {
        let id = |index: usize| units[index].id.clone();
        // Ties go to the unit that is listed first.
        let rank = |&index: &usize| (order.depth[index], std::cmp::Reverse(index));
        let last = (0..units.len()).max_by_key(rank);
        let path = std::iter::successors(last, |&index| order.deps(index).max_by_key(rank));
        let mut critical_path: Vec<_> = path.map(id).collect();
        critical_path.reverse();

        let batches = order.sorted.chunk_by(|&a, &b| order.depth[a] == order.depth[b]);
        let batches = batches.map(|batch| batch.iter().copied().map(id).collect()).collect();
        let (conflicts, unchecked_globs) = ownership::conflicts(units, order);
        Self { batches, critical_path, conflicts, unchecked_globs }
    }

    /// The size of the largest batch.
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

#[cfg(test)]
mod tests;
