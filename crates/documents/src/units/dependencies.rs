//! Reads one statement of dependencies, such as `W1, W3-W5 (for the schema)`.
//!
//! Whatever is not understood is an error: a dependency that is dropped lets a unit start early.

use std::collections::HashSet;

use planlog_workflow::clip;

use super::MAX_EXPANSION;
use super::ids::{self, Ids, MAX_ID_CHARS};
use super::words::{NOTHING, UNIT_NOUNS};
use crate::text::{Phrase, split_at_digit, starts_with_digit, without_remarks};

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
/// Words that narrow `All` to the units that are listed before this one.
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
/// What may stand between the ends of a range as a word of its own.
const RANGE_WORDS: &[&str] = &["-", "–", "—", "..", "...", "…", "to", "through", "thru"];
/// What may join the ends of a range within one word.
const RANGE_MARKS: &[&str] = &["...", "..", "…", "–", "—", "−", "‑", "-", "~"];
const SEPARATORS: [char; 10] = [',', ';', '+', '&', '/', '|', '·', '，', '、', '；'];
const ADVICE: &str = "list ids such as `W1, W3-W5`, or write `None`, and put remarks in brackets";

/// What one unit waits for.
#[derive(Debug, Default)]
pub struct Dependencies {
    /// The positions of the units that were named, perhaps with repeats.
    pub known: Vec<usize>,
    /// Well-formed ids that no unit has. The schedule reports them.
    pub unknown: Vec<String>,
    /// A statement says `All`, which can only be expanded once every other unit has been read.
    pub says_all: bool,
    /// How many of `known` came from ranges or from `All above`.
    pub expanded: usize,
}

impl Dependencies {
    /// Adds the units that `text` names. `own` is the position of the unit that the text is about,
    /// if it is about one: a range leaves that unit out, and `All above` ends before it.
    pub fn read(&mut self, text: &str, own: Option<usize>, ids: &Ids) -> Result<(), String> {
        let text = text.trim();
        if self.add_if_id(text, ids) {
            return Ok(());
        }
        let mut unbracketed = without_remarks(text).ok_or("a bracket is not closed")?;
        if unbracketed.is_empty() {
            // Brackets around the whole text make a list, as in `[W1, W2]`, and not a remark.
            unbracketed = text.replace(['(', ')', '[', ']', '（', '）'], " ");
        }
        let statement = before_comment(&unbracketed, ids);
        check_comment(statement, &unbracketed[statement.len()..], own, ids)?;

        let statement = statement.replace(['"', '\''], "");
        if statement.chars().all(|c| c.is_whitespace() || "-–—−∅.".contains(c)) {
            return Ok(());
        }
        if Phrase::of(&statement).starts_with_any(NOTHING) {
            let mut words = statement.split(|c: char| !c.is_alphanumeric() && c != '-');
            return match words.find(|word| ids.find(word).is_some()) {
                Some(id) => Err(format!("it says both none and {id}; {ADVICE}")),
                None => Ok(()),
            };
        }
        for part in statement.split(SEPARATORS).flat_map(|part| part.split(" and ")) {
            self.read_part(part.trim().trim_end_matches('.'), own, ids)?;
        }
        Ok(())
    }

    /// The ids of the known units, each once, and then the unknown ids.
    pub fn into_ids(self, ids: &Ids) -> Vec<String> {
        let mut seen = HashSet::new();
        let known = self.known.into_iter().filter(|index| seen.insert(*index));
        known.map(|index| ids.spelling(index).to_owned()).chain(self.unknown).collect()
    }

    /// Reads the text between two separators: ids and ranges, and then perhaps their purpose.
    fn read_part(&mut self, part: &str, own: Option<usize>, ids: &Ids) -> Result<(), String> {
        if self.add_if_id(part, ids) {
            return Ok(());
        }
        let phrase = Phrase::of(part);
        if phrase.starts_with_any(&["all", "everything"])
            && phrase.words().all(|word| ALL_WORDS.contains(&word) || EARLIER.contains(&word))
        {
            match own {
                Some(own) if phrase.contains_any(EARLIER) => {
                    self.add_expansion((0..own).collect())?;
                }
                _ => self.says_all = true,
            }
            return Ok(());
        }

        let words = words(part, ids);
        let mut rest = words.as_slice();
        let mut names_unit = false;
        // In the purpose that follows the ids, a number is only a number unless a unit has it.
        let mut in_purpose = false;
        while let [word, tail @ ..] = rest {
            rest = tail;
            if let [link, last, after_range @ ..] = tail
                && RANGE_WORDS.contains(&link.to_lowercase().as_str())
                && self.read_range(word, last, own, ids)?
            {
                rest = after_range;
                names_unit = true;
                continue;
            }
            if in_purpose && starts_with_digit(word) && ids.find(word).is_none() {
                continue;
            }
            let lower = word.to_lowercase();
            if self.read_word(word, own, ids)? {
                names_unit = true;
            } else if names_unit
                && !HEDGES.contains(&lower.as_str())
                && !Phrase::of(word).is_any(&[""])
            {
                in_purpose = true;
            } else if lower != "and"
                && ![LEAD_INS, UNIT_NOUNS].iter().any(|known| known.contains(&lower.as_str()))
            {
                return Err(format!("`{}` is not a unit's id; {ADVICE}", clip(word, 40)));
            }
        }
        if !names_unit && !part.is_empty() {
            return Err(format!("it names no unit; {ADVICE}"));
        }
        Ok(())
    }

