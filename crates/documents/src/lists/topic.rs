//! Tells from a title whether the work stands below it.

use super::progress::is_status;
use super::words::{
    ACTIONS, DENIALS, NOT_VERBS, OTHER_NOUNS, OTHER_TITLES, OVERVIEW_TITLES, REMARKS, WORK_TITLES,
};
use crate::text::{Phrase, has_digit};

/// What stands below a title.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Work,
    /// A summary or a list of files, which is the work only if nothing else is.
    Overview,
    /// Background, risks, criteria and the like.
    Other,
}

impl Topic {
    /// `None` if the title does not say. Its last known word decides, so `Summary of changes` is
    /// about work and `Implementation notes` is not.
    pub fn of(title: &str) -> Option<Self> {
        let label = title.split_once(':').map(|(label, _)| Phrase::of(label));
        if label.is_some_and(|label| label.is_any(OTHER_NOUNS)) {
            return Some(Self::Other);
        }
        let is_finished = is_status(title);
        let title = Phrase::of_title(title);
        if is_finished || title.starts_with_any(&["phase"]) {
            return Some(Self::Work);
        }
        if is_action(&title) {
            return None;
        }
        if title.contains_any(DENIALS) {
            return Some(Self::Other);
        }
        let words: Vec<_> = title.words().collect();
        let named = (1..=words.len()).rev().find_map(|end| {
            let pair = words[end.saturating_sub(2)..end].join(" ");
            Self::named(&pair).or_else(|| Self::named(words[end - 1]))
        });
        named.or(title.starts_with_any(REMARKS).then_some(Self::Other))
    }

    fn named(name: &str) -> Option<Self> {
        if OTHER_TITLES.contains(&name) {
            Some(Self::Other)
        } else if OVERVIEW_TITLES.contains(&name) {
            Some(Self::Overview)
        } else {
            WORK_TITLES.contains(&name).then_some(Self::Work)
        }
    }
}

/// Whether a title is known to stand above something that is not the list of tasks.
pub fn is_aside(topic: Option<Topic>) -> bool {
    matches!(topic, Some(Topic::Overview | Topic::Other))
}

/// Whether `text` is an action, perhaps after a label, as in `Monday: add a column`.
pub fn gives_order(text: &str) -> bool {
    text.splitn(2, ": ").any(|part| is_action(&Phrase::of(part)))
}

/// Whether the words tell someone to do something, as `Add a column` does.
pub fn is_action(words: &Phrase) -> bool {
    let mut words = words.words();
    let (Some(first), Some(second)) = (words.next(), words.next()) else { return false };
    // Before an article stands a verb, though `needs`, `using` and `only` give no order.
    let is_bare = !NOT_VERBS.contains(&first)
        && Topic::named(first).is_none()
        && (first.ends_with("ss") || !["s", "ing", "ly"].iter().any(|end| first.ends_with(end)));
    ACTIONS.contains(&first)
        || (matches!(second, "the" | "a" | "an") && is_bare && !has_digit(first))
}
