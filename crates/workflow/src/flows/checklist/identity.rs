//! Tells which task of an edited list is which of the earlier one.
//!
//! An id says little: it may be missing, repeated, moved to a neighbour, or reused for other work.
//! So the words come first.

use std::collections::{HashMap, VecDeque};

use planlog_format::BlobHash;

use crate::model::Unit;
use crate::state::Plan;

/// How alike the words of two tasks must be, from 0 to 1, if nothing else ties them together.
const ALIKE: f64 = 0.7;
/// The same, for tasks that have one id or stand in one place.
const LOOSELY_ALIKE: f64 = 0.5;
/// How far apart two unpaired tasks may be among the others, which keeps the comparing linear.
const REACH: usize = 40;

/// For each of the `written` tasks, its position among the plan's units, unless it is a new task.
pub fn pair_up(plan: &Plan, written: &[Unit]) -> Vec<Option<usize>> {
    let mut pairs = Pairs::new(plan.spec.units(), written);
    // The log has no words of a list that git ignores. An id that was made from them stands in.
    let is_wordless = |tasks: &[Task]| tasks.iter().all(|task| task.words.is_empty());
    if is_wordless(&pairs.old) || is_wordless(&pairs.new) {
        pairs.join_equal(|task| Some(task.id));
        pairs.join_equal(|task| Some(task.name));
        return pairs.old_of_new;
    }
    // A list may say "run the tests" many times, and then only its neighbours tell which is which.
    pairs.join_equal(|task| Some((task.name, task.with_previous)));
    pairs.join_equal(|task| Some((task.name, task.with_next)));
    pairs.join_equal(|task| Some(task.with_previous));
    pairs.join_equal(|task| Some(task.with_next));
    pairs.join_equal(|task| Some((task.name, task.words.clone())));
    pairs.join_equal(|task| Some(task.words.clone()).filter(|words| !words.is_empty()));
    pairs.join_best(|old, new| old.name == new.name && is_loosely_alike(old, new));
    pairs.join_best(|old, new| likeness(old, new) >= ALIKE);
    pairs.join_in_place();
    pairs.old_of_new
}

/// A task's words, whatever their letter case and punctuation.
pub(super) fn plain_words(unit: &Unit) -> String {
    let text = unit.description.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Whether `new` says something other than `old`. Nobody can tell if git ignored either's list.
pub(super) fn is_reworded(old: &Unit, new: &Unit) -> bool {
    let has_words = !old.description.is_empty() && !new.description.is_empty();
    has_words && old.description != new.description && plain_words(old) != plain_words(new)
}

struct Task<'a> {
    id: &'a str,
    /// What the file calls the task.
    name: &'a str,
    /// Empty in a list that git ignores.
    words: String,
    /// The hash of its words and those of the task before it.
    with_previous: BlobHash,
    /// The same, with the task after it.
    with_next: BlobHash,
}

impl<'a> Task<'a> {
    fn all(units: &'a [Unit]) -> Vec<Self> {
        let words: Vec<_> = units.iter().map(plain_words).collect();
        let with = |own: usize, other: Option<usize>| {
            let other = other.and_then(|index| words.get(index)).map_or("", String::as_str);
            BlobHash::of(format!("{}\n{other}", words[own]).as_bytes())
        };
        let task = |(index, unit): (usize, &'a Unit)| Self {
            id: &unit.id,
            name: unit.label.as_ref().unwrap_or(&unit.id),
            words: words[index].clone(),
            with_previous: with(index, index.checked_sub(1)),
            with_next: with(index, Some(index + 1)),
        };
        units.iter().enumerate().map(task).collect()
    }
}

struct Pairs<'a> {
    old: Vec<Task<'a>>,
    new: Vec<Task<'a>>,
    old_of_new: Vec<Option<usize>>,
    is_old_paired: Vec<bool>,
}

impl<'a> Pairs<'a> {
    fn new(old: &'a [Unit], new: &'a [Unit]) -> Self {
        Self {
            old: Task::all(old),
            new: Task::all(new),
            old_of_new: vec![None; new.len()],
            is_old_paired: vec![false; old.len()],
        }
    }

    fn join(&mut self, old: usize, new: usize) {
        self.old_of_new[new] = Some(old);
        self.is_old_paired[old] = true;
    }

    fn unpaired_old(&self) -> Vec<usize> {
        (0..self.old.len()).filter(|&old| !self.is_old_paired[old]).collect()
    }

    fn unpaired_new(&self) -> Vec<usize> {
        (0..self.new.len()).filter(|&new| self.old_of_new[new].is_none()).collect()
    }

    /// Pairs the tasks that have the same key. Those that share one are paired in order.
    fn join_equal<K: Eq + std::hash::Hash>(&mut self, key: impl Fn(&Task<'a>) -> Option<K>) {
        let mut waiting = HashMap::<K, VecDeque<usize>>::new();
        for old in self.unpaired_old() {
            if let Some(key) = key(&self.old[old]) {
                waiting.entry(key).or_default().push_back(old);
            }
        }
        for new in self.unpaired_new() {
            if let Some(old) =
                key(&self.new[new]).and_then(|key| waiting.get_mut(&key)?.pop_front())
            {
                self.join(old, new);
            }
        }
    }

    /// Pairs the tasks that `fit`, beginning with those whose words are most alike.
    fn join_best(&mut self, fit: impl Fn(&Task, &Task) -> bool) {
        let olds = self.unpaired_old();
        let mut candidates = Vec::new();
        for (rank, new) in self.unpaired_new().into_iter().enumerate() {
            for &old in olds.iter().skip(rank.saturating_sub(REACH)).take(2 * REACH) {
                if fit(&self.old[old], &self.new[new]) {
                    candidates.push((likeness(&self.old[old], &self.new[new]), old, new));
                }
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, old, new) in candidates {
            if !self.is_old_paired[old] && self.old_of_new[new].is_none() {
                self.join(old, new);
            }
        }
    }

    /// Pairs the tasks that follow the same neighbour, or that both come first.
    fn join_in_place(&mut self) {
        let mut place = 0;
        for new in 0..self.new.len() {
            if self.old_of_new[new].is_none()
                && self.is_old_paired.get(place) == Some(&false)
                && is_loosely_alike(&self.old[place], &self.new[new])
            {
                self.join(place, new);
            }
            if let Some(old) = self.old_of_new[new] {
                place = old + 1;
            }
        }
    }
}

fn likeness(old: &Task, new: &Task) -> f64 {
    if old.words.is_empty() || new.words.is_empty() {
        return 0.0;
    }
    strsim::sorensen_dice(&old.words, &new.words)
}

/// A remark that is added as a task is ticked may be longer than the task.
fn is_loosely_alike(old: &Task, new: &Task) -> bool {
    let only_adds = !old.words.is_empty() && new.words.starts_with(&old.words);
    only_adds || likeness(old, new) >= LOOSELY_ALIKE
}
