//! Works out which units can be handed out, given this checkout's plan and the work in other
//! *places*: the other worktrees and branches of the clone.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use planlog_format::EventId;
use serde::{Deserialize, Serialize};

use crate::graph::overlaps;
use crate::model::{Purpose, Unit};
use crate::state::{Claim, Elsewhere, OtherWork, Plan, UnitStatus};
use crate::words::list_some;

/// How many claims a summary shows.
const SHOWN_CLAIMS: usize = 64;
/// How many units each list of a summary, or a message, shows.
const SHOWN_UNITS: usize = 8;

/// A plan's units as they stand across a clone.
pub struct Board<'a> {
    /// The plan as this checkout has it.
    pub plan: &'a Plan,
    other: &'a OtherWork,
    /// The units that a worker holds, each with its place unless that is this checkout.
    running: Vec<(&'a Unit, Option<&'a str>)>,
}

/// Why a unit cannot be handed out now.
#[derive(Clone, Debug, PartialEq)]
pub enum Hindrance<'a> {
    /// The unit itself is claimed or finished in another place.
    Taken(&'a Elsewhere),
    /// A dependency of the unit was finished in another place, which is not merged here.
    NeedsMerge(&'a Elsewhere),
    /// The dependencies with these ids are not done.
    Waits(Vec<&'a str>),
    /// A running unit owns one of the unit's files.
    Shares {
        /// The shared file, directory or glob, as the hindered unit spells it.
        file: &'a str,
        /// The id of the running unit.
        with: &'a str,
        /// Where that unit is running. Absent for this checkout.
        place: Option<&'a str>,
    },
}

/// The state of the work, of bounded size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkFigures {
    /// How many units have each status. A unit that only another place has taken up counts as
    /// pending.
    pub counts: BTreeMap<UnitStatus, usize>,
    /// The ids of the first few units that can be claimed.
    pub ready: Vec<String>,
    /// The ids of the first few failed units that no other place has taken up.
    pub failed: Vec<String>,
    /// The first of this checkout's claims, each with its unit's id.
    pub claims: Vec<(String, Claim)>,
    /// The first of the claims and results in other places, with the results first.
    pub elsewhere: Vec<Elsewhere>,
}

impl<'a> Board<'a> {
    /// The board of `plan`, beside what other places have done.
    pub fn new(plan: &'a Plan, other: &'a OtherWork) -> Self {
        let mut board = Self { plan, other, running: Vec::new() };
        let taken_up = plan.work.claimed.iter().chain(other.units.iter().map(|work| &work.unit));
        for unit in plan.spec.units_among(taken_up) {
            if board.status(&unit.id) == UnitStatus::Claimed {
                board.running.push((unit, None));
            } else if let Some(work) = board.elsewhere(&unit.id).find(|work| !work.is_finished) {
                board.running.push((unit, Some(&work.place)));
            }
        }
        board
    }

    /// The board of a checkout that has no other places beside it.
    pub(crate) fn alone(plan: &'a Plan) -> Self {
        static NO_OTHER_WORK: OtherWork =
            OtherWork { units: Vec::new(), ended_claims: BTreeSet::new() };
        Self::new(plan, &NO_OTHER_WORK)
    }

    /// A unit's status in this checkout. It is pending again once other places have ended or
    /// finished all of its claims.
    pub fn status(&self, id: &str) -> UnitStatus {
        match self.plan.unit_status(id) {
            UnitStatus::Claimed if self.claims(id).next().is_none() => UnitStatus::Pending,
            status => status,
        }
    }

    /// The units that have `status` in this checkout, in the plan's order.
    pub(crate) fn units_that_are(&self, status: UnitStatus) -> impl Iterator<Item = &'a Unit> {
        self.plan.spec.units().iter().filter(move |unit| self.status(&unit.id) == status)
    }

    /// This checkout's claims on a unit, except claims that another place has ended or finished.
    pub fn claims(&self, id: &str) -> impl Iterator<Item = &'a Claim> {
        self.plan.work.claims(id).iter().filter(|claim| {
            !self.has_ended(&claim.event)
                && !self.other.units.iter().any(|work| work.claim == claim.event)
        })
    }

    /// Whether another place has ended one of this checkout's claims.
    pub(crate) fn has_ended(&self, claim: &EventId) -> bool {
        self.other.ended_claims.contains(claim)
    }

    /// What other places have done with a unit.
    pub fn elsewhere<'b>(&self, id: &'b str) -> impl Iterator<Item = &'a Elsewhere> + use<'a, 'b> {
        self.other.units.iter().filter(move |work| work.unit == id)
    }

    pub(crate) fn all_elsewhere(&self) -> &'a [Elsewhere] {
        &self.other.units
    }

    /// The units that a worker holds, here or in another place.
    pub(crate) fn running(&self) -> impl Iterator<Item = &'a Unit> {
        self.running.iter().map(|(unit, _)| *unit)
    }

    /// The units that could each be claimed now, in the plan's order.
    pub(crate) fn ready_units(&self) -> impl Iterator<Item = &'a Unit> {
        self.units_that_are(UnitStatus::Pending).filter(|unit| self.hindrance(unit).is_none())
    }

    /// Why `unit` cannot be handed out now, if anything but its own status stops that.
    pub fn hindrance(&self, unit: &'a Unit) -> Option<Hindrance<'a>> {
        match self.elsewhere(&unit.id).next() {
            Some(work) => Some(Hindrance::Taken(work)),
            None => self.hindrance_from_others(unit),
        }
    }

    /// What would hold a unit back even if its own claims were taken over.
    pub(crate) fn hindrance_from_others(&self, unit: &'a Unit) -> Option<Hindrance<'a>> {
        self.unmet_dependencies(unit).or_else(|| self.shared_file(unit))
    }

    /// A dependency is done only when its result is in this checkout's log, since only then is its
    /// code here too.
    pub(crate) fn unmet_dependencies(&self, unit: &'a Unit) -> Option<Hindrance<'a>> {
        let deps = unit.deps.iter().map(String::as_str);
        let unmet: Vec<_> = deps.filter(|dep| self.status(dep) != UnitStatus::Done).collect();
        if unmet.is_empty() {
            return None;
        }
        let unmerged =
            unmet.iter().flat_map(|dep| self.elsewhere(dep)).find(|work| work.is_finished);
        match unmerged {
            Some(work) => Some(Hindrance::NeedsMerge(work)),
            None => Some(Hindrance::Waits(unmet)),
        }
    }

    fn shared_file(&self, unit: &'a Unit) -> Option<Hindrance<'a>> {
        for &(other, place) in &self.running {
            if other.id != unit.id
                && let Some(file) = unit.file_shared_with(other)
            {
                return Some(Hindrance::Shares { file, with: &other.id, place });
            }
        }
        None
    }

    /// The digest for a summary. `None` if there is no graph, or if this checkout is not executing
    /// and no place has touched a unit.
    pub(crate) fn figures(&self) -> Option<WorkFigures> {
        let plan = self.plan;
        let is_executing = plan.position.is_in(Purpose::Execute);
        let is_untouched = plan.work.units.is_empty() && self.other.units.is_empty();
        if plan.spec.graph.is_none() || (!is_executing && is_untouched) {
            return None;
        }
        let mut counts = BTreeMap::new();
        for unit in plan.spec.units() {
            *counts.entry(self.status(&unit.id)).or_default() += 1;
        }
        let ready = self.ready_units().take(SHOWN_UNITS).map(|unit| unit.id.clone()).collect();
        let failed = self
            .units_that_are(UnitStatus::Failed)
            .filter(|unit| self.elsewhere(&unit.id).next().is_none())
            .take(SHOWN_UNITS)
            .map(|unit| unit.id.clone())
            .collect();
        let claims = plan
            .work
            .units
            .keys()
            .flat_map(|id| self.claims(id).map(|claim| (id.clone(), claim.clone())))
            .take(SHOWN_CLAIMS)
            .collect();
        let mut elsewhere = self.other.units.clone();
        elsewhere.sort_by_key(|work| !work.is_finished);
        elsewhere.truncate(SHOWN_CLAIMS);
        Some(WorkFigures { counts, ready, failed, claims, elsewhere })
    }
}

impl WorkFigures {
    /// Whether any place has taken up a unit.
    pub fn has_begun(&self) -> bool {
        !self.elsewhere.is_empty()
            || self.counts.keys().any(|status| *status != UnitStatus::Pending)
    }

    /// Whether every unit is done or dropped, in this checkout.
    pub fn is_finished(&self) -> bool {
        let is_closed =
            |status: &UnitStatus| matches!(status, UnitStatus::Done | UnitStatus::Dropped);
        self.elsewhere.is_empty() && self.counts.keys().all(is_closed)
    }

    /// How many units have `status`.
    pub fn count(&self, status: UnitStatus) -> usize {
        self.counts.get(&status).copied().unwrap_or(0)
    }
}

impl Unit {
    /// The first of this unit's files that `other` owns too.
    pub(crate) fn file_shared_with(&self, other: &Self) -> Option<&str> {
        let is_shared = |file: &&str| other.files.iter().any(|theirs| overlaps(theirs, file));
        self.files.iter().map(String::as_str).find(is_shared)
    }
}

/// The rest of a sentence that starts with the unit's id.
impl fmt::Display for Hindrance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Taken(work) => work.fmt(f),
            Self::NeedsMerge(work) => write!(f, "waits for {}, which {work}", work.unit),
            Self::Waits(deps) => write!(f, "waits for {}", list_some(deps, SHOWN_UNITS)),
            Self::Shares { file, with, place: None } => {
                write!(f, "shares {file} with {with}, which is running")
            }
            Self::Shares { file, with, place: Some(place) } => {
                write!(f, "shares {file} with {with}, which is running in {place}")
            }
        }
    }
}
