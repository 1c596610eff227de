//! What the other worktrees and branches of a clone have done with a plan's units.

use std::collections::BTreeSet;
use std::fmt;

use planlog_format::{Actor, EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::state::{Plan, UnitProgress};

/// A unit that is claimed or finished in another place, by an event that this checkout lacks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Elsewhere {
    /// The unit's id.
    pub unit: String,
    /// The place, in words such as `branch feature-x`. The words go into messages, and never into
    /// an event.
    pub place: String,
    /// The event that claimed the unit.
    pub claim: EventId,
    /// The worker who holds the unit, or who finished it.
    pub holder: Actor,
    /// When the unit was claimed or, if it is finished, when it was finished.
    pub since: Timestamp,
    /// Whether the worker has finished the unit.
    pub is_finished: bool,
}

/// All that other places know about the units and this checkout does not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OtherWork {
    /// One entry for each claim, in the order of the places.
    pub units: Vec<Elsewhere>,
    /// The claims that are open in this checkout's log, and that another place has ended.
    pub ended_claims: BTreeSet<EventId>,
}

impl OtherWork {
    /// Compares the plan of this checkout with the same plan in other `places`.
    ///
    /// `is_here` says whether an event is in this checkout's log. If it is, what other places make
    /// of the event is ignored. A claim that several places have is reported for the first of them.
    pub fn of(here: &Plan, is_here: &dyn Fn(&EventId) -> bool, places: &[(String, Plan)]) -> Self {
        let ended = claims_ended_elsewhere(is_here, places);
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

    /// Adds a claim or a result, once for each claim. A result replaces its claim, since a branch
    /// that was cut during the work still has the claim after another place has finished the unit.
    fn add(&mut self, work: Elsewhere) {
        match self.units.iter_mut().find(|known| known.claim == work.claim) {
            Some(known) if work.is_finished && !known.is_finished => *known = work,
            Some(_) => {}
            None => self.units.push(work),
        }
    }
}

/// The claims that one of `places` has ended by an event that this checkout lacks.
fn claims_ended_elsewhere(
    is_here: &dyn Fn(&EventId) -> bool,
    places: &[(String, Plan)],
) -> BTreeSet<EventId> {
    let mut ended = BTreeSet::new();
    for (_, plan) in places {
        for (claim, ended_by) in &plan.work.ended_claims {
            if !is_here(ended_by) {
                ended.insert(*claim);
            }
        }
    }
    ended
}

impl Elsewhere {
    /// The claims and results that one place has for a unit, each with the event that made it.
    fn all_in(place: &str, unit: &str, progress: &UnitProgress) -> Vec<(EventId, Self)> {
        let mut all = Vec::new();
        for claim in &progress.claims {
            let work = Self {
                unit: unit.into(),
                place: place.into(),
                claim: claim.event,
                holder: claim.holder.clone(),
                since: claim.since,
                is_finished: false,
            };
            all.push((claim.event, work));
        }
        for result in &progress.results {
            let work = Self {
                unit: unit.into(),
                place: place.into(),
                claim: result.claim,
                holder: result.worker.clone(),
                since: result.at,
                is_finished: true,
            };
            all.push((result.event, work));
        }
        all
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
