//! The fingerprints of the lines that some work added, with those of the lines around them, and the
//! search for those lines in a later version of the file.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::fmt;

use super::lines::Text;

/// How many unchanged lines are kept on each side of the added ones.
const CONTEXT: usize = 3;
/// A line that a file has more often than this is not used to begin a search.
const MAX_OCCURRENCES: usize = 40;
/// This many significant lines in a row are no coincidence, even if each is common by itself.
const CONVINCING_LINES: usize = 3;
/// This many significant lines of some passages show which file a text is, however long it is.
const TELLING_LINES: usize = 6;
/// A file that was recorded whole needs more, since files tend to begin alike.
const TELLING_LINES_OF_WHOLE_FILE: usize = 20;

/// The stretches of a file in which some work added lines.
#[derive(Default)]
pub(crate) struct Passages {
    lines: Vec<Recorded>,
}

/// One line of a passage.
#[derive(Clone, Copy)]
struct Recorded {
    fingerprint: u32,
    /// The work added the line. Otherwise the line only stood nearby.
    is_added: bool,
    /// No other line of the file had this fingerprint.
    was_unique: bool,
    /// Which passage the line is in, counted from 0.
    passage: usize,
}

/// Recorded lines that stand in a text in the same order, with nothing between them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    /// The index of the first among the recorded lines.
    recorded: usize,
    /// The index of the first among the text's lines.
    found: usize,
    length: usize,
}

/// The recorded lines that a search has found so far.
struct Matches {
    /// For each recorded line, its index among the text's lines.
    at: Vec<Option<usize>>,
    /// For each of the text's lines, whether a recorded line was found there.
    is_taken: Vec<bool>,
}

/// Where some passages were found in a text.
pub(crate) struct Found {
    /// The index, among the text's lines, of each added line that is still there.
    pub added: Vec<usize>,
    /// Whether enough of the recorded lines are there to show that the text is the same file.
    pub is_same_file: bool,
}

impl Passages {
    /// The passages around the lines of `text` for which `is_added` is true.
    pub fn of(text: &Text, is_added: &[bool]) -> Self {
        let places = places(text);
        let mut lines = Vec::new();
        let mut passage = 0;
        let mut last_kept = None;
        for (index, line) in text.lines.iter().enumerate() {
            let nearby = index.saturating_sub(CONTEXT)..text.lines.len().min(index + CONTEXT + 1);
            if !is_added[nearby].contains(&true) {
                continue;
            }
            if last_kept.is_some_and(|last| last + 1 < index) {
                passage += 1;
            }
            last_kept = Some(index);
            lines.push(Recorded {
                fingerprint: line.fingerprint,
                is_added: is_added[index],
                was_unique: places[&line.fingerprint].len() == 1,
                passage,
            });
        }
        Self { lines }
    }

    /// Reads the form that an event holds. A passage ends where it stops being of that form.
    pub fn parse(stored: &str) -> Self {
        let mut lines = Vec::new();
        for (passage, word) in stored.split(' ').enumerate() {
            let items = word.as_bytes().chunks_exact(7);
            lines.extend(items.map_while(|item| Recorded::parse(item, passage)));
        }
        Self { lines }
    }

    /// The fingerprints of the lines that were the only one of their kind, with whether each was added.
    pub fn unique_lines(&self) -> impl Iterator<Item = (u32, bool)> {
        let unique = self.lines.iter().filter(|line| line.was_unique);
        unique.map(|line| (line.fingerprint, line.is_added))
    }

