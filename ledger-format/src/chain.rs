//! Puts a set of entries in the one order in which every reader replays them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use crate::{Entry, EventId};

/// Entries in replay order: parents first, and otherwise the lowest id first.
#[derive(Debug, Default)]
pub struct Chain {
    pub entries: Vec<Entry>,
    /// Entries that cannot be placed, because an ancestor is missing.
    pub orphans: Vec<Entry>,
}

impl Chain {
    /// Orders entries, each of which is given once.
    pub fn new(entries: Vec<Entry>) -> Self {
        let is_line = entries.first().is_none_or(|first| first.parents().is_empty())
            && entries.windows(2).all(|pair| pair[1].parents() == [pair[0].id()]);
        if is_line {
            return Self { entries, orphans: Vec::new() };
        }

        let mut children: HashMap<EventId, Vec<usize>> = HashMap::new();
        let mut ready = BinaryHeap::new();
        for (index, entry) in entries.iter().enumerate() {
            if entry.parents().is_empty() {
                ready.push(Reverse((entry.id(), index)));
            }
            for parent in entry.parents() {
                children.entry(*parent).or_default().push(index);
            }
        }
        let mut waiting: Vec<_> = entries.iter().map(|e| (e.id(), e.parents().len())).collect();
        let mut unplaced: Vec<_> = entries.into_iter().map(Some).collect();
        let mut placed = Vec::with_capacity(unplaced.len());
        while let Some(Reverse((id, index))) = ready.pop() {
            placed.extend(unplaced[index].take());
            for child in children.remove(&id).unwrap_or_default() {
                let (child_id, parents_left) = &mut waiting[child];
                *parents_left -= 1;
                if *parents_left == 0 {
                    ready.push(Reverse((*child_id, child)));
                }
            }
        }
        Self { entries: placed, orphans: unplaced.into_iter().flatten().collect() }
    }

    /// The placed entries that have no child, lowest id first: the parents of the next event.
    pub fn heads(&self) -> Vec<EventId> {
        let parents: HashSet<_> = self.entries.iter().flat_map(Entry::parents).collect();
        let mut heads: Vec<_> =
            self.entries.iter().map(Entry::id).filter(|id| !parents.contains(id)).collect();
        heads.sort();
        heads
    }
}
