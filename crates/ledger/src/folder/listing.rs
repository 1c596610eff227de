//! Lists the files in a plan's folder that can be recorded.

use planlog_store::MAX_DOCUMENT_BYTES;
use planlog_workflow::DocName;
use walkdir::DirEntry;

use super::PlanFolder;
use crate::env::walk;
use crate::error::Result;

/// The endings of files that editors and merge tools leave behind.
const LITTER: [&str; 6] = ["~", ".swp", ".tmp", ".orig", ".rej", "#"];

impl PlanFolder<'_> {
    /// Every file in the folder, generated ones included, that could be recorded.
    pub fn file_names(&self) -> Result<Vec<DocName>> {
        let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let mut names = Vec::new();
        for entry in walk::files(self.files.path(), is_visible) {
            let entry = entry?;
            let relative = entry.path().strip_prefix(self.files.path()).unwrap_or(entry.path());
            let parts: Option<Vec<_>> = relative.iter().map(|part| part.to_str()).collect();
            let fits = entry.metadata().is_ok_and(|m| m.is_file() && m.len() <= MAX_DOCUMENT_BYTES);
            match parts.and_then(|parts| parts.join("/").parse::<DocName>().ok()) {
                Some(name) if fits && LITTER.iter().any(|end| name.as_str().ends_with(end)) => {}
                Some(name) if fits => names.push(name),
                _ => self.session.env.notice(format!(
                    "{} is left as it is and not recorded: it is a link, is over 16 MiB, or has an unportable name.",
                    self.session.env.display(entry.path())
                )),
            }
        }
        Ok(names)
    }
}
