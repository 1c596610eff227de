//! `hook`: answers an agent host's events. Printing nothing lets a call through.

mod shell;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use planlog_ledger::workflow::{Code, Refusal, Writes, list, list_some};
use planlog_ledger::{Error, Ledger, Result, Target, variable};
use planlog_workers::WORKER_VARIABLE;
use serde::Deserialize;
use serde_json::{Value, json};

use self::shell::planlog_commands;
use crate::arguments::{Cli, command_name};
use crate::commands::McpAccess;
use crate::context::Context;
use crate::hints;
use crate::views::next::Step;

const WARNINGS_IN_BRIEF: usize = 3;
/// After this the journals are read instead, so that the answer comes well inside any timeout.
const LOCK_WAIT: Duration = Duration::from_millis(250);
const INPUT_WAIT: Duration = Duration::from_secs(5);
const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
}

#[derive(Deserialize)]
struct Payload {
    hook_event_name: String,
    #[serde(default)]
    session_id: String,
    cwd: Option<PathBuf>,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
}

enum Reply {
    Context(String),
    Deny(String),
    Ask(String),
}

pub fn answer(context: &mut Context, host: Host) -> Result<()> {
    let Some(payload) = read_payload()?.filter(|_| variable(WORKER_VARIABLE).is_none()) else {
        return Ok(());
    };
    // The payload's directory follows the agent into a worktree; the hook's own does not.
    let directory =
        payload.cwd.clone().filter(|cwd| cwd.is_dir()).unwrap_or(context.ledger.checkout().into());
    let reply = Ledger::at(&directory).and_then(|mut ledger| {
        ledger.set_lock_wait(LOCK_WAIT);
        ledger.keep_advice_for_later();
        if ledger.has_plans() { consider(&ledger, &payload, directory) } else { Ok(None) }
    });
    // A host takes status 2 as an order to block, and goes on after status 1.
    let Some(reply) = reply
        .map_err(|error| Error::from(Refusal { code: Code::Invalid, ..hints::explain(&error) }))?
    else {
        return Ok(());
    };
    let event = &payload.hook_event_name;
    let deny = |reason: &str| match host {
        Host::Gemini => json!({ "decision": "deny", "reason": reason }),
        Host::Claude | Host::Codex => permission(event, "deny", reason),
    };
    context.screen.json(&match reply {
        Reply::Context(text) => {
            json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
        }
        Reply::Ask(reason) if host == Host::Claude => permission(event, "ask", &reason),
        Reply::Ask(reason) => deny(&format!(
            "{reason} Use planlog's `answer` tool, which asks them, or let them run the command."
        )),
        Reply::Deny(reason) => deny(&reason),
    });
    Ok(())
}

/// Ends a hook that could not even start, without blocking the agent.
pub fn fail(error: &Error) -> ExitCode {
    let _ = writeln!(io::stderr(), "planlog hook: {error}");
    ExitCode::FAILURE
}

fn permission(event: &str, decision: &str, reason: &str) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason } })
}

/// The first JSON value on standard input. A host may leave the stream open after it.
fn read_payload() -> Result<Option<Payload>> {
    // The watchdog is the other thread, so that a busy machine need not schedule it first.
    let (_reading, ended) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if ended.recv_timeout(INPUT_WAIT) == Err(mpsc::RecvTimeoutError::Timeout) {
            std::process::exit(0);
        }
    });
    let mut input = BufReader::new(io::stdin().take(MAX_INPUT_BYTES));
    // A shell on Windows may put a byte-order mark first.
    if input.fill_buf().is_ok_and(|start| start.starts_with("\u{feff}".as_bytes())) {
        input.consume(3);
    }
    let payload = Payload::deserialize(&mut serde_json::Deserializer::from_reader(&mut input)).ok();
    if payload.is_none() && input.get_ref().limit() == 0 {
        let message = "the hook's input is over 64 MiB, so this call was not checked";
        return Err(Error::new(Code::TooLarge, message, "Make the change in smaller parts."));
    }
    Ok(payload)
}

