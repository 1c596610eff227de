//! Reads each row of a plan's tables as the task that it may be.

use std::collections::HashMap;

use super::label::Label;
use super::progress::without_marks;
use super::topic::Topic;
use super::words::DONE;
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
    /// The Markdown of the cells with the label and the words.
    pub source: String,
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
        let first = without_marks(&first);
        let (label, title) = match Label::split(first) {
            Some((label, title)) => (Some(label), title),
            None => (None, first),
        };
        let described = described.filter(|_| !title.contains(char::is_alphabetic));
        let words = described.map_or(title.into(), |column| row.text(column));
        let others = (0..names.len()).filter(|&column| column != id && Some(column) != described);
        let cell = |column: usize| {
            let is_yes = Phrase::of(row.source(column)).is_any(&["yes", "y", "x"]);
            let is_ticked = is_yes && names[column].is_any(DONE);
            (fields[column], if is_ticked { "done" } else { row.source(column) })
        };
        let source = format!("{} | {}", row.source(id), described.map_or("", |it| row.source(it)));
        (row.start, Row { label, words, source, cells: others.map(cell).collect(), topic })
    };
    let is_task = |row: &&markdown::Row| {
        !(0..2).any(|at| Phrase::of(&row.text(at)).is_any(&["total", "totals"]))
    };
    table.rows.iter().filter(is_task).map(read).collect()
}
