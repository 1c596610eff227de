//! Which files are a plan's own documents. A host's leave to edit is given for those, and no others.

use std::path::{Component, Path};

use planlog_render::{FileTable, Owner};

use super::resolve;
use crate::error::Result;
use crate::log::has_journal;
use crate::open::{Ledger, PlanStatus};

impl Ledger {
    /// Whether the file at `path` really lies below `folder` of this checkout, and is a document that
    /// an open plan's workflow names. `path` should be absolute, and need not exist.
    pub fn is_document_in(&self, folder: &str, path: &Path) -> Result<bool> {
        // After a link, programs disagree on where `..` leads.
        if path.components().any(|part| part == Component::ParentDir) {
            return Ok(false);
        }
        let path = resolve(path);
        if !path.starts_with(self.checkout().join(folder)) || !is_only_prose(&path) {
            return Ok(false);
        }
        let Some(file) = self.plan_file(&path).filter(|file| has_journal(&file.folder)) else {
            return Ok(false);
        };
        let status = self.status_even_if_locked(file.plan)?;
        Ok(status.is_open() && names_document(&status, &file.name))
    }
}

/// Whether a write to the file can only change a text. A repository's own workflow may name any file,
/// also a script or one from which an agent takes its orders.
fn is_only_prose(path: &Path) -> bool {
    const ORDERS: [&str; 4] = ["agents", "claude", "gemini", "skill"];
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_markdown = path.extension().is_some_and(|extension| extension == "md");
    #[cfg(unix)]
    if path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) > 1) {
        return false;
    }
    is_markdown && !name.split('.').next().is_some_and(|stem| ORDERS.contains(&stem))
}

fn names_document(status: &PlanStatus, name: &str) -> bool {
    let position = &status.summary.position;
    match FileTable::of(position).owner(name) {
        Owner::Generated | Owner::Shared => false,
        Owner::Both => true,
        Owner::Author => {
            let due = status.due().output;
            let of_stages = position.stages.iter().flat_map(|stage| &stage.def.documents);
            let mut documents = of_stages.chain([&position.spec_file]).chain(&due);
            documents.any(|document| document.as_str() == name)
        }
    }
}
