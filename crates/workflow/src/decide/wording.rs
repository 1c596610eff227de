//! Tells whether two findings say the same.

use std::collections::BTreeSet;

/// The words of a text, for telling whether two findings say the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Wording(BTreeSet<String>);

impl Wording {
    pub fn of(text: &str) -> Self {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Self(words.map(str::to_lowercase).collect())
    }

    /// The share of all their words that both texts have, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        let shared = self.0.intersection(&other.0).count();
        shared as f64 / (self.0.len() + other.0.len() - shared).max(1) as f64
    }
}
