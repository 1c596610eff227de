//! Copies, in the store's folder, of text that editing alone could not bring back.
//!
//! Settings may hold secrets, so a copy is made only when it is needed, and only its owner can
//! read it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::files::{self, FileEdit};
use crate::part::Part;
use crate::{FileOutcome, Setup};

const ORIGINALS_FOLDER: &str = "setup";
const SALVAGE_FOLDER: &str = "salvage";

/// Keeps the original of a file whose layout would not survive installing and removing, such as a
/// file that was empty or all on one line.
pub(crate) fn keep_original(setup: &Setup, part: &Part, edit: &FileEdit) -> Result<()> {
    let (Some(before), Some(after)) = (&edit.before, &edit.after) else { return Ok(()) };
    if part.is_in(before) {
        // This text comes from an earlier installation, so it is not the original.
        return Ok(());
    }
    let after_removal = part.taken_from(after)?;
    if after_removal.as_ref() == Some(before) {
        return Ok(());
    }
    let path = original_path(setup, part);
    let folder = setup.store.join(ORIGINALS_FOLDER);
    let copy = private_copy(&folder, "", before).map_err(Error::at(&path))?;
    copy.persist(&path).map_err(io::Error::from).map_err(Error::at(&path))?;
    Ok(())
}

/// The kept original of a file, if `installed` is still exactly what installing made of that
/// original. Otherwise someone has edited the file since, and the original would undo their edit.
pub(crate) fn original(setup: &Setup, part: &Part, installed: &str) -> Option<String> {
    let original = fs::read_to_string(original_path(setup, part)).ok()?;
    let expected = part.added_to(&original).ok()?;
    if expected == installed { Some(original) } else { None }
}

pub(crate) fn discard_original(setup: &Setup, part: &Part) -> Result<()> {
    let path = original_path(setup, part);
    if path.exists() {
        files::delete(&setup.store, &path)?;
    }
    Ok(())
}

/// Copies a file if the edit might lose something that a person wrote in planlog's part. Gives a
/// warning that says where the copy is.
pub(crate) fn salvage(setup: &Setup, part: &Part, edit: &FileEdit) -> Result<Option<String>> {
    let Some(before) = &edit.before else { return Ok(None) };
    let after = edit.after.as_deref().unwrap_or_default();
    if edit.outcome() == FileOutcome::Unchanged || !may_lose_text(part, before, after) {
        return Ok(None);
    }
    let folder = setup.store.join(SALVAGE_FOLDER);
    let suffix = format!("-{}", flat_name(part));
    let copy = private_copy(&folder, &suffix, before).map_err(Error::at(&folder))?;
    let (_, path) = copy.keep().map_err(io::Error::from).map_err(Error::at(&folder))?;
    let path = setup.display(&path);
    Ok(Some(format!("{} had an older or edited planlog entry. A copy is in {path}.", part.path)))
}

/// Whether `before` holds a version of the part that installing again could not bring back.
fn may_lose_text(part: &Part, before: &str, after: &str) -> bool {
    if !part.is_in(before) {
        return false;
    }
    let is_up_to_date = part.added_to(before).is_ok_and(|updated| updated == before);
    if !is_up_to_date {
        return true;
    }
    // An entry that is up to date may still hold a person's comments or extra fields. Whatever the
    // layout, installing again gives as many letters back unless such text was lost.
    let reinstalled = part.added_to(after).unwrap_or_default();
    count_letters(before) > count_letters(&reinstalled)
}

fn count_letters(text: &str) -> usize {
    text.chars().filter(|character| character.is_alphanumeric()).count()
}

/// A new file that only its owner can read.
fn private_copy(folder: &Path, suffix: &str, text: &str) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    let mut copy = tempfile::Builder::new().prefix("setup-").suffix(suffix).tempfile_in(folder)?;
    copy.write_all(text.as_bytes())?;
    Ok(copy)
}

fn original_path(setup: &Setup, part: &Part) -> PathBuf {
    setup.store.join(ORIGINALS_FOLDER).join(flat_name(part))
}

/// The part's path as the name of one file that is not hidden.
fn flat_name(part: &Part) -> String {
    part.path.trim_start_matches('.').replace('/', "-")
}
