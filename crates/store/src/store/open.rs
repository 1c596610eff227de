//! Runs one command on the store: takes the lock, opens the file, and recovers from damage.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::{Failure, Store};
use crate::database::{Database, Durability, PageCheck};
use crate::lock::{Lock, Sharing};
use crate::successor::{self, Recovered, STORE_FILE};
use crate::{Error, Result, disk, rows};

const LOCK_FILE: &str = "lock";

/// How a command opens the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Shares the lock with other readers, until it turns out that something must be stored.
    Read,
    /// Holds the lock alone.
    Write,
    /// As `Write`, after checking every page and every row.
    Verify,
    /// Uses an empty store that is never saved, for reading journals alone.
    Memory,
}

impl Store {
    /// Runs `command` on the store in `directory`, which is created if it is missing. `wait` limits
    /// each wait for the lock.
    ///
    /// `command` is run again if it needed the write lock, or met damage before it committed.
    /// A damaged store is then kept in `salvage/`, and its sound rows start a new store.
    /// If the store cannot be written, a read works from the journals alone.
    pub fn with<T, E: From<Error>>(
        directory: &Path,
        access: Access,
        wait: Duration,
        mut command: impl FnMut(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut store = match access {
            Access::Read => return Self::run_read(directory, wait, command),
            Access::Write => Self::open_writer(directory, PageCheck::IfLeftOpen, wait)?,
            Access::Verify => Self::open_writer(directory, PageCheck::Always, wait)?,
            Access::Memory => Self::in_memory(directory)?,
        };
        let mut outcome = command(&store);
        if store.met_damage_before_commit() {
            store = store.into_replacement()?;
            outcome = command(&store);
        }
        match store.commit_remainder() {
            Err(error) if outcome.is_ok() => Err(error.into()),
            _ => outcome,
        }
    }

    /// Runs a command that only reads: under the shared lock if that is enough, or else under the
    /// write lock, or else on an empty store in memory.
    fn run_read<T, E: From<Error>>(
        directory: &Path,
        wait: Duration,
        mut command: impl FnMut(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let writer = match Self::open_reader(directory, wait) {
            Ok(reader) => {
                let outcome = command(&reader);
                if !matches!(reader.failure.get(), Some(Failure::NeedsWriter | Failure::Damage)) {
                    return outcome;
                }
                drop(reader);
                Self::open_writer(directory, PageCheck::IfLeftOpen, wait)
            }
            Err(Error::NeedsWriter | Error::Damaged(_)) => {
                Self::open_writer(directory, PageCheck::IfLeftOpen, wait)
            }
            Err(error) => Err(error),
        };
        let mut store = Self::in_memory_if_unwritable(writer, directory)?;
        let mut outcome = command(&store);
        if store.met_damage_before_commit() {
            store = Self::in_memory_if_unwritable(store.into_replacement(), directory)?;
            outcome = command(&store);
        }
        if store.failure.get() == Some(Failure::Unwritable) {
            return command(&Self::in_memory(directory)?);
        }
        match store.commit_remainder() {
            // A read must work on a full or read-only disk.
            Err(error) if Failure::of(&error) == Failure::Unwritable => outcome,
            Err(error) if outcome.is_ok() => Err(error.into()),
            _ => outcome,
        }
    }

    fn met_damage_before_commit(&self) -> bool {
        self.failure.get() == Some(Failure::Damage) && !self.has_committed.get()
    }

    /// Commits the rows that the command has put and not committed. Before the commit point, this
    /// also fails if an earlier operation failed, even if the command dropped that error.
    fn commit_remainder(&self) -> Result<()> {
        if self.has_committed.get() {
            // Rows that are put after the commit point can be worked out again, so a failure here
            // loses nothing.
            let _ = self.attempt(|database| database.commit(Durability::Unsynced));
            return Ok(());
        }
        // These rows may hold events that were taken in from a journal, and that have no other
        // second copy.
        self.attempt(|database| database.commit(Durability::Synced))
    }

    fn in_memory(directory: &Path) -> Result<Self> {
        Ok(Self::new(Database::in_memory()?, directory, None))
    }

    fn in_memory_if_unwritable(opened: Result<Self>, directory: &Path) -> Result<Self> {
        match opened {
            Err(error) if Failure::of(&error) == Failure::Unwritable => Self::in_memory(directory),
            opened => opened,
        }
    }

    /// Fails with [`Error::NeedsWriter`] if the store must first be created, repaired or upgraded.
    fn open_reader(directory: &Path, wait: Duration) -> Result<Self> {
        let path = directory.join(STORE_FILE);
        if !disk::exists(&path)? {
            return Err(Error::NeedsWriter);
        }
        let lock = Lock::acquire(&directory.join(LOCK_FILE), Sharing::WithReaders, wait)?;
        let store = Self::new(Database::reader(&path)?, directory, Some(lock));
        store.require_stated_format()?;
        Ok(store)
    }

    /// Opens the store under the write lock, after creating, upgrading or replacing it as needed.
    fn open_writer(directory: &Path, check: PageCheck, wait: Duration) -> Result<Self> {
        let path = directory.join(STORE_FILE);
        if !disk::exists(&path)? {
            fs::create_dir_all(directory).map_err(Error::at(directory))?;
        }
        let lock = Lock::acquire(&directory.join(LOCK_FILE), Sharing::Exclusive, wait)?;
        // Another command may have created the store during the wait for the lock.
        let opened = if disk::exists(&path)? {
            Database::writer(&path, check)
        } else {
            successor::replace(directory, Vec::new())
        };
        let store = match opened {
            Ok(database) => Self::new(database, directory, Some(lock)),
            Err(Error::Damaged(_)) => return Self::replace_damaged(directory, Some(lock)),
            Err(error) => return Err(error),
        };
        match store.upgrade_and_check(check) {
            Ok(()) => {
                successor::make_name_durable(directory)?;
                Ok(store)
            }
            Err(Error::Damaged(_)) => store.into_replacement(),
            Err(error) => Err(error),
        }
    }

    /// The format is looked at first, since a newer format may check its rows in another way.
    fn upgrade_and_check(&self, check: PageCheck) -> Result<()> {
        self.upgrade()?;
        if check == PageCheck::Always {
            self.attempt(rows::check_all)?;
        }
        Ok(())
    }

    /// Closes a store that was found damaged, and opens its successor under the same lock.
    fn into_replacement(self) -> Result<Self> {
        let Self { database, directory, lock, .. } = self;
        drop(database);
        Self::replace_damaged(&directory, lock)
    }

    fn replace_damaged(directory: &Path, lock: Option<Lock>) -> Result<Self> {
        let Recovered { database, damaged_copy } = successor::replace_damaged(directory)?;
        let mut store = Self::new(database, directory, lock);
        store.salvaged = Some(damaged_copy);
        store.upgrade()?;
        Ok(store)
    }
}
