//! Which events replay leaves out: those that were undone, and moves that lost in a merge.
//!
//! The moves that an event's author saw form a *line*. Where histories meet, a line gives way to
//! one that continues it, that made the same moves, or that an answer chose over it. If several
//! are left they contradict each other, and only the moves that they share count until a gate
//! has been answered.

use std::collections::{HashMap, HashSet};

use planlog_format::EventId;

use crate::*;

/// What replay makes of an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Stands,
    /// Its move does not count, though its findings do.
    Overruled,
    Undone,
}

#[derive(Default)]
pub struct Timeline<'a> {
    /// Each move, and the one before it in its line.
    moves: HashMap<EventId, (&'a Event, Line)>,
    /// The lines that are left at the heads.
    lines: Vec<Line>,
    overruled: HashSet<EventId>,
    undone: HashSet<EventId>,
    undo_stack: Vec<&'a Event>,
    redo_stack: Vec<&'a Event>,
}

/// A line goes by its last move.
type Line = Option<EventId>;

impl<'a> Timeline<'a> {
    /// `events` are in replay order.
    pub fn of(events: &[&'a Event]) -> Self {
        let mut timeline = Self::default();
        if !events.windows(2).all(|pair| pair[1].entry.parents() == [pair[0].id()]) {
            timeline.trace(events);
        }
        for (index, &event) in events.iter().enumerate() {
            if !timeline.overruled.contains(&event.id()) {
                timeline.stack(index, event);
            }
        }
        timeline
    }

    pub fn fate(&self, event: &Event) -> Fate {
        match event.id() {
            id if self.undone.contains(&id) => Fate::Undone,
            id if self.overruled.contains(&id) => Fate::Overruled,
            _ => Fate::Stands,
        }
    }

    /// Tells `facts` which event an undo, or else a redo, would act on.
    pub fn inform(events: &[&'a Event], undo: bool, facts: &mut Facts) {
        let timeline = Self::of(events);
        let top =
            if undo { timeline.undo_stack.last() } else { timeline.redo_stack.last() }.copied();
        let answer = |event: &'a Event| {
            let Answered { option, subject, findings, stages, .. } = event.action()?.answer()?;
            Some((option, subject, findings, stages))
        };
        let given = top.and_then(answer);
        let is_it = |event: &&&'a Event| {
            Some(**event) == top
                || (timeline.fate(event) == Fate::Overruled && answer(event) == given)
        };
        let mut actors = events
            .iter()
            .filter(|_| given.is_some())
            .filter(is_it)
            .filter_map(|event| event.entry.envelope());
        facts.answered_by = actors
            .find(|envelope| !envelope.actor.is_agent())
            .map(|envelope| envelope.actor.clone());
        facts.top = top.cloned();
    }

    /// The gate that asks which side holds, if the lines contradict each other.
    pub fn gate(&self) -> Option<OpenGate> {
        let shared = self.shared().filter(|_| self.lines.len() > 1)?;
        let tips: Vec<_> = self.lines.iter().flatten().map(|tip| self.moves[tip].0).collect();
        let describe = |tip: &&Event| {
            let actor = tip.entry.envelope().map(|envelope| envelope.actor.to_string());
            format!(
                "{}: {}",
                actor.unwrap_or_default(),
                list_some(self.net_moves(Some(tip.id()), &shared), 6)
            )
        };
        let options = Answer::SIDES.into_iter().take(tips.len());
        Some(OpenGate {
            gate: Gate::new(GateKind::Merge, options),
            since: tips.iter().filter_map(|tip| tip.entry.envelope()).map(|e| e.at).max()?,
            raised_by: tips.iter().map(|tip| tip.id()).collect(),
            sides: tips.iter().map(describe).collect(),
        })
    }

