//! Reads the decisions that `state.json` and the manifest record.

use std::collections::HashMap;

use planlog_workflow::{Choice, clip};
use serde_json::Value;

use crate::json::{self, Entry, Object};

/// The keys under which either file may list decisions.
pub const KEYS: &[&str] = &["decisions", "key_decisions"];

/// Each decision once, with what any of its copies says.
pub fn read<'a>(files: impl Iterator<Item = &'a Object>) -> Vec<Choice> {
    let mut choices: Vec<Choice> = Vec::new();
    let mut by_topic_and_chosen = HashMap::new();
    let mut by_chosen = HashMap::new();
    for entry in files.flat_map(|file| json::all(file, KEYS)).flat_map(entries) {
        let Some(mut choice) = read_choice(entry) else { continue };
        let topic = choice.topic.to_lowercase();
        let chosen = choice.chosen.to_lowercase();
        // One answer to two topics is two decisions, but either copy may lack the topic.
        let earlier = if topic.is_empty() {
            by_chosen.get(&chosen)
        } else {
            by_topic_and_chosen
                .get(&(topic.clone(), chosen.clone()))
                .or_else(|| by_topic_and_chosen.get(&(String::new(), chosen.clone())))
        };
        if let Some(&index) = earlier {
            fill_gaps(&mut choices[index], choice);
            continue;
        }
        by_chosen.insert(chosen.clone(), choices.len());
        by_topic_and_chosen.insert((topic, chosen), choices.len());
        if choice.topic.is_empty() {
            choice.topic = clip(&choice.chosen, 60);
        }
        choices.push(choice);
    }
    choices
}

/// A lone string is a list of one decision.
fn entries(value: &Value) -> Vec<Entry<'_>> {
    if value.is_string() { vec![Entry { key: None, value }] } else { json::entries(value) }
}

fn fill_gaps(known: &mut Choice, copy: Choice) {
    if known.reason.is_empty() {
        known.reason = copy.reason;
    }
    if known.rejected.is_empty() {
        known.rejected = copy.rejected;
    }
}

/// Reads an object, or a text such as `SQLite — it is there`. In a map, the key is the topic.
fn read_choice(Entry { key, value }: Entry) -> Option<Choice> {
    const CHOSEN_KEYS: &[&str] =
        &["chosen", "choice", "decision", "chose", "answer", "what", "summary", "description"];
    let key = key.unwrap_or("").to_owned();
    let Value::Object(fields) = value else {
        let text = json::text_or_flag(value)?;
        let (chosen, reason) = text.split_once(" — ").unwrap_or((&text, ""));
        return Some(Choice {
            topic: key,
            chosen: chosen.into(),
            reason: reason.into(),
            rejected: Vec::new(),
        });
    };
    let text = |names: &[&str]| json::read_first(fields, names, json::text);
    // An object with no known key for what was chosen is kept whole, so that nothing is lost.
    let chosen = text(CHOSEN_KEYS).unwrap_or_else(|| value.to_string());
    let mut topic = text(&["topic", "question", "title", "name"]).unwrap_or(key);
    // `{"decision": "Storage", "choice": "SQLite"}` uses `decision` for the topic.
    if topic.is_empty()
        && let Some(decision) = text(&["decision"])
        && decision != chosen
    {
        topic = decision;
    }
    let rejected = json::get(fields, &["alternatives_rejected", "rejected", "alternatives"]);
    Some(Choice {
        topic,
        chosen,
        reason: text(&["reason", "rationale", "why"]).unwrap_or_default(),
        rejected: rejected.map(json::texts).unwrap_or_default(),
    })
}
