//! Everything below a folder, in the order of the names.

use std::io::ErrorKind;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::{Error, Result};

/// All but the folders themselves. A missing folder is empty; one that cannot be listed is an
/// error, since its files would otherwise be passed over in silence.
pub(crate) fn files(folder: &Path, wanted: fn(&DirEntry) -> bool) -> Result<Vec<DirEntry>> {
    let mut files = Vec::new();
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => files.push(entry),
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let cause = error.into_io_error().filter(|e| e.kind() != ErrorKind::NotFound);
                cause.map_or(Ok(()), |cause| Err(Error::io(&path)(cause)))?;
            }
        }
    }
    Ok(files)
}
