//! Seeded stories of three branches, each told several times with other ids. No gate, approval or
//! stage may depend on the ids.

use planlog_format::ancestry;
use planlog_workflow::{
    Action, Answer, Command, Event, OpenGate, Plan, Unit, UnitStatus, When, list,
};

use crate::harness::*;

const STORIES: u64 = 20;
const STEPS: usize = 36;
const TELLINGS: u64 = 3;

/// A linear congruential generator, which is random enough to pick commands.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn pick<'a>(&mut self, words: &[&'a str]) -> &'a str {
        words[self.below(words.len())]
    }
}

/// Gives a branch one command, which the rules are free to refuse.
type Act = fn(&mut Branch, &mut Dice, usize);

/// What must be the same in every telling.
fn outcome(branch: &Branch) -> String {
    let plan = &branch.plan;
    let offer = |OpenGate { gate, .. }: &OpenGate| {
        format!("{} at {}", list(&gate.options), list(&gate.stages))
    };
    let offers: Vec<_> = plan.position.gates.iter().map(offer).collect();
    let is_done = |unit: &Unit| plan.unit_status(&unit.id) == UnitStatus::Done;
    let units: Vec<_> = plan.spec.units().iter().map(is_done).collect();
    let place = (branch.stage(), plan.state(), plan.position.regressions);
    format!("{:?}", (place, branch.gates(), offers, branch.approvals(), units))
}

/// Tells one story, and gives the outcome of each step and the history of all branches.
fn tell(base: &Branch, act: Act, seed: u64, salt: u64) -> (Vec<String>, Branch) {
    let mut dice = Dice(seed);
    let mut branches = ["ana", "ben", "cy"].map(|name| base.fork(name, Ids::Salted(salt)));
    let mut outcomes = Vec::new();
    for step in 0..STEPS {
        let (own, from) = (dice.below(3), dice.below(3));
        let other = branches[from].clone();
        let branch = &mut branches[own];
        if dice.below(4) == 0 {
            outcomes.push(format!("{own} merges {from}: {}", outcome(branch.merge(&other))));
            resolve_conflicts(branch, &other, step);
        } else {
            let known = branch.events.len();
            act(branch, &mut dice, step);
            let new = branch.events[known..].iter().filter_map(Event::known);
            let new = new.map(|(envelope, action)| match action {
                Action::Answered(answered) => format!("{} {:?}", answered.option, answered.subject),
                _ => envelope.kind.to_string(),
            });
            outcomes.push(format!("{own} adds [{}]: {}", list(new), outcome(branch)));
        }
    }
    let [mut all, second, third] = branches;
    outcomes.push(outcome(all.merge(&second).merge(&third)));
    (outcomes, all)
}

/// Where two folders differ, the person who merges them writes a text that is new to both.
fn resolve_conflicts(branch: &mut Branch, other: &Branch, step: usize) {
    let notes = |branch: &Branch| branch.files.get("notes.md").map(|draft| draft.version);
    if notes(branch).is_some() && branch.plan.position.heads.len() > 1
        || notes(branch) != notes(other)
    {
        branch.write("notes.md", &format!("Merged at step {step}")).ok(Command::SAVE);
    }
}

fn check(base: &Branch, act: Act, expected_gate: &str) {
    let mut met_the_gate = false;
    for seed in 0..STORIES {
        let (first, history) = tell(base, act, seed, 0);
        met_the_gate |= first.iter().any(|outcome| outcome.contains(expected_gate));
        walk_shows_what_each_author_had(&history.events);
        for salt in 1..TELLINGS {
            let (again, _) = tell(base, act, seed, salt);
            for (step, (one, other)) in first.iter().zip(&again).enumerate() {
                assert_eq!(one, other, "story {seed}, after:\n{}", first[..step].join("\n"));
            }
        }
    }
    assert!(met_the_gate, "no story reached the {expected_gate} gate");
}

fn walk_shows_what_each_author_had(events: &[Event]) {
    Plan::walk(events, |when, plan, index| {
        if when == When::After {
            let seen = ancestry(events.iter().map(|event| &event.entry), &[events[index].id()]);
            let seen: Vec<_> =
                events.iter().filter(|it| seen.contains(&it.id())).cloned().collect();
            assert_eq!(Some(plan), Plan::replay(&seen).as_ref());
        }
    });
}

/// Takes an action and, now and then, takes it back. After a merge, which action is the last does
/// depend on the tie, so nothing older is undone.
fn attempt(branch: &mut Branch, dice: &mut Dice, command: Command) {
    let (head, undoes) = (branch.head(), dice.below(8) == 0);
    if branch.run(command).is_ok() && branch.head() != head && undoes {
        let _ = branch.run(Command::Undo);
    }
}

/// The letters of the sides do follow the ids, so a side is picked by what it did.
fn pick_a_side(branch: &mut Branch) -> bool {
    let Some(open) = branch.plan.position.gates.first().filter(|it| it.gate.kind.is_derived())
    else {
        return false;
    };
    let deed = |index: &usize| {
        let side = &open.sides[*index];
        side.split_once(": ").map_or(side.as_str(), |(_, deed)| deed)
    };
    let index = (0..open.sides.len()).min_by_key(deed).unwrap();
    branch.ok(answer(Answer::SIDES[index].as_str()));
    true
}

#[test]
fn regression_gates_do_not_depend_on_ties() {
    let act: Act = |branch, dice, step| {
        let command = match dice.below(8) {
            0..3 => critical(&format!("finding-{step}")),
            3..6 => answer(dice.pick(&["continue", "continue", "regress", "amend"])),
            6 => skip(),
            _ => complete(),
        };
        if !pick_a_side(branch) {
            attempt(branch, dice, command);
        }
    };
    check(&Branch::at_challenge(gated_units()), act, "regression");
}

#[test]
fn approvals_do_not_depend_on_ties() {
    let act: Act = |branch, dice, _| {
        let command = match dice.below(8) {
            0..2 => complete(),
            2 => {
                branch.write("notes.md", dice.pick(&["Keep", "Delete"])).ok(Command::SAVE);
                return;
            }
            3 => answer("changes"),
            _ => answer_as(dice.pick(&["Design", "Legal"]), "approve"),
        };
        if !pick_a_side(branch) {
            attempt(branch, dice, command);
        }
    };
    check(Branch::before_approval(&["Design", "Legal"]).ok(Command::SAVE), act, "approval");
}

#[test]
fn task_gates_do_not_depend_on_ties() {
    let act: Act = |branch, dice, _| {
        let command = match dice.below(7) {
            0..2 => claim("W1"),
            2..4 => done("W1"),
            _ => answer(dice.pick(&["approve", "changes", "changes", "reject"])),
        };
        if !pick_a_side(branch) {
            attempt(branch, dice, command);
        }
    };
    check(&Branch::at_execute(gated_units()), act, "task");
}
