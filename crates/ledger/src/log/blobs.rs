//! Finding a blob in a journal's files.

use planlog_format::{BlobHash, Segment};
use planlog_store::Folder;

use super::{Listing, old_blob_path};

/// Searches the whole journal, for a blob that the store has lost.
pub(crate) fn blob_in_files(files: &Folder, hash: BlobHash) -> Option<Vec<u8>> {
    old_blob(files, hash).or_else(|| {
        let segments = Listing::of(files).ok()?.read(files).ok()?;
        segments.iter().find_map(|(_, bytes)| blob_in_segment(bytes, hash))
    })
}

pub(crate) fn blob_in_segment(segment: &[u8], hash: BlobHash) -> Option<Vec<u8>> {
    memchr::memmem::find(segment, format!(r#"{{"blob":"{hash}""#).as_bytes())?;
    let blobs = Segment::parse(segment).blobs;
    blobs.into_iter().find(|blob| blob.hash == hash).map(|blob| blob.bytes)
}

/// Nothing if the file is missing, or is not what its name says.
pub(super) fn old_blob(files: &Folder, hash: BlobHash) -> Option<Vec<u8>> {
    files.read_document(&old_blob_path(hash)).ok()?.filter(|bytes| BlobHash::of(bytes) == hash)
}
