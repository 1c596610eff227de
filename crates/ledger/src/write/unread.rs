//! The lines of a reply or a document that a write did not take.

use planlog_workflow::{Action, Command, DocName, Event, Facts, Plan, Unread};
use serde::Serialize;

/// A line that looks like a task, a dependency, a file, a finding or a decision, and that a write did
/// not take.
#[derive(Clone, Debug, Serialize)]
pub struct UnreadLine {
    /// The document that has the line. Absent if the line is in a reply.
    pub file: Option<DocName>,
    /// The line itself.
    #[serde(flatten)]
    pub line: Unread,
}

impl UnreadLine {
    /// The `lines` of one document.
    pub(crate) fn in_file(file: &DocName, lines: Vec<Unread>) -> Vec<Self> {
        lines.into_iter().map(|line| Self { file: Some(file.clone()), line }).collect()
    }

    /// Those in the reply that `command` brings, if it brings one.
    pub(super) fn in_reply(command: &Command) -> Vec<Self> {
        let reply = match command {
            Command::Verdict { reply, .. } => Some(reply),
            Command::Submit(submission) => submission.reply.as_ref(),
            _ => None,
        };
        let lines = reply.into_iter().flat_map(|reply| &reply.unread);
        lines.map(|line| Self { file: None, line: line.clone() }).collect()
    }

    /// The findings in the documents that a command has read.
    pub(crate) fn in_documents(facts: &Facts) -> Vec<Self> {
        let mut all = Vec::new();
        for (name, document) in &facts.documents {
            if let Ok(document) = document {
                all.extend(Self::in_file(name, document.unread_findings.clone()));
            }
        }
        all
    }

    /// The decisions in the documents of which `events` record a new version.
    pub(crate) fn of_decisions(events: &[Event], facts: &Facts) -> Vec<Self> {
        let recorded = events.iter().filter_map(Event::action).filter_map(Action::documents);
        let mut all = Vec::new();
        for name in recorded.flat_map(|documents| documents.keys()) {
            if let Some(Ok(document)) = facts.documents.get(name) {
                all.extend(Self::in_file(name, document.unread_decisions.clone()));
            }
        }
        all
    }

    /// Those in whatever `events` took their findings or decisions from. `in_reply` is from
    /// [`Self::in_reply`].
    pub(super) fn left_by(
        events: &[Event],
        plan: &Plan,
        facts: &Facts,
        in_reply: Vec<Self>,
    ) -> Vec<Self> {
        let position = &plan.position;
        match events.last().and_then(Event::action) {
            Some(Action::Verdict { .. }) => in_reply,
            Some(Action::Completed(completed))
                if position
                    .index_of(&completed.stage)
                    .is_some_and(|index| position.stages[index].def.purpose.is_review()) =>
            {
                Self::in_documents(facts)
            }
            _ => Self::of_decisions(events, facts),
        }
    }
}
