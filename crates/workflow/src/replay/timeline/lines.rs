//! Which moves hold where histories meet.
//!
//! The moves that an event's author saw form a *line*. A move that two lines each made at the same
//! point is one move: the first in replay order is the *original*, and the other repeats it. A line
//! gives way to one that continues it, or that an answer chose over it. If several are left they
//! contradict each other, and only the moves that they share count until a gate has been answered.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use planlog_format::EventId;

use super::ancestry::Ancestry;
use super::moves::Move;
use crate::event::{Action, Event};
use crate::model::{Answer, Gate, GateKind};
use crate::state::OpenGate;
use crate::words::list_some;

/// A line is named by its last move. The line with no move is `None`.
type Line = Option<EventId>;

#[derive(Default)]
pub(super) struct Lines<'a> {
    moves: HashMap<EventId, Link<'a>>,
    /// For each move that repeats another, the original.
    originals: HashMap<EventId, EventId>,
    /// For each original, the moves that repeat it.
    repeats: HashMap<EventId, Vec<EventId>>,
    /// The lines that are left at the heads, lowest id first.
    heads: Vec<Line>,
    /// The originals of the moves that all of those lines have.
    shared: HashSet<EventId>,
    /// The events that follow a gap, at any remove.
    after_gap: HashSet<EventId>,
    /// Moves that a gap has cut off from the answer to a merge gate.
    stranded: HashSet<EventId>,
}

struct Link<'a> {
    event: &'a Event,
    /// Its place in replay order.
    place: usize,
    before: Line,
}

/// An answer to a merge gate, with the last move of each side.
struct Choice<'a> {
    event: EventId,
    holds: EventId,
    overruled: &'a [EventId],
}

/// One thing that a line did and did not take back.
#[derive(PartialEq)]
enum Step<'a> {
    Made(Move<'a>),
    Undid(EventId),
    Redid(EventId),
}

impl<'a> Lines<'a> {
    /// Follows every line through `events`, which are in replay order.
    pub fn of(events: &[&'a Event], ancestry: &Ancestry) -> Self {
        let mut all = Self::default();
        let mut lines_at = HashMap::<EventId, Vec<Line>>::with_capacity(events.len());
        let mut choices: Vec<Choice> = Vec::new();
        for (place, &event) in events.iter().enumerate() {
            let (id, parents) = (event.id(), event.entry.follows());
            if event.entry.follows_gap() || parents.iter().any(|id| all.after_gap.contains(id)) {
                all.after_gap.insert(id);
            }
            let seen = choices.iter().filter(|choice| ancestry.has_seen(id, choice.event));
            let mut lines = all.join(parents.iter().filter_map(|id| lines_at.get(id)), seen);
            let before = match event.action() {
                Some(Action::Settled { holds, overruled, .. }) if all.moves.contains_key(holds) => {
                    choices.push(Choice { event: id, holds: *holds, overruled });
                    Some(Some(*holds))
                }
                Some(action) if !all.is_move(action) => None,
                Some(_) if lines.len() > 1 && all.after_gap.contains(&id) => {
                    all.stranded.insert(id);
                    None
                }
                // Older versions let more lines agree, and went on from the longest of them.
                Some(_) => Some(all.longest_first(lines.clone())[0]),
                None => None,
            };
            if let Some(before) = before {
                all.moves.insert(id, Link { event, place, before });
                lines = vec![Some(id)];
            }
            lines_at.insert(id, lines);
        }
        for parent in events.iter().flat_map(|event| event.entry.follows()) {
            lines_at.remove(parent);
        }
        all.heads = all.join(lines_at.values(), choices.iter());
        let each = all.heads.iter().map(|line| all.moves_of(*line));
        all.shared = each.reduce(|shared, line| &shared & &line).unwrap_or_default();
        all
    }

    /// The move that this one repeats, or else the event itself.
    pub fn original(&self, id: EventId) -> EventId {
        self.originals.get(&id).copied().unwrap_or(id)
    }

    /// The moves that repeat this one.
    pub fn repeats(&self, original: EventId) -> impl Iterator<Item = EventId> {
        self.repeats.get(&original).into_iter().flatten().copied()
    }

    pub fn is_overruled(&self, id: EventId) -> bool {
        self.moves.contains_key(&id) && !self.shared.contains(&self.original(id))
    }

    pub fn is_stranded(&self, id: EventId) -> bool {
        self.stranded.contains(&id)
    }

    /// The gate that asks which side holds, if the lines contradict each other.
    pub fn gate(&self) -> Option<OpenGate> {
        if self.heads.len() < 2 {
            return None;
        }
        let (mut sides, mut since) = (Vec::new(), None);
        for &tip in self.heads.iter().flatten() {
            let envelope = self.moves[&tip].event.entry.envelope()?;
            let steps = self.steps(Some(tip), &self.shared);
            let words = steps.iter().filter_map(|(_, step)| self.describe(step));
            sides.push((tip, format!("{}: {}", envelope.actor, list_some(words, 6))));
            since = since.max(Some(envelope.at));
        }
        let gate = Gate::new(GateKind::Merge, Answer::SIDES.into_iter().take(sides.len()));
        Some(OpenGate::between(gate, since?, sides))
    }

    fn describe(&self, step: &Step) -> Option<String> {
        let target = |id| Move::of(self.moves.get(id)?.event.action()?);
        Some(match step {
            Step::Made(made) => made.to_string(),
            Step::Undid(id) => format!("undo {}", target(id)?),
            Step::Redid(id) => format!("redo {}", target(id)?),
        })
    }

    fn is_move(&self, action: &Action) -> bool {
        match action {
            Action::Undone { event } | Action::Redone { event } => self.moves.contains_key(event),
            _ => Move::of(action).is_some(),
        }
    }

    /// The lines that do not give way to another; always at least one, lowest id first.
    fn join<'l>(
        &mut self,
        sides: impl Iterator<Item = &'l Vec<Line>>,
        choices: impl Iterator<Item = &'l Choice<'l>>,
    ) -> Vec<Line> {
        let mut lines: Vec<_> = sides.flatten().copied().collect();
        lines.sort();
        lines.dedup();
        if lines.len() < 2 {
            return if lines.is_empty() { vec![None] } else { lines };
        }
        for (index, &line) in lines.iter().enumerate() {
            for &other in &lines[..index] {
                self.match_repeats(line, other);
            }
        }

        let choices: Vec<_> = choices.collect();
        let gives_way = |line, other| self.gives_way(line, other, &choices);
        // Each line is held against all the others, so that their order has no say.
        let loses = |line, other| gives_way(line, other) && !gives_way(other, line);
        let mut winners = lines.clone();
        winners.retain(|&line| !lines.iter().any(|&other| loses(line, other)));
        if winners.is_empty() {
            return lines;
        }
        // Of lines that come to the same, the longest is kept: it may have the answer to a gate.
        let mut kept: Vec<Line> = Vec::new();
        for line in self.longest_first(winners) {
            if !kept.iter().any(|&other| gives_way(line, other)) {
                kept.push(line);
            }
        }
        kept.sort();
        kept
    }

