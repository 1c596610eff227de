//! Works out from the log alone what replay makes of each event: which events were undone, which
//! moves lost in a merge, and what each author had seen.

mod ancestry;
mod lines;
mod moves;

use std::collections::{HashMap, HashSet};

use planlog_format::{Actor, EventId};

use self::ancestry::Ancestry;
use self::lines::Lines;
use crate::event::{Action, Event};
use crate::seam::Facts;
use crate::state::{OpenGate, Plan};

/// What replay makes of an event. An event's findings count unless the event was undone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// The event has its full effect.
    Stands,
    /// Another branch made the same move earlier in replay, and the move counts once.
    Repeated,
    /// The event's move lost in a merge, or waits for the answer to a merge gate.
    Overruled,
    /// The event follows a gap, and the plan is not at the stage or gate for which it was meant.
    Stranded,
    /// The event was undone, and has not been redone.
    Undone,
}

/// How the events of a log relate to each other. The default value serves for a single new event
/// that follows all of a plan's heads.
#[derive(Default)]
pub struct Timeline<'a> {
    /// How many events of the log come before the events that this timeline covers.
    earlier_events: usize,
    ancestry: Ancestry<'a>,
    lines: Lines<'a>,
    /// The events that applying the log found to be stranded. Empty while the log is being applied.
    stranded: HashSet<EventId>,
    /// For each event, the undos of it that no redo has seen.
    undos: HashMap<EventId, Vec<EventId>>,
    /// The events that can be undone, with the next to be undone last.
    undo_stack: Vec<&'a Event>,
    /// The events that can be redone, with the next to be redone last.
    redo_stack: Vec<&'a Event>,
}

