//! What the store holds. A key is one letter for the kind of row, and then:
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
//! does not say which of them count: each checkout's files do.

use std::collections::HashSet;
use std::ops::Range;

use planlog_format::{BlobHash, Entry, EventId};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::Database;
use crate::successor::Rows;
use crate::{Error, Result, Store, upgrade};

pub(crate) const FORMAT: u8 = b'F';
pub(crate) const EVENT: u8 = b'E';
const NAME: u8 = b'N';
const PLACE: u8 = b'P';
const BLOB: u8 = b'b';
const LOCAL: u8 = b'l';
const NAME_HASH_BYTES: usize = 16;
const CHECKOUT_HASH_BYTES: usize = 8;
/// In a place's rows, the byte after the hashes is at least this for a cache.
const FIRST_SLOT: u8 = 16;

/// A plan's folder in one checkout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub plan: String,
    /// Git's name for a linked worktree. It is empty for the main one.
    pub checkout: String,
}

impl Place {
    fn key(&self, rest: &[u8]) -> Vec<u8> {
        let checkout = BlobHash::of(self.checkout.as_bytes());
        [&name_key(PLACE, &self.plan), &checkout.as_bytes()[..CHECKOUT_HASH_BYTES], rest].concat()
    }
}

/// What is remembered about a place, and cannot be worked out again.
#[derive(Clone, Copy)]
pub enum Memo {
    /// Which segments it had.
    Segments = 0,
    /// Where its next event goes, and which events its journal is still owed.
    Tail = 1,
    /// How its other files stand.
    Files = 2,
    /// An [`Inherited`](crate::Inherited).
    Inherited = 3,
}

/// A place's caches. The summary is apart, so that everyday reads need load no other.
#[derive(Clone, Copy)]
pub enum Slot {
    Summary,
    /// What other worktrees and branches are working on.
    OtherWork,
    State,
    /// A page of the state's findings, by its number.
    Findings(usize),
    Decisions(usize),
}

impl Slot {
    fn key(self, place: &Place) -> Vec<u8> {
        let (kind, page) = match self {
            Self::Summary => (0, 0),
            Self::OtherWork => (1, 0),
            Self::State => (2, 0),
            Self::Findings(page) => (3, page),
            Self::Decisions(page) => (4, page),
        };
        place.key(&[&[FIRST_SLOT + kind], &(page as u64).to_be_bytes()[..]].concat())
    }
}

/// One version of an event, as it was found in one segment.
#[derive(Clone, Debug)]
pub struct EventRow {
    pub number: u64,
    pub entry: Entry,
    /// Absent until the event has been written to a journal.
    pub segment: Option<String>,
}

impl Store {
    /// The places that are in use, in the order of the plans' names.
    pub fn places(&self) -> Result<Vec<Place>> {
        self.places_from(&[NAME], &[NAME + 1], false)
    }

    /// The places of one name that are in use.
    pub fn places_of(&self, plan: &str) -> Result<Vec<Place>> {
        let [first, last] = [0, 1].map(|end| [&[NAME], plan.as_bytes(), &[end]].concat());
        self.places_from(&first, &last, false)
    }

    /// Every name that a plan has ever had, in order.
    pub fn names(&self) -> Result<Vec<String>> {
        let places = self.places_from(&[NAME], &[NAME + 1], true)?;
        let mut names: Vec<_> = places.into_iter().map(|place| place.plan).collect();
        names.dedup();
        Ok(names)
    }

    fn places_from(&self, first: &[u8], last: &[u8], with_retired: bool) -> Result<Vec<Place>> {
        let places = self.rows(first, last, |key, value| {
            let (plan, checkout) = str::from_utf8(&key[1..]).ok()?.split_once('\0')?;
            Some((Place { plan: plan.into(), checkout: checkout.into() }, value == [1]))
        })?;
        let wanted = places.into_iter().filter(|(_, is_in_use)| *is_in_use || with_retired);
        Ok(wanted.map(|(place, _)| place).collect())
    }

