//! `salvage/`, where bytes are made durable before their only other copy is overwritten.

use std::path::{Path, PathBuf};

use planlog_format::BlobHash;

use crate::{AfterPowerCut, Result, Store, disk};

const FOLDER: &str = "salvage";

impl Store {
    /// The folder that holds everything that was salvaged. The folder may not exist yet.
    pub fn salvage_folder(&self) -> PathBuf {
        self.directory.join(FOLDER)
    }

    /// Durably keeps the bytes of the file `name`, which is about to be overwritten, and gives the
    /// path of the copy. `owner` names the subfolder, and is usually a plan's name.
    pub fn salvage(&self, owner: &str, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let folder = self.salvage_folder().join(owner).join(BlobHash::of(bytes).short());
        let path = folder.join(Path::new(name).file_name().unwrap_or_default());
        write_durably(&self.directory, &path, bytes)?;
        Ok(path)
    }
}

/// Durably keeps the bytes of a damaged store under a name that is still free, and gives the path.
pub(crate) fn keep_damaged_store(directory: &Path, damaged: &[u8]) -> Result<PathBuf> {
    let mut number = 1;
    loop {
        let path = directory.join(FOLDER).join(format!("ledger-{number}.redb"));
        if !disk::exists(&path)? {
            write_durably(directory, &path, damaged)?;
            return Ok(path);
        }
        number += 1;
    }
}

fn write_durably(directory: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    // The temporary file is inside `salvage/`, so that `redact` finds it if it is left behind.
    let temporary = directory.join(FOLDER).join(disk::TEMPORARY);
    disk::replace(path, &[&temporary], bytes, AfterPowerCut::OldOrNew)?;
    disk::sync_names(path, directory)
}
