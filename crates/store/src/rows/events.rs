//! The rows of events, which are numbered in order of arrival under each plan's name.

use std::ops::Range;

use planlog_format::{Entry, EventId};

use super::{EVENT, name_prefix};
use crate::error::DecodeError;
use crate::{Result, Store};

/// One version of an event, as it was found in one segment.
#[derive(Clone, Debug)]
pub struct EventRow {
    /// The row's position among the rows of its plan's name, counted from 0.
    pub number: u64,
    /// The event.
    pub entry: Entry,
    /// The name of the segment that holds the event. Absent while no journal is known to hold it.
    pub segment: Option<String>,
}

impl Store {
    /// The events under a plan's name whose row numbers are in `rows`.
    pub fn events(&self, plan: &str, rows: Range<u64>) -> Result<Vec<EventRow>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        self.scan(&event_key(plan, rows.start), &event_key(plan, rows.end - 1), decode)
    }

    /// Every event under a plan's name, in order of arrival.
    pub fn all_events(&self, plan: &str) -> Result<Vec<EventRow>> {
        self.events(plan, 0..u64::MAX)
    }

    /// The number of the first row after all the events under a plan's name.
    pub fn next_row(&self, plan: &str) -> Result<u64> {
        let first = event_key(plan, 0);
        let last = event_key(plan, u64::MAX);
        let last_key = self.attempt(|database| database.last_key(&first, &last))?;
        match last_key.as_deref().and_then(row_number) {
            Some(number) => Ok(number + 1),
            None => Ok(0),
        }
    }

    /// Fills or replaces rows, each given as its number, its event and its segment.
    #[expect(clippy::missing_panics_doc, reason = "hashes and a string always serialise")]
    pub fn put_events<'a>(
        &self,
        plan: &str,
        rows: impl IntoIterator<Item = (u64, &'a Entry, Option<&'a str>)>,
    ) -> Result<()> {
        let prefix = name_prefix(EVENT, plan);
        self.put(rows.into_iter().map(|(number, entry, segment)| {
            let mut value = postcard::to_stdvec(&(entry.id(), entry.hash(), segment))
                .expect("hashes and a name serialise");
            value.extend(entry.json().as_bytes());
            (numbered_key(&prefix, number), value)
        }))
    }
}

fn decode(key: &[u8], value: &[u8]) -> Result<EventRow, DecodeError> {
    let ((id, hash, segment), json) = postcard::take_from_bytes(value)?;
    let entry = Entry::from_parts(id, hash, str::from_utf8(json)?)?;
    let number = row_number(key).ok_or("the key has no row number")?;
    Ok(EventRow { number, entry, segment })
}

/// The hash of the event in a row, which can be read without parsing the event.
pub(super) fn event_hash(value: &[u8]) -> Option<EventId> {
    let (_id, hash): (EventId, EventId) = postcard::from_bytes(value).ok()?;
    Some(hash)
}

fn event_key(plan: &str, number: u64) -> Vec<u8> {
    numbered_key(&name_prefix(EVENT, plan), number)
}

/// The number is big-endian, so that keys sort by number.
fn numbered_key(prefix: &[u8], number: u64) -> Vec<u8> {
    [prefix, &number.to_be_bytes()].concat()
}

fn row_number(key: &[u8]) -> Option<u64> {
    Some(u64::from_be_bytes(*key.last_chunk()?))
}
