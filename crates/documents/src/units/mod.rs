//! The parts of reading work units that every kind of document shares.
//!
//! A reader collects a [`Draft`] for each unit. [`resolve_dependencies`] then turns the
//! dependencies, as they were written, into the ids of units.

pub mod accounting;
mod dependencies;
mod fields;
pub mod graph_file;
mod ids;
pub mod mermaid;
mod paths;
pub mod words;

use std::collections::BTreeSet;
use std::ops::Range;

use planlog_workflow::{Likeness, Placement, Unit, clip};

pub use fields::{
    Field, complexity, fields_on_line, is_command, minutes, split_fields, time_scale, verification,
};
pub use ids::{Ids, MAX_ID_CHARS, rank};
pub use paths::{FileList, files, is_caption, is_path_in_prose, paths_in_prose, without_place};

use crate::markdown::unstruck;
use crate::text::has_digit;
use dependencies::Dependencies;

/// The most dependencies that ranges and `All` may stand for in one document. A plan of the
/// largest size fits even if each unit waits for all before it.
pub const MAX_EXPANSION: usize = 2_000_000;

/// The units that a reader found. Every position in it is a byte offset in the document.
#[derive(Default)]
pub struct Listing {
    pub units: Vec<Unit>,
    /// Where each unit begins.
    pub starts: Vec<usize>,
    /// Until the listing becomes a `Work`, the `line` of a placement holds an offset too.
    pub placements: Vec<Placement>,
    /// What the reader itself knows that it did not take.
    pub unread: Vec<(usize, Likeness)>,
    /// The prompts in the document, in order. They are a worker's to read, and name much else.
    pub prompts: Vec<Range<usize>>,
}

impl Listing {
    /// The units of `drafts`, with their dependencies resolved.
    pub fn of(drafts: Vec<Draft>) -> Result<Self, Problem> {
        let starts = drafts.iter().map(|draft| draft.start).collect();
        let unread_files = drafts.iter().flat_map(|draft| &draft.unread_files);
        let unread = unread_files.map(|&at| (at, Likeness::File)).collect();
        Ok(Self { units: resolve_dependencies(drafts)?, starts, unread, ..Self::default() })
    }
}

/// Why a document gives no units.
#[derive(Clone, Debug, PartialEq)]
pub struct Flaw {
    /// The line, counted from 1. It is absent if no one line is at fault.
    pub line: Option<usize>,
    /// What is wrong, and usually how to mend it. The message does not repeat the line.
    pub message: String,
}

/// Why units cannot be read. It becomes a [`Flaw`] once its line has been worked out.
#[derive(Debug)]
pub struct Problem {
    /// The byte offset in the document.
    pub at: usize,
    pub message: String,
}

/// A unit whose dependencies are still as they were written.
#[derive(Debug, Default)]
pub struct Draft {
    pub unit: Unit,
    /// The byte offset at which the unit begins in the document.
    pub start: usize,
    /// What the document says that this unit waits for.
    pub needs: Vec<Statement>,
    /// What the document says waits for this unit.
    pub blocks: Vec<Statement>,
    /// The offset of each list of files of which a part gave no path.
    pub unread_files: Vec<usize>,
}

/// Text that names units, such as `W1, W3-W5` or `None`.
#[derive(Debug)]
pub struct Statement {
    /// The byte offset in the document at which to report a problem with the text.
    pub at: usize,
    pub text: String,
}

impl Draft {
    /// A draft that has only an id and a description so far.
    pub fn new(id: String, description: String, start: usize) -> Self {
        Self { unit: Unit { id, description, ..Unit::default() }, start, ..Self::default() }
    }

    /// The ids of `drafts`, for finding a draft's position.
    pub fn ids(drafts: &[Self]) -> Ids {
        Ids::new(drafts.iter().map(|draft| draft.unit.id.as_str()))
    }

    /// Takes in the Markdown of a field that stands at the offset `at`. Files and statements add
    /// up; of any other field, the first readable value counts.
    pub fn set(&mut self, field: Field, at: usize, value: &str) {
        let unit = &mut self.unit;
        match field {
            Field::Files => {
                let list = FileList::read(value);
                unit.files.extend(list.paths);
                if list.has_unread {
                    self.unread_files.push(at);
                }
            }
            Field::Dependencies => self.needs.push(Statement { at, text: unstruck(value) }),
            Field::Blocks => self.blocks.push(Statement { at, text: unstruck(value) }),
            Field::Complexity => unit.complexity = unit.complexity.or(complexity(value)),
            Field::Estimate => unit.minutes = unit.minutes.or(minutes(&unstruck(value), 1.0)),
            Field::Check => unit.verification = unit.verification.take().or(verification(value)),
        }
    }
}

