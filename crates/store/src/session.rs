//! Opening the store for one command: the lock, and recovery from damage.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::database::Database;
use crate::lock::Lock;
use crate::{Error, Folder, Result, Survives, disk, rows, salvage};

const FILE: &str = "ledger.redb";
/// The store's successor, until it is whole.
const SUCCESSOR: &str = "rewritten.redb";
/// Keeps the folder out of git. It is written once the name of the store's file is durable, so
/// that the writer after a killed one knows whether that is still to do.
const IGNORE: &str = ".gitignore";

/// Keys with their values.
pub(crate) type Rows = Vec<(Vec<u8>, Vec<u8>)>;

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
    Other,
}

impl Store {
    /// Runs `command` on the store in `directory`, which is created if it is missing.
    ///
    /// `command` is run again if it needed the write lock, or met damage before it committed.
    /// A damaged store is then kept in `salvage/`, and its sound rows start a new one.
    pub fn with<T, E: From<Error>>(
        directory: &Path,
        mut access: Access,
        wait: Duration,
        mut command: impl FnMut(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let reads_only = access == Access::Read;
        let mut store = loop {
            match Self::open(directory, access, wait) {
                Err(Error::NeedsWriter | Error::Damaged(_)) if access == Access::Read => {}
                Err(Error::Io { source, .. }) if reads_only && is_unwritable(source.kind()) => {
                    break Self::open(directory, Access::Memory, wait)?;
                }
                Ok(mut store) if access == Access::Read => {
                    let outcome = command(&mut store);
                    if !matches!(store.failure, Some(Failure::NeedsWriter | Failure::Damage)) {
                        return outcome;
                    }
                }
                opened => break opened?,
            }
            access = Access::Write;
        };
        let mut outcome = command(&mut store);
        if store.failure == Some(Failure::Damage) && !store.committed {
            let Self { database, lock, .. } = store;
            drop(database);
            store = Self::replace_damaged(directory, lock)?;
            outcome = command(&mut store);
        }
        // What is left uncommitted is only what can be worked out again.
        let _ = store.attempt(|database| database.commit(false));
        outcome
    }

    fn open(directory: &Path, access: Access, wait: Duration) -> Result<Self> {
        if access == Access::Memory {
            return Ok(Self::new(Database::in_memory()?, directory, None));
        }
        let path = directory.join(FILE);
        if !path.exists() {
            if access == Access::Read {
                return Err(Error::NeedsWriter);
            }
            fs::create_dir_all(directory).map_err(Error::at(directory))?;
        }
        let lock = Some(Lock::acquire(&directory.join("lock"), access != Access::Read, wait)?);
        if access == Access::Read {
            return Ok(Self::new(Database::reader(&path)?, directory, lock));
        }
        if !path.exists() {
            return Ok(Self::new(install(directory, Vec::new())?, directory, lock));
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
            Ok(database) => settle(directory).map(|()| Self::new(database, directory, lock)),
        }
    }

    fn new(database: Database, directory: &Path, lock: Option<Lock>) -> Self {
        let directory = directory.into();
        Self { database, directory, failure: None, committed: false, salvaged: None, lock }
    }

    /// The damaged file stays in place until its copy and its successor are both durable.
    fn replace_damaged(directory: &Path, lock: Option<Lock>) -> Result<Self> {
        let (kept, rows) = salvage::store(&directory.join(FILE), &directory.join(SUCCESSOR))?;
        Ok(Self { salvaged: Some(kept), ..Self::new(install(directory, rows)?, directory, lock) })
    }

    /// Runs one operation, and remembers how it failed.
    pub(crate) fn attempt<T>(
        &mut self,
        call: impl FnOnce(&mut Database) -> Result<T>,
    ) -> Result<T> {
        self.check()?;
        call(&mut self.database).inspect_err(|error| {
            self.failure = Some(match error {
                Error::NeedsWriter => Failure::NeedsWriter,
                Error::Damaged(_) => Failure::Damage,
                _ => Failure::Other,
            });
        })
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
        self.attempt(|database| database.commit(true))?;
        self.committed = true;
        Ok(())
    }

    /// Replaces the store's file, in one step, by one that holds only `rows`.
    pub(crate) fn rewrite(&mut self, rows: Rows) -> Result<()> {
        let on_disk = self.lock.as_ref().map(|_| self.directory.clone());
        self.attempt(|database| {
            *database = Database::in_memory()?;
            match on_disk {
                Some(directory) => install(&directory, rows).map(|new| *database = new),
                None => database.put(rows),
            }
        })
    }
}

/// Puts a store that holds `rows` in place, in one step.
fn install(directory: &Path, rows: Rows) -> Result<Database> {
    let (path, successor) = (directory.join(FILE), directory.join(SUCCESSOR));
    let _ = fs::remove_file(&successor);
    let mut database = Database::writer(&successor, false)?;
    database.put(rows)?;
    database.commit(true)?;
    drop(database);
    let ignore = directory.join(IGNORE);
    if ignore.exists() {
        fs::remove_file(&ignore).map_err(Error::at(&ignore))?;
    }
    fs::rename(&successor, &path).map_err(Error::at(&path))?;
    settle(directory)?;
    Database::writer(&path, false)
}

/// Makes the name of the store's file as durable as its contents will be.
fn settle(directory: &Path) -> Result<()> {
    if directory.join(IGNORE).exists() {
        return Ok(());
    }
    disk::sync_names(&directory.join(FILE), directory.parent().unwrap_or(directory))?;
    Folder::new(directory.into()).replace(IGNORE, b"*\n", Survives::OldOrNew)
}

fn is_unwritable(kind: ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(kind, PermissionDenied | ReadOnlyFilesystem | StorageFull | QuotaExceeded)
}
