//! Works out the bytes that a plan's file should hold, and takes apart a file that has a generated
//! region.

use std::borrow::Cow;
use std::collections::BTreeSet;

use planlog_documents::decode;
use planlog_format::ancestry;
use planlog_render::region::Parts;
use planlog_render::{Projection, View};
use planlog_workflow::{Code, DocName, Event, Plan, list_some};

use super::PlanFolder;
use crate::error::{Error, Result};
use crate::log::PlanLog;
use crate::registry;
use crate::text::input::unreadable;

/// How many of a plan's files an error names when the wanted file is not among them.
const FILES_IN_HINT: usize = 20;

impl PlanFolder<'_> {
    /// The bytes that a generated file or a document should hold for `plan`.
    pub fn expected(&self, log: &PlanLog, plan: &Plan, file: &str) -> Result<Vec<u8>> {
        let projections = Projection::all(plan);
        let version = plan.document(file);
        let recorded = version.and_then(|version| log.blob(version.blob));
        let projection = self.table.projection(file).filter(|found| projections.contains(found));

        let Some(projection) = projection else {
            if version.is_none() {
                return Err(no_such_file(plan, &projections, file));
            }
            return Ok(registry::as_written(
                plan,
                file,
                recorded.ok_or_else(|| blob_missing(file))?,
            ));
        };
        if !projection.is_region() {
            return self.render(log, plan, projection)?.ok_or_else(|| blob_missing(file));
        }
        let parts = parts(file, &recorded.unwrap_or_default())?;
        match self.region(log, plan, projection, &[])? {
            Some(region) => Ok(parts.around(&region).into()),
            None => Ok(parts.authored().into()),
        }
    }

    /// The bytes of a generated file, or only of its region if the rest is its author's. Absent if
    /// a blob that they are made from is missing.
    pub fn render(
        &self,
        log: &PlanLog,
        plan: &Plan,
        projection: Projection,
    ) -> Result<Option<Vec<u8>>> {
        let events = if projection == Projection::History { log.events()? } else { &[] };
        let view = View { name: self.name.as_str(), plan, blob: &|hash| log.blob(hash) };
        Ok(projection.render(view, events))
    }

    /// The generated region of a file that is otherwise its author's, if the file should have one.
    /// `new_events` are the plan's last events, which may spare a look at the whole log.
    pub(super) fn region(
        &self,
        log: &PlanLog,
        plan: &Plan,
        projection: Projection,
        new_events: &[Event],
    ) -> Result<Option<String>> {
        let shown = if projection == Projection::Findings {
            as_of_last_review(log, plan, new_events)?
        } else {
            Some(Cow::Borrowed(plan))
        };
        let Some(shown) = shown else { return Ok(None) };
        if !Projection::all(&shown).contains(&projection) {
            return Ok(None);
        }
        let rendered = self.render(log, &shown, projection)?;
        Ok(rendered.map(|bytes| String::from_utf8_lossy(&bytes).into()))
    }
}

/// The plan as its last reviews and stage moves saw it. The findings in `adversarial.md` are those
/// of that moment, so that branches which only add findings or finish units do not conflict there.
fn as_of_last_review<'p>(
    log: &PlanLog,
    plan: &'p Plan,
    new_events: &[Event],
) -> Result<Option<Cow<'p, Plan>>> {
    if let Some(last) = new_events.last()
        && is_review_or_move(last)
        && plan.position.heads == [last.id()]
    {
        return Ok(Some(Cow::Borrowed(plan)));
    }
    let events = log.events()?;
    let reviews_and_moves: Vec<_> =
        events.iter().filter(|event| is_review_or_move(event)).map(Event::id).collect();
    let seen = ancestry(events.iter().map(|event| &event.entry), &reviews_and_moves);
    if seen.len() == plan.position.events {
        return Ok(Some(Cow::Borrowed(plan)));
    }
    let seen_events: Vec<_> =
        events.iter().filter(|event| seen.contains(&event.id())).cloned().collect();
    Ok(Plan::replay(&seen_events).map(Cow::Owned))
}

/// Whether this event brings the findings in `adversarial.md` up to date. In format 1, every event
/// did.
pub(super) fn is_review_or_move(event: &Event) -> bool {
    event.known().is_some_and(|(envelope, action)| envelope.v == 1 || action.is_review_or_move())
}

/// Whether this is what a power cut leaves of a generated file: nothing, or a hole of zeros.
pub(crate) fn is_torn(bytes: &[u8]) -> bool {
    bytes.is_empty() || bytes.windows(4).any(|run| run == [0; 4])
}

/// Takes a file apart into its generated region and its author's text.
pub(crate) fn parts(file: &str, bytes: &[u8]) -> Result<Parts> {
    Ok(Parts::of(&exact_text(file, bytes)?))
}

/// The text of a file. UTF-8 is left exactly as it is, with its line ends and any byte order mark,
/// so that writing the text back changes none of the author's bytes.
pub(crate) fn exact_text<'b>(file: &str, bytes: &'b [u8]) -> Result<Cow<'b, str>> {
    match str::from_utf8(bytes) {
        Ok(text) => Ok(text.into()),
        Err(_) => decode(bytes).map_err(|error| unreadable(file, error)),
    }
}

pub(super) fn without_carriage_returns(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| *byte != b'\r').collect()
}

fn no_such_file(plan: &Plan, projections: &[Projection], file: &str) -> Error {
    let mut known: BTreeSet<_> = plan.documents.keys().map(DocName::to_string).collect();
    known.extend(projections.iter().map(|projection| projection.file_name()));
    let known = list_some(known, FILES_IN_HINT);
    let hint = format!("It has {known}. `planlog save` records a new document.");
    Error::new(Code::NotFound, format!("the log has no version of {file}"), hint)
}

fn blob_missing(file: &str) -> Error {
    let message = format!("the recorded bytes for {file} are in neither the store nor the folder");
    Error::new(Code::Damaged, message, "`planlog verify` names what is missing.")
}
