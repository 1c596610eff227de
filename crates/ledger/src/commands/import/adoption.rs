//! What the files that others wrote in a plan's folder add to its log.

use std::collections::BTreeMap;

use planlog_documents::legacy::{self, Drift};
use planlog_documents::{conflict_line, decode};
use planlog_format::BlobHash;
use planlog_render::Projection;
use planlog_workflow::*;

use super::STATE;
use crate::text::input;
use crate::text::input::decoded;
use crate::write::Transaction;
use crate::{Error, Reference, Result, Writer, folder};

/// The plan that is being imported into.
pub(super) struct Adopter<'t, 'a>(pub &'t Transaction<'a>);

impl Adopter<'_, '_> {
    /// The files with a generated one's name that planlog has neither written nor kept.
    pub(super) fn foreign_files(
        &self,
        plan: &Plan,
        is_new: bool,
    ) -> Result<BTreeMap<DocName, Vec<u8>>> {
        let has_leftovers = crate::flows::inferred::has_leftovers(&self.0.folder().files);
        let mut foreign = BTreeMap::new();
        for name in self.0.folder().file_names()?.into_iter().chain([DocName::known(STATE)]) {
            let Some(projection) = self.0.folder().table.projection(name.as_str()) else {
                continue;
            };
            if projection.is_region() || (!is_new && self.0.folder().is_untouched(name.as_str())) {
                continue;
            }
            let Some(bytes) = self.0.folder().files.read_document(name.as_str())? else { continue };
            if is_new && has_leftovers && Projection::is_stamped(&bytes) {
                continue;
            }
            let is_known = plan.has_recorded(&bytes);
            if is_new || !(is_known || self.is_own_copy(plan, projection, &bytes)?) {
                foreign.insert(name, bytes);
            }
        }
        Ok(foreign)
    }

    /// Whether there is nothing in these bytes to adopt, as in a generated file that is out of date.
    fn is_own_copy(&self, plan: &Plan, projection: Projection, bytes: &[u8]) -> Result<bool> {
        let is_derived = matches!(projection, Projection::History | Projection::WorkGraph);
        Ok((is_derived && Projection::is_stamped(bytes))
            || folder::is_torn(bytes)
            || self
                .0
                .folder()
                .render(self.0.log(), plan, projection)?
                .is_some_and(|now| now.starts_with(bytes)))
    }

    /// The `state.json` from which `edited` was made, which it names. A file that is merely out
    /// of date, as after a reset, must not be taken for an edit that moves the plan back.
    fn unedited_state(&self, plan: &Plan, edited: Option<&str>) -> Result<String> {
        let named = edited.and_then(|text| serde_json::from_str::<serde_json::Value>(text).ok());
        let named = named.as_ref().and_then(|file| file["planlog"]["last_move"].as_str());
        let mut then = None;
        if let Some(id) = named.filter(|id| *id != plan.position.last_move.short()) {
            let events = self.0.log().events()?;
            then = Reference::IdPrefix(id.into())
                .cut(events.to_vec())
                .ok()
                .and_then(|events| Plan::replay(&events));
        }
        Ok(String::from_utf8_lossy(&self.0.folder().expected(
            self.0.log(),
            then.as_ref().unwrap_or(plan),
            STATE,
        )?)
        .into())
    }

    /// The versions under which the files that generated ones replace are kept.
    pub(super) fn originals(
        &self,
        plan: &Plan,
        replaced: &BTreeMap<DocName, Vec<u8>>,
        writer: &Writer,
    ) -> Result<Documents> {
        let private = self.0.folder().private(replaced.keys().map(DocName::as_str), writer)?;
        let version = |(name, bytes): (&DocName, &Vec<u8>)| {
            if !writer.not_a_secret {
                self.0.check_for_secrets(name, bytes, plan.originals.get(name).copied())?;
            }
            let private = private.contains(name.as_str());
            Ok((
                name.clone(),
                Version { blob: BlobHash::of(bytes), text: input::text_hash(bytes), private },
            ))
        };
        replaced.iter().map(version).collect()
    }

    pub(super) fn adoption(
        &self,
        plan: &Plan,
        replaced: &BTreeMap<DocName, Vec<u8>>,
        is_new: bool,
        writer: &Writer,
    ) -> Result<(Adoption, Vec<Drift>)> {
        if replaced.is_empty() {
            return Ok(Default::default());
        }
        let hint = if is_new {
            "Correct the file, then run `planlog import`."
        } else {
            "Correct the file, or run `planlog rebuild`, which keeps a copy of it."
        };
        let unreadable = |message: String| Error::new(Code::Invalid, message, hint);
        let mut texts = BTreeMap::new();
        for (name, bytes) in replaced {
            if let Some(line) = decode(bytes).as_deref().ok().and_then(conflict_line) {
                return Err(unreadable(format!(
                    "{name} has merge-conflict markers, from line {line}"
                )));
            }
        }
        let originals = self.originals(plan, replaced, writer)?;
        for (name, bytes) in replaced {
            let (text, private) = (decode(bytes), originals[name].private);
            match text {
                Err(error) if name.as_str() == STATE => {
                    return Err(unreadable(format!("{name}: {error}")));
                }
                // The state is the plan itself; of other ignored files nothing may reach the log.
                Ok(text) if !private || name.as_str() == STATE => {
                    _ = texts.insert(name.as_str(), text)
                }
                _ => {}
            }
        }

        let edited = texts.get(STATE).filter(|_| !is_new);
        let own_state = self.unedited_state(plan, edited.map(AsRef::as_ref))?;
        let document = |name| decoded(&self.0.folder().files, name).ok().flatten();
        let (spec, description) = (document(DocName::SPEC), document(DocName::DESCRIPTION));
        let is_private = self.0.folder().is_private(DocName::DESCRIPTION, writer)?;
        let text = |name| texts.get(name).map(AsRef::as_ref);
        let read = |folder| {
            legacy::read(folder, &Workflow::blueprint()).map_err(|error| unreadable(error.0))
        };
        let folder = legacy::Folder {
            state: text(STATE).unwrap_or(&own_state),
            manifest: text("manifest.json"),
            work_graph: text("work-graph.json"),
            spec: spec.as_deref(),
            description: description.as_deref().filter(|_| is_new && !is_private),
        };
        let reading = read(folder)?;
        let unedited = (!is_new).then(|| read(legacy::Folder { state: &own_state, ..folder }));
        let adoption = Adoption {
            state: text(STATE).map(|_| reading.state),
            unedited: unedited.transpose()?.map(|reading| reading.state),
            originals,
            decisions: reading.decisions,
            manifest_extras: reading.manifest_extras,
            graph_units: reading.graph_units,
        };
        Ok((adoption, reading.drift))
    }
}
