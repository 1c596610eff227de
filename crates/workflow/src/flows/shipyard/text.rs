//! The changes that events make to the text of files.

use crate::event::shipyard::{Passage, TextEdit};

impl Passage {
    /// `text` with this entry at its end. An empty file gets its opening first.
    pub fn added_to(&self, text: &str) -> String {
        let text = if text.is_empty() { &self.opening } else { text };
        format!("{text}{}", with_ends_of(text, &self.entry))
    }

    /// `text` without the last copy of this entry. The result is empty if only the file's opening
    /// would be left.
    pub fn taken_from(&self, text: &str) -> String {
        let entry = with_ends_of(text, &self.entry);
        let rest = match text.rsplit_once(&entry) {
            Some((before, after)) => format!("{before}{after}"),
            None => text.into(),
        };
        if rest == with_ends_of(text, &self.opening) { String::new() } else { rest }
    }
}

/// `lines` with the line ends that `text` has.
pub fn with_ends_of(text: &str, lines: &str) -> String {
    if text.contains("\r\n") {
        lines.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        lines.into()
    }
}

impl TextEdit {
    /// The edit that adds `lines` to `old`. It first ends the last line of `old`, if that has no
    /// end.
    pub fn lines(old: &str, lines: &str) -> Self {
        let end = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        Self { clears: false, adds: format!("{end}{lines}") }
    }

    /// Makes this edit to `text`.
    pub fn apply(&self, text: &mut String) {
        if self.clears {
            text.clear();
        }
        text.push_str(&self.adds);
    }
}