    /// Adds an id, or a range such as `W1-W3`. Returns false if the word is neither.
    fn read_word(&mut self, word: &str, own: Option<usize>, ids: &Ids) -> Result<bool, String> {
        // A hyphen may be part of an id, so the whole word is tried before any range.
        if self.add_if_id(word, ids) {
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
        if !ids::is_well_formed(word) {
            return Ok(false);
        }
        self.unknown.push(word.into());
        Ok(true)
    }

    /// Adds the units of a range. Returns false if `from` and `to` are not the ends of one.
    fn read_range(
        &mut self,
        from: &str,
        to: &str,
        own: Option<usize>,
        ids: &Ids,
    ) -> Result<bool, String> {
        let Some(first) = ids.find(from) else { return Ok(false) };
        // `W2-5` means `W2-W5`.
        let prefix = if starts_with_digit(to) { split_at_digit(from).0 } else { "" };
        let to = format!("{prefix}{to}");
        match ids.find(&to) {
            Some(last) => {
                let mut members = ids.between(first, last);
                if members.is_empty() {
                    return Err(format!("the range from {from} to {to} runs backwards"));
                }
                members.retain(|&index| Some(index) != own);
                self.add_expansion(members)?;
            }
            None if ids::is_well_formed(&to) => {
                self.known.push(first);
                self.unknown.push(to);
            }
            None => return Ok(false),
        }
        Ok(true)
    }

    /// Adds the unit whose id is all of `text`. Returns false if there is no such unit.
    fn add_if_id(&mut self, text: &str, ids: &Ids) -> bool {
        let Some(index) = ids.find(text) else { return false };
        self.known.push(index);
        true
    }

    fn add_expansion(&mut self, members: Vec<usize>) -> Result<(), String> {
        self.expanded += members.len();
        if self.expanded > MAX_EXPANSION {
            return Err(format!("they stand for more than {MAX_EXPANSION} units"));
        }
        self.known.extend(members);
        Ok(())
    }
}

/// Refuses a comment that seems to name a dependency which the statement before it lacks.
fn check_comment(
    statement: &str,
    comment: &str,
    own: Option<usize>,
    ids: &Ids,
) -> Result<(), String> {
    const WAITING: &[&str] = &["needs", "after", "requires", "depends", "waits"];
    for word in Phrase::of(comment).words().skip_while(|word| !WAITING.contains(word)) {
        let is_other_unit = ids.find(word).is_some_and(|index| Some(index) != own);
        if is_other_unit && !Phrase::of(statement).contains_any(&[word]) {
            return Err(format!("its remark seems to add {word}; {ADVICE}"));
        }
    }
    Ok(())
}

/// The words of `part`, with a prefix that was typed apart (`WU 3`) joined to its number.
fn words(part: &str, ids: &Ids) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in part.split_whitespace().map(|word| word.trim_end_matches([':', '.'])) {
        let number = word.split(['-', '–']).next().unwrap_or(word);
        if let Some(prefix) = words.last_mut()
            && starts_with_digit(word)
            && prefix.len() <= MAX_ID_CHARS
            && prefix.chars().all(char::is_alphabetic)
            && ids.find(&format!("{prefix}{number}")).is_some()
        {
            prefix.push_str(word);
        } else if word.is_empty() {
            // The trimming took the whole word, which is how the dots in `W1 ... W3` arrive.
            words.push("..".into());
        } else {
            words.push(word.into());
        }
    }
    words
}

/// The text before a comment that follows a dash. The dash in `W1 - W3` begins no comment.
fn before_comment<'t>(text: &'t str, ids: &Ids) -> &'t str {
    let dashes =
        [" — ", " – ", " - ", " -- "].into_iter().flat_map(|dash| text.match_indices(dash));
    let comments = dashes.filter(|(at, dash)| {
        let next = text[at + dash.len()..].split([' ', ',', ';']).next().unwrap_or("");
        ids.find(next).is_none() && !ids::is_well_formed(next)
    });
    &text[..comments.map(|(at, _)| at).min().unwrap_or(text.len())]
}
