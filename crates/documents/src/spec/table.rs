//! Reads work units from the rows of tables.

use std::collections::HashSet;

use planlog_workflow::{clip, list_some};

use crate::markdown::{self, Block, Row, Table};
use crate::text::{Phrase, has_digit, split_at_digit, starts_with_digit, without_remarks};
use crate::units::{self, Draft, Field, Problem, time_scale};

const ID_NAMES: &[&str] =
    &["id", "wu", "wu id", "unit id", "work unit id", "task id", "no", "nr", "num", "number"];
/// A column with one of these names holds the id if no other does, and otherwise the description.
const UNIT_NAMES: &[&str] = &["unit", "work unit", "task", "step", "item", "component"];
const DESCRIPTION_NAMES: &[&str] =
    &["description", "desc", "name", "title", "summary", "what", "work", "label", "deliverable"];

/// The units of every table in a section that has a column for dependencies.
pub fn read(section: &[Block]) -> Result<Vec<Draft>, Problem> {
    let mut drafts = Vec::new();
    for table in markdown::tables(section) {
        let Some(columns) = Columns::of(table) else { continue };
        for row in &table.rows {
            drafts.extend(columns.read(row)?);
        }
    }
    Ok(drafts)
}

/// Refuses a table that brings new units but has no column for their dependencies. Such a table may
/// only say more about the `known` units.
pub fn check_unordered_tables(section: &[Block], known: &[Draft]) -> Result<(), Problem> {
    let known: HashSet<_> = known.iter().map(|draft| draft.unit.id.as_str()).collect();
    let prefixes: HashSet<_> = known.iter().map(|id| split_at_digit(id).0).collect();
    let is_new_unit = |id: &str| {
        let is_numbered = has_digit(id) && !id.contains([' ', ',']);
        is_numbered && !known.contains(id) && prefixes.contains(split_at_digit(id).0)
    };
    for table in markdown::tables(section) {
        let names = table.columns();
        if field_columns(&names, Field::Dependencies).next().is_some() {
            continue;
        }
        let Some(id) = id_column(table, &names) else { continue };
        if table.rows.iter().any(|row| known.is_empty() || is_new_unit(&row.text(id))) {
            let names = list_some(table.header.cells.iter().map(|name| clip(name, 30)), 12);
            let message = format!(
                "the table of work units has no Dependencies column (it has {names}); \
                 add one, with `None` for a unit that waits for nothing"
            );
            return Err(Problem { at: table.header.start, message });
        }
    }
    Ok(())
}

/// Which column holds which part of a unit.
struct Columns {
    /// How many cells the header has.
    width: usize,
    id: usize,
    description: Vec<usize>,
    files: Vec<usize>,
    dependencies: usize,
    complexity: Option<usize>,
    blocks: Option<usize>,
    estimate: Option<usize>,
    /// The minutes that a bare number in the column of estimates stands for.
    estimate_scale: f64,
    check: Option<usize>,
}

impl Columns {
    /// `None` for a table with no dependencies, or one about something else, such as batches.
    fn of(table: &Table) -> Option<Self> {
        let names = table.columns();
        let first = |field| field_columns(&names, field).next();
        let dependencies = first(Field::Dependencies)?;
        let id = id_column(table, &names)?;
        let estimate = first(Field::Estimate);
        Some(Self {
            width: table.header.cells.len(),
            id,
            description: description_columns(&names, id),
            files: field_columns(&names, Field::Files).collect(),
            dependencies,
            complexity: first(Field::Complexity),
            blocks: first(Field::Blocks),
            estimate,
            estimate_scale: estimate.map_or(1.0, |column| time_scale(table.header.source(column))),
            check: first(Field::Check),
        })
    }

    /// `None` for a row that is no unit: a caption, a total, or a row that is struck out.
    fn read(&self, row: &Row) -> Result<Option<Draft>, Problem> {
        let cell = markdown::unstruck(row.source(self.id));
        let (id, title) = split_id(&cell);
        let is_caption = row.filled_cells() == 1 && (cell.contains(' ') || !has_digit(&cell));
        let is_total =
            (0..2).any(|column| Phrase::of(&row.text(column)).is_any(&["total", "totals"]));
        let is_struck = id.is_empty() && row.source(self.id).contains("~~");
        if is_caption || is_struck || (is_total && !has_digit(&id)) {
            return Ok(None);
        }
        self.check_row(row, &id)?;

        let mut draft = Draft::new(id, self.description(row, title), row.start);
        draft.set(Field::Dependencies, row.start, row.source(self.dependencies));
        if let Some(column) = self.blocks {
            draft.set(Field::Blocks, row.start, row.source(column));
        }
        for &column in &self.files {
            draft.set(Field::Files, row.start, row.source(column));
        }
        if let Some(column) = self.complexity {
            draft.set(Field::Complexity, row.start, &row.text(column));
        }
        if let Some(column) = self.check {
            draft.set(Field::Check, row.start, row.source(column));
        }
        if let Some(column) = self.estimate {
            draft.unit.minutes = units::minutes(&row.text(column), self.estimate_scale);
        }
        Ok(Some(draft))
    }

