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
mod walk;
mod work;

pub use self::walk::When;
pub(crate) use self::walk::ancestors;

use self::context::EventContext;
use crate::event::{Action, Event};
use crate::model::GateKind;
use crate::replay::{Fate, Timeline};
use crate::state::{Gap, Plan, Position};

impl Plan {
    /// The plan that `events` make, given in replay order. There is none unless the first of
    /// them creates one.
    pub fn replay(events: &[Event]) -> Option<Self> {
        Self::replay_refs(&events.iter().collect::<Vec<_>>())
    }

    fn replay_refs(events: &[&Event]) -> Option<Self> {
        Some(Self::from_first_event(events.first()?)?.extended_by(events))
    }

    /// Adds events that have each seen all that the plan has.
    fn extended_by(mut self, events: &[&Event]) -> Self {
        let timeline = Timeline::after(self.position.events, events);
        for event in events {
            self.apply_with(&timeline, event);
        }
        self.position.gates.splice(..0, timeline.gate());
        self
    }

    fn from_first_event(event: &Event) -> Option<Self> {
        let (envelope, Action::Created(created)) = event.known()? else { return None };
        let position = Position::new(event.id(), envelope.at, created);
        let extension = position.flow.rules().begin(created);
        Some(Self {
            position,
            findings: Default::default(),
            transcript: Vec::new(),
            decisions: Default::default(),
            documents: Default::default(),
            originals: Default::default(),
            blobs: Default::default(),
            redacted: Default::default(),
            spec: Default::default(),
            work: Default::default(),
            extension,
            premortem: Default::default(),
            keys: Default::default(),
            extras: Default::default(),
            gaps: Vec::new(),
            stranded: Vec::new(),
        })
    }

    /// Adds an event that follows all of the plan's heads and does not revise its history.
    pub fn apply(&mut self, event: &Event) {
        self.apply_with(&Timeline::default(), event);
    }

    fn apply_with(&mut self, timeline: &Timeline, event: &Event) {
        let position = &mut self.position;
        position.events += 1;
        position.head = event.id();
        position.depth = position.depth.max(event.entry.depth());
        for parent in event.entry.parents() {
            if let Ok(place) = position.heads.binary_search(parent) {
                position.heads.remove(place);
            }
        }
        position.heads.insert(position.heads.partition_point(|id| *id < event.id()), event.id());
        if event.entry.follows_gap() {
            self.gaps.push(Gap { before: event.id(), is_accepted: false });
        }
        let Some((context, action)) = EventContext::of(event, position.events, timeline) else {
            position.unknown_event.get_or_insert(position.events);
            return;
        };
        let envelope = context.envelope;
        position.updated = position.updated.max(envelope.at);
        if !action.only_records() {
            position.last_move = event.id();
        }
        if let Some(key) = &envelope.key {
            self.keys.insert(key.clone(), position.events);
        }
        for version in
            action.versions().filter(|version| !self.redacted.contains_key(&version.blob))
        {
            *self.blobs.entry(version.blob).or_insert(true) &= version.private;
        }
        let mut fate = timeline.fate(event);
        if fate == Fate::Stands && self.is_after_gap(context) && !self.still_holds(context, action)
        {
            fate = Fate::Stranded;
        }
        self.take_effect(context, action, fate);
    }

    fn take_effect(&mut self, context: EventContext, action: &Action, fate: Fate) {
        match fate {
            Fate::Stands => {
                self.record_documents(context, action);
                self.record(context, action);
                self.apply_moves(context, action);
                self.lapse_approvals(context, action);
                self.apply_units(context, action);
                self.position.flow.rules().apply(self, context.envelope.at, action);
                self.return_to_execution(context, action);
            }
            Fate::Repeated => {
                self.record(context, action);
                // The move counts once, but each side's answer was about findings or edits of its
                // own. Any other gate went with the original.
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
