//! `.claude/overrides.json`, which all of a checkout's plans share with other tools.

use planlog_workflow::{Override, TriagePath};
use serde_json::{Map, Value, json};

use crate::LAYOUT;
use crate::files::json::file;
use crate::region::sides;

/// The key that marks an entry as planlog's, and holds the id of its event.
const OWN: &str = "planlog_event";

/// The file's contents.
#[derive(Debug, Default)]
pub struct Overrides {
    object: Map<String, Value>,
    /// The plans whose entries stay as they are.
    kept: Vec<String>,
}

impl Overrides {
    /// Nothing if the text is not an object whose `overrides` is a list.
    /// After a conflict, the entries of both sides count.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_whole(text).or_else(|| {
            let [ours, theirs] = sides(text).map(|side| Self::parse_whole(&side));
            let (mut ours, theirs) = (ours?, theirs?);
            let mut entries: Vec<_> = ours.foreign().chain(theirs.foreign()).cloned().collect();
            entries.sort_by_cached_key(|entry| (entry["date"].to_string(), entry.to_string()));
            entries.dedup();
            ours.object.insert("overrides".into(), entries.into());
            Some(ours)
        })
    }

    fn parse_whole(text: &str) -> Option<Self> {
        let object: Map<_, _> = serde_json::from_str(text).ok()?;
        object
            .get("overrides")
            .is_none_or(Value::is_array)
            .then_some(Self { object, kept: Vec::new() })
    }

    /// Leaves the entries of these plans as they are, since their logs cannot be read.
    pub fn keep_entries_of(&mut self, plans: &[String]) {
        self.kept = plans.into();
    }

    fn entries(&self) -> impl Iterator<Item = &Value> {
        self.object.get("overrides").and_then(Value::as_array).into_iter().flatten()
    }

    /// The entries that planlog did not write.
    pub fn foreign(&self) -> impl Iterator<Item = &Value> {
        self.entries().filter(|entry| entry.get(OWN).is_none())
    }

    fn is_from_logs(&self, entry: &Value) -> bool {
        entry.get(OWN).is_some() && !self.kept.iter().any(|plan| entry["plan"] == **plan)
    }

    /// Those of planlog's entries that `own` does not explain, and those of `own` that are absent.
    pub fn mismatches(&self, own: &[(&str, &Override)]) -> (usize, usize) {
        let written: Vec<_> = self.entries().filter(|it| self.is_from_logs(it)).collect();
        let wanted: Vec<_> = own.iter().map(entry).collect();
        let stray = written.iter().filter(|entry| !wanted.contains(entry)).count();
        (stray, wanted.iter().filter(|entry| !written.contains(entry)).count())
    }

    /// The file with `own` as planlog's entries, and everything else as it was.
    pub fn render(&self, own: &[(&str, &Override)]) -> String {
        let others = self.entries().filter(|it| !self.is_from_logs(it));
        let entries: Vec<_> = others.cloned().chain(own.iter().map(entry)).collect();
        let pairs = TriagePath::WORDS
            .iter()
            .flat_map(|from| TriagePath::WORDS.iter().map(move |to| (from, to)));
        let by_direction = pairs.filter(|(from, to)| from != to).map(|(from, to)| {
            let is = |value: &Value, word: &str| {
                value.as_str().is_some_and(|v| v.eq_ignore_ascii_case(word))
            };
            let these =
                entries.iter().filter(|e| is(&e["recommended"], from) && is(&e["chosen"], to));
            (format!("{from}_to_{to}"), these.count())
        });
        let mut summary =
            self.object.get("summary").and_then(Value::as_object).cloned().unwrap_or_default();
        summary.insert("total".into(), json!(entries.len()));
        summary.insert("by_direction".into(), by_direction.collect());
        let mut object = self.object.clone();
        object.insert("overrides".into(), entries.into());
        object.insert("summary".into(), summary.into());
        object.insert("planlog".into(), json!({ "layout": LAYOUT }));
        file(&object)
    }
}

fn entry((plan, made): &(&str, &Override)) -> Value {
    let (recommended, chosen) = made.words();
    json!({
        "plan": plan,
        "date": made.at.to_second(),
        "recommended": recommended,
        "chosen": chosen,
        "reason": made.reason,
        "stage_at_override": made.stage,
        OWN: made.event,
    })
}
