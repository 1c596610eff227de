//! Reads and writes the files in one folder, and follows no symbolic link out of the folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::{AfterPowerCut, Error, Result, Stamp, disk};

/// The size of the largest file that [`Folder::read_document`] reads.
pub const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

/// A folder whose files are addressed by name.
///
/// A name is relative, with `/` between its parts. The caller guarantees that no part is `..`.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    mount: Option<Mount>,
    /// Where a file's new bytes are put together. If absent, the folder itself is used.
    temporary: Option<PathBuf>,
}

/// A subfolder whose files are kept at another path, which the user has named.
#[derive(Clone, Debug)]
struct Mount {
    subfolder: &'static str,
    path: PathBuf,
}

impl Folder {
    /// The folder at `path`, which need not exist yet.
    pub fn new(path: PathBuf) -> Self {
        Self { path, mount: None, temporary: None }
    }

    /// Has files replaced by way of `temporary`, so that `git add` never meets a half-written file.
    pub fn with_temporary(self, temporary: PathBuf) -> Self {
        Self { temporary: Some(temporary), ..self }
    }

    /// Where the folder is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes the names under `subfolder` refer to files in `path`, in place of any earlier mount.
    pub fn mount(&mut self, subfolder: &'static str, path: PathBuf) {
        self.mount = Some(Mount { subfolder, path });
    }

    /// The path that was given to [`Self::mount`], if any.
    pub fn mounted(&self) -> Option<&Path> {
        Some(&self.mount.as_ref()?.path)
    }

    /// Whether there is a folder at this folder's path.
    pub fn exists(&self) -> bool {
        self.path.is_dir()
    }

    /// The stamp of a file, or `None` if the file is missing or out of reach.
    pub fn stamp(&self, name: &str) -> Option<Stamp> {
        let (root, name) = self.locate(name);
        Stamp::of(&root.join(name))
    }

    /// Whether anything has this name. Unlike [`Self::stamp`], this fails for a file that is out of
    /// reach.
    pub fn has(&self, name: &str) -> Result<bool> {
        let (root, name) = self.locate(name);
        disk::exists(&root.join(name))
    }

    /// The bytes that replacing `name` would destroy. `None` for a missing file, and also for a
    /// link, since a rename onto a link leaves the link's target alone.
    pub fn read_before_replace(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let (_, relative) = self.locate(name);
        match self.read(name) {
            Err(Error::Symlink(link)) if link.ends_with(relative) => Ok(None),
            read => read,
        }
    }

