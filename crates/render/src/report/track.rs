//! Values that change from event to event, and text that is written only once.

use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::text::for_terminal;

/// Each value that something took, with the number of the event from which it held.
#[derive(Serialize)]
pub(super) struct Track<T>(Vec<(usize, T)>);

impl<T> Default for Track<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: PartialEq> Track<T> {
    /// Notes the value after event `n`, unless the value is as it was.
    pub(super) fn set(&mut self, n: usize, value: T) {
        if self.0.last().is_none_or(|(_, last)| *last != value) {
            self.0.push((n, value));
        }
    }
}

/// A track for each thing that a plan ever had. A track has `None` while the plan lacks the thing.
pub(super) struct Tracks<K, T>(pub IndexMap<K, Track<Option<T>>>);

impl<K, T> Default for Tracks<K, T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<K: Clone + Eq + Hash, T: PartialEq> Tracks<K, T> {
    /// Notes a key's value after event `n`, and returns the place of the key's track.
    pub(super) fn set(&mut self, n: usize, key: &K, value: T) -> usize {
        let place = match self.0.get_index_of(key) {
            Some(place) => place,
            None => self.0.insert_full(key.clone(), Track::default()).0,
        };
        self.0[place].set(n, Some(value));
        place
    }

    /// Notes `all` that the plan has after event `n`, and that every other key is gone.
    pub(super) fn set_all<'a>(&mut self, n: usize, all: impl Iterator<Item = (&'a K, T)>)
    where
        K: 'a,
    {
        let mut is_gone = vec![true; self.0.len()];
        for (key, value) in all {
            let place = self.set(n, key, value);
            if place < is_gone.len() {
                is_gone[place] = false;
            }
        }
        for (track, is_gone) in self.0.values_mut().zip(is_gone) {
            if is_gone {
                track.set(n, None);
            }
        }
    }
}

/// A place in [`Texts`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(super) struct Text(usize);

/// Each distinct text on the page. Control characters are spelt out, so that no text can reorder
/// what is around it.
#[derive(Default, Serialize)]
pub(super) struct Texts(IndexSet<String>);

impl Texts {
    pub(super) fn add(&mut self, text: &str) -> Text {
        let text = for_terminal(text);
        match self.0.get_index_of(&*text) {
            Some(place) => Text(place),
            None => Text(self.0.insert_full(text.into()).0),
        }
    }

    pub(super) fn add_optional(&mut self, text: Option<impl AsRef<str>>) -> Option<Text> {
        text.map(|text| self.add(text.as_ref()))
    }

    pub(super) fn add_all<T: AsRef<str>>(
        &mut self,
        texts: impl IntoIterator<Item = T>,
    ) -> Vec<Text> {
        texts.into_iter().map(|text| self.add(text.as_ref())).collect()
    }
}
