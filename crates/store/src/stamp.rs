//! Noticing that a file has changed, without reading the file.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// The parts of a file's metadata that change when the file does. Stamps are kept in the store, so
/// the names and types of these fields are part of the store's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    /// The file's length in bytes.
    pub size: u64,
    /// When the contents last changed, since the start of 1970. Absent if the system gives no such
    /// time, or an earlier time.
    pub modified: Option<Duration>,
    /// The inode's number, and the seconds and nanoseconds of its last change, which no tool can
    /// set back. On Windows, the file's index and its time of creation.
    inode: (u64, i64, i64),
}

impl Stamp {
    /// The stamp of a file, or `None` if the file is missing or out of reach. A link is not
    /// followed.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::symlink_metadata(path).ok()?;
        Some(Self::new(path, &metadata))
    }

    /// The stamp of the file at `path`, whose metadata the caller has already.
    pub fn new(path: &Path, metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok();
        let modified = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { size: metadata.len(), modified, inode: inode(path, metadata) }
    }
}

#[cfg(unix)]
fn inode(_: &Path, metadata: &Metadata) -> (u64, i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(windows)]
fn inode(path: &Path, metadata: &Metadata) -> (u64, i64, i64) {
    use std::os::windows::fs::MetadataExt;
    // Asking for no access opens even a file that another program holds.
    let file = crate::disk::open_any(path, 0);
    let index = file.and_then(winapi_util::file::information).map_or(0, |file| file.file_index());
    (index, metadata.creation_time().cast_signed(), 0)
}
