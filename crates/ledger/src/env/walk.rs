//! Lists the files below a folder, in the order of their names.

use std::io::ErrorKind;
use std::path::Path;

use planlog_store::with_slashes;
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};

/// Every entry below `folder` that is not itself a folder. An entry that is not `wanted` is left
/// out, with everything below it.
///
/// A missing folder is empty. A folder that cannot be listed gives an error, since its files would
/// otherwise be passed over in silence.
pub(crate) fn files(
    folder: &Path,
    wanted: fn(&DirEntry) -> bool,
) -> impl Iterator<Item = Result<DirEntry>> {
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    walk.filter_entry(wanted).filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) => Some(Ok(entry)),
        Err(error) => failure_to_list(folder, error).map(Err),
    })
}

/// The error to report for a failed step of a walk. There is none if the path is just missing.
fn failure_to_list(folder: &Path, error: walkdir::Error) -> Option<Error> {
    let path = error.path().unwrap_or(folder).to_owned();
    let cause = error.into_io_error()?;
    if cause.kind() == ErrorKind::NotFound { None } else { Some(Error::io(&path)(cause)) }
}

/// Whether the entry is a plain file or a folder, and not a link, a socket or the like.
pub(crate) fn is_plain(entry: &DirEntry) -> bool {
    entry.file_type().is_file() || entry.file_type().is_dir()
}

/// The path of `file` within `folder`, with `/` between its parts. Bytes that are not UTF-8 are
/// replaced.
pub(crate) fn name(folder: &Path, file: &Path) -> String {
    with_slashes(file.strip_prefix(folder).unwrap_or(file))
}
