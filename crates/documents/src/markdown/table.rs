//! Tables as people type them: with blank lines, title rows and stray pipes.

use super::{Block, plain};
use crate::text::{Phrase, has_digit};

/// Columns past these are not read, which bounds the work for each row.
const MAX_COLUMNS: usize = 64;

#[derive(Debug)]
pub struct Table<'a> {
    pub header: Row<'a>,
    pub rows: Vec<Row<'a>>,
}

#[derive(Clone, Debug)]
pub struct Row<'a> {
    /// Where it begins in the document.
    pub start: usize,
    /// Still Markdown. There may be more or fewer than the header has.
    pub cells: Vec<&'a str>,
    source: &'a str,
}

impl Table<'_> {
    /// The columns' names. `#` is named `id`.
    pub fn columns(&self) -> Vec<Phrase> {
        let name = |cell: &&str| match plain(cell).as_str() {
            "#" | "№" => Phrase::of("id"),
            name => Phrase::of_title(name),
        };
        self.header.cells.iter().take(MAX_COLUMNS).map(name).collect()
    }

    /// Its width, if its rows have no outer pipes.
    pub(super) fn unfenced_width(&self) -> Option<usize> {
        (!self.header.source.starts_with('|')).then_some(self.header.cells.len())
    }
}

impl<'a> Row<'a> {
    fn new(start: usize, source: &'a str) -> Self {
        Self { start, cells: split(source, false), source }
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
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// A rule below the header, or a row with nothing in it.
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

/// Adds a run of rows to the table that they continue, or as new tables.
pub fn add_rows<'a>(
    blocks: &mut Vec<Block<'a>>,
    last_table: &mut Option<usize>,
    lines: &[(usize, &'a str)],
) {
    let mut rows = lines.iter().map(|&(start, line)| Row::new(start, line)).peekable();
    while let Some(mut row) = rows.next() {
        if row.is_filler() {
            continue;
        }
        let ruled = rows.peek().is_some_and(Row::is_rule);
        let adjacent = last_table.is_some_and(|index| index + 1 == blocks.len());
        let header = match last_table.and_then(|index| blocks.get_mut(index)) {
            Some(Block::Table(table)) if adjacent && (!ruled || row.is_numbered()) => {
                if row.cells.len() > table.header.cells.len() {
                    row.cells = split(row.source, true);
                }
                if table.rows.is_empty() && table.header.filled() == 1 && row.filled() > 1 {
                    // What stood in the header's place was a title.
                    table.header = row;
                } else if row.cells != table.header.cells {
                    table.rows.push(row);
                }
                continue;
            }
            // Rows that go on after a caption or subheading keep their columns.
            Some(Block::Table(table))
                if !ruled && row.is_numbered() && row.cells.len() == table.header.cells.len() =>
            {
                Some(table.header.clone())
            }
            _ => None,
        };
        *last_table = Some(blocks.len());
        blocks.push(Block::Table(match header {
            Some(header) => Table { header, rows: vec![row] },
            None => Table { header: row, rows: Vec::new() },
        }));
    }
}

fn split(line: &str, spare_code: bool) -> Vec<&str> {
    let (mut escaped, mut in_code) = (false, false);
    let divides = |c| {
        let plain = !std::mem::replace(&mut escaped, c == '\\');
        in_code ^= spare_code && c == '`';
        c == '|' && plain && !in_code
    };
    let line = line.strip_prefix('|').unwrap_or(line);
    line.split_terminator(divides).map(str::trim).collect()
}
