//! Finds units that can run at once and own one file.
//!
//! A file's owners are safe exactly when each waits for the owner before it in the order, so only
//! neighbours are compared, never all pairs.

use std::collections::BTreeMap;

use super::Conflict;
use super::order::Order;
use super::paths::Pattern;
use crate::model::Unit;

/// The work that globs may cost, in bytes of one pattern times bytes of the other.
const MAX_GLOB_STEPS: usize = 1_000_000_000;
/// The fixed cost of any comparison, and of any pair of owners that must be checked.
const BASE_STEPS: usize = 500;

/// A pattern, and the units that own it.
struct OwnedPath<'a> {
    pattern: Pattern,
    /// The path as its first owner spells it.
    spelt: &'a str,
    /// The owners' places in the order, ascending.
    owners: Vec<usize>,
}

/// Pairs of owners that must not run at once.
#[derive(Default)]
struct Suspects {
    /// The places of the two owners, the earlier first.
    owners: Vec<(usize, usize)>,
    /// For each pair of owners, the indexes of the two paths through which they share a file.
    paths: Vec<(usize, usize)>,
}

impl Suspects {
    /// Adds pairs of owners that meet through `paths`, and returns how many there were.
    fn add(
        &mut self,
        paths: (usize, usize),
        owners: impl Iterator<Item = (usize, usize)>,
    ) -> usize {
        let before = self.owners.len();
        self.owners.extend(owners);
        self.paths.resize(self.owners.len(), paths);
        self.owners.len() - before
    }
}

/// A [`Conflict`] in numbers.
struct Clash {
    path: usize,
    /// The places of the owners that no dependency keeps apart, ascending.
    owners: Vec<usize>,
    /// The other paths that `path` meets.
    overlapping: Vec<usize>,
}

/// The conflicts, earliest batch first, and the number of globs that were too costly to compare.
pub(super) fn conflicts(units: &[Unit], order: &Order) -> (Vec<Conflict>, usize) {
    let owned = owned_paths(units, order);
    let mut suspects = Suspects::default();
    for (index, path) in owned.iter().enumerate() {
        suspects.add((index, index), path.owners.windows(2).map(|pair| (pair[0], pair[1])));
    }
    let unchecked = each_overlap(&owned, |glob, other| {
        suspects.add((glob, other), neighbours(&owned[glob].owners, &owned[other].owners))
    });

    let mut conflicts = Vec::new();
    for clash in clashes(&suspects, order) {
        conflicts.push(Conflict {
            file: owned[clash.path].spelt.into(),
            units: clash
                .owners
                .iter()
                .map(|&place| units[order.sorted[place]].id.clone())
                .collect(),
            overlapping: clash.overlapping.iter().map(|&other| owned[other].spelt.into()).collect(),
        });
    }
    // A path with braces becomes several patterns, which can each give the same conflict.
    conflicts.dedup();
    (conflicts, unchecked)
}

/// Groups the suspects that no dependency keeps apart. A path gets one clash among its own owners,
/// and one with the owners of all other paths that it meets.
fn clashes(suspects: &Suspects, order: &Order) -> Vec<Clash> {
    let mut by_path = BTreeMap::new();
    for (index, is_ordered) in order.reaches(&suspects.owners).into_iter().enumerate() {
        if is_ordered {
            continue;
        }
        let (path, other) = suspects.paths[index];
        let (earlier, later) = suspects.owners[index];
        let is_overlap = path != other;
        let clash = by_path.entry((path, is_overlap)).or_insert_with(|| Clash {
            path,
            owners: Vec::new(),
            overlapping: Vec::new(),
        });
        clash.owners.extend([earlier, later]);
        if is_overlap && clash.overlapping.last() != Some(&other) {
            clash.overlapping.push(other);
        }
    }
    let mut clashes: Vec<_> = by_path.into_values().collect();
    for clash in &mut clashes {
        clash.owners.sort_unstable();
        clash.owners.dedup();
    }
    clashes.sort_by_key(|clash| order.depth_at(clash.owners[0]));
    clashes
}

