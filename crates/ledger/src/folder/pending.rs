//! Changes that an event makes to an author's document: a reply replaces one, a regression removes
//! some, and an undo, an issue or a discussion rewrites one.
//!
//! A document that missed such a change would pass for its author's next edit. So each change is
//! committed to the store together with its event, and a write that is interrupted leaves the
//! remaining changes to the next write.

use planlog_format::BlobHash;
use planlog_workflow::{Action, DocName, Event, Plan, Version};
use serde::{Deserialize, Serialize};

use super::PlanFolder;
use crate::error::Result;
use crate::log::PlanLog;
use crate::registry;
use crate::text::input::text_hash;

/// A change to one file that is committed, and may not have been made yet.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PendingEdit {
    name: DocName,
    /// The hash of the file when the edit was planned. Absent if there was no file.
    held: Option<BlobHash>,
    becomes: Becomes,
}

#[derive(Clone, Serialize, Deserialize)]
enum Becomes {
    /// The file is to hold this recorded version.
    Blob(BlobHash),
    /// The file is to be deleted.
    Absent,
    /// The file is to hold this text, which is its old text with one of planlog's passages added
    /// or taken out. If the text is empty, the file is to be deleted.
    Edited(String),
    /// The file is to be generated again, since it holds nothing but what planlog wrote.
    Generated,
}

impl PlanFolder<'_> {
    /// Notes the edits that `events` call for. `plan` is the state after the events, and
    /// `spec_before` was the settled spec before them.
    pub fn plan_edits(
        &mut self,
        plan: &Plan,
        events: &[Event],
        spec_before: Option<Version>,
    ) -> Result<()> {
        // A file that other programs rewrite passes for edited unless it has its stamp. This note
        // lets a later write know the file for planlog's own by its content too.
        for file in self.table.layout.own_files {
            if file.is_rewritten_by_others() && self.is_untouched(file.name) {
                self.plan_edit(&DocName::known(file.name), Becomes::Generated)?;
            }
        }
        for action in events.iter().filter_map(Event::action) {
            if let Action::Replied { documents, .. } = action {
                for (name, version) in documents {
                    self.plan_edit(name, Becomes::Blob(version.blob))?;
                }
            }
            if let Some(regression) = action.regression() {
                for name in &regression.discarded {
                    self.plan_edit(name, Becomes::Absent)?;
                }
            }
            if action.revises_history() {
                self.plan_spec_edit(plan, spec_before)?;
            }
        }
        Ok(())
    }

    /// Notes that a document is to hold `text`, or to be deleted if `text` is empty. The old bytes
    /// are not salvaged, so `text` must have everything that the author wrote there.
    pub fn plan_new_text(&mut self, name: &DocName, text: String) -> Result<()> {
        self.plan_edit(name, Becomes::Edited(text))
    }

    /// After an undo or a redo, notes that the spec is to hold the version that is settled now. A
    /// spec that its author has edited since `spec_before` is left alone.
    fn plan_spec_edit(&mut self, plan: &Plan, spec_before: Option<Version>) -> Result<()> {
        let spec = &plan.position.spec_file;
        self.set_stamp(spec.as_str(), None);
        let Some(before) = spec_before else { return Ok(()) };
        let Some(after) = plan.spec.settled else { return Ok(()) };
        let has_same_text = before.text == after.text;
        let shows_progress = plan.position.is_task_list();
        if !plan.position.is_specified() || (has_same_text && !shows_progress) {
            return Ok(());
        }
        let Some(actual) = self.files.read_before_replace(spec.as_str())? else { return Ok(()) };
        if text_hash(&registry::as_recorded(&plan.position, spec.as_str(), actual)) != before.text {
            return Ok(());
        }
        self.plan_edit(spec, Becomes::Blob(after.blob))?;
        if !has_same_text {
            self.session.env.notice(format!(
                "{spec} now holds the version that counts. The other stays in the log."
            ));
        }
        Ok(())
    }

    fn plan_edit(&mut self, name: &DocName, becomes: Becomes) -> Result<()> {
        let actual = self.files.read_before_replace(name.as_str())?;
        let held = actual.as_deref().map(BlobHash::of);
        self.state.pending.push(PendingEdit { name: name.clone(), held, becomes });
        Ok(())
    }

    /// Makes the edits that are still pending. If one fails, all of them stay pending, and those
    /// that were made are recognised as done the next time.
    pub fn apply_pending_edits(&mut self, log: &PlanLog, plan: &Plan) -> Result<()> {
        for edit in self.state.pending.clone() {
            self.apply_edit(log, plan, edit)?;
        }
        self.state.pending.clear();
        // A blob that seemed to be missing may have been a failure of the store.
        Ok(self.session.store.check()?)
    }

    fn apply_edit(&mut self, log: &PlanLog, plan: &Plan, edit: PendingEdit) -> Result<()> {
        let file = edit.name.as_str();
        let actual = self.files.read_before_replace(file)?;
        // Either the edit has been made already, or the author has changed the file since.
        if actual.as_deref().map(BlobHash::of) != edit.held {
            return Ok(());
        }
        match edit.becomes {
            Becomes::Blob(hash) => {
                // The checkout may have been switched since, to a branch without the event.
                if !plan.blobs.contains_key(&hash) {
                    return Ok(());
                }
                if let Some(actual) = &actual {
                    self.salvage_unless_recorded(log, plan, file, actual)?;
                }
                match log.blob(hash) {
                    Some(bytes) => self.files.write(file, &registry::as_written(plan, file, bytes))?,
                    None => self.session.env.notice(format!(
                        "Warning: {file} is left as it is, since no copy has the version that counts."
                    )),
                }
            }
            Becomes::Absent => {
                if let Some(actual) = &actual {
                    self.salvage_unless_recorded(log, plan, file, actual)?;
                    self.files.remove(file)?;
                }
            }
            Becomes::Edited(text) => {
                if text.is_empty() {
                    self.files.remove(file)?;
                } else {
                    self.files.write(file, text.as_bytes())?;
                }
            }
            // A file that has its stamp is generated again by the sync that follows.
            Becomes::Generated => self.set_stamp(file, self.files.stamp(file)),
        }
        Ok(())
    }

    fn salvage_unless_recorded(
        &self,
        log: &PlanLog,
        plan: &Plan,
        file: &str,
        actual: &[u8],
    ) -> Result<()> {
        if plan.has_recorded(&registry::as_recorded(&plan.position, file, actual.into())) {
            return Ok(());
        }
        self.salvage(log, file, actual)
    }
}