    /// The bytes of a regular file, or `None` if the file is missing.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_up_to(name, u64::MAX)
    }

    /// As [`Self::read`], but a file over the limit for documents is refused unread.
    pub fn read_document(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_up_to(name, MAX_DOCUMENT_BYTES)
    }

    fn read_up_to(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let path = self.checked_path(name)?;
        let metadata = match fs::symlink_metadata(&path) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(source) => return Err(Error::Io { path, source }),
        };
        if metadata.is_symlink() {
            return Err(Error::Symlink(path));
        }
        if metadata.len() > limit {
            return Err(Error::TooLarge(path));
        }
        if !metadata.is_file() {
            return Err(Error::Io { path, source: io::Error::other("it is not a plain file") });
        }
        fs::read(&path).map(Some).map_err(Error::at(&path))
    }

    /// Replaces a file in one step, and durably.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.replace(name, bytes, AfterPowerCut::New)
    }

    /// As [`Self::write`], with only the syncs that `survives` needs.
    pub fn replace(&self, name: &str, bytes: &[u8], survives: AfterPowerCut) -> Result<()> {
        let path = self.checked_path(name)?;
        let (root, _) = self.locate(name);
        let in_folder = root.join(disk::TEMPORARY);
        match &self.temporary {
            Some(preferred) => disk::replace(&path, &[preferred, &in_folder], bytes, survives),
            None => disk::replace(&path, &[&in_folder], bytes, survives),
        }
    }

    /// Creates a subfolder, and makes the name of each folder between `top` and the subfolder
    /// durable.
    pub fn create_subfolder(&self, subfolder: &str, top: &Path) -> Result<()> {
        let folder = &self.subfolder_path(subfolder)?;
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        disk::sync_names(folder, top)
    }

    /// The names in a subfolder, each with its stamp, in no order. A missing subfolder is empty.
    pub fn list(&self, subfolder: &str) -> Result<Vec<(String, Stamp)>> {
        let folder = &self.subfolder_path(subfolder)?;
        let entries = match fs::read_dir(folder) {
            Err(error) if disk::is_missing(&error) => return Ok(Vec::new()),
            entries => entries.map_err(Error::at(folder))?,
        };
        let mut listed = Vec::new();
        for entry in entries {
            let entry = entry.map_err(Error::at(folder))?;
            let path = entry.path();
            // On Windows an entry has its folder's copy of the metadata, which may be out of date.
            let metadata = if cfg!(windows) { path.symlink_metadata() } else { entry.metadata() };
            match metadata {
                Ok(metadata) => {
                    let name = entry.file_name().to_string_lossy().into_owned();
                    listed.push((name, Stamp::new(&path, &metadata)));
                }
                // Git may be removing the file at this moment.
                Err(error) if disk::is_missing(&error) => {}
                Err(error) => return Err(Error::at(&path)(error)),
            }
        }
        Ok(listed)
    }

    /// Makes everything in the folder durable, so that no older version of a file can come back.
    pub fn sync(&self) -> Result<()> {
        disk::sync_tree(&self.path)
    }

    /// Removes the temporary files that an interrupted replacement left. They only ever hold
    /// copies, so nothing is lost, and a failure is ignored.
    pub fn remove_temporaries(&self) {
        if let Ok(in_folder) = self.checked_path(disk::TEMPORARY) {
            let _ = fs::remove_file(in_folder);
        }
        if let Some(temporary) = &self.temporary {
            let _ = fs::remove_file(temporary);
        }
    }

    /// Appends to a file, without a sync. The caller must know from the file's stamp that the file
    /// is not a link.
    pub fn append(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.checked_path(name)?;
        append_or_undo(&path, bytes).map_err(Error::at(&path))
    }

    /// Removes a file durably. Fails if the file is missing.
    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.checked_path(name)?;
        fs::remove_file(&path).map_err(Error::at(&path))?;
        disk::sync_name(&path)
    }

    /// The folder that holds `name`, which is this folder or the mounted folder, and the rest of
    /// the name from there.
    fn locate<'n>(&self, name: &'n str) -> (&Path, &'n str) {
        if let Some(mount) = &self.mount
            && let Some(rest) = name.strip_prefix(mount.subfolder)
            && let Some(relative) = rest.strip_prefix('/')
        {
            return (&mount.path, relative);
        }
        (&self.path, name)
    }

    /// The path of `name`. Fails if this folder, or a subfolder on the way, is a link.
    fn checked_path(&self, name: &str) -> Result<PathBuf> {
        let (root, name) = self.locate(name);
        let path = root.join(name);
        for folder in path.ancestors().skip(1).take(name.split('/').count()) {
            if folder.is_symlink() {
                return Err(Error::Symlink(folder.into()));
            }
        }
        Ok(path)
    }

    /// The path of a subfolder. Fails if the subfolder, or a folder on the way, is a link.
    fn subfolder_path(&self, subfolder: &str) -> Result<PathBuf> {
        // Mounts and the check for links apply to the folders above a file, so name a file.
        let mut path = self.checked_path(&format!("{subfolder}/file"))?;
        path.pop();
        Ok(path)
    }
}

/// Appends to a file. If that fails, the part that was written is cut off again.
fn append_or_undo(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().append(true).open(path)?;
    let old_length = file.metadata()?.len();
    let written = file.write_all(bytes);
    if written.is_err() {
        // Windows does not shorten a file that is open for appending.
        let _ = File::options().write(true).open(path).and_then(|file| file.set_len(old_length));
    }
    written
}
