//! Picks events out of a log.

use planlog_render::Story;
use planlog_workflow::{Event, Plan, When};

use crate::queries::histories::Period;
use crate::queries::plans::Moment;

/// An event must meet every condition that is given, and any one value of a list.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// The starts of types, so that `finding` takes all three of those.
    pub types: Vec<String>,
    /// Whole actors, names, or `human` or `agent`.
    pub actors: Vec<String>,
    /// The stage that the plan was at when the event happened.
    pub stage: Option<String>,
    pub period: Period,
    /// Words that its story must all hold, in any letter case.
    pub text: Option<String>,
}

impl Filter {
    /// The indices of the events that pass.
    pub fn select(&self, Moment { plan, events, .. }: &Moment) -> Vec<usize> {
        let mut in_stage = vec![self.stage.is_none(); events.len()];
        if let Some(name) = &self.stage {
            Plan::walk(events, |when, then, index| {
                if when == When::Before || index == 0 {
                    in_stage[index] = then
                        .position
                        .find(name)
                        .is_some_and(|at| Some(at) == then.position.current);
                }
            });
        }
        let says = |event| {
            self.text.as_ref().is_none_or(|text| {
                let Story { headline, details } = Story::of(event, plan, events);
                let story = format!("{headline} {}", details.join(" ")).to_lowercase();
                text.to_lowercase().split_whitespace().all(|word| story.contains(word))
            })
        };
        (0..events.len())
            .filter(|&index| in_stage[index] && self.admits(&events[index]) && says(&events[index]))
            .collect()
    }

    fn admits(&self, event: &Event) -> bool {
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
