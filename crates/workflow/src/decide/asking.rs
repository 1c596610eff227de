//! The gates with which a stage begins, or in which it ends.

use super::{approvals, units};
use crate::event::Action;
use crate::model::{Answer, Gate, GateKind, Purpose};
use crate::seam::{Arrival, Completion, Decided, Pick};
use crate::state::Position;

/// What happens when the plan reaches the stage at `index`. `picks` are the agents that the
/// documents propose.
pub(super) fn on_arrival(position: &Position, index: usize, picks: &[Pick]) -> Arrival {
    let own_rules = position.flow.stage_rules(&position.stages[index].def);
    match own_rules.arrive(position, index, picks) {
        Some(arrival) => arrival,
        None => Arrival::Begin(opening_gates(position, index)),
    }
}

/// The questions that are all there is to an `approve` or a `stop` stage.
fn opening_gates(position: &Position, index: usize) -> Vec<Gate> {
    let def = &position.stages[index].def;
    match def.purpose {
        Purpose::Approve => approvals::gates(position, index),
        Purpose::Stop => {
            let is_last = index + 1 == position.stages.len();
            let go_on = if is_last { Answer::Finish } else { Answer::Continue };
            let gate = Gate::new(GateKind::Stop, [go_on, Answer::Abandon]);
            vec![Gate { stages: vec![def.key.clone()], ..gate }]
        }
        _ => Vec::new(),
    }
}

/// Asks the questions that must be answered before the stage can end, if any are left.
pub(super) fn instead_of_completing(completion: &Completion) -> Decided<Option<Action>> {
    let Completion { plan, facts, index, stage, documents, .. } = *completion;
    let mut gates = if stage.def.purpose == Purpose::Execute {
        units::gates_before_ending(plan, &facts.other_work)?
    } else {
        opening_gates(&plan.position, index)
    };
    // Sign-offs given in different clones meet in a merge, and leave nothing to ask.
    let approvals = &stage.pass.approvals;
    let is_given = |gate: &Gate| approvals.iter().any(|given| given.gate.subject == gate.subject);
    gates.retain(|gate| gate.kind != GateKind::Approval || !is_given(gate));
    if gates.is_empty() {
        return Ok(None);
    }
    let stage = stage.def.key.clone();
    Ok(Some(Action::Asked { stage, documents: documents.clone(), refreshed: None, gates }))
}
