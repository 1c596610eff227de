//! The event that is being applied, and what its author knew.

use planlog_format::{Envelope, EventId};

use crate::event::{Action, Event};
use crate::replay::Timeline;
use crate::state::{Pass, Question};

/// An event's identity and envelope, and its place among the branches of the log.
#[derive(Clone, Copy)]
pub(super) struct EventContext<'a> {
    pub id: EventId,
    pub envelope: &'a Envelope,
    /// See [`Timeline::rank`].
    pub rank: usize,
    timeline: &'a Timeline<'a>,
}

impl<'a> EventContext<'a> {
    /// The context and the action of `event`, whose place in replay is `number`, counted from 1.
    /// `None` if this version cannot read the event.
    pub fn of(
        event: &'a Event,
        number: usize,
        timeline: &'a Timeline<'a>,
    ) -> Option<(Self, &'a Action)> {
        let id = event.id();
        let (envelope, action) = event.known()?;
        let rank = timeline.rank(id).unwrap_or(number);
        Some((Self { id, envelope, rank, timeline }, action))
    }

    /// Whether the author had an event that replay has applied already.
    pub fn has_seen(self, earlier: EventId) -> bool {
        self.timeline.has_seen(self.id, earlier)
    }

    /// False if another branch began this pass, so that the event belongs to an earlier one.
    pub fn knows_pass(self, pass: &Pass) -> bool {
        pass.cause.is_none_or(|cause| self.has_seen(cause))
    }

    /// The standing events of other branches that replay has applied already. With other ids they
    /// could have come after this event, so a caller must give the same result in both orders.
    pub fn unseen(self) -> impl Iterator<Item = (Self, &'a Action)> {
        let unseen = self.timeline.unseen(self.id);
        unseen.filter_map(move |event| Self::of(event, self.rank, self.timeline))
    }

    /// Whether this event, an answer, was given to `question`. An answer's `causes` name the
    /// questions that were open for its author. An answer with no causes counts for every question
    /// that its author had seen.
    pub fn answers(self, question: &Question) -> bool {
        let causes = &self.envelope.causes;
        if causes.is_empty() {
            return self.has_seen(question.event);
        }
        causes.contains(&question.event)
            || causes.iter().any(|cause| self.timeline.original(*cause) == question.event)
    }
}