/// Turns the written dependencies into the units' own ids.
pub fn resolve_dependencies(drafts: Vec<Draft>) -> Result<Vec<Unit>, Problem> {
    let ids = Draft::ids(&drafts);
    let mut budget = ExpansionBudget(MAX_EXPANSION);
    let mut by_unit = Vec::with_capacity(drafts.len());
    for (index, draft) in drafts.iter().enumerate() {
        let dependencies = read_needs(draft, index, &ids)?;
        budget.spend(dependencies.expanded, draft)?;
        by_unit.push(dependencies);
    }
    add_blocked(&mut by_unit, &drafts, &ids, &mut budget)?;
    expand_all(&mut by_unit, &drafts, &mut budget)?;

    let deps: Vec<_> = by_unit.into_iter().map(|found| found.into_ids(&ids)).collect();
    Ok(drafts.into_iter().zip(deps).map(|(draft, deps)| Unit { deps, ..draft.unit }).collect())
}

/// The positions of the units that `text` names. `None` if the text cannot be read, names an
/// unknown unit, or says `All`.
pub fn named_positions(text: &str, ids: &Ids) -> Option<BTreeSet<usize>> {
    let mut found = Dependencies::default();
    found.read(text, None, ids).ok()?;
    if found.says_all || !found.unknown.is_empty() {
        return None;
    }
    Some(found.known.into_iter().collect())
}

/// Refuses an id that is longer than [`MAX_ID_CHARS`], for the unit that begins at `at`.
pub fn check_id(id: &str, at: usize) -> Result<(), Problem> {
    if id.chars().count() <= MAX_ID_CHARS {
        return Ok(());
    }
    let message = format!("`{}` is too long for an id; use one such as `W1`", clip(id, 40));
    Err(Problem { at, message })
}

fn read_needs(draft: &Draft, index: usize, ids: &Ids) -> Result<Dependencies, Problem> {
    let mut dependencies = Dependencies::default();
    for Statement { at, text } in &draft.needs {
        if let Err(why) = dependencies.read(text, Some(index), ids) {
            let id = &draft.unit.id;
            let text = clip(text, 80);
            let message = format!("cannot read the dependencies of {id}, `{text}`: {why}");
            return Err(Problem { at: *at, message });
        }
    }
    Ok(dependencies)
}

/// Turns each `Blocks: W3` into a dependency of W3.
fn add_blocked(
    by_unit: &mut [Dependencies],
    drafts: &[Draft],
    ids: &Ids,
    budget: &mut ExpansionBudget,
) -> Result<(), Problem> {
    for (index, draft) in drafts.iter().enumerate() {
        for Statement { at, text } in &draft.blocks {
            let mut blocked = Dependencies::default();
            let fault = match blocked.read(text, Some(index), ids) {
                // Text with no number is about something else, such as what a hook blocks.
                Err(_) if !has_digit(text) => continue,
                Err(why) => Some(why),
                Ok(()) => blocked.unknown.first().map(|id| format!("{id} is not a work unit")),
            };
            if let Some(why) = fault {
                let id = &draft.unit.id;
                let message = format!("cannot read what {id} blocks, `{}`: {why}", clip(text, 80));
                return Err(Problem { at: *at, message });
            }
            if blocked.says_all {
                blocked.known.extend(index + 1..drafts.len());
            }
            budget.spend(blocked.known.len(), draft)?;
            for waiting in blocked.known {
                by_unit[waiting].known.push(index);
            }
        }
    }
    Ok(())
}

/// Replaces `All` by every unit that does not itself wait for the unit that says so. Of two units
/// that say `All`, the later waits for the earlier.
fn expand_all(
    by_unit: &mut [Dependencies],
    drafts: &[Draft],
    budget: &mut ExpansionBudget,
) -> Result<(), Problem> {
    if !by_unit.iter().any(|dependencies| dependencies.says_all) {
        return Ok(());
    }
    let unit_count = by_unit.len();
    let mut dependents = vec![Vec::new(); unit_count];
    for (index, dependencies) in by_unit.iter().enumerate() {
        for &dependency in &dependencies.known {
            dependents[dependency].push(index);
        }
    }
    // The marks are kept from one unit to the next, which is what orders two that say `All`.
    let mut comes_later = vec![false; unit_count];
    for (index, dependencies) in by_unit.iter_mut().enumerate().rev() {
        if !dependencies.says_all {
            continue;
        }
        let mut to_mark = vec![index];
        while let Some(unit) = to_mark.pop() {
            if !comes_later[unit] {
                comes_later[unit] = true;
                to_mark.extend(&dependents[unit]);
            }
        }
        let before = dependencies.known.len();
        dependencies.known.extend((0..unit_count).filter(|&unit| !comes_later[unit]));
        let added = dependencies.known.len() - before;
        // Looking at every unit takes time even where few are added.
        budget.spend(added.max(unit_count / 2), &drafts[index])?;
    }
    Ok(())
}

/// How many more dependencies ranges and `All` may stand for.
struct ExpansionBudget(usize);

impl ExpansionBudget {
    fn spend(&mut self, amount: usize, draft: &Draft) -> Result<(), Problem> {
        if amount > self.0 {
            let message = format!(
                "ranges and `All` stand for more than {MAX_EXPANSION} dependencies at {}; \
                 list only each unit's direct dependencies",
                draft.unit.id
            );
            return Err(Problem { at: draft.start, message });
        }
        self.0 -= amount;
        Ok(())
    }
}
