//! Folds events into a plan. Nothing here fails or checks a rule, so an old log replays the
//! same after a rule changes. An event whose target is gone has no effect.

mod import;
mod moves;
mod records;
mod spec;

use planlog_format::{Envelope, EventId};

use crate::*;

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
        Self::walk(events, |_, _| {})
    }

    /// As [`Self::replay`], showing `visit` the plan after each event.
    pub fn walk(events: &[Event], mut visit: impl FnMut(&Self, &Event)) -> Option<Self> {
        let mut plan = Self::begin(events.first()?)?;
        for event in events {
            plan.apply(event);
            visit(&plan, event);
        }
        Some(plan)
    }

    fn begin(event: &Event) -> Option<Self> {
        let (envelope, Action::Created(created)) = event.known()? else { return None };
        Some(Self {
            position: Position::new(event.id(), envelope.at, created),
            findings: Default::default(),
            findings_changed: 0,
            decisions: Default::default(),
            documents: Default::default(),
            originals: Default::default(),
            blobs: Default::default(),
            spec: Default::default(),
            premortem: Default::default(),
            keys: Default::default(),
            extras: Default::default(),
        })
    }

    pub fn apply(&mut self, event: &Event) {
        let position = &mut self.position;
        position.events += 1;
        position.head = event.id();
        position.heads.retain(|head| !event.entry.parents().contains(head));
        position.heads.push(event.id());
        position.heads.sort();
        let Some((envelope, action)) = event.known() else {
            position.unknown_event.get_or_insert(position.events);
            return;
        };
        position.updated = position.updated.max(envelope.at);
        if let Some(key) = &envelope.key {
            self.keys.insert(key.clone(), position.events);
        }
        for version in action.versions() {
            *self.blobs.entry(version.blob).or_insert(true) &= version.private;
        }
        let origin = Origin { id: event.id(), envelope };
        self.record(origin, action);
        self.step(origin, action);
    }
}
