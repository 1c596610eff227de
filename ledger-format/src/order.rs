//! Replay order, including the place of an event that follows a gap. A gap is a parent that is
//! missing from the journal.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};

use crate::{Entry, EventId};

/// The result of ordering entries.
pub(crate) struct Placement {
    pub placed: Vec<Entry>,
    /// The entries for which the order has no place.
    pub orphans: Vec<Entry>,
}

/// Puts entries in replay order, and sets their depths. No two of `entries` may have the same id.
pub(crate) fn replay_order(mut entries: Vec<Entry>) -> Placement {
    entries.iter_mut().for_each(Entry::forget_gap);
    let present: HashSet<_> = entries.iter().map(Entry::id).collect();
    let has_gaps = entries.iter().any(|entry| lacks_parent(entry, &present));
    let bridged = if has_gaps {
        bridge_gaps(entries, &present)
    } else {
        Placement { placed: entries, orphans: Vec::new() }
    };
    let mut sorted = sort_topologically(bridged.placed, |entry| entry.follows().to_vec());
    let mut orphans = bridged.orphans;
    orphans.extend(sorted.orphans);
    orphans.sort_by_key(Entry::id);
    // Bridging needs the depths, so with gaps they are already set.
    if !has_gaps {
        set_depths(&mut sorted.placed, &present);
    }
    Placement { placed: sorted.placed, orphans }
}

fn lacks_parent(entry: &Entry, present: &HashSet<EventId>) -> bool {
    entry.parents().iter().any(|parent| !present.contains(parent))
}

fn present_parents(entry: &Entry, present: &HashSet<EventId>) -> Vec<EventId> {
    entry.parents().iter().copied().filter(|parent| present.contains(parent)).collect()
}

fn stated_depth(entry: &Entry) -> Option<u64> {
    entry.envelope()?.depth
}

/// Places each entry after the entries that `before` names, and otherwise the lowest id first.
fn sort_topologically(entries: Vec<Entry>, before: impl Fn(&Entry) -> Vec<EventId>) -> Placement {
    let mut children: HashMap<EventId, Vec<usize>> = HashMap::new();
    let mut ready = BinaryHeap::new();
    let mut waiting = Vec::with_capacity(entries.len());
    for (index, entry) in entries.iter().enumerate() {
        let earlier = before(entry);
        if earlier.is_empty() {
            ready.push(Reverse((entry.id(), index)));
        }
        waiting.push((entry.id(), earlier.len()));
        for id in earlier {
            children.entry(id).or_default().push(index);
        }
    }
    let mut unplaced: Vec<_> = entries.into_iter().map(Some).collect();
    let mut placed = Vec::with_capacity(unplaced.len());
    while let Some(Reverse((id, index))) = ready.pop() {
        placed.extend(unplaced[index].take());
        for child in children.remove(&id).unwrap_or_default() {
            let (child_id, unplaced_parents) = &mut waiting[child];
            *unplaced_parents -= 1;
            if *unplaced_parents == 0 {
                ready.push(Reverse((*child_id, child)));
            }
        }
    }
    Placement { placed, orphans: unplaced.into_iter().flatten().collect() }
}

/// Works out the depth of each entry. Parents must come before their children in `entries`.
///
/// A stated depth is believed only of an event with a missing parent, and never if the event's
/// other parents imply a greater depth.
fn set_depths(entries: &mut [Entry], present: &HashSet<EventId>) {
    // Format 1 states no depth, so an event after a gap there goes after all other events that
    // state no depth. Such an event and its descendants are deferred until those depths are known.
    let mut deferred_ids = HashSet::new();
    let mut immediate = Vec::with_capacity(entries.len());
    let mut deferred = Vec::new();
    for entry in entries {
        let has_no_place = lacks_parent(entry, present) && stated_depth(entry).is_none();
        if has_no_place || entry.parents().iter().any(|parent| deferred_ids.contains(parent)) {
            deferred_ids.insert(entry.id());
            deferred.push(entry);
        } else {
            immediate.push(entry);
        }
    }

    let mut depths = HashMap::with_capacity(present.len());
    let mut deepest_unstated: u64 = 1;
    for entry in immediate.into_iter().chain(deferred) {
        let parent_depths = entry.parents().iter().filter_map(|parent| depths.get(parent).copied());
        let mut depth = parent_depths.max().unwrap_or(0_u64).saturating_add(1);
        let stated = stated_depth(entry);
        if lacks_parent(entry, present) {
            // Adding two leaves one level for the missing parent.
            depth = depth.max(stated.unwrap_or(deepest_unstated.saturating_add(2)));
        }
        if stated.is_none() {
            deepest_unstated = deepest_unstated.max(depth);
        }
        entry.set_depth(depth);
        depths.insert(entry.id(), depth);
    }
}

/// Makes each event with a missing parent follow the last events of its plan that are shallow
/// enough to be that parent's ancestors. An event that finds nothing to follow is an orphan, and
/// so are its descendants.
fn bridge_gaps(entries: Vec<Entry>, present: &HashSet<EventId>) -> Placement {
    let Placement { placed: mut by_depth, mut orphans } =
        sort_topologically(entries, |entry| present_parents(entry, present));
    set_depths(&mut by_depth, present);
    by_depth.sort_by_key(Entry::depth);

    let mut placed: Vec<Entry> = Vec::new();
    let mut plan_of = HashMap::new();
    let mut frontier = Frontier::default();
    for mut entry in by_depth {
        let mut follows = present_parents(&entry, present);
        if follows.len() < entry.parents().len() {
            let missing_parent_depth = entry.depth() - 1;
            frontier.advance(&placed, &plan_of, missing_parent_depth);
            follows.extend(frontier.heads_for(&entry));
            follows.sort();
            follows.dedup();
            entry.bridge_gap(follows.clone());
        }
        let is_cut_off = follows.is_empty() && !entry.parents().is_empty();
        let inherited: Option<Vec<_>> = follows.iter().map(|id| plan_of.get(id).copied()).collect();
        match inherited {
            Some(inherited) if !is_cut_off => {
                plan_of.insert(entry.id(), entry.plan_id(inherited));
                placed.push(entry);
            }
            _ => orphans.push(entry),
        }
    }
    Placement { placed, orphans }
}

/// The heads of each plan, counting only the placed events that are shallower than some depth.
#[derive(Default)]
struct Frontier {
    /// Pairs of a plan and one of its heads.
    heads: BTreeSet<(EventId, EventId)>,
    /// How many of the placed events are counted.
    counted: usize,
}

impl Frontier {
    /// Counts the events that are shallower than `depth`. `placed` must be sorted by depth.
    fn advance(&mut self, placed: &[Entry], plan_of: &HashMap<EventId, EventId>, depth: u64) {
        while let Some(next) = placed.get(self.counted)
            && next.depth() < depth
        {
            let plan = plan_of[&next.id()];
            for earlier in next.follows() {
                self.heads.remove(&(plan, *earlier));
            }
            self.heads.insert((plan, next.id()));
            self.counted += 1;
        }
    }

    /// The heads of the plan with the lowest id to which `entry` may belong.
    fn heads_for(&self, entry: &Entry) -> impl Iterator<Item = EventId> {
        let mut plans = self.heads.iter().map(|(plan, _)| *plan);
        let own_plan = plans.find(|plan| entry.may_belong_to(*plan));
        self.heads.iter().filter(move |(plan, _)| Some(*plan) == own_plan).map(|(_, head)| *head)
    }
}
