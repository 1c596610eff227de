//! Finds out which plan a conversation has taken up, where planlog's own commands cannot know.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::{Duration, Instant};

use planlog_ledger::{Ledger, Target};
use serde::Deserialize;

use super::payload::{Event, Payload, Tool};
use super::shell::{Call, planlog_calls};
use crate::arguments::Cli;

/// How long a fork's first tool call waits for its transcript. A host may be set to keep none.
const TRANSCRIPT_WAIT: Duration = Duration::from_secs(2);

/// Binds the conversation to the plan that a tool call has taken up, if it has taken one up.
pub fn after_tool(payload: &Payload, directory: &Path) {
    let by_tool = |words| Call {
        words,
        directory: payload.argument("dir").unwrap_or_default().into(),
        plan: payload.argument("plan").map(String::from),
    };
    let calls = match payload.tool() {
        Tool::Shell => planlog_calls(&payload.command()),
        Tool::PlanlogWrite => {
            crate::mcp::command_line(&payload.command()).into_iter().map(by_tool).collect()
        }
        // These tools have no command line, and `resume` takes a plan up as they do.
        Tool::PlanlogMove => vec![by_tool(vec!["planlog".into(), "resume".into()])],
        Tool::Edit | Tool::LeavePlanMode | Tool::Other => Vec::new(),
    };
    for call in calls {
        let Ok(Cli { global, command }) = Cli::read(&call.words) else { continue };
        let named = command.new_plan().or(global.plan.as_deref()).or(call.plan.as_deref());
        let target = Target::now(named.and_then(|name| name.parse().ok()));
        let place = directory.join(call.directory).join(global.directory.unwrap_or_default());
        if command.takes_up_plan()
            && let Ok(ledger) = super::open(&place)
            && let Ok(status) = ledger.read_or_use_journals(|| ledger.status(&target))
        {
            ledger.bind(payload.conversation(), &status.name);
        }
    }
}

/// Gives a forked conversation the plan of the one that it was copied from.
///
/// Claude Code does not name that one, and writes the fork's transcript only after it has started.
/// The transcripts lie side by side, each named for its conversation, and a copied message keeps its id.
pub fn follow_fork(ledger: &Ledger, payload: &Payload) {
    if payload.event() == Event::BeforeTool
        && ledger.awaits_parent(payload.conversation())
        && let Some(transcript) = payload.transcript()
    {
        let parent = first_message(&transcript)
            .and_then(|message| bound_conversation_with(ledger, &message, &transcript));
        ledger.adopt_fork(payload.conversation(), parent.as_deref());
    }
}

/// The id of a transcript's first message, which the host may be just about to write.
fn first_message(transcript: &Path) -> Option<String> {
    let started = Instant::now();
    loop {
        let first = message_ids(transcript).next();
        if first.is_some() || started.elapsed() > TRANSCRIPT_WAIT {
            return first;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Of the conversations beside `transcript` that have a plan, the latest that has this message.
fn bound_conversation_with(ledger: &Ledger, message: &str, transcript: &Path) -> Option<String> {
    let mut candidates = Vec::new();
    for entry in fs::read_dir(transcript.parent()?).ok()?.flatten() {
        let path = entry.path();
        if let Some(id) = entry.file_name().to_string_lossy().strip_suffix(".jsonl")
            && ledger.bound_name(id).is_some()
        {
            let changed = entry.metadata().and_then(|file| file.modified()).ok();
            candidates.push((Reverse(changed), id.to_owned(), path));
        }
    }
    candidates.sort();
    let has_message = |path: &Path| message_ids(path).any(|id| id == message);
    candidates.into_iter().find(|(_, _, path)| has_message(path)).map(|(_, id, _)| id)
}

/// The ids of a transcript's messages. A file that cannot be read has none.
fn message_ids(transcript: &Path) -> impl Iterator<Item = String> + use<> {
    #[derive(Deserialize)]
    struct Message {
        uuid: String,
    }
    let files = File::open(transcript).into_iter();
    let lines = files.flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
    lines.filter_map(|line| Some(serde_json::from_slice::<Message>(&line).ok()?.uuid))
}