fn consider(ledger: &Ledger, payload: &Payload, directory: PathBuf) -> Result<Option<Reply>> {
    let Payload {
        hook_event_name: event,
        session_id: conversation,
        tool_name: tool,
        tool_input: input,
        ..
    } = payload;
    match (event.as_str(), tool.as_str()) {
        ("SessionStart", _) => {
            let mut text = brief(ledger, conversation)?.unwrap_or_default();
            // The agent must not take a plan that has lost events for the whole of it.
            let notices = ledger.take_notices();
            let warnings =
                notices.iter().map(hints::notice_line).filter(|it| it.starts_with("Warning"));
            for warning in warnings.take(WARNINGS_IN_BRIEF) {
                text += &format!("planlog: {warning}\n");
            }
            Ok(if text.is_empty() { None } else { Some(Reply::Context(text)) })
        }
        ("PreToolUse" | "BeforeTool", "Bash" | "PowerShell" | "run_shell_command") => {
            let reason = "This command answers a planlog gate, which is a person's decision.";
            Ok(answers_a_gate(&text(&input["command"])).then(|| Reply::Ask(reason.into())))
        }
        ("PreToolUse" | "BeforeTool", _) => {
            for path in edited(tool, input) {
                if let Some(reason) = ledger.objection(conversation, &directory.join(path))? {
                    return Ok(Some(Reply::Deny(reason)));
                }
            }
            Ok(None)
        }
        ("PostToolUse", "ExitPlanMode") => Ok(remaining(ledger, conversation)?.map(Reply::Context)),
        // A server keeps the id of the conversation that started it, so its writes bind here.
        ("PostToolUse" | "AfterTool", tool)
            if tool.contains("planlog")
                && ["write", "submit", "answer"].iter().any(|t| tool.ends_with(t)) =>
        {
            // `submit` and `answer` have no command line, and bind as any write does.
            let line =
                if tool.ends_with("write") { text(&input["command"]) } else { "resume".into() };
            let words = crate::mcp::command_line(&line).unwrap_or_default();
            bind(ledger, conversation, &words, input["plan"].as_str());
            Ok(None)
        }
        // Gemini CLI does not tell a shell command which conversation runs it.
        ("AfterTool", "run_shell_command") => {
            for words in planlog_commands(&text(&input["command"])) {
                bind(ledger, conversation, &words, None);
            }
            Ok(None)
        }
        _ => Ok(None),
    }
}

/// Binds a conversation to the plan that a command line wrote, if it is a write.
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

/// The brief of the conversation's own plan, or else of the open one that was active last.
fn brief(ledger: &Ledger, conversation: &str) -> Result<Option<String>> {
    let plans = match ledger.governing(conversation)? {
        Some(own) => vec![own],
        None => ledger.read_or_use_journals(|| ledger.list(None))?,
    };
    let mut open = plans.iter().filter(|plan| !plan.summary.state.is_closed());
    let Some(first) = open.next() else { return Ok(None) };
    let mut text = Step::of(ledger, first)?.brief();
    text += &format!(
        "This repository keeps that plan in planlog. `{}` takes it up.\n",
        first.name.command("resume")
    );
    let others = list_some(open.map(|plan| &plan.name), 10);
    Ok(Some(if others.is_empty() { text } else { format!("{text}Other open plans: {others}.\n") }))
}

/// Leaving the host's plan mode is no approval to implement.
fn remaining(ledger: &Ledger, conversation: &str) -> Result<Option<String>> {
    let Some(status) = ledger.governing(conversation)? else { return Ok(None) };
    let position = &status.summary.position;
    let ahead = position
        .stages
        .iter()
        .skip(position.current.unwrap_or(0))
        .take_while(|stage| stage.def.writes != Writes::Anything);
    let ahead = list(
        ahead
            .filter(|stage| position.is_on_path(&stage.def) && !stage.status.is_done())
            .map(|stage| &stage.def.key),
    );
    let text = format!(
        "Plan mode has ended, but planning has not. Before any implementation, these stages remain: {ahead}.\n"
    );
    let brief = Step::of(ledger, &status)?.brief();
    Ok((!ahead.is_empty() && !position.paused).then(|| text + &brief))
}

/// The files that a tool call would change.
fn edited(tool: &str, input: &Value) -> Vec<String> {
    match tool {
        "Write" | "Edit" | "MultiEdit" | "write_file" | "replace" => {
            Vec::from_iter(input["file_path"].as_str().map(String::from))
        }
        "NotebookEdit" => Vec::from_iter(input["notebook_path"].as_str().map(String::from)),
        "apply_patch" => {
            let heads =
                ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
            let patch = text(input);
            patch
                .lines()
                .filter_map(|line| heads.iter().find_map(|head| line.trim().strip_prefix(head)))
                .map(String::from)
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Every string in a value, a line each. Hosts differ in how they wrap a command or a patch.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields.values().map(text).collect::<Vec<_>>().join("\n"),
        _ => String::new(),
    }
}

fn answers_a_gate(script: &str) -> bool {
    planlog_commands(script).into_iter().any(|words| {
        let wants_help = words
            .iter()
            .take_while(|word| *word != "--")
            .any(|word| word == "--help" || word == "-h");
        !wants_help && command_name(words.into_iter().skip(1)).as_deref() == Some("answer")
    })
}
