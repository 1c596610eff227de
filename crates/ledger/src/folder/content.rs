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
use crate::text::input::unreadable;

impl PlanFolder<'_> {
    /// A generated file or a document, as it should be for `plan`.
    pub fn expected(&self, log: &PlanLog, plan: &Plan, file: &str) -> Result<Vec<u8>> {
        let projections = Projection::all(plan);
        let recorded = plan.document(file).map(|version| log.blob(version.blob));
        let bytes = match self.table.projection(file).filter(|it| projections.contains(it)) {
            Some(projection) if projection.is_region() => {
                let parts = parts(file, &recorded.flatten().unwrap_or_default())?;
                Some(match self.region(log, plan, projection, &[])? {
                    Some(region) => parts.around(&region).into(),
                    None => parts.authored().into(),
                })
            }
            Some(projection) => self.render(log, plan, projection)?,
            None => recorded.ok_or_else(|| {
                let generated = projections.iter().map(|projection| projection.file_name());
                let known: BTreeSet<_> =
                    plan.documents.keys().map(DocName::to_string).chain(generated).collect();
                let known = list_some(known, 20);
                let hint = format!("It has {known}. `planlog save` records a new document.");
                Error::new(Code::NotFound, format!("the log has no version of {file}"), hint)
            })?,
        };
        bytes.ok_or_else(|| {
            let message =
                format!("the recorded bytes for {file} are in neither the store nor the folder");
            Error::new(Code::Damaged, message, "`planlog verify` names what is missing.")
        })
    }

    /// The bytes of a projection; for a region, of that alone. Nothing if a blob is missing.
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

    /// The generated region of a file that git tracks, if it has one. `newer` are the last events.
    pub(super) fn region(
        &self,
        log: &PlanLog,
        plan: &Plan,
        projection: Projection,
        newer: &[Event],
    ) -> Result<Option<String>> {
        let shown = match projection {
            Projection::Findings => as_of_last_review(log, plan, newer)?,
            _ => Some(Cow::Borrowed(plan)),
        };
        let Some(shown) = shown.filter(|shown| Projection::all(shown).contains(&projection)) else {
            return Ok(None);
        };
        Ok(self
            .render(log, &shown, projection)?
            .map(|bytes| String::from_utf8_lossy(&bytes).into()))
    }
}

/// The plan as its last reviews and stage moves saw it. The findings in `adversarial.md` are those
/// of that moment, so that branches which only add findings or finish units do not conflict there.
fn as_of_last_review<'p>(
    log: &PlanLog,
    plan: &'p Plan,
    newer: &[Event],
) -> Result<Option<Cow<'p, Plan>>> {
    if newer
        .last()
        .is_some_and(|last| is_review_or_move(last) && plan.position.heads == [last.id()])
    {
        return Ok(Some(Cow::Borrowed(plan)));
    }
    let events = log.events()?;
    let marks: Vec<_> = events.iter().filter(|e| is_review_or_move(e)).map(Event::id).collect();
    let seen = ancestry(events.iter().map(|event| &event.entry), &marks);
    if seen.len() == plan.position.events {
        return Ok(Some(Cow::Borrowed(plan)));
    }
    let seen: Vec<_> = events.iter().filter(|event| seen.contains(&event.id())).cloned().collect();
    Ok(Plan::replay(&seen).map(Cow::Owned))
}

/// In format 1, every event brought the file up to date.
pub(super) fn is_review_or_move(event: &Event) -> bool {
    event.known().is_some_and(|(envelope, action)| envelope.v == 1 || action.is_review_or_move())
}

/// Whether this is what a power cut leaves of a generated file: nothing, or a hole of zeros.
pub(crate) fn is_torn(bytes: &[u8]) -> bool {
    bytes.is_empty() || bytes.windows(4).any(|run| run == [0; 4])
}

/// A file with a generated region, taken apart. UTF-8 is left exactly as it is, line ends included.
pub(crate) fn parts(file: &str, bytes: &[u8]) -> Result<Parts> {
    Ok(Parts::of(&exact_text(file, bytes)?))
}

pub(super) fn exact_text<'b>(file: &str, bytes: &'b [u8]) -> Result<Cow<'b, str>> {
    let text = str::from_utf8(bytes).map(Into::into).or_else(|_| decode(bytes));
    text.map_err(|error| unreadable(file, error))
}

pub(super) fn without_carriage_returns(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| *byte != b'\r').collect()
}
