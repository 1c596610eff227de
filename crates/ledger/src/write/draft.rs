//! Reads one document: the bytes to record, and the facts that the rules need about them.

use std::ops::Range;

use planlog_documents::{
    conflict_line, decode, is_advisory_report, named_agents, read_decisions,
    read_findings_document, read_premortem, read_reviewer_picks, read_spec,
};
use planlog_format::BlobHash;
use planlog_render::region::Parts;
use planlog_render::{LAYOUTS, Sharing};
use planlog_workflow::{
    Code, DocName, DocumentFacts, MAX_PLAN_UNITS, Position, Purpose, Refusal, SpecReading,
    TaskReader, Version,
};

use crate::registry;

/// The part of a file that its author wrote.
struct Authored {
    /// The bytes to record.
    bytes: Vec<u8>,
    /// The words to read and to compare. Absent if the file is not text.
    text: Option<String>,
}

/// Returns a document's facts, and the bytes to record. Whatever planlog generated in the file is
/// left out of both. A stage's document is read as a spec or a team only if `position` is given.
pub(crate) fn read_draft(
    name: &DocName,
    bytes: Vec<u8>,
    position: Option<&Position>,
) -> Result<(DocumentFacts, Vec<u8>), Refusal> {
    if let Some(position) = position.filter(|position| position.spec_file == *name)
        && let Some(draft) = registry::driver(&position.flow).read_spec(position, &bytes)
    {
        return draft;
    }
    let purpose = position.and_then(|position| purpose_of(name, position));
    let mut authored = Authored::decode(name, bytes, purpose)?;
    let whole_text = authored.text.as_ref().filter(|_| holds_findings(name)).cloned();
    authored.leave_out_region(name);
    authored.leave_out_fields(name);
    authored.check_for_conflict(name)?;

    let mut facts = DocumentFacts::new(authored.version());
    let Authored { bytes, text } = authored;
    let Some(text) = text else { return Ok((facts, bytes)) };

    facts.blank = text.trim().is_empty();
    if holds_findings(name) {
        let region_lines = lines_left_out(whole_text.as_deref().unwrap_or(""), &text);
        let reading = read_findings_document(&text);
        facts.findings = reading.findings;
        facts.unread_findings = reading.unread;
        for unread in &mut facts.unread_findings {
            if region_lines.start <= unread.line {
                unread.line += region_lines.len();
            }
        }
    }
    if name.as_str() == DocName::PREMORTEM {
        facts.premortem = Some(read_premortem(&text));
    }
    if let Some(position) = position {
        if purpose == Some(Purpose::Specify) {
            facts.spec = Some(spec_reading(name, &text, position)?);
            if position.reader == TaskReader::Plan {
                facts.decisions = read_decisions(&text);
                facts.picks = read_reviewer_picks(&text);
            }
        }
        if purpose == Some(Purpose::Team) {
            facts.picks = named_agents(&text);
        }
        registry::driver(&position.flow).read(name, &text, &mut facts);
    }
    Ok((facts, bytes))
}

impl Authored {
    /// Starts from the whole file. Only a document whose content the rules read has to be text.
    fn decode(name: &DocName, bytes: Vec<u8>, purpose: Option<Purpose>) -> Result<Self, Refusal> {
        let must_be_text =
            matches!(purpose, Some(Purpose::Specify | Purpose::Team)) || holds_findings(name);
        let text = match decode(&bytes) {
            Ok(text) => Some(text.into_owned()),
            Err(error) if must_be_text => {
                let hint = "Correct the file, then run the command again.";
                return Err(Code::Invalid.because(format!("{name} cannot be read: {error}"), hint));
            }
            Err(_) => None,
        };
        Ok(Self { bytes, text })
    }

    /// Takes planlog's marked region out of a file that may have one.
    fn leave_out_region(&mut self, name: &DocName) {
        if !may_have_region(name) {
            return;
        }
        let Some(text) = &mut self.text else { return };
        // UTF-8 is taken apart as it is, so that the recorded bytes keep their line ends.
        let parts = Parts::of(str::from_utf8(&self.bytes).unwrap_or(text));
        if parts.region.is_some() {
            self.bytes = parts.authored().into();
        }
        // A text with a conflict stays whole, so that the refusal gives the line's true number.
        let prose = parts.prose().trim_start_matches('\u{feff}').to_owned();
        if conflict_line(&prose).is_none() {
            *text = prose;
        }
    }

    /// Takes planlog's fields out of a file in which some workflow sets any.
    fn leave_out_fields(&mut self, name: &DocName) {
        let Some(text) = &mut self.text else { return };
        let mut own_files = LAYOUTS.iter().flat_map(|layout| layout.own_files);
        if let Some(file) = own_files.find(|file| file.name == name.as_str())
            && let Sharing::Fields { authored, .. } = file.sharing
        {
            *text = authored(text);
            self.bytes = text.clone().into();
        }
    }

    fn check_for_conflict(&self, name: &DocName) -> Result<(), Refusal> {
        let Some(line) = self.text.as_deref().and_then(conflict_line) else { return Ok(()) };
        let message = format!("{name} has merge-conflict markers, from line {line}");
        let hint = "Resolve the conflict, then run the command again. If it is only an example, indent it.";
        Err(Code::Invalid.because(message, hint))
    }

    /// The version of these bytes. Whether it is private is for the caller to find out.
    fn version(&self) -> Version {
        let blob = BlobHash::of(&self.bytes);
        let text = match &self.text {
            Some(text) => BlobHash::of(text.as_bytes()),
            None => blob,
        };
        Version { blob, text, private: false }
    }
}

/// The purpose of the first stage that has `name` among its documents.
fn purpose_of(name: &DocName, position: &Position) -> Option<Purpose> {
    let stage = position.stages.iter().find(|stage| stage.def.documents.contains(name))?;
    Some(stage.def.purpose)
}

/// Reads the work units of a spec, and refuses a spec that has too many.
fn spec_reading(name: &DocName, text: &str, position: &Position) -> Result<SpecReading, Refusal> {
    let mut spec = read_spec(text);
    // Only a document that has no tasks at all gives no checksum. A report of advice needs none.
    if spec.checksum.is_none() && position.may_be_advisory && is_advisory_report(text) {
        spec.problem = None;
    }
    check_unit_count(name, &spec)?;
    Ok(spec)
}

/// Refuses a spec that has more units than a plan may have.
pub(crate) fn check_unit_count(name: &DocName, spec: &SpecReading) -> Result<(), Refusal> {
    let units = spec.units.len();
    if units > MAX_PLAN_UNITS {
        let message =
            format!("{name} has {units} work units, and a plan may have {MAX_PLAN_UNITS}");
        return Err(Code::TooLarge.because(message, "Split the work into several plans."));
    }
    Ok(())
}

/// The numbers of the lines of `whole` that its `authored` part lacks, which stand together.
fn lines_left_out(whole: &str, authored: &str) -> Range<usize> {
    let first = 1 + whole.lines().zip(authored.lines()).take_while(|(a, b)| a == b).count();
    first
        ..first
            + whole.trim_end().lines().count().saturating_sub(authored.trim_end().lines().count())
}

fn holds_findings(name: &DocName) -> bool {
    [DocName::FINDINGS, DocName::PREMORTEM].contains(&name.as_str())
}

/// Whether a file of this name may hold planlog's markers, in any workflow.
fn may_have_region(name: &DocName) -> bool {
    [DocName::FINDINGS, DocName::TRANSCRIPT, DocName::PREMORTEM].contains(&name.as_str())
}
