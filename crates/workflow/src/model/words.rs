//! Closed sets of words, and small checked values.

use std::fmt;
use std::str::FromStr;

use planlog_format::Invalid;
use serde::{Deserialize, Serialize};

/// Defines an enum whose values are spelt as the given words, in events and on the command line.
/// Parsing ignores letter case, and takes `-`, `_` and a space as the same.
#[macro_export]
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$attr:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$attr])* #[serde(rename = $word)] $variant),+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            pub const WORDS: &[&str] = &[$($word),+];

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

/// A number from 0 to 1: a stage's confidence, or one vector of an assessment.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Confidence(f64);

impl Confidence {
    /// Under this, a trigger suggests going back and a spent budget halts the plan.
    pub const THRESHOLD: Self = Self(0.5);

    pub(crate) const PLUGIN_REVIEW: Self = Self(0.8);
    /// Of a review stage that was skipped because its time ran out.
    pub const OUT_OF_TIME: Self = Self(0.3);

    pub fn is_low(self) -> bool {
        self < Self::THRESHOLD
    }
}

impl TryFrom<f64> for Confidence {
    type Error = Invalid;

    fn try_from(value: f64) -> Result<Self, Invalid> {
        if (0.0..=1.0).contains(&value) {
            Ok(Self(value.abs()))
        } else {
            Err(Invalid(format!("{value} is not from 0 to 1; write 80% as 0.8")))
        }
    }
}

impl From<Confidence> for f64 {
    fn from(confidence: Confidence) -> Self {
        confidence.0
    }
}

impl FromStr for Confidence {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let not_a_number =
            |_| Invalid(format!("`{text}` is not a number from 0 to 1, such as 0.8"));
        text.trim().parse::<f64>().map_err(not_a_number)?.try_into()
    }
}

impl fmt::Display for Confidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `text` on one line and in at most `limit` characters, for places whose size is bounded.
pub fn clip(text: &str, limit: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    let mut chars = words.skip(1);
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

/// `1 finding`, `2 findings`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}
