//! Every version of a text in one list of lines, each with the versions that have it.
//!
//! Any version, and the difference between any two, is then a filter over that list. So a page
//! grows with the changes to a document, and not with its size times its versions.

use std::hash::Hash;

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Each line, with the versions at which it turned: the first added it, the second removed it, and so on.
#[derive(Serialize)]
pub(super) struct LineHistory<L>(Vec<(L, Vec<usize>)>);

impl<L> Default for LineHistory<L> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<L: Copy + Hash + Ord> LineHistory<L> {
    /// Adds the next version, whose lines are `new`.
    pub(super) fn add(&mut self, version: usize, new: &[L]) {
        let mut old = std::mem::take(&mut self.0);
        let mut old_done = 0;
        let mut new_done = 0;
        for (old_place, new_place) in align(&old, new) {
            for (line, turns) in &mut old[old_done..old_place] {
                self.0.push((*line, mark_absent(std::mem::take(turns), version)));
            }
            for line in &new[new_done..new_place] {
                self.0.push((*line, vec![version]));
            }
            if let Some((line, turns)) = old.get_mut(old_place) {
                self.0.push((*line, mark_present(std::mem::take(turns), version)));
            }
            old_done = old_place + 1;
            new_done = new_place + 1;
        }
    }
}

fn is_present(turns: &[usize]) -> bool {
    turns.len() % 2 == 1
}

fn mark_present(mut turns: Vec<usize>, version: usize) -> Vec<usize> {
    if !is_present(&turns) {
        turns.push(version);
    }
    turns
}

fn mark_absent(mut turns: Vec<usize>, version: usize) -> Vec<usize> {
    if is_present(&turns) {
        turns.push(version);
    }
    turns
}

/// The place in `history` and the place in `new` of each line that both have, in order. The last
/// pair is the ends of the two lists.
fn align<L: Copy + Hash + Ord>(history: &[(L, Vec<usize>)], new: &[L]) -> Vec<(usize, usize)> {
    let mut present_places = Vec::new();
    let mut present_lines = Vec::new();
    for (place, (line, turns)) in history.iter().enumerate() {
        if is_present(turns) {
            present_places.push(place);
            present_lines.push(*line);
        }
    }
    let staying = shared_lines(&present_lines, new)
        .map(|(present_place, new_place)| (present_places[present_place], new_place));

    let mut pairs = Vec::new();
    let mut old_done = 0;
    let mut new_done = 0;
    for (old_place, new_place) in staying.chain([(history.len(), new.len())]) {
        // Between two lines that stay, a line that went in an earlier version may be back.
        let between: Vec<_> = history[old_done..old_place].iter().map(|(line, _)| *line).collect();
        for (old_offset, new_offset) in shared_lines(&between, &new[new_done..new_place]) {
            pairs.push((old_done + old_offset, new_done + new_offset));
        }
        pairs.push((old_place, new_place));
        old_done = old_place + 1;
        new_done = new_place + 1;
    }
    pairs
}

/// The places of the lines that two lists share, in order.
fn shared_lines<L: Hash + Ord>(
    old: &[L],
    new: &[L],
) -> impl Iterator<Item = (usize, usize)> + use<L> {
    let is_trivial = old.is_empty() || new.is_empty();
    let ops = if is_trivial { Vec::new() } else { capture_diff_slices(Algorithm::Myers, old, new) };
    let equal = ops.into_iter().filter(|op| op.tag() == DiffTag::Equal);
    equal.flat_map(|op| op.old_range().zip(op.new_range()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_version_can_be_read_back_and_a_line_that_returns_is_the_same_line() {
        let versions = ["abc", "axc", "abc", "", "cba", "aabbcc", "abc"];
        let mut line_history = LineHistory::default();
        for (index, version) in versions.iter().enumerate() {
            line_history.add(index, version.as_bytes());
            if index == 2 {
                assert_eq!(line_history.0.len(), 4);
            }
        }
        for (index, version) in versions.iter().enumerate() {
            let has = |turns: &[usize]| turns.partition_point(|turn| *turn <= index) % 2 == 1;
            let lines =
                line_history.0.iter().filter(|(_, turns)| has(turns)).map(|(line, _)| *line);
            assert_eq!(lines.collect::<Vec<_>>(), version.as_bytes());
        }
    }
}
