//! Reads the label with which a member of a series begins: `2.`, `B)`, `RL-101` or `Phase 3:`.

use super::topic::Topic;
use super::words::{ACTIONS, OTHER_NOUNS, WORK_NOUNS};
use crate::text::{has_digit, split_at_digit, split_while, starts_with_digit};
use crate::units::words::UNIT_NOUNS;

/// The most bytes of an id or a tag. Anything longer is one of the task's words.
pub const MAX_LABEL_BYTES: usize = 24;
/// What may stand between a label and the words.
const MARKS: [char; 11] = [':', '：', '.', ')', ']', '、', '-', '–', '—', '·', '|'];

/// An id, and what it has in common with the others of its series.
#[derive(Clone, Debug)]
pub struct Label {
    pub id: String,
    pub style: Style,
}

/// How the labels of one series are written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    /// `2`
    Number,
    /// `2.1`, with this many dots.
    Dotted(usize),
    /// `B` or `IV`
    Letter,
    /// `b`
    SmallLetter,
    /// `B2`
    LetterAndNumber,
    /// `RL-101`
    Ticket,
    /// `Phase 3`, with the noun in lower case.
    Noun(String),
}

impl Label {
    /// Divides plain `text` into its label and its words.
    pub fn split(text: &str) -> Option<(Self, &str)> {
        let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (label, rest) = Self::after_noun(text).or_else(|| Self::alone(text))?;
        let words = rest.trim_start_matches(MARKS).trim_start();
        // The dot of `.env` and the dashes of `--force` are part of the words.
        let unmarked = words.strip_prefix(MARKS).filter(|after| after.starts_with(' '));
        Some((label, unmarked.unwrap_or(words).trim()))
    }

    /// What the label itself says that its series is.
    pub fn topic(&self) -> Option<Topic> {
        let noun = match &self.style {
            Style::Noun(noun) => noun.clone(),
            Style::Letter | Style::SmallLetter => return None,
            _ => split_at_digit(&self.id).0.trim_end_matches('-').to_lowercase(),
        };
        if is_work_noun(&noun) {
            Some(Topic::Work)
        } else {
            OTHER_NOUNS.contains(&noun.as_str()).then_some(Topic::Other)
        }
    }

    fn after_noun(text: &str) -> Option<(Self, &str)> {
        let (word, after) = split_while(text, char::is_alphabetic);
        let spaced = after.trim_start_matches([' ', '#']);
        let (id, rest) = split_id(spaced)?;
        let noun = word.to_lowercase();
        // `A1` is one id, but some scripts put no space before a number.
        let is_apart = spaced != after || !word.is_ascii();
        let is_known = is_work_noun(&noun) && !noun.ends_with('s');
        let is_number = starts_with_digit(id)
            || ((is_letter(id) || (is_known && has_digit(id))) && !id.contains(char::is_lowercase));
        let is_title = is_set_off(rest) && !rest.is_empty() && !ACTIONS.contains(&noun.as_str());
        let fits = is_apart
            && is_number
            && (is_title || (is_known && (has_digit(id) || is_set_off(rest))));
        (fits && !word.is_empty()).then(|| (Self { id: id.into(), style: Style::Noun(noun) }, rest))
    }

    fn alone(text: &str) -> Option<(Self, &str)> {
        let (id, rest) = split_id(text)?;
        let (prefix, number) = split_at_digit(id);
        let is_numeric = number.split('.').all(starts_with_digit) && !number.contains('-');
        let opens_title = rest.trim_start().starts_with(|c: char| !c.is_lowercase());
        let style = match (prefix.len(), number.matches('.').count()) {
            _ if is_letter(id) && is_set_off(rest) => {
                if id.contains(char::is_lowercase) {
                    Style::SmallLetter
                } else {
                    Style::Letter
                }
            }
            _ if !is_numeric || prefix.contains(char::is_lowercase) => return None,
            (2.., _) if prefix.ends_with('-') => Style::Ticket,
            // `3 retries` and `S3 bucket` are only words.
            _ if !is_set_off(rest) && !opens_title => return None,
            (0, 0) => Style::Number,
            (0, dots) => Style::Dotted(dots),
            (1, _) => Style::LetterAndNumber,
            _ => Style::Ticket,
        };
        Some((Self { id: id.into(), style }, rest))
    }
}

/// Whether `noun`, in lower case, names a piece of work before its number.
pub fn is_work_noun(noun: &str) -> bool {
    WORK_NOUNS.contains(&noun) || UNIT_NOUNS.contains(&noun)
}

/// Divides `text` after a first word that could be an id.
fn split_id(text: &str) -> Option<(&str, &str)> {
    let (word, _) = split_while(text, |c| c.is_ascii_alphanumeric() || ".-".contains(c));
    let id = word.trim_end_matches(['.', '-']);
    let rest = &text[id.len()..];
    // Patches are counted as `2/5`.
    let total = rest.strip_prefix('/').filter(|total| starts_with_digit(total));
    let rest = total.map_or(rest, |total| total.trim_start_matches(|c: char| c.is_ascii_digit()));
    let is_time = rest.strip_prefix(':').is_some_and(starts_with_digit);
    let ends_word =
        rest.is_empty() || rest.starts_with(' ') || (rest.starts_with(MARKS) && !is_time);
    (ends_word && (1..=MAX_LABEL_BYTES).contains(&id.len())).then_some((id, rest))
}

/// Whether punctuation or the line's end follows a label.
fn is_set_off(rest: &str) -> bool {
    let rest = rest.trim_start();
    rest.is_empty() || rest.starts_with(MARKS) || rest.starts_with('(')
}

/// Whether `id` is one letter or a Roman number.
fn is_letter(id: &str) -> bool {
    !has_digit(id) && (id.len() == 1 || id.chars().all(|c| "IVX".contains(c)))
}
