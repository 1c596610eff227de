//! What replay makes of each event, worked out from the log alone: which were undone, which moves
//! lost in a merge, and what each author had seen.

mod ancestry;
mod lines;
mod moves;

use std::collections::{HashMap, HashSet};

use planlog_format::EventId;

use self::ancestry::Ancestry;
use self::lines::Lines;
use crate::event::{Action, Answered, Event};
use crate::seam::Facts;
use crate::state::{OpenGate, Plan};

/// What replay makes of an event. The findings of all but an undone one count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Stands,
    /// Another branch made the same move, and it counts once.
    Repeated,
    /// Its move lost in a merge, or waits for the answer to a merge gate.
    Overruled,
    /// It follows a gap, and its stage or its gate no longer holds.
    Stranded,
    Undone,
}

/// The default is that of an event which follows all of a plan's heads.
#[derive(Default)]
pub struct Timeline<'a> {
    /// How many events come before the first of those that this was made from.
    earlier_events: usize,
    ancestry: Ancestry<'a>,
    lines: Lines<'a>,
    stranded: HashSet<EventId>,
    /// For each event, the undos of it that no redo has seen.
    undos: HashMap<EventId, Vec<EventId>>,
    undo_stack: Vec<&'a Event>,
    redo_stack: Vec<&'a Event>,
}

impl<'a> Timeline<'a> {
    /// `events` are in replay order.
    pub fn of(events: &[&'a Event]) -> Self {
        Self::after(0, events)
    }

    /// As [`Self::of`], with the events that turned out to be stranded when they made `plan`.
    pub fn of_replayed(plan: &Plan, events: &'a [Event]) -> Self {
        let timeline = Self::of(&events.iter().collect::<Vec<_>>());
        Self { stranded: plan.stranded.iter().copied().collect(), ..timeline }
    }

    /// For the end of a log, all of which has seen its first `earlier_events`.
    pub(crate) fn after(earlier_events: usize, events: &[&'a Event]) -> Self {
        let mut timeline = Self { earlier_events, ..Self::default() };
        if !events.windows(2).all(|pair| pair[1].entry.follows() == [pair[0].id()]) {
            timeline.ancestry = Ancestry::of(events);
            timeline.lines = Lines::of(events, &timeline.ancestry);
        }
        for (index, &event) in events.iter().enumerate() {
            timeline.stack(earlier_events + index, event);
        }
        timeline
    }

    pub fn fate(&self, event: &Event) -> Fate {
        let (id, original) = (event.id(), self.original(event.id()));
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

    /// Tells `facts` which event an undo, or else a redo, would act on.
    pub fn add_undo_facts(events: &[&'a Event], undo: bool, facts: &mut Facts) {
        let timeline = Self::of(events);
        let stack = if undo { &timeline.undo_stack } else { &timeline.redo_stack };
        facts.top = stack.last().map(|event| (*event).clone());
        facts.answered_by = None;
        let Some(top) = stack.last().filter(|top| answer(top).is_some()) else { return };
        let gave_it = events.iter().filter(|event| timeline.original(event.id()) == top.id());
        let mut actors = gave_it.filter_map(|event| Some(&event.entry.envelope()?.actor));
        facts.answered_by = actors.find(|actor| !actor.is_agent()).cloned();
    }

    /// The gate that asks which side holds, if merged histories contradict each other.
    pub fn gate(&self) -> Option<OpenGate> {
        self.lines.gate()
    }

    /// The move that this one repeats, or else the event itself.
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
        let stands = move |other: &&Event| {
            self.fate(other) == Fate::Stands && !self.has_seen(event, other.id())
        };
        self.ancestry.unseen(event).filter(stands)
    }

    /// How many events the plan had for its author, with this one. Unlike its place in replay,
    /// that depends on no id. Nothing, in a log with no branches, where the two are the same.
    /// A move that several branches made has the least of their ranks.
    pub(crate) fn rank(&self, event: EventId) -> Option<usize> {
        let authors = self.lines.repeats(event).chain([event]);
        Some(self.earlier_events + authors.filter_map(|id| self.ancestry.rank(id)).min()?)
    }

    fn is_undone(&self, id: EventId) -> bool {
        self.undos.get(&id).is_some_and(|undos| !undos.is_empty())
    }

    /// Takes the next event into account for `undo` and `redo`.
    fn stack(&mut self, index: usize, event: &'a Event) {
        let id = event.id();
        if id != self.original(id) || self.lines.is_stranded(id) {
            return;
        }
        let is_overruled = self.lines.is_overruled(id);
        match event.action() {
            // A line that lost keeps what it did to its own moves, and nothing else.
            Some(Action::Undone { event: target } | Action::Redone { event: target })
                if is_overruled && !self.lines.is_overruled(*target) => {}
            Some(Action::Undone { event: target }) => self.undo(id, self.original(*target)),
            Some(Action::Redone { event: target }) => self.redo(id, self.original(*target)),
            Some(action) if !is_overruled && can_be_undone(index, action) => {
                self.undo_stack.push(event);
                self.redo_stack.clear();
            }
            _ => {}
        }
    }

    fn undo(&mut self, undo: EventId, target: EventId) {
        let taken = take(&mut self.undo_stack, target);
        if taken.is_some() || self.is_undone(target) || self.lines.is_overruled(target) {
            self.undos.entry(target).or_default().push(undo);
        }
        self.redo_stack.extend(taken);
    }

    fn redo(&mut self, redo: EventId, target: EventId) {
        let mut undos = self.undos.remove(&target).unwrap_or_default();
        undos.retain(|undo| !self.has_seen(redo, *undo));
        if undos.is_empty() {
            self.undo_stack.extend(take(&mut self.redo_stack, target));
        }
        self.undos.insert(target, undos);
    }
}

fn answer(event: &Event) -> Option<&Answered> {
    event.action()?.answer()
}

fn take<'a>(stack: &mut Vec<&'a Event>, id: EventId) -> Option<&'a Event> {
    Some(stack.remove(stack.iter().rposition(|event| event.id() == id)?))
}

/// The import that brings a plan in, as its second event, is part of how the plan began.
fn can_be_undone(index: usize, action: &Action) -> bool {
    let is_first_import = index == 1 && matches!(action, Action::Imported(_));
    action.can_be_undone() && !is_first_import
}
