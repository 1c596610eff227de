//! A `REF`: how a person names a moment in a plan's history.

use std::str::FromStr;

use planlog_format::{Invalid, Timestamp, ancestry};
use planlog_workflow::{Action, Code, Event, Plan, When};

use crate::error::{Error, Result};

/// The fewest digits of an id that name an event.
pub(crate) const MIN_ID_DIGITS: usize = 8;

/// A moment in a plan's history, as a person names it.
#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    /// The event with this number, counted from 1.
    Number(usize),
    /// The event whose id starts with these lower-case hex digits.
    IdPrefix(String),
    /// The last event at or before this time.
    Time(Timestamp),
    /// The last event that left the plan in this revision.
    Revision(u32),
    /// The last event of this stage, which is its completion if it has one.
    Stage(String),
}

impl FromStr for Reference {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Self::parse(text).ok_or_else(|| {
            let forms =
                "an event's number, 8 or more digits of its id, a time, rev:N or stage:NAME";
            Invalid(format!("a moment is {forms}"))
        })
    }
}

impl Reference {
    fn parse(text: &str) -> Option<Self> {
        if let Some(revision) = text.strip_prefix("rev:") {
            return revision.parse().ok().map(Self::Revision);
        }
        if let Some(stage) = text.strip_prefix("stage:") {
            return Some(Self::Stage(stage.into()));
        }
        if text.len() >= MIN_ID_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Some(Self::IdPrefix(text.to_lowercase()));
        }
        if let Ok(number) = text.parse() {
            return Some(Self::Number(number));
        }
        Timestamp::end_of(text).ok().map(Self::Time)
    }

    /// The index in `events` of the event that this names. It fails if there is none, or if an id's
    /// prefix fits several.
    pub fn find(&self, events: &[Event]) -> Result<usize> {
        let found = match self {
            Self::Number(number) => number.checked_sub(1).filter(|index| *index < events.len()),
            Self::IdPrefix(prefix) => find_by_id(events, prefix)?,
            Self::Time(time) => events.iter().rposition(|event| {
                event.entry.envelope().is_some_and(|envelope| envelope.at <= *time)
            }),
            Self::Revision(revision) => {
                last_where(events, |plan, _| plan.position.revision == *revision)
            }
            Self::Stage(name) => last_where(events, |plan, event| is_of_stage(plan, event, name)),
        };
        found.ok_or_else(|| {
            let message = format!("none of the plan's {} events is at that moment", events.len());
            Error::new(Code::NotFound, message, "`planlog log` shows the events.")
        })
    }

    /// Whether this is the head that `status` shows after a merge. That is a hash of all the heads,
    /// and no event's id.
    fn names_all_heads(&self, events: &[Event]) -> bool {
        let Self::IdPrefix(prefix) = self else { return false };
        self.find(events).is_err()
            && Plan::replay(events)
                .is_some_and(|plan| plan.position.head_token().to_string().starts_with(prefix))
    }

    /// The events that the plan had at this moment: the named event and its ancestors. If the last
    /// event is named in any way but by its id, all of the events are meant, even those of a merged
    /// history that it does not follow.
    pub fn cut(&self, mut events: Vec<Event>) -> Result<Vec<Event>> {
        if self.names_all_heads(&events) {
            return Ok(events);
        }
        let index = self.find(&events)?;
        if index + 1 == events.len() && !matches!(self, Self::IdPrefix(_)) {
            return Ok(events);
        }
        let wanted = ancestry(events.iter().map(|event| &event.entry), &[events[index].id()]);
        events.retain(|event| wanted.contains(&event.id()));
        Ok(events)
    }
}

fn find_by_id(events: &[Event], prefix: &str) -> Result<Option<usize>> {
    let has_prefix = |event: &Event| event.id().to_string().starts_with(prefix);
    let first = events.iter().position(has_prefix);
    if first != events.iter().rposition(has_prefix) {
        let message = format!("several events' ids start with {prefix}");
        return Err(Error::new(Code::Ambiguous, message, "Give more of the id's digits."));
    }
    Ok(first)
}

/// Whether `event` left `plan` in the stage called `name`, or ended that stage.
fn is_of_stage(plan: &Plan, event: &Event, name: &str) -> bool {
    let position = &plan.position;
    let Some(wanted) = position.find(name) else { return false };
    let ended = if let Some(Action::Completed(completed)) = event.action() {
        position.index_of(&completed.stage)
    } else if let Some(Action::Skipped { stage, .. }) = event.action() {
        position.index_of(stage)
    } else {
        None
    };
    position.current == Some(wanted) || ended == Some(wanted)
}

/// The index of the last event for which `holds` is true, given the plan just after that event.
fn last_where(events: &[Event], holds: impl Fn(&Plan, &Event) -> bool) -> Option<usize> {
    let mut last = None;
    Plan::walk(events, |when, plan, index| {
        if when == When::After && holds(plan, &events[index]) {
            last = Some(index);
        }
    });
    last
}
