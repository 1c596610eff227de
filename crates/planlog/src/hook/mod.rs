//! `hook`: answers an agent host's events. Printing nothing lets a call through.

mod capture;
mod payload;
mod shell;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use planlog_ledger::workflow::{Code, Refusal, Writes, list, list_some};
use planlog_ledger::{Error, Ledger, Result, Target, Writer, variable};
use planlog_workers::WORKER_VARIABLE;
use serde_json::{Value, json};

use self::payload::Payload;
use self::shell::planlog_commands;
use crate::arguments::{Cli, command_name};
use crate::commands::McpAccess;
use crate::context::Context;
use crate::hints;
use crate::views::merged;
use crate::views::next::Guidance;

const WARNINGS_IN_BRIEF: usize = 3;
/// After this the journals are read instead, so that the answer comes well inside any timeout.
const LOCK_WAIT: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
}

impl Host {
    /// What events call the host's agent.
    fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }
}

enum Reply {
    /// Adds this text to what the agent knows.
    Context(String),
    /// Shows the person one text, and perhaps adds another to what the agent knows.
    News { person: String, agent: Option<String> },
    /// Stops the tool call, for this reason.
    Deny(String),
    /// Lets the person decide whether the tool call goes ahead.
    Ask(String),
}

/// Reads an event from standard input, and replies in the form that `host` expects.
pub fn answer(context: &mut Context, host: Host) -> Result<()> {
    let Some(payload) = Payload::read()? else { return Ok(()) };
    // Hooks do nothing inside a worker that `run` has started.
    if variable(WORKER_VARIABLE).is_some() {
        return Ok(());
    }
    // The payload's directory follows the agent into a worktree; the hook's own does not.
    let directory = match &payload.cwd {
        Some(cwd) if cwd.is_dir() => cwd.clone(),
        _ => context.ledger.checkout().into(),
    };
    let reply = match capture::record(&payload, host, &directory, context) {
        Some(news) => Ok(Some(news)),
        None => reply_to(&payload, &directory, context),
    };
    match reply {
        Ok(Some(reply)) => context.screen.json(&reply.into_json(host, &payload.hook_event_name)),
        Ok(None) => {}
        // A host takes status 2 as an order to block, and goes on after status 1, which this code gives.
        Err(error) => return Err(Refusal { code: Code::Invalid, ..hints::explain(&error) }.into()),
    }
    Ok(())
}

/// Ends a hook that could not even start, without blocking the agent.
pub fn fail(error: &Error) -> ExitCode {
    let _ = writeln!(io::stderr(), "planlog hook: {error}");
    ExitCode::FAILURE
}

impl Reply {
    fn into_json(self, host: Host, event: &str) -> Value {
        match (self, host) {
            (Self::Context(text), _) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
            }
            (Self::News { person, agent }, _) => {
                let context = agent.map(|text| Self::Context(text).into_json(host, event));
                merged(json!({ "systemMessage": person }), context.unwrap_or(json!({})))
            }
            (Self::Deny(reason), Host::Gemini) => json!({ "decision": "deny", "reason": reason }),
            (Self::Deny(reason), Host::Claude | Host::Codex) => permission(event, "deny", &reason),
            (Self::Ask(reason), Host::Claude) => permission(event, "ask", &reason),
            (Self::Ask(reason), Host::Codex | Host::Gemini) => {
                let reason = format!(
                    "{reason} Use planlog's `answer` tool, which asks them, or let them run the command."
                );
                Self::Deny(reason).into_json(host, event)
            }
        }
    }
}

fn permission(event: &str, decision: &str, reason: &str) -> Value {
    json!({
        "hookSpecificOutput": {
            "hookEventName": event,
            "permissionDecision": decision,
            "permissionDecisionReason": reason,
        }
    })
}

