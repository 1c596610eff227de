//! From a command to its events: the writer's conditions, the rules, and the envelope.

use planlog_documents::decode;
use planlog_format::{Entry, Envelope, Tip};
use planlog_workflow::*;

use super::{Gathered, Transaction};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::folder::check_shareable;
use crate::log::{MIN_ID_DIGITS, Session};
use crate::text::secrets;

const MAX_KEY_BYTES: usize = 200;

impl Transaction<'_> {
    /// The events that a command adds: an amendment that was waiting, and then its own.
    pub fn propose(
        &self,
        plan: &Plan,
        writer: &Writer,
        command: Command,
        gathered: &Gathered,
    ) -> Result<Vec<Event>> {
        let facts = &gathered.facts;
        if let Some(&number) = writer.key.as_ref().and_then(|key| plan.keys.get(key)) {
            return self.retry(number, command).map(|()| Vec::new());
        }
        check_expectation(&plan.position, writer)?;
        for file in &writer.quoted_files {
            check_shareable(self.session().env, self.folder().files.path(), file, writer)?;
        }
        // Documents have been checked already, so only other text can bring a credential in.
        let documents: Vec<_> =
            gathered.blobs.values().filter_map(|bytes| decode(bytes).ok()).collect();
        let accepted: Vec<&str> = documents.iter().map(AsRef::as_ref).collect();
        let (mut events, mut amended) = (Vec::new(), None);
        if let Some(proposal) = amendment(plan, &command, facts) {
            let unkeyed = writer.unkeyed();
            let event =
                make_event(self.session(), &unkeyed, &plan.position.tip(), proposal, &accepted)?;
            amended.insert(plan.clone()).apply(&event);
            events.push(event);
        }
        let plan = amended.as_ref().unwrap_or(plan);
        if let Some(proposal) =
            decide(plan, command, facts).map_err(|refusal| gathered.cause_of(refusal))?
        {
            events.push(make_event(
                self.session(),
                writer,
                &plan.position.tip(),
                proposal,
                &accepted,
            )?);
        }
        if let Some(Err(refusal)) = facts.documents.get(&plan.position.spec_file) {
            self.session().env.notice(format!("Not recorded: {refusal}."));
        }
        Ok(events)
    }

    /// Accepts a command whose key event `number` has, if it is the same command again.
    fn retry(&self, number: usize, command: Command) -> Result<()> {
        let events = self.log().events()?;
        let is_same = Plan::before(events, number - 1)
            .zip(events[number - 1].action())
            .is_some_and(|(plan, action)| is_retry(&plan, command, action));
        if !is_same {
            let message = format!("event {number} has this key, and came from a different command");
            return Err(Error::new(
                Code::Exists,
                message,
                "Run the command again with a new `--key`.",
            ));
        }
        self.session()
            .env
            .notice(format!("Event {number} already has this key, so nothing was added."));
        Ok(())
    }
}

/// Makes an event of a proposal. A credential in it is refused unless `accepted` has it too.
pub(crate) fn make_event(
    session: &Session,
    writer: &Writer,
    tip: &Tip,
    proposal: Proposal,
    accepted: &[&str],
) -> Result<Event> {
    if writer.key.as_ref().is_some_and(|key| key.is_empty() || key.len() > MAX_KEY_BYTES) {
        let message = format!("a key has 1 to {MAX_KEY_BYTES} bytes");
        return Err(Error::new(
            Code::Invalid,
            message,
            "Run the command again with another `--key`.",
        ));
    }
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
    // A regression's reason may quote findings that were let in before; a signature is random.
    let quotes_the_log = matches!(proposal.action, Action::Sealed { .. })
        || proposal.action.answer().is_some_and(|answered| answered.reason.is_none());
    if !writer.not_a_secret && !quotes_the_log {
        secrets::check(entry.json(), accepted, "this command")?;
    }
    // What is applied is what a later replay will read, and never store what it could not.
    let event = Event::from(entry);
    if event.action().is_none() {
        let hint = "Look for JSON that is nested very deeply, or a date that is out of range.";
        return Err(Error::new(Code::Invalid, "this event could not be read back", hint));
    }
    Ok(event)
}

pub(crate) fn check_expectation(position: &Position, writer: &Writer) -> Result<()> {
    let (Position { events, revision, .. }, head) = (position, position.head_token());
    let Some(expected) = &writer.expect else { return Ok(()) };
    if expected.len() < MIN_ID_DIGITS {
        let message = format!("`--expect` takes at least {MIN_ID_DIGITS} digits of the head's id");
        return Err(Error::new(Code::Usage, message, "`planlog status --json` gives the head."));
    }
    if head.to_string().starts_with(&expected.to_lowercase()) {
        return Ok(());
    }
    let message = format!(
        "the plan has moved: it is at event {events} ({}), revision {revision}",
        head.short()
    );
    Err(Error::new(Code::Moved, message, "Read `planlog log` for what happened, then try again."))
}
