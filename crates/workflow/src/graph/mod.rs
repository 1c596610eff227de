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
pub use paths::{overlaps, path_words};
pub use workers::{ASSUMED_MINUTES, Forecast, Workers};

/// The most work units that a plan may have.
pub const MAX_PLAN_UNITS: usize = 2_000;

words! {
    /// How strongly to suggest running units in parallel.
    Advice { None = "none", Moderate = "moderate", Strong = "strong" }
}

impl Unit {
    /// Whether one of the unit's files, directories or globs covers the file at `path`.
    pub fn owns(&self, path: &str) -> bool {
        self.files.iter().any(|owned| paths::covers(owned, path) || self.means(owned, path))
    }

    /// Whether a delegated task means the file at `path` by `owned`. Such a task's files are taken
    /// from prose, which gives a path from the top of the disk, or gives only a file's name and
    /// leaves its whole path to the prompt.
    fn means(&self, owned: &str, path: &str) -> bool {
        let Some(assignment) = &self.assignment else { return false };
        let mut prompt_words = path_words(assignment.prompt.as_deref().unwrap_or_default());
        paths::spells(owned, path)
            || (paths::ends_in(path, owned) && prompt_words.any(|word| paths::spells(word, path)))
    }

    /// The unit's files and directories in their plainest spelling, without its globs. A path that
    /// does not start from the top of the checkout is left out.
    pub fn plain_paths(&self) -> Vec<String> {
        let mut plain = Vec::new();
        for paths::Pattern { text, is_glob } in self.patterns_in_checkout() {
            match text.strip_suffix("/**/*") {
                Some(folder) if !folder.contains(['*', '?', '[']) => plain.push(folder.into()),
                None if !is_glob => plain.push(text),
                _ => {}
            }
        }
        plain
    }

    /// For each of the unit's globs, the folder that holds all its matches, and the text that they all
    /// end with. Either may be empty.
    pub fn glob_ends(&self) -> Vec<(String, String)> {
        let mut ends = Vec::new();
        for glob in self.patterns_in_checkout().filter(|pattern| pattern.is_glob) {
            let folder = glob.prefix().rsplit_once('/').map_or("", |(folder, _)| folder);
            ends.push((folder.into(), glob.suffix().into()));
        }
        ends
    }

    fn patterns_in_checkout(&self) -> impl Iterator<Item = paths::Pattern> {
        let is_in_checkout =
            |file: &&String| !file.starts_with(['/', '~', '$']) && !file.contains("..");
        self.files.iter().filter(is_in_checkout).flat_map(|file| paths::Pattern::all(file))
    }

    /// Whether `text` names the unit, or one of its files.
    pub fn is_named_in(&self, text: &str) -> bool {
        let is_in_word = |c: char| c.is_alphanumeric() || "._-/".contains(c);
        let mut previous = "";
        for word in text.split(|c| !is_in_word(c)).map(|word| word.trim_end_matches('.')) {
            // A bare number names a unit only after the word for one.
            let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
            let is_id = !word.is_empty()
                && word == self.id
                && (!is_number || previous.eq_ignore_ascii_case("task"));
            let is_file_name = |file: &String| file.rsplit('/').next() == Some(word);
            let is_file = word.contains(['.', '/'])
                && (self.owns(word) || self.files.iter().any(is_file_name));
            if is_id || is_file {
                return true;
            }
            previous = word;
        }
        false
    }
}

/// Why some units make no graph.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GraphError {
    /// The list of units is empty.
    #[error("there are no work units")]
    NoUnits,
    /// Several units have this id.
    #[error("two work units have the id {0}")]
    DuplicateId(String),
    /// A unit depends on an id that no unit has.
    #[error("{unit} depends on {dependency}, which is not a work unit")]
    UnknownDependency {
        /// The id of the dependent unit.
        unit: String,
        /// The id that no unit has.
        dependency: String,
    },
    /// The units with these ids all wait for each other.
    #[error("the dependencies form a cycle: {}", list_some(.0, 50))]
    Cycle(Vec<String>),
}

/// A file that several units own, with no dependency to keep them apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    /// The file, directory or glob, as its first owner spells it.
    pub file: String,
    /// The ids of the owners that are not kept apart, in the order of the schedule.
    pub units: Vec<String>,
    /// The other paths that `file` meets, if it is a glob or a directory.
    pub overlapping: Vec<String>,
}

/// The earliest order in which units can run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// The ids of the units, by batch. Each unit stands in the first batch after all of its
    /// dependencies.
    pub batches: Vec<Vec<String>>,
    /// The units of a longest chain of dependencies, first to last.
    pub critical_path: Vec<String>,
    /// The files that units may change at the same time.
    pub conflicts: Vec<Conflict>,
    /// How many globs were too costly to compare with the other paths.
    pub unchecked_globs: usize,
}

impl Schedule {
    /// Schedules `units`, or gives the first reason why they make no graph.
    pub fn of(units: &[Unit]) -> Result<Self, GraphError> {
        let order = Order::of(units).map_err(|mut obstacles| {
            let (_, error) = obstacles.swap_remove(0);
            error
        })?;
        Ok(Self::in_order(units, &order))
    }

    fn in_order(units: &[Unit], order: &Order) -> Self {
        let ids =
            |indexes: &[usize]| indexes.iter().map(|&index| units[index].id.clone()).collect();
        let (conflicts, unchecked_globs) = ownership::conflicts(units, order);
        Self {
            batches: order.batches().map(ids).collect(),
            critical_path: ids(&order.longest_chain()),
            conflicts,
            unchecked_globs,
        }
    }

    /// The size of the largest batch.
    pub fn width(&self) -> usize {
        self.batches.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// How strongly to suggest working in parallel, given the graph's shape and the author's
    /// preference.
    pub fn advice(&self, preference: Preference) -> Advice {
        let width = self.width();
        if width <= 1 || preference == Preference::Simplicity {
            Advice::None
        } else if width == 2 && self.critical_path.len() <= 5 && preference == Preference::Auto {
            Advice::Moderate
        } else {
            Advice::Strong
        }
    }
}

#[cfg(test)]
mod tests;
