//! Values that change from event to event, and text that is written only once.

use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::text::for_terminal;

/// Each value that something took, with the number of the event from which it held.
#[derive(Serialize)]
pub struct Track<T>(Vec<(usize, T)>);

impl<T> Default for Track<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: PartialEq> Track<T> {
    pub fn set(&mut self, n: usize, value: T) {
        if self.0.last().is_none_or(|(_, last)| *last != value) {
            self.0.push((n, value));
        }
    }
}

/// A track for each thing that a plan ever had. It holds nothing while the plan lacks the thing.
pub struct Tracks<K, T>(pub IndexMap<K, Track<Option<T>>>);

impl<K, T> Default for Tracks<K, T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<K: Clone + Eq + Hash, T: PartialEq> Tracks<K, T> {
    /// Gives the key's place.
    pub fn set(&mut self, n: usize, key: &K, value: T) -> usize {
        let place = self.0.get_index_of(key);
        let place = place.unwrap_or_else(|| self.0.insert_full(key.clone(), Track::default()).0);
        self.0[place].set(n, Some(value));
        place
    }

    /// `all` is everything that the plan has at event `n`.
    pub fn set_all<'a>(&mut self, n: usize, all: impl Iterator<Item = (&'a K, T)>)
    where
        K: 'a,
    {
        let mut is_there = vec![false; self.0.len()];
        for (key, value) in all {
            is_there.get_mut(self.set(n, key, value)).into_iter().for_each(|there| *there = true);
        }
        let gone = self.0.values_mut().zip(is_there).filter(|(_, there)| !there);
        gone.for_each(|(track, _)| track.set(n, None));
    }
}

/// A place in [`Texts`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Text(usize);

/// Control characters are spelt out, so that no text can reorder what is around it.
#[derive(Default, Serialize)]
pub struct Texts(IndexSet<String>);

impl Texts {
    pub fn add(&mut self, text: &str) -> Text {
        let text = for_terminal(text);
        Text(self.0.get_index_of(&*text).unwrap_or_else(|| self.0.insert_full(text.into()).0))
    }

    pub fn all<T: AsRef<str>>(&mut self, texts: impl IntoIterator<Item = T>) -> Vec<Text> {
        texts.into_iter().map(|text| self.add(text.as_ref())).collect()
    }
}
