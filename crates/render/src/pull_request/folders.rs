//! Lists any number of files in a few rows, by counting those of the crowded folders.

use std::collections::BTreeMap;

/// A list of files that is short enough to read.
pub struct FileRows<'a> {
    /// In the order of their paths.
    pub rows: Vec<FileRow<'a>>,
    /// How many files no row stands for.
    pub left_out: usize,
}

/// One file, or a folder that stands for several.
pub struct FileRow<'a> {
    /// The file's path, or the folder's with a `/` at its end.
    pub path: &'a str,
    /// The indexes of the files among those that were given. A folder has at least two.
    pub files: Vec<usize>,
}

impl<'a> FileRows<'a> {
    /// At most `limit` rows for `paths`, which must differ. The folders with the fewest entries are opened first, so
    /// that one stray file is not lost among thousands of generated ones.
    pub fn of(paths: &[&'a str], limit: usize) -> Self {
        let mut rows = entries(paths, &FileRow { path: "", files: (0..paths.len()).collect() });
        while rows.len() <= limit {
            let folders = rows.iter().enumerate().filter(|(_, row)| row.path.ends_with('/'));
            let opened = folders
                .filter(|(_, row)| row.files.len() > 1)
                .map(|(place, row)| (place, entries(paths, row)));
            match opened.min_by_key(|(_, inside)| inside.len()) {
                Some((place, inside)) if rows.len() - 1 + inside.len() <= limit => {
                    rows.splice(place..=place, inside);
                }
                _ => break,
            }
        }
        let left_out = rows.drain(limit.min(rows.len())..).map(|row| row.files.len()).sum();
        Self { rows, left_out }
    }
}

/// A row for each file and folder that is directly in `folder`.
fn entries<'a>(paths: &[&'a str], folder: &FileRow) -> Vec<FileRow<'a>> {
    let mut groups = BTreeMap::<&str, Vec<usize>>::new();
    for &index in &folder.files {
        let path = paths[index];
        let slash = path[folder.path.len()..].find('/');
        let entry = slash.map_or(path, |slash| &path[..=folder.path.len() + slash]);
        groups.entry(entry).or_default().push(index);
    }
    let row = |(path, files): (&'a str, Vec<usize>)| match files[..] {
        [only] => FileRow { path: paths[only], files },
        _ => FileRow { path, files },
    };
    groups.into_iter().map(row).collect()
}
