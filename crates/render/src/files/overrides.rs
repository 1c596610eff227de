//! `.claude/overrides.json`, which all of a checkout's plans share with other tools.

use planlog_workflow::{Override, TriagePath};
use serde_json::{Map, Value, json};

use super::json::file_text;
use super::region::ConflictSides;
use crate::LAYOUT;

/// The key that marks an entry as planlog's, and holds the id of its event.
const EVENT_KEY: &str = "planlog_event";

/// The file's contents.
#[derive(Debug, Default)]
pub struct Overrides {
    object: Map<String, Value>,
    /// The plans whose entries stay as they are.
    kept_plans: Vec<String>,
}

impl Overrides {
    /// Reads the file, unless it is not an object or its `overrides` is not a list.
    /// If git left a conflict in the file, other tools' entries on both sides count.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_json(text).or_else(|| Self::parse_conflict(text))
    }

    fn parse_json(text: &str) -> Option<Self> {
        let object: Map<_, _> = serde_json::from_str(text).ok()?;
        if object.get("overrides").is_some_and(|entries| !entries.is_array()) {
            return None;
        }
        Some(Self { object, kept_plans: Vec::new() })
    }

    fn parse_conflict(text: &str) -> Option<Self> {
        let sides = ConflictSides::of(text);
        let mut ours = Self::parse_json(&sides.ours)?;
        let theirs = Self::parse_json(&sides.theirs)?;
        let mut entries: Vec<_> = ours.foreign().chain(theirs.foreign()).cloned().collect();
        entries.sort_by_cached_key(|entry| (entry["date"].to_string(), entry.to_string()));
        entries.dedup();
        ours.object.insert("overrides".into(), entries.into());
        Some(ours)
    }

    /// Leaves the entries of these plans as they are, since their logs cannot be read.
    pub fn keep_entries_of(&mut self, plans: &[String]) {
        self.kept_plans = plans.into();
    }

    fn entries(&self) -> impl Iterator<Item = &Value> {
        self.object.get("overrides").and_then(Value::as_array).into_iter().flatten()
    }

    /// The entries that planlog did not write.
    pub fn foreign(&self) -> impl Iterator<Item = &Value> {
        self.entries().filter(|entry| entry.get(EVENT_KEY).is_none())
    }

    /// Whether planlog wrote the entry, and can write it again from a log.
    fn is_from_logs(&self, entry: &Value) -> bool {
        entry.get(EVENT_KEY).is_some()
            && !self.kept_plans.iter().any(|plan| entry["plan"] == **plan)
    }

    /// Counts planlog's entries that `own` does not explain, and then the overrides in `own` that
    /// have no entry. Each override comes with the name of its plan.
    pub fn mismatches(&self, own: &[(&str, &Override)]) -> (usize, usize) {
        let written: Vec<_> = self.entries().filter(|entry| self.is_from_logs(entry)).collect();
        let wanted: Vec<_> = own.iter().map(entry_for).collect();
        let stray = written.iter().filter(|entry| !wanted.contains(entry)).count();
        let missing = wanted.iter().filter(|entry| !written.contains(entry)).count();
        (stray, missing)
    }

    /// The file with `own` as planlog's entries, and everything else as it was.
    pub fn render(&self, own: &[(&str, &Override)]) -> String {
        let others = self.entries().filter(|entry| !self.is_from_logs(entry));
        let entries: Vec<_> = others.cloned().chain(own.iter().map(entry_for)).collect();
        let mut summary =
            self.object.get("summary").and_then(Value::as_object).cloned().unwrap_or_default();
        summary.insert("total".into(), json!(entries.len()));
        summary.insert("by_direction".into(), counts_by_direction(&entries).into());
        let mut object = self.object.clone();
        object.insert("overrides".into(), entries.into());
        object.insert("summary".into(), summary.into());
        object.insert("planlog".into(), json!({ "layout": LAYOUT }));
        file_text(&object)
    }
}

/// For each two paths, how many entries chose the second where the first was recommended.
fn counts_by_direction(entries: &[Value]) -> Map<String, Value> {
    let mut counts = Map::new();
    for from in TriagePath::WORDS {
        for to in TriagePath::WORDS.iter().filter(|to| *to != from) {
            let matching = entries.iter().filter(|entry| {
                is_word(&entry["recommended"], from) && is_word(&entry["chosen"], to)
            });
            counts.insert(format!("{from}_to_{to}"), matching.count().into());
        }
    }
    counts
}

fn is_word(value: &Value, word: &str) -> bool {
    value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(word))
}

fn entry_for((plan, made): &(&str, &Override)) -> Value {
    let (recommended, chosen) = made.words();
    json!({
        "plan": plan,
        "date": made.at.to_second(),
        "recommended": recommended,
        "chosen": chosen,
        "reason": made.reason,
        "stage_at_override": made.stage,
        EVENT_KEY: made.event,
    })
}
