//! Reads the files of a journal as sets of lines, whatever git or an editor did to them.

use std::collections::{HashMap, HashSet};

use crate::blob::BLOB_LINE_START;
use crate::entry::FENCE_TYPE;
use crate::{Blob, DamagedLine, Entry, LineError, Redaction};

/// What one file of a journal holds.
#[derive(Debug, Default)]
pub struct Segment {
    /// Each sound event, once. An event and its replacement may both be here.
    pub entries: Vec<Entry>,
    /// The sound blobs, in the order of their lines.
    pub blobs: Vec<Blob>,
    /// The lines that could not be used, in the order of the file.
    pub damaged: Vec<DamagedLine>,
    /// The number, counted from 1, of the first line that git or jj wrote to mark a conflict.
    pub conflict: Option<usize>,
    /// Whether the file has the line that [closes a journal of format 1](Entry::fence).
    pub has_fence: bool,
}

/// A line whose bytes do not match its id. The line is sound only if a redaction vouches for it.
struct Mismatch<'a> {
    /// The index of the line's file among the files that are read together.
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

    /// Reads the files of one journal, and gives a segment for each. The files are read together
    /// because a redaction in one file vouches for lines in the others.
    pub fn parse_all(files: &[&[u8]]) -> Vec<Self> {
        let mut mismatches = Vec::new();
        let mut segments = Vec::new();
        for (index, bytes) in files.iter().enumerate() {
            segments.push(Self::read_lines(index, bytes, &mut mismatches));
        }
        if !mismatches.is_empty() {
            admit_replacements(&mut segments, mismatches);
        }
        segments
    }

    /// Reads the file that has this `index`. Lines that need a redaction are added to `mismatches`.
    fn read_lines<'a>(index: usize, bytes: &'a [u8], mismatches: &mut Vec<Mismatch<'a>>) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut segment = Self::default();
        let mut seen = HashSet::new();
        let mut start = 0;
        let line_ends = memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]);
        for (number, end) in (1..).zip(line_ends) {
            let mut line = bytes[start..end].trim_ascii();
            start = end + 1;
            if is_conflict_marker(line) || is_jj_marker(line) {
                segment.conflict.get_or_insert(number);
                continue;
            }
            // jj shows one side of a conflict as a diff.
            if segment.conflict.is_some()
                && let [b'+' | b'-', rest @ ..] = line
            {
                line = rest;
            }
            if line.is_empty() {
                continue;
            }
            if line.starts_with(BLOB_LINE_START.as_bytes()) {
                match Blob::from_line(line) {
                    Ok(blob) => segment.blobs.push(blob),
                    Err(error) => segment.damaged.push(DamagedLine::new(number, line, error)),
                }
                continue;
            }
            match Entry::from_line(line) {
                Ok(entry) if entry.is_replacement() => {
                    mismatches.push(Mismatch { segment: index, number, line, entry });
                }
                Ok(entry) if entry.is_of_type(FENCE_TYPE) => segment.has_fence = true,
                Ok(entry) => {
                    if seen.insert(entry.hash()) {
                        segment.entries.push(entry);
                    }
                }
                Err(error) => segment.damaged.push(DamagedLine::new(number, line, error)),
            }
        }
        segment
    }
}

/// Adds each mismatched line to its segment: as an event if a redaction names the line's id and
/// hash, or else as damage.
fn admit_replacements(segments: &mut [Segment], mismatches: Vec<Mismatch>) {
    let mut waiting: HashMap<_, Vec<_>> = HashMap::new();
    for line in mismatches {
        waiting.entry((line.entry.id(), line.entry.hash())).or_default().push(line);
    }
    let entries = segments.iter().flat_map(|segment| &segment.entries);
    let mut redactions: Vec<_> = entries.filter_map(Redaction::of).collect();
    let mut admitted = HashSet::new();
    while let Some(redaction) = redactions.pop() {
        for id_and_hash in redaction.events {
            for Mismatch { segment, entry, .. } in waiting.remove(&id_and_hash).unwrap_or_default()
            {
                if admitted.insert((segment, entry.hash())) {
                    // A replacement may itself be a redaction, which vouches for further lines.
                    redactions.extend(Redaction::of(&entry));
                    segments[segment].entries.push(entry);
                }
            }
        }
    }
    for Mismatch { segment, number, line, .. } in waiting.into_values().flatten() {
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

/// Whether this is one of the lines that jj writes between git's first and last markers.
fn is_jj_marker(line: &[u8]) -> bool {
    [b"%%%%%%%", br"\\\\\\\", b"+++++++", b"-------"].iter().any(|mark| line.starts_with(*mark))
}
