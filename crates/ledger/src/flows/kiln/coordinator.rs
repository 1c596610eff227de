//! A dual plan goes on by itself: it takes up artifacts that are on disk, and ends its stages.

use planlog_documents::{decode, is_blank_master_plan};
use planlog_format::BlobHash;
use planlog_render::kiln::debate_log;
use planlog_store::Folder;
use planlog_workflow::kiln::{
    self, DEBATE_LOG, Debate, JUDGED, MASTER_PLAN, RESOLUTION, VALIDATION, VISION,
};
use planlog_workflow::{
    Answer, Command, DocName, Expected, Plan, Purpose, State, Step, Usage, Vote,
};

use crate::env::identity::Writer;
use crate::error::Result;
use crate::text::input::lossy_text;
use crate::write::{Delivery, Outcome, Request, Transaction};

/// The worker that is recorded for a reply that was found on disk.
const FILE_WORKER: &str = "file";
/// Ends the current stage, with nothing said about it.
const COMPLETE: Command =
    Command::Complete { stage: None, confidence: None, note: None, carry: None, reason: None };

/// Carries out a request, and then the moves that it has made possible. A dual plan ends its stages
/// by itself, so `complete` first only asks it to go on, and reaches the rules if it cannot.
pub(super) fn request_and_go_on(
    transaction: &mut Transaction,
    writer: &Writer,
    request: &Request,
) -> Result<Outcome> {
    let is_active = transaction.log().summary.state == State::Active;
    match request {
        Request::Command(Command::Complete { .. }) if is_active => {
            // Resuming an active plan stores nothing, and gives the outcome to go on from.
            let unmoved = transaction.request(writer, &Request::Command(Command::Resume))?;
            let outcome = coordinate(transaction, writer, unmoved)?;
            if outcome.events.is_empty() {
                transaction.request(writer, request)
            } else {
                Ok(outcome)
            }
        }
        Request::Submit(_)
        | Request::SubmitAndComplete(_)
        | Request::Command(
            Command::Resume | Command::Answer { .. } | Command::Skip { .. } | Command::Reopen,
        ) => {
            let outcome = transaction.request(writer, request)?;
            coordinate(transaction, writer, outcome)
        }
        _ => transaction.request(writer, request),
    }
}

/// Takes up artifacts and ends stages, until a role or a person is needed. Each move is an event of
/// its own, so an interruption anywhere repeats nothing. The moves are added to `outcome`.
pub(super) fn coordinate(
    transaction: &mut Transaction,
    writer: &Writer,
    mut outcome: Outcome,
) -> Result<Outcome> {
    let writer = Writer { key: None, expect: None, quoted_files: Vec::new(), ..writer.clone() };
    // After the answer `edit`, the operator's own edit is saved first. It is the synthesizer's
    // material, and must not pass for the synthesizer's reply.
    let mut answers = outcome.events.iter().filter_map(|event| event.action()?.answer());
    let mut must_save = answers.any(|answered| answered.option == Answer::Edit);
    while outcome.unwritten.is_none() && outcome.plan.state() == State::Active {
        let request = if must_save {
            must_save = false;
            Request::Command(Command::SAVE)
        } else if let Some(request) = automatic_move(&transaction.folder().files, &outcome.plan) {
            request
        } else {
            break;
        };
        let mut next = transaction.request(&writer, &request)?;
        outcome.events.append(&mut next.events);
        outcome = Outcome { events: outcome.events, retried: outcome.retried, ..next };
    }
    Ok(outcome)
}

/// The next move that needs neither a role nor a person, if there is one.
fn automatic_move(files: &Folder, plan: &Plan) -> Option<Request> {
    let stage = plan.position.stage()?;
    let steps = plan.position.steps(false);
    if steps.is_empty() {
        return Some(Request::Command(COMPLETE));
    }
    // No file counts as a reply until there is a vision that it could answer.
    let vision = files.read_document(VISION).ok().flatten()?;
    if vision.trim_ascii().is_empty() {
        return None;
    }
    if let Some(delivery) = steps.iter().find_map(|step| reply_on_disk(files, plan, step)) {
        return Some(Request::Submit(Box::new(delivery)));
    }
    if stage.def.purpose == Purpose::Debate && new_artifact(files, plan, RESOLUTION).is_some() {
        return Some(Request::Command(COMPLETE));
    }
    // After going back, a changed master plan may be a mere edit of the one that failed.
    let may_pass_over = plan.position.revision == 1 || kiln::skipped_drafts(&plan.position);
    if stage.def.skippable && may_pass_over && new_artifact(files, plan, MASTER_PLAN).is_some() {
        let reason = "there is a master plan already".into();
        return Some(Request::Command(Command::Skip { stage: None, reason, confidence: None }));
    }
    None
}

/// The step's reply, if its role has written that straight to its file.
fn reply_on_disk(files: &Folder, plan: &Plan, step: &Step) -> Option<Delivery> {
    let Expected::Document(name) = &step.reply else { return None };
    let bytes = new_artifact(files, plan, name.as_str())?;
    Some(Delivery {
        role: Some(step.role.clone()),
        reply: Ok(bytes),
        usage: Some(Usage { worker: FILE_WORKER.into(), ..Usage::default() }),
        pass: None,
    })
}

/// The bytes of a step's file, if it has been written and the log has not seen it.
fn new_artifact(files: &Folder, plan: &Plan, file: &str) -> Option<Vec<u8>> {
    let bytes = files.read_document(file).ok().flatten()?;
    let text = decode(&bytes).ok()?;
    let is_recorded = plan.has_recorded(&bytes)
        || plan.document(file).is_some_and(|known| known.text == BlobHash::of(text.as_bytes()));
    if is_recorded || is_blank_master_plan(&text) {
        return None;
    }
    if file == VALIDATION && !is_current_validation(files, &text) {
        return None;
    }
    Some(bytes)
}

/// A validator's report counts only if it has a verdict, and is no older than the files that it
/// judges.
fn is_current_validation(files: &Folder, text: &str) -> bool {
    let modified = |file| files.stamp(file).and_then(|stamp| stamp.modified);
    planlog_documents::stated_vote(text, Vote::VALIDATOR).is_some()
        && JUDGED.into_iter().all(|judged| modified(VALIDATION) >= modified(judged))
}

/// The debate's log that goes with `reply`, if that reply resolves a debate in rounds. No log is
/// made for a resolution that was found on disk, since its author has written one.
pub(super) fn debate_log_for(files: &Folder, plan: &Plan, reply: &DocName) -> Option<Vec<u8>> {
    let has_rounds = kiln::settings(&plan.position)?.debates_in_rounds();
    if !has_rounds
        || reply.as_str() != RESOLUTION
        || new_artifact(files, plan, RESOLUTION).is_some()
    {
        return None;
    }
    let earlier = new_artifact(files, plan, DEBATE_LOG).map(|bytes| lossy_text(&bytes));
    Some(debate_log(&Debate::of(&plan.position), earlier.as_deref()).into())
}
