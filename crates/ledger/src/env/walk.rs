//! Everything below a folder, in the order of the names.

use std::io::ErrorKind;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};

/// All but the folders themselves. A missing folder is empty; one that cannot be listed is an
/// error, since its files would otherwise be passed over in silence.
pub(crate) fn files(
    folder: &Path,
    wanted: fn(&DirEntry) -> bool,
) -> impl Iterator<Item = Result<DirEntry>> {
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    walk.filter_entry(wanted).filter_map(|entry| match entry {
        Ok(entry) => (!entry.file_type().is_dir()).then_some(Ok(entry)),
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            let cause = error.into_io_error().filter(|cause| cause.kind() != ErrorKind::NotFound);
            cause.map(|cause| Err(Error::io(&path)(cause)))
        }
    })
}

/// Leaves out links, sockets and the like.
pub(crate) fn is_plain(entry: &DirEntry) -> bool {
    entry.file_type().is_file() || entry.file_type().is_dir()
}

/// What a `Folder` calls a file below it. Bytes that are not UTF-8 are replaced.
pub(crate) fn name(folder: &Path, file: &Path) -> String {
    let relative = file.strip_prefix(folder).unwrap_or(file);
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
