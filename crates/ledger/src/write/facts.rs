//! Reads the documents that a command looks at, and turns them into facts for the rules.

use std::collections::{BTreeMap, BTreeSet};

use planlog_format::BlobHash;
use planlog_store::Stamp;
use planlog_workflow::*;

use super::{Transaction, read_draft};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::text::input::lossy_text;
use crate::text::secrets;

/// The facts, and the bytes of each version that they name.
#[derive(Default)]
pub(crate) struct Gathered {
    pub facts: Facts,
    pub blobs: BTreeMap<BlobHash, Vec<u8>>,
    /// Taken before the spec was read, so that an edit meanwhile is not missed.
    pub spec_stamp: Option<Stamp>,
    /// Why documents could not be read. The rules know each as a refusal with the same message.
    pub failures: Vec<Error>,
}

impl Gathered {
    /// A document that cannot be read fails only a command whose rules need it.
    fn add_failure(&mut self, name: DocName, failure: Error) {
        let stand_in = failure.code().because(failure.to_string(), "");
        self.facts.documents.insert(name, Err(stand_in));
        self.failures.push(failure);
    }

    /// The failure that a refusal of the rules stands for, or else the refusal itself.
    pub fn cause_of(&self, refusal: Refusal) -> Error {
        let failure = self.failures.iter().find(|failure| failure.to_string() == refusal.message);
        failure.cloned().unwrap_or_else(|| refusal.into())
    }
}

impl Transaction<'_> {
    pub fn gather(&self, plan: &Plan, command: &Command, writer: &Writer) -> Result<Gathered> {
        let (log, folder) = (self.log(), self.folder());
        let reads = command.reads(plan);
        let mut names: BTreeSet<_> = match &reads {
            Reads::Named(names) => names.iter().cloned().collect(),
            Reads::All => self.document_names(plan)?,
        };
        let (position, spec) = (&plan.position, &plan.position.spec_file);
        if position.is_specified()
            && plan.spec.settled.is_some()
            && !folder.is_untouched(spec.as_str())
        {
            names.insert(spec.clone());
        }

        let mut gathered =
            Gathered { spec_stamp: folder.files.stamp(spec.as_str()), ..Gathered::default() };
        let mut changed = Vec::new();
        for name in names {
            let recorded = plan.document(name.as_str());
            let bytes = match folder.files.read_document(name.as_str()) {
                Ok(Some(bytes)) => Some(bytes),
                Ok(None) if name.as_str() == DocName::DESCRIPTION && recorded.is_none() => {
                    first_description(self.name().as_str(), plan, command)
                }
                Ok(None) => recorded.and_then(|version| log.blob(version.blob)),
                Err(error) => {
                    gathered.add_failure(name, error.into());
                    continue;
                }
            };
            let Some(bytes) = bytes else { continue };
            let draft = read_draft(&name, bytes, Some(position)).and_then(|(mut draft, bytes)| {
                let is_new = recorded.is_none_or(|known| known.text != draft.version.text);
                if is_new && !writer.not_a_secret {
                    self.check_for_secrets(&name, &bytes, recorded)?;
                }
                draft.version.private = recorded.is_some_and(|known| known.private);
                changed.extend((is_new || reads == Reads::All).then(|| name.clone()));
                gathered.blobs.insert(draft.version.blob, bytes);
                Ok(draft)
            });
            gathered.facts.documents.insert(name, draft);
        }

        let private = folder.private(changed.iter().map(DocName::as_str), writer)?;
        for (name, draft) in &mut gathered.facts.documents {
            let Ok(draft) = draft else { continue };
            if changed.contains(name) {
                draft.version.private = private.contains(name.as_str());
            }
            if draft.version.private && !draft.findings.is_empty() {
                self.session().env.notice(format!("Git ignores {name}, so the findings in it are not taken up. `planlog finding add` records one."));
            }
            if draft.version.private {
                withhold(draft);
            }
        }
        self.session().store.check()?;
        Ok(gathered)
    }

    pub fn check_for_secrets(
        &self,
        name: &DocName,
        bytes: &[u8],
        recorded: Option<Version>,
    ) -> Result<(), Refusal> {
        let (new, place) = (lossy_text(bytes), name.as_str());
        secrets::check(&new, &[], place).or_else(|_| {
            let earlier =
                recorded.and_then(|version| self.log().blob(version.blob)).unwrap_or_default();
            secrets::check(&new, &[&lossy_text(&earlier)], place)
        })
    }

    /// What the stages name, and whatever else the author keeps in the folder.
    fn document_names(&self, plan: &Plan) -> Result<BTreeSet<DocName>> {
        let staged =
            (0..plan.position.stages.len()).flat_map(|index| plan.position.documents_of(index));
        let table = &self.folder().table;
        let mut others = self.folder().file_names()?;
        others.retain(|name| match table.projection(name.as_str()) {
            Some(projection) => projection.is_region(),
            None => !table.layout.never_saved.contains(&name.as_str()),
        });
        let always = table.layout.always_saved.iter().map(|name| DocName::known(name));
        Ok(staged.chain(others).chain(always).collect())
    }
}

/// Keeps the words of a document that git ignores out of the log. Only the shape of its work
/// graph remains.
fn withhold(draft: &mut DocumentFacts) {
    (draft.findings, draft.premortem, draft.decisions) = Default::default();
    if let Some(outline) = &mut draft.outline {
        outline.risks.clear();
        outline.phases.fill("(git ignores the plan)".into());
    }
    if let Some(spec) = &mut draft.spec {
        spec.digest = SpecDigest::default();
        spec.problem = spec.problem.take().map(|_| "its work units cannot be read".into());
        for unit in &mut spec.units {
            (unit.description, unit.files, unit.assignment, unit.verification) = Default::default();
            unit.gate.iter_mut().for_each(String::clear);
        }
    }
}

fn first_description(name: &str, plan: &Plan, command: &Command) -> Option<Vec<u8>> {
    let Command::Triage(TriageRequest { steps, risks, path, .. }) = command else { return None };
    let path = path.unwrap_or(TriagePath::recommended(*steps, risks));
    Some(planlog_render::first_description(name, plan.about(), *steps, risks, path).into())
}
