//! What an agent is told when its conversation starts, and when it leaves plan mode.

use planlog_ledger::workflow::{Writes, list, list_some};
use planlog_ledger::{Ledger, Result, Writer};

use super::reply::Reply;
use crate::hints;
use crate::views::next::Guidance;

const WARNINGS_IN_BRIEF: usize = 3;

pub fn start_conversation(
    ledger: &Ledger,
    conversation: &str,
    agent: &Writer,
) -> Result<Option<Reply>> {
    let mut text = brief(ledger, conversation, agent)?.unwrap_or_default();
    // The agent must not take a plan that has lost events for the whole plan.
    let notices = ledger.take_notices();
    let warnings =
        notices.iter().map(hints::notice_line).filter(|line| line.starts_with("Warning"));
    for warning in warnings.take(WARNINGS_IN_BRIEF) {
        text += &format!("planlog: {warning}\n");
    }
    Ok(if text.is_empty() { None } else { Some(Reply::Context(text)) })
}

/// The brief of the conversation's own plan, or else of the open plan that was active last.
fn brief(ledger: &Ledger, conversation: &str, agent: &Writer) -> Result<Option<String>> {
    let plans = match ledger.governing(conversation)? {
        Some(own) => vec![own],
        None => ledger.read_or_use_journals(|| ledger.list(None))?,
    };
    let mut open = plans.iter().filter(|plan| !plan.summary.state.is_closed());
    let Some(first) = open.next() else { return Ok(None) };
    let mut text = Guidance::of(ledger, first, agent)?.brief();
    let resume = first.name.command("resume");
    text += &format!("This repository keeps that plan in planlog. `{resume}` takes it up.\n");
    let others = list_some(open.map(|plan| &plan.name), 10);
    if !others.is_empty() {
        text += &format!("Other open plans: {others}.\n");
    }
    Ok(Some(text))
}

/// Names the stages that remain, because leaving the host's plan mode is no approval to implement.
pub fn after_plan_mode(
    ledger: &Ledger,
    conversation: &str,
    agent: &Writer,
) -> Result<Option<Reply>> {
    let Some(status) = ledger.governing(conversation)? else { return Ok(None) };
    let position = &status.summary.position;
    let remaining = position
        .stages
        .iter()
        .skip(position.current.unwrap_or(0))
        .take_while(|stage| stage.def.writes != Writes::Anything)
        .filter(|stage| position.is_on_path(&stage.def) && !stage.status.is_done());
    let remaining = list(remaining.map(|stage| &stage.def.key));
    let brief = Guidance::of(ledger, &status, agent)?.brief();
    if remaining.is_empty() || position.paused {
        return Ok(None);
    }
    Ok(Some(Reply::Context(format!(
        "Plan mode has ended, but planning has not. \
         Before any implementation, these stages remain: {remaining}.\n{brief}"
    ))))
}
