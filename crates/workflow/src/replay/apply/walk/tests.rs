//! Compares each step of a walk with a full replay, on seeded random logs.

use planlog_format::{Actor, Chain, Channel, Entry, Envelope, Timestamp, Tip};

use super::*;
use crate::event::{Advance, Created};
use crate::model::{Choice, Purpose, StageDef, TriagePath, Workflow, Writes};
use crate::replay::Timeline;
use crate::seam::Facts;

const STAGES: [&str; 3] = ["one", "two", "three"];

#[test]
fn each_step_equals_a_full_replay_of_its_ancestors() {
    for seed in 0..150 {
        let log = random_log(&mut Dice(seed));
        let mut steps = 0;
        Plan::walk(&log.events, |when, plan, index| {
            let event = &log.events[index];
            let expected = match when {
                When::Before => replay_ancestors(&log.events, event.entry.follows()),
                When::After => replay_ancestors(&log.events, &[event.id()]),
            };
            assert_eq!(Some(plan), expected.as_ref(), "seed {seed}, event {index}");
            steps += 1;
        });
        assert_eq!(steps, 2 * log.events.len() - 1, "seed {seed}");
    }
}

#[test]
fn an_undo_is_replayed_from_the_first_event_that_its_span_takes_back() {
    let mut log = Log::new();
    log.append(&decision(0));
    let first = log.append(&decision(1));
    let second = log.append(&decision(2));
    log.append(&Action::Undone { event: second });
    log.append(&Action::Undone { event: first });
    log.append(&Action::Redone { event: first });
    log.append(&Action::Redone { event: second });
    let third = log.append(&decision(3));
    log.append(&Action::Undone { event: third });

    let mut walk = Walk::new(&log.events);
    assert_eq!(walk.undo_span_starts, HashSet::from([2, 8]));
    for (index, event) in log.events.iter().enumerate() {
        let before = walk.plan_before(index);
        let after = walk.plan_after(index, before).unwrap();
        if revises_history(event) {
            assert_eq!(walk.replay_from_undo_point(index), Plan::replay(&log.events[..=index]));
        }
        walk.keep_for_children(index, after);
    }
}

/// A log with moves, undos, redos and merges, and sometimes a gap.
fn random_log(dice: &mut Dice) -> Log {
    let mut log = Log::new();
    for _ in 0..4 {
        log.act(dice, 7);
        if dice.below(2) == 0 {
            let mut other = log.clone();
            other.act(dice, 3);
            log.act(dice, 3);
            log.add(other.events.into_iter().map(|event| event.entry));
        }
    }
    if dice.below(8) == 0 {
        log.events.remove(1 + dice.below(log.events.len() - 1));
        log.add([]);
    }
    log
}

fn decision(number: usize) -> Action {
    let choice = Choice { topic: number.to_string(), ..Choice::default() };
    Action::Decided { choice, supersedes: None, units: Vec::new() }
}

#[derive(Clone)]
struct Log {
    /// In replay order.
    events: Vec<Event>,
}

impl Log {
    fn new() -> Self {
        let workflow = Workflow {
            name: "test".into(),
            stages: STAGES.map(stage).into(),
            budget: 3,
            root: "plans".parse().unwrap(),
            may_be_advisory: false,
            needs_confidence: None,
            reader: None,
        };
        let mut log = Self { events: Vec::new() };
        log.append(&Action::Created(Box::new(Created::new("test".into(), workflow))));
        log
    }

    fn act(&mut self, dice: &mut Dice, times: usize) {
        for _ in 0..times {
            let action = self.random_action(dice);
            self.append(&action);
        }
    }

    fn random_action(&self, dice: &mut Dice) -> Action {
        let plan = Plan::replay(&self.events).unwrap();
        if plan.position.is_contested() {
            let mut overruled = plan.position.gates[0].raised_by.clone();
            let holds = overruled.remove(dice.below(overruled.len()));
            return Action::Settled { holds, side: String::new(), overruled, reason: None };
        }
        let any_event = self.events[dice.below(self.events.len())].id();
        let any_stage = STAGES[dice.below(STAGES.len())].parse().unwrap();
        match dice.below(24) {
            0..=5 if let Some(event) = self.top_of_stack(true) => Action::Undone { event },
            6..=9 if let Some(event) = self.top_of_stack(false) => Action::Redone { event },
            // No rule would write this, but a log may hold it.
            10 => Action::Undone { event: any_event },
            11..=13 => Action::Rechecked { stage: any_stage },
            14..=16 => {
                let advance = Advance { next: STAGES[2].parse().ok(), ..Advance::default() };
                Action::Skipped {
                    stage: any_stage,
                    reason: String::new(),
                    confidence: None,
                    advance,
                }
            }
            17 => Action::Paused { reason: None },
            18 => Action::Resumed {},
            _ => decision(dice.below(1000)),
        }
    }

    fn top_of_stack(&self, undo: bool) -> Option<EventId> {
        let mut facts = Facts::default();
        Timeline::add_undo_facts(&self.events.iter().collect::<Vec<_>>(), undo, &mut facts);
        facts.undo_target.map(|event| event.id())
    }

    fn append(&mut self, action: &Action) -> EventId {
        let tip = match Plan::replay(&self.events) {
            Some(plan) => plan.position.tip(),
            None => Tip::default(),
        };
        let actor = Actor::Human("ana".into());
        let envelope = Envelope::after(&tip, Timestamp::default(), actor, Channel::Terminal);
        let entry = Entry::encode(&envelope, action).unwrap();
        let id = entry.id();
        self.events.push(entry.into());
        id
    }

    /// Takes in `entries`, and puts all events in replay order.
    fn add(&mut self, entries: impl IntoIterator<Item = Entry>) {
        let all = self.events.drain(..).map(|event| event.entry).chain(entries).collect();
        self.events = Chain::new(all).entries.into_iter().map(Event::from).collect();
    }
}

fn stage(key: &str) -> StageDef {
    StageDef {
        key: key.parse().unwrap(),
        number: key.into(),
        title: key.into(),
        purpose: Purpose::Write,
        paths: vec![TriagePath::Full],
        skippable: true,
        documents: Vec::new(),
        needs_document: false,
        writes: Writes::Anything,
        task: None,
        roles: Vec::new(),
        pool: Vec::new(),
    }
}

/// A linear congruential generator, so that each seed gives the same log everywhere.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}
