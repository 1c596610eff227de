//! What the store holds. A key is one letter for the kind of row, and then:
//!
//! | Letter | Rest of the key | Value |
//! |---|---|---|
//! | `n` | a folder's name | the [`Record`] of the plan that has that name now, as JSON |
//! | `r` | a log id | the [`Record`] of a plan whose name another has taken |
//! | `e` | a log id, a row number | an event's id, hash and bytes, in the order of arrival |
//! | `b` | a hash | a blob |
//! | `c` | a log id, a [`Slot`] | a cache, which may be dropped at any time |
//! | `l` | a name | a local setting, as JSON |

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use planlog_format::{BlobHash, Chain, Entry, EventId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::database::Database;
use crate::file::Rows;
use crate::{Error, Result, Store};

const NAMED: u8 = b'n';
const RETIRED: u8 = b'r';
const EVENT: u8 = b'e';
const BLOB: u8 = b'b';
const CACHE: u8 = b'c';
const LOCAL: u8 = b'l';
const LOG_ID_BYTES: usize = 16;

/// What the store must remember about a plan, beyond its events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    /// The event that identifies the plan.
    pub origin: EventId,
    /// The checkout whose files commands act on.
    pub home: PathBuf,
    /// Events that git holds and this checkout's journal lacks. They do not count.
    pub set_aside: BTreeSet<EventId>,
    /// Those of them that no command in the home has seen go yet.
    pub just_set_aside: BTreeSet<EventId>,
}

impl Record {
    pub fn new(name: &str, origin: EventId, home: PathBuf) -> Self {
        Self {
            name: name.into(),
            origin,
            home,
            set_aside: BTreeSet::new(),
            just_set_aside: BTreeSet::new(),
        }
    }

    /// A log belongs to a name and an origin together. So a copied folder goes its own way, and
    /// a new plan inherits nothing from a deleted one.
    fn key(&self, letter: u8, rest: &[u8]) -> Vec<u8> {
        let log = BlobHash::of(&[self.origin.as_bytes(), self.name.as_bytes()].concat());
        [&[letter], &log.as_bytes()[..LOG_ID_BYTES], rest].concat()
    }
}

/// A plan's caches. The summary is apart, so that everyday reads need load no other.
#[derive(Clone, Copy)]
pub enum Slot {
    Summary,
    State,
    /// A page of the state's findings, by its number.
    Findings(usize),
    Decisions(usize),
}

impl Slot {
    fn key(self, record: &Record) -> Vec<u8> {
        let paged = |kind, number: usize| [&[kind], &number.to_be_bytes()[..]].concat();
        let rest = match self {
            Self::Summary => vec![0],
            Self::State => vec![1],
            Self::Findings(number) => paged(2, number),
            Self::Decisions(number) => paged(3, number),
        };
        record.key(CACHE, &rest)
    }
}

impl Store {
    pub fn record(&mut self, name: &str) -> Result<Option<Record>> {
        self.get(&key(NAMED, name.as_bytes()), |value| serde_json::from_slice(value).ok())
    }

    /// The record of every name, in the order of the names.
    pub fn records(&mut self) -> Result<Vec<Record>> {
        self.rows(&[NAMED], &[NAMED + 1], |_, value| serde_json::from_slice(value).ok())
    }

    /// The record of every plan that ever had a name, each once.
    pub fn all_records(&mut self) -> Result<Vec<Record>> {
        let mut records = self.records()?;
        let named: HashSet<_> = records.iter().map(|record| record.key(RETIRED, &[])).collect();
        let retired = self.rows(&[RETIRED], &[RETIRED + 1], |_, value| {
            serde_json::from_slice::<Record>(value).ok()
        })?;
        records.extend(
            retired.into_iter().filter(|record| !named.contains(&record.key(RETIRED, &[]))),
        );
        Ok(records)
    }

