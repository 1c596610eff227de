//! Shows the plan as the author of each event had it.

use std::collections::HashMap;

use planlog_format::{EventId, ancestry};

use crate::event::{Action, Event};
use crate::state::Plan;

/// Which side of an event [`Plan::walk`] is showing.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Before,
    After,
}

/// The plan at a point from which all later events descend, so that a merge need not replay what
/// came before it.
struct Checkpoint {
    /// The index of the first later event.
    next: usize,
    plan: Plan,
}

impl Plan {
    /// Shows `visit` the plan before and after each event, with the event's index. Each is the
    /// plan that its author had: of merged histories, only the event's ancestors count.
    pub fn walk(events: &[Event], mut visit: impl FnMut(When, &Self, usize)) {
        let mut children = HashMap::<_, usize>::new();
        for parent in events.iter().flat_map(|event| event.entry.follows()) {
            *children.entry(*parent).or_default() += 1;
        }
        // The state after each event that has a child still to come.
        let mut states = HashMap::<EventId, Self>::new();
        let mut checkpoint = None;
        for (index, event) in events.iter().enumerate() {
            let parents = event.entry.follows();
            let mut before = None;
            for parent in parents {
                let left = children.get_mut(parent).expect("each parent was counted");
                *left -= 1;
                if *left == 0 {
                    before = states.remove(parent);
                } else if parents.len() == 1 {
                    before = states.get(parent).cloned();
                }
            }
            if parents.len() > 1 {
                before = Self::at(&events[..index], parents, checkpoint.as_ref());
            }
            before.iter().for_each(|plan| visit(When::Before, plan, index));

            let after = match before {
                Some(mut plan) if !event.action().is_some_and(Action::revises_history) => {
                    plan.apply(event);
                    Some(plan)
                }
                _ => Self::at(&events[..=index], &[event.id()], None),
            };
            let Some(after) = after else { continue };
            visit(When::After, &after, index);
            let Some(&children) = children.get(&event.id()) else { continue };
            if children > 1 && states.is_empty() && !after.position.is_contested() {
                checkpoint = Some(Checkpoint { next: index + 1, plan: after.clone() });
            }
            states.insert(event.id(), after);
        }
    }

    /// The plan that the author of the event at `index` had. There is none before the first.
    pub fn before(events: &[Event], index: usize) -> Option<Self> {
        Self::at(&events[..index], events[index].entry.follows(), None)
    }

    /// The plan that `tips` and their ancestors make.
    fn at(events: &[Event], tips: &[EventId], checkpoint: Option<&Checkpoint>) -> Option<Self> {
        if let Some(Checkpoint { next, plan }) = checkpoint {
            let later = ancestors(&events[*next..], tips);
            // These need the earlier events to be understood.
            let looks_back = |event: &&Event| {
                event.entry.follows().is_empty()
                    || event.action().is_some_and(Action::revises_history)
            };
            if plan.gaps.is_empty() && !later.iter().any(looks_back) {
                return Some(plan.clone().extended_by(&later));
            }
        }
        Self::replay_refs(&ancestors(events, tips))
    }
}

/// Those of `events` that are `tips` or their ancestors.
pub(crate) fn ancestors<'a>(events: &'a [Event], tips: &[EventId]) -> Vec<&'a Event> {
    let wanted = ancestry(events.iter().map(|event| &event.entry), tips);
    events.iter().filter(|event| wanted.contains(&event.id())).collect()
}
