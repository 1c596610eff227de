//! `blame`: for each section of a document, when it last changed and what prompted that.

use std::collections::HashMap;

use indexmap::IndexMap;
use planlog_documents::sections;
use planlog_format::{Actor, EventId, Timestamp};
use planlog_workflow::*;
use serde::Serialize;

use crate::error::Result;
use crate::open::{Ledger, Target};

#[derive(Clone, Debug, Serialize)]
pub struct BlameRow {
    pub section: String,
    pub revision: u32,
    pub n: usize,
    pub id: EventId,
    pub at: Timestamp,
    pub actor: Actor,
    pub prompted_by: String,
    /// The findings behind the change.
    pub findings: Vec<Label>,
}

impl Ledger {
    /// The sections of the last recorded version, in their order.
    pub fn blame(&self, target: &Target, file: &str) -> Result<Vec<BlameRow>> {
        self.read(target, |reader| {
            let plan = reader.log.load()?;
            if plan.document(file).is_none() {
                let hint = format!("The documents are {}.", list_some(plan.documents.keys(), 20));
                return Err(Code::NotFound
                    .because(format!("{file} is no recorded document"), hint)
                    .into());
            }
            let events = reader.log.take_events()?;
            let causes = Causes::new(&plan, &events);
            // What each event did is measured against the version that its author had.
            let (mut revisions, mut seen) = (vec![1; events.len()], vec![None; events.len()]);
            Plan::walk(&events, |when, then, index| match when {
                When::Before => seen[index] = then.document(file),
                When::After => revisions[index] = then.position.revision,
            });
            let bodies = |version| {
                let text = reader.log.text(version);
                sections(&text)
                    .into_iter()
                    .map(|section| (section.title, section.body.trim().to_owned()))
                    .collect::<IndexMap<_, _>>()
            };
            let (mut changes, mut first) = (HashMap::<String, Vec<(String, usize)>>::new(), None);
            for (index, event) in
                events.iter().enumerate().filter(|(_, e)| causes.timeline.fate(e) == Fate::Stands)
            {
                let Some(version) = event.action().and_then(|action| action.documents()?.get(file))
                else {
                    continue;
                };
                let before = bodies(seen[index]);
                for (title, body) in bodies(Some(*version))
                    .into_iter()
                    .filter(|(title, body)| before.get(title) != Some(body))
                {
                    let history = changes.entry(title).or_default();
                    // Whoever merges two edits records them again, and is not their author.
                    if history.last().is_none_or(|(last, _)| *last != body) {
                        history.push((body, index));
                    }
                }
                first.get_or_insert(index);
            }
            let last_changed =
                bodies(plan.document(file)).into_iter().filter_map(|(title, body)| {
                    let (_, index) =
                        changes.get(&title)?.iter().rfind(|(made, _)| *made == body)?;
                    Some((title, *index))
                });
            let row = |(section, index): (String, usize)| {
                let (event, (prompted_by, findings)) =
                    (&events[index], causes.of_change(index, Some(index) == first));
                let envelope = event.entry.envelope()?;
                let (at, actor) = (envelope.at, envelope.actor.clone());
                Some(BlameRow {
                    section,
                    revision: revisions[index],
                    n: index + 1,
                    id: event.id(),
                    at,
                    actor,
                    prompted_by,
                    findings,
                })
            };
            Ok(last_changed.filter_map(row).collect())
        })
    }
}
