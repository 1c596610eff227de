//! The rows about a plan's folder in one checkout: the list of such places, and the memos and
//! caches of each place.

use planlog_format::BlobHash;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{NAME, NAME_HASH_BYTES, PLACE, name_prefix};
use crate::error::DecodeError;
use crate::{Result, Store};

/// How much of the hash of a checkout's name goes into a key.
const CHECKOUT_HASH_BYTES: usize = 8;
/// The byte after the hashes in a place's key is below this for a memo, and otherwise for a cache.
const FIRST_SLOT: u8 = 16;
/// Ends the plan's name in a key of the list of places.
const SEPARATOR: u8 = 0;

/// A plan's folder in one checkout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The name of the plan's folder.
    pub plan: String,
    /// Git's name for a linked worktree. Empty for the main worktree.
    pub checkout: String,
}

impl Place {
    fn key(&self, rest: &[u8]) -> Vec<u8> {
        let checkout = BlobHash::of(self.checkout.as_bytes());
        let checkout = &checkout.as_bytes()[..CHECKOUT_HASH_BYTES];
        [&name_prefix(PLACE, &self.plan), checkout, rest].concat()
    }
}

/// What is remembered about a place, and cannot be worked out again. The numbers are stored.
#[derive(Clone, Copy)]
pub enum Memo {
    /// Which segments the place had when it was last read.
    Segments = 0,
    /// Where the place's next event goes, and which events its journal still lacks.
    Tail = 1,
    /// The state of the place's files other than its journal.
    Files = 2,
    /// What format 1 knew about the plan, as a [`Format1Plan`](crate::Format1Plan).
    Inherited = 3,
}

/// The caches of a place.
#[derive(Clone, Copy)]
pub enum CacheSlot {
    /// The plan's summary. It has a slot of its own, so that everyday reads load nothing else.
    Summary,
    /// What other worktrees and branches are working on.
    OtherWork,
    /// The plan's replayed state, without its findings and decisions.
    State,
    /// A page of the state's findings, by its number.
    Findings(usize),
    /// A page of the state's decisions, by its number.
    Decisions(usize),
}

impl CacheSlot {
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

/// A row of the list of places.
struct Listed {
    place: Place,
    is_in_use: bool,
}

impl Listed {
    fn decode(key: &[u8], value: &[u8]) -> Result<Self, DecodeError> {
        let names = str::from_utf8(&key[1..])?;
        let (plan, checkout) =
            names.split_once(char::from(SEPARATOR)).ok_or("the key names no checkout")?;
        let place = Place { plan: plan.into(), checkout: checkout.into() };
        Ok(Self { place, is_in_use: value == [1] })
    }
}

impl Store {
    /// The places that are in use, in the order of the plans' names.
    pub fn places(&self) -> Result<Vec<Place>> {
        Ok(in_use(self.all_listed()?))
    }

    /// The places that are in use under one plan's name.
    pub fn places_of(&self, plan: &str) -> Result<Vec<Place>> {
        let first = [&[NAME], plan.as_bytes(), &[SEPARATOR]].concat();
        let last = [&[NAME], plan.as_bytes(), &[SEPARATOR + 1]].concat();
        Ok(in_use(self.scan(&first, &last, Listed::decode)?))
    }

    /// Every name that a plan has ever had, in order.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names: Vec<_> = self.all_listed()?.into_iter().map(|row| row.place.plan).collect();
        names.dedup();
        Ok(names)
    }

    fn all_listed(&self) -> Result<Vec<Listed>> {
        self.scan(&[NAME], &[NAME + 1], Listed::decode)
    }

    /// Adds a place to the list, or changes whether it is in use. A place whose checkout is gone
    /// stays listed, so that [`Self::names`] still leads to its events.
    pub fn set_place(&self, place: &Place, is_in_use: bool) -> Result<()> {
        let key =
            [&[NAME], place.plan.as_bytes(), &[SEPARATOR], place.checkout.as_bytes()].concat();
        self.put([(key, vec![is_in_use.into()])])
    }

    /// A memo, or `None` if it was never set. A memo that is not a `T` is damage.
    pub fn memo<T: DeserializeOwned>(&self, place: &Place, memo: Memo) -> Result<Option<T>> {
        self.get(&place.key(&[memo as u8]), |value| Ok(serde_json::from_slice(value)?))
    }

    /// Sets or replaces a memo.
    ///
    /// # Panics
    ///
    /// Panics if `value` cannot be serialised as JSON.
    pub fn set_memo(&self, place: &Place, memo: Memo, value: &impl Serialize) -> Result<()> {
        let value = serde_json::to_vec(value).expect("a memo serialises");
        self.put([(place.key(&[memo as u8]), value)])
    }

    /// A cached value. `None` if the slot is empty, was filled with another `version`, or does not
    /// hold a `T`.
    pub fn cached<T: DeserializeOwned>(
        &self,
        place: &Place,
        slot: CacheSlot,
        version: &[&str],
    ) -> Result<Option<T>> {
        self.get_if_readable(&slot.key(place), |value| {
            let encoded = value.strip_prefix(version.concat().as_bytes())?;
            postcard::from_bytes(encoded).ok()
        })
    }

    /// Fills a slot. The parts of `version` together identify the code that worked `value` out.
    ///
    /// # Panics
    ///
    /// Panics if postcard cannot serialise `value`.
    pub fn cache(
        &self,
        place: &Place,
        slot: CacheSlot,
        version: &[&str],
        value: &impl Serialize,
    ) -> Result<()> {
        let value =
            postcard::to_extend(value, Vec::from(version.concat())).expect("a cache serialises");
        self.put([(slot.key(place), value)])
    }
}

fn in_use(listed: Vec<Listed>) -> Vec<Place> {
    listed.into_iter().filter(|row| row.is_in_use).map(|row| row.place).collect()
}

pub(super) fn is_cache(key: &[u8]) -> bool {
    let kind = key.get(1 + NAME_HASH_BYTES + CHECKOUT_HASH_BYTES);
    key.first() == Some(&PLACE) && kind.is_some_and(|kind| *kind >= FIRST_SLOT)
}
