//! Tells whether two findings say the same.

use std::collections::BTreeSet;

/// How alike two texts must be to say the same, whatever their ids.
const SAME: f64 = 0.9;
/// How alike two texts under one id must be to count as one finding, reworded.
const REWORDED: f64 = 0.7;

/// The distinct words of a text, in lower case and without regard to their order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Wording(BTreeSet<String>);

impl Wording {
    pub fn of(text: &str) -> Self {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Self(words.map(str::to_lowercase).collect())
    }

    pub fn says_same_as(&self, other: &Self) -> bool {
        self.likeness(other) >= SAME
    }

    pub fn could_be_reworded_as(&self, other: &Self) -> bool {
        self.likeness(other) >= REWORDED
    }

    /// The share of all their words that both texts have, from 0 to 1.
    #[expect(clippy::cast_precision_loss, reason = "no text has 2^52 words")]
    fn likeness(&self, other: &Self) -> f64 {
        let shared = self.0.intersection(&other.0).count();
        let all = self.0.len() + other.0.len() - shared;
        shared as f64 / all.max(1) as f64
    }
}
