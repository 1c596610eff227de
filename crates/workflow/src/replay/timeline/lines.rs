//! Works out which moves hold where histories meet.
//!
//! The moves that an event's author saw form a *line*. A move that two lines each made at the same
//! point is one move: the first in replay order is the *original*, and the other *repeats* it. A
//! line gives way to a line that continues it, or that an answer chose over it. If several lines
//! are left, they contradict each other, and only the moves that they share count until the merge
//! gate has been answered.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use planlog_format::EventId;

use super::ancestry::Ancestry;
use super::moves::Move;
use crate::event::{Action, Event};
use crate::model::{Answer, Gate, GateKind};
use crate::state::OpenGate;
use crate::words::list_some;

/// How many steps of each side a merge gate lists.
const SHOWN_STEPS: usize = 6;

/// A line is named by its last move. The line with no move is `None`.
type Line = Option<EventId>;

/// Every line of a log, and what has become of its moves.
#[derive(Default)]
pub(super) struct Lines<'a> {
    /// Every move, including undos and redos of moves and the answers to merge gates.
    moves: HashMap<EventId, MoveOnLine<'a>>,
    /// For each move that repeats another, the original.
    originals: HashMap<EventId, EventId>,
    /// For each original, the moves that repeat it.
    repeats: HashMap<EventId, Vec<EventId>>,
    /// The lines that are left at the heads, lowest id first.
    heads: Vec<Line>,
    /// The originals of the moves that every line in `heads` has.
    shared: HashSet<EventId>,
    /// The events that follow a gap, at any remove.
    after_gap: HashSet<EventId>,
    /// Moves that a gap has cut off from the answer to a merge gate.
    stranded: HashSet<EventId>,
}

struct MoveOnLine<'a> {
    event: &'a Event,
    /// The event's index in replay order.
    place: usize,
    /// The line that the move continues.
    before: Line,
}

