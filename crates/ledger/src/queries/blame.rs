//! `blame`: for each section of a document, when it last changed and what prompted that.

use std::collections::HashMap;

use indexmap::IndexMap;
use planlog_documents::sections;
use planlog_format::{Actor, EventId, Timestamp};
use planlog_workflow::{Action, Causes, Code, Fate, Label, Plan, Version, When, clip, list_some};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::log::PlanLog;
use crate::open::{Ledger, Target};

const TASK_CHARS: usize = 80;

/// One section or task of a document, and the event that gave it its present text.
#[derive(Clone, Debug, Serialize)]
pub struct BlameRow {
    /// The section's title, or the task's id and words.
    pub section: String,
    /// The plan's revision just after the event.
    pub revision: u32,
    /// The event's number, counted from 1.
    pub n: usize,
    /// The event's id.
    pub id: EventId,
    /// When the event happened.
    pub at: Timestamp,
    /// Who made the event.
    pub actor: Actor,
    /// The reasons that were given for the change, in words.
    pub prompted_by: String,
    /// The findings behind the change.
    pub findings: Vec<Label>,
}

impl Ledger {
    /// One row for each section of the document `file`, in the order of its last recorded version.
    /// A list of tasks has one for each task after those. It is refused if the plan has recorded no such document.
    pub fn blame(&self, target: &Target, file: &str) -> Result<Vec<BlameRow>> {
        self.read(target, |reader| blame(&mut reader.log, file))
    }
}

fn blame(log: &mut PlanLog, file: &str) -> Result<Vec<BlameRow>> {
    let plan = log.load()?;
    if plan.document(file).is_none() {
        let hint = format!("The documents are {}.", list_some(plan.documents.keys(), 20));
        return Err(Error::new(Code::NotFound, format!("{file} is no recorded document"), hint));
    }
    let events = log.take_events()?;
    let causes = Causes::new(&plan, &events);
    let mut versions_before = vec![None; events.len()];
    let mut revisions_after = vec![1; events.len()];
    Plan::walk(&events, |when, then, index| match when {
        When::Before => versions_before[index] = then.document(file),
        When::After => revisions_after[index] = then.position.revision,
    });
    let edits = Edits::of(log, &causes, file, &versions_before);

    let row = |section, index: usize, (prompted_by, findings)| {
        let envelope = events[index].entry.envelope()?;
        Some(BlameRow {
            section,
            revision: revisions_after[index],
            n: index + 1,
            id: events[index].id(),
            at: envelope.at,
            actor: envelope.actor.clone(),
            prompted_by,
            findings,
        })
    };
    let mut rows = Vec::new();
    for (section, body) in section_bodies(log, plan.document(file)) {
        let Some(index) = edits.last_to_write(&section, &body) else { continue };
        rows.extend(row(section, index, causes.of_change(index, Some(index) == edits.first_event)));
    }
    if plan.position.is_task_list() && file == plan.position.spec_file.as_str() {
        let mut last_changes = last_changes_of_tasks(&causes);
        let first_version = edits.first_event.map(|index| (index, "in the first version"));
        for unit in plan.spec.units() {
            let Some((index, what)) = last_changes.remove(unit.id.as_str()).or(first_version)
            else {
                continue;
            };
            let title = clip(&format!("{} {}", unit.id, unit.description), TASK_CHARS);
            rows.extend(row(title, index, (what.into(), Vec::new())));
        }
    }
    Ok(rows)
}

/// For each task, the index of the last event that changed its words or its box, and what that did.
fn last_changes_of_tasks<'a>(causes: &Causes<'a>) -> HashMap<&'a str, (usize, &'static str)> {
    let mut last = HashMap::new();
    for (index, event) in causes.events.iter().enumerate() {
        let Some(action) = event.action() else { continue };
        if causes.timeline.fate(event) != Fate::Stands {
            continue;
        }
        last.extend(action.edited_tasks().into_iter().map(|(id, what)| (id, (index, what))));
        if let Action::UnitDone(done) = action {
            last.insert(&done.unit, (index, "ticked"));
        }
    }
    last
}

/// The changes to one document's sections, apart from those that were undone or overruled.
#[derive(Default)]
struct Edits {
    /// By the section's title, oldest first.
    by_section: HashMap<String, Vec<Edit>>,
    /// The index of the event that first recorded the document.
    first_event: Option<usize>,
}

struct Edit {
    /// The text that the section had afterwards.
    body: String,
    /// The index of the event.
    event: usize,
}

impl Edits {
    /// Each event is compared with its entry in `versions_before`, the version that its author had.
    fn of(log: &PlanLog, causes: &Causes, file: &str, versions_before: &[Option<Version>]) -> Self {
        let mut edits = Self::default();
        for (index, event) in causes.events.iter().enumerate() {
            if causes.timeline.fate(event) != Fate::Stands {
                continue;
            }
            let recorded = event.action().and_then(|action| action.documents()?.get(file));
            let Some(version) = recorded else { continue };
            let before = section_bodies(log, versions_before[index]);
            for (title, body) in section_bodies(log, Some(*version)) {
                if before.get(&title) == Some(&body) {
                    continue;
                }
                let history = edits.by_section.entry(title).or_default();
                // Whoever merges two edits records them again, and is not their author.
                if history.last().is_none_or(|last| last.body != body) {
                    history.push(Edit { body, event: index });
                }
            }
            edits.first_event.get_or_insert(index);
        }
        edits
    }

    /// The index of the last event that gave the section this text.
    fn last_to_write(&self, section: &str, body: &str) -> Option<usize> {
        let edit = self.by_section.get(section)?.iter().rfind(|edit| edit.body == body)?;
        Some(edit.event)
    }
}

/// The text of each section of a version, by its title.
fn section_bodies(log: &PlanLog, version: Option<Version>) -> IndexMap<String, String> {
    let text = log.text(version);
    let sections = sections(&text).into_iter();
    sections.map(|section| (section.title, section.body.trim().to_owned())).collect()
}
