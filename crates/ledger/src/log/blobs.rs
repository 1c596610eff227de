//! Finds a blob in a journal's files.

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

/// Searches the bytes of one segment for a blob.
pub(crate) fn blob_in_segment(segment: &[u8], hash: BlobHash) -> Option<Vec<u8>> {
    // Looking for the start of the blob's line is much cheaper than parsing the segment.
    memchr::memmem::find(segment, format!(r#"{{"blob":"{hash}""#).as_bytes())?;
    let blobs = Segment::parse(segment).blobs;
    blobs.into_iter().find(|blob| blob.hash == hash).map(|blob| blob.bytes)
}

/// Reads a blob that format 1 keeps in a file of its own. Absent if the file is missing, or does
/// not have the hash that it is named for.
pub(super) fn old_blob(files: &Folder, hash: BlobHash) -> Option<Vec<u8>> {
    files.read_document(&old_blob_path(hash)).ok()?.filter(|bytes| BlobHash::of(bytes) == hash)
}
