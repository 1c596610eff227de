//! The answers of Shipyard's scripts and protocols.

use planlog_ledger::workflow::{Code, list};
use planlog_ledger::{Notice, Result};
use serde_json::{Value, json};

use crate::hints::{explain, notice_line};
use crate::screen::Screen;

/// What `state-read.sh` prints, failures included. The notices go in the key that Claude Code shows
/// to the person.
pub fn state(read: &Result<String>, notices: &[Notice]) -> Value {
    let mut state = match read {
        Ok(text) => json!({
            "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": text }
        }),
        Err(error) => {
            let refusal = explain(error);
            let message = refusal.message.as_str();
            let (error, details) = message.split_once(": ").unwrap_or((message, message));
            let mut failure =
                json!({ "error": error, "details": details, "recovery": refusal.hint });
            if refusal.code == Code::Damaged {
                failure["exitCode"] = json!(2);
            }
            failure
        }
    };
    if !notices.is_empty() {
        let lines: Vec<_> = notices.iter().map(notice_line).collect();
        state["systemMessage"] = lines.join("\n").into();
    }
    state
}

/// Shows the lines that a script would have printed, if the value has them under `said`. Otherwise
/// shows a line for each field, and for each item of a list.
pub fn text(screen: &mut Screen, value: &Value) {
    if let Some(lines) = value["said"].as_array() {
        for line in lines {
            screen.line(in_words(line));
        }
        return;
    }
    for (key, value) in value.as_object().into_iter().flatten() {
        match value {
            Value::Array(items) if !items.is_empty() => {
                screen.line(format!("{key}:"));
                for item in items {
                    screen.line(format!("  {}", in_words(item)));
                }
            }
            _ => screen.line(format!("{key}: {}", in_words(value))),
        }
    }
}

fn in_words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if !items.is_empty() => {
            items.iter().map(in_words).collect::<Vec<_>>().join(" ")
        }
        Value::Object(fields) if !fields.is_empty() => {
            list(fields.iter().map(|(key, value)| format!("{key}: {}", in_words(value))))
        }
        Value::Null | Value::Array(_) | Value::Object(_) => "none".into(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}
