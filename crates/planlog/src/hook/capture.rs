//! The events at which the hook records something unasked. A failure here never stops the agent.

use std::path::Path;
use std::time::Duration;

use planlog_ledger::capture::{Approval, Capture, Kept};
use planlog_ledger::format::{Actor, Channel};
use planlog_ledger::workflow::count;
use planlog_ledger::{Ledger, Notice, Result, Writer};

use super::guard::edited_paths;
use super::payload::{Event, Payload, Tool};
use super::reply::{Host, Reply};
use crate::context::Context;
use crate::hints;

/// A write cannot fall back on the journals, so it waits longer than a read.
const LOCK_WAIT: Duration = Duration::from_secs(2);

/// Records what the event calls for, and says what the agent and the person should know of that.
pub fn record(payload: &Payload, host: Host, directory: &Path, context: &Context) -> Option<Reply> {
    let is_end_of_turn = payload.event() == Event::EndOfTurn;
    let mut ledger = Ledger::at(directory).ok()?;
    ledger.set_lock_wait(LOCK_WAIT);
    ledger.keep_advice_for_later();
    let agent = Actor::Agent(host.name().into());
    let writer = context.writer().unwrap_or_else(|_| context.base_writer.clone());
    let writer = Writer { channel: Channel::Hook, detected_agent: Some(agent), ..writer };
    let capture = Capture::new(&ledger, payload.conversation(), writer);

    let recorded = if is_end_of_turn {
        capture.after_turn(payload.turn()).map(|()| None)
    } else if payload.tool() == Tool::LeavePlanMode {
        keep_plan(&ledger, &capture, payload, directory)
    } else {
        follow_tool(&ledger, &capture, payload, directory).map(|()| None)
    };
    let failure = match recorded {
        Ok(Some(reply)) => return Some(reply),
        Ok(None) => return warning(&ledger).filter(|_| !is_end_of_turn).map(Reply::Context),
        Err(error) => hints::explain(&error),
    };
    let person = format!("planlog could not record this: {}. {}", failure.message, failure.hint);
    // Any word to the agent at the end of its turn would make it go on.
    Some(Reply::News { agent: (!is_end_of_turn).then(|| person.clone()), person })
}

fn keep_plan(
    ledger: &Ledger,
    capture: &Capture,
    payload: &Payload,
    directory: &Path,
) -> Result<Option<Reply>> {
    let Some((text, copy)) = payload.approved_plan() else { return Ok(None) };
    // The plugin's hooks run in every repository, also in those that have not asked for planlog.
    if !ledger.has_plans() && !planlog_hosts::has_claude_hooks(ledger.checkout()) {
        return Ok(None);
    }
    let copy = copy.map(|path| directory.join(path));
    let approval = Approval { text, copy: copy.as_deref(), turn: payload.turn() };
    Ok(capture.approve(&approval)?.map(|kept| news_of(&kept, copy.as_deref())))
}

fn follow_tool(
    ledger: &Ledger,
    capture: &Capture,
    payload: &Payload,
    directory: &Path,
) -> Result<()> {
    for file in payload.markdown_in_command() {
        capture.follow_list(&directory.join(file), payload.is_planning())?;
    }
    capture.after_edits(&edited_paths(ledger, payload, directory), payload.is_planning())
}

/// The first failure that did not stop the recording.
fn warning(ledger: &Ledger) -> Option<String> {
    let notices = ledger.take_notices();
    let failure = notices.iter().find(|notice| matches!(notice, Notice::Failure(_)))?;
    Some(format!("planlog: {}", hints::notice_line(failure)))
}

fn news_of(kept: &Kept, copy: Option<&Path>) -> Reply {
    let Kept { status, is_new, tasks, has_boxes, is_masked } = kept;
    let (name, list) =
        (&status.name, status.shown_path(status.summary.position.spec_file.as_str()));
    let how = if *is_new { "keeps this plan as" } else { "has this plan already, as" };
    let mut person = format!("planlog {how} {name}, with {}, in {list}.", count(*tasks, "task"));
    if *is_masked {
        person += " What looked like a credential was left out.";
    }
    let way_on = if *tasks == 0 {
        format!("`{}` closes it once the work is done.", name.command("complete"))
    } else if *has_boxes {
        // An edit to Claude Code's own copy needs nobody's leave.
        let file = copy.map_or(list, |copy| copy.display().to_string());
        format!(
            "A box that is ticked in {file} right after its task's edits records the task and its code."
        )
    } else {
        let (done, graph) = (name.command("unit done TASK"), name.command("graph"));
        format!(
            "`{done}` after a task's edits records the task and its code; `{graph}` lists them."
        )
    };
    Reply::News { agent: Some(format!("{person} {way_on}")), person }
}
