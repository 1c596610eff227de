//! Works out which event a damaged line held, so that the event can be restored from the store.

use std::collections::BTreeSet;

use memchr::memmem;

use crate::entry::{BEFORE_EVENT, BEFORE_ID};
use crate::{Entry, EventId, HASH_DIGITS, LineError};

/// The fewest digits of an id that stand for one event. Fewer would match other events by chance.
const MIN_STATED_DIGITS: usize = 8;

/// A line that is neither a sound event nor a sound blob, with what is left of its identity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DamagedLine {
    /// The line's number in its file, counted from 1.
    pub number: usize,
    /// What is wrong with the line.
    pub error: LineError,
    /// As many digits of the stated id as the line still has, if they are enough to name an event.
    stated_digits: Option<String>,
    /// The hash of the event's bytes, which is the true id if only the stated id was damaged.
    event_hash: Option<EventId>,
    /// A power cut leaves zeros for bytes that did not reach the disk. In a line with zeros, this
    /// is the unbroken run of other bytes in which the event begins.
    torn_fragment: Option<Vec<u8>>,
}

impl DamagedLine {
    pub(crate) fn new(number: usize, line: &[u8], error: LineError) -> Self {
        let text = String::from_utf8_lossy(line);
        Self {
            number,
            error,
            stated_digits: stated_digits(&text),
            event_hash: event_hash(&text),
            torn_fragment: torn_fragment(line),
        }
    }

    /// The id, among `known`, of the event that this line held.
    pub fn identify(&self, known: &BTreeSet<EventId>) -> Option<EventId> {
        if let Some(id) = self.event_hash
            && known.contains(&id)
        {
            return Some(id);
        }
        let digits = self.stated_digits.as_ref()?;
        // A part of an id is believed only if the line was cut within the id. A line that goes on
        // to an event had its id damaged instead.
        if digits.len() < HASH_DIGITS && self.event_hash.is_some() {
            return None;
        }
        let lowest_match: EventId = format!("{digits:0<HASH_DIGITS$}").parse().ok()?;
        let candidate = known.range(lowest_match..).next()?;
        let is_match = candidate.to_string()[..digits.len()].eq_ignore_ascii_case(digits);
        is_match.then_some(*candidate)
    }

    /// Whether this is what a power cut has left of the line of one of `entries`. Such a line may
    /// have lost both its id and a part of its event, so that [`Self::identify`] finds nothing.
    pub fn is_torn_from<'e>(&self, mut entries: impl Iterator<Item = &'e Entry>) -> bool {
        let Some(fragment) = &self.torn_fragment else { return false };
        let finder = memmem::Finder::new(fragment);
        entries.any(|entry| finder.find(entry.line().as_bytes()).is_some())
    }

    /// Whether this was an event's line, and not a blob's line or stray text.
    pub fn was_event(&self) -> bool {
        self.stated_digits.is_some() || self.event_hash.is_some()
    }

    /// The id that the line states, if all of its digits are there.
    pub fn stated_id(&self) -> Option<EventId> {
        self.stated_digits.as_ref()?.parse().ok()
    }
}

fn stated_digits(line: &str) -> Option<String> {
    let rest = line.strip_prefix(BEFORE_ID)?;
    let digits: String =
        rest.chars().take_while(char::is_ascii_hexdigit).take(HASH_DIGITS).collect();
    if digits.len() < MIN_STATED_DIGITS { None } else { Some(digits) }
}

fn event_hash(line: &str) -> Option<EventId> {
    let (_, rest) = line.split_once(BEFORE_EVENT)?;
    let json = rest.strip_suffix('}').unwrap_or(rest);
    Some(EventId::of(json.as_bytes()))
}

fn torn_fragment(line: &[u8]) -> Option<Vec<u8>> {
    if !line.contains(&0) {
        return None;
    }
    let mut runs = line.split(|byte| *byte == 0);
    runs.find(|run| memmem::find(run, BEFORE_EVENT.as_bytes()).is_some()).map(Vec::from)
}
