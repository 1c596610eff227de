//! Folds events into a plan. Nothing here fails or checks a rule, so an old log replays the
//! same after a rule changes. An event whose target is gone has no effect.

mod answers;
mod approvals;
mod context;
mod execution;
mod gaps;
mod gates;
mod import;
mod moves;
mod records;
mod reviews;
mod spec;
mod stages;
mod tasks;
mod verification;
mod walk;
mod work;

pub use self::walk::When;
pub(crate) use self::walk::ancestors;

use std::collections::BTreeMap;

use indexmap::IndexMap;

use self::context::EventContext;
use crate::event::{Action, Event};
use crate::model::{Documents, GateKind, PremortemDigest};
use crate::replay::{Fate, Timeline};
use crate::state::{Gap, Plan, PlanExtras, Position, Spec, WorkProgress};

impl Plan {
    /// The plan that `events` make, given in replay order. There is none unless the first of
    /// them creates one.
    pub fn replay(events: &[Event]) -> Option<Self> {
        Self::replay_refs(&events.iter().collect::<Vec<_>>())
    }

    fn replay_refs(events: &[&Event]) -> Option<Self> {
        Some(Self::from_first_event(events.first()?)?.extended_by(events))
    }

    /// Adds `events`, each of which must descend from every event that the plan already has.
    fn extended_by(mut self, events: &[&Event]) -> Self {
        let timeline = Timeline::after(self.position.events, events);
        for event in events {
            self.apply_with(&timeline, event);
        }
        if let Some(merge_gate) = timeline.gate() {
            self.position.gates.insert(0, merge_gate);
        }
        self
    }

    /// The empty plan that `event` creates, with no event applied yet. `None` unless `event` is a
    /// `created` event.
    fn from_first_event(event: &Event) -> Option<Self> {
        let (envelope, Action::Created(created)) = event.known()? else { return None };
        let position = Position::new(event.id(), envelope.at, created);
        let extension = position.flow.rules().begin(created);
        Some(Self {
            position,
            findings: IndexMap::new(),
            transcript: Vec::new(),
            decisions: IndexMap::new(),
            documents: BTreeMap::new(),
            originals: Documents::new(),
            blobs: BTreeMap::new(),
            redacted: BTreeMap::new(),
            spec: Spec::default(),
            work: WorkProgress::default(),
            criteria: Vec::new(),
            extension,
            premortem: PremortemDigest::default(),
            last_dead_end: None,
            keys: BTreeMap::new(),
            extras: PlanExtras::default(),
            gaps: Vec::new(),
            stranded: Vec::new(),
        })
    }

    /// Adds an event that follows all of the plan's heads and does not revise its history.
    pub fn apply(&mut self, event: &Event) {
        self.apply_with(&Timeline::default(), event);
    }

    fn apply_with(&mut self, timeline: &Timeline, event: &Event) {
        self.position.add_head(event);
        if event.entry.follows_gap() {
            self.gaps.push(Gap { before: event.id(), is_accepted: false });
        }
        let number = self.position.events;
        let Some((context, action)) = EventContext::of(event, number, timeline) else {
            self.position.unknown_event.get_or_insert(number);
            return;
        };
        self.index_event(context, action);

        let mut fate = timeline.fate(event);
        if fate == Fate::Stands && self.is_after_gap(context) && !self.still_holds(context, action)
        {
            fate = Fate::Stranded;
        }
        self.take_effect(context, action, fate);
    }

    /// Notes the event's time, key and blobs, which count even if the event was undone.
    fn index_event(&mut self, context: EventContext, action: &Action) {
        let position = &mut self.position;
        position.updated = position.updated.max(context.envelope.at);
        if !action.only_records() {
            position.last_move = context.id;
        }
        if let Some(key) = &context.envelope.key {
            self.keys.insert(key.clone(), position.events);
        }
        for version in action.versions() {
            if !self.redacted.contains_key(&version.blob) {
                // A blob is private only if every version that names it is private.
                let is_private = self.blobs.entry(version.blob).or_insert(true);
                *is_private &= version.private;
            }
        }
    }

    /// Applies as much of `action` as its fate allows.
    fn take_effect(&mut self, context: EventContext, action: &Action, fate: Fate) {
        match fate {
            Fate::Stands => {
                self.record_documents(context, action);
                self.record(context, action);
                self.apply_moves(context, action);
                self.lapse_approvals(context, action);
                self.apply_units(context, action);
                self.apply_verification(context, action);
                self.position.flow.rules().apply(self, context.envelope.at, action);
                self.return_to_execution(context, action);
            }
            Fate::Repeated => {
                self.record(context, action);
                // The move counts once, but each side's answer was about findings or edits of its
                // own. The original move has already closed any other kind of gate.
                if let Some(answered) = action.answer()
                    && (answered.gate == GateKind::Regression || answered.approves_documents())
                {
                    self.settle_questions(context, answered);
                }
                self.return_to_execution(context, action);
            }
            Fate::Overruled => self.record(context, action),
            Fate::Stranded => {
                self.record(context, action);
                self.stranded.push(context.id);
            }
            Fate::Undone => {
                // A branch that was cut before the undo still has the claim, and must not keep
                // the unit from others.
                if let Action::UnitClaimed { .. } = action {
                    self.work.ended_claims.insert(context.id, context.id);
                }
            }
        }
    }
}

impl Position {
    /// Counts `event`, and makes it a head in place of its parents. The heads stay sorted.
    fn add_head(&mut self, event: &Event) {
        let id = event.id();
        self.events += 1;
        self.head = id;
        self.depth = self.depth.max(event.entry.depth());
        for parent in event.entry.parents() {
            if let Ok(index) = self.heads.binary_search(parent) {
                self.heads.remove(index);
            }
        }
        let index = self.heads.partition_point(|head| *head < id);
        self.heads.insert(index, id);
    }
}
