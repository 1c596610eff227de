//! The store's format: refusing a newer format, and taking over the rows of format 1.
//!
//! | Letter in format 1 | Rest of the key | Value |
//! |---|---|---|
//! | `n` | a folder's name | the [`OldPlan`] of the plan that had that name, as JSON |
//! | `r` | a log id | the same, for a plan whose name another had taken |
//! | `e` | a log id, a row number | an event's id, hash and bytes |
//! | `c` | a log id, a slot | a cache |

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use planlog_format::{BlobHash, Chain, Entry, EventId};
use serde::{Deserialize, Serialize};

use crate::rows::FORMAT;
use crate::{Error, Memo, NewerFormat, Place, Result, Store};

pub(crate) const CURRENT_FORMAT: u8 = 2;

const NAMED: u8 = b'n';
const RETIRED: u8 = b'r';
const OLD_EVENT: u8 = b'e';
const OLD_CACHE: u8 = b'c';
/// How much of a hash makes a log id.
const LOG_ID_BYTES: usize = 16;
/// The letters of the rows of format 1 that are not caches.
pub(crate) const OLD_ROWS: [u8; 3] = [NAMED, RETIRED, OLD_EVENT];

/// The only segment that a journal of format 1 has.
pub const FORMAT_1_SEGMENT: &str = "events.jsonl";

/// What a store of format 1 knew about a plan.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Format1Plan {
    /// The one checkout in which format 1 kept the plan's files.
    pub home: PathBuf,
    /// The heads of the events that counted in the plan.
    pub heads: Vec<EventId>,
}

impl Format1Plan {
    /// The place that holds this memo until a checkout takes the plan over. No worktree can have
    /// the name that this place uses.
    pub fn place(plan: &str) -> Place {
        Place { plan: plan.into(), checkout: "/format-1".into() }
    }
}

/// The row that format 1 kept for each plan.
#[derive(Deserialize)]
struct OldPlan {
    name: String,
    /// The event that identifies the plan.
    origin: EventId,
    home: PathBuf,
    /// The events that were stored but did not count.
    set_aside: BTreeSet<EventId>,
}

impl Store {
    /// The check that a reader makes: the store must state a format, and not a newer format.
    pub(crate) fn require_stated_format(&self) -> Result<()> {
        if self.states_format()? { Ok(()) } else { Err(Error::NeedsWriter) }
    }

    /// Brings the store to the current format. Every writer looks for rows of format 1, because an
    /// older planlog may have added some since the last upgrade.
    pub(crate) fn upgrade(&self) -> Result<()> {
        if !self.states_format()? {
            self.put([(vec![FORMAT], vec![CURRENT_FORMAT])])?;
        }
        let named = self.old_plans(NAMED)?;
        if named.is_empty() {
            return Ok(());
        }
        for plan in self.old_plans(RETIRED)? {
            self.copy_events(&plan)?;
            self.set_place(&Format1Plan::place(&plan.name), false)?;
        }
        for plan in named {
            self.take_over(plan)?;
        }
        // The new file takes the old file's place in one step, so an interruption changes nothing.
        let mut rows = self.all_rows()?;
        rows.retain(|(key, _)| !OLD_ROWS.contains(&key[0]) && key[0] != OLD_CACHE);
        self.rewrite(rows)
    }

    /// Whether the store has a row for its format. A new store and a store of format 1 have none.
    /// Fails if the format is newer than this program's.
    fn states_format(&self) -> Result<bool> {
        let format =
            self.get(&[FORMAT], |value| Ok(*value.first().ok_or("the row is empty")?))?;
        match format {
            Some(format) if format > CURRENT_FORMAT => Err(Error::Newer(NewerFormat::Rows(format))),
            Some(_) => Ok(true),
            None => Ok(false),
        }
    }

    fn old_plans(&self, letter: u8) -> Result<Vec<OldPlan>> {
        self.scan(&[letter], &[letter + 1], |_, value| Ok(serde_json::from_slice(value)?))
    }

    /// Copies the events of a plan that still has its name, and remembers which events counted.
    fn take_over(&self, plan: OldPlan) -> Result<()> {
        let mut counted = self.copy_events(&plan)?;
        counted.retain(|entry| !plan.set_aside.contains(&entry.id()));
        let place = Format1Plan::place(&plan.name);
        let inherited = Format1Plan { home: plan.home, heads: Chain::new(counted).heads() };
        self.set_place(&place, true)?;
        self.set_memo(&place, Memo::Inherited, &inherited)
    }

    /// Gives each of a plan's old events a row of the current format, unless it has such a row
    /// already. Returns all of the old events.
    fn copy_events(&self, plan: &OldPlan) -> Result<Vec<Entry>> {
        let entries = self.scan(&plan.event_key(0), &plan.event_key(u64::MAX), |_, value| {
            let ((id, hash), json) = postcard::take_from_bytes(value)?;
            Ok(Entry::from_parts(id, hash, str::from_utf8(json)?)?)
        })?;
        let known = self.all_events(&plan.name)?;
        let known: HashSet<_> = known.iter().map(|row| row.entry.hash()).collect();
        let new = entries.iter().filter(|entry| !known.contains(&entry.hash()));
        let numbers = self.next_row(&plan.name)?..;
        let rows = numbers.zip(new).map(|(number, entry)| (number, entry, Some(FORMAT_1_SEGMENT)));
        self.put_events(&plan.name, rows)?;
        Ok(entries)
    }
}

impl OldPlan {
    fn event_key(&self, row: u64) -> Vec<u8> {
        let hash = BlobHash::of(&[self.origin.as_bytes(), self.name.as_bytes()].concat());
        [&[OLD_EVENT], &hash.as_bytes()[..LOG_ID_BYTES], &row.to_be_bytes()].concat()
    }
}
