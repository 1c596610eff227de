//! What a reader saw in a document, and did not take.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::words::{clip, words};

/// How many characters of its line an [`Unread`] quotes.
const QUOTED_CHARS: usize = 160;

words! {
    /// What a line that was not taken looks like.
    Likeness {
        Task = "task",
        Dependency = "dependency",
        File = "file",
        Finding = "finding",
        Decision = "decision",
    }
}

/// A line that looks like something that its reader collects, and that was not taken as such.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unread {
    /// The line's number in the document, counted from 1.
    pub line: usize,
    /// What the line looks like.
    pub kind: Likeness,
    /// The line, shortened.
    pub text: String,
}

impl Unread {
    /// The line with this number and `text`.
    pub fn new(line: usize, kind: Likeness, text: &str) -> Self {
        Self { line, kind, text: clip(text, QUOTED_CHARS) }
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {} looks like a {}, and was not taken: {}", self.line, self.kind, self.text)
    }
}
