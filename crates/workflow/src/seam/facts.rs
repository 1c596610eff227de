//! What the rules are told about the world outside the log.

use std::collections::BTreeMap;

use crate::event::Event;
use crate::model::{Choice, DocName, FindingReport, PremortemDigest, SpecReading, Version};
use crate::refusal::Refusal;
use crate::state::{OtherWork, Plan};

/// What the world outside the log looks like, as far as a command needs to know.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Each document that was read, or why it cannot be recorded.
    pub documents: BTreeMap<DocName, Result<DocumentFacts, Refusal>>,
    /// For `undo` and `redo`, the event that is next in turn.
    pub top: Option<Event>,
    /// The person who gave that event's answer, in this clone or a merged one.
    pub answered_by: Option<planlog_format::Actor>,
    /// Who gives the command, and when. Only rules that need them are told.
    pub actor: Option<planlog_format::Actor>,
    pub now: Option<planlog_format::Timestamp>,
    /// The agent host has its teams feature turned on.
    pub teams: bool,
    /// Tracked files outside the plan's folder that changed during the current stage.
    pub outside: Vec<String>,
    /// How many other questions a phase's `CONTEXT` file answers already.
    pub questions: usize,
    /// Needed only where [`Command::needs_other_work`] says so.
    pub other_work: OtherWork,
}

/// A document as it stands now, with what its reader found in it.
#[derive(Clone, Debug)]
pub struct DocumentFacts {
    pub version: Version,
    pub blank: bool,
    pub spec: Option<SpecReading>,
    pub findings: Vec<FindingReport>,
    pub premortem: Option<PremortemDigest>,
    pub decisions: Vec<Choice>,
    /// The agents that it proposes for a roster.
    pub picks: Vec<String>,
    pub outline: Option<Outline>,
}

impl DocumentFacts {
    pub fn new(version: Version) -> Self {
        let (blank, spec, findings, premortem, decisions, picks, outline) = Default::default();
        Self { version, blank, spec, findings, premortem, decisions, picks, outline }
    }
}

impl Facts {
    /// The document that holds the work units, if it was read.
    pub(crate) fn spec(&self, plan: &Plan) -> Option<(&DocName, &DocumentFacts)> {
        for name in plan.position.spec_files().iter().rev() {
            let is_recorded = plan.documents.contains_key(name);
            match self.documents.get_key_value(name) {
                Some((name, Ok(draft))) if is_recorded || !draft.blank => {
                    return Some((name, draft));
                }
                _ if is_recorded => return None,
                _ => {}
            }
        }
        None
    }
    pub(crate) fn draft(&self, name: &str) -> Option<&DocumentFacts> {
        self.documents.get(name)?.as_ref().ok()
    }
}

/// The gist of a plan that is made of phases, for the person who approves it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    pub phases: Vec<String>,
    pub risks: Vec<String>,
}