fn reply_to(payload: &Payload, directory: &Path, context: &Context) -> Result<Option<Reply>> {
    let mut ledger = Ledger::at(directory)?;
    ledger.set_lock_wait(LOCK_WAIT);
    ledger.keep_advice_for_later();
    if !ledger.has_plans() {
        return Ok(None);
    }
    let conversation = &payload.session_id;
    match (payload.hook_event_name.as_str(), payload.tool_name.as_str()) {
        ("SessionStart", _) => start_conversation(&ledger, conversation, &context.writer()?),
        ("PreToolUse" | "BeforeTool", _) if payload.is_shell() => {
            Ok(guard_gates(&payload.command()))
        }
        ("PreToolUse", _) => match guard_files(&ledger, payload, directory)? {
            Some(denial) => Ok(Some(denial)),
            None => Ok(remind(&ledger, payload, directory)),
        },
        ("BeforeTool", _) => guard_files(&ledger, payload, directory),
        // Gemini CLI takes context only once the tool has run.
        ("AfterTool", "write_file" | "replace") => Ok(remind(&ledger, payload, directory)),
        ("PostToolUse", "ExitPlanMode") => {
            after_plan_mode(&ledger, conversation, &context.writer()?)
        }
        // An MCP server knows only the conversation that started it, so its writes are bound here.
        ("PostToolUse" | "AfterTool", tool) if is_writing_tool(tool) => {
            // `submit` and `answer` have no command line, so any other write stands in for them.
            let line = if tool.ends_with("write") { payload.command() } else { "resume".into() };
            let words = crate::mcp::command_line(&line).unwrap_or_default();
            bind(&ledger, conversation, &words, payload.tool_input["plan"].as_str());
            Ok(None)
        }
        // Gemini CLI does not tell a shell command which conversation runs it.
        ("AfterTool", "run_shell_command") => {
            for words in planlog_commands(&payload.command()) {
                bind(&ledger, conversation, &words, None);
            }
            Ok(None)
        }
        _ => Ok(None),
    }
}

fn start_conversation(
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

/// Asks the person before a shell script answers a gate.
fn guard_gates(script: &str) -> Option<Reply> {
    if !planlog_commands(script).into_iter().any(answers_a_gate) {
        return None;
    }
    Some(Reply::Ask("This command answers a planlog gate, which is a person's decision.".into()))
}

fn answers_a_gate(words: Vec<String>) -> bool {
    let mut options = words.iter().take_while(|word| *word != "--");
    let wants_help = options.any(|word| word == "--help" || word == "-h");
    !wants_help && command_name(words.into_iter().skip(1)).as_deref() == Some("answer")
}

/// Denies a tool call that would change a file to which the ledger objects.
fn guard_files(ledger: &Ledger, payload: &Payload, directory: &Path) -> Result<Option<Reply>> {
    for path in payload.edited_files() {
        if let Some(reason) = ledger.objection(&payload.session_id, &directory.join(path))? {
            return Ok(Some(Reply::Deny(reason)));
        }
    }
    Ok(None)
}

/// Says what earlier plans learnt about the files that a tool call edits. That is only a help, so it
/// is left for the next edit if the store is busy or cannot be read.
fn remind(ledger: &Ledger, payload: &Payload, directory: &Path) -> Option<Reply> {
    let paths: Vec<_> =
        payload.edited_files().into_iter().map(|path| directory.join(path)).collect();
    ledger.reminder(&payload.session_id, &paths).ok()?.map(Reply::Context)
}

/// Names the stages that remain, because leaving the host's plan mode is no approval to implement.
fn after_plan_mode(ledger: &Ledger, conversation: &str, agent: &Writer) -> Result<Option<Reply>> {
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

/// Whether this is a host's name for one of planlog's MCP tools that write.
fn is_writing_tool(tool: &str) -> bool {
    tool.contains("planlog")
        && ["write", "submit", "answer"].iter().any(|name| tool.ends_with(name))
}

/// Binds a conversation to the plan that a command line wrote, if the command is a write.
/// `plan` counts only if the command line names none.
fn bind(ledger: &Ledger, conversation: &str, words: &[String], plan: Option<&str>) {
    let Ok(Cli { global, command }) = Cli::read(words) else { return };
    let named = command.new_plan().or(global.plan.as_deref()).or(plan);
    let target = Target::now(named.and_then(|name| name.parse().ok()));
    if matches!(command.mcp_access(), McpAccess::Write | McpAccess::Answer)
        && let Ok(status) = ledger.read_or_use_journals(|| ledger.status(&target))
    {
        ledger.bind(conversation, &status.name);
    }
}
