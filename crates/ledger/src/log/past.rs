//! A plan as it was at an earlier moment.

use planlog_workflow::{Event, Plan};

use super::{PlanLog, newer_format};
use crate::error::Result;
use crate::log::Reference;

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

    /// Adds an event to a plan that was rewound, for a copy of it.
    pub fn pretend(&mut self, event: Event) {
        if let Some(events) = self.events.get_mut() {
            events.push(event);
        }
    }
}
