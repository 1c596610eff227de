//! Opening the store for one command: the lock, and recovery from damage.

use std::cell::{Cell, RefCell};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::backend::FailedSync;
use crate::database::Database;
use crate::lock::Lock;
use crate::successor::{self, FILE, Rows};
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
    database: RefCell<Database>,
    pub(crate) directory: PathBuf,
    /// The first failure. After one, nothing more is committed.
    failure: Cell<Option<Failure>>,
    /// An event is on disk, so the command must not be run a second time.
    committed: Cell<bool>,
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
        access: Access,
        wait: Duration,
        mut command: impl FnMut(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let reads_only = access == Access::Read;
        let journals = || Self::open(directory, Access::Memory, wait);
        let or_journals = |opened: Result<Self>| match opened {
            Err(error) if reads_only && Failure::of(&error) == Failure::Unwritable => journals(),
            opened => opened,
        };
        let mut store = match Self::open(directory, access, wait) {
            Err(Error::NeedsWriter | Error::Damaged(_)) if reads_only => {
                or_journals(Self::open(directory, Access::Write, wait))?
            }
            Ok(reader) if reads_only => {
                let outcome = command(&reader);
                if !matches!(reader.failure.get(), Some(Failure::NeedsWriter | Failure::Damage)) {
                    return outcome;
                }
                drop(reader);
                or_journals(Self::open(directory, Access::Write, wait))?
            }
            opened => or_journals(opened)?,
        };
        let mut outcome = command(&store);
        if store.failure.get() == Some(Failure::Damage) && !store.committed.get() {
            store = or_journals(store.into_replacement())?;
            outcome = command(&store);
        }
        if reads_only && store.failure.get() == Some(Failure::Unwritable) {
            return command(&journals()?);
        }
        if store.failure.get().is_some() {
            return outcome;
        }
        // After the commit point, what is left can be worked out again, so a failure loses nothing.
        // Before it, this commit holds what was taken in from a journal, which has no other
        // second copy.
        let is_needed = !store.committed.get();
        match store.attempt(|database| database.commit(is_needed)) {
            Err(error) if reads_only && Failure::of(&error) == Failure::Unwritable => outcome,
            Err(error) if is_needed && outcome.is_ok() => Err(error.into()),
            _ => outcome,
        }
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
            let store = Self::new(Database::reader(&path)?, directory, lock);
            store.upgrade(false)?;
            return Ok(store);
        }
        let opened = if disk::exists(&path)? {
            Database::writer(&path, access == Access::Verify)
        } else {
            successor::replace(directory, Vec::new())
        };
        let store = match opened {
            Err(Error::Damaged(_)) => return Self::replace_damaged(directory, lock),
            opened => Self::new(opened?, directory, lock),
        };
        // The format comes first, since a newer one may check its rows in another way.
        let mut checked = store.upgrade(true);
        if checked.is_ok() && access == Access::Verify {
            checked = store.attempt(rows::check_all);
        }
        match checked {
            Err(Error::Damaged(_)) => store.into_replacement(),
            Err(error) => Err(error),
            Ok(()) => successor::settle(directory).map(|()| store),
        }
    }

    fn new(database: Database, directory: &Path, lock: Option<Lock>) -> Self {
        Self {
            database: database.into(),
            directory: directory.into(),
            failure: Cell::new(None),
            committed: Cell::new(false),
            salvaged: None,
            lock,
        }
    }

    /// Closes a store that was found damaged, and opens its successor under the same lock.
    fn into_replacement(self) -> Result<Self> {
        let Self { database, directory, lock, .. } = self;
        drop(database);
        Self::replace_damaged(&directory, lock)
    }

    /// The damaged file stays in place until its copy and its successor are both durable.
    fn replace_damaged(directory: &Path, lock: Option<Lock>) -> Result<Self> {
        let (kept, database) = successor::replace_damaged(directory)?;
        let store = Self { salvaged: Some(kept), ..Self::new(database, directory, lock) };
        store.upgrade(true)?;
        Ok(store)
    }

    /// False for the store in memory, which holds no lock and is never saved.
    pub fn is_on_disk(&self) -> bool {
        self.lock.is_some()
    }

    /// A file that the holder of the write lock may use while it replaces another. Git never
    /// looks there.
    pub fn temporary(&self) -> PathBuf {
        self.directory.join(disk::TEMPORARY)
    }

    /// Runs one operation, and remembers how it failed.
    pub(crate) fn attempt<T>(&self, call: impl FnOnce(&mut Database) -> Result<T>) -> Result<T> {
        self.check()?;
        let result = call(&mut self.database.borrow_mut());
        result.inspect_err(|error| self.failure.set(Some(Failure::of(error))))
    }

    /// Fails if an earlier operation did, for callers that could not pass its error on.
    pub fn check(&self) -> Result<()> {
        match self.failure.get() {
            None => Ok(()),
            Some(Failure::NeedsWriter) => Err(Error::NeedsWriter),
            Some(_) => Err(Error::Damaged("an earlier read or write failed".into())),
        }
    }

    /// Reports damage that only the caller could see, so that the store is replaced.
    pub fn mistrust(&self, reason: &str) -> Error {
        self.failure.set(self.failure.get().or(Some(Failure::Damage)));
        Error::Damaged(reason.into())
    }

    /// Asks for the write lock before work that would be wasted without it.
    pub fn require_writer(&self) -> Result<()> {
        self.attempt(|database| database.is_writer().then_some(()).ok_or(Error::NeedsWriter))
    }

    /// The commit point: once this returns, everything put so far is on disk.
    pub fn commit(&self) -> Result<()> {
        self.attempt(|database| database.commit(true)).map_err(|error| match error {
            Error::Io { path, source }
                if source.get_ref().is_some_and(|e| e.is::<FailedSync>()) =>
            {
                Error::Unconfirmed { path, source }
            }
            error => error,
        })?;
        self.committed.set(true);
        Ok(())
    }

    /// Replaces the store's file, in one step, by one that holds only `rows`.
    pub(crate) fn rewrite(&self, rows: Rows) -> Result<()> {
        self.attempt(|database| {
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
