//! The dual-plan coordinator's rules: replies and failures, and the validation loop.

use planlog_format::BlobHash;

use super::{
    AUTOMATIC_VALIDATIONS, JUDGED, MASTER_PLAN, RESOLUTION, VISION, automatic_replans, is_draft,
    operator, settings,
};
use crate::decide::{documents, refuse, regression, stages};
use crate::event::{Action, Advance};
use crate::model::{
    Answer, DocName, Documents, Failure, Purpose, StageKey, Trigger, Version, Vote,
};
use crate::refusal::Code;
use crate::seam::{Completion, Decided, DocumentFacts, Facts, Submission, WITHOUT_TEAMS};
use crate::state::{Pass, Plan, State};
use crate::words::list;

/// Records a role's reply as the document `name`. An empty reply is that role's failure.
pub(super) fn submit(
    plan: &Plan,
    facts: &Facts,
    name: &DocName,
    submission: &Submission,
) -> Decided {
    let def = &plan.position.stage().expect("a step is due").def;
    let stage = def.key.clone();
    stages::required_document(facts, VISION, &stage)?;
    let mut turn = submission.turn.clone();
    let Some(version) = turn.reply else {
        let reason = "its reply was empty".into();
        turn.failure.get_or_insert(Failure { timed_out: false, reason });
        return Ok(Action::StepFailed { stage, turn });
    };
    let is_validation = def.purpose == Purpose::Validate;
    if is_validation {
        check_validation(plan, facts, &stage, submission)?;
    }
    // What the role worked from is recorded with its reply.
    let mut documents = documents::changed(plan, facts)?;
    documents.retain(|name, _| {
        name.as_str() == VISION || (is_validation && name.as_str() == MASTER_PLAN)
    });
    documents.insert(name.clone(), version);
    documents.extend(submission.companions.clone());
    Ok(Action::Replied { stage, turn, documents })
}

/// Refuses a validator's reply that gives no verdict, or that rules on texts which have changed.
fn check_validation(
    plan: &Plan,
    facts: &Facts,
    stage: &StageKey,
    submission: &Submission,
) -> Decided<()> {
    if !matches!(submission.turn.vote, Some(Vote::Pass | Vote::Warn | Vote::Fail)) {
        let hint = "It needs a line `Verdict: PASS`, `Verdict: WARN` or `Verdict: FAIL`.";
        return Err(Code::Invalid.because("the validator's reply gives no verdict", hint));
    }
    for name in JUDGED {
        let now = stages::required_document(facts, name, stage)?.version.text;
        if let Some(handout) = &submission.pass
            && handout.inputs.get(name).is_some_and(|seen| *seen != now)
        {
            return refuse(plan, Code::Moved, format!("{name} has changed during the validation"));
        }
    }
    Ok(())
}

/// Refuses to skip the drafts, unless a master plan that was written elsewhere takes their place.
/// The synthesizer would otherwise have nothing to work from.
pub(super) fn check_skip(plan: &Plan, facts: &Facts) -> Decided<()> {
    if plan.state() != State::Active || !plan.position.is_in(Purpose::Draft) {
        return Ok(());
    }
    let is_written = facts.document(MASTER_PLAN).is_some_and(|document| !document.blank);
    let changed = documents::changed(plan, facts)?;
    let is_new = changed.get(MASTER_PLAN).is_some_and(|new| !plan.blobs.contains_key(&new.blob));
    if is_written && is_new {
        return Ok(());
    }
    let message = "the drafts cannot be skipped, since the master plan is made from them";
    Err(Code::NotReady.because(message, "Run `planlog next` for the planners' steps."))
}

/// For an audit. A skip does not record the master plan that allowed it, so any new text stands in.
pub(super) fn recall_master_plan_of_skip(facts: &mut Facts) {
    let hash = BlobHash::of(b"a master plan that the event does not name");
    let version = Version { blob: hash, text: hash, private: false };
    facts.documents.insert(DocName::known(MASTER_PLAN), Ok(DocumentFacts::new(version)));
}

/// What `complete` does instead of completing the stage, if anything.
pub(super) fn instead_of_completing(completion: &Completion) -> Decided<Option<Action>> {
    let Completion { plan, facts, index, stage, .. } = *completion;
    check_no_reply_is_due(completion)?;
    let def = &stage.def;
    let missing = list(def.roles.iter().filter(|role| !stage.pass.has_replied(role)));
    let gate = match def.purpose {
        Purpose::Draft | Purpose::Synthesis if !missing.is_empty() => {
            let reason = format!("No plan came from {missing}.");
            operator::blocked_gate(def, reason, &[Answer::Retry, Answer::Abort])
        }
        Purpose::Validate if has_failed_validation(&stage.pass) => {
            if let Some(action) = replan(plan, index) {
                return Ok(Some(action));
            }
            operator::failed_validation_gate(&plan.position, def)
        }
        Purpose::Operator => operator::gate(plan, facts, index),
        _ => return Ok(None),
    };
    Ok(Some(Action::Asked {
        stage: def.key.clone(),
        documents: Documents::new(),
        refreshed: None,
        gates: vec![gate],
    }))
}

fn check_no_reply_is_due(Completion { plan, stage, documents, .. }: &Completion) -> Decided<()> {
    // A resolution that was written elsewhere ends the debate, however far its rounds have come.
    if stage.def.purpose == Purpose::Debate && documents.contains_key(RESOLUTION) {
        return Ok(());
    }
    let due = list(plan.position.steps(WITHOUT_TEAMS).into_iter().map(|step| step.role));
    if !due.is_empty() {
        return refuse(plan, Code::NotReady, format!("a reply is still due from {due}"));
    }
    Ok(())
}

fn has_failed_validation(pass: &Pass) -> bool {
    let last_reply = pass.turns.iter().rfind(|turn| turn.reply.is_some());
    last_reply.is_some_and(|turn| turn.vote == Some(Vote::Fail))
}

/// Sends the plan back to its first stage after the validation at `index` has failed, and discards
/// its drafts. There is no such action once a person must step in.
fn replan(plan: &Plan, index: usize) -> Option<Action> {
    let position = &plan.position;
    let attempt = automatic_replans(position)? + 1;
    if attempt >= AUTOMATIC_VALIDATIONS {
        return None;
    }
    let reason = format!("validation {attempt} of {AUTOMATIC_VALIDATIONS} failed");
    let mut regressed = regression::revise(position, index, 0, Trigger::FailedValidation, reason);
    regressed.invalidated =
        position.stages[1..=index].iter().map(|stage| stage.def.key.clone()).collect();
    regressed.discarded = plan.documents.keys().filter(|name| is_draft(name)).cloned().collect();
    Some(Action::Regressed(regressed))
}

/// Passes over the debate in mode 1, and opens the operator's gate when the plan reaches it.
pub(super) fn adjust_advance(plan: &Plan, facts: &Facts, advance: &mut Advance) {
    let position = &plan.position;
    let Some(next) = advance.next.as_ref().and_then(|key| position.index_of(key)) else { return };
    let def = &position.stages[next].def;
    let has_no_debate = settings(position).is_some_and(|settings| settings.debate_mode == 1);
    if def.purpose == Purpose::Debate && has_no_debate {
        advance.passed.push(def.key.clone());
        advance.because = Some("the debate mode is 1".into());
        advance.next = position.stages.get(next + 1).map(|stage| stage.def.key.clone());
    } else if def.purpose == Purpose::Operator {
        advance.gates = vec![operator::gate(plan, facts, next)];
    }
}
