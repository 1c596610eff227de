//! Work units, whatever kind of document lists them.

mod dependencies;
mod fields;
pub mod graph_file;
mod ids;
pub mod mermaid;

use std::collections::BTreeSet;

use planlog_workflow::{Placement, Unit, clip};

pub use fields::{Field, check, complexity, files, minutes};
pub use ids::{Ids, MAX_ID_CHARS, rank};

use dependencies::Wanted;

/// The most dependencies that ranges and `All` may stand for in one document. A plan of the
/// largest size fits even if each unit waits for all before it.
const MAX_EXPANSION: usize = 2_000_000;

/// A unit whose dependencies are still as they were written.
#[derive(Debug, Default)]
pub struct Draft {
    pub unit: Unit,
    /// Where it begins in the document.
    pub start: usize,
    /// Each statement of its dependencies, with its offset.
    pub needs: Vec<(usize, String)>,
    /// Each statement of the units that wait for it.
    pub blocks: Vec<(usize, String)>,
}

impl Draft {
    pub fn set(&mut self, field: Field, at: usize, value: &str) {
        let unit = &mut self.unit;
        match field {
            Field::Files => unit.files.extend(files(value)),
            Field::Dependencies => self.needs.push((at, value.into())),
            Field::Blocks => self.blocks.push((at, value.into())),
            Field::Complexity => unit.complexity = unit.complexity.or(complexity(value)),
            Field::Estimate => unit.minutes = unit.minutes.or(minutes(value, 1.0)),
            Field::Check => unit.verification = unit.verification.take().or(check(value)),
        }
    }
}

/// What is wrong, and at which offset in the document.
#[derive(Debug)]
pub struct Problem {
    pub at: usize,
    pub message: String,
}

/// Refuses an id that is longer than [`MAX_ID_CHARS`], for the unit that begins at `at`.
pub fn check_id(id: &str, at: usize) -> Result<(), Problem> {
    if id.chars().count() <= MAX_ID_CHARS {
        return Ok(());
    }
    let message = format!("`{}` is too long for an id; use one such as `W1`", clip(id, 40));
    Err(Problem { at, message })
}

/// Turns the written dependencies into the units' own ids.
pub fn link(drafts: Vec<Draft>) -> Result<Vec<Unit>, Problem> {
    let ids = Ids::new(drafts.iter().map(|draft| draft.unit.id.as_str()));
    let mut budget = MAX_EXPANSION;
    let mut all_wanted = Vec::with_capacity(drafts.len());
    for (index, draft) in drafts.iter().enumerate() {
        let mut wanted = Wanted::default();
        for (at, text) in &draft.needs {
            wanted.read(text, index, &ids).map_err(|why| {
                let (id, text) = (&draft.unit.id, clip(text, 80));
                let message = format!("cannot read the dependencies of {id}, `{text}`: {why}");
                Problem { at: *at, message }
            })?;
        }
        spend(&mut budget, wanted.expanded, draft)?;
        all_wanted.push(wanted);
    }
    add_blocked(&mut all_wanted, &drafts, &ids, &mut budget)?;
    expand_all(&mut all_wanted, &drafts, &mut budget)?;

    let deps: Vec<_> = all_wanted.into_iter().map(|wanted| wanted.into_ids(&ids)).collect();
    Ok(drafts.into_iter().zip(deps).map(|(draft, deps)| Unit { deps, ..draft.unit }).collect())
}

/// The positions of the units that a statement of dependencies names, if it can be read.
pub fn named(text: &str, ids: &Ids) -> Option<BTreeSet<usize>> {
    let mut wanted = Wanted::default();
    wanted.read(text, usize::MAX, ids).ok()?;
    (wanted.unknown.is_empty() && !wanted.all).then(|| wanted.known.into_iter().collect())
}

/// Turns each `Blocks: W3` into a dependency of W3.
fn add_blocked(
    all: &mut [Wanted],
    drafts: &[Draft],
    ids: &Ids,
    budget: &mut usize,
) -> Result<(), Problem> {
    for (index, draft) in drafts.iter().enumerate() {
        for (at, text) in &draft.blocks {
            let mut blocked = Wanted::default();
            let why = match blocked.read(text, index, ids) {
                // With no number it is about something else, such as what a hook blocks.
                Err(_) if !crate::text::has_digit(text) => continue,
                Err(why) => Some(why),
                Ok(()) => blocked.unknown.first().map(|id| format!("{id} is not a work unit")),
            };
            if let Some(why) = why {
                let (id, text) = (&draft.unit.id, clip(text, 80));
                let message = format!("cannot read what {id} blocks, `{text}`: {why}");
                return Err(Problem { at: *at, message });
            }
            if blocked.all {
                blocked.known.extend(index + 1..drafts.len());
            }
            spend(budget, blocked.known.len(), draft)?;
            blocked.known.into_iter().for_each(|waiting| all[waiting].known.push(index));
        }
    }
    Ok(())
}

/// `All` is every unit that does not itself wait for this one. Of two that say it, the later
/// waits for the earlier.
fn expand_all(wanted: &mut [Wanted], drafts: &[Draft], budget: &mut usize) -> Result<(), Problem> {
    let closers: Vec<usize> = (0..wanted.len()).filter(|&index| wanted[index].all).collect();
    if closers.is_empty() {
        return Ok(());
    }
    let mut dependents = vec![Vec::new(); wanted.len()];
    for (index, wanted) in wanted.iter().enumerate() {
        wanted.known.iter().for_each(|&dependency| dependents[dependency].push(index));
    }
    let mut waits = vec![false; wanted.len()];
    for &closer in closers.iter().rev() {
        let mut queue = vec![closer];
        while let Some(index) = queue.pop() {
            if !std::mem::replace(&mut waits[index], true) {
                queue.extend(&dependents[index]);
            }
        }
        let before = wanted[closer].known.len();
        wanted[closer].known.extend((0..waits.len()).filter(|&index| !waits[index]));
        spend(budget, (wanted[closer].known.len() - before).max(waits.len() / 2), &drafts[closer])?;
    }
    Ok(())
}

fn spend(budget: &mut usize, amount: usize, draft: &Draft) -> Result<(), Problem> {
    *budget = budget.checked_sub(amount).ok_or_else(|| Problem {
        at: draft.start,
        message: format!(
            "ranges and `All` stand for more than {MAX_EXPANSION} dependencies at {}; \
             list only each unit's direct dependencies",
            draft.unit.id
        ),
    })?;
    Ok(())
}

/// Why a document gives no units.
#[derive(Clone, Debug, PartialEq)]
pub struct Flaw {
    pub line: Option<usize>,
    pub message: String,
}

/// What a reader found, with offsets in place of lines.
#[derive(Default)]
pub struct Listing {
    pub units: Vec<Unit>,
    pub starts: Vec<usize>,
    pub placements: Vec<Placement>,
}
