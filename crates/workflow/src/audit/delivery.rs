//! A plan against its code: which files its work accounts for, and what it has not delivered.

use std::collections::BTreeSet;

use planlog_format::EventId;

use super::{Concern, Observation, Unasked};
use crate::event::{Action, Event, Evidence};
use crate::model::{Attainment, CriterionResult, Purpose, Unit};
use crate::replay::{Fate, Timeline};
use crate::state::{Plan, UnitStatus};
use crate::words::{clip, words};

/// How much of a unit's description or of a criterion an audit quotes.
const QUOTED_CHARS: usize = 100;
/// The first format whose events say what execution changed outside any unit.
const FORMAT_WITH_EVIDENCE: u32 = 2;

words! {
    /// Why a unit does not count as built. Each is the rest of a sentence about the unit.
    Unbuilt {
        NotBegun = "was not begun",
        InProgress = "is still in progress",
        Failed = "failed",
        Dropped = "was dropped",
        /// It counts as done only because nobody tracked any unit.
        Untouched = "has no recorded change to its files",
    }
}

/// The work that a plan's history has on record.
pub struct Delivered<'a> {
    plan: &'a Plan,
    events: &'a [Event],
    /// The events that have their full effect, each with its index.
    standing: Vec<(usize, &'a Action)>,
}

/// The files that some plans' work accounts for.
#[derive(Default)]
pub struct Accounted {
    /// The files that evidence names.
    named: BTreeSet<String>,
    /// The units whose evidence is still to come, or had no room for all of their files.
    owners: Vec<Unit>,
}

impl Accounted {
    /// Whether the work accounts for a change to the file at `path`.
    pub fn covers(&self, path: &str) -> bool {
        self.named.contains(path) || self.owners.iter().any(|unit| unit.owns(path))
    }

    /// Adds the files that `other` accounts for.
    pub fn add(&mut self, other: Self) {
        self.named.extend(other.named);
        self.owners.extend(other.owners);
    }
}

impl<'a> Delivered<'a> {
    /// `plan` is what `events` replay to.
    pub fn of(plan: &'a Plan, events: &'a [Event]) -> Self {
        let timeline = Timeline::of_replayed(plan, events);
        let mut standing = Vec::new();
        for (index, event) in events.iter().enumerate() {
            if let Some(action) = event.action()
                && timeline.fate(event) == Fate::Stands
            {
                standing.push((index, action));
            }
        }
        Self { plan, events, standing }
    }

    /// The actions that have their full effect, in replay order, each with its event's index.
    pub fn actions(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Action)> {
        self.standing.iter().copied()
    }

    /// The files that the events for which `is_new` holds account for, and those of claimed units.
    pub fn accounted(&self, is_new: impl Fn(EventId) -> bool) -> Accounted {
        let mut accounted = Accounted::default();
        for (index, action) in self.actions() {
            let Some(evidence) = action.evidence() else { continue };
            if !is_new(self.events[index].id()) {
                continue;
            }
            accounted.named.extend(evidence.paths().cloned());
            if evidence.unlisted > 0 {
                let is_meant = |unit: &&Unit| action.unit().is_none_or(|id| id == unit.id);
                accounted.owners.extend(self.plan.spec.units().iter().filter(is_meant).cloned());
            }
        }
        if !self.plan.state().is_closed() {
            accounted.owners.extend(self.plan.units_that_are(UnitStatus::Claimed).cloned());
        }
        accounted
    }

    /// The units that were not built, in the plan's order.
    pub fn unbuilt(&self) -> Vec<(&'a Unit, Unbuilt)> {
        let changed = self.changed_without_units();
        let is_untouched = |unit: &Unit| match &changed {
            Some(paths) if unit.files.is_empty() => paths.is_empty(),
            Some(paths) => !paths.iter().any(|path| unit.owns(path)),
            None => false,
        };
        let mut unbuilt = Vec::new();
        for unit in self.plan.spec.units() {
            let why = match self.plan.unit_status(&unit.id) {
                UnitStatus::Pending => Unbuilt::NotBegun,
                UnitStatus::Claimed => Unbuilt::InProgress,
                UnitStatus::Failed => Unbuilt::Failed,
                UnitStatus::Dropped => Unbuilt::Dropped,
                UnitStatus::Done if is_untouched(unit) => Unbuilt::Untouched,
                UnitStatus::Done | UnitStatus::AwaitingApproval | UnitStatus::Deferred => continue,
            };
            unbuilt.push((unit, why));
        }
        unbuilt
    }

    /// The files that execution changed, if nobody tracked any unit. It is absent where the log
    /// cannot tell: after an import, in format 1, or if the evidence had no room for every file.
    fn changed_without_units(&self) -> Option<BTreeSet<&'a String>> {
        if !self.plan.work.units.is_empty() {
            return None;
        }
        let position = &self.plan.position;
        let execution = &position.stages[position.index_for(Purpose::Execute)?].def.key;
        let mut changed = None::<BTreeSet<_>>;
        for (index, action) in self.actions() {
            if !matches!(action, Action::Completed(done) if done.stage == *execution) {
                continue;
            }
            let format = self.events[index].entry.envelope()?.v;
            let evidence = action.evidence();
            if format < FORMAT_WITH_EVIDENCE || evidence.is_some_and(|it| it.unlisted > 0) {
                return None;
            }
            changed.get_or_insert_default().extend(evidence.into_iter().flat_map(Evidence::paths));
        }
        changed
    }

    /// What an audit of a change adds for this plan: the units and criteria that it falls short
    /// of, and what agents settled in the events for which `is_new` holds.
    pub fn observations(&self, is_new: impl Fn(EventId) -> bool) -> Vec<Observation> {
        let mut observations = Vec::new();
        for unasked in Unasked::all(self.plan, self.events) {
            if is_new(self.events[unasked.event].id()) {
                observations.extend(unasked.observation(self.plan));
            }
        }
        // What is about the plan as it stands is put at its last event.
        let event = self.events.len() - 1;
        for (unit, why) in self.unbuilt() {
            let detail = quoting(format!("{} {why}", unit.id), &unit.description);
            observations.push(Observation {
                event,
                concern: Concern::UnbuiltUnit,
                detail,
                byline: None,
            });
        }
        for (index, criterion) in self.plan.criteria.iter().enumerate() {
            let result = match criterion.result {
                Attainment::Met => continue,
                Attainment::Unmet => "is not met",
                Attainment::Unknown => "was not shown to be met",
            };
            let name = CriterionResult::name(index);
            let detail = quoting(format!("{name} {result}"), &criterion.criterion);
            observations.push(Observation {
                event,
                concern: Concern::UnmetCriteria,
                detail,
                byline: None,
            });
        }
        observations
    }
}

/// `statement`, and then the start of `text`. That is empty if it is from a private document.
fn quoting(statement: String, text: &str) -> String {
    if text.is_empty() { statement } else { format!("{statement}: {}", clip(text, QUOTED_CHARS)) }
}
