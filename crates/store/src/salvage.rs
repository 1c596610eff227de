//! `salvage/`, where bytes are made durable before their only other copy is overwritten.

use std::path::{Path, PathBuf};

use planlog_format::BlobHash;

use crate::{Result, Store, Survives, disk};

const FOLDER: &str = "salvage";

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

pub(crate) fn keep_store(directory: &Path, damaged: &[u8]) -> Result<PathBuf> {
    let name = |number: u32| directory.join(FOLDER).join(format!("ledger-{number}.redb"));
    let mut number = 1;
    while disk::exists(&name(number))? {
        number += 1;
    }
    keep(directory, name(number), damaged)
}

fn keep(directory: &Path, path: PathBuf, bytes: &[u8]) -> Result<PathBuf> {
    // It is inside `salvage/`, so that `redact` finds one that was left behind.
    let temporary = directory.join(FOLDER).join(disk::TEMPORARY);
    disk::replace(&path, &[&temporary], bytes, Survives::OldOrNew)?;
    disk::sync_names(&path, directory)?;
    Ok(path)
}
