//! Matches words whatever their letter case and punctuation.

use super::{first_chars, starts_with_digit, without_remarks};

/// The opening words of a title, label or value, for matching whatever their letter case and
/// punctuation. Patterns are lower-case words with one space between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Phrase(String);

impl Phrase {
    const MAX_CHARS: usize = 200;

    /// The words in the first [`Self::MAX_CHARS`] characters of `text`.
    pub fn of(text: &str) -> Self {
        let text = first_chars(text, Self::MAX_CHARS).to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Self(words.collect::<Vec<_>>().join(" "))
    }

    /// The words of a heading or column's name, without numbering or remarks.
    pub fn of_title(text: &str) -> Self {
        let text = first_chars(text, Self::MAX_CHARS);
        let whole = Self::of(without_remarks(text).as_deref().unwrap_or(text));
        Self(whole.words().skip_while(|word| is_numbering(word)).collect::<Vec<_>>().join(" "))
    }

    /// The words in lower case, with one space between them.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split_terminator(' ')
    }

    /// Whether the whole phrase is one of the patterns.
    pub fn is_any(&self, patterns: &[&str]) -> bool {
        patterns.contains(&self.as_str())
    }

    /// Whether the phrase begins with the whole words of one of the patterns.
    pub fn starts_with_any(&self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| begins_with_words(&self.0, pattern))
    }

    /// Whether the whole words of one of the patterns occur anywhere in the phrase.
    pub fn contains_any(&self, patterns: &[&str]) -> bool {
        let later = self.0.match_indices(' ').map(|(space, _)| &self.0[space + 1..]);
        let mut tails = std::iter::once(self.as_str()).chain(later);
        tails.any(|tail| patterns.iter().any(|pattern| begins_with_words(tail, pattern)))
    }

    /// The value of the first entry with a pattern that these words start with.
    pub fn look_up<T: Copy>(&self, entries: &[(T, &[&str])]) -> Option<T> {
        entries.iter().find(|(_, patterns)| self.starts_with_any(patterns)).map(|(value, _)| *value)
    }
}

fn begins_with_words(words: &str, pattern: &str) -> bool {
    words.strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// Whether a word at the start of a title only numbers that title, as in `4.1`, `Part B` or `IV`.
fn is_numbering(word: &str) -> bool {
    starts_with_digit(word)
        || matches!(word, "section" | "part" | "appendix")
        || word.chars().all(|c| matches!(c, 'i' | 'v' | 'x'))
        || word.len() == 1
}
