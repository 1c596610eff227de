//! Reading and replacing files, inside the checkout only.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::FileOutcome;
use crate::error::{Error, NotText, Result};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// A file's text now, and the text that the file is to have.
pub(crate) struct FileEdit {
    /// The file's path with links resolved, so that writing the file keeps the links.
    pub path: PathBuf,
    /// Whether the name that the host reads is itself a link.
    is_linked: bool,
    /// Absent if the file does not exist.
    pub before: Option<String>,
    /// Absent if the file should not exist.
    pub after: Option<String>,
}

impl FileEdit {
    /// Reads a file of the checkout, and gives an edit that so far changes nothing.
    pub fn read(checkout: &Path, name: &'static str) -> Result<Self> {
        let path = resolve(checkout, name)?;
        let before = read_text(&path, name)?;
        let is_linked = checkout.join(name).is_symlink();
        Ok(Self { path, is_linked, after: before.clone(), before })
    }

    pub fn outcome(&self) -> FileOutcome {
        match (self.before.as_deref(), self.text_to_write()) {
            (None, None) => FileOutcome::Unchanged,
            (None, Some(_)) => FileOutcome::Created,
            (Some(_), None) => FileOutcome::Deleted,
            (Some(before), Some(after)) if before == after => FileOutcome::Unchanged,
            (Some(_), Some(_)) => FileOutcome::Updated,
        }
    }

    /// `None` if the file is to be deleted.
    fn text_to_write(&self) -> Option<&str> {
        // A link's target is emptied instead of deleted, or the link would dangle.
        if self.after.is_none() && self.is_linked {
            return Some("");
        }
        self.after.as_deref()
    }
}

/// The text at `path`, or `None` if nothing is there. Errors call the file `name`.
fn read_text(path: &Path, name: &'static str) -> Result<Option<String>> {
    let not_text = |source| Error::NotText { name, source };
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(found) if !found.is_file() => return Err(not_text(NotText::NotFile)),
        Ok(found) if found.len() > MAX_FILE_BYTES => return Err(not_text(NotText::TooLarge)),
        // If the file is out of reach, the read reports that.
        _ => {}
    }
    let bytes = fs::read(path).map_err(Error::at(path))?;
    String::from_utf8(bytes).map(Some).map_err(|error| not_text(NotText::Encoding(error)))
}

/// Where a file of the checkout really is. Fails if a link on the way dangles, leads out of the
/// checkout, or leads into `.git`.
pub(crate) fn resolve(checkout: &Path, name: &str) -> Result<PathBuf> {
    let mut path = checkout.to_owned();
    for component in name.split('/') {
        path.push(component);
        if !path.is_symlink() {
            continue;
        }
        match planlog_store::real_path(&path) {
            Ok(target) if is_in_working_tree(checkout, &target) => path = target,
            _ => {
                let link = path.strip_prefix(checkout).unwrap_or(&path);
                return Err(Error::LinkLeadsOut(link.into()));
            }
        }
    }
    Ok(path)
}

fn is_in_working_tree(checkout: &Path, path: &Path) -> bool {
    path.starts_with(checkout) && !path.starts_with(checkout.join(".git"))
}

/// Makes all of the edits. If an edit fails, the earlier edits are undone as far as possible.
pub(crate) fn apply<'a>(checkout: &Path, edits: impl Iterator<Item = &'a FileEdit>) -> Result<()> {
    let mut done: Vec<&FileEdit> = Vec::new();
    for edit in edits.filter(|edit| edit.outcome() != FileOutcome::Unchanged) {
        if let Err(error) = replace_or_delete(checkout, &edit.path, edit.text_to_write()) {
            for earlier in done {
                let _ = replace_or_delete(checkout, &earlier.path, earlier.before.as_deref());
            }
            return Err(error);
        }
        done.push(edit);
    }
    Ok(())
}

fn replace_or_delete(checkout: &Path, path: &Path, text: Option<&str>) -> Result<()> {
    match text {
        Some(text) => Ok(planlog_store::replace_without_lock(path, text.as_bytes())?),
        None => delete(checkout, path),
    }
}

/// Deletes a file, and each folder below `root` that is then empty.
pub(crate) fn delete(root: &Path, path: &Path) -> Result<()> {
    fs::remove_file(path).map_err(Error::at(path))?;
    for folder in path.ancestors().skip(1) {
        // `remove_dir` refuses a folder that holds anything.
        if folder == root || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