    fn longest_first(&self, mut lines: Vec<Line>) -> Vec<Line> {
        lines.sort_by_cached_key(|line| (Reverse(self.back(*line).count()), *line));
        lines
    }

    /// Notes the steps that two lines both took after they parted, up to their first difference.
    fn match_repeats(&mut self, line: Line, other: Line) {
        let own = self.steps(line, &self.moves_of(other));
        let theirs = self.steps(other, &self.moves_of(line));
        for ((one, step), (two, other_step)) in own.into_iter().zip(theirs) {
            // A move after a gap may prove to have no effect, so it cannot stand for a sound one.
            let is_as_sound = self.after_gap.contains(&one) == self.after_gap.contains(&two);
            if step != other_step || !is_as_sound {
                break;
            }
            let mut pair = [self.original(one), self.original(two)];
            pair.sort_by_key(|id| self.moves[id].place);
            let [original, repeat] = pair;
            if original != repeat {
                let mut repeats = self.repeats.remove(&repeat).unwrap_or_default();
                repeats.push(repeat);
                self.originals.extend(repeats.iter().map(|id| (*id, original)));
                self.repeats.entry(original).or_default().extend(repeats);
            }
        }
    }

    /// Whether `other` has all that `line` did, or all that an answer chose over it.
    fn gives_way(&self, line: Line, other: Line, choices: &[&Choice]) -> bool {
        let (own, others) = (self.moves_of(line), self.moves_of(other));
        let other_has = |line| self.steps(line, &others).is_empty();
        let overrules = |Choice { holds, overruled, .. }: &&Choice| {
            overruled.iter().any(|tip| own.is_subset(&self.moves_of(Some(*tip))))
                && other_has(Some(*holds))
        };
        other_has(line) || choices.iter().any(overrules)
    }

    /// A line's moves, last first.
    fn back(&self, line: Line) -> impl Iterator<Item = &'a Event> {
        let link = |line: Line| self.moves.get(&line?);
        std::iter::successors(link(line), move |last| link(last.before)).map(|link| link.event)
    }

    /// The originals of a line's moves.
    fn moves_of(&self, line: Line) -> HashSet<EventId> {
        self.back(line).map(|event| self.original(event.id())).collect()
    }

    /// What a line did after the moves in `base`, each step with its event.
    fn steps(&self, line: Line, base: &HashSet<EventId>) -> Vec<(EventId, Step<'a>)> {
        let is_own = |event: &&Event| !base.contains(&self.original(event.id()));
        let own: Vec<_> = self.back(line).take_while(is_own).collect();
        let mut steps: Vec<(EventId, Step)> = Vec::new();
        // What this line has taken back of its own, since a redo brings that step back.
        let mut taken_back = HashMap::new();
        for event in own.into_iter().rev() {
            match event.action() {
                Some(Action::Undone { event: target }) => {
                    let target = self.original(*target);
                    let made_it = |(id, step): &mut (EventId, Step)| {
                        self.original(*id) == target || *step == Step::Redid(target)
                    };
                    match steps.pop_if(made_it) {
                        Some(step) => _ = taken_back.insert(target, step),
                        None => steps.push((event.id(), Step::Undid(target))),
                    }
                }
                Some(Action::Redone { event: target }) => {
                    let target = self.original(*target);
                    if steps.pop_if(|(_, step)| *step == Step::Undid(target)).is_none() {
                        let again = taken_back.remove(&target);
                        steps.push(again.unwrap_or((event.id(), Step::Redid(target))));
                    }
                }
                action => {
                    let made = action.and_then(Move::of);
                    steps.extend(made.map(|made| (event.id(), Step::Made(made))));
                }
            }
        }
        steps
    }
}
