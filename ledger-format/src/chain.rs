//! Puts a set of entries in the one order in which every reader replays them.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::order::{Placement, replay_order};
use crate::{Entry, EventId, Redaction};

/// Versions of events, by id and hash.
type Versions = HashMap<(EventId, EventId), Entry>;

/// Where a plan's next event goes. The default is the place of a first event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tip {
    /// The events that have no child, which will be the next event's parents.
    pub heads: Vec<EventId>,
    /// The depth of the deepest head.
    pub depth: u64,
    /// The id of the event that identifies the plan. Absent before the first event.
    pub plan: Option<EventId>,
}

impl Tip {
    /// The tip once `entry` has been appended at this tip.
    pub fn after(&self, entry: &Entry) -> Self {
        let plan = Some(entry.plan_id(self.plan));
        Self { heads: vec![entry.id()], depth: entry.depth(), plan }
    }
}

/// Entries in replay order: parents first, and otherwise the lowest id first.
#[derive(Debug, Default)]
pub struct Chain {
    /// One version of each event that could be placed.
    pub entries: Vec<Entry>,
    /// Entries that cannot be placed, because their plan's first event is missing.
    pub orphans: Vec<Entry>,
    /// Versions that lost to another version of the same event, as an original loses to its
    /// replacement.
    pub superseded: Vec<Entry>,
}

impl Chain {
    /// Orders entries. Of several versions of one event, the version that the last redaction names
    /// wins. If no redaction in the chain names a version, the original wins.
    pub fn new(mut entries: Vec<Entry>) -> Self {
        if is_linear(&entries) {
            for (entry, depth) in entries.iter_mut().zip(1..) {
                entry.forget_gap();
                entry.set_depth(depth);
            }
            return Self { entries, ..Self::default() };
        }
        let other_versions = take_other_versions(&mut entries);
        let Placement { placed, orphans } = replay_order(entries);
        let mut chain = Self { entries: placed, orphans, superseded: Vec::new() };
        if !other_versions.is_empty() {
            chain.apply_redactions(other_versions);
        }
        chain
    }

    /// Puts the version that each redaction names in the place of its event. The versions that are
    /// left over become [`Self::superseded`].
    fn apply_redactions(&mut self, mut other_versions: Versions) {
        let indexes: HashMap<_, _> = self.entries.iter().map(Entry::id).zip(0..).collect();
        let redactions: Vec<_> = self.entries.iter().filter_map(Redaction::of).collect();
        for (id, hash) in redactions.into_iter().flat_map(|redaction| redaction.events) {
            let Some(&index) = indexes.get(&id) else { continue };
            let placed = &mut self.entries[index];
            let Some(candidate) = other_versions.get(&(id, hash)) else { continue };
            // A redaction may change an event's data, but not its parents or its author.
            if candidate.envelope() != placed.envelope() {
                continue;
            }
            let mut winner = other_versions.remove(&(id, hash)).expect("it was just found");
            winner.set_depth(placed.depth());
            winner.forget_gap();
            if placed.follows_gap() {
                winner.bridge_gap(placed.follows().into());
            }
            let loser = std::mem::replace(placed, winner);
            other_versions.insert((id, loser.hash()), loser);
        }
        self.superseded = other_versions.into_values().collect();
    }

    /// The placed entries that have no child, lowest id first: the parents of the next event.
    pub fn heads(&self) -> Vec<EventId> {
        let parents: HashSet<_> = self.entries.iter().flat_map(Entry::parents).collect();
        let mut heads: Vec<_> =
            self.entries.iter().map(Entry::id).filter(|id| !parents.contains(id)).collect();
        heads.sort();
        heads
    }

    /// The events of each plan in the chain, by the id of the first event or fork that identifies
    /// the plan. A chain has several plans only if git merged plans that had the same name.
    pub fn plans(&self) -> BTreeMap<EventId, HashSet<EventId>> {
        let mut origins = HashMap::new();
        for entry in &self.entries {
            let inherited = entry.follows().iter().filter_map(|id| origins.get(id)).copied();
            origins.insert(entry.id(), entry.plan_id(inherited));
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

/// `tips` and every event that they [follow](Entry::follows), directly or not. `entries` must be in
/// replay order.
pub fn ancestry<'a>(
    entries: impl DoubleEndedIterator<Item = &'a Entry>,
    tips: &[EventId],
) -> HashSet<EventId> {
    walk_back(entries, tips, Entry::follows)
}

/// As [`ancestry`], but stops at a gap, so the hashes of `tips` cover every event in the result.
pub fn proven_ancestry<'a>(
    entries: impl DoubleEndedIterator<Item = &'a Entry>,
    tips: &[EventId],
) -> HashSet<EventId> {
    walk_back(entries, tips, Entry::parents)
}

/// The entries that can be reached from `tips` by repeating `earlier`.
fn walk_back<'a>(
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

/// Whether the entries start at a first event, and each later entry has the entry before it as its
/// only parent. Such entries are in replay order already.
fn is_linear(entries: &[Entry]) -> bool {
    entries.first().is_none_or(|first| first.parents().is_empty())
        && entries.windows(2).all(|pair| pair[1].parents() == [pair[0].id()])
}

/// Leaves one version of each event in `entries`, the original if it is there, and returns the
/// other versions. Exact duplicates are dropped.
fn take_other_versions(entries: &mut Vec<Entry>) -> Versions {
    entries.sort_by_key(|entry| (entry.id(), entry.is_replacement(), entry.hash()));
    entries.dedup_by_key(|entry| (entry.id(), entry.hash()));
    let mut previous_id = None;
    let repeats = entries.extract_if(.., |entry| {
        let is_repeat = previous_id == Some(entry.id());
        previous_id = Some(entry.id());
        is_repeat
    });
    repeats.map(|entry| ((entry.id(), entry.hash()), entry)).collect()
}
