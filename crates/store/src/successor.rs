//! Giving the store a new file: the first, one without redacted bytes, or one after damage.
//!
//! The new file is whole and durable before it takes the store's name, in one step.

use std::fs;
use std::path::{Path, PathBuf};

use crate::backend::mark_closed;
use crate::database::Database;
use crate::{Error, Folder, Result, Survives, disk, rows, salvage};

pub(crate) const FILE: &str = "ledger.redb";
const SUCCESSOR: &str = "rewritten.redb";
/// Keeps the folder out of git. It is written once the name of the store's file is durable, so
/// that the writer after a killed one knows whether that is still to do.
const IGNORE: &str = ".gitignore";

/// Keys with their values.
pub(crate) type Rows = Vec<(Vec<u8>, Vec<u8>)>;

pub(crate) fn replace(directory: &Path, rows: Rows) -> Result<Database> {
    write_successor(directory, rows)?;
    succeed(directory)
}

/// Also says where the damaged file is kept. Lost events and deleted plans are in no
/// journal, so its sound rows start the new one.
pub(crate) fn replace_damaged(directory: &Path) -> Result<(PathBuf, Database)> {
    let path = directory.join(FILE);
    let damaged = fs::read(&path).map_err(Error::at(&path))?;
    write_successor(directory, sound_rows(damaged.clone(), &directory.join(SUCCESSOR))?)?;
    Ok((salvage::keep_store(directory, &damaged)?, succeed(directory)?))
}

/// redb will neither read an unclosed file before repairing it, nor repair a damaged one. So this
/// reads a copy at `scratch` that is marked as closed.
fn sound_rows(mut damaged: Vec<u8>, scratch: &Path) -> Result<Rows> {
    mark_closed(&mut damaged);
    fs::write(scratch, damaged).map_err(Error::at(scratch))?;
    match Database::reader(scratch) {
        Err(error @ Error::Io { .. }) => Err(error),
        opened => opened.map_or(Ok(Rows::new()), rows::rescue),
    }
}

fn write_successor(directory: &Path, rows: Rows) -> Result<()> {
    let successor = directory.join(SUCCESSOR);
    let _ = fs::remove_file(&successor);
    let mut database = Database::writer(&successor, false)?;
    disk::plain_file(&directory.join(FILE)).iter().for_each(|old| disk::keep_mode(old, &successor));
    database.put(rows)?;
    database.commit(true)
}

fn succeed(directory: &Path) -> Result<Database> {
    let [path, successor, ignore] = [FILE, SUCCESSOR, IGNORE].map(|name| directory.join(name));
    if ignore.exists() {
        fs::remove_file(&ignore).map_err(Error::at(&ignore))?;
    }
    fs::rename(successor, &path).map_err(Error::at(&path))?;
    settle(directory)?;
    Database::writer(&path, false)
}

/// Makes the name of the store's file as durable as its contents will be.
pub(crate) fn settle(directory: &Path) -> Result<()> {
    if directory.join(IGNORE).exists() {
        return Ok(());
    }
    disk::sync_names(&directory.join(FILE), directory.parent().unwrap_or(directory))?;
    Folder::new(directory.into()).replace(IGNORE, b"*\n", Survives::OldOrNew)
}
