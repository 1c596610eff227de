//! `hook`: answers an agent host's events. Printing nothing lets a call through.

mod binding;
mod brief;
mod capture;
mod guard;
mod input;
mod payload;
mod reply;
mod shell;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use planlog_ledger::workflow::{Code, Refusal};
use planlog_ledger::{Error, Ledger, Result, variable};
use planlog_workers::WORKER_VARIABLE;
use serde_json::{Value, json};

use self::input::Flaw;
use self::payload::{Event, Payload, Tool};
pub use self::reply::Host;
use self::reply::Reply;
use crate::context::Context;
use crate::hints;

/// After this the journals are read instead, so that the answer comes well inside any timeout.
const LOCK_WAIT: Duration = Duration::from_millis(250);

/// Reads an event from standard input, and replies in the form that its host expects.
pub fn answer(context: &mut Context, host: Host) -> Result<()> {
    let payload = Payload::read();
    // Hooks do nothing inside a worker that `run` has started.
    if variable(WORKER_VARIABLE).is_some() {
        return Ok(());
    }
    let host = host.or_sender_of(&payload);
    let directory = payload.directory().unwrap_or_else(|| context.ledger.checkout().into());
    match reply_to(&payload, host, &directory, context) {
        Ok(reply) => {
            if let Some(output) = host.output(reply, &payload) {
                context.screen.json(&output);
            }
            Ok(())
        }
        Err(error) => {
            context.screen.json(&failure_notice(&error));
            // A host takes status 2 as an order to block, and this code gives status 1.
            Err(Refusal { code: Code::Invalid, ..hints::explain(&error) }.into())
        }
    }
}

/// Ends a hook that could not even start, without blocking the agent.
pub fn fail(error: &Error) -> ExitCode {
    let _ = writeln!(io::stdout(), "{}", failure_notice(error));
    let _ = writeln!(io::stderr(), "planlog hook: {error}");
    ExitCode::FAILURE
}

/// Tells the person of a failure. The installed hooks hide the exit status, and with it the errors.
fn failure_notice(error: &Error) -> Value {
    json!({ "systemMessage": format!("planlog's hook failed, and checked nothing: {error}") })
}

/// The ledger at `directory`, for reads that must not keep the host waiting.
fn open(directory: &Path) -> Result<Ledger> {
    let mut ledger = Ledger::at(directory)?;
    ledger.set_lock_wait(LOCK_WAIT);
    ledger.keep_advice_for_later();
    Ok(ledger)
}

fn reply_to(
    payload: &Payload,
    host: Host,
    directory: &Path,
    context: &Context,
) -> Result<Option<Reply>> {
    if payload.flaw == Some(Flaw::TooLarge) && !payload.is_before_edit() {
        let message = "the hook's input is over 64 MiB";
        return Err(Error::new(Code::TooLarge, message, "Make the call in smaller parts."));
    }
    let ledger = open(directory)?;
    let conversation = payload.conversation();
    binding::follow_fork(&ledger, payload);
    // An MCP server knows only the conversation that started it, and some hosts' shells know none.
    let has_bound_itself = payload.tool() == Tool::Shell && host.names_conversation_to_shell();
    if payload.event() == Event::AfterTool && !has_bound_itself {
        binding::after_tool(payload, directory);
    }
    let reply = match (payload.event(), payload.tool()) {
        (Event::Start, _) if ledger.has_plans() => {
            if payload.is_fork() {
                ledger.note_fork(conversation);
            }
            brief::start_conversation(&ledger, conversation, &context.writer()?)?
        }
        (Event::BeforeTool, Tool::Edit) => guard::judge_edit(&ledger, payload, directory)?,
        (Event::BeforeTool, Tool::Shell) => guard::judge_script(&ledger, payload),
        (Event::Permission, Tool::Edit) if host == Host::Claude => {
            guard::grant_documents(&ledger, payload, directory)?
        }
        (Event::AfterTool | Event::EndOfTurn, _) => {
            capture::record(payload, host, directory, context)
        }
        _ => None,
    };
    if reply.is_some() || !ledger.has_plans() {
        return Ok(reply);
    }
    match (payload.event(), payload.tool()) {
        (event, Tool::Edit) if event == host.event_for_reminders() => {
            // A reminder is only a help, so it is left for the next edit if the store is busy.
            let paths = guard::edited_paths(&ledger, payload, directory);
            Ok(ledger.reminder(conversation, &paths).unwrap_or(None).map(Reply::Context))
        }
        (Event::AfterTool, Tool::LeavePlanMode) => {
            brief::after_plan_mode(&ledger, conversation, &context.writer()?)
        }
        _ => Ok(None),
    }
}
