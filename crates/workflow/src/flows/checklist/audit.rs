//! What quietly changed in a checklist.

use std::collections::{HashMap, HashSet};

use super::guidance::open_tasks;
use super::{Rewording, TasksChanged};
use crate::audit::{Concern, Flag};
use crate::event::{Action, UnitDone};
use crate::model::{DocName, Purpose, Unit};
use crate::state::Plan;
use crate::words::{clip, count, list, list_some};

/// One edit can untick hundreds of tasks. More than these make one item together.
const MAX_SINGLE_ITEMS: usize = 10;
/// The documents in which other tools say what is to be built. Their `specs/` folder does too.
const SPECS: &[&str] =
    &["spec.md", "plan.md", "proposal.md", "requirements.md", "bugfix.md", "design.md"];

/// What is notable about `action`, given the checklist before it.
pub(crate) fn concerns(before: &Plan, action: &Action) -> Vec<Flag> {
    let mut flags = Vec::new();
    if let Action::TasksChanged(change) = action {
        flags.extend(about_tasks(before, change));
    }
    flags.extend(about_specs(before, action));
    flags.extend(about_goals(before, action));
    flags.extend(about_closing(before, action));
    flags
}

fn about_tasks(before: &Plan, change: &TasksChanged) -> Vec<Flag> {
    let unticked = change.unticked.iter().map(|task| match before.unit(&task.unit) {
        Ok(unit) => in_words(unit),
        Err(_) => task.unit.clone(),
    });
    let dropped = change.removed.iter().filter(|task| task.was_open);
    let dropped = dropped.map(|task| named(&task.unit, &task.words));

    let units = change.list.iter().flat_map(|list| &list.units);
    let units: &HashMap<_, _> = &units.map(|unit| (&unit.id, unit)).collect();
    let reworded = |when: Rewording| {
        let tasks = change.reworded.iter().filter(move |task| task.when == when);
        tasks.filter_map(move |task| {
            let now = units.get(&task.unit)?;
            Some(format!("{} “{}” became “{}”", task.unit, task.was, now.description))
        })
    };

    let mut flags = items(Concern::TaskUnticked, "unticked", unticked);
    flags.extend(items(Concern::TaskDropped, "deleted while open", dropped));
    flags.extend(items(Concern::TaskReworded, "reworded while open", reworded(Rewording::Open)));
    flags.extend(items(
        Concern::TaskReworded,
        "reworded when ticked",
        reworded(Rewording::Ticking),
    ));
    flags
}

fn items(concern: Concern, what: &str, tasks: impl Iterator<Item = String>) -> Vec<Flag> {
    let tasks: Vec<_> = tasks.collect();
    if tasks.len() <= MAX_SINGLE_ITEMS {
        return tasks.into_iter().map(|task| (concern, format!("{what}: {task}"))).collect();
    }
    let some = list_some(&tasks, MAX_SINGLE_ITEMS);
    vec![(concern, format!("{} {what}: {some}", count(tasks.len(), "task")))]
}

fn about_specs(before: &Plan, action: &Action) -> Option<Flag> {
    if before.work.units.is_empty() {
        return None;
    }
    let is_spec = |name: &&DocName| {
        (SPECS.contains(&name.as_str()) || name.as_str().starts_with("specs/"))
            && **name != before.position.spec_file
            && before.documents.contains_key(*name)
    };
    let changed = list(action.documents()?.keys().filter(is_spec));
    if changed.is_empty() {
        return None;
    }
    Some((Concern::SpecChanged, format!("{changed} changed after the work began")))
}

/// A list may state its own goals. Other prose in it is mostly notes on the work, which change freely.
fn about_goals(before: &Plan, action: &Action) -> Option<Flag> {
    let (old, new) = (&before.spec.digest, &action.spec()?.digest);
    let is_private = action.documents()?.values().any(|version| version.private);
    if before.work.units.is_empty() || is_private {
        return None;
    }
    let kept: HashSet<_> = new.success_criteria.iter().chain(&new.preserve).collect();
    let goals = old.success_criteria.iter().chain(&old.preserve);
    let gone = goals.filter(|goal| !kept.contains(goal)).map(|goal| format!("“{goal}”"));
    let gone = list_some(gone, MAX_SINGLE_ITEMS);
    if gone.is_empty() {
        return None;
    }
    let file = &before.position.spec_file;
    Some((Concern::SpecChanged, format!("after the work began, {file} stopped asking for {gone}")))
}

fn about_closing(before: &Plan, action: &Action) -> Option<Flag> {
    let (how, reason) = if let Action::Archived { reason } = action {
        ("archived", reason.as_ref())
    } else if let Action::Abandoned { reason } = action {
        ("abandoned", Some(reason))
    } else if let Action::Completed(completed) = action
        && before.position.is_in(Purpose::Execute)
    {
        ("completed", completed.reason.as_ref())
    } else {
        return None;
    };
    let open: Vec<_> = open_tasks(before).map(in_words).collect();
    if open.is_empty() || before.state().is_closed() {
        return None;
    }
    let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    let some = list_some(&open, MAX_SINGLE_ITEMS);
    Some((
        Concern::OpenTasks,
        format!("{how} with {}{reason}: {some}", count(open.len(), "open task")),
    ))
}

fn in_words(unit: &Unit) -> String {
    named(&unit.id, &clip(&unit.description, UnitDone::TASK_CHARS))
}

/// A list that git ignores has no words in the log.
fn named(id: &str, words: &str) -> String {
    if words.is_empty() { id.into() } else { format!("{id} “{words}”") }
}
