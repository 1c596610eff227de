//! What a reviewer of a plan's history should look at.

mod causes;
mod concern;
mod delivery;
mod events;
mod imported;
mod standing;
mod unasked;
mod violation;

pub use self::causes::Causes;
pub use self::concern::Concern;
pub(crate) use self::concern::Flag;
pub use self::delivery::{Accounted, Delivered, Unbuilt};
pub use self::unasked::Unasked;

use self::violation::violation;
use crate::event::{Action, Event};
use crate::model::{Byline, StageKey};
use crate::replay::{Fate, Timeline, When};
use crate::state::Plan;

/// A stage completed at this or above counts as confident.
const CONFIDENT: f64 = 0.8;

/// One thing that a reviewer should look at.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// The index of the event that it belongs to.
    pub event: usize,
    /// What kind of thing it is.
    pub concern: Concern,
    /// What happened, in words.
    pub detail: String,
    /// Present if it happened before an import, so that its event's date and actor are not its own.
    pub byline: Option<Byline>,
}

/// A completion, and whether the plan later had to come back to that stage.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The index of the event that completed the stage.
    pub event: usize,
    /// The stage that was completed.
    pub stage: StageKey,
    /// The stated confidence was 0.8 or more.
    pub confident: bool,
    /// A later regression led back to the stage.
    pub regressed: bool,
}

/// All that an audit finds in one plan's history.
#[derive(Debug, Default)]
pub struct Audit {
    /// Those about single events come first, in replay order, and then those about the plan as it
    /// stands.
    pub observations: Vec<Observation>,
    /// One for each completion that stands and states a confidence.
    pub predictions: Vec<Prediction>,
}

impl Audit {
    /// Audits a whole history. `plan` is what `events` replay to.
    pub fn of(plan: &Plan, events: &[Event]) -> Self {
        let mut audit = Self::default();
        let timeline = Timeline::of_replayed(plan, events);
        Plan::walk(events, |when, before, index| {
            if when == When::After {
                return;
            }
            let event = &events[index];
            let fate = timeline.fate(event);
            let mut flags = events::concerns(before, event, events);
            if let Some(why) = violation(before, event, events) {
                flags.push((Concern::RuleViolation, why));
            }
            flags.extend(events::lack_of_effect(plan, event, fate));
            let mut dated = match event.action() {
                Some(Action::Imported(import)) => imported::past(before, import),
                _ => Vec::new(),
            };
            let byline = imported::byline_of(event);
            dated.extend(flags.into_iter().map(|flag| (flag, byline.clone())));
            for ((concern, mut detail), byline) in dated {
                if fate == Fate::Undone {
                    detail += " (undone since)";
                }
                audit.observations.push(Observation { event: index, concern, detail, byline });
            }
            if fate == Fate::Stands
                && let Some(action) = event.action()
            {
                audit.update_predictions(index, action);
            }
        });
        audit.observe_standing(plan, events);
        audit
    }

    fn observe(&mut self, event: usize, (concern, detail): Flag) {
        self.observations.push(Observation { event, concern, detail, byline: None });
    }

    /// A completion makes a prediction, and a return to its stage proves the latest one wrong.
    fn update_predictions(&mut self, event: usize, action: &Action) {
        if let Action::Completed(done) = action
            && let Some(confidence) = done.confidence
        {
            self.predictions.push(Prediction {
                event,
                stage: done.stage.clone(),
                confident: f64::from(confidence) >= CONFIDENT,
                regressed: false,
            });
        }
        if let Some(regression) = action.regression()
            && let Some(last) =
                self.predictions.iter_mut().rfind(|made| made.stage == regression.to)
        {
            last.regressed = true;
        }
    }
}
