//! Works out which events the author of each event had seen.
//!
//! The log is divided into strands, in each of which every event has seen the one before. What an
//! author had seen is then one count for each strand. A strand is taken up again after a merge, so
//! there are about as many strands as there were branches at one time.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use planlog_format::EventId;

use crate::event::Event;

/// The ancestors of each event. The default value knows no event, and stands for a log in which
/// each event has seen all earlier events.
#[derive(Default)]
pub(super) struct Ancestry<'a> {
    /// The events of each strand, with their places in replay order.
    strands: Vec<Vec<(usize, &'a Event)>>,
    views: HashMap<EventId, View>,
}

/// Where one event stands, and how much of each strand its author had seen.
struct View {
    /// The event's index in replay order.
    place: usize,
    strand: usize,
    /// How many events of the event's own strand are the event or its ancestors.
    own_count: usize,
    /// The number of ancestors in each other strand that has any. A stretch with no merge shares
    /// one map, so that memory does not grow with events times branches.
    other_counts: Rc<BTreeMap<usize, usize>>,
}

impl View {
    fn count(&self, strand: usize) -> usize {
        if strand == self.strand {
            return self.own_count;
        }
        self.other_counts.get(&strand).copied().unwrap_or(0)
    }

    fn counts(&self) -> impl Iterator<Item = (usize, usize)> {
        let others = self.other_counts.iter().map(|(strand, count)| (*strand, *count));
        others.chain([(self.strand, self.own_count)])
    }
}

impl<'a> Ancestry<'a> {
    /// `events` are in replay order.
    pub fn of(events: &[&'a Event]) -> Self {
        let mut ancestry =
            Self { strands: Vec::new(), views: HashMap::with_capacity(events.len()) };
        for (place, &event) in events.iter().enumerate() {
            let (strand, other_counts) = ancestry.strand_for(event);
            if strand == ancestry.strands.len() {
                ancestry.strands.push(Vec::new());
            }
            ancestry.strands[strand].push((place, event));
            let own_count = ancestry.strands[strand].len();
            ancestry.views.insert(event.id(), View { place, strand, own_count, other_counts });
        }
        ancestry
    }

    /// Chooses a strand whose every event is an ancestor of `event`, or else the index of a new
    /// strand. Also returns the event's `other_counts`.
    fn strand_for(&self, event: &Event) -> (usize, Rc<BTreeMap<usize, usize>>) {
        let parents: Vec<_> =
            event.entry.follows().iter().filter_map(|id| self.views.get(id)).collect();
        if let [only] = parents[..]
            && only.own_count == self.strands[only.strand].len()
        {
            return (only.strand, Rc::clone(&only.other_counts));
        }
        let mut counts = BTreeMap::new();
        for (strand, count) in parents.into_iter().flat_map(View::counts) {
            let known = counts.entry(strand).or_insert(count);
            *known = count.max(*known);
        }
        let fully_seen =
            counts.iter().find(|(strand, count)| **count == self.strands[**strand].len());
        let strand = match fully_seen {
            Some((strand, _)) => *strand,
            None => self.strands.len(),
        };
        counts.remove(&strand);
        (strand, Rc::new(counts))
    }

    /// Whether `earlier` is `event` or one of its ancestors. `earlier` must not come after `event`
    /// in replay.
    pub fn has_seen(&self, event: EventId, earlier: EventId) -> bool {
        match (self.views.get(&event), self.views.get(&earlier)) {
            (Some(own), Some(other)) => own.count(other.strand) >= other.count(other.strand),
            _ => true,
        }
    }

    /// The events that come before `event` in replay and are not its ancestors.
    pub fn unseen(&self, event: EventId) -> impl Iterator<Item = &'a Event> {
        self.views.get(&event).into_iter().flat_map(|view| {
            self.strands.iter().enumerate().flat_map(|(strand, events)| {
                let rest = events[view.count(strand)..].iter();
                rest.take_while(|(place, _)| *place < view.place).map(|(_, event)| *event)
            })
        })
    }

    /// How many ancestors the event has, itself included.
    pub fn rank(&self, event: EventId) -> Option<usize> {
        Some(self.views.get(&event)?.counts().map(|(_, count)| count).sum())
    }
}
