//! Hides a file's byte-order mark and line ends from the code that edits the file, and puts them
//! back afterwards.

use similar::{Algorithm, capture_diff_slices};

const BOM: &str = "\u{feff}";

/// The text without a byte-order mark, and with `\n` for every line end.
pub(crate) fn normalize(text: &str) -> String {
    text.strip_prefix(BOM).unwrap_or(text).replace("\r\n", "\n")
}

/// Undoes [`normalize`] after an edit. Each line that `original` had gets its old line end back,
/// and a new line gets the line end of its neighbour.
pub(crate) fn restore(original: &str, edited: &str) -> String {
    let had_crlf: Vec<_> =
        original.match_indices('\n').map(|(end, _)| original[..end].ends_with('\r')).collect();
    let normalized = normalize(original);
    let old_lines: Vec<_> = normalized.split_inclusive('\n').collect();
    let new_lines: Vec<_> = edited.split_inclusive('\n').collect();

    let mut restored = String::new();
    if original.starts_with(BOM) {
        restored.push_str(BOM);
    }
    for operation in capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
        let (_, old_range, new_range) = operation.as_tag_tuple();
        for (offset, line) in new_lines[new_range].iter().enumerate() {
            let nearest_old = (old_range.start + offset).min(old_range.end.saturating_sub(1));
            // The original's last line may have had no line end to copy.
            match had_crlf.get(nearest_old).or(had_crlf.last()) {
                Some(true) => restored.push_str(&line.replace('\n', "\r\n")),
                _ => restored.push_str(line),
            }
        }
    }
    restored
}
