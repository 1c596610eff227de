//! The changes that events make to the text of files.

use crate::event::shipyard::{Passage, TextEdit};

impl Passage {
    pub fn added_to(&self, text: &str) -> String {
        let text = if text.is_empty() { &self.opening } else { text };
        format!("{text}{}", with_ends_of(text, &self.entry))
    }

    /// Empty if nothing else was written in the file.
    pub fn taken_from(&self, text: &str) -> String {
        let entry = with_ends_of(text, &self.entry);
        let rest = text.rsplit_once(&entry).map_or(text.into(), |(a, b)| format!("{a}{b}"));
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
    /// Adds `lines` to `old`, even if its last line has no end.
    pub fn lines(old: &str, lines: &str) -> Self {
        let end = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        Self { clears: false, adds: format!("{end}{lines}") }
    }

    pub fn apply(&self, text: &mut String) {
        if self.clears {
            text.clear();
        }
        text.push_str(&self.adds);
    }
}
