//! Reads the test cases that were derived from a spec.

use crate::markdown::{self, Block, Row, Table};

/// Each test case on one line. A case is a row of a table, or else all the text under one heading.
pub fn test_cases(text: &str) -> Vec<String> {
    let mut cases = Vec::new();
    let mut title = "";
    let mut passage = String::new();
    let blocks = markdown::parse(markdown::document(text));
    for block in &blocks {
        match block {
            Block::Heading(heading) => {
                end_passage(title, &mut passage, &mut cases);
                title = &heading.text;
            }
            Block::Table(table) => {
                cases.extend(table.rows.iter().map(|row| row_as_line(table, row)));
            }
            Block::Prose(prose) => passage += &format!(" {}", prose.text()),
            Block::Code(_) => {}
        }
    }
    end_passage(title, &mut passage, &mut cases);
    cases
}

fn end_passage(title: &str, passage: &mut String, cases: &mut Vec<String>) {
    if !passage.is_empty() {
        cases.push(format!("{title}:{passage}"));
        passage.clear();
    }
}

/// The row's first cell, and then each other cell that is filled, after its column's name.
fn row_as_line(table: &Table, row: &Row) -> String {
    let mut line = row.text(0);
    for column in 1..row.cells.len() {
        let cell = row.text(column);
        if !cell.is_empty() {
            line += &format!("; {}: {cell}", table.header.text(column));
        }
    }
    line
}
