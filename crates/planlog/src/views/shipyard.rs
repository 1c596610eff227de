//! The answers of Shipyard's scripts and protocols.

use planlog_ledger::Result;
use planlog_ledger::workflow::{Code, list};
use serde_json::{Value, json};

use crate::hints::explain;
use crate::screen::Screen;

/// What `state-read.sh` prints, failures included.
pub fn state(screen: &mut Screen, read: &Result<String>, human: bool) {
    match read {
        Ok(text) if human => screen.file(text.as_bytes()),
        Ok(text) => screen.json(&json!({
            "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": text }
        })),
        Err(error) => {
            let refusal = explain(error);
            let message = refusal.message.as_str();
            let (error, details) = message.split_once(": ").unwrap_or((message, message));
            let mut failure =
                json!({ "error": error, "details": details, "recovery": refusal.hint });
            if refusal.code == Code::Damaged {
                failure["exitCode"] = json!(2);
            }
            screen.json(&failure);
        }
    }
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
