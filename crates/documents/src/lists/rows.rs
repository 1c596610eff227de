//! Reads each row of a plan's tables as the task that it may be.

use std::collections::HashMap;

use super::label::Label;
use super::topic::Topic;
use crate::markdown::source_lines::SourceLine;
use crate::markdown::{self, Table};
use crate::spec::{description_columns, id_column};
use crate::text::{Phrase, offset_in};
use crate::units::Field;

/// A row below a table's header.
pub struct Row<'a> {
    pub label: Option<Label>,
    /// The plain text of the cell that describes the row.
    pub words: String,
    /// The Markdown of each other cell, with the field that its column is named for.
    pub cells: Vec<(Option<Field>, &'a str)>,
    /// What the table's header says that its rows are.
    pub topic: Option<Topic>,
}

/// The rows of the tables in `text`, by the positions of their lines among its `lines`.
pub fn rows<'a>(text: &'a str, lines: &[SourceLine<'a>]) -> HashMap<usize, Row<'a>> {
    let mut rows = HashMap::new();
    if !text.contains('|') {
        return rows;
    }
    let body = text.trim_start_matches('\u{feff}');
    for table in markdown::tables(&markdown::parse(body)) {
        for (start, row) in read_table(table) {
            let start = offset_in(text, body) + start;
            rows.insert(lines.partition_point(|line| line.start <= start).saturating_sub(1), row);
        }
    }
    rows
}

fn read_table<'a>(table: &Table<'a>) -> Vec<(usize, Row<'a>)> {
    let names = table.columns();
    let fields: Vec<_> = names.iter().map(Field::named).collect();
    let id = id_column(table, &names).unwrap_or(0);
    let described = description_columns(&names, id).first().copied();
    let noun = |name: &Phrase| Label::split(&format!("{} 1", name.as_str()))?.0.topic();
    let topic = names.iter().take(2).find_map(noun).filter(|_| fields[id] != Some(Field::Files));
    let read = |row: &markdown::Row<'a>| {
        let first = row.text(id);
        let (label, title) = match Label::split(&first) {
            Some((label, title)) => (Some(label), title),
            None => (None, first.as_str()),
        };
        let described = described.filter(|_| title.is_empty());
        let words = described.map_or(title.into(), |column| row.text(column));
        let others = (0..names.len()).filter(|&column| column != id && Some(column) != described);
        let cells = others.map(|column| (fields[column], row.source(column))).collect();
        (row.start, Row { label, words, cells, topic })
    };
    let is_task = |row: &&markdown::Row| {
        let is_total = (0..2).any(|at| Phrase::of(&row.text(at)).is_any(&["total", "totals"]));
        !is_total && !row.source(id).starts_with("~~")
    };
    table.rows.iter().filter(is_task).map(read).collect()
}
