//! A plan as it was at an earlier moment.

use planlog_workflow::{Event, Plan};

use super::{PlanLog, unreadable_event};
use crate::error::Result;
use crate::log::Reference;

impl PlanLog<'_> {
    /// Makes this log show the plan as it was at an earlier moment. The log must not be written
    /// after that.
    pub fn rewind(&mut self, at: &Reference) -> Result<()> {
        let events = at.cut(self.take_events()?)?;
        let plan = Plan::replay(&events)
            .ok_or_else(|| unreadable_event(self.name(), 1, events.first()))?;
        self.summary = plan.summary();
        self.is_rewound = true;
        self.replayed.set(Some(Box::new(plan)));
        self.events = events.into();
        Ok(())
    }

    /// Adds an event in memory only, for writing a copy of a plan that was rewound.
    pub fn pretend(&mut self, event: Event) {
        if let Some(events) = self.events.get_mut() {
            events.push(event);
        }
    }
}