/// An answer to a merge gate, with the last move of each side.
struct MergeAnswer<'a> {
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
    /// Follows every line through `events`, which must be in replay order.
    pub fn of(events: &[&'a Event], ancestry: &Ancestry) -> Self {
        let mut all = Self::default();
        let mut lines_after = HashMap::<EventId, Vec<Line>>::with_capacity(events.len());
        let mut answers: Vec<MergeAnswer> = Vec::new();
        for (place, &event) in events.iter().enumerate() {
            let id = event.id();
            let parents = event.entry.follows();
            if event.entry.follows_gap() || parents.iter().any(|id| all.after_gap.contains(id)) {
                all.after_gap.insert(id);
            }
            let parent_lines = parents.iter().filter_map(|parent| lines_after.get(parent));
            let seen_answers = answers.iter().filter(|answer| ancestry.has_seen(id, answer.event));
            let mut lines = all.join(parent_lines, seen_answers);

            if let Some(Action::Settled { holds, overruled, .. }) = event.action()
                && all.moves.contains_key(holds)
            {
                answers.push(MergeAnswer { event: id, holds: *holds, overruled });
                all.moves.insert(id, MoveOnLine { event, place, before: Some(*holds) });
                lines = vec![Some(id)];
            } else if event.action().is_some_and(|action| all.is_move(action)) {
                if lines.len() > 1 && all.after_gap.contains(&id) {
                    all.stranded.insert(id);
                } else {
                    // An old log may have a move that follows several lines, which its writer took
                    // to agree. That move continues the longest line.
                    let before = all.longest_first(lines)[0];
                    all.moves.insert(id, MoveOnLine { event, place, before });
                    lines = vec![Some(id)];
                }
            }
            lines_after.insert(id, lines);
        }

        // Only the heads' lines are left once every parent is removed.
        for parent in events.iter().flat_map(|event| event.entry.follows()) {
            lines_after.remove(parent);
        }
        all.heads = all.join(lines_after.values(), answers.iter());
        all.shared = all.moves_common_to(&all.heads);
        all
    }

    /// The move that the event `id` repeats, or else `id` itself.
    pub fn original(&self, id: EventId) -> EventId {
        self.originals.get(&id).copied().unwrap_or(id)
    }

    /// The moves that repeat `original`.
    pub fn repeats(&self, original: EventId) -> impl Iterator<Item = EventId> {
        self.repeats.get(&original).into_iter().flatten().copied()
    }

    /// Whether `id` is a move that some line at the heads lacks.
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
        let mut sides = Vec::new();
        let mut since = None;
        for &tip in self.heads.iter().flatten() {
            let envelope = self.moves[&tip].event.entry.envelope()?;
            let steps = self.steps(Some(tip), &self.shared);
            let words = steps.iter().filter_map(|(_, step)| self.describe(step));
            sides.push((tip, format!("{}: {}", envelope.actor, list_some(words, SHOWN_STEPS))));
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

    /// Whether `action` is a move, or undoes or redoes a move.
    fn is_move(&self, action: &Action) -> bool {
        if let Action::Undone { event } | Action::Redone { event } = action {
            self.moves.contains_key(event)
        } else {
            Move::of(action).is_some()
        }
    }

    /// Merges the lines of several events. Returns the lines that do not give way to another,
    /// lowest id first. There is always at least one.
    fn join<'l>(
        &mut self,
        sides: impl Iterator<Item = &'l Vec<Line>>,
        answers: impl Iterator<Item = &'l MergeAnswer<'l>>,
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

        self.drop_losing_lines(lines, &answers.collect::<Vec<_>>())
    }

    /// Drops each line that gives way to another. If that would leave none, all are kept.
    fn drop_losing_lines(&self, lines: Vec<Line>, answers: &[&MergeAnswer]) -> Vec<Line> {
        let gives_way = |line, other| self.gives_way(line, other, answers);
        // Each line is compared with all the others, so that their order does not matter.
        let loses = |line, other| gives_way(line, other) && !gives_way(other, line);
        let mut winners = lines.clone();
        winners.retain(|&line| !lines.iter().any(|&other| loses(line, other)));
        if winners.is_empty() {
            return lines;
        }
        // Of lines that do the same, the longest is kept, since it may hold a merge gate's answer.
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
        lines.sort_by_cached_key(|line| (Reverse(self.moves_last_first(*line).count()), *line));
        lines
    }

    /// Notes the steps that two lines both took after they parted, up to their first difference.
    fn match_repeats(&mut self, line: Line, other: Line) {
        let own_steps = self.steps(line, &self.moves_of(other));
        let other_steps = self.steps(other, &self.moves_of(line));
        for ((own_id, own), (their_id, theirs)) in own_steps.into_iter().zip(other_steps) {
            // A move after a gap may prove to have no effect, so it cannot stand for a sound move.
            let is_as_sound =
                self.after_gap.contains(&own_id) == self.after_gap.contains(&their_id);
            if own != theirs || !is_as_sound {
                break;
            }
            self.count_as_one(own_id, their_id);
        }
    }

    /// Makes two moves, and all their repeats, share the original that comes first in replay.
    fn count_as_one(&mut self, one: EventId, other: EventId) {
        let mut pair = [self.original(one), self.original(other)];
        pair.sort_by_key(|id| self.moves[id].place);
        let [original, repeat] = pair;
        if original == repeat {
            return;
        }
        let mut regrouped = self.repeats.remove(&repeat).unwrap_or_default();
        regrouped.push(repeat);
        self.originals.extend(regrouped.iter().map(|id| (*id, original)));
        self.repeats.entry(original).or_default().extend(regrouped);
    }

    /// Whether `other` did all that `line` did, or all that an answer chose over `line`.
    fn gives_way(&self, line: Line, other: Line, answers: &[&MergeAnswer]) -> bool {
        let own_moves = self.moves_of(line);
        let other_moves = self.moves_of(other);
        let other_includes = |line| self.steps(line, &other_moves).is_empty();
        if other_includes(line) {
            return true;
        }
        answers.iter().any(|answer| {
            let is_overruled =
                answer.overruled.iter().any(|tip| own_moves.is_subset(&self.moves_of(Some(*tip))));
            is_overruled && other_includes(Some(answer.holds))
        })
    }

    /// A line's moves, last first.
    fn moves_last_first(&self, line: Line) -> impl Iterator<Item = &'a Event> {
        let last_move = |line: Line| self.moves.get(&line?);
        std::iter::successors(last_move(line), move |last| last_move(last.before))
            .map(|made| made.event)
    }

    /// The originals of a line's moves.
    fn moves_of(&self, line: Line) -> HashSet<EventId> {
        self.moves_last_first(line).map(|event| self.original(event.id())).collect()
    }

    /// The originals of the moves that all of `lines` have.
    fn moves_common_to(&self, lines: &[Line]) -> HashSet<EventId> {
        let each = lines.iter().map(|line| self.moves_of(*line));
        each.reduce(|common, moves| &common & &moves).unwrap_or_default()
    }

    /// What a line did after the moves in `base`, each step with its event.
    fn steps(&self, line: Line, base: &HashSet<EventId>) -> Vec<(EventId, Step<'a>)> {
        let is_after_base = |event: &&Event| !base.contains(&self.original(event.id()));
        let own: Vec<_> = self.moves_last_first(line).take_while(is_after_base).collect();
        let mut steps: Vec<(EventId, Step)> = Vec::new();
        // The steps of its own that the line has undone, kept because a redo restores them.
        let mut taken_back = HashMap::new();
        for event in own.into_iter().rev() {
            match event.action() {
                Some(Action::Undone { event: target }) => {
                    let target = self.original(*target);
                    let is_target = |(id, step): &mut (EventId, Step)| {
                        self.original(*id) == target || *step == Step::Redid(target)
                    };
                    match steps.pop_if(is_target) {
                        Some(step) => {
                            taken_back.insert(target, step);
                        }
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
                    if let Some(made) = action.and_then(Move::of) {
                        steps.push((event.id(), Step::Made(made)));
                    }
                }
            }
        }
        steps
    }
}
