//! Reads which units a plan's documents call finished.

use std::collections::HashSet;

use planlog_workflow::Unit;
use serde_json::Value;

use super::{WorkDocument, graph_json, read_work};
use crate::json::{self, Object};
use crate::markdown::source_lines::{SourceLine, SourceLines};
use crate::markdown::{self, Table, plain, split_label};
use crate::text::{Phrase, has_digit, lines_with_offsets, split_comment, starts_with_digit};
use crate::units::graph_file::{self, Graph};
use crate::units::{Ids, split_fields};

const FINISHED: &[&str] =
    &["complete", "completed", "done", "finished", "implemented", "merged", "shipped"];
/// The names of a field or a column that holds a status.
const STATUS_NAMES: &[&str] = &["status", "state", "progress"];
/// The names of a column in which even a bare number stands for a unit.
const UNIT_COLUMNS: &[&str] = &["task", "task id", "unit", "work unit", "wu"];
const TICKS: [&str; 6] = ["✅", "✔", "✓", "☑", "[x]", "[X]"];

/// The ids of the units that any of one plan's `documents` calls finished. A design and its graph
/// file may spell an id differently, so it is given in each spelling.
pub fn finished_units(documents: &[String]) -> Vec<String> {
    let works: Vec<_> = documents.iter().map(|text| read_work(text)).collect();
    let mut finished = Vec::new();
    for (text, work) in documents.iter().zip(&works) {
        let source = graph_json::source(text);
        let own = source.map_or_else(|| marked_in_place(text, work), in_graph_file);
        let named = if source.is_none() { marked_by_name(text) } else { Vec::new() };
        for WorkDocument { units, .. } in &works {
            let (ids, loose_ids) = (Ids::of_units(units), Ids::of_units(units).with_any_prefix());
            let own = own.iter().filter_map(|id| loose_ids.find(id));
            let named = named.iter().filter_map(|name| ids.find(name));
            finished.extend(own.chain(named).map(|index| units[index].id.clone()));
        }
        finished.extend(own);
    }
    let mut seen = HashSet::new();
    finished.retain(|id| seen.insert(id.clone()));
    finished
}

fn in_graph_file(source: &str) -> Vec<String> {
    let Ok(Value::Object(file)) = serde_json::from_str(source) else { return Vec::new() };
    let is_finished = |unit: &Object| match json::read_first(unit, STATUS_NAMES, json::text) {
        Some(status) => says_finished(&status),
        None => json::read_first(unit, &["done", "completed"], json::flag) == Some(true),
    };
    let mut entries = Graph::read(&file).entries;
    entries.retain(|entry| entry.value.as_object().is_some_and(is_finished));
    entries.into_iter().filter_map(graph_file::unit_id).collect()
}

/// The ids of the units whose own title, row or section says that they are finished.
fn marked_in_place(text: &str, work: &WorkDocument) -> Vec<String> {
    let blocks = markdown::parse(text);
    let rows = markdown::tables(&blocks).flat_map(finished_rows);
    let starts: Vec<_> = lines_with_offsets(text).map(|(start, _)| start).collect();
    let line_of = |offset| starts.partition_point(|&start| start <= offset);
    let rows: HashSet<_> = rows.map(|row| line_of(row.start)).collect();
    let lines = SourceLines::of(text).lines;
    let position_of = |number| lines.partition_point(|line| line_of(line.start) < number);
    let mut ids = Vec::new();
    for (index, (unit, &line)) in work.units.iter().zip(&work.lines).enumerate() {
        let next = work.lines.get(index + 1).map_or(lines.len(), |&next| position_of(next));
        let section = lines.get(position_of(line)..next).unwrap_or_default();
        if is_marked(&unit.description)
            || rows.contains(&line)
            || section_is_finished(section, unit)
        {
            ids.push(unit.id.clone());
        }
    }
    ids
}

