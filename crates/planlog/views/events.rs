//! Events: `log` and `show`.

use planlog_format::EventId;
use planlog_render::Story;
use planlog_workflow::{Event, Plan, clip, list};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::screen::*;

#[derive(Serialize)]
pub struct Row<'a> {
    pub n: usize,
    id: EventId,
    #[serde(serialize_with = "as_hashed")]
    pub event: &'a Event,
}

/// The event's own bytes, so that its id can be checked from this output too.
fn as_hashed<S: Serializer>(event: &&Event, serializer: S) -> Result<S::Ok, S::Error> {
    let raw: &RawValue =
        serde_json::from_str(event.entry.json()).map_err(serde::ser::Error::custom)?;
    raw.serialize(serializer)
}

pub fn rows(events: &[Event]) -> impl Iterator<Item = Row<'_>> {
    events.iter().zip(1..).map(|(event, n)| Row { n, id: event.id(), event })
}

pub fn log(screen: &mut Screen, plan: &Plan, rows: &[Row]) {
    let width = rows.last().map_or(0, |row| row.n.to_string().len());
    for Row { n, id, event } in rows {
        let Story { headline, details } = Story::of(event, plan);
        screen.styled(BOLD, format!("{n:>width$} ")).styled(WARN, &id.short()[..8]);
        if let Some(envelope) = event.entry.envelope() {
            screen.styled(DIM, format!(" {} {}", envelope.at.to_second(), envelope.actor));
        }
        screen.text("  ").line(clip(&headline, 200));
        details
            .iter()
            .for_each(|detail| screen.line(format!("{:width$}   {}", "", clip(detail, 200))));
    }
}

pub fn event(screen: &mut Screen, plan: &Plan, Row { n, id, event }: &Row) {
    screen.styled(BOLD, format!("Event {n} ")).styled(WARN, id).end();
    let short = |ids: &[EventId]| list(ids.iter().map(EventId::short));
    let mut fields = vec![("Parents", short(event.entry.parents()))];
    if let Some(envelope) = event.entry.envelope() {
        let user = envelope.user.as_ref().map(|user| format!(" for {user}")).unwrap_or_default();
        let channel = format!("{:?}", envelope.channel).to_lowercase();
        fields.push(("Time", envelope.at.to_string()));
        fields.push(("Actor", format!("{}{user}, by {channel}", envelope.actor)));
        fields.push(("Causes", short(&envelope.causes)));
        fields.push(("Key", envelope.key.clone().unwrap_or_default()));
    }
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
        screen.styled(DIM, format!("{name:<8}")).line(value);
    }
    let Story { headline, details } = Story::of(event, plan);
    screen.blank().line(headline);
    details.iter().for_each(|detail| screen.text("  ").line(detail));
}
