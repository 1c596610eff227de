//! Opening the store for one command: the lock, and recovery from damage.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::backend::FailedSync;
use crate::database::Database;
use crate::file::{self, FILE, Rows};
use crate::lock::Lock;
use crate::{Error, Result, disk, rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Shares the lock with other readers, until it turns out that something must be stored.
    Read,
    Write,
    /// As `Write`, after checking every page and every row.
    Verify,
    /// An empty store that is never saved, for reading journals alone.
    Memory,
}

/// The store, locked and open.
pub struct Store {
    database: Database,
    pub(crate) directory: PathBuf,
    /// The first failure. After one, nothing more is committed.
    failure: Option<Failure>,
    /// An event is on disk, so the command must not be run a second time.
    committed: bool,
    /// Where the store that this one replaces was put, if it was found damaged.
    pub salvaged: Option<PathBuf>,
    lock: Option<Lock>,
}

#[derive(Clone, Copy, PartialEq)]
enum Failure {
    NeedsWriter,
    Damage,
    Unwritable,
    Other,
}

impl Failure {
    fn of(error: &Error) -> Self {
        use ErrorKind::*;
        match error {
            Error::NeedsWriter => Self::NeedsWriter,
            Error::Damaged(_) => Self::Damage,
            Error::Io { source, .. } => match source.kind() {
                PermissionDenied | ReadOnlyFilesystem | StorageFull | QuotaExceeded => {
                    Self::Unwritable
                }
                _ => Self::Other,
            },
            _ => Self::Other,
        }
    }
}

impl Store {
    /// Runs `command` on the store in `directory`, which is created if it is missing.
    ///
    /// `command` is run again if it needed the write lock, or met damage before it committed.
    /// A damaged store is then kept in `salvage/`, and its sound rows start a new one.
    /// If the store cannot be written, a read works from the journals alone.
    pub fn with<T, E: From<Error>>(
        directory: &Path,
        mut access: Access,
        wait: Duration,
        mut command: impl FnMut(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let reads_only = access == Access::Read;
        let journals = || Self::open(directory, Access::Memory, wait);
        let or_journals = |opened: Result<Self>| match opened {
            Err(error) if reads_only && Failure::of(&error) == Failure::Unwritable => journals(),
            opened => opened,
        };
        let mut store = loop {
            match Self::open(directory, access, wait) {
                Err(Error::NeedsWriter | Error::Damaged(_)) if access == Access::Read => {}
                Ok(mut store) if access == Access::Read => {
                    let outcome = command(&mut store);
                    if !matches!(store.failure, Some(Failure::NeedsWriter | Failure::Damage)) {
                        return outcome;
                    }
                }
                opened => break or_journals(opened)?,
            }
            access = Access::Write;
        };
        let mut outcome = command(&mut store);
        if store.failure == Some(Failure::Damage) && !store.committed {
            let Self { database, lock, .. } = store;
            drop(database);
            store = or_journals(Self::replace_damaged(directory, lock))?;
            outcome = command(&mut store);
        }
        if reads_only && store.failure == Some(Failure::Unwritable) {
            return command(&mut journals()?);
        }
        // After a commit, what is left can be worked out again. Without one, events may have been
        // taken in from a journal.
        let durable = !store.committed;
        let _ = store.attempt(|database| database.commit(durable));
        outcome
    }

    fn open(directory: &Path, access: Access, wait: Duration) -> Result<Self> {
        if access == Access::Memory {
            return Ok(Self::new(Database::in_memory()?, directory, None));
        }
        let path = directory.join(FILE);
        if !disk::exists(&path)? {
            if access == Access::Read {
                return Err(Error::NeedsWriter);
            }
            fs::create_dir_all(directory).map_err(Error::at(directory))?;
        }
        let lock = Some(Lock::acquire(&directory.join("lock"), access != Access::Read, wait)?);
        if access == Access::Read {
            return Ok(Self::new(Database::reader(&path)?, directory, lock));
        }
        if !disk::exists(&path)? {
            return Ok(Self::new(file::replace(directory, Vec::new())?, directory, lock));
        }
        let opened = Database::writer(&path, access == Access::Verify).and_then(|mut database| {
            if access == Access::Verify {
                rows::check_all(&mut database)?;
            }
            Ok(database)
        });
        match opened {
            Err(Error::Damaged(_)) => Self::replace_damaged(directory, lock),
            Err(error) => Err(error),
            Ok(database) => file::settle(directory).map(|()| Self::new(database, directory, lock)),
        }
    }

    fn new(database: Database, directory: &Path, lock: Option<Lock>) -> Self {
        let directory = directory.into();
        Self { database, directory, failure: None, committed: false, salvaged: None, lock }
    }

    /// The damaged file stays in place until its copy and its successor are both durable.
    fn replace_damaged(directory: &Path, lock: Option<Lock>) -> Result<Self> {
        let (kept, database) = file::replace_damaged(directory)?;
        Ok(Self { salvaged: Some(kept), ..Self::new(database, directory, lock) })
    }

    /// Runs one operation, and remembers how it failed.
    pub(crate) fn attempt<T>(
        &mut self,
        call: impl FnOnce(&mut Database) -> Result<T>,
    ) -> Result<T> {
        self.check()?;
        call(&mut self.database).inspect_err(|error| self.failure = Some(Failure::of(error)))
    }

    /// Fails if an earlier operation did, for callers that could not pass its error on.
    pub fn check(&self) -> Result<()> {
        match self.failure {
            None => Ok(()),
            Some(Failure::NeedsWriter) => Err(Error::NeedsWriter),
            Some(_) => Err(Error::Damaged("an earlier read or write failed".into())),
        }
    }

    /// Reports damage that only the caller could see, so that the store is replaced.
    pub fn mistrust(&mut self, reason: &str) -> Error {
        self.failure.get_or_insert(Failure::Damage);
        Error::Damaged(reason.into())
    }

    /// Asks for the write lock before work that would be wasted without it.
    pub fn require_writer(&mut self) -> Result<()> {
        self.attempt(|database| database.is_writer().then_some(()).ok_or(Error::NeedsWriter))
    }

    /// The commit point: once this returns, everything put so far is on disk.
    pub fn commit(&mut self) -> Result<()> {
        self.attempt(|database| database.commit(true)).map_err(|error| match error {
            Error::Io { path, source }
                if source.get_ref().is_some_and(|e| e.is::<FailedSync>()) =>
            {
                Error::Unconfirmed { path, source }
            }
            error => error,
        })?;
        self.committed = true;
        Ok(())
    }

    /// Replaces the store's file, in one step, by one that holds only `rows`.
    pub(crate) fn rewrite(&mut self, rows: Rows) -> Result<()> {
        let on_disk = self.lock.as_ref().map(|_| self.directory.clone());
        self.attempt(|database| {
            *database = Database::in_memory()?;
            match on_disk {
                Some(directory) => file::replace(&directory, rows).map(|new| *database = new),
                None => database.put(rows),
            }
        })
    }
}
