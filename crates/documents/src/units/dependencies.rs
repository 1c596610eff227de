//! Reads one statement of dependencies, such as `W1, W3-W5 (for the schema)`.
//!
//! Whatever is not understood is an error: a dependency that is dropped lets a unit start early.

use std::collections::HashSet;

use planlog_workflow::clip;

use super::ids::{self, Ids, MAX_ID_CHARS};
use crate::text::{Phrase, split_at_digit, starts_with_digit, without_remarks};

const NOTHING: &[&str] = &[
    "none",
    "nothing",
    "no",
    "n a",
    "na",
    "nil",
    "null",
    "independent",
    "standalone",
    "not applicable",
];
/// Words that may come before an id.
const LEAD_INS: &[&str] = &[
    "after",
    "depends",
    "on",
    "requires",
    "needs",
    "both",
    "then",
    "also",
    "only",
    "work",
    "unit",
    "units",
    "wus",
    "tasks",
    "blocked",
    "by",
    "of",
    "all",
    "plus",
    "should",
    "must",
    "be",
    "done",
    "run",
    "runs",
    "follow",
    "follows",
    "completion",
];
/// Words after which an id may be the opposite of a dependency.
const HEDGES: &[&str] = &[
    "or",
    "not",
    "no",
    "except",
    "but",
    "excluding",
    "without",
    "unless",
    "parallel",
    "independent",
    "blocks",
    "maybe",
    "possibly",
    "optional",
    "optionally",
    "if",
    "onwards",
    "onward",
    "etc",
];
const EARLIER: &[&str] = &["above", "previous", "prior", "preceding", "earlier"];
/// The words that can go with `All` and leave its meaning whole.
const ALL_WORDS: &[&str] = &[
    "all",
    "everything",
    "else",
    "other",
    "others",
    "of",
    "the",
    "work",
    "units",
    "unit",
    "wu",
    "wus",
    "tasks",
    "steps",
    "complete",
    "completed",
    "done",
    "must",
    "be",
    "first",
    "implementation",
];
const RANGE_WORDS: &[&str] = &["-", "–", "—", "..", "...", "…", "to", "through", "thru"];
const RANGE_MARKS: &[&str] = &["...", "..", "…", "–", "—", "−", "‑", "-", "~"];
const ADVICE: &str = "list ids such as `W1, W3-W5`, or write `None`, and put remarks in brackets";

/// What one unit waits for.
#[derive(Debug, Default)]
pub struct Wanted {
    pub known: Vec<usize>,
    /// Well-formed ids that no unit has. The schedule reports them.
    pub unknown: Vec<String>,
    /// It says `All`, which can only be expanded once every other unit has been read.
    pub all: bool,
    /// How many of `known` came from ranges.
    pub expanded: usize,
}

impl Wanted {
    /// Adds what `text` says about the unit at position `own`.
    pub fn read(&mut self, text: &str, own: usize, ids: &Ids) -> Result<(), String> {
        let text = text.trim();
        if let Some(index) = ids.find(text) {
            self.known.push(index);
            return Ok(());
        }
        let mut bare = without_remarks(text).ok_or("a bracket is not closed")?;
        if bare.is_empty() {
            bare = text.replace(['(', ')', '[', ']', '（', '）'], " ");
        }
        let statement = before_comment(&bare, ids);
        let comment = Phrase::of(&bare[statement.len()..]);
        let mut waited_for = comment
            .words()
            .skip_while(|word| !["needs", "after", "requires", "depends", "waits"].contains(word));
        if let Some(id) = waited_for.find(|word| {
            ids.find(word).is_some_and(|index| index != own) && !Phrase::of(statement).has(&[word])
        }) {
            return Err(format!("its remark seems to add {id}; {ADVICE}"));
        }
        let bare = statement.replace(['"', '\''], "");
        if bare.chars().all(|c| c.is_whitespace() || "-–—−∅.".contains(c)) {
            return Ok(());
        }
        if Phrase::of(&bare).starts(NOTHING) {
            let mut words = bare.split(|c: char| !c.is_alphanumeric() && c != '-');
            return match words.find(|word| ids.find(word).is_some()) {
                Some(id) => Err(format!("it says both none and {id}; {ADVICE}")),
                None => Ok(()),
            };
        }
        let separators = [',', ';', '+', '&', '/', '|', '·', '，', '、', '；'];
        for part in bare.split(separators).flat_map(|part| part.split(" and ")) {
            self.read_part(part.trim().trim_end_matches('.'), own, ids)?;
        }
        Ok(())
    }

    pub fn into_ids(self, ids: &Ids) -> Vec<String> {
        let mut seen = HashSet::new();
        let known = self.known.into_iter().filter(|index| seen.insert(*index));
        known.map(|index| ids.spelt(index).to_owned()).chain(self.unknown).collect()
    }

