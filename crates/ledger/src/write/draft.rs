//! Reads one document: the bytes to record, and the facts that the rules need about them.

use planlog_documents::{
    conflict_line, decode, named_agents, read_decisions, read_findings, read_premortem,
    read_reviewer_picks, read_spec,
};
use planlog_format::BlobHash;
use planlog_render::region::Parts;
use planlog_render::{LAYOUTS, Sharing};
use planlog_workflow::{
    Code, DocName, DocumentFacts, MAX_PLAN_UNITS, Position, Purpose, Refusal, TaskReader, Version,
};

use crate::registry;

/// A document's facts, and the bytes to record. For a file with a generated region those are the author's part.
/// What a stage's document holds is read only if the plan's `position` is given.
pub(crate) fn read_draft(
    name: &DocName,
    mut bytes: Vec<u8>,
    position: Option<&Position>,
) -> Result<(DocumentFacts, Vec<u8>), Refusal> {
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
    if let (Some(whole), Some(authored)) = (&mut text, without_fields(name)) {
        *whole = authored(whole);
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
            && spec_text.is_some_and(planlog_documents::is_advisory_report)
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
    let spec_text =
        spec_text.filter(|_| position.is_some_and(|position| position.reader == TaskReader::Plan));
    let decisions = spec_text.map(read_decisions).unwrap_or_default();
    let meta_plan = text.as_deref().filter(|_| purpose == Some(Purpose::Team));
    let picks =
        meta_plan.map(named_agents).or(spec_text.map(read_reviewer_picks)).unwrap_or_default();
    let mut draft = DocumentFacts {
        version,
        blank,
        spec,
        findings,
        premortem,
        decisions,
        picks,
        outline: None,
    };
    if let (Some(position), Some(text)) = (position, &text) {
        registry::driver(&position.flow).read(name, text, &mut draft);
    }
    Ok((draft, bytes))
}

/// What takes planlog's fields out of a file of this name, if it has any in some workflow.
fn without_fields(name: &DocName) -> Option<fn(&str) -> String> {
    let mut files = LAYOUTS.iter().flat_map(|layout| layout.own_files);
    match files.find(|file| file.name == name.as_str())?.sharing {
        Sharing::Fields { authored, .. } => Some(authored),
        Sharing::None | Sharing::Edits { .. } => None,
    }
}

/// Whether a file of this name may hold planlog's markers, in any workflow.
fn has_region(file: &str) -> bool {
    [DocName::FINDINGS, DocName::TRANSCRIPT, DocName::PREMORTEM].contains(&file)
}
