//! redb as one table of checksummed rows.
//!
//! redb does not check its pages on an ordinary read: after a flipped bit it may return wrong
//! bytes, or panic. So each value carries a hash of itself and its key, and every call into redb
//! goes through [`guarded`], which turns a panic into [`Error::Damaged`].

use std::cell::Cell;
use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Once;

use redb::backends::InMemoryBackend;
use redb::{ReadableDatabase, ReadableTable, TableDefinition};

use crate::backend::Backend;
use crate::{Error, Result};

type Bytes = &'static [u8];
const ROWS: TableDefinition<Bytes, Bytes> = TableDefinition::new("rows");
const CACHE_BYTES: usize = 256 << 10;
const CHECKSUM_BYTES: usize = 16;

pub(crate) struct Database {
    path: PathBuf,
    handle: Option<Handle>,
}

/// Each variant lists what borrows from the database first, so that it is dropped first.
enum Handle {
    Reader {
        table: Option<redb::ReadOnlyTable<Bytes, Bytes>>,
        _database: redb::ReadOnlyDatabase,
    },
    Writer {
        transaction: Option<Box<redb::WriteTransaction>>,
        dirty: bool,
        database: redb::Database,
    },
}

impl Database {
    /// Fails with [`Error::NeedsWriter`] if a killed writer left the file in need of repair.
    pub fn reader(path: &Path) -> Result<Self> {
        Self::open(path, |builder| {
            let database = builder.open_read_only_with_backend(Backend::open(path, false)?)?;
            let table = match database.begin_read()?.open_table(ROWS) {
                Err(redb::TableError::TableDoesNotExist(_)) => None,
                table => Some(table?),
            };
            Ok(Handle::Reader { table, _database: database })
        })
    }

    /// `thorough` has redb check every page first, which reads the whole file.
    pub fn writer(path: &Path, thorough: bool) -> Result<Self> {
        Self::open(path, |builder| {
            builder.set_check_integrity_on_open(thorough);
            Ok(Handle::writer(builder.create_with_backend(Backend::open(path, true)?)?))
        })
    }

    pub fn in_memory() -> Result<Self> {
        Self::open(Path::new("memory"), |builder| {
            Ok(Handle::writer(builder.create_with_backend(InMemoryBackend::new())?))
        })
    }

    fn open(
        path: &Path,
        open: impl FnOnce(&mut redb::Builder) -> Result<Handle, redb::Error>,
    ) -> Result<Self> {
        let handle = guarded(path, || open(redb::Builder::new().set_cache_size(CACHE_BYTES)))?;
        Ok(Self { path: path.into(), handle: Some(handle) })
    }

    pub fn is_writer(&self) -> bool {
        matches!(self.handle, Some(Handle::Writer { .. }))
    }

    /// Visits the rows from `first` to `last`, both included. A row whose checksum is wrong is
    /// given as `None`.
    pub fn scan(
        &mut self,
        first: &[u8],
        last: &[u8],
        mut visit: impl FnMut(&[u8], Option<&[u8]>),
    ) -> Result<()> {
        fn each(
            table: &impl ReadableTable<Bytes, Bytes>,
            range: std::ops::RangeInclusive<&[u8]>,
            visit: &mut impl FnMut(&[u8], Option<&[u8]>),
        ) -> Result<(), redb::Error> {
            // A range also reads the page after its last row, which may be a large one.
            if range.start() == range.end() {
                let key = *range.start();
                table.get(key)?.iter().for_each(|value| visit(key, unseal(key, value.value())));
                return Ok(());
            }
            for row in table.range(range)? {
                let (key, value) = row?;
                visit(key.value(), unseal(key.value(), value.value()));
            }
            Ok(())
        }
        guarded(&self.path, || match &mut self.handle {
            Some(Handle::Reader { table: Some(table), .. }) => {
                each(table, first..=last, &mut visit)
            }
            Some(Handle::Writer { transaction, database, .. }) => {
                each(&begin(transaction, database)?.open_table(ROWS)?, first..=last, &mut visit)
            }
            _ => Ok(()),
        })
    }

