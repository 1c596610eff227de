//! Copies a plan's folder from elsewhere into the checkout, before that folder is imported.

use std::fs;
use std::path::Path;

use planlog_format::BlobHash;
use planlog_store::Folder;
use planlog_workflow::Code;

use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::{repo, walk};
use crate::error::{Error, Result};
use crate::folder::GITIGNORE;
use crate::log::blob_in_files;
use crate::name::PlanName;

/// Copies the files of `source` that `target` lacks, so an interrupted copy can be run again. No
/// file is overwritten: if `target` has a different file of the same name, nothing is copied.
pub(super) fn copy_in(
    source: &Path,
    target: &Folder,
    name: &PlanName,
    writer: &Writer,
) -> Result<()> {
    let missing = missing_files(source, target, name)?;
    // The folder's own ignore file is copied first, since git must see it to judge the copy.
    let ignore_file = missing.iter().find(|(file, _)| file == GITIGNORE);
    if let Some((file, bytes)) = ignore_file {
        target.write(file, bytes)?;
    }
    let file_names: Vec<_> = missing.iter().map(|(file, _)| file.as_str()).collect();
    if !writer.shares_ignored
        && let Err(refusal) = check_stays_ignored(source, target, &file_names)
    {
        if ignore_file.is_some() {
            target.remove(GITIGNORE)?;
            // This fails, as it should, if the folder holds anything else.
            let _ = fs::remove_dir(target.path());
        }
        return Err(refusal);
    }
    for (file, bytes) in &missing {
        target.write(file, bytes)?;
    }
    Ok(())
}

/// The name and bytes of each file in `source` that `target` lacks. A file of `target` may differ
/// only if its journal has recorded the source's bytes, as after an earlier import.
fn missing_files(
    source: &Path,
    target: &Folder,
    name: &PlanName,
) -> Result<Vec<(String, Vec<u8>)>> {
    let mut missing = Vec::new();
    for entry in walk::files(source, walk::is_plain) {
        let entry = entry?;
        let file = walk::name(source, entry.path());
        let bytes = fs::read(entry.path()).map_err(Error::io(entry.path()))?;
        let Some(existing) = target.read(&file)? else {
            missing.push((file, bytes));
            continue;
        };
        if existing != bytes && blob_in_files(target, BlobHash::of(&bytes)).is_none() {
            let message = format!("this checkout already has a {name}, with a different {file}");
            let hint = "Give one of the two folders another name, then import it again.";
            return Err(Error::new(Code::Exists, message, hint));
        }
    }
    Ok(missing)
}

/// Refuses to copy a file that git ignores to a place where git would track it.
fn check_stays_ignored(source: &Path, target: &Folder, files: &[&str]) -> Result<()> {
    let ignored = Git::at(source).ignored(files.iter().copied())?;
    if ignored.is_empty() || !repo::is_in_work_tree(target.path()) {
        return Ok(());
    }
    let still_ignored = Git::at(target.path()).ignored(ignored.iter().map(String::as_str))?;
    let Some(exposed) = ignored.difference(&still_ignored).min() else { return Ok(()) };
    let message =
        format!("git ignores {}, but would track its copy", source.join(exposed).display());
    let hint = "If that is meant, run the command again with `--share-ignored`.";
    Err(Error::new(Code::NotAllowed, message, hint))
}
