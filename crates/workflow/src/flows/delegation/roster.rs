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

/// How often a person may adjust the roster at one gate.
const MAX_ROUNDS: usize = 2;
/// From this many changes on, the step that proposed the roster is run again.
const LARGE_CHANGE: usize = 3;

/// Adjusts the roster that is up for approval. If the roster would stay as it is, nothing is
/// recorded and no round is used.
pub(crate) fn adjust_roster(
    plan: &Plan,
    add: &[String],
    remove: &[String],
) -> Decided<Option<Action>> {
    let position = &plan.position;
    let index = stage_to_adjust(plan)?;
    let stage = &position.stages[index];
    let roster = &stage.pass.roster;
    let add = adjustable_names(stage, add)?;
    let remove = adjustable_names(stage, remove)?;
    let is_member = |name: &&String| roster.members.contains(name);
    let added: Vec<_> = add.difference(&remove).filter(|name| !is_member(name)).cloned().collect();
    let removed: Vec<_> = remove.difference(&add).filter(is_member).cloned().collect();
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
    let handling = if changes < LARGE_CHANGE {
        Handling::Light
    } else if roster.rerun == Rerun::Unused {
        Handling::Rerun
    } else {
        Handling::Capped
    };
    let gate = if handling == Handling::Rerun {
        None
    } else {
        Some(gate(position, index, members.clone(), roster.rounds + 1))
    };
    let stage = stage.def.key.clone();
    let adjustment = Adjustment { stage, added, removed, members, handling, gate };
    Ok(Some(Action::RosterAdjusted(Box::new(adjustment))))
}

/// The index of the stage whose roster is up for approval and has a round of adjustment left.
fn stage_to_adjust(plan: &Plan) -> Decided<usize> {
    let position = &plan.position;
    let roster_gate = position.gate().filter(|gate| gate.kind.is_roster());
    let (State::Waiting, Some(index), Some(gate)) = (plan.state(), position.current, roster_gate)
    else {
        let message = "neither the team nor the reviewers are up for approval";
        return refuse(plan, Code::WrongStage, message);
    };
    if position.stages[index].pass.roster.rounds >= MAX_ROUNDS {
        let hint = format!("Run `planlog answer OPTION` with one of: {}.", list(&gate.options));
        return Err(Code::BudgetSpent.because("the roster has been adjusted twice already", hint));
    }
    Ok(index)
}

fn adjustable_names(stage: &Stage, typed: &[String]) -> Decided<IndexSet<String>> {
    typed.iter().map(|name| adjustable_name(stage, name.trim())).collect()
}

/// The agent that a person means, in the roster's own spelling. A mandatory reviewer is refused.
fn adjustable_name(stage: &Stage, typed: &str) -> Decided<String> {
    let def = &stage.def;
    let roster = &stage.pass.roster;
    let is_meant = |name: &&String| name.eq_ignore_ascii_case(typed);
    if let Some(fixed) = def.roles.iter().find(is_meant) {
        let hint = format!("The reviewers that can be added or removed: {}.", list(&def.pool));
        return Err(Code::NotAllowed.because(format!("{fixed} is a mandatory reviewer"), hint));
    }
    let mut candidates = def.pool.iter().chain(&roster.members).chain(&roster.removed);
    candidates.find(is_meant).cloned().ok_or_else(|| {
        Code::NotFound.because(not_in_pool(def, typed), "`planlog roster` lists the names.")
    })
}

/// Says that `name` is unknown, and offers the closest name that is known.
fn not_in_pool(def: &StageDef, name: &str) -> String {
    let mut message = format!("`{name}` is not in the roster for {}", def.key);
    let likeness = |known: &&String| strsim::jaro_winkler(known, &name.to_lowercase());
    if let Some(closest) = def.pool.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        message += &format!("; the closest is {closest}");
    }
    message
}

/// The gate on `members` at the stage at `index`, after `rounds` adjustments.
pub(super) fn gate(position: &Position, index: usize, members: Vec<String>, rounds: usize) -> Gate {
    let def = &position.stages[index].def;
    let mut gate;
    if def.purpose == Purpose::Team {
        gate = Gate::new(GateKind::Team, [Answer::Approve, Answer::Adjust, Answer::Reject]);
        if let Some(stranger) = members.iter().find(|name| !def.pool.contains(name)) {
            gate.reason = Some(format!("{}.", not_in_pool(def, stranger)));
        }
    } else {
        gate = Gate::new(GateKind::Reviewers, [Answer::Approve, Answer::Adjust, Answer::Skip]);
        if !def.roles.is_empty() {
            gate.reason = Some(format!("Always reviewing: {}.", list(&def.roles)));
        }
    }
    if rounds >= MAX_ROUNDS {
        gate.options.retain(|option| *option != Answer::Adjust);
    }
    Gate { stages: vec![def.key.clone()], members, ..gate }
}

/// `picks` as they may stand at a gate: each valid name once, in the pool's spelling, and without
/// the stage's fixed roles.
pub(super) fn proposed(def: &StageDef, picks: &[String]) -> Vec<String> {
    let mut names = IndexSet::new();
    for pick in picks {
        let name = def.pool.iter().find(|name| name.eq_ignore_ascii_case(pick)).unwrap_or(pick);
        if is_role(name) && !def.roles.contains(name) {
            names.insert(name);
        }
    }
    names.into_iter().take(MAX_ROLES).cloned().collect()
}

/// The roster after a re-run that picked `picks`. The person's own changes always hold. A re-run
/// takes nobody off the team, and drops no reviewer whom it was not asked about.
pub(super) fn refreshed(stage: &Stage, picks: &[String]) -> Vec<String> {
    let def = &stage.def;
    let roster = &stage.pass.roster;
    let mut members = roster.members.clone();
    if def.purpose != Purpose::Team {
        members.retain(|name| roster.added.contains(name) || !def.pool.contains(name));
    }
    for name in proposed(def, picks) {
        let is_known = def.pool.contains(&name) || roster.members.contains(&name);
        if is_known && !roster.removed.contains(&name) {
            members.push(name);
        }
    }
    proposed(def, &members)
}

impl Position {
    /// The members of the roster that a stage of this purpose settled. The mandatory reviewers
    /// count as members, but the role that writes a team's meta-plan does not.
    pub(super) fn roster(&self, purpose: Purpose) -> impl Iterator<Item = &String> {
        let stages = self.stages.iter().filter(move |stage| stage.def.purpose == purpose);
        stages.flat_map(move |stage| {
            let fixed = if purpose == Purpose::Reviewers { &stage.def.roles[..] } else { &[] };
            fixed.iter().chain(&stage.pass.roster.members)
        })
    }
}
