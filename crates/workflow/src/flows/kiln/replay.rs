//! Keeps a dual plan's record in Kiln's own terms.

use planlog_format::Timestamp;

use super::Milestone::*;
use super::{AUTOMATIC_VALIDATIONS, JUDGED, replans, settings};
use crate::event::Action;
use crate::model::{GateKind, Purpose, StageKey};
use crate::registry::Extension;
use crate::state::Plan;
use crate::words::list;

/// Follows an action that has just been applied.
pub(super) fn apply(plan: &mut Plan, at: Timestamp, action: &Action) {
    let position = &plan.position;
    let (Extension::Kiln(record), Some(settings)) = (&mut plan.extension, settings(position))
    else {
        return;
    };
    let purpose = |key: &StageKey| Some(position.stages[position.index_of(key)?].def.purpose);
    let mut log = |milestone, text: String| record.events.push((at, milestone, text));
    match action {
        Action::Created(_) => log(PlanStart, "Stage 2 planning started.".into()),
        Action::Completed(done) => match purpose(&done.stage) {
            Some(Purpose::Draft) => log(PlanComplete, "Both drafts are in plans/.".into()),
            Some(Purpose::Debate) => {
                log(DebateComplete, format!("Debate ended (mode {}).", settings.debate_mode))
            }
            Some(Purpose::Synthesis) => {
                log(SynthesisComplete, "The master plan is written.".into())
            }
            _ => {}
        },
        Action::Replied { stage, turn, .. } if purpose(stage) == Some(Purpose::Validate) => {
            log(ValidateComplete, format!("Verdict: {}.", list(turn.vote)));
            let judged = JUDGED.into_iter().filter_map(|name| plan.documents.get_key_value(name));
            record.validated =
                judged.map(|(name, (version, _))| (name.clone(), *version)).collect();
        }
        Action::StepFailed { turn, .. } => log(Error, format!("No reply from {}.", turn.role)),
        Action::Answered(answered) => {
            if let Some(phases) = answered.phases {
                log(
                    PlanComplete,
                    format!("Operator approved; phase_total={phases}; handoff to Stage 3."),
                );
                record.approved = Some((at, phases));
            }
        }
        Action::Paused { .. } | Action::Abandoned { .. } => {
            log(Halt, "Planning was stopped before approval.".into())
        }
        Action::Reopened { stage: Some(_) } => record.approved = None,
        _ => {}
    }
    let mut log = |milestone, text: String| record.events.push((at, milestone, text));
    let advance = action.advance();
    if advance.is_some_and(|advance| !advance.passed.is_empty()) {
        log(DebateComplete, "Debate skipped (mode 1).".into());
    }
    let entered = advance
        .and_then(|advance| advance.next.as_ref())
        .or(action.regression().map(|back| &back.to));
    if entered.and_then(purpose) == Some(Purpose::Validate) {
        let attempt = replans(position).map_or("for the operator".into(), |n| {
            format!("attempt {}/{AUTOMATIC_VALIDATIONS}", n + 1)
        });
        log(ValidateStart, format!("Validation started ({attempt})."));
    }
    for gate in action.gates().filter(|gate| gate.kind == GateKind::Blocked) {
        log(Halt, gate.reason.clone().unwrap_or_default());
    }
}

/// A dual plan ends with its approval, so one that is asked again must take up its last stage.
pub(super) fn return_to_operator_gate(plan: &mut Plan, at: Timestamp) {
    let Extension::Kiln(state) = &mut plan.extension else { return };
    let position = &mut plan.position;
    if state.approved.is_some()
        && let Some(open) = position.gates.iter().find(|open| open.gate.kind == GateKind::Operator)
    {
        state.approved = None;
        let index = open.gate.stages.first().and_then(|key| position.index_of(key));
        position.enter(index, Some(at));
    }
}