    /// Lists a place, as one that is in use or as one whose checkout is gone.
    pub fn set_place(&self, place: &Place, is_in_use: bool) -> Result<()> {
        let key = [&[NAME], place.plan.as_bytes(), &[0], place.checkout.as_bytes()].concat();
        self.put([(key, vec![is_in_use.into()])])
    }

    /// The events under a name that are in these rows.
    pub fn events(&self, plan: &str, rows: Range<u64>) -> Result<Vec<EventRow>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        self.rows(&event_key(plan, rows.start), &event_key(plan, rows.end - 1), |key, value| {
            let ((id, hash, segment), json) =
                postcard::take_from_bytes::<(EventId, EventId, Option<String>)>(value).ok()?;
            let entry = Entry::from_parts(id, hash, str::from_utf8(json).ok()?).ok()?;
            Some(EventRow { number: u64::from_be_bytes(*key.last_chunk()?), entry, segment })
        })
    }

    pub fn all_events(&self, plan: &str) -> Result<Vec<EventRow>> {
        self.events(plan, 0..u64::MAX)
    }

    /// The number of the first row after all of a name's events.
    pub fn next_row(&self, plan: &str) -> Result<u64> {
        let (first, last) = (event_key(plan, 0), event_key(plan, u64::MAX));
        let key = self.attempt(|database| database.last_key(&first, &last))?;
        Ok(key.and_then(|key| Some(u64::from_be_bytes(*key.last_chunk()?) + 1)).unwrap_or(0))
    }

    /// Fills or replaces rows, each given as its number, its event and its segment.
    pub fn put_events<'a>(
        &self,
        plan: &str,
        rows: impl IntoIterator<Item = (u64, &'a Entry, Option<&'a str>)>,
    ) -> Result<()> {
        let log = name_key(EVENT, plan);
        self.put(rows.into_iter().map(|(number, entry, segment)| {
            let mut value = postcard::to_stdvec(&(entry.id(), entry.hash(), segment))
                .expect("hashes and a name serialise");
            value.extend(entry.json().as_bytes());
            ([&log[..], &number.to_be_bytes()].concat(), value)
        }))
    }

    /// Removes for good the event versions with these hashes, these blobs, and every cache of the
    /// named plans. redb leaves old bytes in its file, so this writes a new one, which also
    /// commits all that has been put so far.
    pub fn purge(
        &self,
        plans: &[&str],
        versions: &HashSet<EventId>,
        blobs: &HashSet<BlobHash>,
    ) -> Result<()> {
        let mut stale: HashSet<_> = plans.iter().map(|plan| name_key(PLACE, plan)).collect();
        let mut rows = self.all_rows()?;
        rows.retain(|(key, value)| match key.split_first() {
            Some((&EVENT, rest)) => {
                let is_doomed = postcard::from_bytes::<(EventId, EventId)>(value)
                    .is_ok_and(|(_, hash)| versions.contains(&hash));
                if is_doomed {
                    stale.insert([&[PLACE], &rest[..NAME_HASH_BYTES]].concat());
                }
                !is_doomed
            }
            Some((&BLOB, hash)) => {
                !postcard::from_bytes(hash).is_ok_and(|hash| blobs.contains(&hash))
            }
            _ => true,
        });
        rows.retain(|(key, _)| !is_cache(key) || !stale.contains(&key[..=NAME_HASH_BYTES]));
        self.rewrite(rows)
    }

    pub fn blob(&self, hash: BlobHash) -> Result<Option<Vec<u8>>> {
        self.get(&key(BLOB, hash.as_bytes()), |value| Some(value.to_vec()))
    }

    pub fn put_blob(&self, hash: BlobHash, bytes: &[u8]) -> Result<()> {
        self.put([(key(BLOB, hash.as_bytes()), bytes.to_vec())])
    }

    pub fn memo<T: DeserializeOwned>(&self, place: &Place, memo: Memo) -> Result<Option<T>> {
        self.get(&place.key(&[memo as u8]), |value| serde_json::from_slice(value).ok())
    }

    pub fn set_memo(&self, place: &Place, memo: Memo, value: &impl Serialize) -> Result<()> {
        let value = serde_json::to_vec(value).expect("a memo serialises");
        self.put([(place.key(&[memo as u8]), value)])
    }

    /// A cached value, unless code with another `version` wrote it.
    pub fn cached<T: DeserializeOwned>(
        &self,
        place: &Place,
        slot: Slot,
        version: &[&str],
    ) -> Result<Option<T>> {
        let read = |value: &[u8]| {
            postcard::from_bytes(value.strip_prefix(version.concat().as_bytes())?).ok()
        };
        Ok(self.get(&slot.key(place), |value| Some(read(value)))?.flatten())
    }

    pub fn cache(
        &self,
        place: &Place,
        slot: Slot,
        version: &[&str],
        value: &impl Serialize,
    ) -> Result<()> {
        let value =
            postcard::to_extend(value, Vec::from(version.concat())).expect("a cache serialises");
        self.put([(slot.key(place), value)])
    }

    /// Something remembered about this machine, which may be dropped at any time.
    pub fn local<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let read = |value: &[u8]| Some(serde_json::from_slice(value).ok());
        Ok(self.get(&key(LOCAL, name.as_bytes()), read)?.flatten())
    }

    pub fn set_local(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let value = serde_json::to_vec(value).expect("a setting serialises");
        self.put([(key(LOCAL, name.as_bytes()), value)])
    }

    pub(crate) fn put(&self, rows: impl IntoIterator<Item = (Vec<u8>, Vec<u8>)>) -> Result<()> {
        self.attempt(|database| database.put(rows))
    }

    pub(crate) fn get<T>(
        &self,
        key: &[u8],
        read: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Option<T>> {
        Ok(self.rows(key, key, |_, value| read(value))?.pop())
    }

    pub(crate) fn all_rows(&self) -> Result<Rows> {
        self.rows(&[], &[u8::MAX], |key, value| Some((key.to_vec(), value.to_vec())))
    }

    /// A row that fails its checksum, lies outside the range or cannot be read is damage.
    pub(crate) fn rows<T>(
        &self,
        first: &[u8],
        last: &[u8],
        mut read: impl FnMut(&[u8], &[u8]) -> Option<T>,
    ) -> Result<Vec<T>> {
        self.attempt(|database| {
            let (mut rows, mut is_sound) = (Vec::new(), true);
            database.scan(first, last, |key, value| match value {
                Some(value) if (first..=last).contains(&key) => match read(key, value) {
                    Some(row) => rows.push(row),
                    None => is_sound = false,
                },
                _ => is_sound = false,
            })?;
            is_sound.then_some(rows).ok_or_else(wrong_row)
        })
    }
}

fn key(letter: u8, rest: &[u8]) -> Vec<u8> {
    [&[letter], rest].concat()
}

fn name_key(letter: u8, plan: &str) -> Vec<u8> {
    key(letter, &BlobHash::of(plan.as_bytes()).as_bytes()[..NAME_HASH_BYTES])
}

fn event_key(plan: &str, row: u64) -> Vec<u8> {
    [&name_key(EVENT, plan)[..], &row.to_be_bytes()].concat()
}

fn is_cache(key: &[u8]) -> bool {
    let kind = key.get(1 + NAME_HASH_BYTES + CHECKOUT_HASH_BYTES);
    key.first() == Some(&PLACE) && kind.is_some_and(|kind| *kind >= FIRST_SLOT)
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
    for letter in [FORMAT, EVENT, NAME, PLACE, BLOB, LOCAL].into_iter().chain(upgrade::OLD_ROWS) {
        // A scan that ends early has still given the rows before the damage.
        let scanned = damaged.scan(&[letter], &[letter + 1], |key, value| {
            if let Some(value) = value
                && key.first() == Some(&letter)
                && !is_cache(key)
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
