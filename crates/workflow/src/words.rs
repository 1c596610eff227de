//! Closed sets of words, and the small phrases that messages are made of.

use std::{fmt, iter};

/// Defines an enum whose values are spelt as the given words, in events and on the command line.
/// Parsing ignores letter case, and takes `-`, `_` and a space as the same.
#[macro_export]
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$attr:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$attr])* #[doc = concat!("\n\nWritten `", $word, "`.")] #[serde(rename = $word)] $variant),+
        }

        impl $name {
            /// Every value, in the order of its definition.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            /// The word of each value, in the same order.
            pub const WORDS: &[&str] = &[$($word),+];

            /// The word that stands for this value.
            pub fn as_str(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = planlog_format::Invalid;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match Self::WORDS.iter().position(|word| $crate::same_word(word, text)) {
                    Some(index) => Ok(Self::ALL[index]),
                    None => Err(planlog_format::Invalid(format!(
                        "`{text}` is not one of: {}",
                        Self::WORDS.join(", ")
                    ))),
                }
            }
        }
    };
}
pub(crate) use words;

/// Whether two spellings are one word, apart from letter case and separators.
pub fn same_word(a: &str, b: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| !matches!(c, '-' | '_' | ' ')).map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// `text` on one line and in at most `limit` characters, for places whose size is bounded. If the
/// text is cut, the last character is `…`.
pub fn clip(text: &str, limit: usize) -> String {
    // Each word gets a space before it, and the first of those spaces is dropped.
    let mut chars =
        text.split_whitespace().flat_map(|word| iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// Joins values with commas.
pub fn list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Joins the first `limit` values with commas, and counts the rest.
pub fn list_some<T: fmt::Display>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown = list(items.by_ref().take(limit));
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A number with its noun, which takes an `s` in the plural: `1 finding`, `2 findings`.
pub fn count(n: usize, noun: &str) -> String {
    if n == 1 { format!("1 {noun}") } else { format!("{n} {noun}s") }
}

/// `word` as one word of a shell command. It is put in quotes only if it needs them.
pub fn quote(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
        return word.into();
    }
    shlex::try_quote(word).map(String::from).unwrap_or_default()
}
