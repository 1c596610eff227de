//! planlog's share of one file, and how that share is put in and taken out.

use crate::error::{Error, Malformed, Result};
use crate::{codex, json, line_ends, section};

/// What planlog keeps in one of a host's files.
pub(crate) struct Part {
    /// The file's path from the root of the checkout.
    pub path: &'static str,
    /// A few words on the content, for the report.
    pub holds: &'static str,
    pub content: Content,
}

pub(crate) enum Content {
    Json(json::Entries),
    /// Codex's TOML: the server, and perhaps a sandbox that can write the store.
    Codex {
        grants_store: bool,
    },
    /// A marked section of Markdown. A new file has `head` before the section.
    Section {
        head: String,
        body: String,
    },
}

impl Part {
    /// The text with the current version of this part, in place of any older version.
    pub fn added_to(&self, original: &str) -> Result<String> {
        let plain = line_ends::normalize(original);
        let edited = match &self.content {
            Content::Json(entries) => json::add(&plain, entries),
            Content::Codex { grants_store } => codex::add(&plain, *grants_store),
            Content::Section { head, body } => section::add(&plain, head, body),
        };
        let edited = edited.map_err(|source| self.malformed(source))?;
        Ok(line_ends::restore(original, &edited))
    }

    /// The text without this part, or `None` if this part was the whole text.
    pub fn taken_from(&self, original: &str) -> Result<Option<String>> {
        let plain = line_ends::normalize(original);
        let edited = match &self.content {
            Content::Json(entries) => json::remove(&plain, entries),
            Content::Codex { .. } => codex::remove(&plain),
            Content::Section { head, .. } => section::remove(&plain, head),
        };
        let edited = edited.map_err(|source| self.malformed(source))?;
        if edited != plain && edited.trim().is_empty() {
            return Ok(None);
        }
        Ok(Some(line_ends::restore(original, &edited)))
    }

    /// Whether the text holds some version of this part.
    pub fn is_in(&self, text: &str) -> bool {
        self.taken_from(text).is_ok_and(|rest| rest.as_deref() != Some(text))
    }

    fn malformed(&self, source: Malformed) -> Error {
        Error::Malformed { name: self.path, source }
    }
}
