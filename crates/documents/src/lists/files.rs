//! Chooses the files that a task owns, among the paths in its text.

use std::collections::HashSet;

use planlog_workflow::Likeness;

use super::Omissions;
use super::entry::Detail;
use crate::units::{self, FileList};

/// The endings by which a name with no folder is told from code such as `path.join`.
const EXTENSIONS: &str = "c cc cfg conf cpp cs css csv dart ex exs go gradle h hpp html ini java js \
    json jsx kt lock lua md mdx mjs mod nix php proto ps1 py rb rs rst scss sh sql sum svelte swift \
    tf toml ts tsx txt vue xml yaml yml zig";
/// The documents beside a list, which its tasks cite and do not change.
const PLAN_DOCUMENTS: &[&str] = &[
    "spec.md",
    "plan.md",
    "tasks.md",
    "research.md",
    "data-model.md",
    "quickstart.md",
    "proposal.md",
    "design.md",
    "requirements.md",
];

/// The files on the lines of a `Files` field.
pub fn listed<'d, 'a: 'd>(
    details: impl Iterator<Item = &'d Detail<'a>>,
    omissions: &mut Omissions<'a>,
) -> Vec<String> {
    let mut files = Vec::new();
    for Detail { line, source, .. } in details {
        // The Markdown is read, since backticks say where a path with spaces ends.
        let list = FileList::read(source);
        if list.has_unread {
            omissions.add(*line, Likeness::File);
        }
        files.extend(list.paths);
    }
    let mut seen = HashSet::new();
    files.retain(|path| seen.insert(path.clone()));
    files
}

/// The files that a task's words mention. A folder is left out, since it is mostly the place of
/// some file and not the task's own.
pub fn mentioned<'t>(texts: impl Iterator<Item = &'t str>) -> Vec<String> {
    let mut files = units::paths_in_prose(texts.map(String::from));
    files.retain(|path| if path.contains('/') { !path.ends_with('/') } else { is_file_name(path) });
    files
}

fn is_file_name(name: &str) -> bool {
    let Some((stem, extension)) = name.rsplit_once('.') else { return true };
    let is_known = EXTENSIONS.split(' ').any(|known| known == extension);
    // `.gitignore` is a file, and `.ts` only a kind of file.
    let is_file = if stem.is_empty() { !is_known } else { is_known };
    is_file && !name.contains('*') && !PLAN_DOCUMENTS.contains(&name)
}
