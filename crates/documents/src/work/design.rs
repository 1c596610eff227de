//! Reads `design.md`: tasks from its Mermaid chart, files and checks from its ownership table, and
//! levels and times from its phase summary.

use std::collections::HashSet;

use planlog_workflow::{Likeness, Unit, Verification, clip};

use super::phases;
use crate::markdown::{self, Block, Table};
use crate::text::{Phrase, has_digit, offset_in};
use crate::units::Listing;
use crate::units::mermaid::{Chart, Node};
use crate::units::{self, Field, FileList, Ids, MAX_ID_CHARS, Problem};

const ADVICE: &str = "use the task-graph.json beside this design";
/// A row with a range of tasks multiplies its files, so their total size is bounded.
const MAX_OWNERSHIP_BYTES: usize = 64 << 20;
const GRAPH_TITLES: &[&str] = &["dependency graph", "task graph", "task dependencies"];

/// Whether the document has a design's title, or a section that only designs have.
pub fn announces_itself(blocks: &[Block]) -> bool {
    markdown::headings(blocks).any(|(index, heading)| {
        let title = Phrase::of_title(&heading.text);
        title.starts_with_any(&["file ownership"])
            || title.is_any(GRAPH_TITLES)
            || (index == 0 && title.starts_with_any(&["technical design", "design"]))
    })
}

/// `None` if the design lists no tasks.
pub fn read(text: &str, blocks: &[Block]) -> Option<Result<Listing, Problem>> {
    let mut drawings = Vec::new();
    for block in sections(blocks, GRAPH_TITLES).flatten() {
        if let Block::Code(code) = block {
            drawings.push(*code);
        }
    }
    let ownership: Vec<_> =
        sections(blocks, &["file ownership"]).flat_map(markdown::tables).collect();

    // An earlier chart under such a title shows modules, and not tasks.
    let Some(chart) = drawings.iter().rev().find_map(|code| Chart::read(text, code)) else {
        return no_chart_problem(text, &drawings, &ownership).map(Err);
    };
    Some(chart.and_then(|chart| {
        let mut listing = tasks(&chart, offset_in(text, drawings[0]))?;
        add_files(&mut listing, &ownership)?;
        let summary = sections(blocks, &["phase summary"]).flat_map(markdown::tables).next();
        if let Some(phases) = summary.and_then(|table| phases::read(table, &listing.units)) {
            listing.placements = phases::levels(&phases, &listing.units);
            phases::add_times(&phases, &mut listing.units);
        }
        if listing.units.iter().all(|task| task.minutes.is_none())
            && let Some(total) = single_worker_minutes(blocks)
        {
            let all: Vec<_> = (0..listing.units.len()).collect();
            phases::share_out(total, &all, &mut listing.units);
        }
        Ok(listing)
    }))
}

/// The body of each heading that has one of `titles` in it.
fn sections<'b, 'a>(
    blocks: &'b [Block<'a>],
    titles: &[&str],
) -> impl Iterator<Item = &'b [Block<'a>]> {
    markdown::headings(blocks)
        .filter(|(_, heading)| Phrase::of_title(&heading.text).contains_any(titles))
        .map(|(index, _)| markdown::blocks_under(blocks, index))
}

/// `None` if the design shows no sign of tasks, so that it needs no chart.
fn no_chart_problem(text: &str, drawings: &[&str], ownership: &[&Table]) -> Option<Problem> {
    let (at, what) = match drawings.last() {
        Some(code) => {
            (offset_in(text, code), "the dependency graph is drawn as text, not in Mermaid")
        }
        None => (ownership.first()?.header.start, "these tasks have no Dependency Graph section"),
    };
    Some(Problem { at, message: format!("{what}, so the order cannot be read; {ADVICE}") })
}

/// The tasks of a chart, in the order of their ids. An empty chart is reported at `start`.
fn tasks(chart: &Chart, start: usize) -> Result<Listing, Problem> {
    if chart.nodes.is_empty() {
        let message = format!("the dependency graph is empty; {ADVICE}");
        return Err(Problem { at: start, message });
    }
    let mut units = chart.nodes.iter().map(task).collect::<Result<Vec<_>, _>>()?;
    let mut arrows = chart.arrows.clone();
    arrows.sort_unstable();
    arrows.dedup_by_key(|arrow| (arrow.from, arrow.to));
    for arrow in arrows {
        let dependency = units[arrow.from].id.clone();
        units[arrow.to].deps.push(dependency);
    }
    let starts = chart.nodes.iter().map(|node| node.start);
    let mut sorted: Vec<_> = units.into_iter().zip(starts).collect();
    sorted.sort_by_cached_key(|(unit, _)| units::rank(&unit.id));
    let (units, starts) = sorted.into_iter().unzip();
    Ok(Listing { units, starts, ..Listing::default() })
}

