//! Reads a checklist's file.

use planlog_documents::{Checklist, conflict_line};
use planlog_format::BlobHash;
use planlog_workflow::checklist::{Keeper, keeper};
use planlog_workflow::{Code, DocName, DocumentFacts, Position, Refusal, Version};

use crate::text::input::text_hash;
use crate::write::check_unit_count;

/// A checklist's file, and what was read in it.
pub(super) struct List<'a> {
    name: &'a DocName,
    pub text: &'a str,
    pub checklist: Checklist,
}

impl<'a> List<'a> {
    /// Reads the `bytes` of the list of the plan at `position`.
    pub fn of(position: &'a Position, bytes: &'a [u8]) -> Result<Self, Refusal> {
        let name = &position.spec_file;
        let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
            let message =
                format!("{name} is not UTF-8 or has a NUL byte, so its boxes cannot be ticked");
            return Err(
                Code::Invalid.because(message, "Save it as plain UTF-8 text, then try again.")
            );
        };
        // An empty file is more likely damage than a wish to drop every task.
        if position.is_specified() && is_blank(text) {
            let hint = format!("`planlog restore {name}` brings its recorded text back.");
            return Err(Code::Invalid.because(format!("{name} is empty"), hint));
        }
        if let Some(line) = conflict_line(text) {
            let message = format!("{name} has merge-conflict markers, from line {line}");
            let hint = "`planlog rebuild` resolves a conflict that is only about boxes. Resolve any \
                        other yourself, then run the command again.";
            return Err(Code::Invalid.because(message, hint));
        }
        Ok(Self { name, text, checklist: read(position, text) })
    }

    /// The text that the log keeps. Its boxes are empty, so a tick makes no new version.
    pub fn recorded_text(&self) -> String {
        self.checklist.without_marks(self.text)
    }

    pub fn version(&self) -> Version {
        version_of(self.recorded_text().as_bytes())
    }

    /// The hash of all marks, in the list's order.
    pub fn marks_hash(&self) -> BlobHash {
        let marks: String = self.checklist.tasks.iter().map(|task| task.marks.as_str()).collect();
        BlobHash::of(marks.as_bytes())
    }

    /// The facts for the rules, and the bytes to record.
    pub fn into_draft(self) -> Result<(DocumentFacts, Vec<u8>), Refusal> {
        check_unit_count(self.name, &self.checklist.reading)?;
        let bytes = self.recorded_text().into_bytes();
        let facts = DocumentFacts {
            blank: is_blank(self.text),
            spec: Some(self.checklist.reading),
            tasks: self.checklist.tasks,
            ..DocumentFacts::new(version_of(&bytes))
        };
        Ok((facts, bytes))
    }
}

/// Reads `text` as the list of the plan at `position`.
pub(super) fn read(position: &Position, text: &str) -> Checklist {
    // The tool's usual folder tells the reader whose list it is, wherever the plan is kept now.
    let folder = match keeper(position) {
        Some(Keeper::OpenSpec) => "openspec/",
        Some(Keeper::Kiro) => ".kiro/",
        Some(Keeper::Planlog | Keeper::SpecKit) | None => "",
    };
    Checklist::read(&format!("{folder}{}", position.spec_file), text)
}

pub(super) fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}

fn version_of(bytes: &[u8]) -> Version {
    Version { blob: BlobHash::of(bytes), text: text_hash(bytes), private: false }
}
