//! Everything that `graph` reports: the schedule, the workers, and what the plan has wrong.

use std::collections::HashMap;

use super::order::{Obstacle, Order};
use super::workers::{self, Forecast, Workers};
use super::{Conflict, Schedule};
use crate::model::Unit;
use crate::words::{count, list_some, words};

/// Problems of one kind past these are counted, not listed.
const MAX_LISTED: usize = 50;

words! {
    ProblemKind {
        SharedFile = "shared_file",
        Level = "level",
        Batch = "batch",
        UnknownOwnership = "unknown_ownership",
        Unchecked = "unchecked",
        Cycle = "cycle",
        UnknownDependency = "unknown_dependency",
        DuplicateId = "duplicate_id",
    }
}

/// Something wrong with a graph that can be computed all the same.
#[derive(Clone, Debug, PartialEq)]
pub struct GraphProblem {
    pub kind: ProblemKind,
    pub message: String,
    pub line: Option<usize>,
}

/// The level or batch in which a document puts a unit.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub unit: String,
    /// `Level` or `Batch`, as the document calls it.
    pub kind: ProblemKind,
    pub number: u32,
    /// The document says that this group's units run one after another.
    pub sequential: bool,
    /// The document only counts each level's units, so their ids decided.
    pub guessed: bool,
    pub line: usize,
}

pub struct Analysis {
    pub schedule: Schedule,
    pub workers: Workers,
    /// Absent if no unit has an estimate.
    pub forecast: Option<Forecast>,
    pub problems: Vec<GraphProblem>,
    /// How many more problems there are than are listed.
    pub unlisted: usize,
}

impl Analysis {
    /// `lines` has each unit's line, or is empty.
    pub fn of(
        units: &[Unit],
        lines: &[usize],
        placements: &[Placement],
    ) -> Result<Self, Vec<Obstacle>> {
        let order = Order::of(units)?;
        let schedule = Schedule::in_order(units, &order);
        let (workers, forecast) = workers::staff(units, &order);
        let index = units.iter().map(|unit| unit.id.as_str()).zip(0..).collect();
        let mut audit =
            Audit { units, lines, order, index, problems: Vec::new(), totals: HashMap::new() };
        schedule.conflicts.iter().for_each(|conflict| audit.shared_file(conflict));
        audit.placements(placements);
        audit.gaps(&schedule);
        let unlisted = audit.totals.values().sum::<usize>() - audit.problems.len();
        Ok(Self { schedule, workers, forecast, problems: audit.problems, unlisted })
    }
}

struct Audit<'a> {
    units: &'a [Unit],
    lines: &'a [usize],
    order: Order,
    index: HashMap<&'a str, usize>,
    problems: Vec<GraphProblem>,
    totals: HashMap<String, usize>,
}

impl Audit<'_> {
    fn add(&mut self, kind: ProblemKind, line: Option<usize>, message: String) {
        let total = self.totals.entry(kind.to_string()).or_default();
        *total += 1;
        self.problems.extend((*total <= MAX_LISTED).then_some(GraphProblem {
            kind,
            message,
            line,
        }));
    }

    fn shared_file(&mut self, Conflict { file, units, overlapping }: &Conflict) {
        let members: Vec<_> = units.iter().map(|id| self.index[id.as_str()]).collect();
        let depth = |unit: &usize| self.order.depth[*unit];
        let when = match members.len() {
            _ if members.first().map(depth) == members.last().map(depth) => "run in one batch",
            2 => "can run at once",
            _ => "do not all wait for one another",
        };
        let what = match overlapping.is_empty() {
            true => format!("each own {file}"),
            false => format!("own {file} and {}, which overlap", list_some(overlapping, 5)),
        };
        let line = self.lines.get(members[1]).copied();
        self.add(
            ProblemKind::SharedFile,
            line,
            format!("{} {when} and {what}", list_some(units, 12)),
        );
    }

    /// A unit may be placed later than it could run, but never beside or before a dependency.
    fn placements(&mut self, placements: &[Placement]) {
        let mut placed: Vec<Option<&Placement>> = vec![None; self.units.len()];
        for placement @ Placement { unit, kind, number, line, .. } in placements {
            let message = match self.index.get(unit.as_str()) {
                None => format!("{kind} {number} lists {unit}, which is not a work unit"),
                Some(&index) => match placed[index].get_or_insert(placement).number {
                    first if first == *number => continue,
                    first => format!("{unit} is put in both {kind} {first} and {kind} {number}"),
                },
            };
            self.add(*kind, Some(*line), message);
        }
        // A unit that is placed nowhere stands for the latest that it waits for.
        let mut latest = placed.clone();
        for at in 0..self.units.len() {
            let unit = self.order.sorted[at];
            let deps = self.order.deps(unit).filter_map(|dep| latest[dep]);
            match (placed[unit], deps.max_by_key(|dep| dep.number)) {
                (None, dep) => latest[unit] = dep,
                (Some(own @ Placement { unit, kind, number, .. }), Some(dep))
                    if dep.number > *number || (dep.number == *number && !own.sequential) =>
                {
                    let theirs = match dep.number == *number {
                        true => format!("the same {kind}"),
                        false => format!("{kind} {}", dep.number),
                    };
                    let caveat = if own.guessed { " (filling the levels in id order)" } else { "" };
                    let message = format!(
                        "{unit} is in {kind} {number} but waits for {}, in {theirs}{caveat}",
                        dep.unit
                    );
                    self.add(*kind, Some(own.line), message);
                }
                _ => {}
            }
        }
    }

    /// What the search for shared files could not cover.
    fn gaps(&mut self, schedule: &Schedule) {
        // Delegated tasks have no field for files, so that none does not mean none.
        let is_unknown = |unit: &&Unit| unit.assignment.is_some() && unit.files.is_empty();
        let unknown: Vec<_> = self.units.iter().filter(is_unknown).map(|unit| &unit.id).collect();
        if let Some(first) = unknown.first() {
            let line = self.lines.get(self.index[first.as_str()]).copied();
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
