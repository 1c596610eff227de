//! The open store of one command: its commit point, and its memory of a failure.

mod open;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::backend::is_failed_sync;
use crate::database::{Database, Durability, Row};
use crate::lock::Lock;
use crate::{Damage, Error, Result, disk, successor};
pub use open::Access;

/// The store, locked and open. [`Store::with`] lends one to a command.
pub struct Store {
    database: RefCell<Database>,
    pub(crate) directory: PathBuf,
    /// The first failure. After a failure, nothing more is read or committed.
    failure: Cell<Option<Failure>>,
    /// Whether the command has passed its commit point, and so must not be run a second time.
    has_committed: Cell<bool>,
    /// Where the previous store's file is kept, if this command found that file damaged.
    pub salvaged: Option<PathBuf>,
    /// Absent for a store in memory. This field is last, so that the lock outlasts the database.
    lock: Option<Lock>,
}

/// The kinds of error that [`Store::with`] answers in different ways.
#[derive(Clone, Copy, PartialEq)]
enum Failure {
    NeedsWriter,
    Damage,
    Unwritable,
    Other,
}

impl Failure {
    fn of(error: &Error) -> Self {
        match error {
            Error::NeedsWriter => Self::NeedsWriter,
            Error::Damaged(_) => Self::Damage,
            Error::Io { source, .. } => match source.kind() {
                ErrorKind::PermissionDenied
                | ErrorKind::ReadOnlyFilesystem
                | ErrorKind::StorageFull
                | ErrorKind::QuotaExceeded => Self::Unwritable,
                _ => Self::Other,
            },
            _ => Self::Other,
        }
    }
}

impl Store {
    fn new(database: Database, directory: &Path, lock: Option<Lock>) -> Self {
        Self {
            database: database.into(),
            directory: directory.into(),
            failure: Cell::new(None),
            has_committed: Cell::new(false),
            salvaged: None,
            lock,
        }
    }

    /// The commit point: once this returns, everything put so far is on disk.
    pub fn commit(&self) -> Result<()> {
        match self.attempt(|database| database.commit(Durability::Synced)) {
            Ok(()) => {
                self.has_committed.set(true);
                Ok(())
            }
            Err(Error::Io { path, source }) if is_failed_sync(&source) => {
                Err(Error::Unconfirmed { path, source })
            }
            Err(error) => Err(error),
        }
    }

    /// False for the store in memory, which holds no lock and is never saved.
    pub fn is_on_disk(&self) -> bool {
        self.lock.is_some()
    }

    /// A path that the holder of the write lock may use as a temporary file while replacing
    /// another file. Git never looks there.
    pub fn temporary(&self) -> PathBuf {
        self.directory.join(disk::TEMPORARY)
    }

    /// Fails if an earlier operation failed. This is for callers that had to drop an error.
    pub fn check(&self) -> Result<()> {
        match self.failure.get() {
            None => Ok(()),
            Some(Failure::NeedsWriter) => Err(Error::NeedsWriter),
            Some(_) => Err(Error::Damaged(Damage::EarlierFailure)),
        }
    }

    /// Reports damage that only the caller could see, so that the store is replaced. The caller
    /// should fail with the error that this returns.
    pub fn report_damage(&self, reason: &str) -> Error {
        if self.failure.get().is_none() {
            self.failure.set(Some(Failure::Damage));
        }
        Error::Damaged(Damage::Reported(reason.into()))
    }

    /// Asks for the write lock before work that would be wasted without that lock.
    pub fn require_writer(&self) -> Result<()> {
        self.attempt(|database| if database.is_writer() { Ok(()) } else { Err(Error::NeedsWriter) })
    }

    /// Runs one operation on the database, and remembers the kind of its failure.
    pub(crate) fn attempt<T>(&self, call: impl FnOnce(&mut Database) -> Result<T>) -> Result<T> {
        self.check()?;
        let result = call(&mut self.database.borrow_mut());
        if let Err(error) = &result {
            self.failure.set(Some(Failure::of(error)));
        }
        result
    }

    /// Replaces the store's file, in one step, by a file that holds only `rows`.
    pub(crate) fn rewrite(&self, rows: Vec<Row>) -> Result<()> {
        self.attempt(|database| {
            // This closes the old file, which must not be open when the new file takes its name.
            *database = Database::in_memory()?;
            if self.is_on_disk() {
                *database = successor::replace(&self.directory, rows)?;
                Ok(())
            } else {
                database.put(rows)
            }
        })
    }
}
