//! Work units from the rows of tables.

use std::collections::HashSet;

use planlog_workflow::{Unit, clip, list_some};

use crate::markdown::{self, Block, Row, Table};
use crate::text::{Phrase, has_digit, split_at_digit, starts_with_digit, without_remarks};
use crate::units::{self, Draft, Field, Problem};

const ID_NAMES: &[&str] =
    &["id", "wu", "wu id", "unit id", "work unit id", "task id", "no", "nr", "num", "number"];
/// These hold the id where no other column does, and otherwise the description.
const UNIT_NAMES: &[&str] = &["unit", "work unit", "task", "step", "item", "component"];
const DESCRIPTION_NAMES: &[&str] =
    &["description", "desc", "name", "title", "summary", "what", "work", "label", "deliverable"];

/// The units of every table in a section. With `described`, subsections list the units too, and a
/// table without dependencies is no problem.
pub fn read(section: &[Block], described: bool) -> Result<Vec<Draft>, Problem> {
    let (mut drafts, mut others) = (Vec::new(), Vec::new());
    for table in markdown::tables(section) {
        let Some(columns) = Columns::of(table) else { continue };
        if columns.dependencies.is_some() {
            for row in &table.rows {
                drafts.extend(columns.read(row)?);
            }
        } else if !described {
            others.push((table, columns));
        }
    }
    // Another table may say more about known units, but must not bring new ones with no order.
    let known: HashSet<_> = drafts.iter().map(|draft| draft.unit.id.as_str()).collect();
    let prefixes: HashSet<_> = known.iter().map(|id| split_at_digit(id).0).collect();
    for (table, columns) in others {
        let mut ids = table.rows.iter().map(|row| row.text(columns.id));
        let is_new = |id: String| {
            let numbered = has_digit(&id) && !id.contains([' ', ',']);
            numbered && !known.contains(&*id) && prefixes.contains(split_at_digit(&id).0)
        };
        if (known.is_empty() && !table.rows.is_empty()) || ids.any(is_new) {
            let names = list_some(table.header.cells.iter().map(|name| clip(name, 30)), 12);
            let message = format!(
                "the table of work units has no Dependencies column (it has {names}); \
                 add one, with `None` for a unit that waits for nothing"
            );
            return Err(Problem { at: table.header.start, message });
        }
    }
    Ok(drafts)
}

struct Columns {
    width: usize,
    id: usize,
    description: Vec<usize>,
    files: Vec<usize>,
    dependencies: Option<usize>,
    complexity: Option<usize>,
    blocks: Option<usize>,
    /// The column, and the minutes that a bare number in it stands for.
    estimate: Option<(usize, f64)>,
    check: Option<usize>,
}

impl Columns {
    /// `None` for a table that is about something else, such as batches or a legend.
    fn of(table: &Table) -> Option<Self> {
        let names = table.columns();
        let all = 0..names.len();
        let named = |wanted: &[&str]| names.iter().position(|name| name.is(wanted));
        let holding = |field| -> Vec<usize> {
            all.clone().filter(|&column| Field::named(&names[column]) == Some(field)).collect()
        };
        let dependencies = holding(Field::Dependencies).first().copied();
        let holds = |column: usize, test: fn(&str) -> bool| {
            table.rows.iter().take(3).any(|row| test(&row.text(column)))
        };
        let lettered = |id: &str| has_digit(id) && !starts_with_digit(id) && !id.contains(' ');
        let grouping =
            |column: usize| names[column].has(&["batch", "wave", "phase", "level", "track"]);
        // Beside a column of ids, `#` only counts the rows.
        let counter = |column: usize| matches!(table.header.source(column), "#" | "No." | "No");
        let id = (all.clone().find(|&column| names[column].is(ID_NAMES) && !counter(column)))
            .or_else(|| named(UNIT_NAMES).filter(|&column| holds(column, lettered)))
            .or_else(|| named(ID_NAMES))
            .or_else(|| named(UNIT_NAMES).filter(|_| !grouping(0)))
            .or_else(|| {
                let unnamed = dependencies.is_some_and(|column| column > 0) && !grouping(0);
                (unnamed && holds(0, has_digit)).then_some(0)
            })?;

        let free = |column: &usize| *column != id && Field::named(&names[*column]).is_none();
        let mut described = DESCRIPTION_NAMES.iter().flat_map(|wanted| {
            all.clone().filter(free).find(|&column| names[column].has(&[wanted]))
        });
        let mut description = Vec::from_iter(described.next());
        if description.is_empty() {
            let titled =
                |column: &usize| names[*column].is(UNIT_NAMES) || names[*column].is(&["feature"]);
            description = all.clone().filter(free).filter(titled).collect();
        }
        if description.is_empty() {
            description.extend(all.clone().find(free));
        }
        let (files, complexity) =
            (holding(Field::Files), holding(Field::Complexity).first().copied());
        let scale = |column| {
            let header = Phrase::of(table.header.source(column));
            if header.has(&["h", "hrs", "hours"]) {
                60.0
            } else if header.has(&["d", "days"]) {
                480.0
            } else {
                1.0
            }
        };
        Some(Self {
            blocks: holding(Field::Blocks).first().copied(),
            estimate: holding(Field::Estimate).first().map(|&column| (column, scale(column))),
            check: holding(Field::Check).first().copied(),
            width: table.header.cells.len(),
            id,
            description,
            files,
            dependencies,
            complexity,
        })
    }

    /// `None` for a row that is no unit: a caption, a total, or one that is struck out.
    fn read(&self, row: &Row) -> Result<Option<Draft>, Problem> {
        let problem = |message: String| Err(Problem { at: row.start, message });
        let cell = markdown::unstruck(row.source(self.id));
        let (id, title) = split_id(&cell);
        let is_caption = row.filled() == 1 && (cell.contains(' ') || !has_digit(&cell));
        let is_total = (0..2).any(|column| Phrase::of(&row.text(column)).is(&["total", "totals"]));
        let is_struck = id.is_empty() && row.source(self.id).contains("~~");
        if is_caption || is_struck || (is_total && !has_digit(&id)) {
            return Ok(None);
        }
        if !id.contains(char::is_alphanumeric) {
            return problem("this work unit has no id; give it one such as `W1`".into());
        }
        units::check_id(&id, row.start)?;
        let dependencies = self.dependencies.unwrap_or(0);
        let surplus = row.cells.iter().skip(self.width).any(|cell| !cell.is_empty());
        if surplus || row.cells.len() <= dependencies {
            return problem(format!(
                "the row of {id} has {} cells and the header has {}, so its dependencies are \
                 unclear; fill every cell, and write a pipe inside one as `\\|`",
                row.cells.len(),
                self.width
            ));
        }

        let parts = self.description.iter().map(|&column| row.text(column));
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        let unit = Unit {
            id,
            description: if title.is_empty() || !parts.is_empty() {
                parts.join(": ")
            } else {
                title.into()
            },
            files: self.files.iter().flat_map(|&column| units::files(&row.text(column))).collect(),
            deps: Vec::new(),
            complexity: self.complexity.and_then(|column| units::complexity(&row.text(column))),
            minutes: self
                .estimate
                .and_then(|(column, bare)| units::minutes(&row.text(column), bare)),
            verification: self.check.and_then(|column| units::check(row.source(column))),
            ..Unit::default()
        };
        let needs = vec![(row.start, markdown::unstruck(row.source(dependencies)))];
        let blocks = self.blocks.map(|column| (row.start, markdown::unstruck(row.source(column))));
        Ok(Some(Draft { unit, start: row.start, needs, blocks: Vec::from_iter(blocks) }))
    }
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
