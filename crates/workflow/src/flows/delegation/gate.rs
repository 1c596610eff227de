//! The gate on a roster, which shows a person who is proposed, why, and who else could be.

use super::roster::{MAX_ROUNDS, not_in_pool};
use crate::model::{Answer, Gate, GateKind, Purpose, StageDef};
use crate::seam::Pick;
use crate::state::{Roster, Stage};
use crate::words::list;

/// The reason that is shown for a member whom no text proposes.
const ADDED: &str = "added by a person";

/// The gate on `members`, as the text that has these `picks` proposes them.
pub(super) fn on_proposal(stage: &Stage, members: Vec<String>, picks: &[Pick]) -> Gate {
    let Roster { added, rounds, .. } = &stage.pass.roster;
    let mut lines = Vec::new();
    let mut unexplained = Vec::new();
    for name in &members {
        if let Some(pick) = picks.iter().find(|pick| pick.name.eq_ignore_ascii_case(name)) {
            lines.push(line(name, &explanation(pick)));
        } else {
            let why = if added.contains(name) { ADDED } else { "kept from the earlier pick" };
            lines.push(line(name, why));
            unexplained.push(name.clone());
        }
    }
    gate(&stage.def, members, unexplained, lines, *rounds)
}

/// The gate that takes the place of `before`, once a person has changed its roster to `members`.
/// Whoever stays keeps their reason.
pub(super) fn on_adjustment(stage: &Stage, before: &Gate, members: Vec<String>) -> Gate {
    let mut lines = Vec::new();
    let mut unexplained = Vec::new();
    for name in &members {
        let is_new = !before.members.contains(name);
        if is_new {
            lines.push(line(name, ADDED));
        } else {
            let start = line(name, "");
            lines.extend(before.summary.iter().find(|line| line.starts_with(&start)).cloned());
        }
        if is_new || before.unasked.contains(name) {
            unexplained.push(name.clone());
        }
    }
    gate(&stage.def, members, unexplained, lines, stage.pass.roster.rounds + 1)
}

fn line(name: &str, why: &str) -> String {
    format!("- {name}: {why}")
}

fn explanation(pick: &Pick) -> String {
    let reason = pick.reason.as_deref().unwrap_or("no reason is given");
    match &pick.question {
        Some(question) => format!("{reason} (question: {question})"),
        None => reason.into(),
    }
}

/// `unexplained` are the members whom no text proposes, `lines` give each member's reason, and
/// `rounds` counts the adjustments so far.
fn gate(
    def: &StageDef,
    members: Vec<String>,
    unexplained: Vec<String>,
    mut lines: Vec<String>,
    rounds: usize,
) -> Gate {
    let mut gate;
    if def.purpose == Purpose::Team {
        gate = Gate::new(GateKind::Team, [Answer::Approve, Answer::Adjust, Answer::Reject]);
        if let Some(stranger) = members.iter().find(|name| !def.pool.contains(name)) {
            gate.reason = Some(format!("{}.", not_in_pool(def, stranger)));
        }
        if !unexplained.is_empty() {
            lines.push(format!("A question will be written for {}.", list(&unexplained)));
        }
        gate.unasked = unexplained;
    } else {
        gate = Gate::new(GateKind::Reviewers, [Answer::Approve, Answer::Adjust, Answer::Skip]);
        if !def.roles.is_empty() {
            gate.reason = Some(format!("Always reviewing: {}.", list(&def.roles)));
        }
    }
    let others = list(def.pool.iter().filter(|name| !members.contains(name)));
    if rounds >= MAX_ROUNDS {
        gate.options.retain(|option| *option != Answer::Adjust);
    } else if !others.is_empty() {
        lines.push(format!("Not picked: {others}."));
    }
    Gate { stages: vec![def.key.clone()], members, summary: lines, ..gate }
}
