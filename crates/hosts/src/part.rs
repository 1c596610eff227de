//! planlog's share of one file, and how it is put in and taken out.

use planlog_workflow::Refusal;
use serde_json::Value;

use crate::{Result, codex, files, json, line_ends, section};

pub(crate) struct Part {
    pub path: &'static str,
    pub holds: &'static str,
    pub content: Content,
}

pub(crate) enum Content {
    /// The server's entry in `mcpServers`, and groups of handlers by event.
    Json { server: Option<Value>, hooks: Option<Value> },
    /// Codex's TOML: the server, and perhaps a sandbox that can write the store.
    Codex { grant: bool },
    /// Marked Markdown. A new file starts with `head`.
    Section { head: String, body: String },
}

/// An edited text, or what is wrong with the old one.
pub(crate) type Edited = Result<String, String>;

impl Part {
    pub fn added_to(&self, original: &str) -> Result<String> {
        let plain = line_ends::plain(original);
        let edited = match &self.content {
            Content::Json { server, hooks } => json::add(&plain, server.as_ref(), hooks.as_ref()),
            Content::Codex { grant } => codex::add(&plain, *grant),
            Content::Section { head, body } => section::add(&plain, head, body),
        };
        Ok(line_ends::in_style_of(original, &edited.map_err(|why| self.unreadable(why))?))
    }

    /// The text without this part; nothing, if this part was all of it.
    pub fn taken_from(&self, original: &str) -> Result<Option<String>> {
        let plain = line_ends::plain(original);
        let edited = match &self.content {
            Content::Json { .. } => json::remove(&plain),
            Content::Codex { .. } => codex::remove(&plain),
            Content::Section { head, .. } => section::remove(&plain, head),
        };
        let edited = edited.map_err(|why| self.unreadable(why))?;
        let emptied = edited.trim().is_empty() && edited != plain;
        Ok((!emptied).then(|| line_ends::in_style_of(original, &edited)))
    }

    /// Whether the text holds some version of this part.
    pub fn is_in(&self, text: &str) -> bool {
        self.taken_from(text).is_ok_and(|rest| rest.as_deref() != Some(text))
    }

    fn unreadable(&self, why: String) -> Refusal {
        let hint = "Correct the file, then run the command again.";
        files::uneditable(self.path, why.trim_end(), hint)
    }
}
