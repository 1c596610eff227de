//! A dual plan goes on by itself: it takes up artifacts that are on disk, and ends its stages.

use planlog_documents::{decode, is_blank_master_plan};
use planlog_format::BlobHash;
use planlog_render::kiln::debate_log;
use planlog_store::Folder;
use planlog_workflow::kiln::*;
use planlog_workflow::*;

use crate::env::identity::Writer;
use crate::error::Result;
use crate::text::input::lossy_text;
use crate::write::{Delivery, Outcome, Request, Transaction};

/// The worker's name for a reply that was found on disk.
const FOUND: &str = "file";

/// Carries out a request. A dual plan then goes on by itself, and takes `complete` as an order to
/// do so.
pub(super) fn request_and_go_on(
    transaction: &mut Transaction,
    writer: &Writer,
    request: &Request,
) -> Result<Outcome> {
    use Command::*;
    let summary = &transaction.log().summary;
    match request {
        Request::Command(Complete { .. }) if summary.state == State::Active => {
            let unmoved = transaction.request(writer, &Request::Command(Resume))?;
            let outcome = coordinate(transaction, writer, unmoved)?;
            if outcome.events.is_empty() {
                transaction.request(writer, request)
            } else {
                Ok(outcome)
            }
        }
        Request::Submit(_) | Request::Command(Resume | Answer { .. } | Skip { .. } | Reopen) => {
            let outcome = transaction.request(writer, request)?;
            coordinate(transaction, writer, outcome)
        }
        _ => transaction.request(writer, request),
    }
}

/// Takes up artifacts and ends stages, until a role or a person is needed. Each is an event
/// of its own, so an interruption anywhere repeats nothing.
pub(super) fn coordinate(
    transaction: &mut Transaction,
    writer: &Writer,
    mut outcome: Outcome,
) -> Result<Outcome> {
    let writer = Writer { key: None, expect: None, quoted_files: Vec::new(), ..writer.clone() };
    // The operator's own edit is the synthesizer's material, and must not pass for its reply.
    let mut answers = outcome.events.iter().filter_map(|event| event.action()?.answer());
    let save = Request::Command(Command::SAVE);
    let mut first = answers.any(|answered| answered.option == Answer::Edit).then_some(save);
    while outcome.unwritten.is_none() && outcome.plan.state() == State::Active {
        let Some(request) =
            first.take().or_else(|| own_move(&transaction.folder().files, &outcome.plan))
        else {
            break;
        };
        let mut next = transaction.request(&writer, &request)?;
        outcome.events.append(&mut next.events);
        outcome = Outcome { events: outcome.events, retried: outcome.retried, ..next };
    }
    Ok(outcome)
}

fn own_move(files: &Folder, plan: &Plan) -> Option<Request> {
    let (steps, stage) = (plan.position.steps(false), plan.position.stage()?);
    let complete = Command::Complete { stage: None, confidence: None, note: None, carry: None };
    if steps.is_empty() {
        return Some(Request::Command(complete));
    }
    files.read_document(VISION).ok()?.filter(|bytes| !bytes.trim_ascii().is_empty())?;
    let found = steps.into_iter().find_map(|step| {
        let Expected::Document(name) = &step.reply else { return None };
        Some((step.role.clone(), artifact(files, plan, name.as_str())?))
    });
    if let Some((role, bytes)) = found {
        let usage = Some(Usage { worker: FOUND.into(), ..Usage::default() });
        return Some(Request::Submit(Box::new(Delivery {
            role: Some(role),
            reply: Ok(bytes),
            usage,
            pass: None,
        })));
    }
    if stage.def.purpose == Purpose::Debate && artifact(files, plan, RESOLUTION).is_some() {
        return Some(Request::Command(complete));
    }
    let is_overtaken = stage.def.skippable
        && plan.position.revision == 1
        && artifact(files, plan, MASTER_PLAN).is_some();
    let reason = "there is a master plan already".into();
    is_overtaken.then_some(Request::Command(Command::Skip {
        stage: None,
        reason,
        confidence: None,
    }))
}

/// A step's file, if it has been written and the log has not seen it. A report counts only
/// if it has a verdict and is no older than the plan and the vision.
fn artifact(files: &Folder, plan: &Plan, file: &str) -> Option<Vec<u8>> {
    let bytes = files.read_document(file).ok()??;
    let text = decode(&bytes).ok()?;
    let written = |file| files.stamp(file).and_then(|stamp| stamp.modified);
    let is_report = || {
        planlog_documents::stated_vote(&text, Vote::VALIDATOR).is_some()
            && JUDGED.into_iter().all(|judged| written(VALIDATION) >= written(judged))
    };
    let is_known = plan.has_recorded(&bytes)
        || plan.document(file).is_some_and(|known| known.text == BlobHash::of(text.as_bytes()));
    let is_new = !is_known && !is_blank_master_plan(&text) && (file != VALIDATION || is_report());
    is_new.then_some(bytes)
}

/// The log that goes with `reply`, if that resolves a debate in rounds. A resolution that was
/// found on disk has its own.
pub(super) fn debate_log_for(files: &Folder, plan: &Plan, reply: &DocName) -> Option<Vec<u8>> {
    let has_rounds = settings(&plan.position)?.debate_mode == 3;
    if !has_rounds || reply.as_str() != RESOLUTION || artifact(files, plan, RESOLUTION).is_some() {
        return None;
    }
    let earlier = artifact(files, plan, DEBATE_LOG).map(|bytes| lossy_text(&bytes));
    Some(debate_log(&Debate::of(&plan.position), earlier.as_deref()).into())
}
