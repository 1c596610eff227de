//! Reads JSON that was typed by hand, with keys in any spelling and numbers as strings.

use serde_json::{Map, Value};

use crate::text::{first_chars, lookalike_advice};

/// A JSON object, with its keys in the order of the file.
pub type Object = Map<String, Value>;

/// The value of the first of `names` that is there and not null. Letter case and separators do
/// not matter, so `created_at` finds `createdAt`.
pub fn get<'v>(object: &'v Object, names: &[&str]) -> Option<&'v Value> {
    all(object, names).next()
}

/// Whether any of `names` is there and not null.
pub fn has_key(object: &Object, names: &[&str]) -> bool {
    get(object, names).is_some()
}

/// The first value under any of `names` that `read` accepts.
pub fn read_first<'v, T>(
    object: &'v Object,
    names: &[&str],
    read: impl FnMut(&'v Value) -> Option<T>,
) -> Option<T> {
    all(object, names).find_map(read)
}

/// Every value but null under any of `names`, in the order of `names`.
pub fn all<'v>(object: &'v Object, names: &[&str]) -> impl Iterator<Item = &'v Value> {
    let with_key = move |name| object.iter().filter(move |(key, _)| same_key(key, name));
    names
        .iter()
        .copied()
        .flat_map(with_key)
        .map(|(_, value)| value)
        .filter(|value| !value.is_null())
}

/// Whether two keys differ only in letter case and separators.
pub fn same_key(a: &str, b: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = char> {
        key.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// The object under the key `name`.
pub fn child<'v>(object: &'v Object, name: &str) -> Option<&'v Object> {
    read_first(object, &[name], Value::as_object)
}

/// An item of a list, or a member of a map.
#[derive(Clone, Copy)]
pub struct Entry<'v> {
    /// Absent in a list.
    pub key: Option<&'v str>,
    pub value: &'v Value,
}

/// The entries of a list or a map. Any other value has none.
pub fn entries(collection: &Value) -> Vec<Entry<'_>> {
    match collection {
        Value::Array(items) => items.iter().map(|value| Entry { key: None, value }).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, value)| Entry { key: Some(key), value }).collect()
        }
        _ => Vec::new(),
    }
}

/// As [`entries`], but `None` where there are none.
pub fn non_empty_entries(collection: &Value) -> Option<Vec<Entry<'_>>> {
    Some(entries(collection)).filter(|entries| !entries.is_empty())
}

/// A string that is not blank, or a number.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// As [`text`], but `true` and `false` count too.
pub fn text_or_flag(value: &Value) -> Option<String> {
    match value {
        Value::Bool(flag) => Some(flag.to_string()),
        other => text(other),
    }
}

/// The texts in a list, or the text of a value that is no list.
pub fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().filter_map(text).collect(),
        value => text(value).into_iter().collect(),
    }
}

/// The [`text`] of a value, parsed as a `T`.
pub fn parsed<T: std::str::FromStr>(value: &Value) -> Option<T> {
    text(value)?.parse().ok()
}

/// A whole number, which may be written `2`, `2.0` or `"2"`.
pub fn whole_number(value: &Value) -> Option<u32> {
    let number: f64 = parsed(value)?;
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "a number that the cast changes is refused below"
    )]
    let whole = number as u32;
    #[expect(clippy::float_cmp, reason = "only an exact match makes it a whole number")]
    let is_exact = f64::from(whole) == number;
    is_exact.then_some(whole)
}

/// As [`whole_number`], for comparing with a length.
pub fn count(value: &Value) -> Option<usize> {
    whole_number(value)?.try_into().ok()
}

/// A truth value, which may also be written as `"yes"`, `"no"`, `1` or `0`.
pub fn flag(value: &Value) -> Option<bool> {
    match text_or_flag(value)?.to_lowercase().as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// A value as a message quotes it.
pub fn quoted(value: &Value) -> String {
    planlog_workflow::clip(&value.to_string(), 60)
}

/// Why `source` does not parse, without the position, which may not be the document's own.
pub fn error_cause(source: &str, error: &serde_json::Error) -> String {
    if error.is_eof() {
        return "it stops before its end".into();
    }
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let found = &source[source.floor_char_boundary(error_offset(source, error))..];
    match lookalike_advice(first_chars(found, 1)) {
        Some(advice) => format!("{cause} ({advice})"),
        None => cause.into(),
    }
}

/// The byte of `source` at which it stops being JSON.
pub fn error_offset(source: &str, error: &serde_json::Error) -> usize {
    let lines = source.split_inclusive('\n').take(error.line().saturating_sub(1));
    (lines.map(str::len).sum::<usize>() + error.column()).saturating_sub(1)
}
