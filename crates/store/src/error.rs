//! The ways in which the store and a plan's folder can fail.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::upgrade::CURRENT_FORMAT;

/// The result of an operation on the store or on a folder.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation on the store or on a folder failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system refused or failed an operation on a file.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or folder that the operation was about.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// The sync that ends a commit failed, so nobody can tell whether the commit is on disk.
    #[error("{}: {source}; the write may have been stored", path.display())]
    Unconfirmed {
        /// The store's file.
        path: PathBuf,
        /// The error of the sync.
        source: io::Error,
    },
    /// The lock was still held by another command after a wait of this length.
    #[error("another planlog command has held the lock for {} seconds", .0.as_secs_f32())]
    Locked(Duration),
    /// The store's contents cannot be trusted.
    #[error("the store is damaged: {0}")]
    Damaged(#[source] Damage),
    /// The store is in a format that this program does not know, and has been left as it was.
    #[error("the store was written by a newer planlog: {0}")]
    Newer(#[source] NewerFormat),
    /// The file at this path, or a folder on the way to a file, is a symbolic link.
    #[error("{} is a symbolic link, which planlog does not follow", .0.display())]
    Symlink(PathBuf),
    /// The document at this path is over [`MAX_DOCUMENT_BYTES`](crate::MAX_DOCUMENT_BYTES).
    #[error("{} is over the limit of 16 MiB", .0.display())]
    TooLarge(PathBuf),
    /// A reader needed to write. [`Store::with`](crate::Store::with) answers this by running the
    /// command again with the write lock.
    #[error("the store is open for reading only")]
    NeedsWriter,
}

impl Error {
    /// For `map_err`: makes an [`Error::Io`] about `path`.
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}

/// The error of whichever parser could not read a row.
pub(crate) type DecodeError = Box<dyn std::error::Error + Send + Sync>;

/// How the store was found to be damaged.
#[derive(Debug, thiserror::Error)]
pub enum Damage {
    /// redb refused the file or one of its pages.
    #[error("{0}")]
    Database(#[source] Box<redb::Error>),
    /// redb panicked while it worked on the file.
    #[error("its pages cannot be read")]
    UnreadablePages,
    /// A row fails its checksum, is out of order, or cannot be decoded. Only the last of these has
    /// a source.
    #[error("a row does not match its checksum")]
    BadRow(#[source] Option<DecodeError>),
    /// An earlier operation of the same command failed, so the store takes no more.
    #[error("an earlier read or write failed")]
    EarlierFailure,
    /// The caller gave this reason to [`Store::report_damage`](crate::Store::report_damage).
    #[error("{0}")]
    Reported(String),
}

/// Which of the store's two formats is too new, with the version that was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NewerFormat {
    /// redb's format of the file.
    #[error("its file has redb's format {0}")]
    File(u8),
    /// planlog's format of the rows.
    #[error("it has format {0}, and this one knows {known}", known = CURRENT_FORMAT)]
    Rows(u8),
}
