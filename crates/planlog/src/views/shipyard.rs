//! The answers of Shipyard's scripts and protocols.

use planlog_ledger::Result;
use planlog_ledger::workflow::Code;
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

/// The lines that a script would have said; else a line for each field, and each item of a list.
pub fn text(screen: &mut Screen, value: &Value) {
    if let Some(lines) = value["said"].as_array() {
        return lines.iter().for_each(|line| screen.line(plain(line)));
    }
    for (key, value) in value.as_object().into_iter().flatten() {
        match value.as_array().filter(|items| !items.is_empty()) {
            Some(items) => {
                screen.line(format!("{key}:"));
                items.iter().for_each(|item| screen.line(format!("  {}", plain(item))));
            }
            None => screen.line(format!("{key}: {}", plain(value))),
        }
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if !items.is_empty() => {
            Vec::from_iter(items.iter().map(plain)).join(" ")
        }
        Value::Null | Value::Array(_) => "none".into(),
        Value::Object(fields) => {
            Vec::from_iter(fields.iter().map(|(key, v)| format!("{key}: {}", plain(v)))).join(", ")
        }
        other => other.to_string(),
    }
}
