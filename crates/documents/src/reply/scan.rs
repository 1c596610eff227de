//! Finds the JSON in a reply, among prose that may have braces of its own.

use serde_json::{Deserializer, Value};

use super::forms::LIST_KEYS;
use crate::json;
use crate::text::head;

pub enum Found {
    Value(Value),
    /// Something that was meant as the reply's JSON and does not parse.
    Broken {
        at: usize,
        why: String,
    },
    /// A whole value inside such a thing.
    Fragment(Value),
}

/// Reports each outermost value in order, in linear time.
pub fn scan(text: &str, mut report: impl FnMut(Found)) {
    // Looking inside what failed to parse reads it again, which only this many bytes may be.
    let mut patience = 2 * text.len() + 65_536;
    let (mut next, mut broken_until) = (0, 0);
    while let Some(start) = text[next..].find(['{', '[']).map(|at| next + at) {
        let rest = &text[start..];
        next = start + 1;
        let inner = rest[1..].trim_start();
        let opens = if rest.starts_with('{') {
            inner.starts_with(['"', '\'', '“'])
        } else {
            inner.starts_with('{')
        };
        if !opens {
            continue;
        }
        match parse(rest) {
            Ok((value, length)) => {
                next = start + length;
                report(if start < broken_until {
                    Found::Fragment(value)
                } else {
                    Found::Value(value)
                });
            }
            Err(error) => {
                let length =
                    if error.is_eof() { rest.len() } else { json::offset(rest, &error) + 1 };
                let opening = head(rest, length.min(2_000) + 16).to_lowercase();
                if start >= broken_until
                    && LIST_KEYS.iter().chain(&["verdict"]).any(|key| opening.contains(key))
                {
                    broken_until = start + length;
                    report(Found::Broken {
                        at: start + length.saturating_sub(1),
                        why: json::cause(rest, &error),
                    });
                }
                match patience.checked_sub(length) {
                    Some(left) => patience = left,
                    None => next = text.ceil_char_boundary(start + length.max(1)),
                }
            }
        }
    }
}

/// The value at the start of `text`, and its length.
fn parse(text: &str) -> Result<(Value, usize), serde_json::Error> {
    let mut stream = Deserializer::from_str(text).into_iter();
    let value = stream.next().transpose()?.unwrap_or_default();
    Ok((value, stream.byte_offset()))
}
