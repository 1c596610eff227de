//! `salvage/`, where bytes are made durable before their only other copy is overwritten.

use std::fs;
use std::path::{Path, PathBuf};

use planlog_format::BlobHash;

use crate::database::Database;
use crate::session::Rows;
use crate::{Error, Result, Store, Survives, disk, rows};

const FOLDER: &str = "salvage";
/// The byte and the bit by which redb marks a file that was not closed.
const UNCLOSED: (usize, u8) = (9, 2);

impl Store {
    pub fn salvage_folder(&self) -> PathBuf {
        self.directory.join(FOLDER)
    }

    /// Keeps bytes that are about to be overwritten, and says where.
    pub fn salvage(&self, owner: &str, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let folder = self.salvage_folder().join(owner).join(BlobHash::of(bytes).short());
        keep(&self.directory, folder.join(Path::new(name).file_name().unwrap_or_default()), bytes)
    }
}

/// Keeps the damaged store at `path`. Gives its copy, and its sound rows, since set-aside events
/// and deleted plans are in no journal. The file at `scratch` is overwritten.
pub(crate) fn store(path: &Path, scratch: &Path) -> Result<(PathBuf, Rows)> {
    let directory = path.parent().unwrap_or(path);
    let mut bytes = fs::read(path).map_err(Error::at(path))?;
    let mut names = (1..).map(|n| directory.join(FOLDER).join(format!("ledger-{n}.redb")));
    let free = names.find(|name| !name.exists()).expect("the names never run out");
    let kept = keep(directory, free, &bytes)?;

    // redb will not read an unclosed file before repairing it, nor repair a damaged one.
    bytes.get_mut(UNCLOSED.0).into_iter().for_each(|flags| *flags &= !UNCLOSED.1);
    fs::write(scratch, bytes).map_err(Error::at(scratch))?;
    match Database::reader(scratch) {
        Err(error @ Error::Io { .. }) => Err(error),
        opened => Ok((kept, opened.map(rows::rescue).unwrap_or_default())),
    }
}

fn keep(directory: &Path, path: PathBuf, bytes: &[u8]) -> Result<PathBuf> {
    // It is inside `salvage/`, so that `redact` finds one that was left behind.
    let temporary = directory.join(FOLDER).join(disk::TEMPORARY);
    disk::replace(&path, &temporary, bytes, Survives::OldOrNew)?;
    disk::sync_names(&path, directory)?;
    Ok(path)
}