    /// The last key from `first` to `last`, if its row is sound. A damaged one is an error.
    pub fn last_key(&mut self, first: &[u8], last: &[u8]) -> Result<Option<Vec<u8>>> {
        fn find(
            table: &impl ReadableTable<Bytes, Bytes>,
            range: std::ops::RangeInclusive<&[u8]>,
        ) -> Result<Option<Vec<u8>>, redb::Error> {
            let Some((key, value)) = table.range(range.clone())?.next_back().transpose()? else {
                return Ok(None);
            };
            if !range.contains(&key.value()) || unseal(key.value(), value.value()).is_none() {
                return Err(redb::Error::Corrupted("a row does not match its checksum".into()));
            }
            Ok(Some(key.value().to_vec()))
        }
        guarded(&self.path, || match &mut self.handle {
            Some(Handle::Reader { table: Some(table), .. }) => find(table, first..=last),
            Some(Handle::Writer { transaction, database, .. }) => {
                find(&begin(transaction, database)?.open_table(ROWS)?, first..=last)
            }
            _ => Ok(None),
        })
    }

    pub fn put(&mut self, rows: impl IntoIterator<Item = (Vec<u8>, Vec<u8>)>) -> Result<()> {
        let Some(Handle::Writer { transaction, database, dirty }) = &mut self.handle else {
            return Err(Error::NeedsWriter);
        };
        guarded(&self.path, || {
            let mut table = begin(transaction, database)?.open_table(ROWS)?;
            for (key, mut value) in rows {
                value.extend(checksum(&key, &value));
                table.insert(key.as_slice(), value.as_slice())?;
                *dirty = true;
            }
            Ok(())
        })
    }

    /// A commit that is not durable costs no sync of its own, and a power cut may lose it.
    pub fn commit(&mut self, durable: bool) -> Result<()> {
        let Some(Handle::Writer { transaction, dirty: dirty @ true, .. }) = &mut self.handle else {
            return Ok(());
        };
        *dirty = false;
        let Some(mut transaction) = transaction.take() else { return Ok(()) };
        guarded(&self.path, || {
            if !durable {
                transaction.set_durability(redb::Durability::None)?;
            }
            Ok(transaction.commit()?)
        })
    }
}

impl Handle {
    fn writer(database: redb::Database) -> Self {
        Self::Writer { transaction: None, dirty: false, database }
    }
}

impl Drop for Database {
    /// Closing writes to the file, so it too can meet damage. The next open will find the same.
    fn drop(&mut self) {
        let _ = guarded(&self.path, || {
            self.handle = None;
            Ok(())
        });
    }
}

fn begin<'a>(
    transaction: &'a mut Option<Box<redb::WriteTransaction>>,
    database: &redb::Database,
) -> Result<&'a redb::WriteTransaction, redb::Error> {
    Ok(match transaction {
        Some(open) => open,
        None => transaction.insert(Box::new(database.begin_write()?)),
    })
}

fn checksum(key: &[u8], value: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let length = (key.len() as u64).to_le_bytes();
    let hash = blake3::Hasher::new().update(value).update(key).update(&length).finalize();
    *hash.as_bytes().first_chunk().expect("a hash is longer")
}

fn unseal<'a>(key: &[u8], sealed: &'a [u8]) -> Option<&'a [u8]> {
    let (value, sum) = sealed.split_last_chunk()?;
    (*sum == checksum(key, value)).then_some(value)
}

thread_local! {
    static EXPECTING_PANIC: Cell<bool> = const { Cell::new(false) };
}

/// Calls into redb, and tells a damaged file from a failing disk.
fn guarded<T>(path: &Path, call: impl FnOnce() -> Result<T, redb::Error>) -> Result<T> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !EXPECTING_PANIC.get() {
                report(info);
            }
        }));
    });
    let outer = EXPECTING_PANIC.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    EXPECTING_PANIC.set(outer);

    let is_damage = |kind| {
        matches!(kind, ErrorKind::UnexpectedEof | ErrorKind::InvalidData | ErrorKind::InvalidInput)
    };
    match outcome {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(redb::Error::RepairAborted)) => Err(Error::NeedsWriter),
        Ok(Err(redb::Error::Io(error))) if !is_damage(error.kind()) => Err(Error::at(path)(error)),
        Ok(Err(error @ (redb::Error::PreviousIo | redb::Error::DatabaseAlreadyOpen))) => {
            Err(Error::at(path)(std::io::Error::other(error.to_string())))
        }
        Ok(Err(error)) => Err(Error::Damaged(error.to_string())),
        Err(_) => Err(Error::Damaged("its pages cannot be read".into())),
    }
}
