//! Reads the documents that a command looks at, and turns them into facts for the rules.

use std::collections::{BTreeMap, BTreeSet};

use planlog_documents::{
    conflict_line, decode, named_agents, read_decisions, read_findings, read_premortem,
    read_reviewer_picks, read_spec,
};
use planlog_format::BlobHash;
use planlog_render::Projection;
use planlog_render::region::Parts;
use planlog_store::{JOURNAL, MAX_DOCUMENT_BYTES, Stamp};
use planlog_workflow::*;
use walkdir::DirEntry;

use crate::input::lossy_text;
use crate::open::Open;
use crate::{Error, Result, secrets, walk};

/// The endings of files that editors and merge tools leave behind.
const LITTER: [&str; 6] = ["~", ".swp", ".tmp", ".orig", ".rej", "#"];

/// The facts, and the bytes of each version that they name.
#[derive(Default)]
pub(crate) struct Gathered {
    pub facts: Facts,
    pub blobs: BTreeMap<BlobHash, Vec<u8>>,
    /// Taken before the spec was read, so that an edit meanwhile is not missed.
    pub spec_stamp: Option<Stamp>,
}

impl Open<'_, '_> {
    pub fn gather(&self, plan: &Plan, command: &Command, not_a_secret: bool) -> Result<Gathered> {
        let reads = command.reads(plan);
        let mut names: BTreeSet<_> = match &reads {
            Reads::Named(names) => names.iter().cloned().collect(),
            Reads::All => self.document_names(plan)?,
        };
        let (position, spec) = (&plan.position, &plan.position.spec_file);
        if position.is_specified()
            && plan.spec.settled.is_some()
            && !self.is_untouched(spec.as_str())
        {
            names.insert(spec.clone());
        }

        let mut gathered =
            Gathered { spec_stamp: self.folder.stamp(spec.as_str()), ..Gathered::default() };
        let mut changed = Vec::new();
        for name in names {
            let recorded = plan.document(name.as_str());
            let bytes = match self.folder.read_document(name.as_str()) {
                Ok(Some(bytes)) => Some(bytes),
                Ok(None) if name.as_str() == DocName::DESCRIPTION && recorded.is_none() => {
                    first_description(self.name.as_str(), plan, command)
                }
                Ok(None) => recorded.and_then(|version| self.blob(version.blob)),
                Err(error) => {
                    gathered.facts.documents.insert(name, Err(Error::from(error).0));
                    continue;
                }
            };
            let Some(bytes) = bytes else { continue };
            let draft = read(&name, bytes, Some(position)).and_then(|(mut draft, bytes)| {
                let is_new = recorded.is_none_or(|known| known.text != draft.version.text);
                if is_new && !not_a_secret {
                    self.check_for_secrets(&name, &bytes, recorded)?;
                }
                draft.version.private = recorded.is_some_and(|known| known.private);
                changed.extend((is_new || reads == Reads::All).then(|| name.clone()));
                gathered.blobs.insert(draft.version.blob, bytes);
                Ok(draft)
            });
            gathered.facts.documents.insert(name, draft);
        }

        let private = self.private(changed.iter().map(DocName::as_str))?;
        for (name, draft) in &mut gathered.facts.documents {
            let Ok(draft) = draft else { continue };
            if changed.contains(name) {
                draft.version.private = private.contains(name.as_str());
            }
            if draft.version.private && !draft.findings.is_empty() {
                self.session.ledger.notice(format!("Git ignores {name}, so the findings in it are not taken up. `planlog finding add` records one."));
            }
            if draft.version.private {
                withhold(draft);
            }
        }
        self.session.store().check()?;
        Ok(gathered)
    }

    /// Those of `names` that git ignores while it would track the journal.
    pub fn private<'n>(
        &self,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Result<BTreeSet<String>> {
        let names: Vec<_> = names.into_iter().collect();
        if names.is_empty() {
            return Ok(BTreeSet::new());
        }
        let ignored = self
            .session
            .ledger
            .git(self.folder.path())
            .ignored(names.into_iter().chain([JOURNAL]))?;
        Ok(if ignored.contains(JOURNAL) { BTreeSet::new() } else { ignored.into_iter().collect() })
    }

    pub fn is_private(&self, name: &str) -> Result<bool> {
        Ok(!self.private([name])?.is_empty())
    }

    pub fn check_for_secrets(
        &self,
        name: &DocName,
        bytes: &[u8],
        recorded: Option<Version>,
    ) -> Result<(), Refusal> {
        let (new, place) = (lossy_text(bytes), name.as_str());
        secrets::check(&new, &[], place).or_else(|_| {
            let earlier = recorded.and_then(|version| self.blob(version.blob)).unwrap_or_default();
            secrets::check(&new, &[&lossy_text(&earlier)], place)
        })
    }

    /// Every file in the folder, generated ones included, that could be recorded.
    pub fn file_names(&self) -> Result<Vec<DocName>> {
        let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let mut names = Vec::new();
        for entry in walk::files(self.folder.path(), is_visible) {
            let entry = entry?;
            let relative = entry.path().strip_prefix(self.folder.path()).unwrap_or(entry.path());
            let parts: Option<Vec<_>> = relative.iter().map(|part| part.to_str()).collect();
            let fits = entry.metadata().is_ok_and(|m| m.is_file() && m.len() <= MAX_DOCUMENT_BYTES);
            match parts.and_then(|parts| parts.join("/").parse::<DocName>().ok()).filter(|_| fits) {
                Some(name) if LITTER.iter().any(|ending| name.as_str().ends_with(ending)) => {}
                Some(name) => names.push(name),
                None => self.session.ledger.notice(format!(
                    "{} is left as it is and not recorded: it is a link, is over 16 MiB, or has an unportable name.",
                    self.session.ledger.display(entry.path())
                )),
            }
        }
        Ok(names)
    }

