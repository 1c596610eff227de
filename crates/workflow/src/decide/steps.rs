//! Taking a role's reply, or its failure to give one.

use super::lifecycle::movable;
use super::{findings, refuse};
use crate::event::Action;
use crate::model::{Documents, Purpose, ReplyForm, Turn, Vote};
use crate::refusal::Code;
use crate::seam::{Decided, Expected, Facts, Reply, Step, Submission};
use crate::state::Plan;
use crate::words::list;

/// The step that `role` means, or the first that is due.
pub fn due_step(plan: &Plan, role: Option<&str>, teams: bool) -> Decided<Step> {
    movable(plan, false)?;
    let due = plan.position.steps(teams);
    let untriaged =
        plan.position.stage().is_some_and(|stage| stage.def.purpose == Purpose::Describe)
            && plan.position.triage.is_none();
    match (due.iter().find(|step| role.is_none_or(|role| step.role == role)), role) {
        (Some(step), _) if !untriaged => Ok(step.clone()),
        (None, Some(role)) if !due.is_empty() => {
            let roles = list(due.iter().map(|step| &step.role));
            refuse(
                plan,
                Code::WrongStage,
                format!("no reply from {role} is due, but one from {roles} is"),
            )
        }
        _ => refuse(plan, Code::WrongStage, "no step is waiting for a reply"),
    }
}

pub(super) fn submit(plan: &Plan, facts: &Facts, submission: Submission) -> Decided {
    let Submission { turn, reply, pass, .. } = submission.clone();
    let step = due_step(plan, Some(&turn.role), facts.teams)?;
    let (index, stage) = plan.position.current.zip(plan.position.stage()).expect("a step is due");
    let seen = pass.as_ref().and_then(|pass| pass.inputs.get(&plan.position.spec_file));
    let settled = plan.spec.settled.filter(|_| plan.position.is_specified());
    if reply.is_some() && seen.zip(settled).is_some_and(|(seen, now)| *seen != now.text) {
        let message =
            format!("{} has changed since this step was handed out", plan.position.spec_file);
        return Err(Code::Moved.because(message, "Run `planlog save`, then `planlog run` again."));
    }
    let now = (&stage.def.key, stage.pass.cause, &step.reply);
    if pass.is_some_and(|pass| (&pass.stage, pass.cause, &pass.reply) != now) {
        return refuse(plan, Code::Moved, "the plan has moved on since this step was handed out");
    }
    if let Some(action) = plan.position.flow.rules().submit(plan, facts, &step, &submission)? {
        return Ok(action);
    }
    let (stage, turn) = (stage.def.key.clone(), Turn { mode: step.mode, ..turn });
    let Some((reply, version)) = reply.zip(turn.reply) else {
        return Ok(Action::StepFailed { stage, turn });
    };
    if reply.form != ReplyForm::Json && reply.findings.is_empty() {
        return refuse(plan, Code::Invalid, "the reply is empty");
    }
    Ok(match &step.reply {
        Expected::Notes => Action::Replied { stage, turn, documents: Documents::new() },
        Expected::Document(name) => {
            Action::Replied { stage, turn, documents: Documents::from([(name.clone(), version)]) }
        }
        Expected::Vote(_) if turn.vote.is_none() => {
            let hint = "It needs a line `Verdict: APPROVE`, `Verdict: ADVISE` or `Verdict: BLOCK`.";
            return Err(
                Code::Invalid.because(format!("the reply of {} gives no verdict", turn.role), hint)
            );
        }
        Expected::Findings(_) | Expected::Vote(_) => {
            let Reply { form, ruling, mut findings, problem, alarming } = reply;
            // The prose of a bare approval is no finding.
            findings.retain(|_| form != ReplyForm::Fallback || turn.vote != Some(Vote::Approve));
            let review =
                Box::new(findings::review(plan, Some(index), findings, form.into(), alarming));
            Action::Verdict { form, ruling, problem, reply: version, review, turn: Some(turn) }
        }
    })
}
