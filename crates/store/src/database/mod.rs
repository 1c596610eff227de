//! redb as one table of checksummed rows.
//!
//! redb does not check its pages on an ordinary read: after a flipped bit it may return wrong
//! bytes, or panic. So each value carries a hash of itself and its key, and every call into redb
//! goes through [`guarded`], which turns a panic into [`Error::Damaged`].

mod guard;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use redb::backends::InMemoryBackend;
use redb::{ReadableDatabase, ReadableTable, TableDefinition};

use crate::backend::Backend;
use crate::{Damage, Error, Result};
use guard::{Held, guarded};

type Bytes = &'static [u8];
const ROWS: TableDefinition<Bytes, Bytes> = TableDefinition::new("rows");
const CACHE_BYTES: usize = 256 << 10;
const CHECKSUM_BYTES: usize = 16;

/// A key and its value.
pub(crate) type Row = (Vec<u8>, Vec<u8>);

/// When a writer has redb check every page on opening, which reads the whole file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PageCheck {
    Always,
    /// Only if the last writer did not close the file.
    IfLeftOpen,
}

/// Whether a commit waits for the disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// Once the commit returns, every row put so far is on disk.
    Synced,
    /// The commit costs no sync of its own, and a power cut may lose it.
    Unsynced,
}

/// An open redb file, for reading only or for writing too.
pub(crate) struct Database {
    path: PathBuf,
    handle: Held<Handle>,
}

/// In each variant, whatever borrows from redb's database comes first, so as to be dropped first.
enum Handle {
    Reader {
        /// A store in which nothing was ever put has no table.
        table: Option<redb::ReadOnlyTable<Bytes, Bytes>>,
        _database: redb::ReadOnlyDatabase,
    },
    Writer(Writer),
}

struct Writer {
    transaction: Option<Box<redb::WriteTransaction>>,
    progress: Progress,
    database: redb::Database,
    backend: Backend,
}

/// How far the last row that was put has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Put,
    Committed,
    Durable,
}

impl Database {
    /// Fails with [`Error::NeedsWriter`] if a killed writer left the file in need of repair.
    pub fn reader(path: &Path) -> Result<Self> {
        Self::reader_of(Backend::for_reading(path)?, path)
    }

    /// Opens a file for writing, and creates the file if it is missing.
    pub fn writer(path: &Path, check: PageCheck) -> Result<Self> {
        Self::writer_of(Backend::for_writing(path)?, path, check)
    }

    pub fn in_memory() -> Result<Self> {
        let path = Path::new("memory");
        Self::writer_of(Backend::over(InMemoryBackend::new(), path)?, path, PageCheck::IfLeftOpen)
    }

    fn reader_of(backend: Backend, path: &Path) -> Result<Self> {
        let handle = Held::new(path, || {
            let database = builder().open_read_only_with_backend(backend)?;
            let table = match database.begin_read()?.open_table(ROWS) {
                Err(redb::TableError::TableDoesNotExist(_)) => None,
                table => Some(table?),
            };
            Ok(Handle::Reader { table, _database: database })
        })?;
        Ok(Self { path: path.into(), handle })
    }

    pub fn writer_of(backend: Backend, path: &Path, check: PageCheck) -> Result<Self> {
        let handle = Held::new(path, || {
            let mut builder = builder();
            // Damage to redb's lists of free pages can make a commit abort the process, which no
            // guard can catch. That leaves the file open, so the next writer finds the damage here.
            builder
                .set_check_integrity_on_open(check == PageCheck::Always || backend.was_left_open);
            let database = builder.create_with_backend(backend.clone())?;
            let progress = Progress::Durable;
            Ok(Handle::Writer(Writer { transaction: None, progress, database, backend }))
        })?;
        Ok(Self { path: path.into(), handle })
    }

    pub fn is_writer(&self) -> bool {
        matches!(*self.handle, Handle::Writer(_))
    }

    /// Visits the key and value of each row from `first` to `last`, both included. The value is
    /// `None` if the row's checksum is wrong.
    pub fn scan(
        &mut self,
        first: &[u8],
        last: &[u8],
        visit: impl FnMut(&[u8], Option<&[u8]>),
    ) -> Result<()> {
        let path = &self.path;
        match &mut *self.handle {
            Handle::Reader { table: None, .. } => Ok(()),
            Handle::Reader { table: Some(table), .. } => scan(path, table, first, last, visit),
            Handle::Writer(writer) => scan(path, &*writer.table(path)?, first, last, visit),
        }
    }

