//! Reads the input that a caller names by path, and turns bytes into text.

use std::io::Read;
use std::path::Path;

use planlog_documents::decode;
use planlog_format::BlobHash;
use planlog_store::{Folder, MAX_DOCUMENT_BYTES};

use crate::error::{Error, ErrorKind, Result};

/// The bytes of a file, or of standard input for `-`, within the limit for documents.
pub fn read_input(path: &Path) -> Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).map_err(Error::io(path))?)
    };
    let mut bytes = Vec::new();
    source.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes).map_err(Error::io(path))?;
    within_limit(path, bytes)
}

/// Returns `bytes`, or refuses them if they are over the size limit for documents. `path` names
/// them in the error.
pub fn within_limit(path: &Path, bytes: Vec<u8>) -> Result<Vec<u8>> {
    if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
        return Err(planlog_store::Error::TooLarge(path.into()).into());
    }
    Ok(bytes)
}

/// The text in `bytes`. `what` names them in an error.
pub fn text_of(what: &str, bytes: &[u8]) -> Result<String> {
    match decode(bytes) {
        Ok(text) => Ok(text.into()),
        Err(source) => Err(ErrorKind::NotText { what: what.into(), source }.into()),
    }
}

/// The text of `file` in `folder`. Absent if the file is missing.
pub(crate) fn decoded(folder: &Folder, file: &str) -> Result<Option<String>> {
    let Some(bytes) = folder.read_document(file)? else { return Ok(None) };
    Ok(Some(decode(&bytes).map_err(|error| unreadable(file, error))?.into()))
}

/// The error for a file that its parser refused.
pub(crate) fn unreadable(
    file: &str,
    cause: impl std::error::Error + Send + Sync + 'static,
) -> Error {
    ErrorKind::Malformed { file: file.into(), source: Box::new(cause) }.into()
}

/// Whether a merge has left its markers in these bytes.
pub(crate) fn is_conflicted(bytes: &[u8]) -> bool {
    planlog_documents::conflict_line(&String::from_utf8_lossy(bytes)).is_some()
}

/// A hash that is the same for two versions of a text that differ only in line ends or encoding.
pub(crate) fn text_hash(bytes: &[u8]) -> BlobHash {
    match decode(bytes) {
        Ok(text) => BlobHash::of(text.as_bytes()),
        Err(_) => BlobHash::of(bytes),
    }
}

/// The text in `bytes`, with anything that cannot be decoded replaced. It is for searching and
/// comparing, and never for writing back.
pub(crate) fn lossy_text(bytes: &[u8]) -> String {
    decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes)).into()
}
