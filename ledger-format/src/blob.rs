//! One version of a document, as a line of a segment.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::{BlobHash, LineError};

/// How every blob's line starts.
pub(crate) const BEFORE_HASH: &str = r#"{"blob":""#;

/// Bytes, with their hash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub hash: BlobHash,
    pub bytes: Vec<u8>,
}

/// The stored form. Text stays readable, so that a reviewer, `git grep` and git's packing see it.
#[derive(Serialize, Deserialize)]
struct Line<'a> {
    blob: BlobHash,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

impl Blob {
    /// The line of a blob, with its line end. `hash` is that of `bytes`.
    pub fn line(hash: BlobHash, bytes: &[u8]) -> String {
        let line = match str::from_utf8(bytes) {
            Ok(text) => Line { blob: hash, text: Some(text.into()), base64: None },
            Err(_) => Line { blob: hash, text: None, base64: Some(STANDARD.encode(bytes)) },
        };
        serde_json::to_string(&line).expect("strings serialise") + "\n"
    }

    pub(crate) fn from_line(line: &[u8]) -> Result<Self, LineError> {
        let line: Line = serde_json::from_slice(line).map_err(|_| LineError::Malformed)?;
        let bytes = match (line.text, line.base64) {
            (Some(text), None) => text.into_owned().into_bytes(),
            (None, Some(encoded)) => STANDARD.decode(encoded).map_err(|_| LineError::Malformed)?,
            _ => return Err(LineError::Malformed),
        };
        if BlobHash::of(&bytes) != line.blob {
            return Err(LineError::WrongHash);
        }
        Ok(Self { hash: line.blob, bytes })
    }
}
