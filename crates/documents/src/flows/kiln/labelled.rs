//! Finds what a master plan lists under a name, however it is laid out.

use crate::markdown::{self, Block, Table, split_label};
use crate::text::Phrase;

/// The values under a wanted name: beside a label, in the items below a label, in a section, or in
/// a table's column.
pub fn values(blocks: &[Block], is_wanted: impl Fn(&Phrase) -> bool) -> Vec<String> {
    let mut values = Vec::new();
    // The level of the wanted heading that the block stands under.
    let mut section = None;
    // The depth of a wanted label that has no value beside it.
    let mut label_depth = None;
    // The block is the text of an entry that has a heading of its own.
    let mut is_in_entry = false;
    for block in blocks {
        match block {
            Block::Heading(heading) => {
                label_depth = None;
                section = section.filter(|level| *level < heading.level);
                is_in_entry = section.is_some();
                if is_in_entry {
                    values.push(heading.text.clone());
                } else if heading.level > 1
                    && !is_phase(&heading.text)
                    && is_wanted(&Phrase::of_title(&heading.text))
                {
                    section = Some(heading.level);
                }
            }
            Block::Prose(prose) if section.is_some() => {
                if prose.depth == 1 || (prose.depth == 0 && !is_in_entry) {
                    values.push(prose.text());
                }
            }
            Block::Prose(prose) => {
                label_depth = label_depth.filter(|depth| *depth < prose.depth);
                if label_depth.is_some() {
                    values.push(prose.text());
                    continue;
                }
                for line in &prose.lines {
                    let whole = line.bold.then(|| (Phrase::of_title(&line.text), ""));
                    match split_label(&line.text).or(whole) {
                        Some((label, "")) if is_wanted(&label) => label_depth = Some(prose.depth),
                        Some((label, value)) if is_wanted(&label) => values.push(value.into()),
                        _ => {}
                    }
                }
            }
            Block::Table(table) => {
                let is_listed = section.is_some() || label_depth.take().is_some();
                values.extend(cells(table, &is_wanted, is_listed));
            }
            Block::Code(_) => {}
        }
    }
    values.retain(|value| !value.is_empty());
    values
}

/// Whether a heading opens a phase.
pub fn is_phase(title: &str) -> bool {
    let words = Phrase::of(title);
    words.starts_with_any(&["phase", "milestone"]) && !words.is_any(&["phase summary"])
}

/// The wanted column, or the first of a table that `is_listed` under the wanted name.
fn cells(table: &Table, is_wanted: impl Fn(&Phrase) -> bool, is_listed: bool) -> Vec<String> {
    let is_text = |name: &Phrase| !name.contains_any(&["id", "level", "rating", "score"]);
    let named = table.columns().iter().position(|name| is_wanted(name) && is_text(name));
    let column = named.or_else(|| is_listed.then(|| table.first_column_after_id()));
    let cell = |row: &markdown::Row| column.map(|column| row.text(column));
    table.rows.iter().filter_map(cell).collect()
}
