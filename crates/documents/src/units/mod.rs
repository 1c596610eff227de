//! Work units, whatever kind of document lists them.

mod dependencies;
mod fields;
mod ids;

use std::collections::BTreeSet;

use planlog_workflow::{Unit, clip};

pub use fields::{Field, complexity, files};
pub use ids::{Ids, MAX_ID_CHARS};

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
}

/// What is wrong, and at which offset in the document.
#[derive(Debug)]
pub struct Problem {
    pub at: usize,
    pub message: String,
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
