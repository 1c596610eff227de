//! What the other worktrees and branches of a clone have done with a plan's units.

use std::collections::BTreeSet;
use std::fmt;

use planlog_format::{Actor, EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::state::{Plan, UnitProgress};

/// A unit that is claimed or finished in another place, by an event that this checkout lacks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Elsewhere {
    pub unit: String,
    /// Words such as `branch feature-x`. They go into messages, and never into an event.
    pub place: String,
    pub claim: EventId,
    pub holder: Actor,
    /// When it was claimed, or if it is finished, when that happened.
    pub since: Timestamp,
    pub is_finished: bool,
}

/// All that other places know about the units and this checkout does not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OtherWork {
    /// One for each claim, in the order of the places.
    pub units: Vec<Elsewhere>,
    /// The claims that are open in this checkout's log, and that another place has ended.
    pub ended_claims: BTreeSet<EventId>,
}

impl OtherWork {
    /// Compares the plan of this checkout with the same plan in other `places`. `is_here` says
    /// whether an event is in this checkout's log, which alone decides what such an event means.
    /// A claim that several places have is reported for the first of them.
    pub fn of(here: &Plan, is_here: &dyn Fn(&EventId) -> bool, places: &[(String, Plan)]) -> Self {
        let mut ended = BTreeSet::new();
        for (_, plan) in places {
            for (claim, ended_by) in &plan.work.ended_claims {
                if !is_here(ended_by) {
                    ended.insert(*claim);
                }
            }
        }

        let mut other = Self::default();
        for (place, plan) in places {
            for (unit, progress) in &plan.work.units {
                if !here.spec.has_unit(unit) || !here.unit_status(unit).is_open() {
                    continue;
                }
                for (event, work) in Elsewhere::all_in(place, unit, progress) {
                    let is_ended = ended.contains(&work.claim)
                        || here.work.ended_claims.contains_key(&work.claim);
                    if !is_ended && !is_here(&event) {
                        other.add(work);
                    }
                }
            }
        }

        let own_claims = here.work.units.values().flat_map(|progress| &progress.claims);
        other.ended_claims =
            own_claims.map(|claim| claim.event).filter(|claim| ended.contains(claim)).collect();
        other
    }

    /// A branch that was cut while a unit was under way still has the claim after another place
    /// has finished it, so the finished one replaces it.
    fn add(&mut self, work: Elsewhere) {
        match self.units.iter_mut().find(|known| known.claim == work.claim) {
            Some(known) if work.is_finished && !known.is_finished => *known = work,
            Some(_) => {}
            None => self.units.push(work),
        }
    }
}

impl Elsewhere {
    /// The claims and results that one place has for a unit, each with the event that made it.
    fn all_in(place: &str, unit: &str, progress: &UnitProgress) -> Vec<(EventId, Self)> {
        let work = |claim, holder: &Actor, since, is_finished| Self {
            unit: unit.into(),
            place: place.into(),
            claim,
            holder: holder.clone(),
            since,
            is_finished,
        };
        let claims = progress.claims.iter();
        let claims = claims.map(|it| (it.event, work(it.event, &it.holder, it.since, false)));
        let results = progress.results.iter();
        let results = results.map(|it| (it.event, work(it.claim, &it.worker, it.at, true)));
        claims.chain(results).collect()
    }
}

/// The rest of a sentence that starts with the unit's id.
impl fmt::Display for Elsewhere {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { place, holder, .. } = self;
        if self.is_finished {
            write!(f, "was finished by {holder} in {place}, and is not merged here")
        } else {
            write!(f, "is held by {holder} in {place}")
        }
    }
}
