//! Finds units that can run at once and own one file.
//!
//! A file's owners are safe exactly when each waits for the one before it in the order, so only
//! neighbours are compared, never all pairs.

use std::collections::BTreeMap;

use super::Conflict;
use super::order::Order;
use super::paths::Pattern;
use crate::model::Unit;

/// The work that globs may cost, in bytes of one pattern times bytes of the other.
const MAX_GLOB_STEPS: usize = 1_000_000_000;
/// What any comparison, and any question about two owners, is charged.
const BASE_STEPS: usize = 500;

struct Owned<'a> {
    pattern: Pattern,
    spelt: &'a str,
    /// Its owners' places in the order, ascending.
    owners: Vec<usize>,
}

/// The conflicts, and the number of globs that were too costly to compare.
pub(super) fn conflicts(units: &[Unit], order: &Order) -> (Vec<Conflict>, usize) {
    let owned = owned(units, order);
    // Two owners, and the two paths through which they may share a file.
    let (mut pairs, mut paths) = (Vec::new(), Vec::new());
    for (index, path) in owned.iter().enumerate() {
        pairs.extend(path.owners.windows(2).map(|pair| (pair[0], pair[1])));
        paths.resize(pairs.len(), (index, index));
    }
    let unchecked = each_overlap(&owned, |glob, other| {
        let before = pairs.len();
        pairs.extend(neighbours(&owned[glob].owners, &owned[other].owners));
        paths.resize(pairs.len(), (glob, other));
        pairs.len() - before
    });

    let mut found: BTreeMap<_, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
    for (at, _) in order.reaches(&pairs).iter().enumerate().filter(|(_, ordered)| !**ordered) {
        let ((path, other), (first, second)) = (paths[at], pairs[at]);
        let (places, others) = found.entry((path, path != other)).or_default();
        places.extend([first, second]);
        others.extend((path != other && others.last() != Some(&other)).then_some(other));
    }
    let mut found: Vec<_> = found.into_iter().collect();
    for (_, (places, _)) in &mut found {
        places.sort_unstable();
        places.dedup();
    }
    found.sort_by_key(|(_, (places, _))| order.depth[order.sorted[places[0]]]);
    let conflicts = found.into_iter().map(|((path, _), (places, others))| Conflict {
        file: owned[path].spelt.into(),
        units: places.iter().map(|&place| units[order.sorted[place]].id.clone()).collect(),
        overlapping: others.iter().map(|&other| owned[other].spelt.into()).collect(),
    });
    let mut conflicts: Vec<_> = conflicts.collect();
    conflicts.dedup();
    (conflicts, unchecked)
}

fn owned<'a>(units: &'a [Unit], order: &Order) -> Vec<Owned<'a>> {
    let mut all: BTreeMap<Pattern, (&str, Vec<usize>)> = BTreeMap::new();
    for (place, &unit) in order.sorted.iter().enumerate() {
        for file in &units[unit].files {
            for pattern in Pattern::all(file) {
                let (_, owners) = all.entry(pattern).or_insert((file, Vec::new()));
                owners.extend((owners.last() != Some(&place)).then_some(place));
            }
        }
    }
    let has_children = |pattern: &Pattern| {
        let first_child = Pattern { text: format!("{}/", pattern.text), is_glob: false };
        all.range(first_child..).next().is_some_and(|(other, _)| pattern.is_parent_of(other))
    };
    let each = all.iter().map(|(pattern, (spelt, owners))| {
        let directory =
            has_children(pattern).then(|| Pattern::all(&format!("{}/", pattern.text)).pop());
        Owned {
            pattern: directory.flatten().unwrap_or_else(|| pattern.clone()),
            spelt,
            owners: owners.clone(),
        }
    });
    each.collect()
}

/// Each owner of the shorter list with those just before and after it in the longer.
fn neighbours<'a>(a: &'a [usize], b: &'a [usize]) -> impl Iterator<Item = (usize, usize)> {
    let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    few.iter().flat_map(|&own| {
        let before = many[..many.partition_point(|&other| other < own)].last();
        let after = many.get(many.partition_point(|&other| other <= own));
        before.map(|&other| (other, own)).into_iter().chain(after.map(|&other| (own, other)))
    })
}

/// Calls `visit` with each glob and each other path that it meets; `visit` says how many
/// questions that raised. Returns the number of globs left when the budget ran out.
fn each_overlap(owned: &[Owned], mut visit: impl FnMut(usize, usize) -> usize) -> usize {
    let globs: Vec<_> = (0..owned.len()).filter(|&index| owned[index].pattern.is_glob).collect();
    if globs.is_empty() {
        return 0;
    }
    let indexes = [
        Index::new(owned, |pattern| pattern.prefix().into()),
        Index::new(owned, |pattern| pattern.suffix().bytes().rev().collect()),
    ];
    let mut steps = 0;
    for (done, &glob) in globs.iter().enumerate() {
        let own = &owned[glob].pattern;
        let narrowest = (indexes.iter().map(|index| index.candidates(own)))
            .min_by_key(|runs| runs.iter().map(|run| run.len()).sum::<usize>());
        for &(_, other) in narrowest.into_iter().flatten().flatten() {
            let pattern = &owned[other].pattern;
            steps += BASE_STEPS;
            if steps > MAX_GLOB_STEPS {
                return globs.len() - done;
            }
            if !pattern.is_glob || other > glob {
                steps += own.text.len() * pattern.text.len();
                steps += if own.meets(pattern) { BASE_STEPS * visit(glob, other) } else { 0 };
            }
        }
    }
    0
}

/// Paths sorted by one of their fixed ends. Two can meet only if one's key begins the other's.
struct Index {
    key: fn(&Pattern) -> Vec<u8>,
    entries: Vec<(Vec<u8>, usize)>,
}

impl Index {
    fn new(owned: &[Owned], key: fn(&Pattern) -> Vec<u8>) -> Self {
        let mut entries: Vec<_> = owned.iter().map(|path| key(&path.pattern)).zip(0..).collect();
        entries.sort_unstable();
        Self { key, entries }
    }

    fn candidates(&self, pattern: &Pattern) -> Vec<&[(Vec<u8>, usize)]> {
        let (mut runs, mut rest) = (Vec::new(), &self.entries[..]);
        // All of `rest` shares the key's first `at` bytes, and those that end there come first.
        for (at, byte) in (self.key)(pattern).iter().enumerate() {
            runs.push(&rest[..rest.partition_point(|(key, _)| key.len() == at)]);
            rest = &rest[rest.partition_point(|(key, _)| key.get(at) < Some(byte))..];
            rest = &rest[..rest.partition_point(|(key, _)| key.get(at) == Some(byte))];
        }
        runs.push(rest);
        runs
    }
}
