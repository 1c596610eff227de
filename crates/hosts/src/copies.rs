//! Copies, in the store, of text that editing alone could not bring back.
//!
//! Settings may hold secrets, so a copy is made only when it is needed, and only its owner can
//! read it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::files::{self, Change, failed};
use crate::part::Part;
use crate::{Outcome, Result, Setup};

/// Keeps the original of a file whose layout would not survive installing and removing: one that
/// was empty, say, or all on one line.
pub(crate) fn keep(setup: &Setup, part: &Part, change: &Change) -> Result<()> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else { return Ok(()) };
    if part.is_in(before) || part.taken_from(after)? == change.before {
        return Ok(());
    }
    let path = place(setup, part);
    let copy = private_copy(&setup.store.join("setup"), "", before);
    copy.and_then(|copy| Ok(copy.persist(&path)?)).map(drop).map_err(failed(&path))
}

/// The kept original, if the file is still just what installing made of it.
pub(crate) fn original(setup: &Setup, part: &Part, change: &Change) -> Option<String> {
    let kept = fs::read_to_string(place(setup, part)).ok()?;
    (Some(part.added_to(&kept).ok()?) == change.before).then_some(kept)
}

pub(crate) fn discard(setup: &Setup, part: &Part, _: &Change) -> Result<()> {
    let path = place(setup, part);
    if path.exists() { files::put(setup.store, &path, None).map_err(failed(&path)) } else { Ok(()) }
}

/// Keeps a file whose planlog entry is about to go and is not this version's, since someone may
/// have edited it. Says where.
pub(crate) fn salvage(setup: &Setup, part: &Part, change: &Change) -> Result<Option<String>> {
    // Whatever the layout, installing again gives as many letters back unless something is lost.
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).count();
    let again = part.added_to(change.after.as_deref().unwrap_or_default()).unwrap_or_default();
    let is_foreign = |text: &&String| {
        part.is_in(text)
            && (part.added_to(text).ok().as_ref() != Some(text) || letters(text) > letters(&again))
    };
    let before = change.before.as_ref().filter(|_| change.outcome() != Outcome::Unchanged);
    let Some(before) = before.filter(is_foreign) else { return Ok(None) };
    let folder = setup.store.join("salvage");
    let copy = private_copy(&folder, &format!("-{}", flat_name(part)), before);
    let (_, path) = copy.and_then(|copy| Ok(copy.keep()?)).map_err(failed(&folder))?;
    let path = path.strip_prefix(setup.checkout).unwrap_or(&path).display();
    Ok(Some(format!("{} had an older or edited planlog entry. A copy is in {path}.", part.path)))
}

fn private_copy(folder: &Path, suffix: &str, text: &str) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    let mut copy = tempfile::Builder::new().prefix("setup-").suffix(suffix).tempfile_in(folder)?;
    copy.write_all(text.as_bytes())?;
    Ok(copy)
}

fn place(setup: &Setup, part: &Part) -> PathBuf {
    setup.store.join("setup").join(flat_name(part))
}

fn flat_name(part: &Part) -> String {
    part.path.trim_start_matches('.').replace('/', "-")
}
