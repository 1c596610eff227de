//! Finds a unit by any spelling of its id.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::text::{split_at_digit, starts_with_digit};

/// Longer text is a description, not an id.
pub const MAX_ID_CHARS: usize = 64;

/// Prefixes that only say "unit", so that `W1`, `WU1` and `1` can name the same one.
const UNIT_WORDS: &[&str] = &["", "w", "wu", "wus", "unit", "units", "workunit", "task", "step"];

/// Positions by spelling. `None` marks a spelling that several units share.
type Lookup = HashMap<String, Option<usize>>;

pub struct Ids<'a> {
    spelt: Vec<&'a str>,
    exact: HashMap<&'a str, usize>,
    by_key: Lookup,
    by_number: Lookup,
    /// Any prefix will do, if the number fits one unit.
    any_prefix: bool,
    /// The units in numeric order, which only ranges need.
    sorted: OnceCell<Vec<(Rank, usize)>>,
}

/// An id as alternating text and numbers, so that `W2` sorts before `W10`.
pub type Rank = Vec<(String, Option<u64>)>;

impl<'a> Ids<'a> {
    pub fn new(ids: impl IntoIterator<Item = &'a str>) -> Self {
        let spelt: Vec<_> = ids.into_iter().collect();
        let (mut exact, mut by_key, mut by_number) = (HashMap::new(), Lookup::new(), Lookup::new());
        for (index, id) in spelt.iter().enumerate() {
            exact.entry(*id).or_insert(index);
            let key = key(id);
            let number = split_at_digit(&key).1.to_owned();
            by_number.entry(number).and_modify(|slot| *slot = None).or_insert(Some(index));
            by_key.entry(key).and_modify(|slot| *slot = None).or_insert(Some(index));
        }
        by_number.remove("");
        Self { spelt, exact, by_key, by_number, any_prefix: false, sorted: OnceCell::new() }
    }

    /// For a document that calls one task both `T3` and `TASK-003`.
    pub fn by_number_alone(self) -> Self {
        Self { any_prefix: true, ..self }
    }

    pub fn spelt(&self, index: usize) -> &'a str {
        self.spelt[index]
    }

    /// The one unit that `text` can mean.
    pub fn find(&self, text: &str) -> Option<usize> {
        if let Some(&index) = self.exact.get(text) {
            return Some(index);
        }
        if text.len() > 4 * MAX_ID_CHARS {
            return None;
        }
        let wanted = key(text);
        if let Some(&found) = self.by_key.get(&wanted) {
            return found.filter(|_| !wanted.is_empty());
        }
        let (prefix, number) = split_at_digit(&wanted);
        let index = (*self.by_number.get(number)?)?;
        let generic = |prefix| UNIT_WORDS.contains(&prefix);
        let own = key(self.spelt[index]);
        let is_prefix =
            self.any_prefix && prefix.len() <= 6 && prefix.chars().all(char::is_alphabetic);
        (prefix.is_empty() || is_prefix || (generic(prefix) && generic(split_at_digit(&own).0)))
            .then_some(index)
    }

    /// The units from `first` to `last`: by number where they share a prefix, since rows may be
    /// out of order, and otherwise as listed. It is empty if the range runs backwards.
    pub fn between(&self, first: usize, last: usize) -> Vec<usize> {
        let (from, to) = (rank(self.spelt[first]), rank(self.spelt[last]));
        if from.first().map(|part| &part.0) != to.first().map(|part| &part.0) {
            return (first..=last).collect();
        }
        let sorted = self.sorted.get_or_init(|| {
            let mut sorted: Vec<_> = self.spelt.iter().map(|id| rank(id)).zip(0..).collect();
            sorted.sort();
            sorted
        });
        let start = sorted.partition_point(|(rank, _)| *rank < from);
        let end = sorted.partition_point(|(rank, _)| *rank <= to);
        sorted.get(start..end).unwrap_or(&[]).iter().map(|(_, index)| *index).collect()
    }
}

/// Whether `text` has the shape of an id, such as `W9`, `WU-5a` or `3`.
pub fn well_formed(text: &str) -> bool {
    let (prefix, number) = split_at_digit(text);
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | '#');
    prefix.chars().count() <= 6
        && !number.is_empty()
        && text.len() <= MAX_ID_CHARS
        && text.chars().all(allowed)
}

/// Drops letter case, leading zeros and separators, except the ones that tell `1.1` from `11`.
fn key(id: &str) -> String {
    let mut key = String::new();
    for (index, c) in id.char_indices() {
        let after_digit = key.ends_with(|c: char| c.is_ascii_digit());
        let before_digit = starts_with_digit(&id[index + c.len_utf8()..]);
        let dropped = match c {
            '0' => !after_digit && before_digit,
            '-' | '‑' | '_' | ' ' | '.' | '#' => !(after_digit && before_digit),
            _ => false,
        };
        if !dropped {
            key.extend(c.to_lowercase());
        }
    }
    key
}

pub fn rank(id: &str) -> Rank {
    let (key, mut rank) = (key(id), Rank::new());
    let mut rest = key.as_str();
    while !rest.is_empty() {
        let (text, tail) = split_at_digit(rest);
        rest = tail.trim_start_matches(|c: char| c.is_ascii_digit());
        rank.push((text.into(), tail[..tail.len() - rest.len()].parse().ok()));
    }
    rank
}
