//! Gives the store a new file: at first use, after a redaction or an upgrade, or after damage.
//!
//! The new file, called the successor, is whole and durable before it takes the store's name in
//! one step.

use std::fs;
use std::path::{Path, PathBuf};

use crate::backend::mark_closed;
use crate::database::{Database, Durability, PageCheck, Row};
use crate::{AfterPowerCut, Error, Folder, Result, disk, rows, salvage};

pub(crate) const STORE_FILE: &str = "ledger.redb";
const SUCCESSOR_FILE: &str = "rewritten.redb";
/// Keeps the store's folder out of git, and also serves as a marker. This file is written only once
/// the name of the store's file is durable, so after a kill the next writer knows whether to sync.
const IGNORE_FILE: &str = ".gitignore";

/// A new store that has taken the place of a damaged store.
pub(crate) struct Recovered {
    pub database: Database,
    /// Where the damaged file is kept.
    pub damaged_copy: PathBuf,
}

/// Gives the store in `directory` a file that holds only `rows`, and opens that file for writing.
pub(crate) fn replace(directory: &Path, rows: Vec<Row>) -> Result<Database> {
    write_successor(directory, rows)?;
    install_successor(directory)
}

/// Replaces a damaged store. Lost events and deleted plans are in no journal, so the new file
/// starts with every sound row of the damaged file.
///
/// The damaged file stays in place until its copy and its successor are both durable.
pub(crate) fn replace_damaged(directory: &Path) -> Result<Recovered> {
    let path = directory.join(STORE_FILE);
    let damaged = fs::read(&path).map_err(Error::at(&path))?;
    let rows = sound_rows(damaged.clone(), &directory.join(SUCCESSOR_FILE))?;
    write_successor(directory, rows)?;
    let damaged_copy = salvage::keep_damaged_store(directory, &damaged)?;
    let database = install_successor(directory)?;
    Ok(Recovered { database, damaged_copy })
}

/// redb will neither read an unclosed file before repairing it, nor repair a damaged file. So this
/// reads a copy at `scratch` that is marked as closed.
fn sound_rows(mut damaged: Vec<u8>, scratch: &Path) -> Result<Vec<Row>> {
    mark_closed(&mut damaged);
    fs::write(scratch, damaged).map_err(Error::at(scratch))?;
    match Database::reader(scratch) {
        Ok(database) => rows::rescue(database),
        // A failing disk says nothing about the rows, so they must not be given up.
        Err(error @ Error::Io { .. }) => Err(error),
        Err(_) => Ok(Vec::new()),
    }
}

fn write_successor(directory: &Path, rows: Vec<Row>) -> Result<()> {
    let successor = directory.join(SUCCESSOR_FILE);
    let _ = fs::remove_file(&successor);
    let mut database = Database::writer(&successor, PageCheck::IfLeftOpen)?;
    if let Some(old) = disk::plain_file(&directory.join(STORE_FILE)) {
        disk::keep_mode(&old, &successor);
    }
    database.put(rows)?;
    database.commit(Durability::Synced)
}

fn install_successor(directory: &Path) -> Result<Database> {
    let marker = directory.join(IGNORE_FILE);
    if marker.exists() {
        fs::remove_file(&marker).map_err(Error::at(&marker))?;
    }
    let path = directory.join(STORE_FILE);
    fs::rename(directory.join(SUCCESSOR_FILE), &path).map_err(Error::at(&path))?;
    make_name_durable(directory)?;
    Database::writer(&path, PageCheck::IfLeftOpen)
}

/// Makes the name of the store's file durable, unless the marker says that this has been done.
pub(crate) fn make_name_durable(directory: &Path) -> Result<()> {
    if directory.join(IGNORE_FILE).exists() {
        return Ok(());
    }
    disk::sync_names(&directory.join(STORE_FILE), directory.parent().unwrap_or(directory))?;
    Folder::new(directory.into()).replace(IGNORE_FILE, b"*\n", AfterPowerCut::OldOrNew)
}
