//! Discussion capture. An answer is one event, which holds a decision, the text added to the
//! phase's `CONTEXT` file, and the version of that file which results.

use planlog_documents::shipyard::{Roadmap, answered_questions};
use planlog_workflow::shipyard::{Passage, ShipyardCommand};
use planlog_workflow::{Action, Choice, Code, DocumentFacts, Event, Facts, Plan};
use serde_json::{Value, json};

use super::files::{document_name, phase_directory};
use super::{Shipyard, commands};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::folder::PlanFolder;
use crate::log::PlanLog;
use crate::write::{Gathered, Transaction, read_draft};

impl Shipyard<'_> {
    /// Records the `answer` to a `question` about a phase, as a decision and as an entry in the
    /// phase's `CONTEXT` file. The answer's reason may be empty.
    ///
    /// The result has the `decision`'s label, the path of the `file`, and how many `questions` that
    /// file now answers.
    pub fn discuss(
        &self,
        writer: &Writer,
        phase: u64,
        question: &str,
        answer: &Choice,
    ) -> Result<Value> {
        let directory = phase_directory(&self.folder, phase)?;
        let file = document_name(&format!("{directory}/CONTEXT-{phase}.md"))?;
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
        let choice = as_decision(phase, question, answer);
        let plan = self.transact(writer, |transaction, plan| {
            let old = transaction.folder().files.read_document(file.as_str())?.unwrap_or_default();
            let opening = if old.is_empty() { self.context_opening(phase) } else { String::new() };
            let passage = Passage { file: file.clone(), opening, entry: entry.clone() };
            record_answer(transaction, plan, writer, choice.clone(), passage, old)
        })?;
        let label = plan.labelled_decisions().rfind(|(_, made)| made.choice.topic == choice.topic);
        let asked = answered_questions(&self.text(file.as_str()).unwrap_or_default()).len();
        let file = self.existing_paths(self.folder.path(), [file.as_str()]).pop();
        Ok(json!({ "decision": label.map(|(label, _)| label), "file": file, "questions": asked }))
    }

    /// The text with which a new `CONTEXT` file begins.
    fn context_opening(&self, phase: u64) -> String {
        let phases = Roadmap::read(&self.text("ROADMAP.md").unwrap_or_default()).phases;
        let title = match phases.iter().find(|(number, _)| *number == phase) {
            Some((_, title)) => format!(": {title}"),
            None => String::new(),
        };
        let today = self.ledger.env.now().date();
        format!("# Phase {phase} Context{title}\n\n**Captured:** {today}\n\n## Decisions\n")
    }
}

/// An answer as the log has it: under a topic that names its phase and its question.
pub(super) fn as_decision(phase: u64, question: &str, answer: &Choice) -> Choice {
    let Choice { topic, reason, .. } = answer;
    let question = if question.is_empty() { String::new() } else { format!(" ({question})") };
    Choice {
        topic: format!("Phase {phase}, {topic}{question}"),
        reason: if reason.is_empty() { "None was given".into() } else { reason.clone() },
        ..answer.clone()
    }
}

/// Stores the answer, with the version of its file that results from adding `passage` to `old`.
fn record_answer(
    transaction: &mut Transaction,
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
    let (DocumentFacts { mut version, .. }, bytes) =
        read_draft(file, passage.added_to(&old).into(), None)?;
    if !writer.not_a_secret {
        transaction.check_for_secrets(file, &bytes, plan.document(file.as_str()), writer)?;
    }
    version.private = transaction.folder().is_private(file.as_str(), writer)?;
    // A new answer to an earlier question does not count against the limit on questions.
    let others = answered_questions(&old).difference(&answered_questions(&passage.entry)).count();
    let facts = Facts { questions: others, ..Facts::default() };
    let gathered = Gathered { facts, blobs: [(version.blob, bytes)].into(), ..Gathered::default() };
    let command = ShipyardCommand::Answer { choice, passage, version };
    commands::execute_with(transaction, plan, writer, command, &gathered)
}

/// If `event` gives, undoes or redoes an answer, plans the change to that answer's `CONTEXT` file.
/// The rest of the file is its author's, and stays as it is now.
pub(super) fn plan_context_edit(
    folder: &mut PlanFolder,
    log: &PlanLog,
    event: &Event,
) -> Result<()> {
    let answer = match event.action() {
        Some(Action::Undone { event: id } | Action::Redone { event: id }) => {
            log.events()?.iter().find(|earlier| earlier.id() == *id)
        }
        _ => Some(event),
    };
    let Some(Action::Shipyard(change)) = answer.and_then(Event::action) else { return Ok(()) };
    let Some(passage) = &change.passage else { return Ok(()) };
    let old_bytes = folder.files.read_document(passage.file.as_str())?.unwrap_or_default();
    if let Ok(old) = str::from_utf8(&old_bytes) {
        let is_undo = matches!(event.action(), Some(Action::Undone { .. }));
        let new = if is_undo { passage.taken_from(old) } else { passage.added_to(old) };
        if new != old {
            return folder.plan_new_text(&passage.file, new);
        }
    }
    // The file is not UTF-8, or the entry in it has been reworded.
    if !old_bytes.is_empty() {
        log.session().env.notice(format!(
            "{} has been edited, so it is left as it is. Agents read it: bring that answer up to date by hand.",
            passage.file
        ));
    }
    Ok(())
}
