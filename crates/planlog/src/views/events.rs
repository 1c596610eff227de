//! Events: `log` and `show`.

use planlog_ledger::format::{Entry, EventId, Timestamp};
use planlog_ledger::render::Story;
use planlog_ledger::workflow::{clip, list};
use planlog_ledger::{Moment, PlanName};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::screen::{BOLD, DIM, Screen, WARN};

/// An event with its plan and its number there.
#[derive(Serialize)]
pub struct Row {
    plan: PlanName,
    n: usize,
    id: EventId,
    #[serde(serialize_with = "as_hashed")]
    event: Entry,
    #[serde(skip)]
    story: Story,
}

/// The event's own bytes, so that its id can be checked from this output too.
fn as_hashed<S: Serializer>(entry: &Entry, serializer: S) -> Result<S::Ok, S::Error> {
    let raw: &RawValue = serde_json::from_str(entry.json()).map_err(serde::ser::Error::custom)?;
    raw.serialize(serializer)
}

impl Row {
    pub fn new(Moment { name, plan, events }: &Moment, index: usize) -> Self {
        let event = &events[index];
        let story = Story::of(event, plan, events);
        Self { plan: name.clone(), n: index + 1, id: event.id(), event: event.entry.clone(), story }
    }

    /// When the event happened, if this version of planlog can read that.
    pub fn at(&self) -> Option<Timestamp> {
        self.event.envelope().map(|envelope| envelope.at)
    }
}

pub fn log(screen: &mut Screen, rows: &[Row], name_plans: bool) {
    let width = rows.iter().map(|row| row.n).max().unwrap_or(0).to_string().len();
    for Row { plan, n, id, event, story } in rows {
        if name_plans {
            screen.styled(BOLD, format!("{plan} "));
        }
        screen.styled(BOLD, format!("{n:>width$} ")).styled(WARN, &id.short()[..8]);
        if let Some(envelope) = event.envelope() {
            screen.styled(DIM, format!(" {} {}", envelope.at.to_second(), envelope.actor));
        }
        screen.text("  ").line(clip(&story.headline, 200));
        for detail in &story.details {
            screen.line(format!("{:width$}   {}", "", clip(detail, 200)));
        }
    }
    if rows.is_empty() {
        screen.line("No event matches.");
    }
}

pub fn event(screen: &mut Screen, Row { n, id, event, story, .. }: &Row) {
    screen.styled(BOLD, format!("Event {n} ")).styled(WARN, id).end();
    let short = |ids: &[EventId]| list(ids.iter().map(EventId::short));
    let mut fields = vec![("Parents", short(event.parents()))];
    if let Some(envelope) = event.envelope() {
        let user = envelope.user.as_ref().map(|user| format!(" for {user}")).unwrap_or_default();
        let channel = format!("{:?}", envelope.channel).to_lowercase();
        fields.push(("Time", envelope.at.to_string()));
        fields.push(("Actor", format!("{}{user}, by {channel}", envelope.actor)));
        fields.push(("Causes", short(&envelope.causes)));
        fields.push(("Key", envelope.key.clone().unwrap_or_default()));
    }
    if event.is_replacement() {
        fields.push(("Redacted", "yes".into()));
    }
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
        screen.styled(DIM, format!("{name:<9}")).line(value);
    }
    let Story { headline, details } = story;
    screen.blank().line(headline);
    for detail in details {
        screen.text("  ").line(detail);
    }
}
