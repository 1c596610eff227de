//! Reads tables as people type them: with blank lines, title rows and stray pipes.

use super::{Block, plain};
use crate::text::{Phrase, has_digit};

/// Columns past these are not read, which bounds the work for each row.
const MAX_COLUMNS: usize = 64;

/// A table, without its rules and empty rows.
#[derive(Debug)]
pub struct Table<'a> {
    pub header: Row<'a>,
    pub rows: Vec<Row<'a>>,
}

/// One line of a table.
#[derive(Clone, Debug)]
pub struct Row<'a> {
    /// The byte offset at which the row begins in the document.
    pub start: usize,
    /// The Markdown of each cell. There may be more or fewer cells than the header has.
    pub cells: Vec<&'a str>,
    source: &'a str,
}

impl<'a> Table<'a> {
    /// The columns' names. `#` is named `id`.
    pub fn columns(&self) -> Vec<Phrase> {
        let name = |cell: &&str| match plain(cell).as_str() {
            "#" | "№" => Phrase::of("id"),
            name => Phrase::of_title(name),
        };
        self.header.cells.iter().take(MAX_COLUMNS).map(name).collect()
    }

    /// The first column, or the second if the first holds ids or row numbers.
    pub fn first_column_after_id(&self) -> usize {
        match self.columns().first() {
            Some(name) if name.is_any(&["id"]) => 1,
            _ => 0,
        }
    }

    /// The number of columns, if the rows have no outer pipes.
    pub(super) fn width_without_outer_pipes(&self) -> Option<usize> {
        (!self.header.source.starts_with('|')).then_some(self.header.cells.len())
    }

    /// Adds a row, unless it only repeats the header.
    fn append(&mut self, mut row: Row<'a>) {
        if row.cells.len() > self.header.cells.len() {
            row.cells = split(row.source, PipeInCode::IsText);
        }
        let header_is_title =
            self.rows.is_empty() && self.header.filled_cells() == 1 && row.filled_cells() > 1;
        if header_is_title {
            self.header = row;
        } else if row.cells != self.header.cells {
            self.rows.push(row);
        }
    }
}

impl<'a> Row<'a> {
    fn new(start: usize, source: &'a str) -> Self {
        Self { start, cells: split(source, PipeInCode::Divides), source }
    }

    /// A cell's Markdown, which is empty if the row stops short of it.
    pub fn source(&self, column: usize) -> &'a str {
        self.cells.get(column).copied().unwrap_or("")
    }

    /// A cell's plain text.
    pub fn text(&self, column: usize) -> String {
        plain(&self.source(column).replace("\\|", "|"))
    }

    /// How many cells are not empty.
    pub fn filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Whether this is a rule below the header, or a row with nothing in it.
    fn is_filler(&self) -> bool {
        self.source.chars().all(|c| c.is_whitespace() || "|-:=+–—".contains(c))
    }

    fn is_rule(&self) -> bool {
        self.is_filler() && ["--", ":-", "-:", "|-"].iter().any(|mark| self.source.contains(mark))
    }

    /// Data nearly always begins with a number or an id, and a header does not.
    fn is_numbered(&self) -> bool {
        has_digit(self.source(0))
    }
}

/// Adds a run of lines, each with its offset, to the table that they continue or as new tables.
/// `last_table` is the position in `blocks` of the latest table.
pub fn add_rows<'a>(
    blocks: &mut Vec<Block<'a>>,
    last_table: &mut Option<usize>,
    lines: &[(usize, &'a str)],
) {
    let mut rows = lines.iter().map(|&(start, line)| Row::new(start, line)).peekable();
    while let Some(row) = rows.next() {
        if row.is_filler() {
            continue;
        }
        let has_rule_below = rows.peek().is_some_and(Row::is_rule);
        let follows_table = last_table.is_some_and(|index| index + 1 == blocks.len());
        let new_table = match last_table.and_then(|index| blocks.get_mut(index)) {
            Some(Block::Table(table))
                if follows_table && (!has_rule_below || row.is_numbered()) =>
            {
                table.append(row);
                continue;
            }
            // Rows that go on after a caption or subheading keep their columns.
            Some(Block::Table(table))
                if !has_rule_below
                    && row.is_numbered()
                    && row.cells.len() == table.header.cells.len() =>
            {
                Table { header: table.header.clone(), rows: vec![row] }
            }
            _ => Table { header: row, rows: Vec::new() },
        };
        *last_table = Some(blocks.len());
        blocks.push(Block::Table(new_table));
    }
}

/// What a pipe between backticks means.
#[derive(Clone, Copy, PartialEq)]
enum PipeInCode {
    Divides,
    IsText,
}

/// The cells of a row. A pipe after a backslash never divides cells.
fn split(line: &str, pipe_in_code: PipeInCode) -> Vec<&str> {
    let mut follows_backslash = false;
    let mut in_code = false;
    let divides = |c| {
        let is_escaped = follows_backslash;
        follows_backslash = c == '\\';
        if c == '`' && pipe_in_code == PipeInCode::IsText {
            in_code = !in_code;
        }
        c == '|' && !is_escaped && !in_code
    };
    let line = line.strip_prefix('|').unwrap_or(line);
    line.split_terminator(divides).map(str::trim).collect()
}
