//! Finds a unit by any spelling of its id.

use std::cell::OnceCell;
use std::collections::HashMap;

use planlog_workflow::Unit;

use crate::text::{split_at_digit, split_while, starts_with_digit};

/// The most characters of an id. Longer text is a description.
pub const MAX_ID_CHARS: usize = 64;

/// Prefixes that only say "unit", so that `W1`, `WU1` and `1` can name the same one.
const UNIT_WORDS: &[&str] = &["", "w", "wu", "wus", "unit", "units", "workunit", "task", "step"];

/// Positions by spelling. `None` marks a spelling that several units share.
type Lookup = HashMap<String, Option<usize>>;

/// The ids of a document's units. A unit is known by its position in the list that was given.
pub struct Ids {
    /// Each id as its unit spells it.
    spellings: Vec<String>,
    exact: HashMap<String, usize>,
    by_key: Lookup,
    by_number: Lookup,
    /// Any short prefix will do, if the number fits one unit.
    any_prefix: bool,
    /// The units in numeric order, which only ranges need.
    sorted: OnceCell<Vec<(Rank, usize)>>,
}

/// An id as alternating text and numbers, so that `W2` sorts before `W10`.
pub type Rank = Vec<(String, Option<u64>)>;

impl Ids {
    pub fn new<'a>(ids: impl IntoIterator<Item = &'a str>) -> Self {
        let spellings: Vec<String> = ids.into_iter().map(String::from).collect();
        let mut exact = HashMap::new();
        let mut by_key = Lookup::new();
        let mut by_number = Lookup::new();
        for (index, id) in spellings.iter().enumerate() {
            exact.entry(id.clone()).or_insert(index);
            let key = key(id);
            let number = split_at_digit(&key).1.to_owned();
            by_number.entry(number).and_modify(|slot| *slot = None).or_insert(Some(index));
            by_key.entry(key).and_modify(|slot| *slot = None).or_insert(Some(index));
        }
        by_number.remove("");
        Self { spellings, exact, by_key, by_number, any_prefix: false, sorted: OnceCell::new() }
    }

    pub fn of_units(units: &[Unit]) -> Self {
        Self::new(units.iter().map(|unit| unit.id.as_str()))
    }

    /// Lets the number alone decide, for a document that calls one task both `T3` and `TASK-003`.
    pub fn with_any_prefix(self) -> Self {
        Self { any_prefix: true, ..self }
    }

    /// The id of the unit at `index`, as that unit spells it.
    pub fn spelling(&self, index: usize) -> &str {
        &self.spellings[index]
    }

    /// The position of the one unit that `text` can mean.
    pub fn find(&self, text: &str) -> Option<usize> {
        if let Some(&index) = self.exact.get(text) {
            return Some(index);
        }
        if text.len() > 4 * MAX_ID_CHARS {
            return None;
        }
        let wanted = key(text);
        if wanted.is_empty() {
            return None;
        }
        if let Some(&found) = self.by_key.get(&wanted) {
            return found;
        }
        let (prefix, number) = split_at_digit(&wanted);
        let index = (*self.by_number.get(number)?)?;
        let own_key = key(&self.spellings[index]);
        let (own_prefix, _) = split_at_digit(&own_key);
        let is_short_word = prefix.len() <= 6 && prefix.chars().all(char::is_alphabetic);
        let prefix_fits = prefix.is_empty()
            || (self.any_prefix && is_short_word)
            || (UNIT_WORDS.contains(&prefix) && UNIT_WORDS.contains(&own_prefix));
        prefix_fits.then_some(index)
    }

    /// The units from `first` to `last`: by number where they share a prefix, since rows may be
    /// out of order, and otherwise as listed. There are none if the range runs backwards.
    pub fn between(&self, first: usize, last: usize) -> Vec<usize> {
        let from = rank(&self.spellings[first]);
        let to = rank(&self.spellings[last]);
        if from.first().map(|part| &part.0) != to.first().map(|part| &part.0) {
            return (first..=last).collect();
        }
        let sorted = self.sorted.get_or_init(|| {
            let mut sorted: Vec<_> = self.spellings.iter().map(|id| rank(id)).zip(0..).collect();
            sorted.sort();
            sorted
        });
        let start = sorted.partition_point(|(rank, _)| *rank < from);
        let end = sorted.partition_point(|(rank, _)| *rank <= to);
        sorted.get(start..end).unwrap_or(&[]).iter().map(|(_, index)| *index).collect()
    }
}

/// Whether `text` has the shape of an id, such as `W9`, `WU-5a` or `3`.
pub fn is_well_formed(text: &str) -> bool {
    let (prefix, number) = split_at_digit(text);
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | '#');
    prefix.chars().count() <= 6
        && !number.is_empty()
        && text.len() <= MAX_ID_CHARS
        && text.chars().all(allowed)
}

/// An id without letter case, leading zeros and separators. A separator between two digits stays,
/// since it tells `1.1` from `11`.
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

/// The key by which ids sort in numeric order.
pub fn rank(id: &str) -> Rank {
    let key = key(id);
    let mut rank = Rank::new();
    let mut rest = key.as_str();
    while !rest.is_empty() {
        let (text, tail) = split_at_digit(rest);
        let (digits, after_digits) = split_while(tail, |c| c.is_ascii_digit());
        rank.push((text.into(), digits.parse().ok()));
        rest = after_digits;
    }
    rank
}
