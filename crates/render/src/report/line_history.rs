//! Every version of a text in one list of lines, each with the versions that have it.
//!
//! Any version, and the difference between any two, is then a filter over that list. So a page
//! grows with the changes to a document, and not with its size times its versions.

use std::hash::Hash;

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// With each line are the versions in which it came and went, by turns.
#[derive(Serialize)]
pub struct LineHistory<L>(Vec<(L, Vec<usize>)>);

impl<L> Default for LineHistory<L> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<L: Copy + Hash + Ord> LineHistory<L> {
    /// Adds the next version.
    pub fn add(&mut self, version: usize, new: &[L]) {
        let (mut old, mut done) = (std::mem::take(&mut self.0), (0, 0));
        let is_live = |turns: &[usize]| turns.len() % 2 == 1;
        let (places, live): (Vec<_>, Vec<_>) = (old.iter().enumerate())
            .filter(|(_, (_, turns))| is_live(turns))
            .map(|(place, (line, _))| (place, *line))
            .unzip();
        let mut pairs = Vec::new();
        let kept = matches(&live, new).map(|(was, is)| (places[was], is));
        for (was, is) in kept.chain([(old.len(), new.len())]) {
            // Between two lines that stay, one that went earlier may be back.
            let gone: Vec<_> = old[done.0..was].iter().map(|(line, _)| *line).collect();
            pairs.extend(matches(&gone, &new[done.1..is]).map(|(a, b)| (done.0 + a, done.1 + b)));
            pairs.push((was, is));
            done = (was + 1, is + 1);
        }

        let mut done = (0, 0);
        let mut put = |line: L, mut turns: Vec<usize>, is_there: bool| {
            if is_live(&turns) != is_there {
                turns.push(version);
            }
            self.0.push((line, turns));
        };
        for (was, is) in pairs {
            for (line, turns) in &mut old[done.0..was] {
                put(*line, std::mem::take(turns), false);
            }
            new[done.1..is].iter().for_each(|line| put(*line, Vec::new(), true));
            if let Some((line, turns)) = old.get_mut(was) {
                put(*line, std::mem::take(turns), true);
            }
            done = (was + 1, is + 1);
        }
    }
}

/// The places of the lines that two lists share, in order.
fn matches<L: Hash + Ord>(old: &[L], new: &[L]) -> impl Iterator<Item = (usize, usize)> + use<L> {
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
