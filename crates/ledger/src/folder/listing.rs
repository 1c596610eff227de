//! Lists the files in a plan's folder that can be recorded.

use std::ffi::OsStr;

use planlog_store::MAX_DOCUMENT_BYTES;
use planlog_workflow::DocName;
use walkdir::DirEntry;

use super::PlanFolder;
use crate::env::walk;
use crate::error::Result;

/// The endings of files that editors and merge tools leave behind.
const LITTER: [&str; 6] = ["~", ".swp", ".tmp", ".orig", ".rej", "#"];

impl PlanFolder<'_> {
    /// The files that could be recorded, generated ones included. Hidden files and editors' litter
    /// are left out in silence, and any other file that cannot be recorded is named in a notice.
    pub fn file_names(&self) -> Result<Vec<DocName>> {
        let env = self.session.env;
        let mut names = Vec::new();
        for entry in walk::files(self.files.path(), is_visible) {
            let entry = entry?;
            let Some(name) = self.recordable_name(&entry) else {
                env.notice(format!(
                    "{} is left as it is and not recorded: it is a link, is over 16 MiB, or has an unportable name.",
                    env.display(entry.path())
                ));
                continue;
            };
            if !is_litter(&name) {
                names.push(name);
            }
        }
        Ok(names)
    }

    /// The name of a plain file that is within the size limit and has a portable path.
    fn recordable_name(&self, entry: &DirEntry) -> Option<DocName> {
        let metadata = entry.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_DOCUMENT_BYTES {
            return None;
        }
        let relative = entry.path().strip_prefix(self.files.path()).unwrap_or(entry.path());
        let parts: Vec<_> = relative.iter().map(OsStr::to_str).collect::<Option<_>>()?;
        parts.join("/").parse().ok()
    }
}

fn is_visible(entry: &DirEntry) -> bool {
    !entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn is_litter(name: &DocName) -> bool {
    LITTER.iter().any(|ending| name.as_str().ends_with(ending))
}
