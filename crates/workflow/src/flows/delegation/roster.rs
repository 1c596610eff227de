//! Who is consulted and who reviews: the two roster gates, and adjustments at them.

use indexmap::IndexSet;

use crate::decide::refuse;
use crate::event::Action;
use crate::model::{
    Adjustment, Answer, Gate, GateKind, Handling, MAX_ROLES, Purpose, StageDef, is_role,
};
use crate::refusal::Code;
use crate::seam::Decided;
use crate::state::{Plan, Position, Rerun, Stage, State};
use crate::words::list;

const MAX_ROUNDS: usize = 2;
/// From this many changes on, the step that proposed the roster is run again.
const LARGE_CHANGE: usize = 3;

/// The gate at the stage at `index`, after `rounds` adjustments.
pub(super) fn gate(position: &Position, index: usize, members: Vec<String>, rounds: usize) -> Gate {
    let def = &position.stages[index].def;
    let (kind, way_out) = match def.purpose {
        Purpose::Team => (GateKind::Team, Answer::Reject),
        _ => (GateKind::Reviewers, Answer::Skip),
    };
    let adjust = (rounds < MAX_ROUNDS).then_some(Answer::Adjust);
    let options = [Answer::Approve].into_iter().chain(adjust).chain([way_out]);
    let reason = match members.iter().find(|name| !def.pool.contains(name)) {
        Some(stranger) if kind == GateKind::Team => Some(format!("{}.", unknown(def, stranger))),
        _ => (kind == GateKind::Reviewers && !def.roles.is_empty())
            .then(|| format!("Always reviewing: {}.", list(&def.roles))),
    };
    Gate { stages: vec![def.key.clone()], members, reason, ..Gate::new(kind, options) }
}

/// A proposal as it may stand at a gate: each name once, and none that is fixed.
pub(super) fn proposed(def: &StageDef, picks: &[String]) -> Vec<String> {
    let known = |pick: &String| def.pool.iter().find(|name| name.eq_ignore_ascii_case(pick));
    let picks = picks.iter().map(|pick| known(pick).unwrap_or(pick));
    let picks: IndexSet<_> =
        picks.filter(|pick| is_role(pick) && !def.roles.contains(pick)).collect();
    picks.into_iter().take(MAX_ROLES).cloned().collect()
}

/// The roster after a re-run that picked `picks`. The person's own changes always hold, and a
/// re-run takes nobody off the team, nor a reviewer whom it was not asked about.
pub(super) fn refreshed(stage: &Stage, picks: &[String]) -> Vec<String> {
    let (def, roster) = (&stage.def, &stage.pass.roster);
    let stays = |name: &&String| {
        def.purpose == Purpose::Team || roster.added.contains(name) || !def.pool.contains(name)
    };
    let kept: Vec<_> = roster.members.iter().filter(stays).cloned().collect();
    let mut picks = proposed(def, picks);
    picks.retain(|name| {
        !roster.removed.contains(name) && (def.pool.contains(name) || roster.members.contains(name))
    });
    proposed(def, &[&kept[..], &picks].concat())
}

/// Nothing, if the roster would stay as it is. That uses no round.
pub(crate) fn adjust_roster(
    plan: &Plan,
    add: &[String],
    remove: &[String],
) -> Decided<Option<Action>> {
    let position = &plan.position;
    let at_gate =
        position.gate().filter(|gate| gate.kind.is_roster() && plan.state() == State::Waiting);
    let Some((index, open)) = position.current.zip(at_gate) else {
        return refuse(
            plan,
            Code::WrongStage,
            "neither the team nor the reviewers are up for approval",
        );
    };
    let (stage, roster) = (&position.stages[index], &position.stages[index].pass.roster);
    if roster.rounds >= MAX_ROUNDS {
        let hint = format!("Run `planlog answer OPTION` with one of: {}.", list(&open.options));
        return Err(Code::BudgetSpent.because("the roster has been adjusted twice already", hint));
    }
    let known = |names: &[String]| {
        names.iter().map(|name| member(stage, name.trim())).collect::<Decided<IndexSet<_>>>()
    };
    let (add, remove) = (known(add)?, known(remove)?);
    let is_in = |name: &&String| roster.members.contains(name);
    let added: Vec<_> = add.difference(&remove).filter(|name| !is_in(name)).cloned().collect();
    let removed: Vec<_> = remove.difference(&add).filter(is_in).cloned().collect();
    let changes = added.len() + removed.len();
    if changes == 0 {
        return Ok(None);
    }
    let staying = roster.members.iter().filter(|name| !removed.contains(name));
    let members: Vec<_> = staying.chain(&added).cloned().collect();
    if members.is_empty() && stage.def.purpose == Purpose::Team {
        let hint = "Add someone in the same command: `planlog roster remove NAME add NAME`.";
        return Err(Code::Invalid.because("that would leave nobody on the team", hint));
    }
    let handling = match (changes >= LARGE_CHANGE, roster.rerun) {
        (false, _) => Handling::Light,
        (true, Rerun::Unused) => Handling::Rerun,
        (true, _) => Handling::Capped,
    };
    let gate = (handling != Handling::Rerun)
        .then(|| self::gate(position, index, members.clone(), roster.rounds + 1));
    let stage = stage.def.key.clone();
    Ok(Some(Action::RosterAdjusted(Box::new(Adjustment {
        stage,
        added,
        removed,
        members,
        handling,
        gate,
    }))))
}

fn member(stage: &Stage, name: &str) -> Decided<String> {
    let def = &stage.def;
    let is_it = |known: &&String| known.eq_ignore_ascii_case(name);
    if let Some(fixed) = def.roles.iter().find(is_it) {
        let hint = format!("The reviewers that can be added or removed: {}.", list(&def.pool));
        return Err(Code::NotAllowed.because(format!("{fixed} is a mandatory reviewer"), hint));
    }
    let candidates =
        || def.pool.iter().chain(&stage.pass.roster.members).chain(&stage.pass.roster.removed);
    candidates().find(is_it).cloned().ok_or_else(|| {
        Code::NotFound.because(unknown(def, name), "`planlog roster` lists the names.")
    })
}

fn unknown(def: &StageDef, name: &str) -> String {
    let likeness = |known: &&String| strsim::jaro_winkler(known, &name.to_lowercase());
    let closest = def.pool.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let closest = closest.map(|known| format!("; the closest is {known}")).unwrap_or_default();
    format!("`{name}` is not in the roster for {}{closest}", def.key)
}

impl Position {
    /// The fixed and the picked members of the roster that a stage of this purpose settled.
    pub(super) fn roster(&self, purpose: Purpose) -> impl Iterator<Item = &String> {
        let stages = self.stages.iter().filter(move |stage| stage.def.purpose == purpose);
        stages.flat_map(|stage| {
            let fixed = stage.def.roles.iter().filter(|_| stage.def.purpose == Purpose::Reviewers);
            fixed.chain(&stage.pass.roster.members)
        })
    }
}