    /// Removes for good the event versions with these hashes, these blobs, and the caches of the
    /// logs that lose an event. redb leaves old bytes in its file, so this writes a new one.
    pub fn purge(&mut self, versions: &HashSet<EventId>, blobs: &HashSet<BlobHash>) -> Result<()> {
        let doomed = |key: &[u8], value: &[u8]| match key.split_first() {
            Some((&EVENT, _)) => postcard::from_bytes::<(EventId, EventId)>(value)
                .is_ok_and(|(_, hash)| versions.contains(&hash)),
            Some((&BLOB, hash)) => {
                postcard::from_bytes(hash).is_ok_and(|hash| blobs.contains(&hash))
            }
            _ => false,
        };
        let mut rows =
            self.rows(&[], &[u8::MAX], |key, value| Some((key.to_vec(), value.to_vec())))?;
        let gone: Vec<_> = rows.extract_if(.., |(key, value)| doomed(key, value)).collect();
        let logs: HashSet<_> =
            gone.iter().filter_map(|(key, _)| key.get(1..=LOG_ID_BYTES)).collect();
        rows.retain(|(key, _)| key[0] != CACHE || !logs.contains(&key[1..=LOG_ID_BYTES]));
        self.rewrite(rows)
    }

    /// The record that this plan had before, or a new one.
    pub fn record_for(&mut self, name: &str, origin: EventId, home: PathBuf) -> Result<Record> {
        let fresh = Record::new(name, origin, home);
        let known = match self.record(name)? {
            Some(record) if record.origin == origin => Some(record),
            _ => self.get(&fresh.key(RETIRED, &[]), |value| serde_json::from_slice(value).ok())?,
        };
        Ok(known.map_or(fresh.clone(), |known| Record { home: fresh.home, ..known }))
    }

    /// Gives the plan its name. Another plan that had it is kept, as retired.
    pub fn set_record(&mut self, record: &Record) -> Result<()> {
        let displaced = match self.record(&record.name)? {
            Some(known) if known == *record => return Ok(()),
            known => known.filter(|known| known.origin != record.origin),
        };
        let retired = displaced.as_ref().map(|old| (old.key(RETIRED, &[]), old));
        let mut rows = Vec::new();
        for (key, record) in
            retired.into_iter().chain([(key(NAMED, record.name.as_bytes()), record)])
        {
            let json = serde_json::to_vec(record).map_err(std::io::Error::other);
            rows.push((key, json.map_err(Error::at(&record.home))?));
        }
        self.attempt(|database| database.put(rows))
    }

    /// All of a plan's entries, and the number of the next free row.
    pub fn entries(&mut self, record: &Record) -> Result<(Vec<Entry>, u64)> {
        self.entries_in(record, 0..u64::MAX)
    }

    /// A plan's entries in some rows, and the number of the row after the last that was found.
    pub fn entries_in(&mut self, record: &Record, rows: Range<u64>) -> Result<(Vec<Entry>, u64)> {
        let [from, to] =
            [rows.start, rows.end - 1].map(|row| record.key(EVENT, &row.to_be_bytes()));
        let mut next = rows.start;
        let entries = self.rows(&from, &to, |key, value| {
            next = u64::from_be_bytes(*key.last_chunk()?) + 1;
            let ((id, hash), json) = postcard::take_from_bytes(value).ok()?;
            Entry::from_parts(id, hash, str::from_utf8(json).ok()?).ok()
        })?;
        Ok((entries, next))
    }

    /// The entries of a plan that are not set aside, in replay order.
    pub fn counted(&mut self, record: &Record) -> Result<Vec<Entry>> {
        let (mut entries, _) = self.entries(record)?;
        entries.retain(|entry| !record.set_aside.contains(&entry.id()));
        Ok(Chain::new(entries).entries)
    }