/// Every distinct pattern that the units own, with its owners.
fn owned_paths<'a>(units: &'a [Unit], order: &Order) -> Vec<OwnedPath<'a>> {
    let mut all: BTreeMap<Pattern, (&str, Vec<usize>)> = BTreeMap::new();
    for (place, &unit) in order.sorted.iter().enumerate() {
        for file in &units[unit].files {
            for pattern in Pattern::all(file) {
                let (_, owners) = all.entry(pattern).or_insert((file, Vec::new()));
                if owners.last() != Some(&place) {
                    owners.push(place);
                }
            }
        }
    }
    let mut paths = Vec::with_capacity(all.len());
    for (pattern, (spelt, owners)) in &all {
        // A path that another path lies under is a directory, and so covers all that is below it.
        let with_slash = Pattern { text: format!("{}/", pattern.text), is_glob: false };
        let has_children =
            all.range(&with_slash..).next().is_some_and(|(other, _)| pattern.is_parent_of(other));
        let directory = if has_children { Pattern::all(&with_slash.text).pop() } else { None };
        let pattern = directory.unwrap_or_else(|| pattern.clone());
        paths.push(OwnedPath { pattern, spelt, owners: owners.clone() });
    }
    paths
}

/// Pairs each owner in the shorter list with the owners just before and just after it in the longer
/// list. The earlier owner comes first in each pair.
fn neighbours<'a>(a: &'a [usize], b: &'a [usize]) -> impl Iterator<Item = (usize, usize)> {
    let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    few.iter().flat_map(|&own| {
        let before = many[..many.partition_point(|&other| other < own)].last();
        let after = many.get(many.partition_point(|&other| other <= own));
        let pairs = [before.map(|&other| (other, own)), after.map(|&other| (own, other))];
        pairs.into_iter().flatten()
    })
}

/// Calls `visit` with the index of each glob and of each other path that the glob meets. `visit`
/// returns how many pairs of owners it added, which count against the budget. Returns the number of
/// globs left when the budget ran out.
fn each_overlap(owned: &[OwnedPath], mut visit: impl FnMut(usize, usize) -> usize) -> usize {
    let globs: Vec<_> = (0..owned.len()).filter(|&index| owned[index].pattern.is_glob).collect();
    if globs.is_empty() {
        return 0;
    }
    let indexes = [
        AffixIndex::new(owned, |pattern| pattern.prefix().into()),
        AffixIndex::new(owned, |pattern| pattern.suffix().bytes().rev().collect()),
    ];
    let mut steps = 0;
    for (done, &glob) in globs.iter().enumerate() {
        let own = &owned[glob].pattern;
        let narrowest = indexes
            .iter()
            .map(|index| index.candidates(own))
            .min_by_key(|runs| runs.iter().map(|run| run.len()).sum::<usize>());
        for &(_, other) in narrowest.into_iter().flatten().flatten() {
            let pattern = &owned[other].pattern;
            steps += BASE_STEPS;
            if steps > MAX_GLOB_STEPS {
                return globs.len() - done;
            }
            // Two globs are compared once, from the side of the first.
            if !pattern.is_glob || other > glob {
                steps += own.text.len() * pattern.text.len();
                if own.meets(pattern) {
                    steps += BASE_STEPS * visit(glob, other);
                }
            }
        }
    }
    0
}

/// Paths sorted by a key: their fixed start, or their fixed end reversed. Two paths can meet only
/// if the key of one begins the key of the other.
struct AffixIndex {
    key: fn(&Pattern) -> Vec<u8>,
    /// Each path's key and index.
    entries: Vec<(Vec<u8>, usize)>,
}

impl AffixIndex {
    fn new(owned: &[OwnedPath], key: fn(&Pattern) -> Vec<u8>) -> Self {
        let mut entries: Vec<_> = owned.iter().map(|path| key(&path.pattern)).zip(0..).collect();
        entries.sort_unstable();
        Self { key, entries }
    }

    /// The runs of entries whose key begins the key of `pattern`, or begins with it.
    fn candidates(&self, pattern: &Pattern) -> Vec<&[(Vec<u8>, usize)]> {
        let mut runs = Vec::new();
        let mut rest = &self.entries[..];
        // All of `rest` shares the key's first `at` bytes, and the keys that end there come first.
        for (at, byte) in (self.key)(pattern).iter().enumerate() {
            runs.push(&rest[..rest.partition_point(|(key, _)| key.len() == at)]);
            rest = &rest[rest.partition_point(|(key, _)| key.get(at) < Some(byte))..];
            rest = &rest[..rest.partition_point(|(key, _)| key.get(at) == Some(byte))];
        }
        runs.push(rest);
        runs
    }
}
