//! The store's format: refusing a newer one, and taking over the rows of format 1.
//!
//! | Letter in format 1 | Rest of the key | Value |
//! |---|---|---|
//! | `n` | a folder's name | the [`OldRecord`] of the plan that had that name, as JSON |
//! | `r` | a log id | the same, for a plan whose name another had taken |
//! | `e` | a log id, a row number | an event's id, hash and bytes |
//! | `c` | a log id, a slot | a cache |

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use planlog_format::{BlobHash, Chain, Entry, EventId};
use serde::{Deserialize, Serialize};

use crate::rows::FORMAT;
use crate::{Error, Memo, Place, Result, Store};

const CURRENT_FORMAT: u8 = 2;

const NAMED: u8 = b'n';
const RETIRED: u8 = b'r';
const OLD_EVENT: u8 = b'e';
const OLD_CACHE: u8 = b'c';
pub(crate) const OLD_ROWS: [u8; 3] = [NAMED, RETIRED, OLD_EVENT];

/// The only segment that a journal of format 1 has.
pub const OLD_SEGMENT: &str = "events.jsonl";

/// What format 1 counted in a plan.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inherited {
    /// The one checkout whose files it kept.
    pub home: PathBuf,
    pub heads: Vec<EventId>,
}

impl Inherited {
    /// Where it is kept until a checkout takes it over. No worktree can have this name.
    pub fn place(plan: &str) -> Place {
        Place { plan: plan.into(), checkout: "/format-1".into() }
    }
}

#[derive(Deserialize)]
struct OldRecord {
    name: String,
    origin: EventId,
    home: PathBuf,
    set_aside: BTreeSet<EventId>,
}

impl Store {
    /// Makes sure that the store is in the current format. A writer also looks for rows that an
    /// older planlog has added since the upgrade.
    pub(crate) fn upgrade(&self, is_writer: bool) -> Result<()> {
        let format = self.get(&[FORMAT], |value| value.first().copied())?;
        if let Some(newer) = format.filter(|format| *format > CURRENT_FORMAT) {
            let cause = format!("it has format {newer}, and this one knows {CURRENT_FORMAT}");
            return Err(Error::Newer(cause));
        }
        if !is_writer {
            return if format.is_some() { Ok(()) } else { Err(Error::NeedsWriter) };
        }
        if format.is_none() {
            self.put([(vec![FORMAT], vec![CURRENT_FORMAT])])?;
        }
        let named = self.old_records(NAMED)?;
        if named.is_empty() {
            return Ok(());
        }
        for record in self.old_records(RETIRED)? {
            self.copy_events(&record)?;
            self.set_place(&Inherited::place(&record.name), false)?;
        }
        for record in named {
            let mut counted = self.copy_events(&record)?;
            counted.retain(|entry| !record.set_aside.contains(&entry.id()));
            let place = Inherited::place(&record.name);
            let inherited = Inherited { home: record.home, heads: Chain::new(counted).heads() };
            self.set_place(&place, true)?;
            self.set_memo(&place, Memo::Inherited, &inherited)?;
        }
        // The new file takes the old one's place in one step, so an interruption changes nothing.
        let mut rows = self.all_rows()?;
        rows.retain(|(key, _)| !OLD_ROWS.contains(&key[0]) && key[0] != OLD_CACHE);
        self.rewrite(rows)
    }

    fn old_records(&self, letter: u8) -> Result<Vec<OldRecord>> {
        self.rows(&[letter], &[letter + 1], |_, value| serde_json::from_slice(value).ok())
    }

    /// Puts a log's events in rows of the current format, and gives them all.
    fn copy_events(&self, record: &OldRecord) -> Result<Vec<Entry>> {
        let log = BlobHash::of(&[record.origin.as_bytes(), record.name.as_bytes()].concat());
        let key = |row: u64| [&[OLD_EVENT], &log.as_bytes()[..16], &row.to_be_bytes()].concat();
        let entries = self.rows(&key(0), &key(u64::MAX), |_, value| {
            let ((id, hash), json) = postcard::take_from_bytes(value).ok()?;
            Entry::from_parts(id, hash, str::from_utf8(json).ok()?).ok()
        })?;
        let known = self.all_events(&record.name)?;
        let known: HashSet<_> = known.iter().map(|row| row.entry.hash()).collect();
        let new = entries.iter().filter(|entry| !known.contains(&entry.hash()));
        let numbers = self.next_row(&record.name)?..;
        let rows = numbers.zip(new).map(|(number, entry)| (number, entry, Some(OLD_SEGMENT)));
        self.put_events(&record.name, rows)?;
        Ok(entries)
    }
}
