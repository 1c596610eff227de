//! Discussion capture. An answer is one event, which holds a decision, the text added to the phase's
//! `CONTEXT` file, and the version of that file which results.

use planlog_documents::shipyard::{questions, roadmap_phases};
use planlog_format::Timestamp;
use planlog_workflow::phases::{Order, Passage};
use planlog_workflow::*;
use serde_json::{Value, json};

use super::Shipyard;
use crate::facts::{Gathered, read};
use crate::open::Open;
use crate::{Error, Result, Writer};

impl Shipyard<'_> {
    pub fn discuss(
        &self,
        writer: &Writer,
        phase: u64,
        question: &str,
        answer: &Choice,
    ) -> Result<Value> {
        let file = format!("{}/CONTEXT-{phase}.md", self.phase_directory(phase));
        let file: DocName = file.parse().map_err(|_| {
            let message = format!("{file} is not a portable name");
            Error::new(Code::Invalid, message, "Rename the phase's directory.")
        })?;
        let Choice { topic, chosen, reason, .. } = answer;
        if topic.trim().is_empty() || question.trim().is_empty() {
            let hint = "Run the command again with both.";
            return Err(Error::new(Code::Invalid, "the topic or the question is empty", hint));
        }
        let mut entry =
            format!("\n### {topic}\n**Question:** {question}\n**Decision:** {chosen}\n");
        if !reason.is_empty() {
            entry += &format!("**Rationale:** {reason}\n");
        }
        let choice = Choice {
            topic: format!("Phase {phase}, {topic} ({question})"),
            reason: if reason.is_empty() { "None was given".into() } else { reason.clone() },
            ..answer.clone()
        };
        let plan = self.transact(writer, |open, plan| {
            let old = open.folder.read_document(file.as_str())?.unwrap_or_default();
            let opening = if old.is_empty() { self.context_opening(phase) } else { String::new() };
            let passage = Passage { file: file.clone(), opening, entry: entry.clone() };
            open.answer(plan, writer, choice.clone(), passage, old)
        })?;
        let label = plan.labelled_decisions().rfind(|(_, made)| made.choice.topic == choice.topic);
        let asked = questions(&self.text(file.as_str()).unwrap_or_default()).len();
        let file = self.paths(self.folder.path(), [file.as_str()]).pop();
        Ok(json!({ "decision": label.map(|(label, _)| label), "file": file, "questions": asked }))
    }

    fn context_opening(&self, phase: u64) -> String {
        let phases = roadmap_phases(&self.text("ROADMAP.md").unwrap_or_default());
        let title = phases.iter().find(|(n, _)| *n == phase).map(|(_, title)| format!(": {title}"));
        let (title, today) = (title.unwrap_or_default(), Timestamp::now().date());
        format!("# Phase {phase} Context{title}\n\n**Captured:** {today}\n\n## Decisions\n")
    }
}

impl Open<'_, '_> {
    fn answer(
        &mut self,
        plan: Plan,
        writer: &Writer,
        choice: Choice,
        passage: Passage,
        old: Vec<u8>,
    ) -> Result<Plan> {
        let file = &passage.file;
        let old = String::from_utf8(old).map_err(|_| {
            Error::new(Code::Invalid, format!("{file} is not UTF-8"), "Save the file as UTF-8.")
        })?;
        let (Draft { mut version, .. }, bytes) = read(file, passage.added_to(&old).into(), None)?;
        if !writer.not_a_secret {
            self.check_for_secrets(file, &bytes, plan.document(file.as_str()))?;
        }
        version.private = self.is_private(file.as_str())?;
        let others = questions(&old).difference(&questions(&passage.entry)).count();
        let facts = Facts { questions: others, ..Facts::default() };
        let gathered = Gathered { facts, blobs: [(version.blob, bytes)].into(), spec_stamp: None };
        self.order_with(plan, writer, Order::Answer { choice, passage, version }, &gathered)
    }

    /// The `CONTEXT` file that `event` changes by giving, undoing or redoing an answer, and its new
    /// text. The rest of the file is its author's, and stays as it is now.
    pub(crate) fn context_after(&mut self, event: &Event) -> Result<Option<(DocName, String)>> {
        let (answer, stands) = match event.action() {
            Some(action @ (Action::Undone { event: id } | Action::Redone { event: id })) => {
                let target = self.events()?.iter().find(|event| event.id() == *id).cloned();
                (target, matches!(action, Action::Redone { .. }))
            }
            Some(Action::Shipyard(_)) => (Some(event.clone()), true),
            _ => return Ok(None),
        };
        let Some(Action::Shipyard(change)) = answer.as_ref().and_then(Event::action) else {
            return Ok(None);
        };
        let Some(passage) = &change.passage else { return Ok(None) };
        let old = self.folder.read_document(passage.file.as_str())?.unwrap_or_default();
        let edit = if stands { Passage::added_to } else { Passage::taken_from };
        let new = str::from_utf8(&old).ok().map(|old| edit(passage, old));
        let new = new.filter(|new| new.as_bytes() != old);
        if new.is_none() && !old.is_empty() {
            self.session.ledger.notice(format!(
                "{} has been edited, so it is left as it is. Agents read it: bring that answer up to date by hand.",
                passage.file
            ));
        }
        Ok(new.map(|new| (passage.file.clone(), new)))
    }
}