    /// The last key from `first` to `last`, both included. Fails if that key's row is damaged.
    pub fn last_key(&mut self, first: &[u8], last: &[u8]) -> Result<Option<Vec<u8>>> {
        let path = &self.path;
        match &mut *self.handle {
            Handle::Reader { table: None, .. } => Ok(None),
            Handle::Reader { table: Some(table), .. } => last_key(path, table, first, last),
            Handle::Writer(writer) => last_key(path, &*writer.table(path)?, first, last),
        }
    }

    /// Adds or replaces rows in the open transaction.
    pub fn put(&mut self, rows: impl IntoIterator<Item = Row>) -> Result<()> {
        let Handle::Writer(writer) = &mut *self.handle else {
            return Err(Error::NeedsWriter);
        };
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_some() {
            writer.progress = Progress::Put;
        }
        let mut table = writer.table(&self.path)?;
        for (key, mut value) in rows {
            value.extend(checksum(&key, &value));
            guarded(&self.path, || {
                table.insert(key.as_slice(), value.as_slice())?;
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Commits the rows put so far. This does nothing for a reader, or if nothing is left to do.
    pub fn commit(&mut self, durability: Durability) -> Result<()> {
        let Handle::Writer(writer) = &mut *self.handle else { return Ok(()) };
        let goal = match durability {
            Durability::Synced => Progress::Durable,
            Durability::Unsynced => Progress::Committed,
        };
        if writer.progress == goal || writer.progress == Progress::Durable {
            return Ok(());
        }
        guarded(&self.path, || {
            let mut transaction = writer.take_transaction()?;
            if durability == Durability::Unsynced {
                transaction.set_durability(redb::Durability::None)?;
            }
            Ok(transaction.commit()?)
        })?;
        if durability == Durability::Synced {
            // The backend may have put off the last sync that redb asked for.
            writer.backend.flush().map_err(|error| Error::at(&self.path)(error.into()))?;
        }
        writer.progress = goal;
        Ok(())
    }
}

impl Writer {
    /// The table as the open transaction sees it. A transaction is begun if none is open.
    fn table(&mut self, path: &Path) -> Result<Held<redb::Table<'_, Bytes, Bytes>>> {
        Held::new(path, move || {
            let transaction = self.take_transaction()?;
            Ok(self.transaction.insert(transaction).open_table(ROWS)?)
        })
    }

    /// Takes the open transaction, or else begins a transaction.
    fn take_transaction(&mut self) -> Result<Box<redb::WriteTransaction>, redb::Error> {
        match self.transaction.take() {
            Some(open) => Ok(open),
            None => Ok(Box::new(self.database.begin_write()?)),
        }
    }
}

fn builder() -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

/// Each call into redb has a guard of its own, so that `visit` runs outside any guard.
fn scan(
    path: &Path,
    table: &impl ReadableTable<Bytes, Bytes>,
    first: &[u8],
    last: &[u8],
    mut visit: impl FnMut(&[u8], Option<&[u8]>),
) -> Result<()> {
    // A range also reads the page after its last row, and that page may be large.
    if first == last {
        let row = Held::new(path, || Ok(table.get(first)?))?;
        if let Some(value) = &*row {
            let stored = guarded(path, || Ok(value.value()))?;
            visit(first, verified_value(first, stored));
        }
        return Ok(());
    }
    let mut rows = Held::new(path, || Ok(table.range(first..=last)?))?;
    loop {
        let row = Held::new(path, || Ok(rows.next().transpose()?))?;
        let Some((key, value)) = &*row else { return Ok(()) };
        let (key, stored) = guarded(path, || Ok((key.value(), value.value())))?;
        visit(key, verified_value(key, stored));
    }
}

fn last_key(
    path: &Path,
    table: &impl ReadableTable<Bytes, Bytes>,
    first: &[u8],
    last: &[u8],
) -> Result<Option<Vec<u8>>> {
    let row = Held::new(path, || Ok(table.range(first..=last)?.next_back().transpose()?))?;
    let Some((key, value)) = &*row else { return Ok(None) };
    let (key, stored) = guarded(path, || Ok((key.value(), value.value())))?;
    if !(first..=last).contains(&key) || verified_value(key, stored).is_none() {
        return Err(Error::Damaged(Damage::BadRow(None)));
    }
    Ok(Some(key.to_vec()))
}

fn checksum(key: &[u8], value: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let length = (key.len() as u64).to_le_bytes();
    let hash = blake3::Hasher::new().update(value).update(key).update(&length).finalize();
    *hash.as_bytes().first_chunk().expect("a hash is longer than a checksum")
}

/// A stored value without the checksum at its end, or `None` if the checksum is wrong.
fn verified_value<'a>(key: &[u8], stored: &'a [u8]) -> Option<&'a [u8]> {
    let (value, sum) = stored.split_last_chunk()?;
    (*sum == checksum(key, value)).then_some(value)
}
