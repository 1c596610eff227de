//! Turns a command into events: checks the writer's conditions, asks the rules, and puts each
//! decision in an envelope.

use std::borrow::Cow;

use planlog_documents::decode;
use planlog_format::{Entry, Envelope, Tip};
use planlog_workflow::{
    Action, Code, Command, Event, Plan, Position, Proposal, decide, edits, is_retry,
};

use super::{Gathered, Transaction};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::folder::check_shareable;
use crate::log::{MIN_ID_DIGITS, Session};
use crate::text::secrets;

const MAX_KEY_BYTES: usize = 200;

impl Transaction<'_> {
    /// The events that a command adds. If the spec has edits that must be recorded, those
    /// come before the command's own event. Nothing is stored yet.
    pub fn propose(
        &self,
        plan: &Plan,
        writer: &Writer,
        command: Command,
        gathered: &Gathered,
    ) -> Result<Vec<Event>> {
        if let Some(number) = keyed_event_number(plan, writer) {
            self.check_retry(number, command)?;
            return Ok(Vec::new());
        }
        let session = self.session();
        check_expectation(&plan.position, writer)?;
        for file in &writer.quoted_files {
            check_shareable(session.env, self.folder().files.path(), file, writer)?;
        }
        // Documents have been checked already, so only other text can bring a credential in.
        let documents: Vec<_> =
            gathered.blobs.values().filter_map(|bytes| decode(bytes).ok()).collect();
        let accepted: Vec<&str> = documents.iter().map(AsRef::as_ref).collect();

        let facts = &gathered.facts;
        let mut events = Vec::new();
        let mut plan = Cow::Borrowed(plan);
        for proposal in edits(&plan, &command, facts) {
            let tip = plan.position.tip();
            let event = make_event(session, &writer.unkeyed(), &tip, proposal, &accepted)?;
            plan.to_mut().apply(&event);
            events.push(event);
        }
        let decided =
            decide(&plan, command, facts).map_err(|refusal| gathered.cause_of(refusal))?;
        if let Some(mut proposal) = decided {
            // A decision that comes with an amendment is the reason for that amendment.
            let amends = |event: &&Event| event.action().is_some_and(|edit| edit.spec().is_some());
            if let Action::Decided { .. } = proposal.action
                && let Some(amendment) = events.iter().find(amends)
            {
                proposal.causes.push(amendment.id());
                proposal.causes.sort();
            }
            events.push(make_event(session, writer, &plan.position.tip(), proposal, &accepted)?);
        }
        if let Some(Err(refusal)) = facts.documents.get(&plan.position.spec_file) {
            session.env.notice(format!("Not recorded: {refusal}."));
        }
        Ok(events)
    }

    /// For a command whose key event `number` already has. Refuses the command unless it is the one
    /// that made that event.
    fn check_retry(&self, number: usize, command: Command) -> Result<()> {
        let events = self.log().events()?;
        let index = number - 1;
        if let Some(plan_before) = Plan::before(events, index)
            && let Some((envelope, action)) = events[index].known()
            && is_retry(&plan_before, command, action, &envelope.actor)
        {
            let notice = format!("Event {number} already has this key, so nothing was added.");
            self.session().env.notice(notice);
            return Ok(());
        }
        let message = format!("event {number} has this key, and came from a different command");
        Err(Error::new(Code::Exists, message, "Run the command again with a new `--key`."))
    }
}

/// Makes the event that follows `tip` and carries `proposal`. A credential in the event is refused,
/// unless one of the `accepted` texts holds it too.
pub(crate) fn make_event(
    session: &Session,
    writer: &Writer,
    tip: &Tip,
    proposal: Proposal,
    accepted: &[&str],
) -> Result<Event> {
    check_key(writer)?;
    let (actor, user) = session.identify(writer)?;
    let envelope = Envelope {
        user,
        key: writer.key.clone(),
        causes: proposal.causes,
        ..Envelope::after(tip, session.env.now(), actor, writer.channel)
    };
    let entry = Entry::encode(&envelope, &proposal.action).map_err(|error| {
        let hint =
            "Record it in smaller parts, or put long text in a document and run `planlog save`.";
        Error::new(Code::TooLarge, error.to_string(), hint)
    })?;
    if !writer.not_a_secret && may_bring_credential(&proposal.action) {
        secrets::check(entry.json(), accepted, "this command")?;
    }
    // The event is decoded from its own bytes, so that nothing is stored which a replay could not read.
    let event = Event::from(entry);
    if event.action().is_none() {
        let hint = "Look for JSON that is nested very deeply, or a date that is out of range.";
        return Err(Error::new(Code::Invalid, "this event could not be read back", hint));
    }
    Ok(event)
}

/// Whether `action` has to be searched for credentials. A seal's random signature may look like a
/// token, and an answer that gives no reason quotes only findings that were let in before.
fn may_bring_credential(action: &Action) -> bool {
    let is_seal = matches!(action, Action::Sealed { .. });
    let only_quotes_the_log = action.answer().is_some_and(|answer| answer.reason.is_none());
    !is_seal && !only_quotes_the_log
}

/// The number, from 1, of the event that already has the writer's key.
pub(super) fn keyed_event_number(plan: &Plan, writer: &Writer) -> Option<usize> {
    plan.keys.get(writer.key.as_ref()?).copied()
}

fn check_key(writer: &Writer) -> Result<()> {
    if writer.key.as_ref().is_some_and(|key| key.is_empty() || key.len() > MAX_KEY_BYTES) {
        let message = format!("a key has 1 to {MAX_KEY_BYTES} bytes");
        let hint = "Run the command again with another `--key`.";
        return Err(Error::new(Code::Invalid, message, hint));
    }
    Ok(())
}

/// Refuses a write whose writer expects the plan to have another head than it has.
pub(crate) fn check_expectation(position: &Position, writer: &Writer) -> Result<()> {
    let Some(expected) = &writer.expect else { return Ok(()) };
    if expected.len() < MIN_ID_DIGITS {
        let message = format!("`--expect` takes at least {MIN_ID_DIGITS} digits of the head's id");
        return Err(Error::new(Code::Usage, message, "`planlog status --json` gives the head."));
    }
    let head = position.head_token();
    if head.to_string().starts_with(&expected.to_lowercase()) {
        return Ok(());
    }
    let Position { events, revision, .. } = position;
    let message = format!(
        "the plan has moved: it is at event {events} ({}), revision {revision}",
        head.short()
    );
    Err(Error::new(Code::Moved, message, "Read `planlog log` for what happened, then try again."))
}
