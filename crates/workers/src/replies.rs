//! Reads the answer out of the JSON that Claude Code and Codex print.

use serde::Deserialize;
use serde_json::Value;

use crate::{Answer, mend_lone_surrogates};

/// Why a worker's output holds no answer. The message becomes part of the worker's last words.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoAnswer {
    #[error("")]
    Empty,
    #[error("Its output is not a JSON result.")]
    NotJson(#[source] serde_json::Error),
    /// The worker reported a failure in these words.
    #[error("{0}")]
    Reported(String),
}

/// The result that `claude -p --output-format=json` prints.
#[derive(Deserialize)]
struct ClaudeResult {
    subtype: String,
    is_error: bool,
    result: Option<String>,
    #[serde(default)]
    errors: Vec<String>,
    usage: Option<Tokens>,
}

/// Claude Code prints its result alone or, if the user has verbose output on, in an array of all
/// the session's messages.
fn claude_result(output: &[u8]) -> serde_json::Result<Value> {
    let mut output = output.to_vec();
    mend_lone_surrogates(&mut output);
    Ok(match serde_json::from_slice(&output)? {
        Value::Array(messages) => {
            messages.into_iter().rfind(|message| message["type"] == "result").unwrap_or_default()
        }
        result => result,
    })
}

pub(crate) fn claude_answer(output: &[u8]) -> Result<Answer, NoAnswer> {
    let ClaudeResult { subtype, is_error, result, errors, usage } =
        claude_result(output).and_then(serde_json::from_value).map_err(NoAnswer::NotJson)?;
    match result {
        Some(text) if subtype == "success" && !is_error => {
            Ok(Answer { reply: text.into(), tokens: usage.map(Tokens::total) })
        }
        Some(text) => Err(NoAnswer::Reported(text)),
        None => Err(NoAnswer::Reported(errors.into_iter().next().unwrap_or(subtype))),
    }
}

/// The cost is read apart from the answer, since a run that gave no answer is paid for too.
pub(crate) fn claude_cost_usd(output: &[u8]) -> Option<f64> {
    claude_result(output).ok()?["total_cost_usd"].as_f64()
}

/// The lines of `codex exec --json` that matter here.
#[derive(Deserialize)]
#[serde(tag = "type")]
enum CodexLine {
    #[serde(rename = "item.completed")]
    Item { item: CodexItem },
    #[serde(rename = "turn.completed")]
    Completed { usage: Option<Tokens> },
    #[serde(rename = "turn.failed")]
    Failed { error: CodexError },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum CodexItem {
    AgentMessage { text: String },
}

#[derive(Deserialize)]
struct CodexError {
    message: String,
}

/// The reply is the agent's last message. Lines of other kinds are skipped.
pub(crate) fn codex_answer(output: &[u8]) -> Result<Answer, NoAnswer> {
    let mut answer = Answer::default();
    for line in output.split(|&byte| byte == b'\n') {
        let Ok(line) = serde_json::from_slice(line) else { continue };
        match line {
            CodexLine::Item { item: CodexItem::AgentMessage { text } } => {
                answer.reply = text.into();
            }
            CodexLine::Completed { usage } => answer.tokens = usage.map(Tokens::total),
            CodexLine::Failed { error } => return Err(NoAnswer::Reported(error.message)),
        }
    }
    Ok(answer)
}

#[derive(Deserialize)]
struct Tokens {
    #[serde(rename = "input_tokens")]
    input: u64,
    #[serde(rename = "output_tokens")]
    output: u64,
    /// Claude Code counts cached tokens apart from `input`, and they are most of a prompt.
    #[serde(default, rename = "cache_creation_input_tokens")]
    written_to_cache: u64,
    #[serde(default, rename = "cache_read_input_tokens")]
    read_from_cache: u64,
}

impl Tokens {
    fn total(self) -> u64 {
        let cached = self.written_to_cache.saturating_add(self.read_from_cache);
        self.input.saturating_add(self.output).saturating_add(cached)
    }
}