    /// Reads the text between two separators: ids and ranges, and then perhaps their purpose.
    fn read_part(&mut self, part: &str, own: usize, ids: &Ids) -> Result<(), String> {
        if let Some(index) = ids.find(part) {
            self.known.push(index);
            return Ok(());
        }
        let phrase = Phrase::of(part);
        if phrase.starts(&["all", "everything"])
            && phrase.words().all(|word| ALL_WORDS.contains(&word) || EARLIER.contains(&word))
        {
            if phrase.has(EARLIER) && own != usize::MAX {
                return self.expand((0..own).collect());
            }
            self.all = true;
            return Ok(());
        }

        let words = words(part, ids);
        let (mut rest, mut found, mut in_prose) = (&words[..], false, false);
        while let [word, tail @ ..] = rest {
            rest = tail;
            let lower = word.to_lowercase();
            if let [link, last, tail @ ..] = tail
                && RANGE_WORDS.contains(&link.to_lowercase().as_str())
                && self.read_range(word, last, own, ids)?
            {
                (rest, found) = (tail, true);
            } else if in_prose && starts_with_digit(word) && ids.find(word).is_none() {
                continue;
            } else if self.read_word(word, own, ids)? {
                found = true;
            } else if found && !HEDGES.contains(&lower.as_str()) && !Phrase::of(word).is(&[""]) {
                in_prose = true;
            } else if lower != "and" && !LEAD_INS.contains(&lower.as_str()) {
                return Err(format!("`{}` is not a unit's id; {ADVICE}", clip(word, 40)));
            }
        }
        if found || part.is_empty() { Ok(()) } else { Err(format!("it names no unit; {ADVICE}")) }
    }

    /// A hyphen is not always a range, so the whole word is tried first.
    fn read_word(&mut self, word: &str, own: usize, ids: &Ids) -> Result<bool, String> {
        if let Some(index) = ids.find(word) {
            self.known.push(index);
            return Ok(true);
        }
        if word.len() > 4 * MAX_ID_CHARS {
            return Ok(false);
        }
        for mark in RANGE_MARKS {
            for (at, _) in word.match_indices(mark) {
                if self.read_range(&word[..at], &word[at + mark.len()..], own, ids)? {
                    return Ok(true);
                }
            }
        }
        let well_formed = ids::well_formed(word);
        self.unknown.extend(well_formed.then(|| word.to_owned()));
        Ok(well_formed)
    }

    /// Returns false if these are not the two ends of a range.
    fn read_range(&mut self, from: &str, to: &str, own: usize, ids: &Ids) -> Result<bool, String> {
        let Some(first) = ids.find(from) else { return Ok(false) };
        let prefix = if starts_with_digit(to) { split_at_digit(from).0 } else { "" };
        let to = format!("{prefix}{to}");
        match ids.find(&to) {
            Some(last) => {
                let mut members = ids.between(first, last);
                if members.is_empty() {
                    return Err(format!("the range from {from} to {to} runs backwards"));
                }
                members.retain(|&index| index != own);
                self.expand(members)?;
            }
            None if ids::well_formed(&to) => {
                self.known.push(first);
                self.unknown.push(to);
            }
            None => return Ok(false),
        }
        Ok(true)
    }

    fn expand(&mut self, members: Vec<usize>) -> Result<(), String> {
        self.expanded += members.len();
        if self.expanded > super::MAX_EXPANSION {
            return Err(format!("they stand for more than {} units", super::MAX_EXPANSION));
        }
        self.known.extend(members);
        Ok(())
    }
}

/// The words of `part`, with a prefix that was typed apart (`WU 3`) joined to its number.
fn words(part: &str, ids: &Ids) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in part.split_whitespace().map(|word| word.trim_end_matches([':', '.'])) {
        let number = word.split(['-', '–']).next().unwrap_or(word);
        match words.last_mut() {
            Some(last)
                if starts_with_digit(word)
                    && last.len() <= MAX_ID_CHARS
                    && last.chars().all(char::is_alphabetic)
                    && ids.find(&format!("{last}{number}")).is_some() =>
            {
                last.push_str(word);
            }
            _ => words.push(if word.is_empty() { ".." } else { word }.into()),
        }
    }
    words
}

/// Cuts a comment that follows a dash, which is not the dash of a range such as `W1 - W3`.
fn before_comment<'t>(text: &'t str, ids: &Ids) -> &'t str {
    let dashes =
        [" — ", " – ", " - ", " -- "].into_iter().flat_map(|dash| text.match_indices(dash));
    let comments = dashes.filter(|(at, dash)| {
        let next = text[at + dash.len()..].split([' ', ',', ';']).next().unwrap_or("");
        ids.find(next).is_none() && !ids::well_formed(next)
    });
    &text[..comments.map(|(at, _)| at).min().unwrap_or(text.len())]
}
