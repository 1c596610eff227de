//! Everything that `graph` reports: the schedule, the workers, and what the plan has wrong.

use std::collections::HashMap;

use super::order::{Obstacle, Order};
use super::workers::{self, Forecast, Workers};
use super::{Conflict, Schedule};
use crate::model::Unit;
use crate::words::{count, list_some, words};

/// How many problems of one kind are listed. Any more are only counted.
const MAX_LISTED: usize = 50;

words! {
    /// What is wrong with a work graph.
    ProblemKind {
        SharedFile = "shared_file",
        /// A document puts a unit in a level where it cannot be.
        Level = "level",
        /// A document puts a unit in a batch where it cannot be.
        Batch = "batch",
        UnknownOwnership = "unknown_ownership",
        /// Some globs were too costly to compare with the other paths.
        Unchecked = "unchecked",
        Cycle = "cycle",
        UnknownDependency = "unknown_dependency",
        DuplicateId = "duplicate_id",
    }
}

/// Something wrong with a graph that can be computed all the same.
#[derive(Clone, Debug, PartialEq)]
pub struct GraphProblem {
    /// What sort of problem this is.
    pub kind: ProblemKind,
    /// The problem in words.
    pub message: String,
    /// The line of the document at which to look, if known.
    pub line: Option<usize>,
}

/// The level or batch in which a document puts a unit.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    /// The unit's id, as the document spells it.
    pub unit: String,
    /// `Level` or `Batch`, as the document calls it.
    pub kind: ProblemKind,
    /// The number of the level or batch.
    pub number: u32,
    /// The document says that this group's units run one after another.
    pub sequential: bool,
    /// The document only counts each level's units, so the levels were filled in id order.
    pub guessed: bool,
    /// The line of the document that places the unit.
    pub line: usize,
}

/// Everything that can be worked out from a sound list of units.
pub struct Analysis {
    /// The earliest order in which the units can run.
    pub schedule: Schedule,
    /// How many workers the units can use.
    pub workers: Workers,
    /// How long the work takes. Absent if no unit has an estimate.
    pub forecast: Option<Forecast>,
    /// What the plan has wrong, up to a limit for each kind.
    pub problems: Vec<GraphProblem>,
    /// How many more problems there are than are listed.
    pub unlisted: usize,
}

impl Analysis {
    /// Analyses `units`, and checks the `placements` that their document states. `lines` has each
    /// unit's line in that document, or is empty. If the units make no graph, returns every reason
    /// why.
    pub fn of(
        units: &[Unit],
        lines: &[usize],
        placements: &[Placement],
    ) -> Result<Self, Vec<Obstacle>> {
        let order = Order::of(units)?;
        let schedule = Schedule::in_order(units, &order);
        let (workers, forecast) = workers::estimate(units, &order);
        let index_by_id = units.iter().map(|unit| unit.id.as_str()).zip(0..).collect();
        let mut checker = Checker {
            units,
            lines,
            order,
            index_by_id,
            problems: Vec::new(),
            totals: HashMap::new(),
        };
        for conflict in &schedule.conflicts {
            checker.report_conflict(conflict);
        }
        let placed = checker.place_units(placements);
        checker.check_order(&placed);
        checker.report_unchecked_files(&schedule);
        let unlisted = checker.totals.values().sum::<usize>() - checker.problems.len();
        Ok(Self { schedule, workers, forecast, problems: checker.problems, unlisted })
    }
}

/// Collects the problems of one graph.
struct Checker<'a> {
    units: &'a [Unit],
    lines: &'a [usize],
    order: Order,
    index_by_id: HashMap<&'a str, usize>,
    problems: Vec<GraphProblem>,
    /// How many problems of each kind were found, listed or not.
    totals: HashMap<ProblemKind, usize>,
}

