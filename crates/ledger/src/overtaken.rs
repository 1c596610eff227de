//! Documents that an event replaces or removes: by a reply, a regression, an undo, an issue or a
//! discussion.
//!
//! One that was left as it is would pass for its author's next edit. So what each must become is
//! committed with the event, and a write that ends early leaves the rest to the next.

use planlog_format::BlobHash;
use planlog_render::shipyard::File;
use planlog_workflow::{Action, DocName, Event, Plan, Version};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::facts::text_hash;
use crate::open::Open;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Overtaken {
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

impl Open<'_, '_> {
    /// Notes what `events` overtake. They took the settled spec from `was` to that of `plan`.
    pub fn note_overtaken(
        &mut self,
        plan: &Plan,
        events: &[Event],
        was: Option<Version>,
    ) -> Result<()> {
        let issues = File::Issues.name();
        if self.is_untouched(issues) {
            self.overtake(&DocName::known(issues), Becomes::Generated)?;
        }
        for action in events.iter().filter_map(Event::action) {
            if let Action::Replied { documents, .. } = action {
                documents
                    .iter()
                    .try_for_each(|(name, new)| self.overtake(name, Becomes::Blob(new.blob)))?;
            }
            let mut discarded = action.regression().into_iter().flat_map(|made| &made.discarded);
            discarded.try_for_each(|name| self.overtake(name, Becomes::Absent))?;
            if action.revises_history() {
                self.follow_spec(was, plan)?;
            }
        }
        if let Some(event) = events.last().filter(|_| plan.phases.is_some())
            && let Some((name, text)) = self.context_after(event)?
        {
            self.overtake(&name, Becomes::Edited(text))?;
        }
        Ok(())
    }

    /// After an undo or a redo, a spec that was as settled becomes what is settled now.
    fn follow_spec(&mut self, was: Option<Version>, plan: &Plan) -> Result<()> {
        let spec = &plan.position.spec_file;
        self.cache.files.stamps.remove(spec.as_str());
        let is = plan.spec.settled.filter(|_| plan.position.is_specified());
        if let Some((was, is)) = was.zip(is).filter(|(was, is)| was.text != is.text)
            && self
                .folder
                .displaced(spec.as_str())?
                .is_some_and(|bytes| text_hash(&bytes) == was.text)
        {
            self.overtake(spec, Becomes::Blob(is.blob))?;
            self.session.ledger.notice(format!(
                "{spec} now holds the version that counts. The other stays in the log."
            ));
        }
        Ok(())
    }

    fn overtake(&mut self, name: &DocName, becomes: Becomes) -> Result<()> {
        let held = self.folder.displaced(name.as_str())?.as_deref().map(BlobHash::of);
        self.cache.files.overtaken.push(Overtaken { name: name.clone(), held, becomes });
        Ok(())
    }

    /// Replaces or removes the overtaken documents, keeping any bytes that are not recorded.
    pub fn catch_up(&mut self, plan: &Plan) -> Result<()> {
        for Overtaken { name, held, becomes } in self.cache.files.overtaken.clone() {
            let (old, file) = (self.folder.displaced(name.as_str())?, name.as_str());
            if old.as_deref().map(BlobHash::of) != held {
                continue;
            }
            let unrecorded = old.filter(|old| !plan.has_recorded(old));
            let keep = || unrecorded.iter().try_for_each(|old| self.keep(file, old));
            match becomes {
                Becomes::Blob(new) => {
                    keep()?;
                    self.blob(new).iter().try_for_each(|new| self.folder.write(file, new))?;
                }
                Becomes::Absent if held.is_none() => {}
                Becomes::Absent => keep().and_then(|()| Ok(self.folder.remove(file)?))?,
                Becomes::Edited(text) if text.is_empty() => self.folder.remove(file)?,
                Becomes::Edited(text) => self.folder.write(file, text.as_bytes())?,
                Becomes::Generated => self.restamp(file),
            }
        }
        self.cache.files.overtaken.clear();
        Ok(self.session.store().check()?)
    }
}
