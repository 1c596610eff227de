//! The files in one folder. No name and no symbolic link leads out of it.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Survives, disk};

pub const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

/// Enough about a file to notice, without reading it, that it has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified: Option<std::time::Duration>,
    /// The inode, and the time of its last change, which no tool can set back.
    inode: (u64, i64, i64),
}

impl Stamp {
    /// Nothing if the file is missing or out of reach.
    pub fn of(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().as_ref().map(Self::from)
    }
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
    /// Where a file's new bytes are put together, if not in the folder itself.
    temporary: Option<PathBuf>,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, mounted: None, temporary: None }
    }

    /// Has files replaced by way of `temporary`, so that `git add` never meets half of one.
    pub fn with_temporary(self, temporary: PathBuf) -> Self {
        Self { temporary: Some(temporary), ..self }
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
        Stamp::of(&root.join(name))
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
        let beside = self.locate(name).0.join(disk::TEMPORARY);
        let temporaries: Vec<_> = self.temporary.iter().chain([&beside]).map(|p| &**p).collect();
        disk::replace(&self.inside(name)?, &temporaries, bytes, survives)
    }

    /// Makes a subfolder, durably all the way from `top`.
    pub fn establish(&self, subfolder: &str, top: &Path) -> Result<()> {
        let inside = self.inside(&format!("{subfolder}/file"))?;
        let folder = inside.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        disk::sync_names(folder, top)
    }

    /// The names in a subfolder, each with its stamp, in no order. A missing subfolder is empty.
    pub fn list(&self, subfolder: &str) -> Result<Vec<(String, Stamp)>> {
        let inside = self.inside(&format!("{subfolder}/file"))?;
        let folder = inside.parent().unwrap_or(&self.path);
        let is_missing = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        };
        let entries = match fs::read_dir(folder) {
            Err(error) if is_missing(&error) => return Ok(Vec::new()),
            entries => entries.map_err(Error::at(folder))?,
        };
        let mut listed = Vec::new();
        for entry in entries {
            let entry = entry.map_err(Error::at(folder))?;
            match entry.metadata() {
                Ok(metadata) => {
                    let name = entry.file_name().to_string_lossy().into_owned();
                    listed.push((name, Stamp::from(&metadata)));
                }
                // Git may be removing it at this moment.
                Err(error) if is_missing(&error) => {}
                Err(error) => return Err(Error::at(&entry.path())(error)),
            }
        }
        Ok(listed)
    }

    /// Makes all that is in the folder durable, so that no older version can come back.
    pub fn sync(&self) -> Result<()> {
        disk::sync_tree(&self.path)
    }

    /// Removes what an interrupted replacement left, which was only ever a copy.
    pub fn tidy(&self) {
        let _ = self.inside(disk::TEMPORARY).map(fs::remove_file);
        let _ = self.temporary.as_ref().map(fs::remove_file);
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
