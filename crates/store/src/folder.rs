//! The files in one folder. No name and no symbolic link leads out of it.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use planlog_format::BlobHash;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Survives, disk};

pub const JOURNAL: &str = ".ledger/events.jsonl";
pub const BLOBS: &str = ".ledger/blobs";
pub const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

/// Enough about a file to notice, without reading it, that it has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    pub modified: Option<std::time::Duration>,
    /// The inode, and the time of its last change, which no tool can set back.
    inode: (u64, i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = (0, 0, 0);
        let modified = metadata.modified().ok();
        let modified = modified.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        Self { size: metadata.len(), modified, inode }
    }
}

/// Names are relative, with `/` between their parts, and have been checked by their own types.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    /// A subfolder that stands for one elsewhere, which the user has named.
    mounted: Option<(&'static str, PathBuf)>,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, mounted: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn mount(&mut self, subfolder: &'static str, path: PathBuf) {
        self.mounted = Some((subfolder, path));
    }

    pub fn mounted(&self) -> Option<&Path> {
        Some(&self.mounted.as_ref()?.1)
    }

    fn locate<'n>(&self, name: &'n str) -> (&Path, &'n str) {
        let elsewhere = self.mounted.as_ref().and_then(|(subfolder, path)| {
            Some((path.as_path(), name.strip_prefix(subfolder)?.strip_prefix('/')?))
        });
        elsewhere.unwrap_or((&self.path, name))
    }

    pub fn exists(&self) -> bool {
        self.path.is_dir()
    }

    /// Nothing if the file is missing or out of reach.
    pub fn stamp(&self, name: &str) -> Option<Stamp> {
        let (root, name) = self.locate(name);
        fs::symlink_metadata(root.join(name)).ok().as_ref().map(Stamp::from)
    }

    /// Unlike [`Self::stamp`], this fails for a file that is out of reach.
    pub fn has(&self, name: &str) -> Result<bool> {
        let (root, name) = self.locate(name);
        disk::exists(&root.join(name))
    }

    /// The bytes that a replacement would displace. Of a link there are none, since renaming onto
    /// it leaves its target alone.
    pub fn displaced(&self, name: &str) -> Result<Option<Vec<u8>>> {
        match self.read(name) {
            Err(Error::Symlink(link)) if link.ends_with(self.locate(name).1) => Ok(None),
            read => read,
        }
    }

    /// Nothing if the file is missing.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_up_to(name, u64::MAX)
    }

    /// As [`Self::read`], but a file over the limit for documents is refused unread.
    pub fn read_document(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_up_to(name, MAX_DOCUMENT_BYTES)
    }

    fn read_up_to(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let path = self.inside(name)?;
        let read = match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(metadata) if metadata.is_symlink() => return Err(Error::Symlink(path)),
            Ok(metadata) if metadata.len() > limit => return Err(Error::TooLarge(path)),
            Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a plain file")),
            Ok(_) => fs::read(&path),
            Err(error) => Err(error),
        };
        read.map(Some).map_err(Error::at(&path))
    }

    /// Replaces a file in one step, and durably.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.replace(name, bytes, Survives::New)
    }

    /// As [`Self::write`], with only the syncs that the file needs.
    pub fn replace(&self, name: &str, bytes: &[u8], survives: Survives) -> Result<()> {
        let temporary = self.locate(name).0.join(disk::TEMPORARY);
        disk::replace(&self.inside(name)?, &temporary, bytes, survives)
    }

    /// Makes the journal's folder, durably all the way from `checkout`. Without it, a plan that
    /// is in the store would look deleted.
    pub fn establish(&self, checkout: &Path) -> Result<()> {
        let journal = self.inside(JOURNAL)?;
        let folder = journal.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        disk::sync_names(folder, checkout)
    }

    /// Makes all that is in the folder durable, so that no older version can come back.
    pub fn sync(&self) -> Result<()> {
        disk::sync_tree(&self.path)
    }

    /// Removes what an interrupted replacement left, which was only ever a copy.
    pub fn tidy(&self) {
        let _ = self.inside(disk::TEMPORARY).map(fs::remove_file);
    }

    /// Adds to a file that the caller knows, by its stamp, to be a plain one. It is not synced.
    pub fn append(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.inside(name)?;
        let append = || {
            let mut file = File::options().append(true).open(&path)?;
            let length = file.metadata()?.len();
            file.write_all(bytes).inspect_err(|_| drop(file.set_len(length)))
        };
        append().map_err(Error::at(&path))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.inside(name)?;
        fs::remove_file(&path).map_err(Error::at(&path))?;
        disk::sync_name(&path)
    }

    /// Nothing if the blob is missing, or is not what its name says.
    pub fn blob(&self, hash: BlobHash) -> Option<Vec<u8>> {
        let bytes = self.read_document(&Self::blob_name(hash)).ok()??;
        (BlobHash::of(&bytes) == hash).then_some(bytes)
    }

    pub fn blob_name(hash: BlobHash) -> String {
        format!("{BLOBS}/{hash}")
    }

    /// The path of `name`, once no folder on the way to it is a link.
    fn inside(&self, name: &str) -> Result<PathBuf> {
        let (root, name) = self.locate(name);
        let path = root.join(name);
        let folders = path.ancestors().skip(1).take(name.split('/').count());
        match folders.into_iter().find(|folder| folder.is_symlink()) {
            Some(link) => Err(Error::Symlink(link.into())),
            None => Ok(path),
        }
    }
}
