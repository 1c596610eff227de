//! Shows the plan as the author of each event had it.

use std::collections::{HashMap, HashSet};

use planlog_format::{EventId, ancestry};

use crate::event::{Action, Event};
use crate::replay::timeline::is_linear;
use crate::state::Plan;

/// Which side of an event [`Plan::walk`] is showing.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    /// The plan is as the event's author had it.
    Before,
    /// The plan includes the event.
    After,
}

impl Plan {
    /// Shows `visit` the plan before and after each event, with the event's index. Each plan is as
    /// the event's author had it: of merged histories, only the event's ancestors count.
    pub fn walk(events: &[Event], mut visit: impl FnMut(When, &Self, usize)) {
        let mut walk = Walk::new(events);
        for index in 0..events.len() {
            let before = walk.plan_before(index);
            if let Some(plan) = &before {
                visit(When::Before, plan, index);
            }
            if let Some(after) = walk.plan_after(index, before) {
                visit(When::After, &after, index);
                walk.keep_for_children(index, after);
            }
        }
    }

    /// The plan that the author of the event at `index` had. `None` for the first event.
    pub fn before(events: &[Event], index: usize) -> Option<Self> {
        replay_ancestors(&events[..index], events[index].entry.follows())
    }
}

/// What [`Plan::walk`] keeps between events, so that it seldom has to replay from the start.
struct Walk<'a> {
    events: &'a [Event],
    /// For each event that has children, how many of them are still to come.
    children_left: HashMap<EventId, usize>,
    /// The plan after each event that has a child still to come.
    plans: HashMap<EventId, Plan>,
    /// The last point at which the log branched and from which all later events descend.
    branch_point: Option<Checkpoint>,
    /// See [`undo_span_starts`].
    undo_span_starts: HashSet<usize>,
    /// The plan before the last of those starts that the walk has passed.
    undo_point: Option<Checkpoint>,
}

/// The plan at an earlier point, kept so that the events before that point need no second replay.
struct Checkpoint {
    /// The index of the first event after that point.
    next: usize,
    plan: Plan,
}

impl<'a> Walk<'a> {
    fn new(events: &'a [Event]) -> Self {
        let mut children_left = HashMap::new();
        for parent in events.iter().flat_map(|event| event.entry.follows()) {
            *children_left.entry(*parent).or_default() += 1;
        }
        Self {
            events,
            children_left,
            plans: HashMap::new(),
            branch_point: None,
            undo_span_starts: undo_span_starts(events),
            undo_point: None,
        }
    }

    /// The plan that the author of the event at `index` had. Call this once for each event, in
    /// order.
    fn plan_before(&mut self, index: usize) -> Option<Plan> {
        match self.events[index].entry.follows() {
            [] => None,
            [parent] => self.release(parent).or_else(|| self.plans.get(parent).cloned()),
            parents => {
                for parent in parents {
                    self.release(parent);
                }
                self.merge_from_branch_point(index, parents)
                    .or_else(|| replay_ancestors(&self.events[..index], parents))
            }
        }
    }

    /// The plan that the event at `index` and its ancestors make.
    fn plan_after(&mut self, index: usize, before: Option<Plan>) -> Option<Plan> {
        let event = &self.events[index];
        if self.undo_span_starts.contains(&index) {
            self.undo_point = before.clone().map(|plan| Checkpoint { next: index, plan });
        }
        if let Some(mut plan) = before
            && !revises_history(event)
        {
            plan.apply(event);
            return Some(plan);
        }
        self.replay_from_undo_point(index)
            .or_else(|| replay_ancestors(&self.events[..=index], &[event.id()]))
    }

    fn keep_for_children(&mut self, index: usize, plan: Plan) {
        let id = self.events[index].id();
        let Some(&children) = self.children_left.get(&id) else { return };
        let is_only_branch = self.plans.is_empty();
        if children > 1 && is_only_branch && !plan.position.is_contested() {
            self.branch_point = Some(Checkpoint { next: index + 1, plan: plan.clone() });
        }
        self.plans.insert(id, plan);
    }

    /// Counts off one child of `parent`. For the last child, gives up the parent's plan.
    fn release(&mut self, parent: &EventId) -> Option<Plan> {
        let left = self.children_left.get_mut(parent)?;
        *left -= 1;
        if *left == 0 { self.plans.remove(parent) } else { None }
    }

    /// The plan that `parents` make, replayed from the last branch point. `None` if the events
    /// since that point cannot be understood without the earlier events.
    fn merge_from_branch_point(&self, index: usize, parents: &[EventId]) -> Option<Plan> {
        let Checkpoint { next, plan } = self.branch_point.as_ref()?;
        let later = ancestors(&self.events[*next..index], parents);
        let needs_earlier_events = !plan.gaps.is_empty()
            || later.iter().any(|event| event.entry.follows().is_empty() || revises_history(event));
        if needs_earlier_events {
            return None;
        }
        Some(plan.clone().extended_by(&later))
    }

    /// The plan after the undo or redo at `index`, replayed from the start of its span.
    ///
    /// The result equals a full replay if nothing in the span can change what an earlier event
    /// means. So this is `None` unless the span is one unbroken line of events, starts from a plan
    /// with no gap or merge gate, and undoes or redoes only its own events.
    fn replay_from_undo_point(&self, index: usize) -> Option<Plan> {
        let Checkpoint { next, plan } = self.undo_point.as_ref()?;
        if !plan.gaps.is_empty() || plan.position.is_contested() {
            return None;
        }
        let span: Vec<_> = self.events[*next..=index].iter().collect();
        if !is_linear(&span) {
            return None;
        }
        let mut seen = HashSet::with_capacity(span.len());
        for event in &span {
            let revises_only_span = match undo_target(event) {
                Some(target) => seen.contains(&target),
                None => !revises_history(event),
            };
            if !revises_only_span || event.entry.follows_gap() || event.entry.follows().len() != 1 {
                return None;
            }
            seen.insert(event.id());
        }
        Some(plan.clone().extended_by(&span))
    }
}

/// The index at which each undo span starts. A span runs from an event to an undo or redo of that
/// event, and spans that overlap count as one.
fn undo_span_starts(events: &[Event]) -> HashSet<usize> {
    let mut starts = HashSet::new();
    let mut targets_to_come = HashSet::new();
    for (index, event) in events.iter().enumerate().rev() {
        if let Some(target) = undo_target(event) {
            targets_to_come.insert(target);
        }
        if targets_to_come.remove(&event.id()) && targets_to_come.is_empty() {
            starts.insert(index);
        }
    }
    starts
}

/// The event that `event` undoes or redoes.
fn undo_target(event: &Event) -> Option<EventId> {
    if let Action::Undone { event: target } | Action::Redone { event: target } = event.action()? {
        Some(*target)
    } else {
        None
    }
}

fn revises_history(event: &Event) -> bool {
    event.action().is_some_and(Action::revises_history)
}

/// The plan that `tips` and their ancestors make, replayed from the first event.
fn replay_ancestors(events: &[Event], tips: &[EventId]) -> Option<Plan> {
    Plan::replay_refs(&ancestors(events, tips))
}

/// The events that are `tips` or their ancestors, in the order of `events`.
pub(crate) fn ancestors<'a>(events: &'a [Event], tips: &[EventId]) -> Vec<&'a Event> {
    let wanted = ancestry(events.iter().map(|event| &event.entry), tips);
    events.iter().filter(|event| wanted.contains(&event.id())).collect()
}

#[cfg(test)]
mod tests;
