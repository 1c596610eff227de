//! JSON that was typed, not serialised: keys in any spelling, and numbers as strings.

use serde_json::{Map, Value};

use crate::text::lookalike;

pub type Object = Map<String, Value>;

/// The value of the first of `names` that is there and not null. Letter case and separators do
/// not matter, so `created_at` finds `createdAt`.
pub fn get<'v>(object: &'v Object, names: &[&str]) -> Option<&'v Value> {
    all(object, names).next()
}

/// The first value under any of `names` that `read` accepts.
pub fn read<'v, T>(
    object: &'v Object,
    names: &[&str],
    read: impl FnMut(&'v Value) -> Option<T>,
) -> Option<T> {
    all(object, names).find_map(read)
}

/// Every value under any of `names`, in their order.
pub fn all<'v>(object: &'v Object, names: &[&str]) -> impl Iterator<Item = &'v Value> {
    let named = move |name| object.iter().filter(move |(key, _)| same_key(key, name));
    names.iter().copied().flat_map(named).map(|(_, value)| value).filter(|value| !value.is_null())
}

pub fn same_key(a: &str, b: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = char> {
        key.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

pub fn child<'v>(object: &'v Object, name: &str) -> Option<&'v Object> {
    read(object, &[name], Value::as_object)
}

/// The items of a list, or the values of a map with their keys.
pub fn entries(all: &Value) -> Vec<(Option<&str>, &Value)> {
    match all {
        Value::Array(all) => all.iter().map(|entry| (None, entry)).collect(),
        Value::Object(all) => {
            all.iter().map(|(slug, entry)| (Some(slug.as_str()), entry)).collect()
        }
        _ => Vec::new(),
    }
}

/// A string that is not blank, or a number.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// A list's texts, or a single one.
pub fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().filter_map(text).collect(),
        value => text(value).into_iter().collect(),
    }
}

pub fn parsed<T: std::str::FromStr>(value: &Value) -> Option<T> {
    text(value)?.parse().ok()
}

/// A count, which may be written `2`, `2.0` or `"2"`.
pub fn whole(value: &Value) -> Option<u32> {
    let number: f64 = parsed(value)?;
    (f64::from(number as u32) == number).then_some(number as u32)
}

pub fn flag(value: &Value) -> Option<bool> {
    match value.as_bool() {
        None => match text(value)?.to_lowercase().as_str() {
            "true" | "yes" | "1" => Some(true),
            "false" | "no" | "0" => Some(false),
            _ => None,
        },
        stated => stated,
    }
}

/// A value as a message quotes it.
pub fn quoted(value: &Value) -> String {
    planlog_workflow::clip(&value.to_string(), 60)
}

/// Why `source` does not parse, without the position, which may not be the document's own.
pub fn cause(source: &str, error: &serde_json::Error) -> String {
    if error.is_eof() {
        return "it stops before its end".into();
    }
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let found = &source[source.floor_char_boundary(offset(source, error))..];
    match lookalike(crate::text::head(found, 1)) {
        Some(advice) => format!("{cause} ({advice})"),
        None => cause.into(),
    }
}

/// The byte of `source` at which it stops being JSON.
pub fn offset(source: &str, error: &serde_json::Error) -> usize {
    let lines = source.split_inclusive('\n').take(error.line().saturating_sub(1));
    (lines.map(str::len).sum::<usize>() + error.column()).saturating_sub(1)
}
