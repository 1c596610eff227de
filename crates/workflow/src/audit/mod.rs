//! What a reviewer of a plan's history should look at.

mod causes;
mod concern;
mod events;
mod imported;
mod standing;
mod violation;

pub use self::causes::Causes;
pub use self::concern::Concern;

use self::events::{concerns, void_move};
use self::violation::violation;
use crate::event::{Action, Event};
use crate::model::StageKey;
use crate::replay::{Fate, Timeline, When};
use crate::state::Plan;

/// A stage completed at this or above counts as confident.
const CONFIDENT: f64 = 0.8;

/// One thing to look at, and the index of the event that it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub event: usize,
    pub concern: Concern,
    pub detail: String,
}

/// A completion, and whether the plan later had to come back to that stage.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub event: usize,
    pub stage: StageKey,
    pub confident: bool,
    pub regressed: bool,
}

#[derive(Debug, Default)]
pub struct Audit {
    pub observations: Vec<Observation>,
    pub predictions: Vec<Prediction>,
}

impl Audit {
    /// `plan` is what `events` replay to.
    pub fn of(plan: &Plan, events: &[Event]) -> Self {
        let mut audit = Self::default();
        let timeline = Timeline::of_replayed(plan, events);
        Plan::walk(events, |when, before, index| {
            if when == When::After {
                return;
            }
            let (event, fate) = (&events[index], timeline.fate(&events[index]));
            let suffix = if fate == Fate::Undone { " (undone since)" } else { "" };
            let mut found = concerns(before, event, events);
            found.extend(violation(before, event, events).map(|why| (Concern::RuleViolation, why)));
            found.extend(void_move(fate).map(|(concern, why)| (concern, why.into())));
            let subjects = event.action().map_or(&[][..], Action::subjects);
            if fate == Fate::Stands && subjects.iter().any(|id| !plan.findings.contains_key(id)) {
                found
                    .push((Concern::NoEffect, "a finding that it names is not in the plan".into()));
            }
            for (concern, detail) in found {
                audit.observations.push(Observation {
                    event: index,
                    concern,
                    detail: detail + suffix,
                });
            }
            if let Some(action) = event.action().filter(|_| fate == Fate::Stands) {
                audit.predict(index, action);
            }
        });
        audit.observe_standing(plan, events);
        audit
    }

    fn predict(&mut self, event: usize, action: &Action) {
        if let Action::Completed(done) = action
            && let Some(confidence) = done.confidence
        {
            let (stage, confident) = (done.stage.clone(), f64::from(confidence) >= CONFIDENT);
            self.predictions.push(Prediction { event, stage, confident, regressed: false });
        }
        let target = action.regression().map(|regressed| &regressed.to);
        if let Some(last) = self.predictions.iter_mut().rfind(|made| Some(&made.stage) == target) {
            last.regressed = true;
        }
    }
}
