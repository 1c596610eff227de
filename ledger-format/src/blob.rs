//! One version of a document, as a line of a segment.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::{BlobHash, LineError};

/// How every blob's line starts.
pub(crate) const BLOB_LINE_START: &str = r#"{"blob":""#;

/// One version of a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    /// The hash of `bytes`, by which events refer to this version.
    pub hash: BlobHash,
    /// The document's contents, which need not be text.
    pub bytes: Vec<u8>,
}

/// The stored form, which has either `text` or `base64`. Text stays readable, so that a reviewer,
/// `git grep` and git's delta compression can work with it.
#[derive(Serialize, Deserialize)]
struct Line<'a> {
    blob: BlobHash,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

impl Blob {
    /// The journal line of a blob, with its line end. `hash` must be the hash of `bytes`.
    #[expect(clippy::missing_panics_doc, reason = "a struct of strings always serialises")]
    pub fn line(hash: BlobHash, bytes: &[u8]) -> String {
        let line = match str::from_utf8(bytes) {
            Ok(text) => Line { blob: hash, text: Some(text.into()), base64: None },
            Err(_) => Line { blob: hash, text: None, base64: Some(STANDARD.encode(bytes)) },
        };
        serde_json::to_string(&line).expect("strings serialise") + "\n"
    }

    /// Reads a journal line, and checks the bytes against the stated hash.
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