    /// What the stages name, and whatever else the author keeps in the folder.
    fn document_names(&self, plan: &Plan) -> Result<BTreeSet<DocName>> {
        let staged =
            (0..plan.position.stages.len()).flat_map(|index| plan.position.documents_of(index));
        let others = self
            .file_names()?
            .into_iter()
            .filter(|name| Projection::of(plan, name.as_str()).is_none());
        // Shipyard's handoff is read once and then gone.
        let others = others.filter(|name| plan.phases.is_none() || name.as_str() != "HANDOFF.md");
        let memory = [kiln::VISION, kiln::MEMORY]
            .map(DocName::known)
            .into_iter()
            .filter(|_| plan.kiln.is_some());
        Ok(staged.chain(others).chain(memory).collect())
    }
}

/// A document's facts, and the bytes to record. For a file with a generated region those are the author's part.
/// What a stage's document holds is read only if the plan's `position` is given.
pub(crate) fn read(
    name: &DocName,
    mut bytes: Vec<u8>,
    position: Option<&Position>,
) -> Result<(Draft, Vec<u8>), Refusal> {
    let unreadable = |problem: String| {
        Code::Invalid
            .because(format!("{name} {problem}"), "Correct the file, then run the command again.")
    };
    let mut stages = position.iter().flat_map(|position| &position.stages);
    let purpose =
        stages.find(|stage| stage.def.documents.contains(name)).map(|stage| stage.def.purpose);
    let is_read = matches!(purpose, Some(Purpose::Specify | Purpose::Team))
        || [DocName::FINDINGS, DocName::PREMORTEM].contains(&name.as_str());
    let mut text = match decode(&bytes) {
        Ok(text) => Some(text.into_owned()),
        Err(error) if is_read => return Err(unreadable(format!("cannot be read: {error}"))),
        Err(_) => None,
    };
    if let Some(whole) = text.as_mut().filter(|_| has_region(name.as_str())) {
        let parts = Parts::of(str::from_utf8(&bytes).unwrap_or(whole));
        let prose = parts.prose().trim_start_matches('\u{feff}').to_owned();
        if parts.region.is_some() {
            bytes = parts.authored().into();
        }
        if conflict_line(&prose).is_none() {
            *whole = prose;
        }
    }
    if let Some(whole) = text.as_mut().filter(|_| name.as_str() == kiln::MEMORY) {
        *whole = planlog_render::kiln::authored(whole);
        bytes = whole.clone().into();
    }
    if let Some(line) = text.as_deref().and_then(conflict_line) {
        let hint = "Resolve the conflict, then run the command again. If it is only an example, indent it.";
        return Err(Code::Invalid
            .because(format!("{name} has merge-conflict markers, from line {line}"), hint));
    }
    let blob = BlobHash::of(&bytes);
    let version = Version {
        blob,
        text: text.as_ref().map_or(blob, |t| BlobHash::of(t.as_bytes())),
        private: false,
    };
    let blank = text.as_ref().is_some_and(|text| text.trim().is_empty());
    let of = |wanted: &[&str]| text.as_deref().filter(|_| wanted.contains(&name.as_str()));
    let spec_text = text.as_deref().filter(|_| purpose == Some(Purpose::Specify));
    let mut spec = spec_text.map(read_spec);
    // Only a document that has no tasks at all gives no checksum.
    if let Some(advice) = spec.as_mut().filter(|spec| {
        spec.checksum.is_none()
            && spec_text.is_some_and(planlog_documents::is_advice)
            && position.is_some_and(|p| p.may_be_advisory)
    }) {
        advice.problem = None;
    }
    if let Some(units) = spec.as_ref().map(|spec| spec.units.len()).filter(|n| *n > MAX_PLAN_UNITS)
    {
        let message =
            format!("{name} has {units} work units, and a plan may have {MAX_PLAN_UNITS}");
        return Err(Code::TooLarge.because(message, "Split the work into several plans."));
    }
    let findings =
        of(&[DocName::FINDINGS, DocName::PREMORTEM]).map(read_findings).unwrap_or_default();
    let premortem = of(&[DocName::PREMORTEM]).map(read_premortem);
    let spec_text = spec_text.filter(|_| position.is_some_and(|position| !position.is_blueprint()));
    let decisions = spec_text.map(read_decisions).unwrap_or_default();
    let meta_plan = text.as_deref().filter(|_| purpose == Some(Purpose::Team));
    let picks =
        meta_plan.map(named_agents).or(spec_text.map(read_reviewer_picks)).unwrap_or_default();
    let outline =
        of(&[kiln::MASTER_PLAN]).map(|text| planlog_documents::read_master_plan(text).outline);
    Ok((Draft { version, blank, spec, findings, premortem, decisions, picks, outline }, bytes))
}

/// The hash by which two versions of a text that differ only in line ends are the same.
pub(crate) fn text_hash(bytes: &[u8]) -> BlobHash {
    BlobHash::of(decode(bytes).as_deref().map_or(bytes, str::as_bytes))
}

/// Keeps the words of a document that git ignores out of the log. Only the shape of its work
/// graph remains.
fn withhold(draft: &mut Draft) {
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
    let Command::Triage { steps, risks, path, .. } = command else { return None };
    let path = path.unwrap_or(Path::recommended(*steps, risks));
    Some(planlog_render::first_description(name, plan.about(), *steps, risks, path).into())
}

pub(crate) fn has_region(file: &str) -> bool {
    Projection::named(file).is_some_and(Projection::is_region)
}