    fn stack(&mut self, index: usize, event: &'a Event) {
        let take = |stack: &mut Vec<&'a Event>, id: &EventId| {
            Some(stack.remove(stack.iter().rposition(|event| event.id() == *id)?))
        };
        match event.action() {
            Some(Action::Undone { event: id }) => {
                if let Some(target) = take(&mut self.undo_stack, id) {
                    self.undone.insert(*id);
                    self.redo_stack.push(target);
                }
            }
            Some(Action::Redone { event: id }) => {
                self.undone.remove(id);
                self.undo_stack.extend(take(&mut self.redo_stack, id));
            }
            // These made the plan, or say something about its log and not about its work.
            Some(Action::Imported(_)) if index == 1 => {}
            Some(Action::Shipyard(change)) if change.kind == phases::Kind::TakenIn => {}
            None
            | Some(
                Action::Created(_)
                | Action::Forked { .. }
                | Action::Sealed { .. }
                | Action::Redaction(_)
                | Action::GapsAccepted { .. },
            ) => {}
            Some(_) => {
                self.undo_stack.push(event);
                self.redo_stack.clear();
            }
        }
    }

    /// Follows every line through the log.
    fn trace(&mut self, events: &[&'a Event]) {
        let mut lines_at = HashMap::<EventId, Vec<Line>>::new();
        for &event in events {
            let mut lines =
                self.join(event.entry.parents().iter().filter_map(|id| lines_at.get(id)));
            let before = match event.action() {
                Some(Action::Settled { holds, .. }) if self.moves.contains_key(holds) => {
                    Some(Some(*holds))
                }
                Some(Action::Undone { event } | Action::Redone { event }) => {
                    self.moves.contains_key(event).then_some(lines[0])
                }
                action => action.and_then(describe).map(|_| lines[0]),
            };
            if let Some(before) = before {
                self.moves.insert(event.id(), (event, before));
                lines = vec![Some(event.id())];
            }
            lines_at.insert(event.id(), lines);
        }
        let parents: HashSet<_> = events.iter().flat_map(|event| event.entry.parents()).collect();
        self.lines = self
            .join(lines_at.iter().filter(|(id, _)| !parents.contains(id)).map(|(_, lines)| lines));
        let shared = self.shared().unwrap_or_default();
        self.overruled = self.moves.keys().filter(|id| !shared.contains(id)).copied().collect();
    }

    /// The lines that do not give way to another; always at least one, lowest id first.
    fn join<'l>(&self, sides: impl Iterator<Item = &'l Vec<Line>>) -> Vec<Line> {
        let mut lines: Vec<_> = sides.flatten().copied().collect();
        lines.sort();
        lines.dedup();
        for index in (0..lines.len()).rev() {
            let line = lines[index];
            if lines.iter().any(|&other| other != line && self.gives_way(line, other)) {
                lines.remove(index);
            }
        }
        if lines.is_empty() { vec![None] } else { lines }
    }

    fn gives_way(&self, line: Line, other: Line) -> bool {
        let (own, others) = (self.ids(line), self.ids(other));
        if others.is_subset(&own) {
            return false;
        }
        let overrules = |event: &Event| match event.action() {
            Some(Action::Settled { overruled, .. }) => {
                overruled.iter().any(|tip| own.is_subset(&self.ids(Some(*tip))))
            }
            _ => false,
        };
        self.back(other).any(overrules)
            || self.net_moves(other, &own).starts_with(&self.net_moves(line, &others))
    }

    /// A line's moves, last first.
    fn back(&self, line: Line) -> impl Iterator<Item = &'a Event> {
        let step = |line: &Line| self.moves.get(line.as_ref()?);
        std::iter::successors(step(&line), move |(_, before)| step(before)).map(|(event, _)| *event)
    }

    fn ids(&self, line: Line) -> HashSet<EventId> {
        self.back(line).map(Event::id).collect()
    }

    /// The moves that all remaining lines have.
    fn shared(&self) -> Option<HashSet<EventId>> {
        self.lines.iter().map(|line| self.ids(*line)).reduce(|all, line| &all & &line)
    }

    /// What a line did after the moves in `base`, in words, without what it took back itself.
    fn net_moves(&self, line: Line, base: &HashSet<EventId>) -> Vec<String> {
        let own: Vec<_> = self.back(line).take_while(|event| !base.contains(&event.id())).collect();
        let words =
            |id: &EventId| self.moves.get(id).and_then(|(event, _)| describe(event.action()?));
        let mut net = Vec::new();
        for event in own.into_iter().rev() {
            let (id, undoes) = match event.action() {
                Some(Action::Undone { event }) => (*event, true),
                Some(Action::Redone { event }) => (*event, false),
                _ => (event.id(), false),
            };
            if net.pop_if(|last| *last == (id, !undoes)).is_none() && words(&id).is_some() {
                net.push((id, undoes));
            }
        }
        let each = net.into_iter().filter_map(|(id, undoes)| {
            Some(format!("{}{}", if undoes { "undo " } else { "" }, words(&id)?))
        });
        each.collect()
    }
}

/// A move in words, or nothing if the action is no move. Two moves with the same words agree.
fn describe(action: &Action) -> Option<String> {
    let words = match action {
        Action::Triaged { triage, .. } => triage
            .with
            .iter()
            .fold(format!("triage to {}", triage.path), |words, key| format!("{words} with {key}")),
        Action::Completed(done) if done.confidence.is_some_and(Confidence::is_low) => {
            format!("complete {} with low confidence", done.stage)
        }
        Action::Completed(done) => format!("complete {}", done.stage),
        Action::Skipped { stage, .. } => format!("skip {stage}"),
        Action::Regressed(regressed) => format!("go back to {}", regressed.to),
        Action::Rechecked { stage } => format!("recheck {stage}"),
        // One task's answer, or one sign-off of several, agrees with any other.
        Action::Answered(answered)
            if !answered.gate.holds_plan()
                || (answered.option == Answer::Approve && answered.advance.is_none()) =>
        {
            return None;
        }
        Action::Asked { gates, .. } if gates.iter().all(|gate| !gate.kind.holds_plan()) => {
            return None;
        }
        Action::Asked { stage, gates, .. } => {
            let members = gates.iter().flat_map(|gate| &gate.members);
            members.fold(format!("finish {stage}"), |words, name| format!("{words} {name}"))
        }
        Action::RosterAdjusted(adjustment) => {
            format!("make the roster {}", list(&adjustment.members))
        }
        Action::Answered(answered) => {
            let Answered { option, findings, .. } = &**answered;
            let about = findings.first().map(|id| format!(" on {}", &id.event.short()[..8]));
            format!("answer {option}{}", about.unwrap_or_default())
        }
        Action::Imported(imported) if imported.state.is_some() => {
            format!(
                "import at {}",
                imported.advance.next.as_ref().map_or("the end", StageKey::as_str)
            )
        }
        Action::Abandoned { .. } => "abandon".into(),
        Action::Archived { .. } => "archive".into(),
        Action::Reopened { .. } => "reopen".into(),
        _ => return None,
    };
    Some(action.gates().fold(words, |words, gate| format!("{words}, opening a {} gate", gate.kind)))
}
