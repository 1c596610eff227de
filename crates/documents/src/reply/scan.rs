//! Finds the JSON in a reply, among prose that may have braces of its own.

use serde_json::{Deserializer, Value};

use super::forms::{LIST_KEYS, decode_strings};
use crate::json;
use crate::text::first_chars;

/// A piece of JSON in a reply.
pub enum Found {
    /// A whole value that is inside no other.
    Value(Value),
    /// Text that was meant as the reply's JSON, and stops parsing at the byte `at`.
    Broken { at: usize, why: String },
    /// A whole value inside broken JSON.
    Fragment(Value),
}

/// Reports each outermost value in order, in linear time.
pub fn scan(text: &str, mut report: impl FnMut(Found)) {
    // To look inside what failed to parse is to read it again. This budget keeps that linear.
    let mut reread_budget_bytes = 2 * text.len() + 65_536;
    let mut next = 0;
    let mut broken_until = 0;
    while let Some(distance) = text[next..].find(['{', '[']) {
        let start = next + distance;
        let rest = &text[start..];
        next = start + 1;
        if !looks_like_json(rest) {
            continue;
        }
        let is_inside_broken = start < broken_until;
        match parse(rest) {
            Ok((mut value, length)) => {
                decode_strings(&mut value);
                next = start + length;
                report(if is_inside_broken { Found::Fragment(value) } else { Found::Value(value) });
            }
            Err(error) => {
                let length =
                    if error.is_eof() { rest.len() } else { json::error_offset(rest, &error) + 1 };
                if !is_inside_broken && names_reply_key(first_chars(rest, length.min(2_000) + 16)) {
                    broken_until = start + length;
                    let at = start + length.saturating_sub(1);
                    report(Found::Broken { at, why: json::error_cause(rest, &error) });
                }
                match reread_budget_bytes.checked_sub(length) {
                    Some(left) => reread_budget_bytes = left,
                    None => next = text.ceil_char_boundary(start + length.max(1)),
                }
            }
        }
    }
}

/// Whether the bracket that `text` begins with opens an object with a key, or a list of objects.
fn looks_like_json(text: &str) -> bool {
    let inside = text[1..].trim_start();
    if text.starts_with('{') {
        inside.starts_with(['"', '\'', '“'])
    } else {
        inside.starts_with('{')
    }
}

fn names_reply_key(text: &str) -> bool {
    let text = text.to_lowercase();
    LIST_KEYS.iter().chain(&["verdict", "criteria"]).any(|key| text.contains(key))
}

/// The value at the start of `text`, and its length in bytes.
fn parse(text: &str) -> Result<(Value, usize), serde_json::Error> {
    let mut stream = Deserializer::from_str(text).into_iter();
    let value = stream.next().transpose()?.unwrap_or_default();
    Ok((value, stream.byte_offset()))
}
