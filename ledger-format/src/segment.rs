//! Reads the files of a journal as sets of lines, whatever git or an editor did to them.

use std::collections::{BTreeSet, HashMap, HashSet};

use memchr::memmem;

use crate::blob::BEFORE_HASH;
use crate::entry::{BEFORE_EVENT, BEFORE_ID, FENCE};
use crate::{Blob, Entry, EventId, LineError, Redaction};

/// What one file of a journal holds.
#[derive(Debug, Default)]
pub struct Segment {
    /// Each sound event once. An event and its replacement may both be here.
    pub entries: Vec<Entry>,
    pub blobs: Vec<Blob>,
    pub damaged: Vec<DamagedLine>,
    /// The number of the first line that git wrote to mark a conflict.
    pub conflict: Option<usize>,
    /// It has the line that [closes a journal of format 1](Entry::fence).
    pub has_fence: bool,
}

/// A line whose bytes do not match its id. It is sound only if a redaction vouches for it.
struct Doubtful<'a> {
    segment: usize,
    number: usize,
    line: &'a [u8],
    entry: Entry,
}

impl Segment {
    /// Reads a journal that has only one file.
    pub fn parse(bytes: &[u8]) -> Self {
        Self::parse_all(&[bytes]).remove(0)
    }

    /// Reads the files of one journal. They are read together because a redaction in one vouches
    /// for lines in the others.
    pub fn parse_all(files: &[&[u8]]) -> Vec<Self> {
        let mut doubtful = Vec::new();
        let mut segments = Vec::new();
        for (index, bytes) in files.iter().enumerate() {
            segments.push(Self::read_lines(index, bytes, &mut doubtful));
        }
        if !doubtful.is_empty() {
            admit_replacements(&mut segments, doubtful);
        }
        segments
    }

    fn read_lines<'a>(index: usize, bytes: &'a [u8], doubtful: &mut Vec<Doubtful<'a>>) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut segment = Self::default();
        let mut seen = HashSet::new();
        let mut start = 0;
        let line_ends = memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]);
        for (number, end) in (1..).zip(line_ends) {
            let line = bytes[start..end].trim_ascii();
            start = end + 1;
            if line.is_empty() {
                continue;
            }
            if is_conflict_marker(line) {
                segment.conflict.get_or_insert(number);
                continue;
            }
            if line.starts_with(BEFORE_HASH.as_bytes()) {
                match Blob::from_line(line) {
                    Ok(blob) => segment.blobs.push(blob),
                    Err(error) => segment.damaged.push(DamagedLine::new(number, line, error)),
                }
                continue;
            }
            match Entry::from_line(line) {
                Ok(entry) if entry.is_replacement() => {
                    doubtful.push(Doubtful { segment: index, number, line, entry });
                }
                Ok(entry) if entry.is_of_type(FENCE) => segment.has_fence = true,
                Ok(entry) if seen.insert(entry.hash()) => segment.entries.push(entry),
                Ok(_) => {}
                Err(error) => segment.damaged.push(DamagedLine::new(number, line, error)),
            }
        }
        segment
    }
}

/// Adds each doubtful line to its segment: as an event if a redaction maps it, or else as damage.
fn admit_replacements(segments: &mut [Segment], doubtful: Vec<Doubtful>) {
    let mut waiting: HashMap<_, Vec<_>> = HashMap::new();
    for line in doubtful {
        waiting.entry((line.entry.id(), line.entry.hash())).or_default().push(line);
    }
    let entries = segments.iter().flat_map(|segment| &segment.entries);
    let mut redactions: Vec<_> = entries.filter_map(Redaction::of).collect();
    let mut admitted = HashSet::new();
    while let Some(redaction) = redactions.pop() {
        for mapping in redaction.events {
            for Doubtful { segment, entry, .. } in waiting.remove(&mapping).unwrap_or_default() {
                if admitted.insert((segment, entry.hash())) {
                    // A replacement may itself be a redaction, which vouches for further lines.
                    redactions.extend(Redaction::of(&entry));
                    segments[segment].entries.push(entry);
                }
            }
        }
    }
    for Doubtful { segment, number, line, .. } in waiting.into_values().flatten() {
        segments[segment].damaged.push(DamagedLine::new(number, line, LineError::WrongHash));
    }
    for segment in segments {
        segment.damaged.sort_by_key(|line| line.number);
    }
}

/// Whether git wrote this line to mark a conflict.
pub fn is_conflict_marker(line: &[u8]) -> bool {
    [b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"].iter().any(|mark| line.starts_with(*mark))
}

/// A line that is neither a sound event nor a sound blob, with what is left of its identity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DamagedLine {
    /// Counted from 1.
    pub number: usize,
    pub error: LineError,
    /// As much of the stated id as is there.
    stated: Option<String>,
    /// The hash of the event's bytes, which is the true id if only the stated one was hit.
    computed: Option<EventId>,
    /// If the line has zeros, as a power cut leaves for bytes that did not reach the disk: the
    /// stretch between them in which its event begins.
    remains: Option<Vec<u8>>,
}

impl DamagedLine {
    fn new(number: usize, line: &[u8], error: LineError) -> Self {
        let mut remains = None;
        if line.contains(&0) {
            let begins_event = |part: &&[u8]| memmem::find(part, BEFORE_EVENT.as_bytes()).is_some();
            remains = line.split(|byte| *byte == 0).find(begins_event).map(Vec::from);
        }
        let line = String::from_utf8_lossy(line);
        let stated = line.strip_prefix(BEFORE_ID).map(|rest| {
            rest.chars().take_while(char::is_ascii_hexdigit).take(64).collect::<String>()
        });
        let event = line.split_once(BEFORE_EVENT).map(|(_, rest)| rest);
        let computed = event.map(|rest| rest.strip_suffix('}').unwrap_or(rest).as_bytes());
        Self { number, error, stated, computed: computed.map(EventId::of), remains }
    }

    /// Whether this is what a power cut has left of the line of one of `entries`. It may have lost
    /// both its id and a part of its event, and then [`Self::identify`] has nothing to go by.
    pub fn is_torn_from<'e>(&self, mut entries: impl Iterator<Item = &'e Entry>) -> bool {
        let Some(remains) = &self.remains else { return false };
        let finder = memmem::Finder::new(remains);
        entries.any(|entry| finder.find(entry.line().as_bytes()).is_some())
    }

    /// Whether this was an event's line, and not a blob's or stray text.
    pub fn was_event(&self) -> bool {
        self.stated.is_some() || self.computed.is_some()
    }

    /// The id that the line gives itself, if it is all there.
    pub fn stated_id(&self) -> Option<EventId> {
        self.stated.as_ref()?.parse().ok()
    }

    /// The one of `known` that this line held.
    pub fn identify(&self, known: &BTreeSet<EventId>) -> Option<EventId> {
        if let Some(id) = self.computed.filter(|id| known.contains(id)) {
            return Some(id);
        }
        let stated = self.stated.as_ref()?;
        // The start of an id is all that a line has only if it was cut there.
        if stated.len() < 64 && self.computed.is_some() {
            return None;
        }
        let lowest = format!("{stated:0<64}").parse::<EventId>().ok()?;
        let next = known.range(lowest..).next()?;
        next.to_string()[..stated.len()].eq_ignore_ascii_case(stated).then_some(*next)
    }
}