/// A task's id is the first word of its node's label if that looks like an id, and else the key.
fn task(node: &Node) -> Result<Unit, Problem> {
    let (word, title) = node.id_and_title();
    let is_level = word.strip_prefix('L').is_some_and(|number| number.parse::<u32>().is_ok());
    let is_id =
        has_digit(word) && !is_level && !word.contains(['.', '/']) && word.len() <= MAX_ID_CHARS;
    let (id, title) = if is_id { (word, title) } else { (node.key, node.label) };
    if !has_digit(id) {
        let message =
            format!("`{}` in the dependency graph is not a task's id; {ADVICE}", clip(id, 40));
        return Err(Problem { at: node.start, message });
    }
    units::check_id(id, node.start)?;
    Ok(Unit { id: id.into(), description: title.into(), ..Unit::default() })
}

/// Gives each task the files that the ownership tables say it changes, and their commands that
/// check it.
fn add_files(listing: &mut Listing, tables: &[&Table]) -> Result<(), Problem> {
    const OVERHEAD_BYTES_PER_FILE: usize = 32;
    let Listing { units: tasks, unread, .. } = listing;
    let ids = Ids::of_units(tasks).with_any_prefix();
    let mut total_bytes = 0;
    let mut checks_taken = HashSet::new();
    for table in tables {
        let names = table.columns();
        let column = |wanted: &[&str]| names.iter().position(|name| name.contains_any(wanted));
        let file_column = column(&["file", "files", "path"]);
        let task_column = column(&["task", "tasks", "owner"]);
        let operation_column = column(&["operation", "op", "action"]);
        let check_column = names.iter().position(|name| Field::named(name) == Some(Field::Check));
        let (Some(file_column), Some(task_column)) = (file_column, task_column) else {
            let message = "the ownership table needs the columns File and Task".into();
            return Err(Problem { at: table.header.start, message });
        };
        for row in &table.rows {
            let cell = row.text(task_column);
            let is_only_read = operation_column
                .is_some_and(|column| Phrase::of(&row.text(column)).starts_with_any(&["read"]));
            if is_only_read || !has_digit(&cell) {
                continue;
            }
            let Some(owners) = units::named_positions(&cell.replace(['→', '>'], ","), &ids)
            else {
                let message = format!(
                    "`{}` owns a file but is not in the dependency graph; add it there, or {ADVICE}",
                    clip(&cell, 40)
                );
                return Err(Problem { at: row.start, message });
            };
            let FileList { paths: files, has_unread } = FileList::read(row.source(file_column));
            if has_unread {
                unread.push((row.start, Likeness::File));
            }
            let bytes: usize = files.iter().map(|file| OVERHEAD_BYTES_PER_FILE + file.len()).sum();
            let check = check_column.and_then(|column| units::verification(row.source(column)));
            let check_bytes = check.as_ref().map_or(0, |check| check.command.len());
            total_bytes += owners.len() * (1 + bytes + check_bytes);
            if total_bytes > MAX_OWNERSHIP_BYTES {
                let message = format!("too many tasks own too many files; {ADVICE}");
                return Err(Problem { at: row.start, message });
            }
            for owner in owners {
                tasks[owner].files.extend_from_slice(&files);
                if let Some(check) = &check
                    && checks_taken.insert((owner, check.command.clone()))
                {
                    add_check(&mut tasks[owner], check);
                }
            }
        }
    }
    Ok(())
}

/// Adds a row's command to those that check `task`, since a task may have several rows.
fn add_check(task: &mut Unit, check: &Verification) {
    match &mut task.verification {
        Some(earlier) => earlier.command += &format!(" && {}", check.command),
        None => task.verification = Some(check.clone()),
    }
}

/// The minutes that the design says one worker needs for all of it.
fn single_worker_minutes(blocks: &[Block]) -> Option<u32> {
    let prose = sections(blocks, &["estimated duration"]).flat_map(markdown::prose);
    prose.flat_map(|prose| &prose.lines).find_map(|line| {
        let (label, value) = markdown::split_label(&line.text)?;
        if label.is_any(&["single worker", "one worker", "sequential"]) {
            units::minutes(value, 1.0)
        } else {
            None
        }
    })
}