    /// Refuses a row with a bad id, or whose cells may have slipped into the wrong columns.
    fn check_row(&self, row: &Row, id: &str) -> Result<(), Problem> {
        if !id.contains(char::is_alphanumeric) {
            let message = "this work unit has no id; give it one such as `W1`".into();
            return Err(Problem { at: row.start, message });
        }
        units::check_id(id, row.start)?;
        let has_surplus = row.cells.iter().skip(self.width).any(|cell| !cell.is_empty());
        if has_surplus || row.cells.len() <= self.dependencies {
            let message = format!(
                "the row of {id} has {} cells and the header has {}, so its dependencies are \
                 unclear; fill every cell, and write a pipe inside one as `\\|`",
                row.cells.len(),
                self.width
            );
            return Err(Problem { at: row.start, message });
        }
        Ok(())
    }

    /// The text of the description's columns, or else the `title` that stood beside the id.
    fn description(&self, row: &Row, title: &str) -> String {
        let cells = self.description.iter().map(|&column| row.text(column));
        let filled: Vec<_> = cells.filter(|cell| !cell.is_empty()).collect();
        if filled.is_empty() { title.into() } else { filled.join(": ") }
    }
}

fn field_columns(names: &[Phrase], field: Field) -> impl Iterator<Item = usize> {
    (0..names.len()).filter(move |&column| Field::named(&names[column]) == Some(field))
}

/// The column of the units' ids, by the surest sign that the table gives.
pub fn id_column(table: &Table, names: &[Phrase]) -> Option<usize> {
    let first_cells = |column| table.rows.iter().take(3).map(move |row| row.text(column));

    // Beside a column of ids, `#` only counts the rows.
    let is_counter = |column| matches!(table.header.source(column), "#" | "No." | "No");
    let named_id: Vec<_> =
        (0..names.len()).filter(|&column| names[column].is_any(ID_NAMES)).collect();
    if let Some(&column) = named_id.iter().find(|&&column| !is_counter(column)) {
        return Some(column);
    }
    let named_unit = names.iter().position(|name| name.is_any(UNIT_NAMES));
    let is_lettered_id = |id: &str| has_digit(id) && !starts_with_digit(id) && !id.contains(' ');
    if let Some(column) = named_unit
        && first_cells(column).any(|cell| is_lettered_id(&cell))
    {
        return Some(column);
    }
    if let Some(&counter) = named_id.first() {
        return Some(counter);
    }
    let rows_are_groups =
        names.first()?.contains_any(&["batch", "wave", "phase", "level", "track"]);
    if rows_are_groups {
        return None;
    }
    if named_unit.is_some() {
        return named_unit;
    }
    let dependencies = field_columns(names, Field::Dependencies).next()?;
    (dependencies > 0 && first_cells(0).any(|cell| has_digit(&cell))).then_some(0)
}

/// The column that is named for a description, else those named for a unit, else the first that
/// holds nothing else.
pub fn description_columns(names: &[Phrase], id: usize) -> Vec<usize> {
    let free: Vec<_> = (0..names.len())
        .filter(|&column| column != id && Field::named(&names[column]).is_none())
        .collect();
    for wanted in DESCRIPTION_NAMES {
        if let Some(&column) = free.iter().find(|&&column| names[column].contains_any(&[wanted])) {
            return vec![column];
        }
    }
    let is_title =
        |column: &usize| names[*column].is_any(UNIT_NAMES) || names[*column].is_any(&["feature"]);
    let titles: Vec<_> = free.iter().copied().filter(is_title).collect();
    if titles.is_empty() { free.into_iter().take(1).collect() } else { titles }
}

/// Divides a cell such as `W1`, `WU 2`, `W3 (new)` or `W4: Parser` into its id and title.
fn split_id(cell: &str) -> (String, &str) {
    let cell = cell.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '[');
    let (first, rest) = cell.split_once(' ').unwrap_or((cell, ""));
    let (id, title) =
        if has_digit(first) { (first, rest) } else { cell.split_once(": ").unwrap_or((cell, "")) };
    let bare = without_remarks(id).filter(|bare| !bare.is_empty());
    let id = bare.as_deref().unwrap_or(id).trim_matches(|c: char| !c.is_alphanumeric());
    (id.into(), title.trim_start_matches([' ', ':', '-', '–', '—']))
}
