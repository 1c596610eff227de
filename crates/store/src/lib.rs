//! The two copies of every event: the redb [`Store`], and the journal in a plan's [`Folder`].
//!
//! This crate keeps bytes safe. It does not know what they mean, or which events count.

mod backend;
mod database;
mod disk;
mod folder;
mod lock;
mod rows;
mod salvage;
mod store;
mod successor;
mod upgrade;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use disk::{Survives, TEMPORARY, replace};
pub use folder::{Folder, MAX_DOCUMENT_BYTES, Stamp};
pub use lock::is_waiting_for_lock;
pub use rows::{EventRow, Memo, Place, Slot};
pub use store::{Access, Store};
pub use upgrade::{Inherited, OLD_SEGMENT};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{}: {source}; the write may have been stored", path.display())]
    Unconfirmed { path: PathBuf, source: io::Error },
    #[error("another planlog command has held the lock for {} seconds", .0.as_secs_f32())]
    Locked(Duration),
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("the store was written by a newer planlog: {0}")]
    Newer(String),
    #[error("{} is a symbolic link, which planlog does not follow", .0.display())]
    Symlink(PathBuf),
    #[error("{} is over the limit of 16 MiB", .0.display())]
    TooLarge(PathBuf),
    /// [`Store::with`] answers this by starting again with the write lock.
    #[error("the store is open for reading only")]
    NeedsWriter,
}

impl Error {
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}