impl Checker<'_> {
    fn add(&mut self, kind: ProblemKind, line: Option<usize>, message: String) {
        let total = self.totals.entry(kind).or_default();
        *total += 1;
        if *total <= MAX_LISTED {
            self.problems.push(GraphProblem { kind, message, line });
        }
    }

    fn report_conflict(&mut self, conflict: &Conflict) {
        let Conflict { file, units, overlapping } = conflict;
        let members: Vec<_> = units.iter().map(|id| self.index_by_id[id.as_str()]).collect();
        let depth = |unit: &usize| self.order.depth[*unit];
        let when = if members.first().map(depth) == members.last().map(depth) {
            "run in one batch"
        } else if members.len() == 2 {
            "can run at once"
        } else {
            "do not all wait for one another"
        };
        let what = if overlapping.is_empty() {
            format!("each own {file}")
        } else {
            format!("own {file} and {}, which overlap", list_some(overlapping, 5))
        };
        let line = self.lines.get(members[1]).copied();
        let message = format!("{} {when} and {what}", list_some(units, 12));
        self.add(ProblemKind::SharedFile, line, message);
    }

    /// Returns each unit's first placement. Reports a placement of an unknown unit, and a unit that
    /// is put in two groups.
    fn place_units<'p>(&mut self, placements: &'p [Placement]) -> Vec<Option<&'p Placement>> {
        let mut placed = vec![None; self.units.len()];
        for placement in placements {
            let Placement { unit, kind, number, line, .. } = placement;
            let Some(&index) = self.index_by_id.get(unit.as_str()) else {
                let message = format!("{kind} {number} lists {unit}, which is not a work unit");
                self.add(*kind, Some(*line), message);
                continue;
            };
            let first = placed[index].get_or_insert(placement).number;
            if first != *number {
                let message = format!("{unit} is put in both {kind} {first} and {kind} {number}");
                self.add(*kind, Some(*line), message);
            }
        }
        placed
    }

    /// A unit may be placed later than it could run, but never before a dependency. It may share a
    /// dependency's group only if that group runs in sequence.
    fn check_order(&mut self, placed: &[Option<&Placement>]) {
        // A unit that is placed nowhere takes the latest placement among its dependencies.
        let mut effective = placed.to_vec();
        for place in 0..self.units.len() {
            let unit = self.order.sorted[place];
            let deps = self.order.deps(unit).filter_map(|dep| effective[dep]);
            let latest_dep = deps.max_by_key(|dep| dep.number);
            let Some(own) = placed[unit] else {
                effective[unit] = latest_dep;
                continue;
            };
            if let Some(dep) = latest_dep
                && (dep.number > own.number || (dep.number == own.number && !own.sequential))
            {
                self.report_too_early(own, dep);
            }
        }
    }

    fn report_too_early(&mut self, own: &Placement, dep: &Placement) {
        let Placement { unit, kind, number, .. } = own;
        let group = if dep.number == *number {
            format!("the same {kind}")
        } else {
            format!("{kind} {}", dep.number)
        };
        let caveat = if own.guessed { " (filling the levels in id order)" } else { "" };
        let message =
            format!("{unit} is in {kind} {number} but waits for {}, in {group}{caveat}", dep.unit);
        self.add(*kind, Some(own.line), message);
    }

    /// Reports what the search for shared files could not cover.
    fn report_unchecked_files(&mut self, schedule: &Schedule) {
        // Delegated tasks have no field for files, so an empty list means that they are unknown.
        let is_unknown = |unit: &&Unit| unit.assignment.is_some() && unit.files.is_empty();
        let unknown: Vec<_> = self.units.iter().filter(is_unknown).map(|unit| &unit.id).collect();
        if let Some(first) = unknown.first() {
            let line = self.lines.get(self.index_by_id[first.as_str()]).copied();
            let message = format!(
                "the files of {} are unknown; name them in the title or the deliverables",
                list_some(&unknown, 12)
            );
            self.add(ProblemKind::UnknownOwnership, line, message);
        }
        if schedule.unchecked_globs > 0 {
            let message = format!(
                "too many paths are alike, so {} went unchecked; give globs longer fixed parts",
                count(schedule.unchecked_globs, "glob")
            );
            self.add(ProblemKind::Unchecked, None, message);
        }
    }
}
