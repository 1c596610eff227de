//! Which events the author of each event had seen.
//!
//! The log is divided into strands, in each of which every event has seen the one before. What an
//! author had seen is then one count for each strand. A strand is taken up again after a merge, so
//! there are about as many as there were branches at one time.

use std::collections::HashMap;

use planlog_format::EventId;

use crate::event::Event;

/// The default knows no event, which stands for a log in which each has seen all earlier ones.
#[derive(Default)]
pub(super) struct Sight<'a> {
    /// The events of each strand, with their places in replay order.
    strands: Vec<Vec<(usize, &'a Event)>>,
    views: HashMap<EventId, View>,
}

struct View {
    place: usize,
    strand: usize,
    /// How many events of each strand are this one or its ancestors.
    counts: Vec<usize>,
}

impl View {
    fn count(&self, strand: usize) -> usize {
        self.counts.get(strand).copied().unwrap_or(0)
    }
}

impl<'a> Sight<'a> {
    /// `events` are in replay order.
    pub fn of(events: &[&'a Event]) -> Self {
        let mut sight = Self { strands: Vec::new(), views: HashMap::with_capacity(events.len()) };
        for (place, &event) in events.iter().enumerate() {
            let mut counts = vec![0; sight.strands.len()];
            for parent in event.entry.follows().iter().filter_map(|id| sight.views.get(id)) {
                for (own, theirs) in counts.iter_mut().zip(&parent.counts) {
                    *own = (*own).max(*theirs);
                }
            }
            let is_wholly_seen = |&strand: &usize| counts[strand] == sight.strands[strand].len();
            let strand = (0..counts.len()).find(is_wholly_seen).unwrap_or(counts.len());
            if strand == counts.len() {
                sight.strands.push(Vec::new());
                counts.push(0);
            }
            sight.strands[strand].push((place, event));
            counts[strand] += 1;
            sight.views.insert(event.id(), View { place, strand, counts });
        }
        sight
    }

    /// Whether `earlier`, which does not come after `event` in replay, is it or an ancestor of it.
    pub fn has_seen(&self, event: EventId, earlier: EventId) -> bool {
        match (self.views.get(&event), self.views.get(&earlier)) {
            (Some(own), Some(other)) => own.count(other.strand) >= other.count(other.strand),
            _ => true,
        }
    }

    /// The events that come before this one in replay and are not its ancestors.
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
        Some(self.views.get(&event)?.counts.iter().sum())
    }
}
