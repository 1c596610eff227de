//! What capture remembers from one event of a host to the next. It is kept in small files beside the
//! store, and holds none of a plan's text. If one cannot be written or read, less is recorded at
//! once, and the next write to the plan catches up.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use planlog_format::{BlobHash, EventId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Capture;
use crate::integrations::binding_path;
use crate::open::PlanStatus;

/// One plan, and not a later one of the same name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct PlanRef {
    pub name: String,
    pub origin: EventId,
}

/// The checklist that a conversation has worked on last.
#[derive(Serialize, Deserialize)]
pub(super) struct ConversationNote {
    pub plan: PlanRef,
    /// The turn in which the plan was approved, until a turn has ended.
    pub approved_in: Option<String>,
}

/// How a host's own copy of a plan stood when it was last taken in.
#[derive(Serialize, Deserialize)]
pub(super) struct CopyNote {
    pub plan: PlanRef,
    /// The hash of the text that the copy and the plan last had in common, without its ticks.
    pub text: BlobHash,
    /// What stood in each task's boxes, by the task's id.
    pub marks: BTreeMap<String, String>,
}

impl PlanRef {
    pub fn to(status: &PlanStatus) -> Self {
        Self { name: status.name.to_string(), origin: status.summary.position.origin }
    }
}

impl Capture<'_> {
    pub(super) fn note(&self) -> Option<ConversationNote> {
        read(&self.note_path())
    }

    pub(super) fn put_note(&self, note: &ConversationNote) {
        write(&self.note_path(), note);
    }

    /// Makes a plan the conversation's. `approved_in` is present if it has just been approved.
    pub(super) fn take_up(&self, status: &PlanStatus, approved_in: Option<&str>) {
        let plan = PlanRef::to(status);
        // The turn of an approval stays that plan's, whichever other list is edited in it.
        let gives_way = |note: ConversationNote| note.plan != plan && note.approved_in.is_none();
        if approved_in.is_some() || self.note().is_none_or(gives_way) {
            self.put_note(&ConversationNote { plan, approved_in: approved_in.map(String::from) });
        }
    }

    pub(super) fn copy_note(&self, copy: &Path) -> Option<CopyNote> {
        read(&self.copy_note_path(copy))
    }

    pub(super) fn put_copy_note(&self, copy: &Path, note: &CopyNote) {
        write(&self.copy_note_path(copy), note);
    }

    pub(super) fn forget_copy(&self, copy: &Path) {
        let _ = fs::remove_file(self.copy_note_path(copy));
    }

    fn note_path(&self) -> PathBuf {
        binding_path(&self.ledger.env, self.conversation).with_extension("checklist")
    }

    /// It goes by the copy's path, since a conversation that is taken up again may get a new id.
    fn copy_note_path(&self, copy: &Path) -> PathBuf {
        binding_path(&self.ledger.env, &copy.to_string_lossy()).with_extension("copy")
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn write(path: &Path, note: &impl Serialize) {
    let bytes = serde_json::to_vec(note).expect("a note serialises");
    let _ = path.parent().map(fs::create_dir_all);
    let _ = planlog_store::replace_without_lock(path, &bytes);
}