    /// Looks for the passages in `text`, which may have been edited in and around them. The longest
    /// runs of lines are taken first. A run that could be a coincidence, or that fits two places
    /// equally well, is left out, because a wrong attribution is worse than none.
    pub fn find_in(&self, text: &Text) -> Found {
        let places = places(text);
        let mut runs = self.runs_in(text, &places);
        runs.sort_by_key(|run| (Reverse(run.length), run.recorded));
        let mut matches =
            Matches { at: vec![None; self.lines.len()], is_taken: vec![false; text.lines.len()] };
        let mut lone_lines = Vec::new();
        for equals in runs.chunk_by(|a, b| (a.recorded, a.length) == (b.recorded, b.length)) {
            let mut open = equals.iter().filter(|run| matches.free_in(run).next().is_some());
            let (Some(run), None) = (open.next(), open.next()) else { continue };
            let offsets: Vec<_> = matches.free_in(run).collect();
            if !self.is_convincing(run, &offsets, text, &places) {
                continue;
            }
            let mut significant =
                offsets.iter().filter(|&at| text.lines[run.found + at].is_significant);
            match (significant.next(), significant.next()) {
                (Some(&at), None) if self.lines[run.recorded + at].is_added => {
                    lone_lines.push((run.recorded + at, run.found + at, run));
                }
                _ => matches.take(run),
            }
        }
        // One line by itself may have been deleted and typed again elsewhere. So these come last,
        // when the other lines show where each belongs.
        lone_lines.sort_unstable();
        let has_landmarks = matches.is_taken.contains(&true);
        for (recorded, found, run) in lone_lines {
            let is_free = matches.at[recorded].is_none() && !matches.is_taken[found];
            if is_free && (!has_landmarks || self.is_in_place(recorded, found, &matches)) {
                matches.take(run);
            }
        }
        let added = self.lines.iter().zip(&matches.at).filter(|(line, _)| line.is_added);
        Found {
            added: added.filter_map(|(_, at)| *at).collect(),
            is_same_file: self.is_same_file(text, &matches.is_taken),
        }
    }

    /// Whether the text's line `found` stands where the line `recorded` did: between the nearest lines
    /// of its passage that have been placed, or no further from one of them than it was.
    fn is_in_place(&self, recorded: usize, found: usize, matches: &Matches) -> bool {
        let is_in_passage =
            |index: &usize| self.lines[*index].passage == self.lines[recorded].passage;
        let with_place = |index: usize| Some((index, matches.at[index]?));
        let is_clear =
            |from: usize, to: usize| from < to && !matches.is_taken[from + 1..to].contains(&true);
        let above = (0..recorded).rev().take_while(is_in_passage).find_map(with_place);
        let below = (recorded + 1..self.lines.len()).take_while(is_in_passage).find_map(with_place);
        match (
            above.filter(|(_, at)| is_clear(*at, found)),
            below.filter(|(_, at)| is_clear(found, *at)),
        ) {
            (Some(_), Some(_)) => true,
            // A file's first line that is still the first has not moved.
            _ if recorded == 0 && found == 0 => true,
            (Some((index, at)), None) | (None, Some((index, at))) => {
                at.abs_diff(found) <= index.abs_diff(recorded)
            }
            (None, None) => false,
        }
    }

    /// Whether the lines of `text` that were found show it to be the recorded file. They must be most
    /// of what was recorded, and either many or at least half of the text.
    fn is_same_file(&self, text: &Text, is_found: &[bool]) -> bool {
        let found = text.lines.iter().zip(is_found).filter(|(_, is_found)| **is_found);
        let count = found.clone().count();
        if count * 2 <= self.lines.len() {
            return false;
        }
        let significant = found.filter(|(line, _)| line.is_significant).count();
        let is_whole_file = self.lines.iter().all(|line| line.is_added);
        let telling = if is_whole_file { TELLING_LINES_OF_WHOLE_FILE } else { TELLING_LINES };
        significant >= telling
            || (significant >= CONVINCING_LINES && count * 2 >= text.lines.len())
            || (count == self.lines.len() && count == text.lines.len())
    }

