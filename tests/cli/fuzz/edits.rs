//! Small changes that keep most of a text's or a JSON value's structure.

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

/// Divided by `¦`.
const FRAGMENTS: &str = "\n¦\n\n¦# ¦### ¦|¦|-|-|\n¦- ¦1. ¦> ¦    ¦\t¦-¦–¦ — ¦: ¦：¦,¦. ¦(¦)¦[¦]¦{¦}¦\"¦'¦\\¦*¦**¦\
    ~~¦`¦```\n¦---\n¦<!--¦-->¦<br>¦&amp;¦é¦İ¦語¦🙂¦\u{a0}¦\u{2028}¦\u{b}¦/¦..¦0¦99999999999999999999¦W1¦W1-W9¦\
    All¦None¦F1¦critical¦Finding ¦Task 1¦Depends on: ¦<<<<<<< a\n¦=======\n¦>>>>>>> b\n";

/// What is done, where, and with what.
#[derive(Clone, Debug)]
pub struct Edit {
    pub kind: Index,
    pub place: Index,
    pub source: Index,
    spare: [Index; 3],
}

pub fn edits(most: usize) -> impl Strategy<Value = Vec<Edit>> {
    let edit = any::<[[Index; 3]; 2]>().prop_map(|[[kind, place, source], spare]| Edit {
        kind,
        place,
        source,
        spare,
    });
    prop::collection::vec(edit, 1..=most)
}

impl Edit {
    /// Changes a character, a word or a line. New ones are fragments, or come from `donor`.
    pub fn text(&self, text: &str, donor: &str) -> String {
        let kind = self.kind.index(12);
        let ends: fn(char) -> bool = [|_| true, |c| c == ' ', |c| c == '\n'][kind % 3];
        let pieces = |text| str::split_inclusive(text, ends).chain([""]).collect::<Vec<_>>();
        let mut own = pieces(text);
        let place = self.place.index(own.len());
        match kind / 3 {
            0 => own[place] = "",
            1 => own[place] = self.source.get::<&str>(&pieces(donor)),
            2 => own.insert(place, self.source.get::<&str>(&pieces(text))),
            _ => own
                .insert(place, self.source.get::<&str>(&FRAGMENTS.split('¦').collect::<Vec<_>>())),
        }
        own.concat()
    }

    /// Changes one value inside `json`, most often to another that fits its place.
    pub fn json(&self, json: &mut Value, donors: &Value) {
        let pointer = self.place.get(&pointers(json)).clone();
        let target = json.pointer_mut(&pointer).unwrap();
        match (self.kind.index(5), target) {
            (0 | 1, Value::Array(items)) if !items.is_empty() => match self.kind.index(5) {
                0 => items.clear(),
                _ => items.push(self.source.get(items).clone()),
            },
            (0, Value::Object(fields)) if !fields.is_empty() => {
                let key = fields.keys().nth(self.source.index(fields.len())).unwrap().clone();
                fields.shift_remove(&key);
            }
            (0, Value::String(text)) => *text = self.nested().text(text, text),
            (0..=2, target) => *target = self.source.get(&extremes(target)).clone(),
            (_, target) => {
                let mut alike = pointers(donors);
                alike.retain(|other| other.rsplit('/').next() == pointer.rsplit('/').next());
                if !alike.is_empty() {
                    *target = donors.pointer(self.source.get::<String>(&alike)).unwrap().clone();
                }
            }
        }
    }

    /// Another edit, for a part of what this one chose.
    pub fn nested(&self) -> Self {
        let [kind, place, source] = self.spare;
        Self { kind, place, source, spare: [self.source, self.place, self.kind] }
    }
}

fn extremes(value: &Value) -> Vec<Value> {
    match value {
        Value::Number(_) => {
            vec![0.into(), 1.into(), 99.into(), u32::MAX.into(), u64::MAX.into(), (-0.5).into()]
        }
        Value::String(text) => {
            let times = ["0000-01-01T00:00:00Z", "9999-12-31T23:59:59Z"];
            let texts = ["", " ", "語", "a\nb", "../x", "/", "\u{1b}[2J", &text.repeat(40)];
            texts.into_iter().chain(times).map(Value::from).collect()
        }
        Value::Bool(flag) => vec![(!flag).into()],
        _ => vec![Value::Null, json!([]), json!({}), json!(0), json!("W1"), json!([value])],
    }
}

/// A JSON pointer to each value, the whole included.
fn pointers(json: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match json {
        Value::Array(items) => (0..).map(|n: usize| n.to_string()).zip(items).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.replace('~', "~0").replace('/', "~1"), it)).collect()
        }
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, child)| {
        pointers(child).into_iter().map(move |rest| format!("/{key}{rest}"))
    });
    below.chain([String::new()]).collect()
}

/// A sample after some edits. JSON gets those that keep it valid, three times in four.
pub fn mutant(samples: &'static [&'static str]) -> impl Strategy<Value = String> {
    let sample = || prop::sample::select(samples);
    (sample(), sample(), edits(8), prop::bool::weighted(0.75)).prop_map(
        |(text, donor, edits, as_json)| match serde_json::from_str::<Value>(text) {
            Ok(mut json) if as_json => {
                let donors = json!([json, serde_json::from_str::<Value>(donor).ok()]);
                for edit in &edits {
                    edit.json(&mut json, &donors);
                }
                format!("{json:#}")
            }
            _ => edits.iter().fold(text.to_owned(), |text, edit| edit.text(&text, donor)),
        },
    )
}