    /// Puts entries in the rows from `first` on, and gives the number of the next free row.
    pub fn append<'a>(
        &mut self,
        record: &Record,
        first: u64,
        entries: impl IntoIterator<Item = &'a Entry>,
    ) -> Result<u64> {
        let (log, mut next) = (record.key(EVENT, &[]), first);
        let rows = entries.into_iter().map(|entry| {
            let key = [&log[..], &next.to_be_bytes()].concat();
            next += 1;
            (
                key,
                [entry.id().as_bytes(), entry.hash().as_bytes(), entry.json().as_bytes()].concat(),
            )
        });
        self.attempt(|database| database.put(rows))?;
        Ok(next)
    }

    pub fn blob(&mut self, hash: BlobHash) -> Result<Option<Vec<u8>>> {
        self.get(&key(BLOB, hash.as_bytes()), |value| Some(value.to_vec()))
    }

    pub fn put_blob(&mut self, hash: BlobHash, bytes: &[u8]) -> Result<()> {
        self.attempt(|database| database.put([(key(BLOB, hash.as_bytes()), bytes.to_vec())]))
    }

    /// A cached value, unless code with another `version` wrote it.
    pub fn cached<T: DeserializeOwned>(
        &mut self,
        record: &Record,
        slot: Slot,
        version: [&str; 2],
    ) -> Result<Option<T>> {
        let read = |value: &[u8]| {
            postcard::from_bytes(value.strip_prefix(version.concat().as_bytes())?).ok()
        };
        Ok(self.get(&slot.key(record), |value| Some(read(value)))?.flatten())
    }

    pub fn cache(
        &mut self,
        record: &Record,
        slot: Slot,
        version: [&str; 2],
        value: &impl Serialize,
    ) -> Result<()> {
        let value =
            postcard::to_extend(value, Vec::from(version.concat())).expect("a cache serialises");
        self.attempt(|database| database.put([(slot.key(record), value)]))
    }

    /// Something remembered about this machine, which may be dropped at any time.
    pub fn local<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let read = |value: &[u8]| Some(serde_json::from_slice(value).ok());
        Ok(self.get(&key(LOCAL, name.as_bytes()), read)?.flatten())
    }

    pub fn set_local(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        let value = serde_json::to_vec(value).expect("a setting serialises");
        self.attempt(|database| database.put([(key(LOCAL, name.as_bytes()), value)]))
    }

    fn get<T>(&mut self, key: &[u8], read: impl Fn(&[u8]) -> Option<T>) -> Result<Option<T>> {
        Ok(self.rows(key, key, |_, value| read(value))?.pop())
    }

    /// A row that fails its checksum, lies outside the range or cannot be read is damage.
    fn rows<T>(
        &mut self,
        first: &[u8],
        last: &[u8],
        mut read: impl FnMut(&[u8], &[u8]) -> Option<T>,
    ) -> Result<Vec<T>> {
        self.attempt(|database| {
            let (mut rows, mut is_sound) = (Vec::new(), true);
            database.scan(first, last, |key, value| {
                let value = value.filter(|_| (first..=last).contains(&key));
                let row = value.and_then(|value| read(key, value));
                is_sound &= row.is_some();
                rows.extend(row);
            })?;
            is_sound.then_some(rows).ok_or_else(wrong_row)
        })
    }
}

fn key(letter: u8, rest: &[u8]) -> Vec<u8> {
    [&[letter], rest].concat()
}

fn wrong_row() -> Error {
    Error::Damaged("a row does not match its checksum".into())
}

pub(crate) fn check_all(database: &mut Database) -> Result<()> {
    let mut sound = true;
    database.scan(&[], &[u8::MAX], |_, value| sound &= value.is_some())?;
    sound.then_some(()).ok_or_else(wrong_row)
}

/// Every sound row that can still be reached, without the caches.
pub(crate) fn rescue(mut damaged: Database) -> Result<Rows> {
    let mut rows = Vec::new();
    for letter in [NAMED, RETIRED, EVENT, BLOB] {
        // A scan that ends early has still given the rows before the damage.
        let scanned = damaged.scan(&[letter], &[letter + 1], |key, value| {
            let value = value.filter(|_| key.first() == Some(&letter));
            rows.extend(value.map(|value| (key.to_vec(), value.to_vec())));
        });
        if let Err(error @ Error::Io { .. }) = scanned {
            return Err(error);
        }
    }
    Ok(rows)
}
