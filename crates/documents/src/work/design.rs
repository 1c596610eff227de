//! `design.md`: tasks from its Mermaid graph, files from its ownership table, levels from its
//! phase summary.

use planlog_workflow::{Placement, ProblemKind, Schedule, Unit, clip};

use crate::markdown::{self, Block, Table};
use crate::text::{Phrase, has_digit, offset_in, without_remarks};
use crate::units::Listing;
use crate::units::mermaid::Chart;
use crate::units::{self, Ids, MAX_ID_CHARS, Problem};

const AUTHORITY: &str = "use the task-graph.json beside this design";
/// A row with a range of tasks multiplies its files.
const MAX_OWNERSHIP_BYTES: usize = 64 << 20;
const GRAPH: &[&str] = &["dependency graph", "task graph", "task dependencies"];

pub fn announces_itself(blocks: &[Block]) -> bool {
    markdown::headings(blocks).any(|(index, heading)| {
        let title = Phrase::of_title(&heading.text);
        title.starts(&["file ownership"])
            || title.is(GRAPH)
            || (index == 0 && title.starts(&["technical design", "design"]))
    })
}

/// `None` if it lists no tasks.
pub(super) fn read(text: &str, blocks: &[Block]) -> Option<Result<Listing, Problem>> {
    let sections = |titles: &'static [&str]| {
        let named = markdown::headings(blocks)
            .filter(move |(_, heading)| Phrase::of_title(&heading.text).has(titles));
        named.map(|(index, _)| markdown::under(blocks, index))
    };
    let tables = |titles| sections(titles).flat_map(markdown::tables);
    let drawings = sections(GRAPH).flatten().filter_map(|block| match block {
        Block::Code(code) => Some(*code),
        _ => None,
    });
    let drawings: Vec<_> = drawings.collect();
    let ownership: Vec<_> = tables(&["file ownership"]).collect();
    // An earlier chart under such a title is one of modules, not of tasks.
    let Some(chart) = drawings.iter().rev().find_map(|code| Chart::read(text, code)) else {
        let (at, what) = match drawings.last() {
            Some(code) => {
                (offset_in(text, code), "the dependency graph is drawn as text, not in Mermaid")
            }
            None => {
                (ownership.first()?.header.start, "these tasks have no Dependency Graph section")
            }
        };
        let message = format!("{what}, so the order cannot be read; {AUTHORITY}");
        return Some(Err(Problem { at, message }));
    };
    Some(chart.and_then(|chart| {
        let mut listing = tasks(&chart, offset_in(text, drawings[0]))?;
        own_files(&mut listing, &ownership)?;
        if let Some(table) = tables(&["phase summary"]).next() {
            listing.placements = levels(table, &listing.units).unwrap_or_default();
        }
        Ok(listing)
    }))
}

fn tasks(chart: &Chart, start: usize) -> Result<Listing, Problem> {
    let mut listing = Listing::default();
    for node in &chart.nodes {
        let (id, title) = node.titled();
        let is_level = id.strip_prefix('L').is_some_and(|number| number.parse::<u32>().is_ok());
        let labelled =
            has_digit(id) && !is_level && !id.contains(['.', '/']) && id.len() <= MAX_ID_CHARS;
        let (id, title) = if labelled { (id, title) } else { (node.key, node.label) };
        if !has_digit(id) {
            let message = format!(
                "`{}` in the dependency graph is not a task's id; {AUTHORITY}",
                clip(id, 40)
            );
            return Err(Problem { at: node.start, message });
        }
        units::check_id(id, node.start)?;
        listing.units.push(Unit { id: id.into(), description: title.into(), ..Unit::default() });
        listing.starts.push(node.start);
    }
    if listing.units.is_empty() {
        return Err(Problem {
            at: start,
            message: format!("the dependency graph is empty; {AUTHORITY}"),
        });
    }
    let mut edges = chart.edges.clone();
    edges.sort_unstable();
    edges.dedup();
    for (from, to) in edges {
        let dependency = listing.units[from].id.clone();
        listing.units[to].deps.push(dependency);
    }
    // A chart names tasks in the order of its arrows, and people expect that of their ids.
    let mut sorted: Vec<_> = listing.units.into_iter().zip(listing.starts).collect();
    sorted.sort_by_cached_key(|(unit, _)| units::rank(&unit.id));
    let (units, starts) = sorted.into_iter().unzip();
    Ok(Listing { units, starts, placements: Vec::new() })
}

