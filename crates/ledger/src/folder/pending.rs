//! Documents that an event replaces or removes: by a reply, a regression, an undo, an issue or a
//! discussion.
//!
//! One that was left as it is would pass for its author's next edit. So what each must become is
//! committed with the event, and a write that ends early leaves the rest to the next.

use planlog_format::BlobHash;
use planlog_workflow::{Action, DocName, Event, Plan, Version};
use serde::{Deserialize, Serialize};

use super::PlanFolder;
use crate::error::Result;
use crate::log::PlanLog;
use crate::text::input::text_hash;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PendingEdit {
    name: DocName,
    /// What the file held. If it holds anything else, it is done, or has been edited since.
    held: Option<BlobHash>,
    becomes: Becomes,
}

#[derive(Clone, Serialize, Deserialize)]
enum Becomes {
    Blob(BlobHash),
    Absent,
    /// What it held, with a passage added or taken out. If nothing is left, it goes.
    Edited(String),
    /// Generated again, like a file that still has its stamp.
    Generated,
}

impl PlanFolder<'_> {
    /// Notes the edits that `events` call for. They took the settled spec from `settled` to that
    /// of `plan`.
    pub fn plan_edits(
        &mut self,
        plan: &Plan,
        events: &[Event],
        settled: Option<Version>,
    ) -> Result<()> {
        // A file that others edit is merged with what it holds, unless it still has its stamp.
        for file in self.table.layout.own_files {
            if file.is_rewritten_by_others() && self.is_untouched(file.name) {
                self.plan_edit(&DocName::known(file.name), Becomes::Generated)?;
            }
        }
        for action in events.iter().filter_map(Event::action) {
            if let Action::Replied { documents, .. } = action {
                for (name, new) in documents {
                    self.plan_edit(name, Becomes::Blob(new.blob))?;
                }
            }
            for name in action.regression().into_iter().flat_map(|made| &made.discarded) {
                self.plan_edit(name, Becomes::Absent)?;
            }
            if action.revises_history() {
                self.follow_spec(settled, plan)?;
            }
        }
        Ok(())
    }

    /// Notes that a document is to hold `text`, or to go if that is empty. `text` must have all
    /// that the author wrote there.
    pub fn plan_new_text(&mut self, name: &DocName, text: String) -> Result<()> {
        self.plan_edit(name, Becomes::Edited(text))
    }

    /// After an undo or a redo, a spec that was as settled becomes what is settled now.
    fn follow_spec(&mut self, was: Option<Version>, plan: &Plan) -> Result<()> {
        let spec = &plan.position.spec_file;
        self.set_stamp(spec.as_str(), None);
        let (Some(was), Some(is)) = (was, plan.spec.settled) else { return Ok(()) };
        if !plan.position.is_specified() || was.text == is.text {
            return Ok(());
        }
        if self
            .files
            .read_before_replace(spec.as_str())?
            .is_some_and(|bytes| text_hash(&bytes) == was.text)
        {
            self.plan_edit(spec, Becomes::Blob(is.blob))?;
            self.session.env.notice(format!(
                "{spec} now holds the version that counts. The other stays in the log."
            ));
        }
        Ok(())
    }

    fn plan_edit(&mut self, name: &DocName, becomes: Becomes) -> Result<()> {
        let held = self.files.read_before_replace(name.as_str())?.as_deref().map(BlobHash::of);
        self.state.pending.push(PendingEdit { name: name.clone(), held, becomes });
        Ok(())
    }

    /// Makes the edits that are still pending, keeping any bytes that are not recorded.
    pub fn apply_pending_edits(&mut self, log: &PlanLog, plan: &Plan) -> Result<()> {
        for PendingEdit { name, held, becomes } in self.state.pending.clone() {
            let (old, file) = (self.files.read_before_replace(name.as_str())?, name.as_str());
            if old.as_deref().map(BlobHash::of) != held {
                continue;
            }
            let unrecorded = old.filter(|old| !plan.has_recorded(old));
            let keep = || unrecorded.iter().try_for_each(|old| self.keep(log, file, old));
            match becomes {
                // The branch may have been switched since, to one without the event.
                Becomes::Blob(new) if !plan.blobs.contains_key(&new) => {}
                Becomes::Blob(new) => {
                    keep()?;
                    if let Some(bytes) = log.blob(new) {
                        self.files.write(file, &bytes)?;
                    }
                }
                Becomes::Absent if held.is_none() => {}
                Becomes::Absent => {
                    keep()?;
                    self.files.remove(file)?;
                }
                Becomes::Edited(text) if text.is_empty() => self.files.remove(file)?,
                Becomes::Edited(text) => self.files.write(file, text.as_bytes())?,
                Becomes::Generated => self.set_stamp(file, self.files.stamp(file)),
            }
        }
        self.state.pending.clear();
        Ok(self.session.store.check()?)
    }
}
