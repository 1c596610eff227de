//! Replay order, and the place in it of an event that follows a gap.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};

use crate::{Entry, EventId};

/// Gives the entries that can be placed, in replay order, and then the others. Ids are distinct.
pub(crate) fn order(mut entries: Vec<Entry>) -> (Vec<Entry>, Vec<Entry>) {
    entries.iter_mut().for_each(Entry::forget_gap);
    let present: HashSet<_> = entries.iter().map(Entry::id).collect();
    let is_whole = |entry: &Entry| entry.parents().iter().all(|parent| present.contains(parent));
    let mut orphans = Vec::new();
    let has_gaps = !entries.iter().all(is_whole);
    if has_gaps {
        (entries, orphans) = bridge_gaps(entries, &present);
    }
    let (mut placed, unplaced) = sort(entries, |entry| entry.follows().to_vec());
    orphans.extend(unplaced);
    orphans.sort_by_key(Entry::id);
    if !has_gaps {
        set_depths(&mut placed, &present);
    }
    (placed, orphans)
}

/// Places each entry after those that `before` names, and otherwise the lowest id first.
fn sort(entries: Vec<Entry>, before: impl Fn(&Entry) -> Vec<EventId>) -> (Vec<Entry>, Vec<Entry>) {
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
            let (child_id, left) = &mut waiting[child];
            *left -= 1;
            if *left == 0 {
                ready.push(Reverse((*child_id, child)));
            }
        }
    }
    (placed, unplaced.into_iter().flatten().collect())
}

/// Works out each depth, among entries whose parents come first. A stated depth is believed only
/// of an event with a missing parent, and never if it is less than its other parents imply.
fn set_depths(entries: &mut [Entry], present: &HashSet<EventId>) {
    let stated_depth = |entry: &Entry| entry.envelope().and_then(|envelope| envelope.depth);
    let lacks_parent = |entry: &Entry| entry.parents().iter().any(|id| !present.contains(id));

    // Format 1 states no depth, so an event after a gap there goes after the other events that
    // state none. It and its descendants must wait until the depths of those are known.
    let mut waiting = HashSet::new();
    let (mut first, mut last) = (Vec::with_capacity(entries.len()), Vec::new());
    for entry in entries {
        let has_no_place = lacks_parent(entry) && stated_depth(entry).is_none();
        if has_no_place || entry.parents().iter().any(|parent| waiting.contains(parent)) {
            waiting.insert(entry.id());
            last.push(entry);
        } else {
            first.push(entry);
        }
    }

    let mut depths = HashMap::with_capacity(present.len());
    let mut deepest_unstated: u64 = 1;
    for entry in first.into_iter().chain(last) {
        let parent_depths = entry.parents().iter().filter_map(|parent| depths.get(parent).copied());
        let mut depth = parent_depths.max().unwrap_or(0_u64).saturating_add(1);
        let stated = stated_depth(entry);
        if lacks_parent(entry) {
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
/// enough to be that parent's ancestors. Also gives the entries that this leaves with no place.
fn bridge_gaps(entries: Vec<Entry>, present: &HashSet<EventId>) -> (Vec<Entry>, Vec<Entry>) {
    let parents_here = |entry: &Entry| -> Vec<EventId> {
        entry.parents().iter().copied().filter(|parent| present.contains(parent)).collect()
    };
    let (mut entries, mut orphans) = sort(entries, parents_here);
    set_depths(&mut entries, present);
    entries.sort_by_key(Entry::depth);

    let mut placed: Vec<Entry> = Vec::new();
    let mut plans = HashMap::new();
    // The last of `placed[..shallow]`, each with its plan.
    let mut tips = BTreeSet::new();
    let mut shallow = 0;
    for mut entry in entries {
        let mut follows = parents_here(&entry);
        if follows.len() < entry.parents().len() {
            while let Some(next) = placed.get(shallow)
                && next.depth() < entry.depth() - 1
            {
                let plan = plans[&next.id()];
                for earlier in next.follows() {
                    tips.remove(&(plan, *earlier));
                }
                tips.insert((plan, next.id()));
                shallow += 1;
            }
            let own_plan = tips.iter().map(|(plan, _)| *plan).find(|plan| entry.may_be_of(*plan));
            let own_tips = tips.iter().filter(|(plan, _)| Some(*plan) == own_plan);
            follows.extend(own_tips.map(|(_, tip)| *tip));
            follows.sort();
            follows.dedup();
            entry.bridge_gap(follows.clone());
        }
        let inherited: Option<Vec<_>> = follows.iter().map(|id| plans.get(id).copied()).collect();
        match inherited {
            Some(inherited) if !inherited.is_empty() || entry.parents().is_empty() => {
                plans.insert(entry.id(), entry.plan_among(inherited));
                placed.push(entry);
            }
            _ => orphans.push(entry),
        }
    }
    (placed, orphans)
}
