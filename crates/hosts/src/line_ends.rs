//! Byte-order marks and line ends: hidden from the editors, and put back afterwards.

use similar::{Algorithm, capture_diff_slices};

const BOM: &str = "\u{feff}";

pub(crate) fn plain(text: &str) -> String {
    text.strip_prefix(BOM).unwrap_or(text).replace("\r\n", "\n")
}

/// Gives each line that `original` had its old line end, and a new line that of its neighbour.
pub(crate) fn in_style_of(original: &str, edited: &str) -> String {
    let (bom, original) = original.strip_prefix(BOM).map_or(("", original), |rest| (BOM, rest));
    let is_crlf: Vec<_> =
        original.match_indices('\n').map(|(end, _)| original[..end].ends_with('\r')).collect();
    let plain = original.replace("\r\n", "\n");
    let [old, new] = [&plain, edited].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut styled = String::from(bom);
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (_, old_lines, new_lines) = operation.as_tag_tuple();
        for (offset, line) in new[new_lines].iter().enumerate() {
            let model = (old_lines.start + offset).min(old_lines.end.saturating_sub(1));
            match is_crlf.get(model).or(is_crlf.last()) {
                Some(true) => styled += &line.replace('\n', "\r\n"),
                _ => styled += line,
            }
        }
    }
    styled
}
