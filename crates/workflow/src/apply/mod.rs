//! Folds events into a plan. Nothing here fails or checks a rule, so an old log replays the
//! same after a rule changes. An event whose target is gone has no effect.

mod import;
mod kiln;
mod moves;
mod phases;
mod records;
mod spec;
mod work;

use std::collections::HashMap;

use planlog_format::{Envelope, EventId, ancestry};

use crate::*;

/// Which side of an event [`Plan::walk`] is showing.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Before,
    After,
}

/// The event that is being applied, apart from its action.
#[derive(Clone, Copy)]
struct Origin<'a> {
    id: EventId,
    envelope: &'a Envelope,
}

impl Plan {
    /// The plan that `events` make, given in replay order. There is none unless the first of
    /// them creates one.
    pub fn replay(events: &[Event]) -> Option<Self> {
        Self::replay_some(&events.iter().collect::<Vec<_>>())
    }

    fn replay_some(events: &[&Event]) -> Option<Self> {
        let (mut plan, timeline) = (Self::begin(events.first()?)?, Timeline::of(events));
        for event in events {
            plan.apply_as(event, timeline.fate(event));
        }
        plan.position.gates.splice(..0, timeline.gate());
        Some(plan)
    }

    /// Shows `visit` the plan before and after each event, with the event's index. Each is the
    /// plan that its author had: of merged histories, only the event's ancestors count.
    pub fn walk(events: &[Event], mut visit: impl FnMut(When, &Self, usize)) {
        let mut children = HashMap::<_, usize>::new();
        for parent in events.iter().flat_map(|event| event.entry.parents()) {
            *children.entry(*parent).or_default() += 1;
        }
        let at = |tips: &[EventId]| {
            let wanted = ancestry(events.iter().map(|event| &event.entry), tips);
            Self::replay_some(
                &events.iter().filter(|e| wanted.contains(&e.id())).collect::<Vec<_>>(),
            )
        };
        // The state after each event that has a child still to come.
        let mut states = HashMap::<EventId, Self>::new();
        for (index, event) in events.iter().enumerate() {
            let mut before = None;
            for parent in event.entry.parents() {
                let left = children.entry(*parent).and_modify(|left| *left -= 1).or_default();
                before =
                    if *left == 0 { states.remove(parent) } else { states.get(parent).cloned() };
            }
            if event.entry.parents().len() > 1 {
                before = at(event.entry.parents());
            }
            before.iter().for_each(|plan| visit(When::Before, plan, index));
            let after =
                match before.filter(|_| !event.action().is_some_and(Action::revises_history)) {
                    Some(mut plan) => {
                        plan.apply(event);
                        Some(plan)
                    }
                    None => at(&[event.id()]),
                };
            after.iter().for_each(|plan| visit(When::After, plan, index));
            states.extend(
                after.filter(|_| children.contains_key(&event.id())).map(|plan| (event.id(), plan)),
            );
        }
    }

    fn begin(event: &Event) -> Option<Self> {
        let (envelope, Action::Created(created)) = event.known()? else { return None };
        Some(Self {
            position: Position::new(event.id(), envelope.at, created),
            findings: Default::default(),
            findings_changed: 0,
            transcript: Vec::new(),
            decisions: Default::default(),
            documents: Default::default(),
            originals: Default::default(),
            blobs: Default::default(),
            redacted: Default::default(),
            spec: Default::default(),
            work: Default::default(),
            phases: (created.workflow.shelf == Shelf::Shipyard).then(Default::default),
            kiln: created.kiln.as_ref().map(|settings| crate::kiln::Record {
                earlier_events: settings.earlier_events.clone(),
                events: Vec::new(),
                validated: Documents::new(),
                approved: None,
            }),
            premortem: Default::default(),
            keys: Default::default(),
            extras: Default::default(),
        })
    }

    /// Adds an event that follows all of the plan's heads and does not revise its history.
    pub fn apply(&mut self, event: &Event) {
        self.apply_as(event, Fate::Stands);
    }

    fn apply_as(&mut self, event: &Event, fate: Fate) {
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
        let Some((envelope, action)) = event.known() else {
            position.unknown_event.get_or_insert(position.events);
            return;
        };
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
        let origin = Origin { id: event.id(), envelope };
        match fate {
            Fate::Stands => {
                self.record_documents(origin, action);
                self.record(origin, action);
                self.step(origin, action);
                self.track(origin, action);
                self.chronicle(origin, action);
            }
            Fate::Overruled => self.record(origin, action),
            Fate::Undone => {
                // A branch that was cut before the undo still has the claim, and must not keep
                // the unit from others.
                if let Action::UnitClaimed { .. } = action {
                    self.work.ended_claims.insert(origin.id, origin.id);
                }
            }
        }
    }
}
