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
    /// set back. All are zero outside Unix.
    inode: (u64, i64, i64),
}

impl Stamp {
    /// The stamp of a file, or `None` if the file is missing or out of reach. A link is not
    /// followed.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::symlink_metadata(path).ok()?;
        Some(Self::from(&metadata))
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
        let modified = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { size: metadata.len(), modified, inode }
    }
}
