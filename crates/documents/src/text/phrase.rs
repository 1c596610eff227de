//! Matches words whatever their letter case and punctuation.

use super::{head, starts_with_digit, without_remarks};

/// The opening words of a title, label or value, for matching whatever their letter case and
/// punctuation. Patterns are lower-case words with one space between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Phrase(String);

impl Phrase {
    const MAX_CHARS: usize = 200;

    pub fn of(text: &str) -> Self {
        let text = head(text, Self::MAX_CHARS).to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Self(words.collect::<Vec<_>>().join(" "))
    }

    /// The words of a heading or column's name, without numbering or remarks.
    pub fn of_title(text: &str) -> Self {
        let text = head(text, Self::MAX_CHARS);
        let whole = Self::of(without_remarks(text).as_deref().unwrap_or(text));
        let numbering = |word: &&str| {
            starts_with_digit(word)
                || matches!(*word, "section" | "part" | "appendix")
                || word.chars().all(|c| matches!(c, 'i' | 'v' | 'x'))
                || word.len() == 1
        };
        Self(whole.words().skip_while(numbering).collect::<Vec<_>>().join(" "))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split_terminator(' ')
    }

    pub fn is(&self, patterns: &[&str]) -> bool {
        patterns.contains(&self.as_str())
    }

    pub fn starts(&self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| begins(&self.0, pattern))
    }

    pub fn has(&self, patterns: &[&str]) -> bool {
        let later = self.0.match_indices(' ').map(|(space, _)| &self.0[space + 1..]);
        let mut tails = std::iter::once(self.as_str()).chain(later);
        tails.any(|tail| patterns.iter().any(|pattern| begins(tail, pattern)))
    }

    /// The value of the first entry with a pattern that these words start with.
    pub fn pick<T: Copy>(&self, entries: &[(T, &[&str])]) -> Option<T> {
        entries.iter().find(|(_, patterns)| self.starts(patterns)).map(|(value, _)| *value)
    }
}

fn begins(words: &str, pattern: &str) -> bool {
    words.strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}
