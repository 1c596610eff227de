//! The decisions that `state.json` and the manifest record.

use std::collections::HashMap;

use planlog_workflow::{Choice, clip};
use serde_json::Value;

use crate::json::{self, Object};

pub const KEYS: &[&str] = &["decisions", "key_decisions"];

/// Each decision once, with what any of its copies says.
pub fn read<'a>(files: impl Iterator<Item = &'a Object>) -> Vec<Choice> {
    let mut choices: Vec<Choice> = Vec::new();
    let mut places = HashMap::new();
    let mut by_chosen = HashMap::new();
    let entries =
        |all: &'a Value| if all.is_string() { vec![(None, all)] } else { json::entries(all) };
    for (topic, value) in files.flat_map(|file| json::all(file, KEYS)).flat_map(entries) {
        let Some(mut choice) = choice(topic.unwrap_or(""), value) else { continue };
        let (topic, chosen) = (choice.topic.to_lowercase(), choice.chosen.to_lowercase());
        // One answer to two topics is two decisions, but a copy may lack the topic.
        let same = if topic.is_empty() {
            by_chosen.get(&chosen)
        } else {
            places
                .get(&(topic.clone(), chosen.clone()))
                .or(places.get(&(String::new(), chosen.clone())))
        };
        if let Some(&index) = same {
            let known: &mut Choice = &mut choices[index];
            if known.reason.is_empty() {
                known.reason = choice.reason;
            }
            if known.rejected.is_empty() {
                known.rejected = choice.rejected;
            }
            continue;
        }
        by_chosen.insert(chosen.clone(), choices.len());
        places.insert((topic, chosen), choices.len());
        if choice.topic.is_empty() {
            choice.topic = clip(&choice.chosen, 60);
        }
        choices.push(choice);
    }
    choices
}

fn choice(topic: &str, value: &Value) -> Option<Choice> {
    let Value::Object(entry) = value else {
        let text = json::text(value).or_else(|| value.as_bool().map(|flag| flag.to_string()))?;
        let (chosen, reason) = text.split_once(" — ").unwrap_or((&text, ""));
        return Some(Choice {
            topic: topic.into(),
            chosen: chosen.into(),
            reason: reason.into(),
            rejected: Vec::new(),
        });
    };
    let text = |names: &[&str]| json::read(entry, names, json::text);
    let topic = text(&["topic", "question", "title", "name"]).unwrap_or(topic.into());
    let chosen = text(&[
        "chosen",
        "choice",
        "decision",
        "chose",
        "answer",
        "what",
        "summary",
        "description",
    ]);
    let rejected = json::get(entry, &["alternatives_rejected", "rejected", "alternatives"]);
    Some(Choice {
        // `{"decision": "Storage", "choice": "SQLite"}` uses `decision` for the topic.
        topic: text(&["decision"])
            .filter(|d| topic.is_empty() && Some(d) != chosen.as_ref())
            .unwrap_or(topic),
        chosen: chosen.unwrap_or_else(|| value.to_string()),
        reason: text(&["reason", "rationale", "why"]).unwrap_or_default(),
        rejected: rejected.map(json::texts).unwrap_or_default(),
    })
}
