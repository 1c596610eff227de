//! Puts a set of entries in the one order in which every reader replays them.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::order::order;
use crate::{Entry, EventId, Redaction};

/// Where a plan's next event goes. The default is the place of a first event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tip {
    pub heads: Vec<EventId>,
    /// The depth of the deepest head.
    pub depth: u64,
    /// The event that identifies the plan.
    pub plan: Option<EventId>,
}

impl Tip {
    /// Where the next event goes once `entry` has been put here.
    pub fn after(&self, entry: &Entry) -> Self {
        let plan = Some(entry.plan_among(self.plan));
        Self { heads: vec![entry.id()], depth: entry.depth(), plan }
    }
}

/// Entries in replay order: parents first, and otherwise the lowest id first.
#[derive(Debug, Default)]
pub struct Chain {
    pub entries: Vec<Entry>,
    /// Entries that cannot be placed, because their plan's first event is missing.
    pub orphans: Vec<Entry>,
    /// Versions of placed events that lost to another, as an original does to its replacement.
    pub superseded: Vec<Entry>,
}

impl Chain {
    /// Orders entries. Of several versions of one event, that of the last redaction wins, and
    /// with no redaction in the chain, the original.
    pub fn new(mut entries: Vec<Entry>) -> Self {
        if is_line(&entries) {
            for (entry, depth) in entries.iter_mut().zip(1..) {
                entry.forget_gap();
                entry.set_depth(depth);
            }
            return Self { entries, ..Self::default() };
        }
        entries.sort_by_key(|entry| (entry.id(), entry.is_replacement(), entry.hash()));
        entries.dedup_by_key(|entry| (entry.id(), entry.hash()));
        let mut previous = None;
        let mut others: HashMap<_, _> = entries
            .extract_if(.., |entry| previous.replace(entry.id()) == Some(entry.id()))
            .map(|entry| ((entry.id(), entry.hash()), entry))
            .collect();
        let (entries, orphans) = order(entries);
        let mut chain = Self { entries, orphans, superseded: Vec::new() };
        if !others.is_empty() {
            let places: HashMap<_, _> = chain.entries.iter().map(Entry::id).zip(0..).collect();
            let redactions: Vec<_> = chain.entries.iter().filter_map(Redaction::of).collect();
            for (id, hash) in redactions.into_iter().flat_map(|redaction| redaction.events) {
                let Some(placed) = places.get(&id).map(|&place| &mut chain.entries[place]) else {
                    continue;
                };
                if others.get(&(id, hash)).is_some_and(|new| new.envelope() == placed.envelope()) {
                    let mut winner = others.remove(&(id, hash)).expect("it is there");
                    winner.set_depth(placed.depth());
                    winner.forget_gap();
                    if placed.follows_gap() {
                        winner.bridge_gap(placed.follows().into());
                    }
                    let loser = std::mem::replace(placed, winner);
                    others.insert((id, loser.hash()), loser);
                }
            }
            chain.superseded = others.into_values().collect();
        }
        chain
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
            let inherited = entry.follows().iter().filter_map(|id| origins.get(id)).copied();
            origins.insert(entry.id(), entry.plan_among(inherited));
        }
        let followed: HashSet<_> = self.entries.iter().flat_map(Entry::follows).collect();
        let mut plans = BTreeMap::<_, Vec<_>>::new();
        for head in self.heads().into_iter().filter(|head| !followed.contains(head)) {
            plans.entry(origins[&head]).or_default().push(head);
        }
        plans
            .into_iter()
            .map(|(origin, heads)| (origin, ancestry(self.entries.iter(), &heads)))
            .collect()
    }
}

/// `tips` and all that they [follow](Entry::follows), among entries in replay order.
pub fn ancestry<'a>(
    entries: impl DoubleEndedIterator<Item = &'a Entry>,
    tips: &[EventId],
) -> HashSet<EventId> {
    reach(entries, tips, Entry::follows)
}

/// As [`ancestry`], but it stops at a gap: the hashes of `tips` cover each of these events.
pub fn proven_ancestry<'a>(
    entries: impl DoubleEndedIterator<Item = &'a Entry>,
    tips: &[EventId],
) -> HashSet<EventId> {
    reach(entries, tips, Entry::parents)
}

fn reach<'a>(
    entries: impl DoubleEndedIterator<Item = &'a Entry>,
    tips: &[EventId],
    earlier: fn(&Entry) -> &[EventId],
) -> HashSet<EventId> {
    let mut wanted: HashSet<_> = tips.iter().copied().collect();
    let mut found = HashSet::new();
    for entry in entries.rev() {
        if wanted.remove(&entry.id()) {
            found.insert(entry.id());
            wanted.extend(earlier(entry));
        }
    }
    found
}

fn is_line(entries: &[Entry]) -> bool {
    entries.first().is_none_or(|first| first.parents().is_empty())
        && entries.windows(2).all(|pair| pair[1].parents() == [pair[0].id()])
}
