//! A plan as it was at an earlier moment.

use planlog_store::EventRow;
use planlog_workflow::{Action, Event, Plan};

use super::{PlanLog, newer_format};
use crate::{Reference, Result};

const EVENTS_PER_BATCH: u64 = 128;

impl PlanLog<'_> {
    /// Makes this the plan as it was at an earlier moment. It must not be written after that.
    pub fn rewind(&mut self, at: &Reference) -> Result<()> {
        let events = at.cut(self.take_events()?)?;
        let plan = Plan::replay(&events).ok_or_else(|| newer_format(self.name(), 1))?;
        (self.summary, self.is_rewound) = (plan.summary(), true);
        self.replayed.set(Some(Box::new(plan)));
        self.events = events.into();
        Ok(())
    }

    /// As [`Self::rewind`], for a reader that wants no events.
    pub fn state_at(&mut self, at: &Reference) -> Result<Plan> {
        let Some(plan) = self.replay_line(at)? else {
            self.rewind(at)?;
            return self.load();
        };
        (self.summary, self.is_rewound) = (plan.summary(), true);
        Ok(plan)
    }

    /// Replays a batch of events at a time, so that they are never all in memory. That can be done
    /// if the log is one line, of which `at` names a beginning with nothing undone.
    fn replay_line(&self, at: &Reference) -> Result<Option<Plan>> {
        let (mut plan, mut last, mut number) = (None::<Plan>, None, 0);
        let position = &self.summary.position;
        if !at.is_within(position.events) {
            return Ok(None);
        }
        let runs = self.journal.cache.rows.runs().iter();
        let batches = runs.flat_map(|run| {
            let starts = run.clone().step_by(EVENTS_PER_BATCH as usize);
            starts.map(|first| first..run.end.min(first + EVENTS_PER_BATCH))
        });
        for rows in batches {
            for EventRow { entry, .. } in self.session().store.events(self.name().as_str(), rows)? {
                number += 1;
                if entry.parents() != last.replace(entry.id()).as_slice() {
                    return Ok(None);
                }
                if !at.reaches(number, &entry) {
                    continue;
                }
                let event = Event::from(entry);
                match &mut plan {
                    None if number == 1 => plan = Plan::replay(&[event]),
                    Some(plan)
                        if plan.position.events + 1 == number
                            && !event.action().is_some_and(Action::revises_history) =>
                    {
                        plan.apply(&event)
                    }
                    _ => return Ok(None),
                }
            }
        }
        Ok(plan.filter(|_| last == Some(position.head)))
    }

    /// Adds an event to a plan that was rewound, for a copy of it.
    pub fn pretend(&mut self, event: Event) {
        if let Some(events) = self.events.get_mut() {
            events.push(event);
        }
    }
}
