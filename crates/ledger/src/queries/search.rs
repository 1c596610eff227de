//! Picks events out of a log.

use planlog_render::Story;
use planlog_workflow::{Event, Plan, When};

use crate::queries::histories::Period;
use crate::queries::plans::Moment;

/// Conditions on events. An event must meet every condition that is given, and any one value of a
/// list. The default lets every event pass.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Prefixes of event types, so `finding` takes every type that begins with that word. An event
    /// that sends the plan back also counts as `regressed`.
    pub types: Vec<String>,
    /// Whole actors, names, or `human` or `agent`.
    pub actors: Vec<String>,
    /// The stage that the plan was at when the event happened.
    pub stage: Option<String>,
    /// When the event happened.
    pub period: Period,
    /// Words that must all occur in the event's description, in any letter case.
    pub text: Option<String>,
}

impl Filter {
    /// The indices in [`Moment::events`] of the events that pass, in order.
    pub fn select(&self, moment: &Moment) -> Vec<usize> {
        let in_stage = self.stage_matches(&moment.events);
        let mut selected = Vec::new();
        for (index, event) in moment.events.iter().enumerate() {
            if in_stage[index] && self.envelope_matches(event) && self.text_matches(event, moment) {
                selected.push(index);
            }
        }
        selected
    }

    /// For each event, whether it happened at the wanted stage.
    fn stage_matches(&self, events: &[Event]) -> Vec<bool> {
        let Some(stage) = &self.stage else { return vec![true; events.len()] };
        let mut matches = vec![false; events.len()];
        Plan::walk(events, |when, plan, index| {
            // There is no plan before the first event, so that event goes by the stage that it
            // begins.
            if when == When::Before || index == 0 {
                let wanted = plan.position.find(stage);
                matches[index] = wanted.is_some() && wanted == plan.position.current;
            }
        });
        matches
    }

    fn text_matches(&self, event: &Event, moment: &Moment) -> bool {
        let Some(text) = &self.text else { return true };
        let Story { headline, details } = Story::of(event, &moment.plan, &moment.events);
        let story = format!("{headline} {}", details.join(" ")).to_lowercase();
        text.to_lowercase().split_whitespace().all(|word| story.contains(word))
    }

    /// Whether the event has a wanted type, actor and time.
    fn envelope_matches(&self, event: &Event) -> bool {
        let Some(envelope) = event.entry.envelope() else {
            return self.types.is_empty() && self.actors.is_empty();
        };
        let went_back = event.action().is_some_and(|action| action.regression().is_some());
        let is_type = |start: &String| {
            envelope.kind.starts_with(start) || (went_back && "regressed".starts_with(start))
        };
        let is_actor = |wanted: &String| {
            let actor = envelope.actor.to_string();
            actor == *wanted || actor.splitn(2, ':').any(|part| part == wanted)
        };
        (self.types.is_empty() || self.types.iter().any(is_type))
            && (self.actors.is_empty() || self.actors.iter().any(is_actor))
            && self.period.holds(envelope.at)
    }
}
