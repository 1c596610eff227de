//! What the store holds, and how each kind of row is encoded.
//!
//! A key starts with one letter for the kind of row. A name is that of a plan's folder.
//!
//! | Letter | Rest of the key | Value |
//! |---|---|---|
//! | `F` | | the store's format |
//! | `E` | a name's hash, a row number | an event's id, hash, segment and bytes, in order of arrival |
//! | `N` | a name, a checkout | whether that [`Place`] is still in use |
//! | `P` | a place's hash, a [`Memo`] | what must be remembered about the place, as JSON |
//! | `P` | a place's hash, a [`Slot`] | a cache, which may be dropped at any time |
//! | `b` | a hash | a blob |
//! | `l` | a name | a local setting, as JSON |
//!
//! The events under one name are all that any checkout has had in a folder of that name. The store
//! does not say which of the events count: each checkout's files do.

mod events;
mod places;
mod purge;

use planlog_format::BlobHash;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::{Database, Row};
use crate::error::DecodeError;
use crate::{Damage, Error, Result, Store, upgrade};
pub use events::EventRow;
pub use places::{CacheSlot, Memo, Place};

pub(crate) const FORMAT: u8 = b'F';
const EVENT: u8 = b'E';
const NAME: u8 = b'N';
const PLACE: u8 = b'P';
const BLOB: u8 = b'b';
const LOCAL: u8 = b'l';

/// How much of the hash of a plan's name goes into a key.
const NAME_HASH_BYTES: usize = 16;
/// Every key sorts before this key, since every key starts with a letter.
const AFTER_ALL_KEYS: &[u8] = &[u8::MAX];

impl Store {
    /// The bytes of a blob, or `None` if the store does not have the blob.
    pub fn blob(&self, hash: BlobHash) -> Result<Option<Vec<u8>>> {
        self.get(&key(BLOB, hash.as_bytes()), |value| Ok(value.to_vec()))
    }

    /// Stores a blob. `hash` must be the hash of `bytes`.
    pub fn put_blob(&self, hash: BlobHash, bytes: &[u8]) -> Result<()> {
        self.put([(key(BLOB, hash.as_bytes()), bytes.to_vec())])
    }

    /// A value that was remembered about this machine. `None` if no value has this name, or if the
    /// value is not a `T`.
    pub fn local<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.get_if_readable(&key(LOCAL, name.as_bytes()), |value| {
            serde_json::from_slice(value).ok()
        })
    }

    /// Remembers a value about this machine. The caller must be able to do without the value.
    ///
    /// # Panics
    ///
    /// Panics if `value` cannot be serialised as JSON.
    pub fn set_local(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let value = serde_json::to_vec(value).expect("a setting serialises");
        self.put([(key(LOCAL, name.as_bytes()), value)])
    }

    /// An index that was worked out from the logs. `None` if there is none, or if it is not a `T`.
    pub fn index<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.get_if_readable(&key(LOCAL, name.as_bytes()), |value| postcard::from_bytes(value).ok())
    }

    /// Keeps an index, in a form that is quicker to read than [`Self::set_local`]'s.
    ///
    /// # Panics
    ///
    /// Panics if postcard cannot serialise `value`.
    pub fn set_index(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let value = postcard::to_stdvec(value).expect("an index serialises");
        self.put([(key(LOCAL, name.as_bytes()), value)])
    }

    pub(crate) fn put(&self, rows: impl IntoIterator<Item = Row>) -> Result<()> {
        self.attempt(|database| database.put(rows))
    }

    /// Decodes the value of one row. A value that cannot be decoded is damage.
    pub(crate) fn get<T>(
        &self,
        key: &[u8],
        decode: impl Fn(&[u8]) -> Result<T, DecodeError>,
    ) -> Result<Option<T>> {
        Ok(self.scan(key, key, |_, value| decode(value))?.pop())
    }

    /// As [`Self::get`], but a value that cannot be decoded counts as missing.
    fn get_if_readable<T>(
        &self,
        key: &[u8],
        decode: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Option<T>> {
        Ok(self.get(key, |value| Ok(decode(value)))?.flatten())
    }

    pub(crate) fn all_rows(&self) -> Result<Vec<Row>> {
        self.scan(&[], AFTER_ALL_KEYS, |key, value| Ok((key.to_vec(), value.to_vec())))
    }

    /// Decodes the key and value of each row from `first` to `last`, both included. A row that
    /// fails its checksum, lies outside the range or cannot be decoded is damage.
    pub(crate) fn scan<T>(
        &self,
        first: &[u8],
        last: &[u8],
        mut decode: impl FnMut(&[u8], &[u8]) -> Result<T, DecodeError>,
    ) -> Result<Vec<T>> {
        self.attempt(|database| {
            let mut rows = Vec::new();
            let mut damage = None;
            database.scan(first, last, |key, value| match value {
                Some(value) if (first..=last).contains(&key) => match decode(key, value) {
                    Ok(row) => rows.push(row),
                    Err(source) => damage = Some(Damage::BadRow(Some(source))),
                },
                _ => damage = Some(Damage::BadRow(None)),
            })?;
            match damage {
                Some(damage) => Err(Error::Damaged(damage)),
                None => Ok(rows),
            }
        })
    }
}

fn key(letter: u8, rest: &[u8]) -> Vec<u8> {
    [&[letter], rest].concat()
}

/// The start of the keys of one kind that belong to a plan's name.
fn name_prefix(letter: u8, plan: &str) -> Vec<u8> {
    key(letter, &BlobHash::of(plan.as_bytes()).as_bytes()[..NAME_HASH_BYTES])
}

/// Fails unless every row matches its checksum.
pub(crate) fn check_all(database: &mut Database) -> Result<()> {
    let mut is_sound = true;
    database.scan(&[], AFTER_ALL_KEYS, |_, value| is_sound &= value.is_some())?;
    if is_sound { Ok(()) } else { Err(Error::Damaged(Damage::BadRow(None))) }
}

/// Every sound row that can still be reached in a damaged database, apart from the caches.
pub(crate) fn rescue(mut damaged: Database) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for letter in [FORMAT, EVENT, NAME, PLACE, BLOB, LOCAL].into_iter().chain(upgrade::OLD_ROWS) {
        // A scan that ends early has still given the rows before the damage.
        let scanned = damaged.scan(&[letter], &[letter + 1], |key, value| {
            if let Some(value) = value
                && key.first() == Some(&letter)
                && !places::is_cache(key)
            {
                rows.push((key.to_vec(), value.to_vec()));
            }
        });
        if let Err(error @ Error::Io { .. }) = scanned {
            return Err(error);
        }
    }
    Ok(rows)
}
