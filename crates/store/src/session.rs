//! Opening the store for one command: the lock, and recovery from damage.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use planlog_format::BlobHash;

use crate::database::Database;
use crate::lock::Lock;
use crate::{Error, Result, rows};

const FILE: &str = "ledger.redb";
const SALVAGE: &str = "salvage";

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
    directory: PathBuf,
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
    /// A damaged store is then moved to `salvage/`, and its sound rows start a new one.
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
        let exists = path.exists();
        if !exists && access == Access::Read {
            return Err(Error::NeedsWriter);
        }
        if !exists {
            fs::create_dir_all(directory).map_err(Error::at(directory))?;
        }
        let lock = Some(Lock::acquire(&directory.join("lock"), access != Access::Read, wait)?);
        if access == Access::Read {
            return Ok(Self::new(Database::reader(&path)?, directory, lock));
        }
        let opened = Database::writer(&path, access == Access::Verify).and_then(|mut database| {
            if access == Access::Verify {
                rows::check_all(&mut database)?;
            }
            Ok(database)
        });
        match opened {
            Err(Error::Damaged(_)) => Self::replace_damaged(directory, lock),
            opened if exists => Ok(Self::new(opened?, directory, lock)),
            opened => Self::new(opened?, directory, lock).settle(),
        }
    }

    fn new(database: Database, directory: &Path, lock: Option<Lock>) -> Self {
        let directory = directory.into();
        Self { database, directory, failure: None, committed: false, salvaged: None, lock }
    }

    /// Keeps a new store out of git, and makes its name as durable as its contents will be.
    fn settle(self) -> Result<Self> {
        let ignore = self.directory.join(".gitignore");
        fs::write(&ignore, "*\n").map_err(Error::at(&ignore))?;
        sync_names(&ignore)?;
        Ok(self)
    }

    fn replace_damaged(directory: &Path, lock: Option<Lock>) -> Result<Self> {
        let (path, salvage) = (directory.join(FILE), directory.join(SALVAGE));
        fs::create_dir_all(&salvage).map_err(Error::at(&salvage))?;
        let mut names = (1..).map(|number| salvage.join(format!("ledger-{number}.redb")));
        let kept = names.find(|name| !name.exists()).expect("the names never run out");
        fs::rename(&path, &kept).map_err(Error::at(&path))?;

        // Set-aside events and deleted plans are in no journal, so whatever is sound is kept.
        let mut database = Database::writer(&path, false)?;
        database.put(Database::reader(&kept).map(rows::rescue).unwrap_or_default())?;
        database.commit(true)?;
        Self { salvaged: Some(kept), ..Self::new(database, directory, lock) }.settle()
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
    pub(crate) fn rewrite(&mut self, rows: Vec<(Vec<u8>, Vec<u8>)>) -> Result<()> {
        let (path, fresh) = (self.directory.join(FILE), self.directory.join("rewritten.redb"));
        let on_disk = self.lock.is_some();
        self.attempt(|database| {
            *database = Database::in_memory()?;
            if !on_disk {
                return database.put(rows);
            }
            let _ = fs::remove_file(&fresh);
            let mut new = Database::writer(&fresh, false)?;
            new.put(rows)?;
            new.commit(true)?;
            drop(new);
            fs::rename(&fresh, &path).map_err(Error::at(&path))?;
            *database = Database::writer(&path, false)?;
            sync_names(&path)
        })
    }

    /// The folder of everything that was kept before it was overwritten.
    pub fn salvage_folder(&self) -> PathBuf {
        self.directory.join(SALVAGE)
    }

    /// Keeps bytes that are about to be overwritten, and says where.
    pub fn salvage(&self, owner: &str, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let folder = self.directory.join(SALVAGE).join(owner).join(BlobHash::of(bytes).short());
        let path = folder.join(Path::new(name).file_name().unwrap_or_default());
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        fs::write(&path, bytes).map_err(Error::at(&path))?;
        Ok(path)
    }
}

/// Syncs the folder that holds `file`, and the one above.
fn sync_names(file: &Path) -> Result<()> {
    let folders = file.ancestors().skip(1).take(if cfg!(unix) { 2 } else { 0 });
    folders.into_iter().try_for_each(|folder| {
        fs::File::open(folder).and_then(|f| f.sync_all()).map_err(Error::at(folder))
    })
}

fn is_unwritable(kind: ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(kind, PermissionDenied | ReadOnlyFilesystem | StorageFull | QuotaExceeded)
}
