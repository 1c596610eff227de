//! Taking a role's reply, or its failure to give one.

use super::lifecycle::{Movement, current_stage};
use super::{documents, findings, refuse, second_looks};
use crate::event::Action;
use crate::model::{Addressed, Documents, Purpose, ReplyForm, Turn, Vote};
use crate::refusal::Code;
use crate::seam::{Decided, Expected, Facts, Handout, Step, Submission};
use crate::state::{Plan, Stage};
use crate::words::list;

/// The step that is due from `role`, or with no role, the first that is due. `teams` says whether
/// the host has agent teams turned on.
pub fn due_step(plan: &Plan, role: Option<&str>, teams: bool) -> Decided<Step> {
    let position = &plan.position;
    let index = current_stage(plan, Movement::BackOrStay)?;
    let due = position.steps(teams);
    let step = due.iter().find(|step| role.is_none_or(|role| step.role == role));
    let awaits_triage =
        position.stages[index].def.purpose == Purpose::Describe && position.triage.is_none();
    match (step, role) {
        (Some(step), _) if !awaits_triage => Ok(step.clone()),
        (None, Some(role)) if !due.is_empty() => {
            let roles = list(due.iter().map(|step| &step.role));
            let message = format!("no reply from {role} is due, but one from {roles} is");
            refuse(plan, Code::WrongStage, message)
        }
        _ => refuse(plan, Code::WrongStage, "no step is waiting for a reply"),
    }
}

pub(super) fn submit(plan: &Plan, facts: &Facts, submission: Submission) -> Decided {
    let step = due_step(plan, Some(&submission.turn.role), facts.teams)?;
    let stage = plan.position.stage().expect("a step is due");
    if let Some(handout) = &submission.pass {
        // A failure is recorded whatever spec the worker was shown.
        if submission.reply.is_some() {
            check_same_spec(plan, handout)?;
        }
        check_same_step(plan, stage, &step, handout)?;
    }
    match plan.position.flow.rules().submit(plan, facts, &step, &submission)? {
        Some(action) => Ok(action),
        None => end_step(plan, stage, &step, submission),
    }
}

fn check_same_spec(plan: &Plan, handout: &Handout) -> Decided<()> {
    let spec = &plan.position.spec_file;
    if let Some(seen) = handout.inputs.get(spec)
        && let Some(settled) = documents::settled_spec(plan)
        && *seen != settled.text
    {
        let message = format!("{spec} has changed since this step was handed out");
        return Err(Code::Moved.because(message, "Run `planlog save`, then `planlog run` again."));
    }
    Ok(())
}

fn check_same_step(plan: &Plan, stage: &Stage, step: &Step, handout: &Handout) -> Decided<()> {
    if handout.stage != stage.def.key
        || handout.cause != stage.pass.cause
        || handout.reply != step.reply
    {
        return refuse(plan, Code::Moved, "the plan has moved on since this step was handed out");
    }
    Ok(())
}

/// The shared rules for the end of `step`, which is due in the current `stage`.
fn end_step(plan: &Plan, stage: &Stage, step: &Step, submission: Submission) -> Decided {
    let stage = stage.def.key.clone();
    let turn = Turn { mode: step.mode, ..submission.turn };
    let (Some(mut reply), Some(version)) = (submission.reply, turn.reply) else {
        return Ok(Action::StepFailed { stage, turn });
    };
    findings::check_not_empty(plan, &reply)?;
    match &step.reply {
        Expected::Notes => Ok(Action::Replied { stage, turn, documents: Documents::new() }),
        Expected::Document(name) => {
            let documents = Documents::from([(name.clone(), version)]);
            Ok(Action::Replied { stage, turn, documents })
        }
        Expected::Vote(_) if turn.vote.is_none() => {
            let message = format!("the reply of {} gives no verdict", turn.role);
            let hint = "It needs a line `Verdict: APPROVE`, `Verdict: ADVISE` or `Verdict: BLOCK`.";
            Err(Code::Invalid.because(message, hint))
        }
        Expected::Findings(_) | Expected::Vote(_) | Expected::Criteria(_) => {
            // The prose of a bare approval is no finding.
            if reply.form == ReplyForm::Fallback && turn.vote == Some(Vote::Approve) {
                reply.findings.clear();
            }
            // Whatever their severity, these are what the revision is for.
            if turn.vote == Some(Vote::Block) {
                for finding in &mut reply.findings {
                    finding.addressed.get_or_insert(Addressed::NeedsSpecUpdate);
                }
            }
            second_looks::count_silence_as_open(plan, step, &mut reply);
            Ok(findings::record_reply(plan, plan.position.current, reply, version, Some(turn)))
        }
    }
}