/// Whether `lines` begin with the heading of `unit`, and that or its first status says finished.
fn section_is_finished(lines: &[SourceLine], unit: &Unit) -> bool {
    let Some((level, title)) = lines.first().and_then(SourceLine::heading) else { return false };
    let prompt = unit.assignment.as_ref().and_then(|it| it.prompt.as_deref()).unwrap_or_default();
    for line in lines[1..].iter().filter(|line| !line.fenced) {
        // A prompt at the margin runs on over any field of the task that follows it.
        let is_field = line.indent() == 0 && line.is_item() && line.item().starts_with("**");
        if !is_field && prompt.contains(line.text.trim()) {
            continue;
        }
        if line.heading().is_some_and(|(own_level, _)| own_level <= level) {
            break;
        }
        let mut fields = split_fields(line.item()).into_iter().filter_map(split_label);
        if let Some((_, status)) = fields.find(|(name, _)| name.is_any(STATUS_NAMES)) {
            return says_finished(status);
        }
    }
    is_marked(&title)
}

/// What may be the ids in a table of statuses, or in a list such as `- [x] Task 2: Title`.
fn marked_by_name(text: &str) -> Vec<String> {
    let blocks = markdown::parse(text);
    let mut names = Vec::new();
    for table in markdown::tables(&blocks) {
        let columns = table.columns();
        for row in finished_rows(table) {
            // Risks and criteria have numbers and statuses too.
            let is_id = |(column, name): &(usize, String)| {
                let is_named = columns.get(*column).is_some_and(|it| it.is_any(UNIT_COLUMNS));
                has_digit(name) && (is_named || !starts_with_digit(name))
            };
            let mut cells = (0..2).map(|column| (column, leading_name(&row.text(column))));
            names.extend(cells.find(is_id).map(|(_, name)| name));
        }
    }
    for item in markdown::prose(&blocks).filter(|prose| prose.marker.is_some()) {
        let text = item.text();
        if item.is_ticked || is_marked(&text) {
            names.extend(Some(leading_name(&text)).filter(|name| !starts_with_digit(name)));
        }
    }
    names
}

/// The `W1` of `✅ W1: Title`. It is the whole text if nothing sets a title off.
fn leading_name(text: &str) -> String {
    let (name, _) = split_comment(text);
    let name = name.split('(').next().unwrap_or(name);
    name.trim_matches(|c: char| !c.is_alphanumeric()).into()
}

/// The rows with a finished status, with a yes under `Done`, or with a tick in their first cell.
fn finished_rows<'t, 'a>(table: &'t Table<'a>) -> impl Iterator<Item = &'t markdown::Row<'a>> {
    let columns = table.columns();
    let status = columns.iter().position(|name| name.is_any(STATUS_NAMES));
    let done = columns.iter().position(|name| name.is_any(FINISHED));
    table.rows.iter().filter(move |row| match (status, done) {
        (Some(column), _) => says_finished(row.source(column)),
        (None, Some(column)) => {
            says_finished(row.source(column))
                || Phrase::of(&row.text(column)).is_any(&["yes", "y", "x", "true"])
        }
        (None, None) => has_tick(row.source(0)),
    })
}

/// Whether a title has a tick at one end, or ends in a remark such as `(done)` or `— DONE`.
fn is_marked(title: &str) -> bool {
    let end = title.trim_end_matches([' ', '\u{fe0f}']);
    let marks = ["(", "[", " - ", " – ", " — ", " -- ", "✅"];
    let mut remarks = marks.iter().filter_map(|mark| title.rsplit_once(mark));
    TICKS.iter().any(|tick| title.starts_with(tick) || end.ends_with(tick))
        || remarks.any(|(_, remark)| Phrase::of(remark).is_any(FINISHED))
}

fn has_tick(text: &str) -> bool {
    TICKS.iter().any(|tick| text.contains(tick))
}

/// Whether a status is a bare tick, or a word for finished with at most its date or its commit.
fn says_finished(status: &str) -> bool {
    let status = plain(status);
    let (before_comment, _) = split_comment(&status);
    // As in a title, a lone `x` and a remark in brackets are no words.
    let phrase = Phrase::of_title(before_comment);
    let mut words = phrase.words();
    let Some(first) = words.next() else { return has_tick(&status) };
    let is_detail = |word| has_digit(word) || matches!(word, "in" | "on" | "by" | "at");
    // `50% done` begins with a number, which a title leaves out.
    FINISHED.contains(&first) && words.next().is_none_or(is_detail) && !starts_with_digit(&status)
}
