//! Stages that end in a question, and not in `complete`.

use super::{Decided, approvals, kiln, refuse, regression, roster, stages, units};
use crate::event::Action;
use crate::model::{Answer, Documents, Gate, GateKind, Purpose, Trigger, Vote};
use crate::refusal::Code;
use crate::seam::Facts;
use crate::state::{Plan, Position, Rerun, Stage};
use crate::words::list;

/// How often a panel's BLOCK sends the plan back before a person must step in.
const MAX_REVISIONS: usize = 2;

/// The gates that open as soon as the plan reaches the stage at `index`.
pub(super) fn on_arrival(position: &Position, index: usize, picks: &[String]) -> Vec<Gate> {
    let def = &position.stages[index].def;
    match def.purpose {
        Purpose::Approve => approvals::gates(position, index),
        Purpose::Reviewers => vec![roster::gate(position, index, roster::proposed(def, picks), 0)],
        Purpose::Stop => {
            let goes_on =
                if index + 1 < position.stages.len() { Answer::Continue } else { Answer::Finish };
            let gate = Gate::new(GateKind::Stop, [goes_on, Answer::Abandon]);
            vec![Gate { stages: vec![def.key.clone()], ..gate }]
        }
        _ => Vec::new(),
    }
}

/// What `complete` does at the stage at `index` instead of completing it, if anything.
pub(super) fn instead_of_completing(
    plan: &Plan,
    facts: &Facts,
    index: usize,
    documents: &Documents,
) -> Decided<Option<Action>> {
    let position = &plan.position;
    let Stage { def, pass, .. } = &position.stages[index];
    let mut gates = match def.purpose {
        Purpose::Team | Purpose::Reviewers => {
            vec![roster::gate(position, index, members(plan, facts, index)?, pass.roster.rounds)]
        }
        Purpose::Panel => match blockers(plan, index)? {
            blockers if blockers.is_empty() => Vec::new(),
            blockers => return Ok(Some(blocked(position, index, blockers))),
        },
        Purpose::Execute => units::wrap_up(plan, &facts.other_work)?,
        purpose if purpose.is_dual_plan() => {
            return kiln::instead_of_completing(plan, facts, index, documents);
        }
        _ => on_arrival(position, index, &[]),
    };
    // Sign-offs given in different clones meet in a merge, and leave nothing to ask.
    let is_given = |gate: &Gate| pass.approvals.iter().any(|it| it.gate.subject == gate.subject);
    gates.retain(|gate| gate.kind != GateKind::Approval || !is_given(gate));
    let refreshed = (pass.roster.rerun == Rerun::Due).then_some(pass.roster.last_change);
    let (stage, documents) = (def.key.clone(), documents.clone());
    Ok((!gates.is_empty()).then_some(Action::Asked { stage, documents, refreshed, gates }))
}

/// The roster to put up for approval.
fn members(plan: &Plan, facts: &Facts, index: usize) -> Decided<Vec<String>> {
    let stage = &plan.position.stages[index];
    let (def, is_rerun) = (&stage.def, stage.pass.roster.rerun == Rerun::Due);
    if def.purpose == Purpose::Reviewers {
        return match stage.pass.turns.iter().rfind(|turn| turn.reply.is_some()) {
            _ if !is_rerun => {
                let spec = facts.draft(plan.position.spec_file.as_str());
                Ok(roster::proposed(def, spec.map_or(&[], |draft| &draft.picks)))
            }
            Some(turn) => Ok(roster::refreshed(stage, &turn.picks)),
            None => refuse(plan, Code::NotReady, "the reviewers have not been picked afresh yet"),
        };
    }
    let Some(name) = def.documents.get(usize::from(is_rerun)) else {
        return refuse(plan, Code::Invalid, format!("{} has no document for a team", def.key));
    };
    let picks = &stages::needed(facts, name.as_str(), &def.key)?.picks;
    let members =
        if is_rerun { roster::refreshed(stage, picks) } else { roster::proposed(def, picks) };
    if members.is_empty() {
        let hint =
            "Give each specialist a line `- **Agent**: NAME`; `planlog roster` lists the names.";
        return Err(Code::NotReady.because(format!("{name} names nobody to consult"), hint));
    }
    Ok(members)
}

/// The reviewers who ruled BLOCK, once all have ruled.
fn blockers(plan: &Plan, index: usize) -> Decided<Vec<String>> {
    let due = list(plan.position.steps(false).into_iter().map(|step| step.role));
    if !due.is_empty() {
        return refuse(plan, Code::NotReady, format!("a verdict is still due from {due}"));
    }
    let turns = plan.position.stages[index].pass.turns.iter();
    Ok(turns.filter(|turn| turn.vote == Some(Vote::Block)).map(|turn| turn.role.clone()).collect())
}

fn blocked(position: &Position, index: usize, blockers: Vec<String>) -> Action {
    let (stage, source) = (position.stages[index].def.key.clone(), position.source_of(index));
    let earlier = position.regression_log.iter().filter(|r| r.trigger == Trigger::Blocked.as_str());
    if let Some(source) = source.filter(|_| earlier.count() < MAX_REVISIONS) {
        let reason = format!("{} ruled BLOCK", list(blockers));
        return Action::Regressed(regression::revise(
            position,
            index,
            source,
            Trigger::Blocked,
            reason,
        ));
    }
    let options = [Answer::Override, Answer::Direct, Answer::Restart, Answer::Abandon];
    let gate = Gate {
        stages: vec![stage.clone()],
        target: source.map(|source| position.stages[source].def.key.clone()),
        members: blockers,
        ..Gate::new(GateKind::Impasse, options)
    };
    Action::Asked { stage, documents: Documents::new(), refreshed: None, gates: vec![gate] }
}
