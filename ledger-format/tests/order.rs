//! Properties of replay order, over seeded histories with branches, merges and missing events.

use std::collections::{HashMap, HashSet};

use planlog_format::{
    Actor, Chain, Channel, Entry, Envelope, EventId, Segment, Timestamp, Tip, proven_ancestry,
};
use serde_json::json;

const SEEDS: u64 = 300;

/// Choices that a seed fixes, so that a failure can be repeated.
struct Random(blake3::OutputReader);

impl Random {
    fn new(seed: u64) -> Self {
        Self(blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof())
    }

    fn below(&mut self, limit: usize) -> usize {
        let mut bytes = [0; 2];
        self.0.fill(&mut bytes);
        usize::from(u16::from_le_bytes(bytes)) % limit
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// One plan, all in format 2.
    Plain,
    /// With forks, further first events, and events of format 1.
    Mixed,
}

/// Events in the order in which they were written. Each has one or two recent ones as parents.
fn history(random: &mut Random, shape: Shape) -> Vec<Entry> {
    let is_mixed = shape == Shape::Mixed;
    let mut entries = Vec::new();
    let mut tips: Vec<Tip> = Vec::new();
    for number in 0..2 + random.below(30) {
        let is_first = tips.is_empty() || (is_mixed && random.one_in(20));
        let tip = if is_first { Tip::default() } else { recent_tip(random, &tips) };
        let actor = Actor::Human("example".into());
        let mut envelope = Envelope::after(&tip, Timestamp::default(), actor, Channel::Terminal);
        if is_mixed && random.one_in(5) {
            envelope = Envelope { v: 1, depth: None, plan: None, ..envelope };
        }
        let kind = if is_mixed && random.one_in(12) { "forked" } else { "noted" };
        let entry = Entry::encode(&envelope, &json!({ "type": kind, "data": number })).unwrap();
        tips.push(Tip { depth: tip.depth + 1, ..tip.after(&entry) });
        entries.push(entry);
    }
    entries
}

/// The place after one of the last few events, or after a merge of two of them.
fn recent_tip(random: &mut Random, tips: &[Tip]) -> Tip {
    let recent = &tips[tips.len().saturating_sub(4)..];
    let mut tip = recent[random.below(recent.len())].clone();
    let other = &recent[random.below(recent.len())];
    if *other != tip && random.one_in(3) {
        tip.heads.extend(&other.heads);
        tip.depth = tip.depth.max(other.depth);
        tip.plan = tip.plan.min(other.plan);
    }
    tip
}

/// Half of the time, leaves out some events after the first.
fn with_gaps(random: &mut Random, entries: &[Entry]) -> Vec<Entry> {
    let mut kept = entries.to_vec();
    if random.one_in(2) {
        kept.retain(|entry| *entry == entries[0] || !random.one_in(5));
    }
    kept
}

/// Reads the events from a few segments, over which their lines are shuffled, some of them twice.
fn read_scattered(random: &mut Random, entries: &[Entry]) -> Chain {
    let mut segments = vec![Vec::new(); 1 + random.below(5)];
    for entry in entries {
        let copies = if random.one_in(6) { 2 } else { 1 };
        for _ in 0..copies {
            let index = random.below(segments.len());
            let place = random.below(segments[index].len() + 1);
            segments[index].insert(place, entry.line());
        }
    }
    let texts: Vec<String> = segments.iter().map(|lines| lines.concat()).collect();
    let files: Vec<&[u8]> = texts.iter().map(String::as_bytes).collect();
    Chain::new(Segment::parse_all(&files).into_iter().flat_map(|segment| segment.entries).collect())
}

fn places(chain: &Chain) -> HashMap<EventId, usize> {
    chain.entries.iter().map(Entry::id).zip(0..).collect()
}

#[test]
fn the_order_does_not_depend_on_where_the_lines_are() {
    for seed in 0..SEEDS {
        let random = &mut Random::new(seed);
        let all = history(random, Shape::Mixed);
        let entries = with_gaps(random, &all);
        let as_written = Chain::new(entries.clone());
        assert_eq!(as_written.entries.len() + as_written.orphans.len(), entries.len());
        for _ in 0..3 {
            let scattered = read_scattered(random, &entries);
            assert_eq!(scattered.entries, as_written.entries, "seed {seed}");
            assert_eq!(scattered.orphans, as_written.orphans, "seed {seed}");
        }
    }
}

#[test]
fn every_parent_that_is_here_comes_before_its_child() {
    for seed in 0..SEEDS {
        let random = &mut Random::new(seed);
        let all = history(random, Shape::Mixed);
        let entries = with_gaps(random, &all);
        let here: HashSet<_> = entries.iter().map(Entry::id).collect();
        let chain = read_scattered(random, &entries);
        let places = places(&chain);
        for (place, entry) in chain.entries.iter().enumerate() {
            for parent in entry.parents().iter().filter(|parent| here.contains(parent)) {
                assert!(places[parent] < place, "seed {seed}");
            }
        }
    }
}

#[test]
fn a_gap_costs_no_other_event_and_puts_none_before_its_ancestors() {
    let mut gap_count = 0;
    for seed in 0..SEEDS {
        let random = &mut Random::new(seed);
        let all = history(random, Shape::Plain);
        let entries = with_gaps(random, &all);
        let chain = read_scattered(random, &entries);
        assert_eq!(chain.entries.len(), entries.len(), "seed {seed}");
        let places = places(&chain);
        for (place, entry) in chain.entries.iter().enumerate() {
            gap_count += usize::from(entry.follows_gap());
            for ancestor in proven_ancestry(all.iter(), entry.parents()) {
                assert!(places.get(&ancestor).is_none_or(|&other| other < place), "seed {seed}");
            }
        }
    }
    assert!(gap_count > 0);
}
