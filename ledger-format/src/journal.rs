//! Reads a journal as a set of entries, whatever git or an editor did to its lines.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::entry::{BEFORE_EVENT, BEFORE_ID};
use crate::{Entry, EventId, LineError, Redaction};

/// What a journal file holds.
#[derive(Debug, Default)]
pub struct Journal {
    /// Each sound line once. An event and its replacement may both be here.
    pub entries: Vec<Entry>,
    pub damaged: Vec<DamagedLine>,
}

impl Journal {
    pub fn parse(bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let (mut journal, mut seen, mut start) = (Self::default(), HashSet::new(), 0);
        let mut doubtful = HashMap::new();
        for (index, end) in memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]).enumerate() {
            let line = bytes[start..end].trim_ascii();
            start = end + 1;
            if line.is_empty() || is_conflict_marker(line) {
                continue;
            }
            match Entry::from_line(line) {
                Ok(entry) if entry.is_replacement() => {
                    let (_, copies) =
                        doubtful.entry((entry.id(), entry.hash())).or_insert((entry, Vec::new()));
                    copies.push((index + 1, line));
                }
                Ok(entry) if seen.insert(entry.hash()) => journal.entries.push(entry),
                Ok(_) => {}
                Err(error) => journal.damaged.push(DamagedLine::new(index + 1, line, error)),
            }
        }
        // A replacement that is let in may itself be a redaction, so this goes on to the end.
        let mut next = 0;
        while let Some(entry) = journal.entries.get(next).filter(|_| !doubtful.is_empty()) {
            next += 1;
            let Some(Redaction { events, .. }) = Redaction::of(entry) else { continue };
            let mapped = events.into_iter().filter_map(|pair| Some(doubtful.remove(&pair)?.0));
            journal.entries.extend(mapped.filter(|entry| seen.insert(entry.hash())));
        }
        for (number, line) in doubtful.into_values().flat_map(|(_, copies)| copies) {
            journal.damaged.push(DamagedLine::new(number, line, LineError::WrongHash));
        }
        journal.damaged.sort_by_key(|line| line.number);
        journal
    }
}

/// Whether git wrote this line to mark a conflict.
pub fn is_conflict_marker(line: &[u8]) -> bool {
    [b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"].iter().any(|mark| line.starts_with(*mark))
}

/// A line that is not a sound entry, with what is left of its identity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DamagedLine {
    /// Counted from 1.
    pub number: usize,
    pub error: LineError,
    /// As much of the stated id as is there.
    stated: Option<String>,
    /// The hash of the event's bytes, which is the true id if only the stated one was hit.
    computed: Option<EventId>,
}

impl DamagedLine {
    fn new(number: usize, line: &[u8], error: LineError) -> Self {
        let line = String::from_utf8_lossy(line);
        let stated = line.strip_prefix(BEFORE_ID).map(|rest| {
            rest.chars().take_while(char::is_ascii_hexdigit).take(64).collect::<String>()
        });
        let event = line.split_once(BEFORE_EVENT).map(|(_, rest)| rest);
        let computed = event.map(|rest| rest.strip_suffix('}').unwrap_or(rest).as_bytes());
        Self { number, error, stated, computed: computed.map(EventId::of) }
    }

    /// Whether this was an event, and none of `known`. Stray text was no event at all.
    pub fn is_only_copy(&self, known: &BTreeSet<EventId>) -> bool {
        let stated_is_known = |stated: &String| {
            let lowest = format!("{stated:0<64}").parse::<EventId>().unwrap_or_default();
            let next = known.range(lowest..).next();
            // The start of an id is all that a line has if it was cut there.
            (stated.len() == 64 || self.computed.is_none())
                && next
                    .is_some_and(|id| id.to_string()[..stated.len()].eq_ignore_ascii_case(stated))
        };
        (self.stated.is_some() || self.computed.is_some())
            && !self.computed.is_some_and(|id| known.contains(&id))
            && !self.stated.as_ref().is_some_and(stated_is_known)
    }
}