fn own_files(listing: &mut Listing, tables: &[&Table]) -> Result<(), Problem> {
    let spelt: Vec<_> = listing.units.iter().map(|unit| unit.id.clone()).collect();
    let ids = Ids::new(spelt.iter().map(String::as_str)).by_number_alone();
    let mut total = 0;
    for table in tables {
        let names = table.columns();
        let column = |wanted: &[&str]| names.iter().position(|name| name.has(wanted));
        let (Some(file), Some(task)) =
            (column(&["file", "files", "path"]), column(&["task", "tasks", "owner"]))
        else {
            let message = "the ownership table needs the columns File and Task".into();
            return Err(Problem { at: table.header.start, message });
        };
        let operation = column(&["operation", "op", "action"]);
        for row in &table.rows {
            let cell = row.text(task);
            let only_read = operation.is_some_and(|it| Phrase::of(&row.text(it)).starts(&["read"]));
            if only_read || !has_digit(&cell) {
                continue;
            }
            let owners = units::named(&cell.replace(['→', '>'], ","), &ids).ok_or_else(|| Problem {
                at: row.start,
                message: format!(
                    "`{}` owns a file but is not in the dependency graph; add it there, or {AUTHORITY}",
                    clip(&cell, 40)
                ),
            })?;
            let files = units::files(&row.text(file));
            total += owners.len() * (1 + files.iter().map(|file| 32 + file.len()).sum::<usize>());
            if total > MAX_OWNERSHIP_BYTES {
                let message = format!("too many tasks own too many files; {AUTHORITY}");
                return Err(Problem { at: row.start, message });
            }
            owners.into_iter().for_each(|owner| listing.units[owner].files.extend(files.clone()));
        }
    }
    Ok(())
}

/// The summary either names each phase's tasks or only counts them. Counts are dealt out in the
/// order of the ids, which is a guess; so it is used only where no other order could fit either.
fn levels(table: &Table, units: &[Unit]) -> Option<Vec<Placement>> {
    let names = table.columns();
    let column = |wanted: &[&str]| names.iter().position(|name| name.starts(wanted));
    let (tasks, parallel) = (column(&["tasks", "task"])?, column(&["parallel"]));
    let ids = Ids::new(units.iter().map(|unit| unit.id.as_str())).by_number_alone();
    let (mut placements, mut dealt, mut room) = (Vec::new(), 0usize, 0);
    let rows = table.rows.iter().filter(|row| !Phrase::of(&row.text(0)).starts(&["total"]));
    for (row, number) in rows.zip(1..) {
        let cell = without_remarks(&row.text(tasks))?;
        let members: Vec<_> = match cell.parse() {
            Ok(count) => {
                let first = dealt;
                dealt = first.checked_add(count).filter(|&end| end <= units.len())?;
                (first..dealt).collect()
            }
            Err(_) => units::named(&cell, &ids)?.into_iter().collect(),
        };
        let manner = Phrase::of(&parallel.map(|it| row.text(it)).unwrap_or_default());
        let sequential = manner.starts(&["no", "sequential", "partial", "partially", "mixed"]);
        room += if sequential { members.len() } else { members.len().min(1) };
        let (kind, line) = (ProblemKind::Level, row.start);
        let place = |at: usize| Placement {
            unit: units[at].id.clone(),
            kind,
            number,
            sequential,
            guessed: dealt > 0,
            line,
        };
        placements.extend(members.into_iter().map(place));
        if placements.len() > 2 * units.len() {
            return None;
        }
    }
    let cannot_fit = || Schedule::of(units).is_ok_and(|it| it.critical_path.len() > room);
    (dealt == 0 || (dealt == units.len() && cannot_fit())).then_some(placements)
}
