//! Puts a set of entries in the one order in which every reader replays them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};

use crate::{Entry, EventId, Redaction};

/// Entries in replay order: parents first, and otherwise the lowest id first.
#[derive(Debug, Default)]
pub struct Chain {
    pub entries: Vec<Entry>,
    /// Entries that cannot be placed, because an ancestor is missing.
    pub orphans: Vec<Entry>,
    /// Versions of placed events that lost to another, as an original does to its replacement.
    pub superseded: Vec<Entry>,
}

impl Chain {
    /// Orders entries. Of several versions of one event, that of the last redaction wins, and
    /// with no redaction in the chain, the original.
    pub fn new(mut entries: Vec<Entry>) -> Self {
        if is_line(&entries) {
            return Self { entries, ..Self::default() };
        }
        entries.sort_by_key(|entry| (entry.id(), entry.is_replacement(), entry.hash()));
        entries.dedup_by_key(|entry| (entry.id(), entry.hash()));
        let mut previous = None;
        let mut others: HashMap<_, _> = entries
            .extract_if(.., |entry| previous.replace(entry.id()) == Some(entry.id()))
            .map(|entry| ((entry.id(), entry.hash()), entry))
            .collect();
        let mut chain = Self::order(entries);
        if !others.is_empty() {
            let places: HashMap<_, _> = chain.entries.iter().map(Entry::id).zip(0..).collect();
            let redactions: Vec<_> = chain.entries.iter().filter_map(Redaction::of).collect();
            for (id, hash) in redactions.into_iter().flat_map(|redaction| redaction.events) {
                let Some(placed) = places.get(&id).map(|&place| &mut chain.entries[place]) else {
                    continue;
                };
                if others.get(&(id, hash)).is_some_and(|new| new.envelope() == placed.envelope()) {
                    let loser =
                        std::mem::replace(placed, others.remove(&(id, hash)).expect("it is there"));
                    others.insert((id, loser.hash()), loser);
                }
            }
            chain.superseded = others.into_values().collect();
        }
        chain
    }

    fn order(entries: Vec<Entry>) -> Self {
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
        Self {
            entries: placed,
            orphans: unplaced.into_iter().flatten().collect(),
            superseded: Vec::new(),
        }
    }

    /// The placed entries that have no child, lowest id first: the parents of the next event.
    pub fn heads(&self) -> Vec<EventId> {
        let parents: HashSet<_> = self.entries.iter().flat_map(Entry::parents).collect();
        let mut heads: Vec<_> =
            self.entries.iter().map(Entry::id).filter(|id| !parents.contains(id)).collect();
        heads.sort();
        heads
    }

    /// The events of each plan in the chain, by the first or fork event that identifies it. There
    /// are several only if plans that took one name were merged.
    pub fn plans(&self) -> BTreeMap<EventId, HashSet<EventId>> {
        let mut origins = HashMap::new();
        for entry in &self.entries {
            let inherited = entry.parents().iter().filter_map(|parent| origins.get(parent)).min();
            let origin = inherited.filter(|_| !entry.is_of_type("forked")).copied();
            origins.insert(entry.id(), origin.unwrap_or(entry.id()));
        }
        let mut plans = BTreeMap::<_, Vec<_>>::new();
        for head in self.heads() {
            plans.entry(origins[&head]).or_default().push(head);
        }
        plans
            .into_iter()
            .map(|(origin, heads)| (origin, ancestry(self.entries.iter(), &heads)))
            .collect()
    }
}

/// `tips` and all their ancestors, among entries in replay order.
pub fn ancestry<'a>(
    entries: impl DoubleEndedIterator<Item = &'a Entry>,
    tips: &[EventId],
) -> HashSet<EventId> {
    let mut wanted: HashSet<_> = tips.iter().copied().collect();
    for entry in entries.rev() {
        if wanted.contains(&entry.id()) {
            wanted.extend(entry.parents());
        }
    }
    wanted
}

fn is_line(entries: &[Entry]) -> bool {
    entries.first().is_none_or(|first| first.parents().is_empty())
        && entries.windows(2).all(|pair| pair[1].parents() == [pair[0].id()])
}
