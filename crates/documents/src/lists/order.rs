//! Works out what each task waits for, from its place in the list and from what the text states.

use std::collections::BTreeMap;

use planlog_workflow::{Likeness, Schedule};

use super::entry::{Collected, Entry};
use super::stated::Need;
use super::{ListFormat, Omissions};
use crate::units::{Flaw, MAX_EXPANSION};

/// Gives each task its dependencies. A statement that would make a cycle is an omission.
pub fn add_dependencies<'a>(
    list: &mut Collected,
    format: ListFormat,
    waves: &[Vec<usize>],
    needs: &[Need<'a>],
    omissions: &mut Omissions<'a>,
) -> Result<(), Flaw> {
    let finishing = finishing_order(list);
    let mut places = vec![0; finishing.len()];
    for (place, &task) in finishing.iter().enumerate() {
        places[task] = place;
    }
    let looks_back = |need: &Need| {
        let first_waiting = need.waiting.iter().min();
        let is_earlier = |&task: &usize| {
            first_waiting.is_none_or(|&waiting| task < waiting && places[task] < places[waiting])
        };
        need.awaited.iter().all(is_earlier)
    };
    // A list with no statements has no cycle, so the last attempt succeeds.
    let attempts: [&dyn Fn(&Need) -> bool; 3] = [&|_| true, &looks_back, &|_| false];
    for is_kept in attempts {
        let (kept, left): (Vec<_>, Vec<_>) = needs.iter().partition(|need| is_kept(need));
        let mut order = Order::new(&list.entries, &kept)?;
        if waves.is_empty() {
            order.add_phases(list, format)?;
        } else {
            order.add_waves(waves, &finishing)?;
        }
        let deps = order.into_ids();
        for (entry, deps) in list.entries.iter_mut().zip(deps) {
            entry.task.unit.deps = deps;
        }
        if kept.is_empty() || Schedule::of(&list.units()).is_ok() {
            for need in left {
                omissions.add(need.line, Likeness::Dependency);
            }
            break;
        }
    }
    Ok(())
}

/// Divides tasks that have one parent into those that may run together: parallel neighbours under
/// one heading.
pub fn groups<'t>(entries: &[Entry], tasks: &'t [usize]) -> impl Iterator<Item = &'t [usize]> {
    tasks.chunk_by(|&one, &next| {
        let (one, next) = (&entries[one], &entries[next]);
        one.task.is_parallel && next.task.is_parallel && one.section == next.section
    })
}

/// Refuses a number of dependencies that only large groups or ranges can come to.
pub fn check_size(size: usize) -> Result<(), Flaw> {
    if size <= MAX_EXPANSION {
        return Ok(());
    }
    let message = format!("its tasks have more than {MAX_EXPANSION} dependencies; split the file");
    Err(Flaw { line: None, message })
}

/// The tasks as they are written, but with each parent after the tasks that are nested in it.
fn finishing_order(list: &Collected) -> Vec<usize> {
    fn add(entries: &[Entry], tasks: &[usize], order: &mut Vec<usize>) {
        for &task in tasks {
            add(entries, &entries[task].children, order);
            order.push(task);
        }
    }
    let mut order = Vec::new();
    for phase in &list.phases {
        add(&list.entries, &phase.tasks, &mut order);
    }
    order
}

/// The dependencies so far, by the tasks' positions.
struct Order<'e, 'a> {
    entries: &'e [Entry<'a>],
    deps: Vec<Vec<usize>>,
    /// Whether a task's stated dependencies are all that it has.
    is_complete: Vec<bool>,
    /// How many dependencies there are in all.
    size: usize,
}

impl<'e, 'a> Order<'e, 'a> {
    fn new(entries: &'e [Entry<'a>], needs: &[&Need]) -> Result<Self, Flaw> {
        let count = entries.len();
        let mut order = Self {
            entries,
            deps: vec![Vec::new(); count],
            is_complete: vec![false; count],
            size: 0,
        };
        for need in needs {
            for &task in &need.waiting {
                order.wait(task, &need.awaited)?;
                order.is_complete[task] |= need.is_complete;
            }
        }
        Ok(order)
    }

    fn wait(&mut self, task: usize, awaited: &[usize]) -> Result<(), Flaw> {
        self.size += awaited.len();
        check_size(self.size)?;
        self.deps[task].extend(awaited);
        Ok(())
    }

    /// Phases follow each other, except that neighbours for different stories run side by side.
    fn add_phases(&mut self, list: &Collected, format: ListFormat) -> Result<(), Flaw> {
        let mut before = Vec::new();
        // The tasks with which each story ends, since the last phase that was for none.
        let mut stories: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for phase in &list.phases {
            if let Some(story) = phase.stories.first().filter(|_| format.habits().has_stories) {
                let end = self.add_run(&phase.tasks, stories.get(story).unwrap_or(&before), &[])?;
                stories.insert(*story, end);
                continue;
            }
            if !stories.is_empty() {
                before = std::mem::take(&mut stories).into_values().flatten().collect();
            }
            before = self.add_run(&phase.tasks, &before, &[])?;
        }
        Ok(())
    }

    /// Lets `tasks` follow each other after `before`, and returns those with which they end. A task
    /// that states all of its dependencies waits for `inherited` as well, which its parent needs.
    fn add_run(
        &mut self,
        tasks: &[usize],
        before: &[usize],
        inherited: &[usize],
    ) -> Result<Vec<usize>, Flaw> {
        let entries = self.entries;
        let mut before = before.to_vec();
        for group in groups(entries, tasks) {
            for &task in group {
                self.wait(task, if self.is_complete[task] { inherited } else { &before })?;
                let children = &entries[task].children;
                if !children.is_empty() {
                    let own = std::mem::replace(&mut self.deps[task], children.clone());
                    self.add_run(children, &own, &own)?;
                }
            }
            // What nothing in the group waits for is still open, so the next task waits for it.
            if group.iter().any(|&task| !self.is_complete[task]) {
                before.clear();
            }
            before.extend(group);
        }
        Ok(before)
    }

    /// Each wave follows the one before. A task in no wave, such as a checkpoint, follows all that
    /// is written above it.
    fn add_waves(&mut self, waves: &[Vec<usize>], finishing: &[usize]) -> Result<(), Flaw> {
        let entries = self.entries;
        let mut is_placed: Vec<_> =
            entries.iter().map(|entry| !entry.children.is_empty()).collect();
        let mut before = Vec::new();
        for wave in waves {
            let mut members = wave.clone();
            members.retain(|&task| !std::mem::replace(&mut is_placed[task], true));
            for &task in &members {
                self.wait(task, &before)?;
            }
            if !members.is_empty() {
                before = members;
            }
        }
        let mut above: Vec<usize> = Vec::new();
        for &task in finishing {
            self.wait(task, &entries[task].children)?;
            // A parent stands for all that is nested in it.
            while above.pop_if(|other| entries[*other].task.parent == Some(task)).is_some() {}
            if !is_placed[task] {
                self.wait(task, &std::mem::take(&mut above))?;
            }
            above.push(task);
        }
        Ok(())
    }

    fn into_ids(self) -> Vec<Vec<String>> {
        let ids = |mut tasks: Vec<usize>| {
            tasks.sort_unstable();
            tasks.dedup();
            tasks.into_iter().map(|task| self.entries[task].task.unit.id.clone()).collect()
        };
        self.deps.into_iter().map(ids).collect()
    }
}