impl<'a> Timeline<'a> {
    /// The timeline of a whole log. `events` must be in replay order.
    pub fn of(events: &[&'a Event]) -> Self {
        Self::after(0, events)
    }

    /// As [`Self::of`], but also knows which events were stranded when `events` made `plan`.
    pub fn of_replayed(plan: &Plan, events: &'a [Event]) -> Self {
        let timeline = Self::of(&events.iter().collect::<Vec<_>>());
        Self { stranded: plan.stranded.iter().copied().collect(), ..timeline }
    }

    /// The timeline of the end of a log. Each of `events` must descend from all of the log's first
    /// `earlier_events`.
    pub(crate) fn after(earlier_events: usize, events: &[&'a Event]) -> Self {
        let mut timeline = Self { earlier_events, ..Self::default() };
        if !is_linear(events) {
            timeline.ancestry = Ancestry::of(events);
            timeline.lines = Lines::of(events, &timeline.ancestry);
        }
        for (index, &event) in events.iter().enumerate() {
            timeline.update_stacks(earlier_events + index, event);
        }
        timeline
    }

    /// What replay makes of `event`.
    pub fn fate(&self, event: &Event) -> Fate {
        let id = event.id();
        let original = self.original(id);
        if self.is_undone(original) {
            Fate::Undone
        } else if self.lines.is_overruled(id) {
            Fate::Overruled
        } else if self.stranded.contains(&id) || self.lines.is_stranded(id) {
            Fate::Stranded
        } else if id != original {
            Fate::Repeated
        } else {
            Fate::Stands
        }
    }

    /// Tells `facts` which event an undo would act on or, if `undo` is false, a redo.
    pub fn add_undo_facts(events: &[&'a Event], undo: bool, facts: &mut Facts) {
        let timeline = Self::of(events);
        let stack = if undo { &timeline.undo_stack } else { &timeline.redo_stack };
        facts.undo_target = stack.last().map(|event| (*event).clone());
        facts.answered_by =
            stack.last().and_then(|top| timeline.person_who_answered(events, top)).cloned();
    }

    /// The first person who gave the answer in `answer`, on any branch. `None` if the event is no
    /// answer, or if only agents gave it.
    fn person_who_answered(&self, events: &[&'a Event], answer: &Event) -> Option<&'a Actor> {
        if !matches!(answer.action(), Some(Action::Answered(_))) {
            return None;
        }
        events
            .iter()
            .filter(|event| self.original(event.id()) == answer.id())
            .filter_map(|event| event.entry.envelope())
            .map(|envelope| &envelope.actor)
            .find(|actor| !actor.is_agent())
    }

    /// The gate that asks which side holds, if merged histories contradict each other.
    pub fn gate(&self) -> Option<OpenGate> {
        self.lines.gate()
    }

    /// The move that the event `id` repeats, or else `id` itself.
    pub(crate) fn original(&self, id: EventId) -> EventId {
        self.lines.original(id)
    }

    /// Whether the author of `event` had `earlier`, or a move that repeats it.
    pub(crate) fn has_seen(&self, event: EventId, earlier: EventId) -> bool {
        self.ancestry.has_seen(event, earlier)
            || self.lines.repeats(earlier).any(|repeat| self.ancestry.has_seen(event, repeat))
    }

    /// The standing events that replay has put before `event`, and that its author had not seen.
    pub(crate) fn unseen(&self, event: EventId) -> impl Iterator<Item = &'a Event> {
        self.ancestry.unseen(event).filter(move |other| {
            self.fate(other) == Fate::Stands && !self.has_seen(event, other.id())
        })
    }

    /// How many events the author of `event` had, counting `event`. Unlike a place in replay, a
    /// rank depends on no id. A move that several branches made has the least of their ranks.
    /// `None` in a log with no branches, where rank and place are the same.
    pub(crate) fn rank(&self, event: EventId) -> Option<usize> {
        let copies = self.lines.repeats(event).chain([event]);
        let least = copies.filter_map(|id| self.ancestry.rank(id)).min()?;
        Some(self.earlier_events + least)
    }

    fn is_undone(&self, id: EventId) -> bool {
        self.undos.get(&id).is_some_and(|undos| !undos.is_empty())
    }

    /// Takes the next event into account for `undo` and `redo`.
    fn update_stacks(&mut self, index: usize, event: &'a Event) {
        let id = event.id();
        if id != self.original(id) || self.lines.is_stranded(id) {
            return;
        }
        let Some(action) = event.action() else { return };
        let is_overruled = self.lines.is_overruled(id);
        if let Action::Undone { event: target } | Action::Redone { event: target } = action {
            // On a line that lost, an undo or a redo counts only if its target lost as well.
            if is_overruled && !self.lines.is_overruled(*target) {
                return;
            }
            let target = self.original(*target);
            if matches!(action, Action::Undone { .. }) {
                self.undo(id, target);
            } else {
                self.redo(id, target);
            }
        } else if !is_overruled && can_be_undone(index, action) {
            self.undo_stack.push(event);
            self.redo_stack.clear();
        }
    }

    fn undo(&mut self, undo: EventId, target: EventId) {
        let taken = remove_event(&mut self.undo_stack, target);
        if taken.is_some() || self.is_undone(target) || self.lines.is_overruled(target) {
            self.undos.entry(target).or_default().push(undo);
        }
        self.redo_stack.extend(taken);
    }

    /// Cancels the undos of `target` that the author of `redo` had seen. An undo from another
    /// branch stays in force.
    fn redo(&mut self, redo: EventId, target: EventId) {
        let mut undos = self.undos.remove(&target).unwrap_or_default();
        undos.retain(|undo| !self.has_seen(redo, *undo));
        if undos.is_empty() {
            self.undo_stack.extend(remove_event(&mut self.redo_stack, target));
        }
        self.undos.insert(target, undos);
    }
}

/// Whether each event follows the event before it, and no other.
pub(super) fn is_linear(events: &[&Event]) -> bool {
    events.windows(2).all(|pair| pair[1].entry.follows() == [pair[0].id()])
}

fn remove_event<'a>(stack: &mut Vec<&'a Event>, id: EventId) -> Option<&'a Event> {
    let index = stack.iter().rposition(|event| event.id() == id)?;
    Some(stack.remove(index))
}

/// The import that brings a plan in, as its second event, is part of how the plan began.
fn can_be_undone(index: usize, action: &Action) -> bool {
    let is_first_import = index == 1 && matches!(action, Action::Imported(_));
    action.can_be_undone() && !is_first_import
}
