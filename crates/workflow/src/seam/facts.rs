//! What the rules are told about the world outside the log.

use std::collections::BTreeMap;

use crate::event::checklist::CodeChanged;
use crate::event::{Event, Evidence};
use crate::model::{Choice, DocName, FindingReport, PremortemDigest, SpecReading, Unread, Version};
use crate::refusal::Refusal;
use crate::state::{OtherWork, Plan};

/// What the world outside the log looks like, as far as a command needs to know.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Each document that was read, or why it cannot be recorded.
    pub documents: BTreeMap<DocName, Result<DocumentFacts, Refusal>>,
    /// For `undo` and `redo`, the event that the command would act on.
    pub undo_target: Option<Event>,
    /// If `undo_target` is an answer that a person gave, in this clone or a merged one, that person.
    pub answered_by: Option<planlog_format::Actor>,
    /// Who gives the command. It may be absent where no rule needs it.
    pub actor: Option<planlog_format::Actor>,
    /// When the command is given. It may be absent where no rule needs it.
    pub now: Option<planlog_format::Timestamp>,
    /// The agent host has its teams feature turned on.
    pub teams: bool,
    /// Tracked files outside the plan's folder that changed during the current stage.
    pub outside: Vec<String>,
    /// Execution is to be completed, and no change to any unit's files was seen during it.
    pub unit_files_are_untouched: bool,
    /// Execution is to be completed, and this is what it has changed outside any unit.
    pub work_outside_units: Option<Evidence>,
    /// What was changed for each task that is ticked by hand or finished with no claim, by its id.
    pub work_of_ticks: BTreeMap<String, Evidence>,
    /// What else was changed for a checklist.
    pub work_beside_ticks: Vec<CodeChanged>,
    /// The success criteria that the recorded spec states, each empty if git ignores the spec. They
    /// are needed only for a verifier's reply, and to complete execution.
    pub criteria: Vec<String>,
    /// How many other questions a phase's `CONTEXT` file answers already.
    pub questions: usize,
    /// The work in other worktrees and branches. It is needed only where
    /// [`Command::needs_other_work`](crate::Command::needs_other_work) says so.
    pub other_work: OtherWork,
}

/// A document as it stands now, with what its reader found in it.
#[derive(Clone, Debug)]
pub struct DocumentFacts {
    /// The hashes of the document's bytes and text.
    pub version: Version,
    /// The document has no text, so it does not count as written.
    pub blank: bool,
    /// The work units and the gist, if the document was read as a spec.
    pub spec: Option<SpecReading>,
    /// How each unit of `spec` is written, if the document is a checklist.
    pub tasks: Vec<WrittenTask>,
    /// The findings that are written in the document.
    pub findings: Vec<FindingReport>,
    /// The lines that look like findings, and were not taken. They are not stored.
    pub unread_findings: Vec<Unread>,
    /// The gist, if the document was read as a pre-mortem.
    pub premortem: Option<PremortemDigest>,
    /// The decisions that are written in the document.
    pub decisions: Vec<Choice>,
    /// The lines that look like decisions, and were not taken. They are not stored.
    pub unread_decisions: Vec<Unread>,
    /// The agents that the document proposes for a roster.
    pub picks: Vec<Pick>,
    /// The phases and risks, if the document was read as a plan of phases.
    pub outline: Option<Outline>,
}

impl DocumentFacts {
    /// The facts about a document that is not blank, and in which nothing has been found yet.
    pub fn new(version: Version) -> Self {
        Self {
            version,
            blank: false,
            spec: None,
            tasks: Vec::new(),
            findings: Vec::new(),
            unread_findings: Vec::new(),
            premortem: None,
            decisions: Vec::new(),
            unread_decisions: Vec::new(),
            picks: Vec::new(),
            outline: None,
        }
    }
}

impl Facts {
    /// The document that holds the work units: the last of the spec's files that is recorded or has
    /// any text. There is none if that file is recorded but could not be read.
    pub(crate) fn spec(&self, plan: &Plan) -> Option<(&DocName, &DocumentFacts)> {
        for name in plan.position.spec_files().iter().rev() {
            let is_recorded = plan.documents.contains_key(name);
            if let Some((name, Ok(document))) = self.documents.get_key_value(name)
                && (is_recorded || !document.blank)
            {
                return Some((name, document));
            }
            if is_recorded {
                return None;
            }
        }
        None
    }

    /// The document with this name, if it was read and can be recorded.
    pub(crate) fn document(&self, name: &str) -> Option<&DocumentFacts> {
        self.documents.get(name)?.as_ref().ok()
    }

    /// Every document that was read and can be recorded.
    pub(crate) fn readable(&self) -> impl Iterator<Item = &DocumentFacts> {
        self.documents.values().flatten()
    }

    /// The gist of the pre-mortem, if that document was read.
    pub(crate) fn premortem(&self) -> Option<PremortemDigest> {
        self.document(DocName::PREMORTEM)?.premortem.clone()
    }
}

/// How a checklist's task stands in its file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WrittenTask {
    /// What stands in its boxes, one character for each. Empty if it has no box.
    pub marks: String,
    /// Whether the unit's id is written in the file, and not made from the task's words.
    pub has_own_id: bool,
    /// Whether other tasks are nested in it.
    pub is_parent: bool,
}

/// An agent that a document or a reply proposes for a roster.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pick {
    /// The agent's name, as it was written.
    pub name: String,
    /// Why the agent is proposed, if the text says.
    pub reason: Option<String>,
    /// What the agent is to be asked, if the text says.
    pub question: Option<String>,
}

impl Pick {
    /// A pick of which only the name is known.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// The gist of a plan that is made of phases, for the person who approves it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// The title of each phase.
    pub phases: Vec<String>,
    /// Each risk that the plan names.
    pub risks: Vec<String>,
}
