//! Who is consulted and who reviews: the two rosters, and a person's adjustments to them.

use indexmap::IndexSet;

use super::gate;
use crate::decide::refuse;
use crate::event::Action;
use crate::model::{Adjustment, Gate, Handling, MAX_ROLES, Purpose, StageDef, is_role};
use crate::refusal::Code;
use crate::seam::{Decided, Pick};
use crate::state::{Plan, Position, Rerun, Stage, State};
use crate::words::list;

/// How often a person may adjust the roster at one gate.
pub(super) const MAX_ROUNDS: usize = 2;
/// From this many changes on, the step that proposed the roster is run again.
const LARGE_CHANGE: usize = 3;

/// Adjusts the roster that is up for approval. If the roster would stay as it is, nothing is
/// recorded and no round is used.
pub(crate) fn adjust_roster(
    plan: &Plan,
    add: &[String],
    remove: &[String],
) -> Decided<Option<Action>> {
    let (stage, open_gate) = stage_to_adjust(plan)?;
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
        Some(gate::on_adjustment(stage, open_gate, members.clone()))
    };
    let stage = stage.def.key.clone();
    let adjustment = Adjustment { stage, added, removed, members, handling, gate };
    Ok(Some(Action::RosterAdjusted(Box::new(adjustment))))
}

/// The stage whose roster is up for approval and has a round of adjustment left, and its gate.
fn stage_to_adjust(plan: &Plan) -> Decided<(&Stage, &Gate)> {
    let position = &plan.position;
    let roster_gate = position.gate().filter(|gate| gate.kind.is_roster());
    let (State::Waiting, Some(stage), Some(gate)) = (plan.state(), position.stage(), roster_gate)
    else {
        let message = "neither the team nor the reviewers are up for approval";
        return refuse(plan, Code::WrongStage, message);
    };
    if stage.pass.roster.rounds >= MAX_ROUNDS {
        let hint = format!("Run `planlog answer OPTION` with one of: {}.", list(&gate.options));
        return Err(Code::BudgetSpent.because("the roster has been adjusted twice already", hint));
    }
    Ok((stage, gate))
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
pub(super) fn not_in_pool(def: &StageDef, name: &str) -> String {
    let mut message = format!("`{name}` is not in the roster for {}", def.key);
    let likeness = |known: &&String| strsim::jaro_winkler(known, &name.to_lowercase());
    if let Some(closest) = def.pool.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        message += &format!("; the closest is {closest}");
    }
    message
}

/// `picks` as they may stand at a gate: each valid name once, in the pool's spelling, and without
/// the stage's fixed roles.
pub(super) fn proposed(def: &StageDef, picks: &[Pick]) -> Vec<String> {
    let mut names = IndexSet::new();
    for Pick { name: pick, .. } in picks {
        let name = def.pool.iter().find(|name| name.eq_ignore_ascii_case(pick)).unwrap_or(pick);
        if is_role(name) && !def.roles.contains(name) {
            names.insert(name);
        }
    }
    names.into_iter().take(MAX_ROLES).cloned().collect()
}

/// The reviewers after a re-run that picked `picks`. The person's own changes always hold, and the
/// re-run drops no reviewer whom it was not asked about.
pub(super) fn refreshed_reviewers(stage: &Stage, picks: &[Pick]) -> Vec<String> {
    let def = &stage.def;
    let roster = &stage.pass.roster;
    let stays = |name: &&String| roster.added.contains(name) || !def.pool.contains(name);
    let mut members: IndexSet<_> = roster.members.iter().filter(stays).cloned().collect();
    for name in proposed(def, picks) {
        if def.pool.contains(&name) && !roster.removed.contains(&name) {
            members.insert(name);
        }
    }
    members.into_iter().take(MAX_ROLES).collect()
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
