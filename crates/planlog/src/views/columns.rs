//! Lines up the columns of a table whose cells hold a user's text.
//!
//! A width in a format string counts characters, but a terminal gives two columns to a Chinese
//! character and none to a combining accent. All widths here are in the terminal's columns.

use unicode_width::UnicodeWidthStr;

/// The width of the widest cell, or 0 if there are no cells.
pub fn widest<T: AsRef<str>>(cells: impl IntoIterator<Item = T>) -> usize {
    cells.into_iter().map(|cell| cell.as_ref().width()).max().unwrap_or(0)
}

/// `cell`, followed by as many spaces as fill `width`. A wider cell is not cut.
pub fn pad(cell: &str, width: usize) -> String {
    format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width())))
}

#[cfg(test)]
mod tests {
    use super::{pad, widest};

    #[test]
    fn cells_in_any_script_end_in_the_same_column() {
        let cells = ["login", "登录功能", "cafe\u{301}"];
        let padded = cells.map(|cell| pad(cell, widest(cells)));
        assert_eq!(padded, ["login   ", "登录功能", "cafe\u{301}    "]);
    }

    #[test]
    fn a_cell_that_is_too_wide_is_kept_whole() {
        assert_eq!(pad("登录功能", 5), "登录功能");
    }
}
