//! A `REF`: how a person names a moment in a plan's history.

use std::str::FromStr;

use planlog_format::{Invalid, Timestamp, ancestry};
use planlog_workflow::{Action, Code, Event, Plan, When};

use crate::error::{Error, Result};

/// The fewest digits of an id that name an event.
pub(crate) const MIN_ID_DIGITS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    /// Counted from 1.
    Number(usize),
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
        let is_id = text.len() >= MIN_ID_DIGITS && text.bytes().all(|b| b.is_ascii_hexdigit());
        let parsed = match text.split_once(':') {
            Some(("rev", revision)) => revision.parse().ok().map(Self::Revision),
            Some(("stage", stage)) => Some(Self::Stage(stage.into())),
            _ if is_id => Some(Self::IdPrefix(text.to_lowercase())),
            _ => text
                .parse()
                .ok()
                .map(Self::Number)
                .or_else(|| Timestamp::end_of(text).ok().map(Self::Time)),
        };
        parsed.ok_or_else(|| {
            let forms =
                "an event's number, 8 or more digits of its id, a time, rev:N or stage:NAME";
            Invalid(format!("a moment is {forms}"))
        })
    }
}

impl Reference {
    /// The index of the event that this names.
    pub fn find(&self, events: &[Event]) -> Result<usize> {
        let found = match self {
            Self::Number(number) => number.checked_sub(1).filter(|index| *index < events.len()),
            Self::IdPrefix(prefix) => {
                let matches = |event: &Event| event.id().to_string().starts_with(prefix);
                let (first, last) =
                    (events.iter().position(matches), events.iter().rposition(matches));
                if first != last {
                    let message = format!("several events' ids start with {prefix}");
                    return Err(Error::new(
                        Code::Ambiguous,
                        message,
                        "Give more of the id's digits.",
                    ));
                }
                first
            }
            Self::Time(time) => {
                events.iter().rposition(|it| it.entry.envelope().is_some_and(|it| it.at <= *time))
            }
            Self::Revision(revision) => {
                last_where(events, |plan, _| plan.position.revision == *revision)
            }
            Self::Stage(name) => last_where(events, |plan, event| {
                let (position, wanted) = (&plan.position, plan.position.find(name));
                let left = match event.action() {
                    Some(Action::Completed(completed)) => position.index_of(&completed.stage),
                    Some(Action::Skipped { stage, .. }) => position.index_of(stage),
                    _ => None,
                };
                wanted.is_some() && (wanted == position.current || wanted == left)
            }),
        };
        found.ok_or_else(|| {
            let message = format!("none of the plan's {} events is at that moment", events.len());
            Error::new(Code::NotFound, message, "`planlog log` shows the events.")
        })
    }

    /// After a merge, `status` gives as the head a hash of all heads, which is no event's id.
    fn names_all_heads(&self, events: &[Event]) -> bool {
        let Self::IdPrefix(prefix) = self else { return false };
        self.find(events).is_err()
            && Plan::replay(events)
                .is_some_and(|plan| plan.position.head_token().to_string().starts_with(prefix))
    }

    /// The events that the plan had at this moment. Where two histories were merged, those are
    /// the event and its ancestors; only the last number, or a later time, means all of them.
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

/// The last event after which `holds`.
fn last_where(events: &[Event], holds: impl Fn(&Plan, &Event) -> bool) -> Option<usize> {
    let mut last = None;
    Plan::walk(events, |when, plan, index| {
        if when == When::After && holds(plan, &events[index]) {
            last = Some(index);
        }
    });
    last
}