    /// Every run that cannot be made longer.
    fn runs_in(&self, text: &Text, places: &Places) -> Vec<Run> {
        let is_same = |recorded: usize, found: usize, passage: usize| {
            let (Some(old), Some(new)) = (self.lines.get(recorded), text.lines.get(found)) else {
                return false;
            };
            old.passage == passage && old.fingerprint == new.fingerprint
        };
        let mut runs = BTreeSet::new();
        // For each distance between a recorded line and its match, where the last run ended.
        let mut ends = HashMap::new();
        for (index, line) in self.lines.iter().enumerate() {
            let seeds =
                places.get(&line.fingerprint).filter(|seeds| seeds.len() <= MAX_OCCURRENCES);
            for &seed in seeds.into_iter().flatten() {
                let distance = seed.wrapping_sub(index);
                if ends.get(&distance).is_some_and(|end| index < *end) {
                    continue;
                }
                let mut run = Run { recorded: index, found: seed, length: 1 };
                while run.recorded > 0
                    && run.found > 0
                    && is_same(run.recorded - 1, run.found - 1, line.passage)
                {
                    run = Run {
                        recorded: run.recorded - 1,
                        found: run.found - 1,
                        length: run.length + 1,
                    };
                }
                while is_same(run.recorded + run.length, run.found + run.length, line.passage) {
                    run.length += 1;
                }
                ends.insert(distance, run.recorded + run.length);
                runs.insert(run);
            }
        }
        runs.into_iter().collect()
    }

    /// Whether the lines at `offsets` in a run are surely the recorded ones: one of them is the only
    /// such line both then and now, or there are several, or they are all of the file.
    fn is_convincing(&self, run: &Run, offsets: &[usize], text: &Text, places: &Places) -> bool {
        let mut significant = 0;
        for offset in offsets {
            let line = text.lines[run.found + offset];
            if !line.is_significant {
                continue;
            }
            if self.lines[run.recorded + offset].was_unique && places[&line.fingerprint].len() == 1
            {
                return true;
            }
            significant += 1;
        }
        significant >= CONVINCING_LINES || offsets.len() == self.lines.len()
    }
}

impl Matches {
    /// The offsets in `run` at which neither the recorded line nor the text's line is spoken for.
    fn free_in(&self, run: &Run) -> impl Iterator<Item = usize> {
        (0..run.length)
            .filter(|at| self.at[run.recorded + at].is_none() && !self.is_taken[run.found + at])
    }

    /// Places the lines of `run` that are free.
    fn take(&mut self, run: &Run) {
        for offset in self.free_in(run).collect::<Vec<_>>() {
            self.at[run.recorded + offset] = Some(run.found + offset);
            self.is_taken[run.found + offset] = true;
        }
    }
}

/// The indices at which each fingerprint stands among a text's lines.
type Places = HashMap<u32, Vec<usize>>;

fn places(text: &Text) -> Places {
    let mut places = Places::new();
    for (index, line) in text.lines.iter().enumerate() {
        places.entry(line.fingerprint).or_default().push(index);
    }
    places
}

impl Recorded {
    /// Reads a mark and six hex digits.
    fn parse(item: &[u8], passage: usize) -> Option<Self> {
        let (is_added, was_unique) = match item[0] {
            b'+' => (true, true),
            b'*' => (true, false),
            b'=' => (false, true),
            b'~' => (false, false),
            _ => return None,
        };
        let fingerprint = u32::from_str_radix(str::from_utf8(&item[1..]).ok()?, 16).ok()?;
        Some(Self { fingerprint, is_added, was_unique, passage })
    }
}

/// The form that an event holds.
impl fmt::Display for Passages {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut passage = 0;
        for line in &self.lines {
            if line.passage != passage {
                passage = line.passage;
                f.write_str(" ")?;
            }
            let mark = match (line.is_added, line.was_unique) {
                (true, true) => '+',
                (true, false) => '*',
                (false, true) => '=',
                (false, false) => '~',
            };
            write!(f, "{mark}{:06x}", line.fingerprint)?;
        }
        Ok(())
    }
}
