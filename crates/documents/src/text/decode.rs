//! Turns a file's bytes into the text that the readers take.

use std::borrow::Cow;

use super::line_number_at;

/// Why a document could not be read. The message names the cause, and the line where there is one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(pub String);

/// The text of a file, with LF line ends, and without a byte-order mark or a terminal's colours.
///
/// The bytes are read as UTF-8, or as UTF-16 if a byte-order mark says so. Anything else is
/// refused.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    let (mut text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if text.contains("\u{1b}[") {
        // Line by line, so that a sequence that never ends cannot take the rest with it.
        let lines = text.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
        text = lines.collect::<Vec<_>>().join("\n").into();
    }
    // UTF-16 with no byte-order mark is often valid UTF-8, in which every other byte is NUL.
    let is_suspect = |c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER);
    match text.find(is_suspect) {
        None => Ok(text),
        Some(offset) => Err(ReadError(format!(
            "line {} is not {} text; save the file as UTF-8",
            line_number_at(&text, offset),
            encoding.name()
        ))),
    }
}
